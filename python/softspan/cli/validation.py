"""Cross-validation by set."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from softspan.cli.inputs import naming
from softspan.loading.pixels import Array

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Outcome:
    """Each set's label as predicted while it was held out, and the time of all folds together."""

    predicted: Array
    accuracy: float
    fit_seconds: float
    predict_seconds: float


class Folds:
    """Stratified folds; fewer than asked for if a class has too few sets to be in each."""

    def __init__(
        self, sets: Sequence[Array], labels: Array, names: Sequence[object], count: int, seed: int
    ) -> None:
        self.sets, self.labels, self.names = sets, labels, names
        count = min(count, *Counter(labels.tolist()).values())
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
        self.splits: list[tuple[Indices, Indices]] = list(splitter.split(labels, labels))

    def take(self, indices: Indices) -> list[Array]:
        return [self.sets[i] for i in indices]

    def fit(self, estimator: Any, train: Indices) -> Any:
        with naming([self.names[i] for i in train]):
            return clone(estimator).fit(self.take(train), self.labels[train])

    def run(self, estimator: Any, progress: Callable[[float], object] | None = None) -> Outcome:
        predicted = np.empty_like(self.labels)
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
        accuracy = float(np.mean(predicted == self.labels))
        return Outcome(predicted, accuracy, fit_seconds, predict_seconds)


def split_sets(sets: Sequence[Array], names: Sequence[object], parts: int) -> list[Array]:
    """Each set cut into runs of consecutive frames."""
    for frames, name in zip(sets, names, strict=True):
        if len(frames) < parts:
            raise ValueError(f"{name}: has too few frames ({len(frames)}) for {parts} parts")
    return [part for frames in sets for part in np.array_split(frames, parts)]
