"""gCMSM against Algorithms 1 and 2 as written, on both sides of each switch in the core."""

import os

import numpy as np
import pytest

from softspan import CMSM, GCMSM, GMSM, MSM
from support import assert_close, run_python, split_sets
from yardstick import Literal

SHAPES = {  # classes, sets, frames, features
    "short sets": (4, 3, 12, 96),
    "one set a class": (5, 1, 12, 96),
    "fewer frames than m": (3, 3, 3, 96),
    "one frame": (3, 4, 1, 40),
    "more frames than features": (3, 3, 300, 24),
    "more frames than projected dimensions": (2, 1, 40, 64),
    "odd sizes": (3, 2, 17, 67),
    "deep products": (3, 2, 9, 2500),
    "more class vectors than features, solved densely": (12, 2, 10, 80),
    "many classes, filtered": (50, 2, 10, 48),
    "a large class, solved densely": (2, 20, 10, 32),
    "a large class, solved by low-rank updates": (2, 120, 10, 24),
}


def literal_for(model, sets, labels, m=5):
    """The literal Algorithm 2 on the model's own projection."""
    literal = Literal(m)
    literal.projection = model.projection_.astype(float)
    literal.gallery = [literal.basis(s @ literal.projection, "singular") for s in sets]
    literal.labels = labels
    return literal


@pytest.mark.parametrize("weighting", ["singular", "eigenvalue"])
@pytest.mark.parametrize("shape", SHAPES)
def test_similarity_is_the_literal_algorithms(shape, weighting):
    sets, labels, queries, _ = split_sets(*SHAPES[shape], queries=1)
    queries = queries[:6]
    model = GCMSM(m=4, weighting=weighting).fit(sets, labels)
    literal = Literal(m=4, weighting=weighting).fit(sets, labels)
    expected = literal.similarity(queries)
    assert_close(model.similarity(queries), expected)
    assert_close(model.similarity(queries[:1]), expected[:1])
    assert model.projection_.shape[1] <= sets.shape[2]
    assert_close(model.projection_ @ model.projection_.T, literal.projection @ literal.projection.T)
    assert (len(model.eigenvalues_) == 0) == ("filtered" in shape)


@pytest.mark.parametrize("offset", [3, 30])
def test_the_filter_cuts_a_large_common_mean_cleanly(offset):
    sets, labels, queries, _ = split_sets(60, 2, 10, 40, queries=1)
    sets, queries = sets + offset, queries[:4] + offset
    model = GCMSM(m=5).fit(sets, labels)
    assert len(model.eigenvalues_) == 0
    assert_close(model.similarity(queries), Literal().fit(sets, labels).similarity(queries), 1e-3)


def test_a_reduction_past_the_cache_goes_through_lapack():
    sets, labels, queries, _ = split_sets(56, 3, 12, 600, queries=1)
    model = GCMSM(m=8).fit(sets, labels)
    assert 1400 < sum((norms > 0.1).sum() for norms in model.class_squared_norms_) < 4 * 600
    assert_close(
        model.similarity(queries[:2]), Literal(8).fit(sets, labels).similarity(queries[:2])
    )


@pytest.mark.parametrize("noise", [0.01, 0.3, 3])
@pytest.mark.parametrize(
    ("sets", "frames", "features"), [(8, 20, 40), (8, 6, 300), (8, 30, 200), (2, 40, 160)]
)
def test_every_gallery_route_finds_the_same_neighbours(sets, frames, features, noise):
    gallery, labels, queries, _ = split_sets(30, sets, frames, features, noise=noise)
    model = GCMSM(m=5).fit(gallery, labels)
    full = model.similarity(queries)
    assert_close(full[:2], literal_for(model, gallery, labels).similarity(queries[:2]))
    for count, k in [(1, 1), (1, 5), (7, 3), (60, 1)]:
        found, indices = model.kneighbors(queries[:count], k)
        assert_close(found, -np.sort(-full[:count])[:, :k], 1e-5)
        assert_close(np.take_along_axis(full[:count], indices, 1), found, 1e-5)


@pytest.mark.parametrize("instructions", ["portable", "avx2"])
def test_every_instruction_set_agrees(instructions):
    printed = run_python(
        """
        import test_literal as t, softspan._core
        t.test_similarity_is_the_literal_algorithms("odd sizes", "singular")
        t.test_every_gallery_route_finds_the_same_neighbours(8, 30, 200, 0.3)
        print(softspan._core.instruction_set())
        """,
        env={**os.environ, "SOFTSPAN_SIMD": instructions},
    )
    assert printed.strip() in ("portable", instructions)


@pytest.mark.parametrize("spread", [1e-2, 1e-4])
def test_nearly_identical_frames_keep_their_accuracy(spread):
    sets, labels, queries, _ = split_sets()
    still = queries[:, :1] + spread * queries.astype(float)
    model = GCMSM(m=5).fit(sets, labels)
    assert_close(model.similarity(still), Literal().fit(sets, labels).similarity(still))


@pytest.mark.parametrize("first", [0, 1e-35, 1e-9, 1, 1e9, 1e33])
def test_float32_frames_score_as_float64_ones_whatever_the_size_of_the_first(first):
    sets, labels, queries, _ = split_sets(features=99)
    queries[:, 0] *= first
    model = GCMSM(m=1).fit(sets, labels)
    assert queries.dtype == np.float32
    assert_close(model.similarity(queries), model.similarity(queries.astype(float)))


def test_gmsm_and_msm_are_equation_14(problem):
    sets, labels, queries, _ = problem
    for model, rows in [(GMSM(m=3), None), (MSM(m=3), 3)]:
        bases = [[Literal(3).basis(s, "eigenvalue")[:rows] for s in x] for x in (queries, sets)]
        expected = [[np.square(q @ g.T).sum() for g in bases[1]] for q in bases[0]]
        assert_close(model.fit(sets, labels).similarity(queries), expected)


@pytest.mark.parametrize(("soft", "hard"), [(GMSM, MSM), (GCMSM, CMSM)])
def test_soft_methods_reduce_to_hard_ones_when_no_weight_is_below_one(soft, hard):
    sets, labels, queries, _ = split_sets(frames=4)
    assert_close(*(kind(m=4).fit(sets, labels).similarity(queries) for kind in (soft, hard)))


def test_mono_learns_from_one_pooled_set_a_class(problem):
    sets, labels, queries, _ = problem
    pooled = [np.vstack(sets[labels == c]) for c in range(4)]
    literal = Literal().fit(pooled, range(4))
    literal.gallery = [literal.basis(s @ literal.projection, "singular") for s in sets]
    assert_close(
        GCMSM(m=5, mono=True).fit(sets, labels).similarity(queries), literal.similarity(queries)
    )


def test_eth80(data_dir):
    data = np.load(data_dir / "eth80-32.npz")
    images, labels, train = data["images"], data["labels"], data["train"][0]
    flat = images.reshape(80, 41, -1)
    model = GCMSM().fit(images[train], labels[train])
    assert_close(
        model.similarity(images[~train]),
        Literal().fit(flat[train], labels[train]).similarity(flat[~train]),
    )
