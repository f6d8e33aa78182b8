"""Data on which a careless default is near chance, and what the defaults chose."""

import numpy as np
import pytest

import softspan
import tasks
from support import assert_close, make, split_sets

SUBSPACE_METHODS = ["msm", "gmsm", "cmsm", "gcmsm", "osm", "dcc", "gda"]


def with_pressure(sets):
    return [np.c_[frames, np.full(len(frames), 101325.0)] for frames in sets]


def in_mixed_units(sets):
    return [frames * np.r_[1e4, np.ones(frames.shape[1] - 1)] for frames in sets]


@pytest.mark.parametrize("change", [list, with_pressure, in_mixed_units])
@pytest.mark.parametrize("features", [12, 96])
def test_what_was_chosen_gives_the_same_model_again(name, change, features):
    sets, labels, queries, _ = split_sets(sets=5, features=features)
    model = make(name).fit(change(sets), labels)
    assert "auto" not in model.chosen_params_.values()
    again = type(model)(**model.chosen_params_).fit(change(sets), labels)
    assert again.chosen_params_ == model.chosen_params_
    assert_close(again.similarity(change(queries)), model.similarity(change(queries)), 1e-3)


@pytest.mark.parametrize("change", [with_pressure, in_mixed_units])
@pytest.mark.parametrize("name", [*SUBSPACE_METHODS, "auto"])
def test_one_large_column(name, change):
    sets, labels, queries, truth = split_sets(sets=5, features=24, queries=10)
    assert make(name).fit(change(sets), labels).score(change(queries), truth) >= 0.9


@pytest.mark.parametrize("parameters", [{"m": 2}, {"query_m": 2}])
def test_gda_refuses_sets_that_each_span_every_feature(parameters):
    sets = np.random.default_rng(0).normal(size=(10, 6, 2))
    with pytest.raises(ValueError, match="cannot tell the classes apart"):
        softspan.GDA(**parameters).fit(sets, np.arange(10) % 2)


def test_an_explicit_m_is_the_papers_method(problem):
    model = softspan.GCMSM(m=3).fit(with_pressure(problem[0]), problem[1])
    chosen = (model.standardize_, model.normalize_, model.whiten_, model.match_m_)
    assert chosen == ("none", False, False, 3)


@pytest.mark.parametrize("name", ["gcmsm-rbf", "gmsm-poly", "pss", "pkss"])
def test_one_saturated_frame_sets_no_scale(name):
    sets, labels, queries, truth = split_sets(sets=5, features=12, queries=10)
    clean = make(name).fit(sets, labels).score(queries, truth)
    sets[7, 3] = 65535
    assert make(name).fit(sets, labels).score(queries, truth) >= clean - 0.1


@pytest.mark.parametrize("name", ["msm", "cmsm", "osm", "dcc", "gda"])
def test_tied_eigenvalues_leave_frame_order_no_say(name):
    rng, labels = np.random.default_rng(0), np.arange(60) % 5
    shares = rng.dirichlet(np.full(64, 0.1), 5)
    sets = np.array([np.eye(64)[rng.choice(64, 12, p=shares[c])] for c in labels])
    model = make(name).fit(sets[:30], labels[:30])
    assert_close(model.similarity(sets[30:, ::-1]), model.similarity(sets[30:]), 1e-3)


@pytest.mark.parametrize("name", ["gcmsm", "gmsm", "gcmsm-rbf"])
@pytest.mark.parametrize(("frames", "noise"), [(12, 0.4), (40, 0.7)])
def test_every_call_scores_nearly_still_sets_alike(name, frames, noise):
    rng, labels = np.random.default_rng(0), np.arange(200) % 10
    stills = 128 + 21 * rng.normal(size=(10, 1, 64))[labels] + 42 * rng.normal(size=(200, 1, 64))
    sets = (stills + noise * rng.normal(size=(200, frames, 64))).round().clip(0, 255).astype("u1")
    model = make(name, m=5).fit(sets[:120], labels[:120])
    nearest, index = model.kneighbors(sets[120:], 1)
    np.testing.assert_allclose(nearest[:, 0], model.similarity(sets[120:]).max(1), rtol=1e-3)
    np.testing.assert_array_equal(model.predict(sets[120:]), labels[index[:, 0]])


@pytest.mark.parametrize("name", SUBSPACE_METHODS)
def test_sensor_noise_on_still_clips_is_no_rank(name, data_dir):
    images = np.load(data_dir / "coil20-32.npz")["images"].reshape(20, 72, 1, -1)[:, ::6]
    stills, labels = np.vstack(images).repeat(30, axis=1), np.repeat(np.arange(20), 6)
    noisy = (stills + np.random.default_rng(0).normal(size=stills.shape)).round().clip(0, 255)
    clean, found = (make(name).fit(x[::2], labels).score(x[1::2], labels) for x in (stills, noisy))
    assert found >= clean - 0.05


@pytest.mark.parametrize(("task", "floor"), [("speakers", 75), ("epilepsy", 85)])
def test_no_training_set_attracts_every_query(task, floor, data_dir):
    assert tasks.accuracy(softspan.GCMSM, tasks.tasks(data_dir)[task]) >= floor


@pytest.mark.parametrize("name", ["msm", "gmsm", "gda"])
@pytest.mark.parametrize("task", ["signs, 1 track", "grocery"])
def test_a_query_is_narrowed_where_its_variation_misleads(name, task, data_dir):
    assert tasks.accuracy(softspan.METHODS[name], tasks.tasks(data_dir)[task]) >= 30


@pytest.mark.parametrize("name", ["msm", "gmsm", "gda", "gmsm-poly"])
@pytest.mark.parametrize("shared", [True, False])
def test_one_set_a_class_is_tried_in_halves(name, shared):
    """The classes differ a little in their means, or else much in how they vary."""
    rng, labels = np.random.default_rng(0), np.arange(30)
    means = 1 + (0.3 if shared else 0) * rng.normal(size=(30, 1, 96))
    axes = rng.normal(size=(1, 12, 96) if shared else (30, 2, 96))
    sets, queries = means + 0.06 * rng.normal(size=(2, 30, 8, axes.shape[1])) @ axes
    sets[0, 4:], sets = 0, [*sets[:-1], sets[-1][:1]]  # a blank half, and no halves
    model = make(name).fit(sets, labels)
    assert model.query_m_ == (1 if shared else model.m_)
    assert model.score(queries, labels) >= 0.9
    again = type(model)(**model.chosen_params_).fit(sets, labels)
    assert_close(again.similarity(queries), model.similarity(queries), 1e-3)


@pytest.mark.parametrize("name", ["msm", "gda", "cmsm"])
@pytest.mark.parametrize("kind", ["plain", "tied", "low rank"])
def test_finding_only_the_leading_vectors_changes_no_model(name, kind):
    """Many wide sets spare binary weights the rest, which `standardize="none"` always keeps."""
    sets, labels, queries, _ = split_sets(4, 5, 12, 8 if kind == "low rank" else 300)
    rng = np.random.default_rng(0)
    if kind == "low rank":
        axes = rng.normal(size=(8, 300))
        sets, queries = sets @ axes, queries @ axes
    if kind == "tied":
        sets = np.array([np.eye(300)[rng.permutation(300)[:12]] for _ in sets])
    model, whole = (make(name, standardize=s).fit(sets, labels) for s in ("auto", "none"))
    assert model.chosen_params_ == whole.chosen_params_
    assert (model.chosen_params_["m"] <= 2) if kind == "low rank" else model.standardize_ == "none"
    assert_close(model.similarity(queries), whole.similarity(queries))
