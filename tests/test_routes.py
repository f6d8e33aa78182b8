"""Every route is forced in turn, is seen to run, and must give the literal algorithm's result."""

from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load_file

from softspan import CMSM, GCMSM, GMSM, MSM, PSS, _core
from support import assert_close, split_sets
from yardstick import Literal

# Each is a choice: where one route of it is forced, no other may run.
CHOICES = [
    ("plain_product", "sparse_product"),
    ("cached_reduction", "blocked_reduction"),
    ("separate_vectors", "clustered_vectors"),
    ("float_products", "short_products"),
    ("dense_solve", "unit_rows"),
    ("whole_rows", "merged_rows"),
    ("single_solve", "double_solve"),
    ("eigenvectors", "complement", "filter"),
    ("gram", "scatter"),
    ("double_gram", "single_gram"),
    ("whole_basis", "deflated_basis"),
    ("bases", "operators", "screen"),
    ("stored_operators", "made_operators"),
    ("plain_screen", "byte_screen"),
    ("lone_bounds", "group_bounds"),
    ("every_frame", "class_race"),
    ("kept_products", "fresh_window"),
]
REACHED_THROUGH = {
    "stored_operators": ["operators"],
    "made_operators": ["operators"],
    "plain_screen": ["screen"],
    "lone_bounds": ["screen"],
    "group_bounds": ["screen"],
    "byte_screen": ["screen"],
}
NOT_ALWAYS_OPEN = {"separate_vectors", "single_gram", "screen", "kept_products"}
NEED_OTHER_SETS = {"unit_rows", "whole_rows", "merged_rows", "every_frame", "class_race"}
SETS, LABELS, QUERIES, _ = split_sets(9, 4, 12, 130, queries=1)


@contextmanager
def forcing(*routes):
    """Yields a set that afterwards holds the routes that ran."""
    taken = set()
    _core.force_routes(sum(1 << _core.ROUTES.index(route) for route in {*routes}))
    try:
        yield taken
    finally:
        bits = _core.force_routes(0)
        taken.update(route for i, route in enumerate(_core.ROUTES) if bits >> i & 1)


@cache
def literal():
    return Literal(m=4).fit(SETS, LABELS).similarity(QUERIES)


def test_every_route_is_in_a_choice():
    assert sorted(route for choice in CHOICES for route in choice) == sorted(_core.ROUTES)


@pytest.mark.parametrize("route", sorted({*_core.ROUTES} - NEED_OTHER_SETS))
def test_a_forced_route_runs_and_is_right(route):
    with forcing(route, *REACHED_THROUGH.get(route, [])) as taken:
        model = GCMSM(m=4).fit(SETS, LABELS)
        every, (nearest, _) = model.similarity(QUERIES), model.kneighbors(QUERIES, 2)
        stream = model.stream(12)
        pushed = [stream.push(frame) for frame in QUERIES[0]][-1]
    assert route in taken
    if route not in NOT_ALWAYS_OPEN:
        assert taken.intersection(next(one for one in CHOICES if route in one)) == {route}
    assert_close(every, literal())
    assert_close(nearest, -np.sort(-literal())[:, :2])
    assert_close(pushed.score, literal()[0].max())


def test_binary_weights_take_their_own_route_to_the_same_result():
    found = []
    for forced in ("unit_rows", "dense_solve"):
        with forcing(forced) as taken:
            found.append(CMSM(m=3, tau=0.9999).fit(SETS, LABELS).similarity(QUERIES))
        assert taken & {"unit_rows", "dense_solve"} == {forced}
    assert_close(*found)


@pytest.mark.parametrize("route", ["whole_rows", "merged_rows"])
@pytest.mark.parametrize("shape", [(2, 30, 20, 48), (2, 60, 12, 16), (3, 8, 40, 40)])
@pytest.mark.parametrize("units", [0, 2], ids=["one unit", "mixed units"])
def test_a_large_class_is_right_merged_or_whole(route, shape, units):
    sets, labels, queries, _ = split_sets(*shape, queries=1)
    scale = np.logspace(0, -units, shape[-1])
    sets, queries = sets * scale, queries * scale
    with forcing(route) as taken:
        found = GCMSM(m=4).fit(sets, labels).similarity(queries)
    assert route in taken
    assert_close(found, Literal(m=4).fit(sets, labels).similarity(queries))


def test_merging_gives_way_to_the_vectors_of_rare_features():
    """A feature that one set alone has gives long vectors among the light rows' eigenvalues."""
    common, labels, _, _ = split_sets(2, 90, 10, 16, queries=1)
    sets = np.dstack([common, np.zeros((len(common), 10, 8))])
    for i, values in enumerate(np.random.default_rng(0).normal(0, 4, (8, 10))):
        sets[i, :, 16 + i] = values
    with forcing("merged_rows") as taken:
        found = GCMSM(m=5).fit(sets, labels).similarity(sets[:8])
    assert "merged_rows" in taken
    assert_close(found, Literal().fit(sets, labels).similarity(sets[:8]))


def test_a_class_of_one_set_keeps_its_own_heavy_vectors():
    sets, labels, queries, _ = split_sets(6, 1, 12, 200, queries=1)
    model = GCMSM(m=3).fit(sets, labels)
    values = np.linalg.svd(np.asarray(sets[0], float), compute_uv=False) ** 2
    weights = np.minimum(values / values[2], 1)
    np.testing.assert_allclose(model.class_squared_norms_[0], weights**2, atol=1e-6)
    assert_close(model.similarity(queries), Literal(m=3).fit(sets, labels).similarity(queries))


@pytest.mark.parametrize("route", ["single_solve", "complement", "filter"])
@pytest.mark.parametrize("offset", [0, 300])
def test_many_classes_are_right_on_every_route(route, offset):
    sets, labels, queries, _ = split_sets(30, 2, 10, 160, queries=1)
    sets, queries = sets + offset, queries + offset
    with forcing(route, "eigenvectors" if route == "single_solve" else route) as taken:
        found = GCMSM(m=4).fit(sets, labels).similarity(queries)
    assert route in taken
    assert_close(found, Literal(m=4).fit(sets, labels).similarity(queries))


@pytest.mark.parametrize(
    ("classes", "features", "route"),
    [
        (20, 100, "single_solve"),
        (20, 300, "single_solve"),
        (40, 100, "complement"),
        (40, 100, "filter"),
        (100, 100, "filter"),
    ],
)
def test_a_large_offset_magnifies_no_routes_error(classes, features, route):
    sets, labels, queries, _ = split_sets(classes, 2, 10, features, queries=1)
    sets, queries = ((2 * part + 3000).round().astype(np.uint16) for part in (sets, queries[:10]))
    with forcing(route, "eigenvectors" if route == "single_solve" else route):
        found = GCMSM(m=6).fit(sets, labels).similarity(queries)
    assert_close(found, Literal(m=6).fit(sets, labels).similarity(queries))


@pytest.mark.parametrize("apart", [0, 3e-4, 1e-2])
def test_classes_that_all_but_coincide_keep_their_least_eigenvalues(apart):
    sets, labels, queries, _ = split_sets(14, 1, 12, 300, queries=1)
    twins = sets[:3] + apart * np.random.default_rng(0).standard_normal(sets[:3].shape)
    sets, labels = [*sets, *twins], [*labels, 14, 15, 16]
    models = []
    for route in ("single_solve", "double_solve"):
        with forcing(route):
            models.append(GCMSM(m=8).fit(sets, labels))
    np.testing.assert_allclose(*(model.eigenvalues_ for model in models), rtol=1e-4)
    assert_close(*(model.similarity(queries) for model in models), 2e-4)


@pytest.mark.parametrize("route", ["complement", "filter"])
def test_dependent_features_add_no_direction(route):
    sets, labels, queries, _ = split_sets(100, 2, 6, 30, queries=1)
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((100, 30)))[0].T
    sets, queries = sets @ axes, queries[:9] @ axes + rng.normal(0, 0.3, (9, 6, 100))
    with forcing(route) as taken:
        model = GCMSM(m=4).fit(sets, labels)
    assert route in taken
    assert model.n_dimensions_ == 30
    assert_close(model.similarity(queries), Literal(m=4).fit(sets, labels).similarity(queries))


@pytest.mark.parametrize("tau", [0.01, 0.03])
def test_a_low_tau_keeps_only_its_own_vectors_of_many_classes(tau):
    sets, labels, queries, _ = split_sets(40, 3, 8, 100, queries=1)
    model, literal = GCMSM(m=6, tau=tau).fit(sets, labels), Literal(6, tau=tau).fit(sets, labels)
    assert model.n_dimensions_ == literal.projection.shape[1]
    assert_close(model.similarity(queries), literal.similarity(queries))


def test_a_tau_that_cuts_nothing_in_float32():
    with forcing("single_solve"):
        found = GCMSM(m=4, tau=50).fit(SETS, LABELS).similarity(QUERIES)
    assert_close(found, Literal(4, tau=50).fit(SETS, LABELS).similarity(QUERIES))


@pytest.mark.parametrize("weighting", ["singular", "eigenvalue"])
def test_16_bits_keep_each_awkward_query_accurate(weighting):
    own = QUERIES[0].astype(float)
    stranger = np.random.default_rng(0).standard_normal(own.shape)
    queries = [own, own[:1], own[:2].repeat(3, 0), own[0] + 1e-4 * own, own + 1e3, stranger]
    queries += [
        own[0] * np.arange(1, 5)[:, None],
        own * 1e-30,
        own * np.logspace(0, -6, 12)[:, None],
    ]
    found = []
    for route in ("float_products", "short_products"):
        with forcing(route):
            model = GCMSM(m=4, weighting=weighting).fit(SETS, LABELS)
            found.append([model.similarity([query])[0] for query in queries])
    for exact, rough in zip(*found, strict=True):
        assert_close(rough, exact, 2e-4)


def with_spectrum(values, seed):
    """Twelve frames with those singular values."""
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.standard_normal((n, len(values))))[0] for n in (12, 130))
    return left * values @ right.T


@pytest.mark.parametrize("method", [MSM, GMSM])
@pytest.mark.parametrize("route", ["single_gram", "double_gram"])
def test_a_set_that_float32_cannot_resolve_is_solved_in_float64(method, route):
    own = QUERIES[0].astype(float)
    sets = [own, own[:1], own[:2].repeat(3, 0), own[0] + 1e-4 * own, own + 1e3]
    sets += [own * np.logspace(0, sign * 4, 12)[:, None] for sign in (-1, 1)]
    sets += [with_spectrum([9, 5, 3, 1.0001, 1, 0.5], 0), with_spectrum([1, 0.1, 1e-3, 1e-4], 1)]
    sets += [with_spectrum(np.logspace(0, -power, 12), 2) for power in (1, 2, 3, 4)]
    bases = []
    for frames in sets:
        _, values, vectors = np.linalg.svd(frames, full_matrices=False)
        values = values[values > 1e-6 * values[0]] ** 2
        weights = np.minimum(values / values[:4][-1], 1)
        bases.append(
            (weights if method is GMSM else weights == 1)[:, None] * vectors[: len(values)]
        )
    with forcing(route, "float_products"):
        found = method(m=4).fit(sets, range(len(sets))).similarity(sets)
    assert_close(found, [[np.square(a @ b.T).sum() for b in bases] for a in bases], 1e-5)


def test_a_verifier_learns_the_same_from_float32_factors(tmp_path):
    sets, labels = [with_spectrum(np.logspace(0, -3, 12), seed) for seed in range(6)], range(6)
    scatters = []
    for route in ("single_gram", "double_gram"):
        with forcing(route):
            MSM(m=5).fit(sets, labels).calibrate(false_accept_rate=0.05).save(tmp_path / "model")
        rows = load_file(tmp_path / "model")["verifier.projection"].astype(float)
        scatters.append(rows.T @ rows)
    assert_close(*scatters)


def test_a_verifier_of_factors_has_the_same_thresholds_in_any_unit(tmp_path):
    thresholds = []
    for unit in (1, 2.0**-20):
        MSM(m=4).fit(SETS * unit, LABELS).calibrate(false_accept_rate=0.05).save(tmp_path / "model")
        thresholds.append(load_file(tmp_path / "model")["rejection.thresholds"])
    assert_close(*thresholds)


@pytest.mark.parametrize("frames", [2, 3, 18])
def test_flat_regions_round_no_worse_on_any_number_of_threads(frames):
    sets = np.random.default_rng(0).integers(0, 256, (4, frames, 40), np.uint8).repeat(1600, 2)
    one, two = (MSM(m=frames, n_jobs=n).fit(sets, range(4)).similarity(sets[:1]) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert_close(one[0, 0], frames)


@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 1e-41), (np.float64, 1e-40)])
def test_tiny_frames_after_a_blank_one(dtype, scale):
    model, queries = MSM(m=3).fit(SETS, LABELS), QUERIES.astype(dtype) * dtype(scale)
    queries[:, 0] = 0
    assert_close(model.similarity(queries), model.similarity(queries.astype(float) / scale))


@pytest.mark.parametrize("rule", ["ml", "map"])
def test_a_frame_near_a_training_frame_leaves_its_neighbours_rounding_alone(rule):
    sets, labels, queries, _ = split_sets(9, 4, 12, 130, queries=1, noise=2)
    with forcing("short_products"):
        model = PSS(rule=rule).fit(sets, labels)
    with forcing("float_products"):
        exact = PSS(rule=rule).fit(sets, labels).similarity(sets[:1])
    together = model.similarity([sets[0], queries[0]])
    np.testing.assert_array_equal(together[1], model.similarity(queries[:1])[0])
    assert_close(together[:1], exact, 1e-7)


@pytest.mark.parametrize("rule", ["ml", "map"])
@pytest.mark.parametrize("products", ["float_products", "short_products"])
@pytest.mark.parametrize("twins", [None, 0, 1e-7, 1e-5, 1e-3])
def test_a_race_of_classes_ends_as_every_frame_would(rule, products, twins):
    """Classes are interleaved, and a query may start as one class and go on as another."""
    rng = np.random.default_rng(0)
    sets, labels, queries, _ = split_sets(9, 4, 21, 130, queries=8, noise=2)
    if twins is not None:
        sets = np.r_[sets, sets + twins * rng.normal(size=sets.shape)]
        labels = np.r_[labels + 9, labels]
    order = rng.permutation(len(sets))
    asked = [np.r_[rng.choice(queries)[:1], one[: rng.integers(21)]] for one in queries]
    asked += [sets[0], sets[1] * 1e4, sets.mean((0, 1))[None]]
    with forcing(products, "class_race") as taken:
        model = PSS(rule=rule).fit(sets[order], labels[order])
        together, alone = model.predict(asked), [model.predict([one])[0] for one in asked]
    with forcing("every_frame") as others:
        expected = model.predict(asked)
    assert taken - others >= {"class_race"}
    np.testing.assert_array_equal(expected, model.decision_function(asked).argmax(1))
    np.testing.assert_array_equal([together, alone], [expected, expected])


@pytest.mark.parametrize("rule", ["ml", "map"])
@pytest.mark.parametrize("features", [300, 520])
def test_equal_frames_tie_in_any_batch(rule, features):
    rng = np.random.default_rng(0)
    sets, queries = rng.normal(size=(12, 10, features)), rng.normal(size=(70, 8, features))
    model = PSS(rule=rule).fit([*sets, *sets], range(24))
    scores = model.similarity(queries)
    np.testing.assert_array_equal(scores[:, :12], scores[:, 12:])
    np.testing.assert_array_equal(model.predict(queries), scores.argmax(1))
    assert [model.classify(one).label for one in queries] == list(scores.argmax(1))


@pytest.mark.parametrize("rule", ["ml", "map"])
def test_a_race_does_not_choose_by_the_rounding_of_long_training_frames(rule):
    rng = np.random.default_rng(0)
    frames, queries = rng.normal(3, 1, (20, 100)), rng.normal(0, 1e-7, (200, 45, 100))
    model = PSS(rule=rule).fit([frames, -frames], [0, 1])
    assert list(model.predict(queries)) == [model.classify(one).label for one in queries]


def test_rounding_never_chooses_between_near_twins():
    twins = SETS + 1e-5 * np.random.default_rng(0).standard_normal(SETS.shape)
    nearest = []
    for route in ("float_products", "short_products"):
        with forcing(route, "bases"):
            model = GCMSM(m=4).fit([*SETS, *twins], [*LABELS, *LABELS])
            nearest.append(model.similarity(QUERIES).argmax(1))
    np.testing.assert_array_equal(*nearest)


@pytest.mark.parametrize(
    ("shape", "route"),
    [
        ((2, 120, 10, 24), "merged_rows"),
        ((60, 3, 10, 256), "complement"),
        ((30, 3, 10, 600), "single_solve"),
        ((50, 2, 10, 48), "filter"),
        ((3, 3, 300, 24), "scatter"),
        ((30, 8, 30, 200), "screen"),
        ((4, 3, 12, 12), "operators"),
    ],
)
def test_the_sizes_that_a_route_is_for_take_it(shape, route):
    sets, labels, queries, _ = split_sets(*shape, queries=1)
    with forcing("kept_products") as taken:  # which only a stream could take
        GCMSM(m=2).fit(sets, labels).predict(queries[:1])
    assert route in taken
