"""Each method against a dense float64 statement of its formula, written with SVDs and loops."""

from itertools import permutations

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import linalg, stats
from scipy.spatial.distance import cdist

import public_data
import softspan
import yardstick
from generated import make_sets

M = 3


def clusters(seed, classes=3, sets=3, frames=7, features=40):
    """Sets that share their class's subspace, in noise."""
    spans = np.random.default_rng(0).normal(size=(classes, 4, features))
    random = np.random.default_rng(seed)
    labels = np.arange(classes).repeat(sets)
    mixed = random.normal(0.5, 1, (len(labels), frames, 4)) @ spans[labels]
    return mixed + random.normal(0, 0.7, mixed.shape), labels


SETS, LABELS = clusters(1)
QUERIES, _ = clusters(2, sets=2, frames=6)


def assert_close(actual, expected, tolerance=2e-4):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def basis(frames, m=M, power=None):
    """Rows; `power` is that of the singular values in the soft weights."""
    _, singular, vectors = np.linalg.svd(frames, full_matrices=False)
    if power is None:
        return vectors[:m]
    return np.minimum(singular / singular[m - 1], 1)[:, None] ** power * vectors


def overlaps(first, second):
    return np.array([[np.sum((a @ b.T) ** 2) for b in second] for a in first])


def similarity_under(projection, sets=SETS, queries=QUERIES, power=None):
    first, second = ([basis(s @ projection, M, power) for s in side] for side in (queries, sets))
    return overlaps(first, second)


def class_projectors(sets, labels):
    spans = [linalg.orth(np.vstack([basis(s) for s in sets[labels == c]]).T) for c in set(labels)]
    return sum(span @ span.T for span in spans)


def difference_subspace(sets, labels):
    values, vectors = np.linalg.eigh(class_projectors(sets, labels))
    return vectors[:, (values > 1e-9) & (values < 0.9999)]


def whitening(operator, regularization):
    values, vectors = np.linalg.eigh(operator)
    keep = values > 1e-9 * values[-1]
    return vectors[:, keep] / np.sqrt(values[keep] + regularization * values[keep].mean())


def pooled(sets, labels):
    classes = np.unique(labels)
    return np.array([np.vstack(sets[labels == c]) for c in classes]), classes


def test_cmsm_projects_on_the_difference_subspace():
    actual = softspan.CMSM(m=M).fit(SETS, LABELS).similarity(QUERIES)
    assert_close(actual, similarity_under(difference_subspace(SETS, LABELS)))


def test_mono_cmsm_learns_from_one_pooled_set_a_class():
    actual = softspan.CMSM(m=M, tau=0.9999, mono=True).fit(SETS, LABELS).similarity(QUERIES)
    assert_close(actual, similarity_under(difference_subspace(*pooled(SETS, LABELS))))


def test_mono_gcmsm_is_equation_18():
    blocks = [basis(frames, power=2) for frames in pooled(SETS, LABELS)[0]]
    vectors, values = yardstick.Literal.solve(blocks)
    actual = softspan.GCMSM(m=M, mono=True, epsilon=0.0).fit(SETS, LABELS).similarity(QUERIES)
    assert_close(actual, similarity_under(vectors[values < 0.9999].T, power=1))


@pytest.mark.parametrize(("method", "power"), [(softspan.CMSM, None), (softspan.GCMSM, 1)])
def test_classes_that_fill_the_space_are_whitened_instead(method, power):
    sets, labels = clusters(1, sets=8, frames=M, features=12)
    queries, _ = clusters(2, features=12)
    operator = sum(basis(frames).T @ basis(frames) for frames in sets)
    expected = similarity_under(whitening(operator, 0.3), sets, queries, power)
    assert_close(method().fit(sets, labels).similarity(queries), expected)


def test_cmsm_whitens_a_wide_filled_space_without_solving_for_the_cut():
    sets, labels = clusters(1, classes=8, sets=8, features=300)
    queries, _ = clusters(2, features=300)
    projection = whitening(sum(basis(s, 5).T @ basis(s, 5) for s in sets), 0.3)
    expected = overlaps(*([basis(s @ projection, 5) for s in side] for side in (queries, sets)))
    model = softspan.CMSM(match_m=5).fit(sets, labels)
    assert (model.filled_, len(model.eigenvalues_)) == (True, 0)
    assert_close(model.similarity(queries), expected)


# Unregularised whitening of fewer frames than features ties a set's eigenvalues, so is left out.
@pytest.mark.parametrize(("features", "regularization"), [(20, 0.0), (20, 0.3), (80, 0.3)])
@pytest.mark.parametrize("kind", ["correlation", "projector"])
def test_osm(kind, features, regularization):
    sets, labels = (part[1:] for part in clusters(1, features=features))  # classes of unequal size
    queries, _ = clusters(2, features=features)
    if kind == "projector":
        operator = class_projectors(sets, labels)
    else:
        correlations = np.array([s.T @ s / np.sum(s**2) for s in sets])
        operator = sum(correlations[labels == c].mean(0) for c in set(labels))
    model = softspan.OSM(m=M, whitening=kind, regularization=regularization).fit(sets, labels)
    expected = similarity_under(whitening(operator, regularization), sets, queries)
    assert_close(model.similarity(queries), expected)


@pytest.mark.parametrize("iterations", [1, 4])
def test_dcc(iterations):
    dimensions, ridge = 15, 0.5
    reduction = basis(np.vstack([basis(s) for s in SETS]), dimensions).T
    bases = [reduction.T @ basis(s).T for s in SETS]  # columns, as in the paper
    transform = np.eye(dimensions)
    for _ in range(iterations):
        scaled = [p @ np.linalg.inv(np.linalg.qr(transform.T @ p)[1]) for p in bases]
        between, within = scatters = np.zeros((2, dimensions, dimensions))
        for i, j in permutations(range(len(SETS)), 2):
            left, _, right = np.linalg.svd(scaled[i].T @ transform @ transform.T @ scaled[j])
            difference = scaled[i] @ left - scaled[j] @ right.T
            scatters[int(LABELS[i] == LABELS[j])] += difference @ difference.T
        within += ridge * np.trace(within) / dimensions * np.eye(dimensions)
        transform = np.linalg.eig(np.linalg.solve(within, between))[1].real  # unit columns
    spans = [[basis(s @ reduction @ transform).T for s in side] for side in (QUERIES, SETS)]
    expected = [[np.cos(linalg.subspace_angles(q, g)).mean() for g in spans[1]] for q in spans[0]]
    model = softspan.DCC(
        m=M, n_components=dimensions, n_iterations=iterations, regularization=ridge
    )
    assert_close(model.fit(SETS, LABELS).similarity(QUERIES), expected)


@pytest.mark.parametrize(("weighting", "power"), [("binary", None), ("eigenvalue", 2)])
@pytest.mark.parametrize("kept", [slice(1, None), slice(6), slice(None, None, 3)])
@pytest.mark.parametrize("query_m", [M, 1, M + 1])
def test_gda(weighting, power, kept, query_m):
    sets, labels = SETS[kept], LABELS[kept]
    gallery, n = [basis(s, M, power) for s in sets], len(sets)
    values = overlaps([basis(s, query_m, power) for s in [*sets, *QUERIES]], gallery)
    values /= np.sqrt(np.diag(overlaps(gallery, gallery)))
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    kernel, same = values[:n], labels[:, None] == labels
    between = kernel.T @ (same / same.sum(1) - 1 / n) @ kernel
    within = kernel.T @ (np.eye(n) - same / same.sum(1)) @ kernel
    ridge = 0.1 * np.trace(between + within) / n
    within += between / 4 if query_m < M else 0
    directions = linalg.eigh(between, within + ridge * np.eye(n))[1][:, 1 - len(set(labels)) :]
    points = (values - kernel.mean(0)) @ directions
    lift = 0.3 * np.linalg.norm(points[:n]) / np.sqrt(n)
    points = np.c_[points, np.full(len(points), lift)]
    model = softspan.GDA(m=M, weighting=weighting, query_m=query_m).fit(sets, labels)
    assert_close(model.similarity(QUERIES), 1 - cdist(points[n:], points[:n], "cosine"))


@pytest.mark.parametrize(("kind", "power"), [(softspan.MSM, None), (softspan.GMSM, 2)])
@pytest.mark.parametrize("query_m", [1, M + 2])
def test_a_query_with_an_m_of_its_own(kind, power, query_m, tmp_path):
    expected = overlaps(
        [basis(s, query_m, power) for s in QUERIES], [basis(s, M, power) for s in SETS]
    )
    kind(m=M, query_m=query_m).fit(SETS, LABELS).save(tmp_path / "model")
    model = softspan.load(tmp_path / "model")
    assert (model.m_, model.query_m_) == (M, query_m)
    assert_close(model.similarity(QUERIES), expected)
    stream = model.stream(len(QUERIES[0]))
    assert_close([stream.push(frame) for frame in QUERIES[0]][-1].score, expected[0].max())
    assert_close(model.compare(*QUERIES[:2]), kind(m=M).fit(SETS, LABELS).compare(*QUERIES[:2]))


KERNELS = {
    "rbf": lambda a, b, gamma: np.exp(-gamma * cdist(a, b, "sqeuclidean")),
    "poly": lambda a, b, gamma: (gamma * a @ b.T + 1) ** 2,
}


def in_feature_space(kernel, gamma):
    """Exact coordinates of the training sets and the queries, from their joint kernel matrix."""
    frames = np.vstack([*SETS, *QUERIES])
    points = np.linalg.cholesky(KERNELS[kernel](frames, frames, gamma))
    first, second = np.split(points, [SETS[..., 0].size])
    return first.reshape(*SETS.shape[:2], -1), second.reshape(*QUERIES.shape[:2], -1)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("method", ["msm", "gmsm", "cmsm", "gcmsm"])
def test_a_kernel_method_is_the_linear_one_in_feature_space(method, kernel):
    sets, queries = in_feature_space(kernel, 0.004)
    if method == "gcmsm":
        expected = yardstick.Literal(M).fit(sets, LABELS).similarity(queries)
    else:
        projection = (
            difference_subspace(sets, LABELS) if method == "cmsm" else np.eye(sets.shape[2])
        )
        expected = similarity_under(projection, sets, queries, 2 if method == "gmsm" else None)
    model = softspan.METHODS[method](m=M, kernel=kernel, gamma=0.004).fit(SETS, LABELS)
    assert_close(model.similarity(QUERIES), expected)


def test_few_landmarks_leave_each_set_its_m_vectors(tmp_path):
    sets, labels = make_sets(3, 20, 12, 256, noise=1.5)
    softspan.MSM(m=5, kernel="rbf", n_landmarks=300).fit(sets, labels).save(tmp_path / "model")
    assert set(np.diff(load_file(tmp_path / "model")["gallery.starts"].ravel())) == {5}


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_default_width_follows_the_data(kernel):
    frames = np.vstack(SETS)
    spread = 4 * frames.var(0).sum() if kernel == "rbf" else np.mean(np.sum(frames**2, axis=1))
    expected = softspan.GMSM(kernel=kernel, gamma=1 / spread).fit(SETS, LABELS).similarity(QUERIES)
    actual = softspan.GMSM(kernel=kernel).fit(1000 * SETS, LABELS).similarity(1000 * QUERIES)
    assert_close(actual, expected)


# Few enough frames that PKSS takes every pair, in classes of unequal size.
FRAME_SETS, FRAME_LABELS = (part[1:] for part in clusters(3, sets=2, frames=5, features=8))
FRAME_QUERIES, _ = clusters(4, sets=2, frames=4, features=8)
FIRST, SECOND = np.vstack(FRAME_QUERIES), np.vstack(FRAME_SETS)[:24]
P = 3


def differences(same_class):
    frames, labels = np.vstack(FRAME_SETS), FRAME_LABELS.repeat(5)
    pairs = permutations(range(len(frames)), 2)
    return np.array(
        [frames[i] - frames[j] for i, j in pairs if (labels[i] == labels[j]) == same_class]
    )


def second_moment(rows):
    return rows.T @ rows / len(rows)


def same_class_covariance(p=P):
    values, vectors = np.linalg.eigh(second_moment(differences(True)))
    values[:-p] = values[:-p].mean()
    return vectors * values @ vectors.T


def log_density(covariance):
    """Relative to that of no difference."""
    gaussian = stats.multivariate_normal(cov=covariance)
    return lambda rows: gaussian.logpdf(rows) - gaussian.logpdf(gaussian.mean)


def log_ratio():
    """The different-class Gaussian is nowhere narrower than the same-class one."""
    same = same_class_covariance()
    ratios, axes = linalg.eigh(second_moment(differences(False)), same)
    other = np.linalg.inv(axes / np.maximum(ratios, 1) @ axes.T)
    first, second = stats.multivariate_normal(cov=same), stats.multivariate_normal(cov=other)
    return lambda rows: first.logpdf(rows) - second.logpdf(rows)


def kernel_log_density(kernel, gamma, p):
    """Probabilistic kernel PCA of the differences, up to a constant."""
    samples = differences(True)
    n = len(samples)
    matrix, centring = KERNELS[kernel](samples, samples, gamma), np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(centring @ matrix @ centring / n)
    noise = values[:-p].mean()

    def score(rows):
        products = KERNELS[kernel](rows, samples, gamma)
        squares = ((products - matrix.mean(0)) @ vectors[:, -p:]) ** 2 / (n * values[-p:])
        length = np.diag(KERNELS[kernel](rows, rows, gamma)) - 2 * products.mean(1) + matrix.mean()
        return -(squares @ (1 / values[-p:]) + (length - squares.sum(1)) / noise) / 2

    return score


def pooled_scores(score):
    """(queries, classes): the mean over a query's frames of the score of the class's best frame."""
    classes = [np.vstack(FRAME_SETS[c == FRAME_LABELS]) for c in range(3)]
    best = [[[score(x - frames).max() for frames in classes] for x in q] for q in FRAME_QUERIES]
    return np.mean(best, axis=1)


@pytest.mark.parametrize("rule", ["ml", "map"])
def test_pss(rule):
    score = log_density(same_class_covariance()) if rule == "ml" else log_ratio()
    model = softspan.PSS(n_components=P, rule=rule).fit(FRAME_SETS, FRAME_LABELS)
    assert_close(model.score_pairs(FIRST, SECOND), score(FIRST - SECOND))
    assert_close(model.decision_function(FRAME_QUERIES), pooled_scores(score))


def tall_sets():
    """More rows than one batch, with columns that only late sets use, and some that none does."""
    sets, labels = (part[3:] for part in clusters(5, sets=30, frames=100, features=150))
    sets[:75, :, :20] = sets[:, :, -5:] = 0
    return sets, labels


@pytest.mark.parametrize("rule", ["ml", "map"])
def test_pss_on_many_frames(rule):
    sets, labels = tall_sets()
    classes = [np.vstack(sets[labels == c]) for c in range(3)]
    frames, pairs = np.vstack(classes), sum(len(c) * (len(c) - 1) for c in classes)
    within = sum(2 * len(c) ** 2 * np.cov(c.T, bias=True) for c in classes)
    values, vectors = np.linalg.eigh(within / pairs)
    values[:-P] = values[:-P].mean()
    same, n = vectors * values @ vectors.T, len(frames)
    other = (2 * n**2 * np.cov(frames.T, bias=True) - within) / (n * (n - 1) - pairs)
    ratios, axes = linalg.eigh(other, same)
    first, second = frames[:30], frames[-30:]
    squares, ratios = ((first - second) @ axes) ** 2, np.maximum(ratios, 1)
    expected = (
        -squares.sum(1) if rule == "ml" else np.log(ratios).sum() - squares @ (1 - 1 / ratios)
    )
    model = softspan.PSS(n_components=P, rule=rule).fit(sets, labels)
    assert_close(model.score_pairs(first, second), expected / 2)


@pytest.mark.parametrize("repeated", [False, True], ids=["full rank", "a repeated column"])
def test_osm_on_many_frames(repeated):
    sets, labels = tall_sets()
    sets[..., 30] = sets[..., 31 if repeated else 30]
    queries, _ = clusters(2, features=150)
    correlations = np.array([s.T @ s / np.sum(s**2) for s in sets])
    operator = sum(correlations[labels == c].mean(0) for c in range(3))
    expected = similarity_under(whitening(operator, 0.3), sets, queries)
    model = softspan.OSM(m=M, whitening="correlation").fit(sets, labels)
    assert_close(model.similarity(queries), expected)


def test_pss_keeps_half_of_the_same_class_variance():
    values = np.linalg.eigvalsh(second_moment(differences(True)))[::-1]
    p = softspan.PSS().fit(FRAME_SETS, FRAME_LABELS).n_dimensions_
    assert values[: p - 1].sum() < values.sum() / 2 <= values[:p].sum()


@pytest.mark.parametrize("kernel", KERNELS)
def test_pkss(kernel):
    score = kernel_log_density(kernel, 0.01, 12)
    model = softspan.PKSS(kernel=kernel, gamma=0.01, n_components=12).fit(FRAME_SETS, FRAME_LABELS)
    assert_close(model.score_pairs(FIRST, SECOND), score(FIRST - SECOND))
    assert_close(model.decision_function(FRAME_QUERIES), pooled_scores(score))


@pytest.mark.parametrize("components", [{}, {"n_components": P}])
def test_pkss_with_a_linear_kernel_is_pss(components):
    plain = softspan.PSS(**components).fit(FRAME_SETS, FRAME_LABELS)
    linear = softspan.PKSS(kernel="linear", **components).fit(FRAME_SETS, FRAME_LABELS)
    assert_close(linear.score_pairs(FIRST, SECOND), plain.score_pairs(FIRST, SECOND))
    assert_close(linear.similarity(FRAME_QUERIES), plain.similarity(FRAME_QUERIES))


def test_pkss_beats_pss_where_same_class_variation_is_curved():
    train, labels, test, truth = public_data.curves()
    kernel = softspan.PKSS().fit(train, labels).score(test, truth)
    linear = [
        softspan.PSS(n_components=p).fit(train, labels).score(test, truth) for p in range(1, 6)
    ]
    assert kernel > max(linear) + 0.15


FAR = [softspan.PSS(), softspan.PSS(rule="map"), softspan.PKSS(), softspan.GMSM(kernel="rbf")]


@pytest.mark.parametrize("model", FAR, ids=repr)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 2**15), (np.float64, 2**30)])
def test_data_far_from_the_origin_scores_the_same(model, dtype, offset):
    # Multiples of 1/64, which the offset leaves exact.
    sets, queries = (np.round(64 * part).astype(dtype) / 64 for part in (FRAME_SETS, FRAME_QUERIES))
    near = model.fit(sets, FRAME_LABELS).similarity(queries)
    assert_close(model.fit(sets + offset, FRAME_LABELS).similarity(queries + offset), near)


def test_the_noise_variance_has_a_floor():
    """All same-class variation lies along one axis, so nothing is left to estimate noise from."""
    sets = np.zeros((2, 2, 4))
    sets[:, 1, 0], sets[1, :, 1] = 1, 5
    model = softspan.PSS(n_components=1).fit(sets, [0, 1])
    expected = log_density(np.diag([1] + [1e-5 / 4] * 3))(0.01 * np.eye(4))
    assert_close(model.score_pairs(0.01 * np.eye(4), np.zeros((4, 4))), expected)


@pytest.mark.parametrize("model", FAR[:3], ids=repr)
@pytest.mark.parametrize("spread", [0, 1])
def test_classes_with_little_or_no_variation_are_still_told_apart(model, spread):
    sets = np.repeat(np.eye(3, 5)[:, None], 4, axis=1)
    sets[..., 4] = spread * np.arange(4)
    model.fit(sets, [0, 1, 2])
    assert np.isfinite(model.decision_function(sets + 0.01)).all()
    assert list(model.predict(sets + 0.01)) == [0, 1, 2]


@pytest.mark.parametrize(
    "model", [softspan.PKSS(max_pairs=20), softspan.GMSM(kernel="rbf", n_landmarks=20)], ids=repr
)
def test_sampling_is_seeded_and_bounded(model):
    first, again, other = (
        model.set_params(random_state=seed).fit(SETS, LABELS).similarity(QUERIES)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert model.n_dimensions_ <= 40
