"""Cross-validation by set."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from softspan.cli.inputs import naming
from softspan.loading.pixels import Array

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]


@dataclass(frozen=True)
class Outcome:
    """Each tested set's label as predicted while it was held out, and the time of all folds."""

    predicted: Array
    margins: Array  # of the predicted class over the next
    accuracy: float
    fit_seconds: float
    predict_seconds: float

    def suspects(self, labels: Array) -> Array:
        """Which sets look mislabelled: taken for another class about as firmly as is usual."""
        right = self.predicted == labels
        usual = np.median(self.margins[right]) if right.any() else np.inf
        return np.asarray(~right & (self.margins >= usual / 2))


def stratified_splits(
    labels: Array, count: int, seed: int, groups: Array | None = None
) -> list[Split]:
    """Fewer folds than asked for if a class has too few sets, or groups of them, to be in each."""
    groups = np.arange(len(labels)) if groups is None else groups
    count = min(
        count, *Counter(label for label, _ in set(zip(labels, groups, strict=True))).values()
    )
    if len(set(groups)) == len(groups):
        return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels))
    # Shuffled here: in older scikit-learn, its own shuffling loses the stratification.
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    splits = StratifiedGroupKFold(count).split(labels, labels, shuffled)
    return [(train, test) for train, test in splits if len(test)]


class Folds:
    """Sets, and which of them each fold trains on and holds out.

    `lessons` stand for the sets in training, where that takes other rows than a query does.
    """

    def __init__(
        self,
        sets: Sequence[Array],
        labels: Array,
        names: Sequence[object],
        splits: list[Split],
        lessons: Sequence[Array] | None = None,
    ) -> None:
        self.sets, self.labels, self.names, self.splits = sets, labels, names, splits
        self._lessons = lessons or sets
        self.tested = np.sort(np.concatenate([test for _, test in splits]))

    def take(self, indices: Indices) -> list[Array]:
        return [self.sets[i] for i in indices]

    def fit(self, estimator: Any, train: Indices) -> Any:
        with naming([self.names[i] for i in train]):
            return clone(estimator).fit([self._lessons[i] for i in train], self.labels[train])

    def run(self, estimator: Any, progress: Callable[[float], object] | None = None) -> Outcome:
        predicted = np.empty_like(self.labels)
        margins = np.zeros(len(self.labels))
        fit_seconds = predict_seconds = 0.0
        for done, (train, test) in enumerate(self.splits):
            if progress:
                progress(done / len(self.splits))
            start = perf_counter()
            model = self.fit(estimator, train)
            fitted = perf_counter()
            with naming([self.names[i] for i in test]):
                predicted[test] = model.predict(self.take(test))
            fit_seconds += fitted - start
            predict_seconds += perf_counter() - fitted
            scores = model.decision_function(self.take(test))
            margins[test] = abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores))[:, -1]
        accuracy = float(np.mean(predicted[self.tested] == self.labels[self.tested]))
        return Outcome(
            predicted[self.tested], margins[self.tested], accuracy, fit_seconds, predict_seconds
        )


def split_sets(sets: Sequence[Array], names: Sequence[object], parts: int) -> list[Array]:
    """Each set cut into runs of consecutive frames."""
    for frames, name in zip(sets, names, strict=True):
        if len(frames) < parts:
            raise ValueError(f"{name}: has too few frames ({len(frames)}) for {parts} parts")
    return [part for frames in sets for part in np.array_split(frames, parts)]
