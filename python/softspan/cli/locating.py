"""Where `softspan predict` finds each object: its box in the user's file, and pictures of it."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

from softspan import Match
from softspan._text import as_label
from softspan.loading.pixels import Array
from softspan.loading.shots import Shot

_LONGEST_STEM = 50  # characters, of up to 4 bytes
_drawing = Lock()  # matplotlib is not safe in threads


def box_in_file(match: Match, last: Shot) -> list[int] | None:
    """From the pixels of the frame as it was decoded to those of the upright file."""
    size = last.source and last.source.file.header().size
    if match.box is None or not size:
        return None
    x, y, width, height = match.box
    down, across = size[0] / last.frame.shape[0], size[1] / last.frame.shape[1]
    left, top = round(x * across), round(y * down)
    return [left, top, round((x + width) * across) - left, round((y + height) * down) - top]


class Gallery:
    """The folder of `--show`. No file that is there already is replaced."""

    def __init__(self, folder: Path, inputs: Sequence[str]) -> None:
        from softspan import plot  # needs matplotlib, which is better missed now

        for read in map(Path, inputs):
            if read.is_dir() and folder.resolve().is_relative_to(read.resolve()):
                raise ValueError(f"{folder}: is inside {read}, where it would be taken for data")
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder}: is a file; --show takes a folder")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._located = folder, plot.located

    def draw(self, model: Any, shown: Path, shots: Sequence[Shot], rows: Array) -> Path:
        with _drawing:
            figure = self._located(model, [shot.frame for shot in shots], rows=rows)
            path = self._new_file(shown)
            figure.savefig(path, dpi=120)
        return path

    def _new_file(self, shown: Path) -> Path:
        name = as_label("-".join(shown.resolve().parts[-2:]))
        stem = re.sub(r"[^\w-]+", "_", name)[-_LONGEST_STEM:].strip("_-") or "set"
        for number in count(1):
            path = self._folder / (f"{stem}-{number}.png" if number > 1 else f"{stem}.png")
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
            break
        return path
