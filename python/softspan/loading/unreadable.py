"""Files that cannot be read: what they hold instead, and naming all of them in one run."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from softspan._text import printable
from softspan.loading.media import MediaFile, UnreadableFileError

Answer = TypeVar("Answer")

SOUND_ADVICE = "save its features, such as MFCCs, as a .npy file"
_HEAD_BYTES = 256
# By the file's first bytes; the first match counts.
_CONTENTS = {
    rb"\Z": "it is empty",
    rb"\0+\Z": "it starts with nothing but zeros, as an unfinished copy does",
    rb"version https://git-lfs": "it is a Git LFS pointer; run git lfs pull",
    rb"#EXTM3U|ffconcat|.*<MPD": "it is a playlist, and the files that it lists are not read",
    rb".*<svg": "it is an SVG drawing; export it as PNG",
    rb"(?i)\W*<(!doctype html|html)": "it is a web page, as a failed download leaves",
    rb"RIFF....WAVE|FORM....AIF|fLaC|ID3|#!AMR|caff|....ftypM4A|OggS.*(vorbis|OpusHead)"
    rb"|\xff[\xf1-\xf3\xf9-\xfb]": f"it is a sound file; {SOUND_ADVICE}",
    rb"%PDF": "it is a PDF document",
    rb"PK\x03\x04": "it is a zip archive or an .npz file",
    rb"8BPS": "it is a Photoshop document; export it as PNG",
    rb"\x76\x2f\x31\x01|#\?RADIANCE": "it is an OpenEXR or Radiance image; export it as TIFF",
    rb"\0\0[\1\2]\0[^\0]\0|icns|qoif|DDS |.{128}DICM": "its format is not read; export it as PNG",
    rb"P[F7]\s": "it is a colour PFM or a PAM image, which is not read; export it as TIFF",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "it is JPEG XL, which Pillow lacks; export it as JPEG",
    rb"[\t\n\r -~]{8,}\Z": "it is text",
}
_VIDEO = rb"....ftyp(qt  |isom|mp4|M4V|3gp)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01"


class UnreadableFilesError(ValueError):
    """Every file that a run could not read; each of `faults` names one and its cause."""

    def __init__(self, faults: Sequence[str], can_be_skipped: bool = True) -> None:
        super().__init__(faults)
        self.faults, self._can_be_skipped = faults, can_be_skipped

    def lines(self, option: str) -> list[str]:
        offer = f" ({option} goes on without such files)" if self._can_be_skipped else ""
        if len(self.faults) == 1:
            return [printable(self.faults[0]) + offer]
        heading = f"{len(self.faults)} files cannot be read{offer}:"
        return [heading, *(f"  {printable(fault)}" for fault in self.faults)]

    def __str__(self) -> str:
        return "\n".join(self.lines("skip_unreadable=True"))


def warn(message: str) -> None:
    warnings.warn(printable(message), stacklevel=2)


def ask_readable(
    files: Iterable[MediaFile], question: Callable[[MediaFile], Answer]
) -> Iterator[Answer]:
    """The answers of the files that give one. The others are named together once decoding ends."""
    for file in files:
        with suppress(UnreadableFileError):
            yield question(file)


def starts_with(path: Path, pattern: bytes) -> bool:
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL))


def other_content(path: Path) -> str | None:
    """What a file holds, if its decoder refused it for being something else altogether."""
    return next((cause for start, cause in _CONTENTS.items() if starts_with(path, start)), None)


def why_no_image(path: Path) -> str:
    if starts_with(path, _VIDEO):
        return "it is a video; give it the extension .mp4"
    if starts_with(path, rb"\xff\xd8\xff"):
        return "it is a JPEG that is damaged or has more than 8 bits; export it as PNG"
    return other_content(path) or "it is damaged, or is no image of a format that is read"
