import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.svm import SVC

from softspan import GMSM, canonical_angles, canonical_pairs, pairwise_similarity, weighted_basis
from support import assert_close
from yardstick import Literal


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_angle_beside_a_right_one(seed):
    axes = np.linalg.qr(np.random.default_rng(seed).standard_normal((30, 6)))[0].T
    angles = np.array([1e-10, 0.7, np.pi / 2])
    turned = np.cos(angles)[:, None] * axes[:3] + np.sin(angles)[:, None] * axes[3:]
    mixing = np.array([[2, 1, 0], [0, 1, 1], [1, 0, 3.0]])
    for m in (None, 3):
        np.testing.assert_allclose(
            canonical_angles(mixing @ axes[:3], turned, m=m), angles, atol=1e-14
        )


@pytest.mark.parametrize("counts", [(3, 7), (7, 3), (1, 1)])
def test_unweighted_angles_are_scipys(counts, problem):
    a, b = (problem[0][i, :n].astype(float) for i, n in enumerate(counts))
    np.testing.assert_allclose(canonical_angles(a, b), subspace_angles(a.T, b.T)[::-1])


@pytest.mark.parametrize("weighting", ["eigenvalue", "singular"])
def test_weighted_angles_and_vectors_are_equation_14(weighting, problem):
    a, b = problem[0][0], problem[0][4, :9]
    product = Literal(3).basis(a, weighting) @ Literal(3).basis(b, weighting).T
    cosines = np.linalg.svd(product, compute_uv=False)
    angles, first, second = canonical_angles(a, b, m=3, weighting=weighting, return_vectors=True)
    assert_close(np.cos(angles), cosines, 1e-12)
    assert_close(first @ second.T, np.diag(cosines), 1e-12)
    assert_close(
        pairwise_similarity([a], [b], m=3, weighting=weighting), [[np.square(cosines).sum()]]
    )


def test_pairwise_similarity_is_a_kernel(problem):
    sets, labels, queries, truth = problem
    assert_close(pairwise_similarity(queries, sets), GMSM().fit(sets, labels).similarity(queries))
    kernel = pairwise_similarity(sets, normalize=True)
    np.testing.assert_array_equal(kernel, kernel.T)
    assert_close(np.diag(kernel), np.ones(12), 1e-5)
    assert np.linalg.eigvalsh(kernel).min() > 0
    svm = SVC(kernel="precomputed").fit(kernel, labels)
    assert svm.score(pairwise_similarity(queries, sets, normalize=True), truth) == 1


@pytest.mark.parametrize("function", [canonical_angles, pairwise_similarity])
def test_bad_input(function, problem):
    a, b = problem[0][:2]
    with pytest.raises(ValueError, match="expecting"):
        function(a, b[:, 1:])
    with pytest.raises(ValueError, match="NaN"):
        function(a, b * np.nan)
    with pytest.raises(ValueError, match="m must be at least 1"):
        function(a, b, m=0)


def test_narrower_views_of_the_same_memory_are_other_sets(problem):
    with pytest.raises(ValueError, match="expecting"):
        pairwise_similarity(problem[0], problem[0][:, :, :5])


@pytest.mark.parametrize("scale", [1, 1e-150])
def test_canonical_vectors_are_their_blends_of_the_frames(scale):
    a, b = scale * np.random.default_rng(0).normal(size=(2, 7, 20))
    pairs = canonical_pairs(a, b[:5], m=3, weighting="singular")
    np.testing.assert_allclose(pairs.first_blends @ a, pairs.first, atol=1e-12)
    np.testing.assert_allclose(pairs.second_blends @ b[:5], pairs.second, atol=1e-12)


def test_a_weighted_basis_is_equation_15():
    frames = np.random.default_rng(0).normal(size=(7, 20))
    values, vectors = np.linalg.eigh(frames.T @ frames)
    weights, found = weighted_basis(frames, 3)
    np.testing.assert_allclose(weights, np.minimum(values[::-1] / values[-3], 1)[:7])
    np.testing.assert_allclose(np.abs(found @ vectors[:, :-8:-1]), np.eye(7), atol=1e-10)
