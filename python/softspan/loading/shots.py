"""A file's frames together with their masks and depth maps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from softspan._errors import InputError
from softspan.loading import pixels
from softspan.loading.companions import Source
from softspan.loading.media import Findings, Request, UnreadableFileError
from softspan.loading.pixels import Array


class Shot(NamedTuple):
    """The mask and the depth map have the frame's size."""

    frame: Array
    mask: Array | None = None
    depth: Array | None = None
    source: Source | None = None

    def shown(self) -> Array:
        return self.frame if self.mask is None else pixels.masked(self.frame, self.mask)

    def turned(self, quarters: int) -> "Shot":
        frame, mask, depth = (None if one is None else np.rot90(one, quarters) for one in self[:3])
        return Shot(np.asarray(frame), mask, depth, self.source)


def shots(
    source: Source, request: Request, findings: Findings, shrink: bool = False
) -> Iterator[Callable[[], Shot]]:
    """A call for each frame, so that one that is passed over costs as little as may be.

    With `shrink`, frames go all the way down to the request's least side.
    """
    mask = cache(source.mask.first_frame) if source.mask else None
    depths = source.depth.deferred_frames(request, Findings()) if source.depth else None

    def shot(values: Callable[[], Array], depth: Callable[[], Array] | None) -> Shot:
        frame = values()
        with naming_file(source.file.path):
            if depths and not depth:
                raise ValueError("it has more frames than depth maps")
            if shrink and request.least_side:
                frame = pixels.shrunk(frame, request.least_side)
            return Shot(
                frame,
                pixels.mask_for(frame, mask()) if mask else None,
                pixels.resized(depth(), (frame.shape[0], frame.shape[1])) if depth else None,
                source,
            )

    for values in source.file.deferred_frames(request, findings):
        yield partial(shot, values, next(depths, None) if depths else None)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """For a file that can be read but does not suit, which is never skipped."""
    try:
        yield
    except UnreadableFileError:
        raise
    except ValueError as error:
        cause = error.cause if isinstance(error, InputError) else error
        raise ValueError(f"{path}: {cause}") from error
