"""Videos, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from PIL import Image

from softspan.loading.media import Frame, Header, MediaFile, Request, blaming
from softspan.loading.pixels import Array, over_black

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream

SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".3gp"),
    *(".mpg", ".mpeg", ".m2v", ".vob", ".ts", ".mts", ".m2t", ".m2ts", ".y4m"),
    *(".3g2", ".asf", ".dv", ".f4v", ".mxf", ".qt", ".mjpg", ".mjpeg", ".h264", ".h265", ".hevc"),
}
# WebM keeps alpha beside the picture, where FFmpeg's own decoders do not look.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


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
            elif first.format.has_palette or any(part.is_alpha for part in first.format.components):
                layout, least_side = "rgba", None  # scaling would let hidden colours through
            for frame in islice(chain([first], rest), 0, None, request.step):
                shrink = max(1, min(frame.width, frame.height) // least_side) if least_side else 1
                width, height = frame.width // shrink, frame.height // shrink
                small = scaler.reformat(frame, width, height, layout, interpolation="AREA")
                time = None if frame.time is None else frame.time - (first.time or 0)
                values = small.to_ndarray()
                if layout == "rgba":
                    values = over_black(Image.fromarray(values))
                yield Frame(_upright(values, matrix), time)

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
        # A file that is really a playlist must not make FFmpeg fetch anything.
        settings: dict[str, Any] = {"options": {"protocol_whitelist": "file"}}
        if int(av.__version__.partition(".")[0]) < 19:  # until then a tag that is not UTF-8 raised
            settings["metadata_errors"] = "ignore"
        # Absolute, or FFmpeg would take a name such as "take:1.mp4" for an address.
        with blaming(self.path), av.open(self.path.absolute(), **settings) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise ValueError("it has no video track")
            decoder = stream.codec_context
            tags = {name.lower(): value for name, value in stream.metadata.items()}
            if tags.get("alpha_mode") == "1" and decoder.name in _ALPHA_DECODERS:
                created = av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
                decoder = cast("av.VideoCodecContext", created)
            decoder.thread_type = "AUTO"
            decoder.thread_count = threads
            frames = (
                frame for packet in container.demux(stream) for frame in decoder.decode(packet)
            )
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
