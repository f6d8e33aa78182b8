"""Any scikit-learn transformer, applied to the frames of sets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from softspan._output import SetTransformer
from softspan._sets import Array, SetsLike
from softspan._stacked import StackedSets


class FrameWise(MetaEstimatorMixin, SetTransformer, BaseEstimator):
    """Applies a transformer to every frame, and gives the sets back in the form that they came in.

    Parameters
    ----------
    transformer : scikit-learn transformer
        It sees all the frames as the rows of one table, images flattened, each with its set's
        label. Sparse output is made dense.

    Attributes
    ----------
    transformer_ : the fitted clone of `transformer`
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: SetsLike, y: ArrayLike | None = None) -> "FrameWise":
        sets = StackedSets.of(X)
        with _plain_output():
            self.transformer_ = clone(self.transformer).fit(sets.frames, sets.for_each_frame(y))
        return self

    def fit_transform(self, X: SetsLike, y: ArrayLike | None = None) -> Any:
        sets, transformer = StackedSets.of(X), clone(self.transformer)
        with _plain_output():
            frames = transformer.fit_transform(sets.frames, sets.for_each_frame(y))
        self.transformer_ = transformer
        return self._as_sets(frames, sets)

    def transform(self, X: SetsLike) -> Any:
        check_is_fitted(self)
        sets = StackedSets.of(X)
        with _plain_output():
            frames = self.transformer_.transform(sets.frames)
        return self._as_sets(frames, sets)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        check_is_fitted(self)
        return np.asarray(self.transformer_.get_feature_names_out(input_features), dtype=object)

    @property
    def n_features_in_(self) -> int:
        return int(self.transformer_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        return np.asarray(self.transformer_.feature_names_in_)

    def _as_sets(self, frames: Any, sets: StackedSets) -> Any:
        values = frames.toarray() if issparse(frames) else np.asarray(frames)
        library = self._library or sets.library
        if library is None:
            return sets.as_arrays(values)
        index = getattr(sets.frames, "index", None)
        return sets.as_data_frames(values, self._names(frames, values.shape[1]), library, index)

    def _names(self, frames: Any, count: int) -> list[Any]:
        if hasattr(frames, "columns"):
            return list(frames.columns)
        try:
            return list(self.get_feature_names_out())
        except AttributeError:  # a Pipeline has the method even if one of its steps has not
            return [f"x{i}" for i in range(count)]

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.transformer)
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.required = inner.target_tags.required
        return tags


def _plain_output() -> Any:
    """Under a global "pandas" setting, a transformer with sparse output would refuse to run."""
    return config_context(transform_output="default")
