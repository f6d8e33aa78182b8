"""Sets as one table of frames, and the way back to the form that they came in."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from softspan._sets import Array, Layout, Sets, as_array
from softspan._text import printable


@dataclass(frozen=True)
class StackedSets:
    frames: Any  # (frames, features): an array, or a data frame if the sets were
    lengths: list[int]
    axes: int | None  # 2 for rows, 3 for one array of sets, None for a list

    @classmethod
    def of(cls, X: Any) -> "StackedSets":
        if _library(X):
            return cls(X, [1] * len(X), 2)
        if isinstance(X, Iterator) or (getattr(X, "ndim", None) == 1 and X.dtype == object):
            X = list(X)
        if not isinstance(X, list | tuple):
            array = as_array(X, "X")
            sets = np.asarray(Layout().many(array))
            rows = sets.reshape(-1, np.prod(sets.shape[2:]))
            return cls(rows, [sets.shape[1]] * len(sets), min(array.ndim, 3))
        if not X:
            raise ValueError("X is empty: it has no sets")
        if library := _library(X[0]):
            _refuse_unlike("columns", [list(getattr(frames, "columns", [])) for frames in X])
            return cls(import_module(library).concat(X), list(map(len, X)), None)
        arrays = Layout().many(X)
        _refuse_unlike("frames of shape", [frames.shape[1:] for frames in arrays])
        rows = np.concatenate(arrays).reshape(-1, np.prod(arrays[0].shape[1:]))
        lone_frames = all(np.ndim(frames) == 1 for frames in X)
        return cls(rows, list(map(len, arrays)), 2 if lone_frames else None)

    @property
    def library(self) -> str | None:
        return _library(self.frames)

    def for_each_frame(self, y: ArrayLike | None) -> Array | None:
        if y is None:
            return None
        labels = np.atleast_1d(np.asarray(y))
        if len(labels) != len(self.lengths):
            raise ValueError(f"y has {len(labels)} labels, but X has {len(self.lengths)} sets")
        return np.repeat(labels, self.lengths, axis=0)

    def as_arrays(self, values: Array) -> Sets:
        if self.axes == 3:
            return values.reshape(len(self.lengths), -1, *values.shape[1:])
        return values if self.axes == 2 else self._split(values)

    def as_data_frames(self, values: Array, names: list[Any], library: str, index: Any) -> Any:
        """A data frame has two axes, so one array of sets becomes a list."""
        DataFrame = import_module(library).DataFrame
        if library == "polars":
            table = DataFrame(values, schema=list(map(str, names)), orient="row")
            return table if self.axes == 2 else self._split(table)
        table = DataFrame(values, columns=names, index=index)
        return table if self.axes == 2 else self._split(table.iloc)

    def _split(self, rows: Any) -> list[Any]:
        return [rows[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths).tolist()])]


def _library(table: Any) -> str | None:
    """The package that a data frame is from."""
    for kind in type(table).__mro__:
        package = kind.__module__.partition(".")[0]
        if kind.__name__ == "DataFrame" and package in ("pandas", "polars"):
            return package
    return None


def _refuse_unlike(what: str, forms: list[Any]) -> None:
    for index, form in enumerate(forms):
        if form != forms[0]:
            raise ValueError(
                f"set {index} has {what} {printable(form)}, but set 0 has {printable(forms[0])}"
            )
