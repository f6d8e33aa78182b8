"""scikit-learn's `set_output`, for transformers of sets."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import TransformerMixin

from softspan._sets import Array, Sets
from softspan._stacked import StackedSets

Self = TypeVar("Self", bound="SetTransformer")


# scikit-learn's own wrapping of the output would put all the sets in one data frame.
class SetTransformer(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """With "pandas" or "polars", each set comes out as a data frame."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f"transform must be 'default', 'pandas' or 'polars', not {transform!r}"
            )
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # the name that clone copies
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self._n_features_out)], dtype=object)

    @property
    def _library(self) -> str | None:
        own = getattr(self, "_sklearn_output_config", {})
        library = own.get("transform", get_config()["transform_output"])
        return None if library == "default" else str(library)

    def _as_asked(self, sets: Sets, given: Any) -> Any:
        if self._library is None:
            return sets
        stacked = StackedSets.of(sets)
        index = getattr(given, "index", None) if hasattr(given, "iloc") else None
        names = list(self.get_feature_names_out())
        return stacked.as_data_frames(stacked.frames, names, self._library, index)
