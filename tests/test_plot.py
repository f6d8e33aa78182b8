"""The figures show the numbers that they claim to, and labels as they are."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles

import softspan
from softspan import datasets, plot

SETS, LABELS = datasets.digit_sets(30)


@pytest.fixture(scope="module")
def model():
    return softspan.GCMSM(m=3).fit(SETS[::-2], LABELS[::-2])


def images(figure):
    return [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]


def test_confusion_has_true_classes_in_rows():
    figure = plot.confusion(["a", "a", "b"], ["a", "c", "b"])
    assert_array_equal(images(figure)[0], [[0.5, 0, 0.5], [0, 1, 0], [0, 0, 0]])


@pytest.mark.filterwarnings("error")  # such as a missing glyph
def test_labels_are_drawn_literally():
    labels = ["\x1b[0m\n", r"$\bad{$", "_café", "猫"]
    figure = plot.confusion(labels, labels)
    curves = plot.accuracy_by_m([1, 2], {label: [0.5, 0.75] for label in labels})
    for drawn in (figure, curves):
        drawn.savefig(io.BytesIO(), dpi=30)
    for texts in (figure.axes[0].get_yticklabels(), curves.axes[0].get_legend().get_texts()):
        shown = [text.get_text() for text in texts]
        assert shown[:3] == [r"\x1b[0m\n", r"$\bad{$", "_café"]
        assert shown[3] in ("猫", r"\u732b")


def test_similarity_is_grouped_by_class(model):
    (shown,) = images(plot.similarity(model, SETS[::-5], LABELS[::-5]))
    assert_array_equal(np.sort(model.labels_)[shown.argmax(1)], np.sort(LABELS[::-5]))


@pytest.mark.parametrize(("weighting", "power"), [("singular", 1), ("eigenvalue", 2)])
def test_weights_follow_equation_15(weighting, power):
    frames = SETS[0].reshape(30, -1)
    values = np.linalg.svd(frames, compute_uv=False) ** power
    figure = plot.weights(frames, 4, weighting)
    hard, soft = ([bar.get_height() for bar in axes.patches] for axes in figure.axes)
    assert_allclose(hard, np.ones(4), atol=1e-4)
    assert_allclose(soft, np.minimum(values / values[3], 1), atol=1e-3)


def test_projection_shows_its_columns(model):
    assert_array_equal(
        images(plot.projection(model, count=3)), model.projection_.T[:3].reshape(3, 8, 8)
    )
    taken = SETS.reshape(-1, 64) @ np.reshape(images(plot.projection(model, SETS, 3)), (3, 64)).T
    most = np.linalg.svd(SETS.reshape(-1, 64) @ model.projection_, compute_uv=False)[:3]
    assert_allclose(np.linalg.norm(taken, axis=0), most, rtol=1e-3)
    with pytest.raises(ValueError, match="no linear projection"):
        plot.projection(softspan.MSM().fit(SETS, LABELS))


def test_match_shows_images_that_project_to_the_canonical_vectors(model):
    shown = np.reshape(images(plot.match(model, SETS[0], SETS[1])), (2, 4, 64))
    a, b = shown[:, 1:] @ model.projection_
    bases = [np.linalg.svd(s.reshape(30, -1) @ model.projection_)[2][:3].T for s in SETS[:2]]
    assert_allclose(a @ b.T, np.diag(np.cos(subspace_angles(*bases))[::-1]), atol=1e-3)


def test_match_shows_a_narrowed_query_against_the_whole_subspace():
    figure = plot.match(softspan.MSM(m=3, query_m=1).fit(SETS, LABELS), SETS[0], SETS[1])
    shown = np.reshape(images(figure), (2, 2, 64))[:, 1]
    own, other = (np.linalg.svd(np.reshape(one, (-1, 64)).astype(float))[2] for one in SETS[:2])
    for image, expected in zip(shown, (own[0], own[0] @ other[:3].T @ other[:3]), strict=True):
        assert abs(image @ expected) > 0.9999 * np.linalg.norm(image) * np.linalg.norm(expected)
