"""What Auto is measured against: Blend, a NumPy design for the same job, and four common rivals.

Basis vectors are rows.
"""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import softspan

FEW_FEATURES = 64


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def soft_basis(frames, m, power=1.0):
    """B with B'B = V min(λ/λ_m, 1)^power V'."""
    _, singular, vectors = np.linalg.svd(frames, full_matrices=False)
    keep = singular > 1e-5 * singular[0]
    singular = singular[keep]
    return np.minimum(singular / singular[:m][-1], 1)[:, None] ** power * vectors[keep]


def whitener(classes, shrink, standardise):
    """Centres frames, and whitens them by the shrunk covariance within the classes."""
    frames = np.concatenate(classes)
    scale = frames.std(0) if standardise else np.ones(frames.shape[1], frames.dtype)
    scale[scale < 1e-9] = 1
    within = np.concatenate([c - c.mean(0) for c in classes]) / scale
    values, vectors = np.linalg.eigh(within.T @ within / len(within))
    mean, matrix = (
        frames.mean(0),
        vectors / np.sqrt(values.clip(0) + shrink * values.mean()) / scale[:, None],
    )
    return lambda x: (x - mean) @ matrix


def energy(first, second):
    """Eq. 14 between two lists of bases."""
    rows, starts = np.vstack(second), np.cumsum([0] + [len(b) for b in second[:-1]])
    return np.array([np.add.reduceat(((a @ rows.T) ** 2).sum(0), starts) for a in first])


class Blend:
    """Kernel ridge regression on a sum of normalised similarities between sets."""

    def fit(self, sets, labels):
        sets = [np.asarray(s, float) for s in sets]
        self.classes = np.unique(labels)
        few = sets[0].shape[1] <= FEW_FEATURES
        by_class = [
            np.concatenate([s for s, y in zip(sets, labels) if y == c]) for c in self.classes
        ]
        white = whitener(by_class, 0.01 if few else 1, few)
        projection = softspan.GCMSM(class_vectors=0).fit(sets, labels).projection_
        self.views = [
            (1, lambda s: soft_basis(s @ projection, 1)),
            (1, lambda s: white(s).mean(0)[None]),
        ]
        if few:
            lift = self.rbf_map(white(np.concatenate(sets)))
            self.views.append((4, lambda s: soft_basis(lift(white(s)), 1, 0.5)))
        self.gallery = [self.encode(view, sets) for _, view in self.views]
        kernels = [self.compare(i, bases) for i, bases in enumerate(self.gallery)]
        total = sum(weight for weight, _ in self.views)
        self.weights = [w / total / (1 - k.mean()) for (w, _), k in zip(self.views, kernels)]
        self.coefficients = self.ridge(
            1 + sum(w * k for w, k in zip(self.weights, kernels)), labels
        )
        return self

    @staticmethod
    def rbf_map(frames, count=128):
        marks = np.random.default_rng(0).permutation(frames)[:count]

        def distances(x):
            return (x**2).sum(1)[:, None] + (marks**2).sum(1) - 2 * x @ marks.T

        gamma = 0.5 / distances(marks).mean()
        values, vectors = np.linalg.eigh(np.exp(-gamma * distances(marks)))
        keep = values > 1e-8 * values[-1]
        return lambda x: np.exp(-gamma * distances(x)) @ (vectors[:, keep] / np.sqrt(values[keep]))

    @staticmethod
    def encode(view, sets):
        return [(b / np.linalg.norm(b @ b.T) ** 0.5).astype("f4") for b in map(view, sets)]

    def compare(self, view, bases):
        if view == 1:  # means keep their sign
            return np.vstack(bases) @ np.vstack(self.gallery[1]).T.astype(float)
        return energy(bases, self.gallery[view]).astype(float)

    def ridge(self, kernel, labels):
        """The penalty is chosen by leave-one-out, which is in closed form."""
        targets = (np.asarray(labels)[:, None] == self.classes) * 1.0
        targets -= targets.mean(0)
        values, vectors = np.linalg.eigh(kernel)
        penalties = (
            (1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 10)
            if len(kernel) >= 1.5 * len(self.classes)
            else (0.3,)
        )
        inverses = [(vectors / (values + penalty)) @ vectors.T for penalty in penalties]
        return (
            min(inverses, key=lambda g: ((g @ targets / np.diag(g)[:, None]) ** 2).sum()) @ targets
        )

    def scores(self, sets):
        sets = [np.asarray(s, float) for s in sets]
        kernels = [
            self.compare(i, self.encode(view, sets)) for i, (_, view) in enumerate(self.views)
        ]
        return (1 + sum(w * k for w, k in zip(self.weights, kernels))) @ self.coefficients

    def predict(self, sets):
        return self.classes[self.scores(sets).argmax(1)]


def class_mean(sets, labels, queries):
    classes = np.unique(labels)
    known, asked = (
        np.array([unit(np.asarray(s, float)).mean(0) for s in group]) for group in (sets, queries)
    )
    return classes[
        (asked @ unit(np.array([known[labels == c].mean(0) for c in classes])).T).argmax(1)
    ]


def frame_probe(sets, labels, queries):
    frames, truth = np.concatenate(sets), np.repeat(labels, [len(s) for s in sets])
    some = np.random.default_rng(0).permutation(len(frames))[:6000]
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(frames[some], truth[some])
    return model.predict([np.mean(s, 0) for s in queries])


def pooled_svm(sets, labels, queries):
    known, asked = ([np.r_[s.mean(0), s.std(0)] for s in group] for group in (sets, queries))
    return make_pipeline(StandardScaler(), SVC(C=10)).fit(known, labels).predict(asked)


def log_covariance(sets, labels, queries):
    reduce = make_pipeline(StandardScaler(), PCA(min(32, sets[0].shape[1]), random_state=0)).fit(
        np.concatenate(sets)
    )

    def describe(frames):
        frames = reduce.transform(frames)
        values, vectors = np.linalg.eigh(np.cov(frames.T, bias=True))
        log = (vectors * np.log(values.clip(0) + 1e-3 * values.mean() + 1e-6)) @ vectors.T
        return np.r_[log[np.triu_indices(len(log))], frames.mean(0)]

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=200))
    return model.fit([describe(s) for s in sets], labels).predict([describe(s) for s in queries])


RIVALS = (class_mean, frame_probe, pooled_svm, log_covariance)
