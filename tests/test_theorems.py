"""Theorems 1 to 5 of Kobayashi's paper."""

import numpy as np
import pytest
from scipy.linalg import block_diag, eigh

from softspan import CMSM, GCMSM
from support import assert_close, split_sets
from yardstick import Literal

CLASSES = 4
pytestmark = pytest.mark.parametrize("seed", range(3))


@pytest.mark.parametrize(("model", "rows"), [(CMSM(m=3), 3), (GCMSM(m=3, epsilon=0), None)])
def test_theorem_1_two_steps_solve_the_generalised_problem(model, rows, seed):
    sets, labels, _, _ = split_sets(CLASSES, 2, 6, 80, seed=seed)
    classes = [
        np.vstack([Literal(3).basis(s, "eigenvalue")[:rows] for s in sets[labels == c]])
        for c in range(CLASSES)
    ]
    stacked = np.vstack(classes)
    slack = np.diag(1 - np.square(stacked).sum(1))
    values, vectors = eigh(
        stacked @ stacked.T + slack, block_diag(*(v @ v.T for v in classes)) + slack
    )
    kept = values < 0.9999
    projection = stacked.T @ vectors[:, kept] / np.sqrt(values[kept])  # Eq. 9 and 25

    model.fit(sets, labels)
    assert_close(model.eigenvalues_, values)
    assert_close(model.projection_ @ model.projection_.T, projection @ projection.T)


@pytest.mark.parametrize("kind", [CMSM, GCMSM])
def test_theorems_2_and_5_eigenvalues_lie_between_0_and_the_class_count(kind, seed):
    sets, labels, _, _ = split_sets(CLASSES, seed=seed)
    sets[:, 0] = 100  # a direction that all classes share reaches the bound
    values = kind(m=3).fit(sets, labels).eigenvalues_
    assert values.min() >= 0
    assert CLASSES - 0.05 < values.max() <= CLASSES + 1e-9


def test_theorems_3_and_4_vectors_are_no_longer_than_1(seed):
    sets, labels, _, _ = split_sets(CLASSES, 2, 8, 200, seed=seed)
    model = GCMSM(m=3).fit(sets, labels)
    kept = []
    for c, norms in enumerate(model.class_squared_norms_):
        vectors, _ = Literal.solve([Literal(3).basis(s, "eigenvalue") for s in sets[labels == c]])
        assert_close(norms, np.square(vectors).sum(1))
        assert np.square(vectors).sum(1).max() <= 1 + 1e-9
        kept.append(vectors[norms > 0.1])
    between = np.square(Literal.solve(kept)[0]).sum(1)
    assert_close(model.squared_norms_, between)
    assert between.max() <= 1 + 1e-9
    assert_close(np.square(model.projection_).sum(0), between[model.eigenvalues_ < 0.9999])
