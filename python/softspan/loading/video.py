"""Videos, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from softspan.loading.media import Frame, Header, MediaFile, Request, blaming
from softspan.loading.pixels import Array

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream

SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".3gp"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".y4m"),
}


class VideoFile(MediaFile):
    def header(self) -> Header:
        with self._open(threads=1) as (stream, first, _):
            seconds = (getattr(stream.container, "duration", None) or 0) / 1e6
            frames = stream.frames or round(seconds * (stream.guessed_rate or 0))
            blank = np.empty((first.height, first.width, 0))
            height, width, _ = _upright(blank, _display_matrix(first)).shape
            return Header(frames, (height, width))

    def frames(self, request: Request) -> Iterator[Frame]:
        with self._open(request.threads) as (_, first, rest):
            from av.video.reformatter import VideoReformatter

            scaler = VideoReformatter()  # kept, since setting one up costs more than a frame
            matrix = _display_matrix(first)
            layout, least_side = "rgb24", request.least_side
            if first.format.name.startswith("gray1"):  # 10 to 16 bits; scaling would blur holes
                layout, least_side = "gray16le", None
            for frame in islice(chain([first], rest), 0, None, request.step):
                shrink = max(1, min(frame.width, frame.height) // least_side) if least_side else 1
                width, height = frame.width // shrink, frame.height // shrink
                small = scaler.reformat(frame, width, height, layout, interpolation="AREA")
                time = None if frame.time is None else frame.time - (first.time or 0)
                yield Frame(_upright(small.to_ndarray(), matrix), time)

    def is_sequence(self) -> bool:
        return True

    @contextmanager
    def _open(
        self, threads: int
    ) -> Iterator[tuple["VideoStream", "VideoFrame", Iterator["VideoFrame"]]]:
        try:
            import av
        except ModuleNotFoundError as error:
            raise ImportError(f"{self.path}: reading a video needs PyAV: pip install av") from error
        # Absolute, or FFmpeg would take a name such as "take:1.mp4" for an address.
        name = str(self.path.absolute())
        with blaming(self.path), av.open(name, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise ValueError("it has no video track")
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = threads
            frames = container.decode(stream)
            first = next(frames, None)
            if first is None:
                raise ValueError("it has no frames")
            yield stream, first, frames


def _display_matrix(frame: "VideoFrame") -> Array:
    """M, such that a player shows the stored point (x, y) at (x, y) M."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]


def _upright(values: Array, matrix: Array) -> Array:
    (a, b), (c, d) = matrix
    if abs(b) > abs(a):
        values, a, d = values.swapaxes(0, 1), c, b
    return values[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
