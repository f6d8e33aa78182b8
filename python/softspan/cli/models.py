"""Opening and saving the model file."""

import os
from pathlib import Path
from typing import Any

import softspan
from softspan.cli.console import counted, say


def open_model(path: Path, jobs: int | None = None) -> Any:
    if path.is_dir():
        raise ValueError(f"{path}: is a folder, not a model; the model file comes first")
    try:
        return softspan.load(path).set_params(n_jobs=jobs)
    except softspan.FormatError as error:
        raise ValueError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error


def check_writable(path: Path) -> None:
    """Fails now, and not after the training."""
    from softspan.loading.layout import DECODERS

    if path.suffix.lower() in DECODERS and path.exists():
        raise ValueError(f"{path}: is an image, video or array, which a model must not replace")
    if path.is_dir():
        raise ValueError(f"{path}: is a folder; name the model file to write")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.resolve().parent, os.W_OK):
        raise ValueError(f"{path}: its folder may not be written to")


def save_model(model: Any, path: Path) -> None:
    model.save(path)
    classes, sets = counted(len(model.classes_), "class"), counted(len(model.labels_), "set")
    say(f"Saved {path}: {type(model).__name__} with {classes} and {sets}.")
