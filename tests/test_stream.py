import numpy as np
import pytest

import softspan
from generated import make_sets
from support import assert_close, make, split_sets


def assert_same_match(found, expected):
    assert (found.label, found.neighbor) == (expected.label, expected.neighbor)
    assert_close([found.score, found.margin], [expected.score, expected.margin], 3e-4)


@pytest.mark.parametrize("window", [1, 4, 15, 110])
def test_a_push_is_the_window_classified_afresh(fitted, problem, window):
    frames = np.vstack([*problem[2], *problem[0][:3]])[: 3 * window + 20]
    stream = fitted.stream(window)
    for i, frame in enumerate(frames):
        assert_same_match(
            stream.push(frame), fitted.classify(frames[max(0, i + 1 - window) : i + 1])
        )
    assert stream.size == window
    stream.reset()
    assert stream.size == 0
    assert_same_match(stream.push(frames[0]), fitted.classify(frames[0]))


def test_a_bad_frame_leaves_the_window_intact(fitted, problem):
    frames = problem[2][0]
    stream = fitted.stream(5)
    for i, frame in enumerate(frames):
        for bad, cause in [(frame * np.nan, "NaN"), (frame[1:], "95 features")]:
            with pytest.raises(ValueError, match=cause):
                stream.push(bad)
        assert_same_match(stream.push(frame), fitted.classify(frames[max(0, i - 4) : i + 1]))


@pytest.mark.parametrize("name", ["pss", "gmsm-poly"])
def test_a_frame_refused_late_leaves_the_window_intact(fitted, problem):
    frames = problem[2][0]
    stream = fitted.stream(3)
    for i, frame in enumerate(frames):
        with pytest.raises(ValueError, match=r"farther out|overflows"):
            stream.push(frame * 1e30)
        assert_same_match(stream.push(frame), fitted.classify(frames[max(0, i - 2) : i + 1]))


def test_a_covered_lens_and_a_frozen_camera(fitted, problem):
    frames = problem[2][1]
    flicker = 1e-3 * np.random.default_rng(0).standard_normal((8, 96))
    video = np.vstack(
        [0 * frames[:2], frames, 0 * frames[:8], frames[[3] * 8], frames[3] + flicker]
    )
    stream = fitted.stream(6)
    for i, frame in enumerate(video):
        match, window = stream.push(frame), video[max(0, i - 5) : i + 1]
        if window.any() or fitted.method == "auto":  # to which zero is a reading like any other
            assert_same_match(match, fitted.classify(window))
        else:
            assert (match.label, match.nearest, match.score) == (None, None, 0)


def test_frames_of_extreme_size(problem):
    model = softspan.GCMSM().fit(*problem[:2])
    frames = problem[2][0].astype(float)
    video = np.vstack([frames * 1e200, frames, frames * 1e-200, frames[:2]])
    stream = model.stream(5)
    for i, frame in enumerate(video):
        assert_same_match(stream.push(frame), model.classify(video[max(0, i - 4) : i + 1]))


def test_a_stream_keeps_its_model():
    sets, labels, queries, _ = split_sets()
    model = make("gcmsm").fit(sets, labels)
    stream, expected = model.stream(), model.classify(queries[0, :1])
    model.forget(0)
    del model
    assert_same_match(stream.push(queries[0, 0]), expected)


@pytest.mark.parametrize("window", [0, -1, 2**40])
def test_a_bad_window(window, problem):
    with pytest.raises(ValueError, match="window must be"):
        softspan.MSM().fit(*problem[:2]).stream(window)


@pytest.fixture(scope="module")
def scenes():
    """Training sets and labels, and a long clip of each of those 8 classes and of 4 strangers."""
    sets, labels = make_sets(12, 4, 40, 64, noise=0.5)
    known = np.flatnonzero(labels[:36] < 8)
    return sets[known, :12], labels[known], sets[36:]


def test_a_calibrated_push_equals_classify(name, scenes):
    sets, labels, clips = scenes
    model = make(name).fit(sets, labels).calibrate(false_accept_rate=0.2)
    video = np.r_[clips[0, :5], clips[0, 5:8].repeat(4, 0), clips[9, :12]]
    stream = model.stream(8)
    pushed = [stream.push(frame).label for frame in video]
    assert pushed == [model.classify(video[max(i - 7, 0) : i + 1]).label for i in range(len(video))]
    assert {0, None} <= set(pushed)


@pytest.mark.parametrize("method", softspan.METHODS)
def test_a_following_stream_changes_its_label_within_five_frames(method, scenes):
    sets, labels, clips = scenes
    stream = make(method).fit(sets, labels).calibrate(false_accept_rate=0.02).stream(follow=True)
    shown = [(clips[1], 1), (clips[2], 2), (clips[9], None), (clips[3], 3), (clips[4], 4)]
    for clip, label in shown:
        assert set([stream.push(frame).label for frame in clip][4:]) == {label}


def test_a_following_stream_notices_a_covered_lens(scenes):
    sets, labels, clips = scenes
    stream = softspan.GCMSM().fit(sets, labels).stream(follow=True)
    answers = [stream.push(frame).label for frame in np.r_[clips[1], 0 * clips[1, :4]]]
    assert answers[-5::4] == [1, None]


def test_a_stream_moves_to_a_newer_model_with_its_window(name, scenes):
    sets, labels, clips = scenes
    model = make(name).fit(sets[labels > 0], labels[labels > 0])
    stream = model.stream(6)
    for frame in clips[0, :9]:
        stream.push(frame)
    with pytest.raises(ValueError, match="do not suit"):
        stream.use(make(name).fit(sets[..., :32], labels))
    stream.use(model.partial_fit(sets[labels == 0], labels[labels == 0]))
    pushed, afresh = stream.push(clips[0, 9]), model.classify(clips[0, 4:10])
    assert (pushed.label, stream.size) == (0, 6)
    assert pushed.score == pytest.approx(afresh.score, rel=1e-3)
