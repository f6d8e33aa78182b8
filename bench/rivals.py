"""Set classifiers that use no subspace, for the reproduction to set beside the paper's methods."""

from collections.abc import Sequence

import numpy as np
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

Sets = Sequence[np.ndarray]


def nearest_mean(metric: str) -> Pipeline:
    return make_pipeline(FunctionTransformer(set_means), KNeighborsClassifier(1, metric=metric))


def set_means(sets: Sets) -> np.ndarray:
    return np.mean(sets, axis=1)


class FrameVote(ClassifierMixin, BaseEstimator):
    """Each frame votes for the class of its nearest training frame."""

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def fit(self, sets: Sets, labels: np.ndarray) -> "FrameVote":
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self.frames_ = KNeighborsClassifier(1, metric=self.metric).fit(
            np.concatenate(sets, dtype=np.float32), classes.repeat([len(frames) for frames in sets])
        )
        return self

    def predict(self, sets: Sets) -> np.ndarray:
        votes = self.frames_.predict(np.concatenate(sets, dtype=np.float32)).reshape(len(sets), -1)
        return self.classes_[[np.bincount(row).argmax() for row in votes]]


class Channels(TransformerMixin, BaseEstimator):
    """Sets of equal length as pyRiemann takes them: (sets, principal components, frames)."""

    def __init__(self, dimensions: int = 20) -> None:
        self.dimensions = dimensions

    def fit(self, sets: Sets, labels: object = None) -> "Channels":
        pca = PCA(self.dimensions, svd_solver="randomized", random_state=0)
        self.pca_ = pca.fit(np.concatenate(sets, dtype=np.float32))
        return self

    def transform(self, sets: Sets) -> np.ndarray:
        return self.pca_.components_ @ (np.asarray(sets, float) - self.pca_.mean_).swapaxes(1, 2)


def nearest_covariance_mean(dimensions: int) -> Pipeline:
    """The covariances are shrunk, since a set may have fewer frames than dimensions."""
    return make_pipeline(Channels(dimensions), Covariances("oas"), MDM())


def tangent_regression(dimensions: int) -> Pipeline:
    steps = Covariances("oas"), TangentSpace(), LogisticRegression()
    return make_pipeline(Channels(dimensions), *steps)
