"""Every method as a careful NumPy user would write it for speed.

Training is in float64 on the smaller Gram matrix, matching in float32 with one product for a batch.
Nothing is validated and no default is chosen: a caller passes the values that softspan chose.
Sets have a frame in each row, and so do bases.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg

import yardstick

Sets = Sequence[np.ndarray]
BATCH = 16  # query sets in one product


def eigenpairs(rows: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The leading non-zero eigenvalues of rows' rows, and their unit eigenvectors as rows."""
    wide = len(rows) <= rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    keep = values > (1e-10 if rows.dtype == np.float64 else 1e-6) * values[-1]
    values, vectors = values[keep][::-1][:count], vectors[:, keep][:, ::-1][:, :count]
    return values, (vectors / np.sqrt(values)).T @ rows if wide else vectors.T


def whitener(rows: np.ndarray, regularization: float) -> np.ndarray:
    values, vectors = eigenpairs(rows)
    return vectors.T / np.sqrt(values + regularization * values.mean())


def starts(sets: Sets) -> np.ndarray:
    return np.cumsum([0] + [len(frames) for frames in sets[:-1]])


def by_class(items: Sets, labels: np.ndarray) -> list[np.ndarray]:
    return [np.vstack([items[i] for i in np.flatnonzero(labels == c)]) for c in np.unique(labels)]


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def as_double(sets: Sets) -> list[np.ndarray]:
    return [np.asarray(frames, float) for frames in sets]


class MSM:
    """The stages that the subspace methods share; each of the others learns a projection."""

    power: float | None = None  # of the eigenvalue weights; None is binary

    def __init__(self, m: int) -> None:
        self.m = m

    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray | None:
        return None

    def fit(self, sets: Sets, labels: np.ndarray) -> "MSM":
        self.labels = np.asarray(labels)
        projection = self.learn(sets, self.labels)
        self.projection = None if projection is None else projection.astype(np.float32)
        bases = self.encode(sets)
        self.gallery, self.starts = np.vstack(bases), starts(bases)
        return self

    def basis(self, frames: np.ndarray) -> np.ndarray:
        if self.power is None:
            return eigenpairs(frames, self.m)[1]
        return yardstick.Tuned(self.m).basis(frames, self.power)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return frames if self.projection is None else frames @ self.projection

    def encode(self, sets: Sets) -> list[np.ndarray]:
        frames = self.embed(np.concatenate(sets, dtype=np.float32))
        return [self.basis(part) for part in np.split(frames, starts(sets)[1:])]

    def compare(self, bases: Sets) -> np.ndarray:
        products = np.vstack(bases) @ self.gallery.T
        energy = [np.einsum("ij,ij->j", p, p) for p in np.split(products, starts(bases)[1:])]
        return np.add.reduceat(np.array(energy), self.starts, axis=1)

    def similarity(self, sets: Sets) -> np.ndarray:
        batches = (sets[first : first + BATCH] for first in range(0, len(sets), BATCH))
        return np.vstack([self.compare(self.encode(batch)) for batch in batches])

    def predict(self, sets: Sets) -> np.ndarray:
        return self.labels[self.similarity(sets).argmax(1)]


class GMSM(MSM):
    power = 1.0


class CMSM(MSM):
    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray:
        bases = [self.basis(frames) for frames in as_double(sets)]
        spans = np.vstack([eigenpairs(stack)[1] for stack in by_class(bases, labels)])
        if len(spans) <= spans.shape[1]:
            values, vectors = eigenpairs(spans)
            if len(values) == len(spans):
                return vectors[values < 0.9999].T
        return whitener(np.vstack(bases), 0.3)  # the class subspaces fill the space


class GCMSM(MSM):
    """`yardstick.Tuned` behind the shared stages, for a kernel to wrap."""

    power = 0.5

    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray:
        tuned = yardstick.Tuned(self.m)
        classes = []
        for label in np.unique(labels):
            members = as_double([sets[i] for i in np.flatnonzero(labels == label)])
            vectors = tuned.solve([tuned.basis(frames, 1.0) for frames in members])
            classes.append(vectors[squared_norms(vectors) > tuned.epsilon])
        vectors = tuned.solve(classes, tuned.tau)
        return (np.linalg.qr(vectors, mode="r") if len(vectors) > vectors.shape[1] else vectors).T


class OSM(MSM):
    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray:
        rows = [
            frames / (np.linalg.norm(frames) * np.sqrt(np.sum(labels == label)))
            for frames, label in zip(as_double(sets), labels, strict=True)
        ]
        return whitener(np.vstack(rows), 0.3)


class DCC(MSM):
    """For sets of rank m or more."""

    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray:
        stacked = np.vstack([self.basis(frames) for frames in as_double(sets)])
        reduction = eigenpairs(stacked, 150)[1].T
        n, m, d = len(sets), self.m, reduction.shape[1]
        bases = (stacked @ reduction).reshape(n, m, d)
        first, second = np.triu_indices(n, 1)
        same = labels[first] == labels[second]
        transform = np.eye(d)
        for _ in range(10):
            moved = bases @ transform
            factors = np.linalg.inv(np.linalg.cholesky(moved @ moved.transpose(0, 2, 1)))
            scaled, unit = (factors @ bases).reshape(-1, d), (factors @ moved).reshape(-1, d)
            u, _, vt = np.linalg.svd((unit @ unit.T).reshape(n, m, n, m)[first, :, second])
            rotations = u @ vt
            scatters = []
            for pairs in (~same, same):
                links = np.zeros((n, m, n, m))
                links[first[pairs], :, second[pairs]] = rotations[pairs]
                cross = scaled.T @ (links.reshape(n * m, -1) @ scaled)
                degrees = np.bincount(np.r_[first[pairs], second[pairs]], minlength=n).repeat(m)
                scatters.append((scaled.T * degrees) @ scaled - cross - cross.T)
            between, within = scatters
            transform = linalg.eigh(between, within + np.trace(within) / d * np.eye(d))[1]
            transform /= np.linalg.norm(transform, axis=0)
        return reduction @ transform

    def compare(self, bases: Sets) -> np.ndarray:
        products = (np.vstack(bases) @ self.gallery.T).reshape(len(bases), self.m, -1, self.m)
        blocks = products.transpose(0, 2, 1, 3)
        squares = np.linalg.eigvalsh(blocks @ blocks.transpose(0, 1, 3, 2))  # faster than the SVD
        return np.sqrt(squares.clip(0)).mean(2)


class GDA(MSM):
    """For sets of rank m or more."""

    def fit(self, sets: Sets, labels: np.ndarray) -> "GDA":
        super().fit(sets, labels)
        n = len(sets)
        products = (self.gallery @ self.gallery.T).reshape(n, self.m, n, self.m)
        kernel = np.einsum("iajb,iajb->ij", products, products).astype(float)
        kernel /= np.linalg.norm(kernel, axis=1, keepdims=True)
        _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.mean = kernel.mean(0)
        centred = kernel - self.mean
        means = (classes == np.arange(len(sizes))[:, None]) @ centred / sizes[:, None]
        residuals, between = centred - means[classes], means * np.sqrt(sizes)[:, None]
        within = residuals.T @ residuals + 0.1 * np.sum(centred**2) / n * np.eye(n)
        solved = linalg.solve(within, between.T, assume_a="pos")
        values, vectors = np.linalg.eigh(between @ solved)
        self.directions = solved @ (vectors[:, 1:] / np.sqrt(values[1:]))
        points = centred @ self.directions
        self.lift = 0.3**2 * squared_norms(points).mean()
        self.points, self.lengths = points, np.sqrt(squared_norms(points) + self.lift)
        return self

    def compare(self, bases: Sets) -> np.ndarray:
        rows = super().compare(bases)
        points = (rows / np.linalg.norm(rows, axis=1, keepdims=True) - self.mean) @ self.directions
        lengths = np.sqrt(squared_norms(points) + self.lift)
        return (points @ self.points.T + self.lift) / np.outer(lengths, self.lengths)


class Landmarks:
    """RBF values against up to 1,024 training frames, with the width that softspan takes."""

    def __init__(self, frames: np.ndarray) -> None:
        chosen = frames[np.random.default_rng(0).permutation(len(frames))[:1024]]
        self.origin, self.scale = chosen.mean(0), 1 / np.sqrt(2 * chosen.var(0).sum())
        self.points = self.scaled(chosen)
        values, vectors = np.linalg.eigh(self.rbf(*[self.points.astype(float)] * 2))
        keep = values > 1e-8 * values[-1]
        self.to_span = (vectors[:, keep] / np.sqrt(values[keep])).astype(np.float32)

    def scaled(self, frames: np.ndarray) -> np.ndarray:
        return (frames - self.origin) * self.scale

    @staticmethod
    def rbf(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        exponents = first @ second.T
        exponents -= squared_norms(first)[:, None] / 2
        exponents -= squared_norms(second) / 2
        return np.exp(exponents, out=exponents)

    def values(self, frames: np.ndarray) -> np.ndarray:
        return self.rbf(self.scaled(frames), self.points)


class KernelMSM(MSM):
    """A basis comes from its set's own kernel matrix, as products with the landmarks."""

    def fit(self, sets: Sets, labels: np.ndarray) -> "KernelMSM":
        self.landmarks = Landmarks(np.concatenate(sets, dtype=np.float32))
        super().fit(sets, labels)
        self.gallery = self.gallery @ self.landmarks.to_span @ self.landmarks.to_span.T
        return self

    def encode(self, sets: Sets) -> list[np.ndarray]:
        scaled = self.landmarks.scaled(np.concatenate(sets, dtype=np.float32))
        products = Landmarks.rbf(scaled, self.landmarks.points)
        bases, cuts = [], starts(sets)[1:]
        for frames, part in zip(np.split(scaled, cuts), np.split(products, cuts), strict=True):
            values, vectors = np.linalg.eigh(Landmarks.rbf(frames, frames))
            keep = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
            keep = keep if self.power else keep[: self.m]
            weights = yardstick.soft_weights(values[keep], self.m) / np.sqrt(values[keep])
            bases.append((vectors[:, keep] * weights).T @ part)
        return bases


class KernelGMSM(KernelMSM):
    power = 1.0


class KernelCMSM(CMSM):
    def learn(self, sets: Sets, labels: np.ndarray) -> np.ndarray:
        frames = np.concatenate(sets, dtype=np.float32)
        self.landmarks = Landmarks(frames)
        mapped = self.landmarks.values(frames) @ self.landmarks.to_span
        return self.landmarks.to_span @ self.constrain(np.split(mapped, starts(sets)[1:]), labels)

    constrain = CMSM.learn

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return self.landmarks.values(frames) @ self.projection


class KernelGCMSM(KernelCMSM):
    power = GCMSM.power
    constrain = GCMSM.learn


class PSS:
    """A set's score is the mean, over its frames, of the distance to a class's nearest frame."""

    def __init__(self, p: int, rule: str = "ml") -> None:
        self.p, self.rule = p, rule

    def fit(self, sets: Sets, labels: np.ndarray) -> Any:
        self.classes = np.unique(labels)
        classes = as_double(by_class(sets, np.asarray(labels)))
        self.starts = starts(classes)
        frames = np.vstack(classes)
        self.origin = frames.mean(0).astype(np.float32)
        self.learn(classes, frames)
        return self

    def learn(self, classes: Sets, frames: np.ndarray) -> None:
        n, d = frames.shape
        pairs = sum(len(c) * (len(c) - 1) for c in classes)
        rows = np.vstack([(c - c.mean(0)) * np.sqrt(2 * len(c) / pairs) for c in classes])
        same = rows.T @ rows
        values, vectors = linalg.eigh(same, subset_by_index=(d - self.p, d - 1))
        noise = (np.trace(same) - values.sum()) / (d - self.p)
        self.shrink = (vectors * np.sqrt(1 - noise / values)).astype(np.float32)
        if self.rule == "map":
            centred = frames - frames.mean(0)
            other = (2 * n * (centred.T @ centred) - pairs * same) / (n * (n - 1) - pairs)
            whiten = (np.eye(d) + vectors * (np.sqrt(noise / values) - 1) @ vectors.T) / noise**0.5
            ratios, axes = linalg.eigh(whiten @ other @ whiten, subset_by_value=(1, np.inf))
            self.map = (whiten @ (axes * np.sqrt(1 - 1 / ratios))).astype(np.float32)
        points = self.embed(frames.astype(np.float32) - self.origin)
        self.gallery = points.copy()
        if self.rule == "ml":  # distance = |x - y|^2 - |shrink' (x - y)|^2
            self.gallery[:, d:] *= -1
        self.offsets = np.einsum("ij,ij->i", points, self.gallery) / 2

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return (
            frames @ self.map if self.rule == "map" else np.hstack([frames, frames @ self.shrink])
        )

    def closeness(self, frames: np.ndarray) -> np.ndarray:
        """(frames, gallery frames), up to a constant for each row."""
        products = self.embed(frames) @ self.gallery.T
        products -= self.offsets
        return products

    def predict(self, sets: Sets) -> np.ndarray:
        scores = []
        for first in range(0, len(sets), BATCH):
            batch = sets[first : first + BATCH]
            closeness = self.closeness(np.concatenate(batch, dtype=np.float32) - self.origin)
            nearest = np.maximum.reduceat(closeness, self.starts, axis=1)
            scores.append(np.add.reduceat(nearest, starts(batch)))
        return self.classes[np.vstack(scores).argmax(1)]


class PKSS(PSS):
    """With an RBF kernel, which factors into a query's part and a gallery frame's part."""

    def learn(self, classes: Sets, frames: np.ndarray) -> None:
        random = np.random.default_rng(0)
        pairs = np.array([len(c) * (len(c) - 1) for c in classes])
        drawn = random.choice(len(classes), 256, p=pairs / pairs.sum())
        half = np.array([np.subtract(*random.choice(classes[c], 2, replace=False)) for c in drawn])
        self.scale = np.float32(1 / np.sqrt(squared_norms(half).mean()))
        samples = np.vstack([half, -half]) * self.scale
        norms, n = squared_norms(samples), len(samples)
        kernel = np.exp(2 * samples @ samples.T - norms - norms[:, None])
        means = kernel.mean(0)
        centred = (kernel - means - means[:, None] + means.mean()) / n
        values, vectors = linalg.eigh(centred, subset_by_index=(n - self.p, n - 1))
        noise = (np.trace(centred) - values.sum()) / (n - self.p)
        axes = vectors * np.sqrt((1 - noise / values) / (n * values))
        self.centre = (means @ axes).astype(np.float32)
        # The last column gives twice the mean kernel value.
        self.axes = (np.c_[axes, np.full(n, 2 / n)] * np.exp(-norms)[:, None]).astype(np.float32)
        self.samples = 2 * samples.astype(np.float32)
        self.gallery = (frames.astype(np.float32) - self.origin) * self.scale
        self.factors = np.exp(-self.gallery @ self.samples.T)
        self.norms = squared_norms(self.gallery)

    def closeness(self, frames: np.ndarray) -> np.ndarray:
        frames = frames * self.scale
        near = np.exp(2 * frames @ self.gallery.T - squared_norms(frames)[:, None] - self.norms)
        for row, factors in zip(near, np.exp(frames @ self.samples.T), strict=True):
            sums = self.factors @ (self.axes * factors[:, None])
            sums *= row[:, None]
            row[:] = squared_norms(sums[:, :-1] - self.centre) + sums[:, -1]
        return near
