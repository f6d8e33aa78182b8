"""Auto against an independent statement of its scores, and what it must not depend on."""

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import balanced_accuracy_score

import softspan
from generated import make_sets
from support import assert_close, split_sets

SOFTNESS = 0.015


def stacked(frames, lags):
    times = np.arange(len(frames))
    return np.hstack([frames[np.maximum(times - 3 * lag, 0)] for lag in range(lags + 1)])


def portrait(frames, saved, lags):
    """A set's soft operator and mean, as docs/methods.md defines them, by SVD."""
    clamped = stacked(frames, lags).clip(saved["transform.low"], saved["transform.high"])
    z = (clamped - saved["transform.origin"]) * saved["transform.scale"] @ saved["lift.rows"].T
    kernel = np.exp(-((z[:, None] - saved["lift.marks"]) ** 2).sum(2))
    linear = z * np.sqrt(2 / (1 + (z**2).sum(1, keepdims=True)))
    lifted = np.c_[linear, kernel @ saved["lift.whitener"].T]
    _, singular, vectors = np.linalg.svd(lifted / np.sqrt(len(frames)), full_matrices=False)
    operator = vectors.T * (singular**2 / (singular**2 + SOFTNESS)) @ vectors
    return operator / np.linalg.norm(operator), lifted.mean(0) / np.linalg.norm(lifted.mean(0))


@pytest.mark.parametrize(
    ("frames", "features", "lags"), [(12, 20, 0), (400, 6, 0), (9, 600, 0), (15, 10, 2)]
)
def test_scores_follow_the_manual(frames, features, lags, tmp_path):
    sets, labels, queries, _ = split_sets(frames=frames, features=features)
    model = softspan.Auto(lags=lags).fit(sets, labels)
    model.save(tmp_path / "model")
    saved = {name: values.astype(float) for name, values in load_file(tmp_path / "model").items()}
    known, asked = ([portrait(s, saved, lags) for s in group] for group in (sets, queries))
    subspaces = np.array([[np.vdot(a, b) for b, _ in known] for a, _ in asked])
    means = np.array([mean for _, mean in asked])
    share = saved["blend.subspace_share"].item()
    expected = share * subspaces + (1 - share) * means @ np.array([m for _, m in known]).T
    assert_close(model.similarity(queries), expected, 1e-3)
    assert model.compare(queries[0], sets[1]) == pytest.approx(expected[0, 1], abs=1e-3)
    scores = np.c_[subspaces, means] @ saved["head.weights"].T + saved["head.bias"]
    assert_close(model.decision_function(queries), scores, 2e-3)


def test_offsets_units_and_constant_columns_do_not_count():
    sets, labels, queries, _ = split_sets(features=12)
    expected = softspan.Auto().fit(sets, labels).predict_proba(queries)

    def recorded(x):
        x = x.astype(float) * 10.0 ** np.arange(-6, 6) + 1e3 * 10.0 ** np.arange(-6, 6)
        return np.concatenate([x, np.full((*x.shape[:2], 2), 101325.0)], axis=2)

    found = softspan.Auto().fit(recorded(sets), labels).predict_proba(recorded(queries))
    assert_close(found, expected, 1e-3)


def test_many_columns_in_mixed_units():
    sets, labels, queries, truth = split_sets(features=600, queries=10, noise=3)
    units = 10 ** np.random.default_rng(0).uniform(-4, 4, 600)
    units[0] = 1e9
    assert softspan.Auto().fit(sets * units, labels).score(queries * units, truth) >= 0.95


def test_a_saturated_frame_in_training_or_in_a_query():
    sets, labels, queries, truth = split_sets(sets=6, features=12, queries=10)
    sets[3, 2] = queries[:, 5] = 65535
    assert softspan.Auto().fit(sets, labels).score(queries, truth) >= 0.95


def test_one_feature_whose_spread_tells_the_class():
    labels = np.arange(120) % 3
    sets = np.random.default_rng(0).normal(size=(120, 60, 1)) * 2.0 ** labels[:, None, None]
    assert softspan.Auto().fit(sets[:30], labels[:30]).score(sets[30:], labels[30:]) >= 0.95


def test_zero_is_a_reading_but_a_black_image_is_nothing():
    sets, labels, _, _ = split_sets(features=36)
    sets[labels == 0] = 0
    assert softspan.Auto().fit(sets, labels).predict(sets[:1]) == 0
    images = np.abs(split_sets(features=36)[0]).reshape(12, 12, 6, 6)
    model = softspan.Auto(softspan.ImageFeatures("pixels", 6)).fit(images, labels)
    with pytest.raises(ValueError, match="all zeros"):
        model.classify(0 * images[0])
    assert model.stream(3).push(0 * images[0, 0]).label is None


def circles(count):
    """Two classes with the same frames, in opposite orders."""
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    angles = rng.uniform(0, 7, (count, 1)) + 0.4 * np.arange(32) * (2 * labels[:, None] - 1)
    points = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    return points + 0.1 * rng.normal(size=points.shape), labels


def test_lags_tell_orders_apart():
    sets, labels = circles(200)
    plain, lagged = (softspan.Auto(lags=n).fit(sets[:40], labels[:40]) for n in (0, 1))
    assert plain.score(sets[40:], labels[40:]) < 0.7
    assert lagged.score(sets[40:], labels[40:]) == 1


@pytest.mark.parametrize("window", [2, 10])
def test_a_stream_with_lags_is_its_window_classified_afresh(window):
    sets, labels = circles(20)
    model, frames = softspan.Auto(lags=2).fit(sets, labels), np.vstack(sets[:2])
    stream = model.stream(window)
    for i, frame in enumerate(frames):
        expected = model.classify(frames[max(0, i + 1 - window) : i + 1])
        assert stream.push(frame).score == pytest.approx(expected.score, abs=1e-4)


def overlapping(labels, seed):
    rng = np.random.default_rng(seed)
    places = rng.normal(size=(len(labels), 1, 6)) + 0.6 * labels[:, None, None]
    return places + rng.normal(size=(len(labels), 8, 6))


def test_class_weight_moves_the_boundary():
    labels, truth = np.repeat([0, 1], [200, 20]), np.arange(600) % 2
    sets, queries = overlapping(labels, 0), overlapping(truth, 1)
    plain, balanced, heavy = (
        softspan.Auto(class_weight=weight).fit(sets, labels).predict(queries)
        for weight in (None, "balanced", {1: 100})
    )
    assert plain.mean() < balanced.mean() < heavy.mean()
    assert balanced_accuracy_score(truth, balanced) > balanced_accuracy_score(truth, plain) + 0.05


@pytest.mark.parametrize(("count", "features"), [(60, 500), (120, 40), (600, 8)])
def test_the_estimate_is_chance_for_random_labels(count, features):
    estimates = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        sets = rng.normal(size=(count, 1, features)) + rng.normal(size=(count, 6, features))
        estimates.append(softspan.Auto().fit(sets, np.arange(count) % 4).held_out_accuracy_)
    assert np.mean(estimates) == pytest.approx(0.25, abs=0.1)


def relatives(kind, recordings, rng):
    """Several sets from each recording."""
    if kind == "windows":
        return [one[start : start + 20] for one in recordings for start in (0, 7, 14)]
    noise = {"copies": 0, "noisy copies": 0.02}[kind]
    return [one + noise * rng.normal(size=one.shape) for one in recordings for _ in range(3)]


@pytest.mark.parametrize("kind", ["copies", "noisy copies", "windows"])
@pytest.mark.parametrize(("count", "features"), [(24, 500), (60, 40), (200, 6)])
def test_copies_and_overlapping_windows_flatter_no_estimate(kind, count, features):
    estimates, confidences = [], []
    for seed in range(600 // count):
        rng = np.random.default_rng(seed)
        shape = (2, count, 34, features)
        taught, new = rng.normal(size=shape) + rng.normal(size=shape)[:, :, :1]
        model = softspan.Auto().fit(relatives(kind, taught, rng), np.arange(count).repeat(3) % 4)
        estimates.append(model.held_out_accuracy_)
        confidences.append(model.predict_proba(new).max(1).mean())
    assert np.mean(estimates) == pytest.approx(0.25, abs=0.1)
    assert np.mean(confidences) < 0.5


def test_no_estimate_from_the_windows_of_one_recording_a_class():
    recordings = np.random.default_rng(0).normal(size=(12, 34, 30))
    model = softspan.Auto().fit(relatives("windows", recordings, None), np.arange(12).repeat(3))
    assert model.held_out_accuracy_ is None


@pytest.mark.parametrize("kind", ["one-hot", "counts", "dropped frames"])
def test_frames_that_recur_by_chance_make_no_sets_copies(kind):
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    sets = {
        "one-hot": np.eye(20)[rng.integers(20, size=(150, 30))],
        "counts": rng.poisson(0.05, (150, 30, 20)).astype(float),
        "dropped frames": rng.normal(size=(150, 30, 20)) * (rng.random((150, 30, 1)) > 0.2),
    }[kind]
    assert softspan.Auto().fit(sets, labels).n_held_out_ == 150


def test_lags_hide_no_overlap():
    recordings = np.random.default_rng(0).normal(size=(12, 34, 30))
    windows = relatives("windows", recordings, None)
    assert softspan.Auto(lags=2).fit(windows, np.arange(12).repeat(3)).held_out_accuracy_ is None


def test_a_shared_pause_makes_no_sets_copies():
    labels = np.arange(120) % 3
    sets = np.pad(overlapping(labels, 0), [(0, 0), (12, 12), (0, 0)])
    assert softspan.Auto().fit(sets, labels).n_held_out_ == 120


def test_the_estimate_and_the_probabilities_match_new_sets():
    labels = np.arange(1400) % 3
    sets = overlapping(labels, 0)
    model = softspan.Auto().fit(sets[:400], labels[:400])
    right = model.score(sets[400:], labels[400:])
    assert 0.5 < right < 0.9
    assert model.held_out_accuracy_ == pytest.approx(right, abs=0.07)
    assert model.predict_proba(sets[400:]).max(1).mean() == pytest.approx(right, abs=0.07)


def test_no_estimate_without_sets_to_hold_out():
    model = softspan.Auto().fit(*make_sets(12, 1, 10, 30))
    assert (model.held_out_accuracy_, model.n_held_out_) == (None, 0)


def test_it_grows_from_one_class_and_shrinks_back(problem):
    sets, labels, queries, truth = problem
    model = softspan.Auto().fit(sets[:1], labels[:1])
    assert model.predict_proba(queries).tolist() == [[1]] * len(queries)
    assert model.classify(queries[0]).score > model.classify(queries[1]).score
    assert model.partial_fit(sets[1:], labels[1:]).score(queries, truth) == 1
    assert model.forget(0).forget(1).forget(2).classes_.tolist() == [3]


def test_more_sets_than_landmarks(tmp_path):
    sets, labels, queries, truth = split_sets(150, 3, 6, 32, queries=1)
    softspan.Auto().fit(sets, labels).save(tmp_path / "model", training_state=False)
    model = softspan.load(tmp_path / "model")
    assert model.score(queries, truth) > 0.95
    assert np.mean(labels[model.kneighbors(queries, 1)[1][:, 0]] == truth) > 0.95
    assert labels[model.classify(queries[7]).neighbor] == truth[7]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"lags": -1}, "lags"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {0: -1}}, "class_weight"),
    ],
)
def test_bad_parameters(parameters, cause, problem):
    with pytest.raises(ValueError, match=cause):
        softspan.Auto(**parameters).fit(*problem[:2])
