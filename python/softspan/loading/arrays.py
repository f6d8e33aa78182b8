"""NumPy's .npy files: one vector, (frames, length), or (frames, height, width[, channels])."""

from collections.abc import Iterator

import numpy as np

from softspan.loading.media import Frame, Header, MediaFile, Request, blaming
from softspan.loading.pixels import Array, over_black

SUFFIXES = {".npy"}


class ArrayFile(MediaFile):
    def header(self) -> Header:
        array = np.atleast_2d(self._open())
        return Header(len(array), None if array.ndim == 2 else (array.shape[1], array.shape[2]))

    def frames(self, request: Request) -> Iterator[Frame]:
        array = np.atleast_2d(self._open())
        dtype = array.dtype.newbyteorder("=")
        if dtype not in (np.uint8, np.uint16, np.float32, np.float64):
            dtype = np.result_type(dtype, np.float32)
        for stored in array[:: request.step]:
            values = np.array(stored, dtype)
            if values.ndim == 3 and values.shape[2] != 3:
                values = values[..., 0] if values.shape[2] == 1 else over_black(values)
            yield Frame(values)

    def is_sequence(self) -> bool:
        return self._open().ndim > 1

    def holds_vectors(self) -> bool:
        return self._open().ndim <= 2

    def _open(self) -> Array:
        with blaming(self.path):
            array = np.asarray(np.lib.format.open_memmap(self.path, mode="r"))  # never unpickles
            if array.dtype.kind not in "buif":
                raise ValueError(f"it holds {array.dtype}, not real numbers")
            if not array.size or not 1 <= array.ndim <= 4 or array.shape[3:] > (4,):
                raise ValueError(
                    f"its shape is {array.shape}, not (frames, length) or "
                    "(frames, height, width[, channels])"
                )
            return array
