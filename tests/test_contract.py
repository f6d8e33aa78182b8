"""What every classifier promises, and the invariances of its scores."""

import copy
import pickle

import numpy as np
import pytest

import softspan
from support import SCALE_FREE, assert_close, make, split_sets


def test_every_call_tells_the_same_story(fitted, problem):
    sets, labels, queries, truth = problem
    similarity = fitted.similarity(queries)
    assert similarity.shape == (len(queries), len(sets))
    np.testing.assert_array_equal(fitted.predict(queries), truth)
    np.testing.assert_array_equal(fitted.decision_function(queries).argmax(1), truth)
    np.testing.assert_array_equal(fitted.labels_, labels)

    nearest, indices = fitted.kneighbors(queries, 5)
    assert_close(nearest, -np.sort(-similarity)[:, :5])
    assert_close(np.take_along_axis(similarity, indices, 1), nearest)

    first, second = fitted.top(queries[1], 2)
    assert fitted.classify(queries[1]) == first
    assert (first.label, first.neighbor) == (truth[1], indices[1, 0])
    if fitted.method == "auto":
        assert first.confidence == pytest.approx(fitted.predict_proba(queries)[1].max())
    else:
        assert first.confidence is None
    assert_close([first.score, second.score], np.sort(fitted.decision_function(queries)[1])[:-3:-1])
    assert first.margin == pytest.approx(-second.margin)
    assert first.margin > 0


def test_ragged_sets_of_any_length(name):
    sets, labels, queries, truth = split_sets(frames=150)
    lengths = [150, 1, 2, 30, 40, 12, 97, 96, 8, 20, 25, 30]
    model = make(name).fit([s[:n] for s, n in zip(sets, lengths, strict=True)], labels)
    ragged = [q[:n] for q, n in zip(queries, lengths, strict=False)]
    together = model.similarity(ragged)
    assert_close(together, np.vstack([model.similarity([q]) for q in ragged]))
    assert model.score(queries, truth) > 0.7


def test_order_and_repetition_of_a_querys_frames_do_not_count(fitted, problem):
    queries = problem[2]
    expected = fitted.similarity(queries)
    assert_close(fitted.similarity(queries[:, np.random.default_rng(0).permutation(12)]), expected)
    for times in (2, 30):
        assert_close(fitted.similarity(np.tile(queries, (1, times, 1))), expected)
    assert_close(fitted.similarity(queries[:, [0] * 10]), fitted.similarity(queries[:, :1]))


@pytest.mark.parametrize("name", SCALE_FREE)
def test_order_repetition_and_scale_of_a_training_set_do_not_count(name, problem):
    sets, labels, queries, _ = problem
    changed = [np.tile(s[::-1], (1 + i, 1)) * 10.0 ** (3 * i - 15) for i, s in enumerate(sets)]
    assert_close(*(make(name).fit(x, labels).similarity(queries) for x in (changed, sets)))


@pytest.mark.parametrize("name", SCALE_FREE)
@pytest.mark.parametrize(
    "factor", [np.float32(1e-5), np.float32(-1e-36), np.float32(1e37), 1e-305, 1e-150, 1e306]
)
def test_scale_does_not_count(name, factor, problem):
    sets, labels, queries, _ = problem
    expected = make(name).fit(sets, labels).similarity(queries)
    sets, queries = (x.astype(type(factor)) * factor for x in (sets, queries))
    assert_close(make(name).fit(sets, labels).similarity(queries), expected)


@pytest.mark.parametrize("name", ["pss", "pss-map", "pkss", "gcmsm-rbf", "gmsm-poly"])
@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_the_unit_of_all_the_frames_does_not_count(name, factor, problem):
    sets, labels, queries, _ = problem
    expected = make(name).fit(sets, labels).similarity(queries)
    assert_close(make(name).fit(sets * factor, labels).similarity(queries * factor), expected, 1e-3)


@pytest.mark.parametrize("name", SCALE_FREE)
def test_float32_rounding_invents_no_dimension(name, problem):
    sets, labels, queries, _ = problem
    mixing = np.random.default_rng(0).standard_normal((30, 3))
    axes = np.linalg.svd(mixing @ queries[0, :3], full_matrices=False)[2][:3]
    model = make(name, m=5).fit(sets, labels)
    rounded = (mixing @ queries[0, :3]).astype(np.float32)
    assert_close(model.similarity([rounded]), model.similarity([axes]))


def test_thread_count_does_not_count(name):
    sets, labels, queries, _ = split_sets(6, 4, 30, 400, queries=3)
    one, four = (make(name, n_jobs=n).fit(sets, labels).similarity(queries) for n in (1, 4))
    assert_close(four, one, 1e-5)


def test_three_frames_of_many_features(name):
    sets, labels, queries, truth = split_sets(frames=3, features=1024)
    assert make(name).fit(sets, labels).score(queries, truth) == 1


def test_copies_score_alike(fitted, problem, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = softspan.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (type(fitted), fitted.get_params())
    for other in (loaded, pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        np.testing.assert_array_equal(other.similarity(problem[2]), fitted.similarity(problem[2]))


@pytest.mark.parametrize("name", ["msm", "gmsm", "pss"])
@pytest.mark.parametrize("count", [1, 8])
def test_a_tie_goes_to_the_earlier_set(name, count, problem):
    sets, _, queries, _ = problem
    model = make(name).fit(sets[[0, 1, 0, 0]], ["z", "m", "a", "b"])
    same = [queries[0]] * count
    assert list(model.predict(same)) == ["z"] * count
    assert list(model.kneighbors(same, 3)[1][0]) == [0, 2, 3]
    assert model.classes_[model.decision_function(same)[0].argmax()] == "z"


def test_neighbours_vote_and_the_nearest_breaks_a_draw():
    angles = np.radians([10, 20, 30, 80])
    frames, query = np.c_[np.cos(angles), np.sin(angles)], [[1.0, 0.0]]
    winners = [
        softspan.MSM(n_neighbors=k).fit(frames, list("zaaz")).predict(query)[0]
        for k in (1, 2, 3, 4)
    ]
    assert winners == ["z", "z", "a", "z"]


def test_transform_projects_and_keeps_the_form(problem):
    sets, labels, queries, _ = problem
    model = softspan.GCMSM().fit(sets, labels)
    expected = queries @ model.projection_
    assert_close(model.transform(queries), expected)
    assert_close(model.transform(queries[0]), expected[0])
    assert_close(model.transform([queries[0, :3], queries[1]])[0], expected[0, :3])
    piped = softspan.GMSM(weighting="singular").fit(model.transform(sets), labels)
    assert_close(piped.similarity(model.transform(queries)), model.similarity(queries))


@pytest.mark.parametrize(("features", "m"), [(2, 1), (12, 3), (17, 4), (500, 5)])
def test_automatic_m_is_a_quarter_of_the_rank(features, m):
    sets, labels, _, _ = split_sets(features=features)
    assert softspan.GMSM().fit(sets, labels).m_ == m
    embedded = sets @ np.random.default_rng(0).standard_normal((features, 600))
    assert softspan.GMSM().fit(embedded, labels).m_ == m


@pytest.mark.parametrize("name", ["cmsm", "gcmsm"])
@pytest.mark.parametrize("rank", [3, 6, 12])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_two_classes_that_each_span_their_difference_space(name, rank, noise):
    rng = np.random.default_rng(0)
    labels = np.arange(26) % 2
    sets = rng.standard_normal((26, 30, rank)) @ rng.standard_normal((2, rank, 200))[labels]
    sets += noise * rng.standard_normal(sets.shape)
    assert make(name).fit(sets[:6], labels[:6]).score(sets[6:], labels[6:]) >= 0.9


@pytest.mark.parametrize("frames", [5, 10, 20])
def test_a_large_common_offset(name, frames):
    sets, labels, queries, truth = split_sets(frames=frames, queries=5)
    assert make(name).fit(sets + 20, labels).score(queries + 20, truth) >= 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_class_of_one_long_and_one_short_set_ignores_frame_order(seed):
    sets, labels, queries, _ = split_sets(sets=2, frames=20, seed=seed)
    ragged = [s[: 20 if i < 4 else 3] for i, s in enumerate(sets)]
    one, other = (make("gcmsm", m=5).fit([s[::step] for s in ragged], labels) for step in (1, -1))
    assert_close(one.similarity(queries), other.similarity(queries))


def test_compare_verifies_classes_that_training_never_saw(name):
    sets, labels, _, _ = split_sets(8)
    model = make(name).fit(sets[labels < 6], labels[labels < 6])
    one, same, other = sets[6], sets[14], sets[7]
    assert model.compare(one, same) == pytest.approx(model.compare(same, one))
    assert model.compare(one, one) > model.compare(one, same) > model.compare(one, other)
    if not hasattr(model, "score_pairs"):
        assert model.compare(one, one) == pytest.approx(1, abs=1e-4)
