"""A PNG's chunks, sorted without decoding its pixels."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from PIL.PngImagePlugin import PngStream

_SIGNATURE_BYTES = 8
_HEAD_BYTES = 8
_CHECKSUM_BYTES = 4
_SHOWN = (b"tRNS", b"acTL", b"fcTL", b"fdAT")  # of the optional chunks
_TAGS = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_ORIENTING = ("exif", "Raw profile type exif", "XML:com.adobe.xmp", "xmp")


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of each whole chunk before the last."""
    size = file.seek(0, os.SEEK_END)
    start = file.seek(_SIGNATURE_BYTES)
    while len(head := file.read(_HEAD_BYTES)) == _HEAD_BYTES:
        length, kind = struct.unpack(">I4s", head)
        end = start + _HEAD_BYTES + length + _CHECKSUM_BYTES
        if kind == b"IEND" or not kind.isalpha() or end > size:
            return
        yield kind, start, end
        start = file.seek(end)


def late_tags(file: IO[bytes]) -> dict[Any, Any]:
    """The orientation stated behind the pixels, as Pillow's `Image.info` would hold it."""
    tags: dict[Any, Any] = {}
    resume, is_late = file.tell(), False
    for kind, start, end in _chunks(file):
        is_late |= kind == b"IDAT"
        if is_late and kind in _TAGS:
            length = end - start - _HEAD_BYTES - _CHECKSUM_BYTES
            stream = PngStream(io.BytesIO(file.read(length)))
            with suppress(ValueError, SyntaxError):  # a damaged tag turns nothing
                stream.call(kind, 0, length)
            tags |= stream.im_info
    file.seek(resume)
    return {name: value for name, value in tags.items() if name in _ORIENTING}


def without_notes(png: bytes) -> bytes:
    """With only the chunks that make its pixels, since decoders limit the others' number."""
    kept, resume = [], 0
    for kind, start, end in _chunks(io.BytesIO(png)):
        if kind[:1].islower() and kind not in _SHOWN:
            kept.append(png[resume:start])
            resume = end
    return b"".join([*kept, png[resume:]])
