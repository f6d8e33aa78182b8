"""Reading sets the way that a model needs them, and naming them in errors."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from softspan import ImageFeatures, InputError
from softspan._text import as_label
from softspan.cli.console import note, progress_bars
from softspan.cli.options import make_features
from softspan.cli.tables import as_loaded, holds_images
from softspan.loading.layout import SetFiles, with_companions
from softspan.loading.reader import LoadedSet, holds_vectors, read_sets
from softspan.tables import Table

MASKS_NOTE = {"masks": "applied"}


class TrainingSets(NamedTuple):
    sets: list[LoadedSet]
    features: ImageFeatures | None


def read_for_training(
    found: Sequence[SetFiles],
    kind: str | None,
    size: int | None,
    masks: bool,
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    sketches: bool = False,
) -> TrainingSets:
    features = make_features(kind, size, holds_vectors(found))
    with progress_bars() as progress:
        loaded = read_sets(
            found,
            features,
            masks=masks,
            step=step,
            skip_unreadable=skip_unreadable,
            sketches=sketches,
            n_jobs=jobs,
            progress=progress,
        )
    return TrainingSets(loaded, features)


def table_for_training(
    tables: Sequence[tuple[Path, Table]], kind: str | None, size: int | None, masks: bool
) -> TrainingSets:
    path, first = tables[0]
    if masks:
        raise ValueError(f"{path}: is a table, which has no masks; leave out --masks")
    features = make_features(kind, size, not holds_images(first))
    return TrainingSets([one for table in tables for one in as_loaded(*table)], features)


def mention_unused_masks(found: Sequence[SetFiles], masks: bool) -> None:
    if not masks and any(source.mask for one in found for source in one.sources):
        note("Masks were found and not used; --masks applies them.")


def uses_masks(model: Any) -> bool:
    return bool(MASKS_NOTE.items() <= model.notes_.items())


def read_for_model(
    model: Any, found: Sequence[SetFiles], masks: bool | None, step: int, skip_unreadable: bool
) -> list[LoadedSet]:
    if masks is None and (masks := uses_masks(model)):
        for source in (source for one in found for source in with_companions(one).sources):
            if source.mask is None:
                raise ValueError(
                    f"{source.file.path}: has no mask, and the model was trained with masks; "
                    "add --no-masks if the background is black already"
                )
    shape = None
    if model.features is None and not holds_vectors(found):
        shape = model.frame_shape_
        if len(shape) < 2:
            raise ValueError(f"{found[0].path}: holds images, but the model takes vectors (.npy)")
        if shape[2:] not in ((), (1,), (3,)):
            raise ValueError(
                f"the model takes frames of shape {shape}, but images are read as grey or RGB; "
                "pass it arrays in Python"
            )
    with progress_bars() as progress:
        return read_sets(
            found,
            model.features,
            masks=bool(masks),
            step=step,
            shape=shape,
            skip_unreadable=skip_unreadable,
            n_jobs=model.n_jobs,
            progress=progress,
        )


def labels_by_name(model: Any) -> dict[str, Any]:
    """A model trained in Python may hold NFD text, or numbers: "3" and "3.0" both name 3.0."""
    labels = model.classes_.tolist()
    whole = {str(int(label)): label for label in labels if not isinstance(label, str)}
    return whole | {as_label(str(label)): label for label in labels}


def labels_for_model(model: Any, names: Sequence[str]) -> list[Any]:
    """The names as the model spells them."""
    known = labels_by_name(model)
    labels = []
    for name in map(as_label, names):
        if name in known or isinstance(model.classes_[0], str):
            labels.append(known.get(name, name))
        elif whole := re.fullmatch(r"(-?\d+)(?:\.0*)?", name):
            labels.append(int(whole[1]))
        else:
            raise ValueError(f"the model's labels are integers, and '{name}' is not one")
    return labels


@contextmanager
def naming(paths: Sequence[object]) -> Iterator[None]:
    """Replaces the index by which the core names a set with the set's path."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, InputError) and error.set is not None:
            frame = "" if error.frame is None else f", frame {error.frame}:"
            raise ValueError(f"{paths[error.set]}{frame} {error.cause}") from error
        if len(paths) == 1:
            raise ValueError(f"{paths[0]}: {error}") from error
        raise
