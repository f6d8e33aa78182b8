"""The pictures of `softspan evaluate --report`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from softspan import ImageFeatures, plot
from softspan.cli.console import progress_bars
from softspan.cli.inputs import Reader
from softspan.cli.validation import Folds, Outcome, split_sets
from softspan.loading.describing import Describer, Features
from softspan.loading.layout import SetFiles
from softspan.loading.pixels import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Trial = tuple[Any, Folds]  # an estimator, and the sets as its features give them

THUMBNAIL_SIDE = 32
_MS = (1, 2, 3, 5, 7, 10)


def read_thumbnails(
    found: Sequence[SetFiles], features: Features, split: int, reader: Reader
) -> list[Array]:
    kind = "depth" if Describer(features).kinds == ["depth"] else "pixels"
    small = reader.read(found, Describer(ImageFeatures(kind, THUMBNAIL_SIDE)))
    return split_sets([one.frames for one in small], [one.path for one in found], split)


def write_report(
    folder: Path,
    first: Trial,
    outcome: Outcome,
    of_frames: Sequence[Trial],
    thumbnails: list[Array] | None,
) -> list[str]:
    """Draws the first estimator's results, and the subspaces of those that have a row a frame.

    `thumbnails` are the sets' pixels, if they have any.
    """
    if thumbnails:
        thumbnails = [frames.reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE) for frames in thumbnails]
    written = []
    for name, figure in _figures(first, outcome, of_frames, thumbnails):
        figure.savefig(folder / f"{name}.png", dpi=120)
        written.append(f"{name}.png")
    return written


def _figures(
    first: Trial, outcome: Outcome, of_frames: Sequence[Trial], thumbnails: list[Array] | None
) -> Iterator[tuple[str, "Figure"]]:
    with_subspaces = [trial for trial in of_frames if "m" in trial[0].get_params()]
    estimator, folds = with_subspaces[0] if with_subspaces else first
    yield "confusion", plot.confusion(folds.labels[folds.tested], outcome.predicted)
    train, test = folds.splits[0]
    model = folds.fit(estimator, train)
    yield "similarity", plot.similarity(model, folds.take(test), folds.labels[test])
    if not with_subspaces:
        return

    yield "accuracy-by-m", _accuracy_by_m([one for one, _ in with_subspaces], folds)

    query = test[0]
    matched = train[model.classify(folds.sets[query]).neighbor]
    soft = "eigenvalue" if getattr(model, "weighting", None) == "eigenvalue" else "singular"
    m = getattr(model, "query_m_", model.m_)
    yield "weights", plot.weights(model.transform([folds.sets[query]])[0], m, soft)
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
