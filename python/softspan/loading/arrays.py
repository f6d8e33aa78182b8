"""NumPy's .npy files: one vector or image, or a set of either."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from softspan.loading.media import Frame, Header, MediaFile, Request, blaming
from softspan.loading.pixels import Array, cast, white

SUFFIXES = {".npy"}
_MOST_CHANNELS = 4
_PIXEL_TYPES = ("uint8", "uint16")


class ArrayFile(MediaFile):
    def header(self) -> Header:
        array = _as_set(self._open())
        return Header(len(array), None if array.ndim == 2 else (array.shape[1], array.shape[2]))

    def frames(self, request: Request) -> Iterator[Frame]:
        array = _as_set(self._open())
        dtype = array.dtype.newbyteorder("=")
        if dtype not in (np.uint8, np.uint16, np.float32, np.float64):
            dtype = np.result_type(dtype, np.float32)
        channels = array.shape[3] if array.ndim == 4 else None
        opaque = _opaque(array[..., -1], dtype) if channels in (2, 4) else None
        for stored in array[:: request.step]:
            values = np.array(stored, dtype)
            if opaque:
                values = cast(values[..., :-1] * (values[..., -1:] / np.float32(opaque)), dtype)
            yield Frame(values[..., 0] if channels in (1, 2) else values)

    def is_sequence(self) -> bool:
        return not _is_one_frame(self._open())

    def holds_vectors(self) -> bool:
        return self._open().ndim <= 2

    def _open(self) -> Array:
        with blaming(self.path):
            array = np.asarray(np.lib.format.open_memmap(self.path, mode="r"))  # never unpickles
            if array.dtype.kind not in "buif":
                raise ValueError(f"it holds {array.dtype}, not real numbers")
            if not array.size or not 1 <= array.ndim <= 4 or array.shape[3:] > (_MOST_CHANNELS,):
                raise ValueError(
                    f"its shape is {array.shape}, not (frames, length) or "
                    "(frames, height, width[, channels])"
                )
            if array.ndim == 3 and _is_one_frame(array) and array.dtype.name not in _PIXEL_TYPES:
                raise ValueError(
                    f"its shape {array.shape} is ambiguous for {array.dtype.name}; save one "
                    "image as (1, height, width, channels), and points as (frames, length)"
                )
            return array


def _is_one_frame(array: Array) -> bool:
    return array.ndim == 1 or (array.ndim == 3 and array.shape[2] <= _MOST_CHANNELS)


def _as_set(array: Array) -> Array:
    return array[None] if _is_one_frame(array) else array


def _opaque(alpha: Array, dtype: np.dtype[Any]) -> float:
    """Other types than uint8 and uint16 have no white, so the values tell which scale is in use."""
    if dtype.kind == "u":
        return white(dtype)
    peak = float(alpha.max())
    return next((scale for scale in (1, 255, 65535) if peak < 2 * scale), peak)
