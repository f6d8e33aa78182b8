"""The pictures of `softspan evaluate --report`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from softspan import plot
from softspan.cli.console import progress_bars
from softspan.cli.validation import Folds, Outcome
from softspan.loading.pixels import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THUMBNAIL_SIDE = 32
_MS = (1, 2, 3, 5, 7, 10)


def write_report(
    folder: Path,
    estimators: Sequence[Any],
    folds: Folds,
    outcome: Outcome,
    thumbnails: list[Array] | None,
) -> list[str]:
    """Draws the first estimator's results; `thumbnails` are the sets' pixels, if they have any."""
    if thumbnails:
        thumbnails = [frames.reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE) for frames in thumbnails]
    written = []
    for name, figure in _figures(estimators, folds, outcome, thumbnails):
        figure.savefig(folder / f"{name}.png", dpi=120)
        written.append(f"{name}.png")
    return written


def _figures(
    estimators: Sequence[Any], folds: Folds, outcome: Outcome, thumbnails: list[Array] | None
) -> Iterator[tuple[str, "Figure"]]:
    yield "confusion", plot.confusion(folds.labels[folds.tested], outcome.predicted)
    with_subspaces = [one for one in estimators if "m" in one.get_params()]
    train, test = folds.splits[0]
    model = folds.fit((with_subspaces or estimators)[0], train)
    yield "similarity", plot.similarity(model, folds.take(test), folds.labels[test])
    if not with_subspaces:
        return

    yield "accuracy-by-m", _accuracy_by_m(with_subspaces, folds)

    query = test[0]
    matched = train[model.classify(folds.sets[query]).neighbor]
    soft = "eigenvalue" if getattr(model, "weighting", None) == "eigenvalue" else "singular"
    yield "weights", plot.weights(model.transform([folds.sets[query]])[0], model.m_, soft)
    yield (
        "match",
        plot.match(
            model,
            folds.sets[query],
            folds.sets[matched],
            names=(_short(folds.names[query]), _short(folds.names[matched])),
            pictures=(thumbnails[query], thumbnails[matched]) if thumbnails else None,
        ),
    )

    if model.projection_ is not None and getattr(model, "kernel", None) is None:
        sets = [(thumbnails or folds.sets)[i] for i in train]
        if thumbnails:  # only a projection of pixels can be seen as images
            model = clone(model).set_params(features=None).fit(sets, folds.labels[train])
        yield "projection", plot.projection(model, sets)


def _accuracy_by_m(estimators: Sequence[Any], folds: Folds) -> "Figure":
    longest, features = max(map(len, folds.sets)), folds.sets[0].shape[1]
    ms = [m for m in _MS if m <= min(longest, features)]
    curves = {type(one).__name__: np.full(len(ms), np.nan) for one in estimators}
    with progress_bars() as progress:
        for i, m in enumerate(ms):
            if progress:
                progress("varying m", i / len(ms))
            for estimator, curve in zip(estimators, curves.values(), strict=True):
                with suppress(ValueError):  # an m that a method refuses is a gap in its curve
                    curve[i] = folds.run(clone(estimator).set_params(m=m)).accuracy
    return plot.accuracy_by_m(ms, curves)


def _short(name: object) -> str:
    return "/".join(Path(str(name)).parts[-2:])
