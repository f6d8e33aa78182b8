"""gCMSM learns a class of many basis vectors from some of them."""

import numpy as np
import pytest

import tasks
from softspan import GCMSM
from support import assert_close, split_sets
from yardstick import Literal


def thinned(bases, most, m):
    """The rule of docs/methods.md."""
    if sum(map(len, bases)) <= most:
        return bases
    longest = max(m, most // min(len(bases), 16))
    bases = [basis[np.linalg.norm(basis, axis=1) > 0.2][:longest] for basis in bases]
    share = most / sum(map(len, bases))
    return [basis for i, basis in enumerate(bases) if i * (5**0.5 - 1) / 2 % 1 < share]


@pytest.mark.parametrize(
    ("sets", "frames", "noise"),
    [(4, 10, 0.3), (8, 20, 0.3), (50, 10, 0.3), (3, 60, 9)],
    ids=["under the limit", "light vectors", "many sets", "long sets"],
)
def test_the_projection_is_algorithm_1_on_the_vectors_left(sets, frames, noise):
    taught, labels, queries, _ = split_sets(3, sets, frames, 300, queries=1, noise=noise)
    literal, classes = Literal(m=3), []
    for label in range(3):
        bases = [literal.basis(one, "eigenvalue") for one in taught[labels == label]]
        vectors, _ = literal.solve(thinned(bases, 80, 3))
        classes.append(vectors[np.square(vectors).sum(1) > literal.epsilon])
    vectors, values = literal.solve(classes)
    literal.projection = vectors[values < literal.tau].T
    literal.gallery = [literal.basis(one @ literal.projection, "singular") for one in taught]
    model = GCMSM(m=3, class_vectors=80).fit(taught, labels)
    assert max(map(len, model.class_eigenvalues_)) <= 1.2 * 80
    assert_close(model.similarity(queries), literal.similarity(queries))


@pytest.mark.parametrize(
    ("parameters", "features", "limit"),
    [({}, 200, 512), ({}, 64, 0), ({"m": 5}, 200, 0), ({"kernel": "rbf"}, 64, 256)],
)
def test_only_a_free_m_in_a_wide_space_sets_a_limit(parameters, features, limit):
    sets, labels, queries, truth = split_sets(2, 60, 12, features, queries=10)
    model = GCMSM(**parameters).fit(sets, labels)
    assert model.chosen_params_["class_vectors"] == limit
    assert model.score(queries, truth) == 1


def test_enrolling_into_a_large_class_equals_a_fit():
    sets, labels, queries, _ = split_sets(3, 60, 12, 200, queries=1)
    grown = GCMSM().fit(sets[:-2], labels[:-2]).partial_fit(sets[-2:], labels[-2:])
    assert_close(grown.similarity(queries), GCMSM().fit(sets, labels).similarity(queries))


def test_speakers_keep_their_accuracy(data_dir):
    """With every vector it is 93.7."""
    assert tasks.accuracy(lambda: GCMSM(kernel="rbf"), tasks.tasks(data_dir)["speakers"]) >= 93
