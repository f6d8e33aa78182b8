"""Every route is forced in turn, is seen to run, and must give the literal algorithm's result."""

from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

from softspan import CMSM, GCMSM, _core
from support import assert_close, split_sets
from yardstick import Literal

# Each is a choice: where one route of it is forced, no other may run.
CHOICES = [
    ("plain_product", "sparse_product"),
    ("cached_reduction", "blocked_reduction"),
    ("separate_vectors", "clustered_vectors"),
    ("dense_solve", "rank_one_updates", "unit_rows"),
    ("eigenvectors", "filter"),
    ("gram", "scatter"),
    ("whole_basis", "deflated_basis"),
    ("bases", "operators", "screen"),
    ("stored_operators", "made_operators"),
    ("float_screen", "byte_screen"),
    ("kept_products", "fresh_window"),
]
REACHED_THROUGH = {
    "stored_operators": ["operators"],
    "made_operators": ["operators"],
    "float_screen": ["screen"],
    "byte_screen": ["screen"],
}
NOT_ALWAYS_OPEN = {"separate_vectors", "screen", "kept_products"}
SETS, LABELS, QUERIES, _ = split_sets(9, 4, 12, 130, queries=1)


@contextmanager
def forcing(*routes):
    """Yields a set that afterwards holds the routes that ran."""
    taken = set()
    _core.force_routes(sum(1 << _core.ROUTES.index(route) for route in routes))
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


@pytest.mark.parametrize("route", [route for route in _core.ROUTES if route != "unit_rows"])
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


@pytest.mark.parametrize("route", ["dense_solve", "rank_one_updates"])
def test_binary_weights_take_their_own_route_to_the_same_result(route):
    found = []
    for forced in ("unit_rows", route):
        with forcing(forced) as taken:
            found.append(CMSM(m=3, tau=0.9999).fit(SETS, LABELS).similarity(QUERIES))
        assert taken & {"unit_rows", "dense_solve", "rank_one_updates"} == {forced}
    assert_close(*found)


@pytest.mark.parametrize(
    ("shape", "route"),
    [
        ((2, 120, 10, 24), "rank_one_updates"),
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
