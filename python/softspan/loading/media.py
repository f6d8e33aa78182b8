"""What the decoders of images, videos and arrays have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from softspan.loading.pixels import Array, Size


class Header(NamedTuple):
    frames: int  # an estimate for a video; 0 if it does not say
    size: Size | None  # upright; None for vectors


class Frame(NamedTuple):
    values: Array
    time: float | None = None  # seconds into a video


@dataclass(frozen=True)
class Request:
    step: int = 1
    least_side: int | None = None  # a decoder may shrink frames this far, where that saves time
    threads: int = 1


@dataclass(frozen=True)
class MediaFile(ABC):
    path: Path

    @abstractmethod
    def header(self) -> Header: ...

    @abstractmethod
    def frames(self, request: Request) -> Iterator[Frame]: ...

    @abstractmethod
    def is_sequence(self) -> bool:
        """Whether the file is a set by itself, and not one frame."""

    def holds_vectors(self) -> bool:
        return False


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong: decoders raise all kinds of errors on damaged ones."""
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename is not None:
            raise
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"{path}: cannot be read: {cause}") from error
