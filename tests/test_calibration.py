import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import softspan
from generated import make_sets
from support import make

KNOWN = 10


@pytest.fixture(scope="module")
def world():
    """Known classes, and many strangers. Each part holds other sets; test strangers are new."""
    known, labels = make_sets(KNOWN, 10, 24, 128, noise=1)
    everyone, names = make_sets(500, 1, 24, 128, noise=1)  # the same seed: the same shared mean
    return {
        "train": (known[:30], labels[:30]),
        "held out": (known[30:70], labels[30:70]),
        "test": (known[70:], labels[70:]),
        "strangers": (everyone[100:300], names[100:300]),
        "new strangers": everyone[300:],
    }


def with_strangers(world):
    return [
        np.concatenate(parts) for parts in zip(world["held out"], world["strangers"], strict=True)
    ]


def accepted(model, sets):
    return np.mean([model.classify(frames).label is not None for frames in sets])


@pytest.mark.parametrize("name", ["gcmsm", "gmsm", "dcc", "gda", "pss", "gcmsm-rbf"])
def test_false_accepts_stay_near_the_rate_at_every_length(name, world):
    model = make(name).fit(*world["train"]).calibrate(*with_strangers(world), 0.1)
    for length in (1, 3, 7, 24):
        assert 0.005 <= accepted(model, world["new strangers"][:, :length]) <= 0.17
    assert accepted(model, world["test"][0]) >= 0.95


def test_queries_longer_than_any_held_out_set(world):
    sets, labels = with_strangers(world)
    model = make("gcmsm").fit(*world["train"]).calibrate(sets[:, :3], labels, 0.05)
    assert accepted(model, world["new strangers"]) <= 0.1
    assert accepted(model, world["test"][0]) >= 0.95


def test_without_strangers_classes_are_left_out(name, world):
    model = (
        make(name)
        .fit(*world["train"])
        .calibrate(world["held out"][0][:, :6], world["held out"][1], 0.1)
    )
    assert accepted(model, world["new strangers"][:50, :6]) <= 0.4  # only 10 classes to go by
    assert accepted(model, world["test"][0][:, :6]) >= 0.8


def test_probabilities_match_how_often_they_are_right():
    sets, labels = make_sets(5, 200, 4, 24, noise=3)
    model = make("gmsm").fit(sets[:25], labels[:25])
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="calibrate"):
        model.predict_proba(sets)
    probabilities = model.calibrate(sets[25:400], labels[25:400]).predict_proba(sets[400:])
    np.testing.assert_allclose(probabilities.sum(1), 1)
    np.testing.assert_array_equal(probabilities.argmax(1), model.predict(sets[400:]))
    right = model.score(sets[400:], labels[400:])
    assert 0.3 < right < 0.95
    assert probabilities.max(1).mean() == pytest.approx(right, abs=0.1)
    assert model.classify(sets[400]).confidence == pytest.approx(probabilities[0].max(), abs=1e-4)


def test_calibration_is_saved_applies_to_streams_and_ends_with_enrolment(world, tmp_path):
    model = make("gcmsm").fit(*world["train"]).calibrate(*with_strangers(world), 0.02)
    model.save(tmp_path / "model", training_state=False)
    loaded = softspan.load(tmp_path / "model")
    assert loaded.false_accept_rate_ == 0.02
    stranger = next(s for s in world["new strangers"] if model.classify(s).label is None)
    for frames, label in [(stranger, None), (world["test"][0][1], 1)]:
        assert loaded.classify(frames) == model.classify(frames)
        stream = loaded.stream(24)
        assert [stream.push(frame).label for frame in frames][-1] == label

    with pytest.warns(UserWarning, match="calibrate again"):
        model.partial_fit(*world["test"])
    assert model.false_accept_rate_ is None


def test_too_few_sets_says_how_many_are_needed(world):
    model = make("gcmsm").fit(*world["train"])
    with pytest.raises(ValueError, match="at least 99 held-out sets, but there are 40"):
        model.calibrate(*world["held out"])
    with pytest.raises(ValueError, match="at least 999 stranger sets, but there are 200"):
        model.calibrate(*with_strangers(world), 0.001)
    with pytest.raises(ValueError, match="own classes"):
        model.calibrate(*world["strangers"])
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.calibrate(*world["held out"], 1)


def test_easy_left_out_classes_do_not_excuse_a_look_alike(world):
    sets, labels = world["held out"]
    alike = (world["test"][0] + world["strangers"][0][:30]) / 2
    model = (
        make("gcmsm").fit(*world["train"]).calibrate([*sets, *alike], [*labels, *[-1] * 30], 0.1)
    )
    assert accepted(model, alike) <= 0.1


def test_two_classes_can_be_calibrated_for_probabilities_alone(name):
    sets, labels = make_sets(2, 12, 10, 48)
    model = make(name).fit(sets[:6], labels[:6]).calibrate(sets[6:16], labels[6:16], None)
    assert model.false_accept_rate_ is None
    np.testing.assert_array_equal(model.predict_proba(sets[16:]).argmax(1), labels[16:])
