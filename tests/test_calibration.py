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
    assert accepted(model, world["new strangers"][:, :6]) <= 0.17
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


def test_calibration_is_saved_and_applies_to_streams(world, tmp_path):
    model = make("gcmsm").fit(*world["train"]).calibrate(*with_strangers(world), 0.02)
    model.save(tmp_path / "model", training_state=False)
    loaded = softspan.load(tmp_path / "model")
    assert loaded.false_accept_rate_ == 0.02
    stranger = next(s for s in world["new strangers"] if model.classify(s).label is None)
    for frames, label in [(stranger, None), (world["test"][0][1], 1)]:
        assert loaded.classify(frames) == model.classify(frames)
        stream = loaded.stream(24)
        assert [stream.push(frame).label for frame in frames][-1] == label

    assert loaded.set_false_accept_rate(0.5).calibration_.false_accept_rate == 0.5
    assert 0.25 <= accepted(loaded, world["new strangers"]) <= 0.5


def test_refusals_name_what_is_missing(world):
    sets, labels = world["train"]
    with pytest.raises(ValueError, match="at least 3 classes"):
        make("gcmsm").fit(sets[:2], labels[:2]).calibrate()
    model = make("gcmsm").fit(sets, labels)
    with pytest.raises(ValueError, match="calibrate it first"):
        model.set_false_accept_rate(0.1)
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


def still(frame, count, rng):
    return frame + 0.02 * rng.standard_normal((count, len(frame)))


@pytest.mark.parametrize("moved", [True, False])
def test_repeating_frames_changes_no_verdict(name, moved, world):
    rng = np.random.default_rng(0)
    sets, labels = world["held out"]
    held_out = sets[:, :8] if moved else [still(frames[0], 8, rng) for frames in sets]
    model = make(name).fit(*world["train"]).calibrate(held_out, labels, 0.3)
    queries = [*world["test"][0][:10, :3], *world["new strangers"][:20, :3]]

    def verdicts(change):
        return np.array([model.classify(change(q)).label is not None for q in queries])

    plain = verdicts(lambda q: q)
    assert 0 < plain.mean() < 1
    for change in (
        lambda q: q.repeat(10, 0),
        lambda q: np.tile(q, (10, 1)),
        lambda q: q.repeat([1, 1, 40], 0),
    ):
        assert np.mean(verdicts(change) == plain) >= 0.9  # the nearest class may change
    held, single = verdicts(lambda q: still(q[0], 30, rng)), verdicts(lambda q: q[:1])
    assert np.mean(held[:10] == single[:10]) >= 0.9
    assert held[10:].sum() <= single[10:].sum() + 1


def test_a_model_goes_on_rejecting_through_its_life(name, world, tmp_path):
    sets, labels = world["train"]
    held_out, names = (part[:130] for part in with_strangers(world))
    model = make(name).fit(sets[labels < 9], labels[labels < 9])
    model.calibrate(held_out[:, :8], names, 0.1).save(tmp_path / "model")
    model = softspan.load(tmp_path / "model")
    for change in (
        lambda: model.partial_fit(sets[labels == 9], labels[labels == 9]),
        lambda: model.forget(0),
        lambda: model.forget_sets([0]),
    ):
        assert not change().calibration_.outdated
        assert accepted(model, world["new strangers"][:100, :8]) <= 0.2
        assert model.classify(world["test"][0][9, :8]).label == 9


def test_forgetting_leaves_nothing_among_the_calibration_sets(world, tmp_path):
    (sets, labels), (held_out, names) = world["train"], with_strangers(world)
    model = make("gcmsm", n_jobs=1).fit(sets, labels).calibrate(held_out[:50], names[:50], 0.1)
    model.forget(3).forget(names[45]).save(tmp_path / "forgot")
    kept = np.flatnonzero(~np.isin(names[:50], [3, names[45]]))
    model.fit(sets[labels != 3], labels[labels != 3]).calibrate(held_out[kept], names[kept], 0.1)
    model.save(tmp_path / "never")
    assert (tmp_path / "forgot").read_bytes() == (tmp_path / "never").read_bytes()


def test_a_model_left_with_two_classes_errs_toward_unknown(world):
    sets, labels = world["train"]
    model = make("gcmsm").fit(sets[labels < 3], labels[labels < 3]).calibrate(None, None, 0.1)
    with pytest.warns(UserWarning, match="calibrate again"):
        model.forget(2)
    assert accepted(model, world["new strangers"]) <= 0.1
    assert not model.partial_fit(sets[labels == 3], labels[labels == 3]).calibration_.outdated


@pytest.mark.parametrize("parameters", [{}, {"m": 3}])
@pytest.mark.parametrize("source", ["one clip", "strangers", "empty scene", "nothing"])
def test_calibration_that_people_can_collect(source, parameters, world):
    rng = np.random.default_rng(0)
    model = make("gcmsm", **parameters).fit(*world["train"])
    given = {
        "one clip": [part[:KNOWN] for part in world["held out"]],
        "strangers": [world["strangers"][0][:20]],
        "empty scene": [[still(np.ones(128), 20, rng)]],
        "nothing": [],
    }[source]
    found = model.calibrate(*given, false_accept_rate=0.05).calibration_
    assert accepted(model, world["new strangers"]) <= 0.1
    assert found.recall == pytest.approx(accepted(model, world["test"][0]), abs=0.1)
    assert found.recall > 0.9
    assert (np.diff(found.recalls) >= 0).all()
    assert ("training sets alone" in found.assurance) == (source != "one clip")


def test_one_class_and_an_empty_scene(world):
    rng = np.random.default_rng(0)
    sets, labels = world["train"]
    model = softspan.Auto().fit(sets[:1], labels[:1])
    model.calibrate([still(world["strangers"][0][0, 0], 20, rng)], false_accept_rate=0.05)
    assert model.classify(world["test"][0][0]).label == 0
    assert model.classify(1.05 * still(world["strangers"][0][0, 0], 20, rng)).label is None


def test_the_recall_is_that_of_the_held_out_sets():
    sets, labels = make_sets(12, 8, 3, 24, noise=1.5)
    model = softspan.GCMSM().fit(sets[:36], labels[:36]).calibrate(sets[36:], labels[36:], 0.05)
    curve = dict(zip(model.calibration_.rates, model.calibration_.recalls, strict=True))
    assert curve[0.01] < curve[0.3]
    for rate in (0.01, 0.3):
        named = [model.set_false_accept_rate(rate).classify(s).label for s in sets[36:]]
        assert np.mean(named == labels[36:]) == model.calibration_.recall == curve[rate]


@pytest.mark.parametrize(
    ("method", "parameters", "features", "frames"),
    [
        ("auto", {}, 32, slice(2, 9)),
        ("gcmsm", {}, 32, slice(None, None, -2)),
        ("gcmsm", {}, 4, slice(None)),
        ("gmsm", {"m": 2}, 32, slice(None)),
    ],
)
def test_training_sets_passed_as_held_out_ones(method, parameters, features, frames):
    sets, labels = make_sets(4, 3, 20, features)
    model = make(method, **parameters).fit(sets[:8], labels[:8])
    with pytest.warns(UserWarning, match="8 of the 12 calibration sets are training sets"):
        model.calibrate(sets[:, frames].astype(float), labels)
    assert (model.calibration_.seen, model.calibration_.held_out) == (8, 4)


def test_enrolling_an_object_that_served_as_a_stranger(world):
    (sets, labels), (held_out, names) = world["train"], world["held out"]
    model = make("gcmsm").fit(sets[labels < 8], labels[labels < 8])
    model.calibrate(held_out[names >= 8], false_accept_rate=0.05)
    model.partial_fit(sets[labels == 9], labels[labels == 9])
    assert accepted(model, world["test"][0][world["test"][1] != 8]) >= 0.95
    assert accepted(model, world["test"][0][world["test"][1] == 8]) == 0


def test_fitting_probabilities_leaves_the_threshold(world):
    model = make("gcmsm").fit(*world["train"]).calibrate(*with_strangers(world), 0.05)
    before = accepted(model, world["new strangers"])
    assert accepted(model.calibrate(*world["test"], None), world["new strangers"]) == before < 0.1
