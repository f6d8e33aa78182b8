"""Pictures of results and of what a model has learned. Each function returns a matplotlib Figure.

The figures are not registered with pyplot, so they need no display and no closing.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import metrics

import softspan
from softspan._sets import as_images
from softspan._text import escaped, natural_key, printable
from softspan.loading.describing import spread

try:
    from matplotlib import font_manager, rcParams, ticker
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle
except ModuleNotFoundError as error:
    raise ImportError("drawing needs matplotlib: pip install matplotlib") from error

__all__ = [
    "accuracy_by_m",
    "confusion",
    "located",
    "match",
    "projection",
    "recall",
    "similarity",
    "weights",
]

_MOST_TICKS = 50
_MOST_COUNTED_CLASSES = 25
_LONGEST_LABEL = 32
_MOST_PIXELS = 800  # along a drawn frame's side


def confusion(labels: ArrayLike, predicted: ArrayLike) -> Figure:
    """How many sets of each class were given each label."""
    classes = _classes(np.union1d(labels, predicted))
    counts = metrics.confusion_matrix(labels, predicted, labels=classes)
    shares = metrics.confusion_matrix(labels, predicted, labels=classes, normalize="true")
    figure, axes = _matrix_figure(len(classes))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= _MOST_COUNTED_CLASSES:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    for axis in (axes.xaxis, axes.yaxis):
        _name_ticks(axis, range(len(classes)), classes)
    title = f"{counts.trace()} of {counts.sum()} sets are classified correctly"
    axes.set(xlabel="predicted class", ylabel="true class", title=title)
    return figure


def similarity(model: Any, sets: Any, labels: ArrayLike) -> Figure:
    """The similarity of each set to each training set, both grouped by class."""
    rows, columns = _class_order(labels), _class_order(model.labels_)
    values = model.similarity(sets)[rows][:, columns]
    figure, axes = _matrix_figure(len(model.classes_), extra_width=1)
    image = axes.imshow(values, aspect="auto", interpolation="nearest")
    figure.colorbar(image, label="similarity")
    for axis, draw_line, names in (
        (axes.yaxis, axes.axhline, labels),
        (axes.xaxis, axes.axvline, model.labels_),
    ):
        classes = _classes(names)
        sizes = np.array([np.sum(np.asarray(names) == label) for label in classes])
        edges = np.cumsum(sizes) - 0.5
        _name_ticks(axis, edges - sizes / 2, classes)
        for edge in edges[:-1] if len(classes) <= _MOST_TICKS else ():
            draw_line(edge, color="white", linewidth=0.5)
    axes.set(xlabel="training sets", ylabel="query sets", title=type(model).__name__)
    return figure


def accuracy_by_m(ms: Sequence[int], accuracies: Mapping[str, ArrayLike]) -> Figure:
    """One curve for each named method: its accuracy, from 0 to 1, at each of `ms`."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(ms, values, marker="o")[0] for values in accuracies.values()]
    names = [_drawable(name) for name in accuracies]
    # Named afterwards, since a legend may drop a name that starts with an underscore.
    for text, name in zip(axes.legend(lines, [""] * len(names)).get_texts(), names, strict=True):
        text.set(text=name, **_literal(names))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.005))
    axes.set(xticks=ms, xlabel="m, the basis vectors of full weight", ylabel="accuracy")
    axes.grid(alpha=0.3)
    return figure


def recall(model: Any) -> Figure:
    """What a calibrated model's "unknown" costs: known objects named, against false accepts."""
    found = model.calibration_
    if found is None or found.recall is None:
        raise ValueError("the recall needs a model calibrated with held-out sets of its classes")
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(found.rates, found.recalls, marker=".")
    axes.plot(found.false_accept_rate, found.recall, "o", label="in use")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=1))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set(xlabel="strangers accepted", ylabel="known objects named", ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


def weights(frames: ArrayLike, m: int, weighting: str = "singular") -> Figure:
    """The weights on one set's basis vectors: hard (MSM) beside soft (gMSM, Eq. 15)."""
    hard, soft = (
        softspan.weighted_basis(frames, m, weighting=kind).weights for kind in ("binary", weighting)
    )
    figure = Figure(figsize=(8, 3), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, values, name in zip(panels, (hard, soft), ("hard", "soft"), strict=True):
        axes.bar(np.arange(len(values)) + 1, values, width=0.8 if len(soft) <= 60 else 1)
        axes.set(title=f"{name} weights, m = {m}", xlabel="basis vector")
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    panels[0].set(ylabel="weight", xlim=(0.3, len(soft) + 0.7))
    return figure


def projection(model: Any, sets: Any = None, count: int = 16) -> Figure:
    """The first vectors of the learned projection: images if the model sees pixels, else curves.

    A rotation of the projection changes no score. Given `sets`, the one shown is that whose first
    vectors take the most from their frames.
    """
    if model.projection_ is None or len(model.projection_) != model.n_features_in_:
        raise ValueError(f"this {type(model).__name__} has no linear projection to draw")
    shape = model.frame_shape_ if model.features is None else model.features.shape
    vectors = model.projection_.T
    if sets is not None:
        projected = np.concatenate(list(model.transform(sets)))
        vectors = softspan.weighted_basis(projected).vectors @ vectors
    vectors = vectors[:count]
    grid = _grid(math.ceil(len(vectors) / 8), min(len(vectors), 8))
    for number, (axes, vector) in enumerate(zip(grid.flat, vectors, strict=False), start=1):
        _draw_signed(axes, vector.reshape(shape))
        axes.set_title(str(number), fontsize="small")
    figure: Figure = grid[0, 0].figure
    total = model.projection_.shape[1]
    figure.suptitle(f"{type(model).__name__}'s projection: {len(vectors)} of {total} vectors")
    return figure


def match(
    model: Any,
    query: ArrayLike,
    reference: ArrayLike,
    count: int = 5,
    names: tuple[object, object] = ("query", "match"),
    pictures: tuple[ArrayLike, ArrayLike] | None = None,
) -> Figure:
    """Why two sets match: the canonical vectors of their m leading directions in the model's space.

    A canonical vector is a blend of its set's frames, and is drawn as the same blend of their
    images. If the sets hold features, `pictures` gives the two sets' images.
    """
    ranks = getattr(model, "query_m_", model.m_), model.m_
    # A set's pairs with itself are a basis of those directions.
    first, second = (
        softspan.canonical_pairs(frames, frames, m, weighting="binary")
        for frames, m in zip(model.transform([query, reference]), ranks, strict=True)
    )
    pairs = softspan.canonical_pairs(first.first, second.first, max(ranks), weighting="binary")
    mixes = pairs.first_blends @ first.first_blends, pairs.second_blends @ second.first_blends
    count = min(count, len(pairs.angles))
    images = [np.asarray(frames) for frames in pictures or (query, reference)]
    blends = [
        np.tensordot(shares[:count], frames, axes=1)
        for shares, frames in zip(mixes, images, strict=True)
    ]
    # The sign of a pair is arbitrary: take the one that shows the query as a positive.
    signs = [-1 if blend.sum() < 0 else 1 for blend in blends[0]]
    grid = _grid(2, count + 1)
    for row, frames, of_set, name in zip(grid, images, blends, names, strict=True):
        _draw_frame(row[0], frames[len(frames) // 2])
        text = _drawable(name)
        row[0].set_ylabel(text, rotation=0, ha="right", va="center", **_literal([text]))
        for axes, blend, sign in zip(row[1:], of_set, signs, strict=True):
            _draw_signed(axes, sign * blend)
    titles = ["one frame", *(f"{math.degrees(angle):.0f}°" for angle in pairs.angles[:count])]
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title, fontsize="medium")
    figure: Figure = grid[0, 0].figure
    figure.set_figwidth(figure.get_figwidth() + 0.09 * max(len(_drawable(n)) for n in names))
    figure.suptitle("Pairs of canonical vectors, and the angle between them")
    return figure


def located(
    model: Any, frames: Any, label: Any = None, count: int = 4, rows: ArrayLike | None = None
) -> Figure:
    """Where a model with a network's patches sees a class: its box above, its heat map below.

    `frames` are one set's images, of which `count` evenly spread ones are drawn. `label` is by
    default the set's best class. `rows`, from `model.extract(frames)`, save running the network.
    """
    images = _images(frames)
    described = np.asarray(model.extract(frames) if rows is None else rows)
    if len(described) != len(images) or count < 1:
        raise ValueError("rows must hold one row for each frame, and count must be at least 1")
    shown = spread(len(images), count)
    label_drawn = model.classify(described).nearest if label is None else label
    heat = model.heat_map(described[shown], label_drawn)
    found = _match_with(model, described, label)
    tallest = max(images[i].shape[0] / images[i].shape[1] for i in shown)
    size = (max(3.2 * len(shown), 4.5) + 0.8, 2 * 3.2 * min(max(tallest, 0.3), 2) + 0.8)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(2, len(shown), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    limit = np.abs(heat).max() or 1
    for (above, below), index, values in zip(grid.T, shown, heat, strict=True):
        height, width = images[index].shape[:2]
        extent = (0, width, height, 0)
        small = images[index][:: -(-height // _MOST_PIXELS), :: -(-width // _MOST_PIXELS)]
        for axes in (above, below):
            _draw_frame(axes, np.atleast_3d(small), extent=extent)
        layer = below.imshow(
            values,
            "RdBu_r",
            vmin=-limit,
            vmax=limit,
            alpha=0.65,
            extent=extent,
            interpolation="bilinear",
        )
        if box := _match_with(model, described[index : index + 1], found.nearest).box:
            for colour, line in (("black", 3.5), ("lime", 2)):
                above.add_patch(Rectangle(box[:2], *box[2:], fill=False, color=colour, lw=line))
    # Taken from both rows, since a bar beside one would push that row out of line.
    figure.colorbar(layer, ax=grid, label="like the class", shrink=0.5, anchor=(0, 0))
    name = _drawable(found.nearest)
    title = f"unknown (nearest: {name})" if found.label is None and label is None else name
    figure.suptitle(f"{title}, score {found.score:.3f}", **_literal([name]))
    return figure


def _images(frames: Any) -> list[NDArray[Any]]:
    pictures = frames if isinstance(frames, softspan.Pictures) else softspan.Pictures(frames)
    if pictures.format not in ("rgb", "bgr", "bgrx"):
        raise ValueError(f"{pictures.format} frames cannot be drawn: convert them to RGB")
    viewed = as_images(pictures.frames, "the set")
    images = [one[0] for one in viewed] if isinstance(viewed, list) else list(viewed)
    return images if pictures.format == "rgb" else [image[..., 2::-1] for image in images]


def _match_with(model: Any, rows: NDArray[Any], label: Any) -> Any:
    """With that class, or with the best."""
    if label is None:
        return model.classify(rows)
    return next(one for one in model.top(rows, len(model.classes_)) if one.nearest == label)


def _class_order(labels: ArrayLike) -> list[int]:
    names = [str(label) for label in np.asarray(labels)]
    return sorted(range(len(names)), key=lambda i: (natural_key(names[i]), names[i]))


def _classes(labels: ArrayLike) -> NDArray[Any]:
    classes = np.unique(np.asarray(labels))
    return classes[_class_order(classes)]


def _matrix_figure(classes: int, extra_width: float = 0) -> tuple[Figure, Axes]:
    side = 4.5 + 0.15 * min(classes, _MOST_TICKS)
    figure = Figure(figsize=(side + extra_width, side), layout="constrained")
    return figure, figure.subplots()


def _grid(rows: int, columns: int) -> NDArray[Any]:
    """Square panels, each hidden until it is drawn in."""
    figure = Figure(figsize=(max(1.15 * columns, 5), 1.3 * rows + 0.5), layout="constrained")
    panel = {"xticks": [], "yticks": [], "box_aspect": 1, "visible": False}
    grid: NDArray[Any] = figure.subplots(rows, columns, squeeze=False, subplot_kw=panel)
    return grid


def _draw_frame(axes: Axes, frame: NDArray[Any], **image_style: Any) -> None:
    if frame.ndim == 3:
        axes.set_visible(True)
        colour = frame[..., :3] if frame.shape[2] >= 3 else frame[..., 0]
        axes.imshow(colour.clip(0) / (colour.max() or 1), cmap="gray", **image_style)
    else:
        _draw(axes, frame, cmap="gray", **image_style)


def _draw_signed(axes: Axes, values: NDArray[Any]) -> None:
    """Red above zero and blue below."""
    values = values.mean(axis=2) if values.ndim == 3 else values
    limit = np.abs(values).max() or 1
    _draw(axes, values, cmap="RdBu_r", vmin=-limit, vmax=limit)


def _draw(axes: Axes, values: NDArray[Any], **image_style: Any) -> None:
    axes.set_visible(True)
    if values.ndim == 2:
        axes.imshow(values, **image_style)
    else:
        axes.plot(values.ravel(), linewidth=0.8)


def _name_ticks(axis: Any, positions: Iterable[float], labels: NDArray[Any]) -> None:
    every = math.ceil(len(labels) / _MOST_TICKS)
    names = [_drawable(label) for label in labels[::every]]
    upright = axis.axis_name == "y" or max(map(len, names)) * len(names) <= 40
    axis.set_ticks(
        list(positions)[::every], names, rotation=0 if upright else 90, **_literal(names)
    )


def _drawable(label: object) -> str:
    """A label as short text, with a character that no installed font has spelled as its code."""
    text = "".join(char if _font_with(char) else escaped(char) for char in printable(label))
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _literal(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties under which `$` is a dollar sign and every script has its font."""
    fonts = {font for text in texts for char in text if (font := _font_with(char))}
    families = [*rcParams["font.family"], *sorted(fonts, key=lambda font: font != "DejaVu Sans")]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def _font_with(char: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != "DejaVu Sans")
    for font in fonts:
        plain = (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
        if plain and font_manager.get_font(font.fname).get_char_index(ord(char)):
            return font.name
    return None
