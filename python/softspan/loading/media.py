"""What the decoders of images, videos and arrays have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from softspan.loading.pixels import Array, Size


class Header(NamedTuple):
    frames: int  # an estimate for a video; 0 if it does not say
    size: Size | None  # upright; None for vectors
    is_grey: bool = False  # False if that cannot be told without decoding


@dataclass(frozen=True)
class Request:
    step: int = 1
    least_side: int | None = None  # a decoder may shrink frames this far, where that saves time
    threads: int = 1


@dataclass
class Findings:
    """What is known of a file only once it has been read to its end."""

    times: list[float] | None = None  # of the video frames that were asked for, in seconds
    loss: str | None = None


class UnreadableFileError(ValueError):
    """Its message names the file and the cause."""


@dataclass(frozen=True)
class MediaFile(ABC):
    path: Path

    @abstractmethod
    def header(self) -> Header: ...

    @abstractmethod
    def frames(self, request: Request, findings: Findings) -> Iterator[Array]: ...

    @abstractmethod
    def is_sequence(self) -> bool:
        """Whether the file is a set by itself, and not one frame."""

    def holds_vectors(self) -> bool:
        return False

    def deferred_frames(
        self, request: Request, findings: Findings
    ) -> Iterator[Callable[[], Array]]:
        """A call that gives each frame. A decoder may leave some of its work until then."""
        return (partial(np.asarray, frame) for frame in self.frames(request, findings))

    def first_frame(self, least_side: int | None = None) -> Array:
        return next(self.frames(Request(least_side=least_side), Findings()))


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong: decoders raise all kinds of errors on damaged ones."""
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableFileError(f"{path}: cannot be read: {cause}") from error
