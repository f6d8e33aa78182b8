"""Opening and saving the model file."""

import os
import re
from pathlib import Path
from typing import Any

import softspan
from softspan.cli.console import counted, say

_HEADER_BYTES = 1 << 24
_MODEL_HEADER = re.compile(rb'.{4}\0{4}\{.*?"format"\s*:\s*"softspan"', re.DOTALL)


def open_model(path: Path, jobs: int | None = None) -> Any:
    if path.is_dir():
        raise ValueError(f"{path}: is a folder, not a model; the model file comes first")
    try:
        return softspan.load(path).set_params(n_jobs=jobs)
    except softspan.FormatError as error:
        raise ValueError(f"{path}: {error}") from error


def check_writable(path: Path) -> None:
    """Fails now, and not after the training."""
    if path.is_dir():
        raise ValueError(f"{path}: is a folder; name the model file to write")
    if path.exists() and not _may_be_replaced(path):
        raise ValueError(f"{path}: is not a model, so a model must not replace it; name another")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.resolve().parent, os.W_OK):
        raise ValueError(f"{path}: its folder may not be written to")


def _may_be_replaced(path: Path) -> bool:
    """An empty file, as mktemp leaves, or a model, even a damaged or newer one."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES)
    return not head or bool(_MODEL_HEADER.match(head))


def save_model(model: Any, path: Path) -> None:
    model.save(path)
    classes, sets = counted(len(model.classes_), "class"), counted(len(model.labels_), "set")
    say(f"Saved {path}: {type(model).__name__} with {classes} and {sets}.")
