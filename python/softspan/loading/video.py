"""Videos, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from softspan.loading import hdr
from softspan.loading.media import Findings, Header, MediaFile, Request, blaming
from softspan.loading.orientation import UNTURNED, upright, upright_size
from softspan.loading.pixels import Array
from softspan.loading.transparency import flattened
from softspan.loading.unreadable import SOUND_ADVICE, other_content, starts_with

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

    from softspan.loading.playback import Playback

SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".3gp"),
    *(".mpg", ".mpeg", ".m2v", ".vob", ".ts", ".mts", ".m2t", ".m2ts", ".y4m"),
    *(".3g2", ".asf", ".dv", ".f4v", ".mxf", ".qt", ".mjpg", ".mjpeg", ".h264", ".h265", ".hevc"),
}
# FFmpeg goes by content, and its playlist formats would open other files and addresses.
_SELF_CONTAINED_FORMATS = (
    *("mov", "matroska", "avi", "asf", "flv", "live_flv", "ogg", "mpeg", "mpegts", "mxf", "dv"),
    *("yuv4mpegpipe", "nut", "ivf", "rm", "wtv", "dhav", "gif", "apng"),
    *("mpegvideo", "m4v", "h263", "h264", "hevc", "vvc", "vc1", "av1", "obu"),
    *("mjpeg", "mpjpeg", "jpeg_pipe", "png_pipe"),
)
# WebM keeps alpha beside the picture, where FFmpeg's own decoders do not look.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


class _Opened(NamedTuple):
    stream: "VideoStream"
    playback: "Playback"
    first: "VideoFrame"
    rest: Iterator["VideoFrame"]


class VideoFile(MediaFile):
    def header(self) -> Header:
        with self._open(threads=1) as (stream, _, first, _):
            seconds = (getattr(stream.container, "duration", None) or 0) / 1e6
            frames = stream.frames or round(seconds * (stream.guessed_rate or 0))
            return Header(frames, upright_size((first.height, first.width), _turn(first)))

    def frames(self, request: Request, findings: Findings) -> Iterator[Array]:
        return (convert() for convert in self.deferred_frames(request, findings))

    def deferred_frames(
        self, request: Request, findings: Findings
    ) -> Iterator[Callable[[], Array]]:
        with self._open(request.threads) as (stream, playback, first, rest):
            from av.video.reformatter import VideoReformatter

            scaler = VideoReformatter()  # kept, since setting one up costs more than a frame
            turn, transfer = _turn(first), stream.codec_context.color_trc
            is_hdr = transfer in (hdr.PQ, hdr.HLG)
            layout = "rgb48le" if is_hdr else _layout(first)
            # Scaling would blur the holes of a depth map, and let hidden colours through.
            least_side = request.least_side if layout in ("rgb24", "rgb48le") else None

            def convert(frame: "VideoFrame") -> Array:
                shrink = max(1, min(frame.width, frame.height) // least_side) if least_side else 1
                width, height = frame.width // shrink, frame.height // shrink
                with blaming(self.path):
                    small = scaler.reformat(frame, width, height, layout, interpolation="AREA")
                    values: Array = small.to_ndarray()
                    if is_hdr:
                        values = hdr.to_ordinary_range(values, transfer)
                    return upright(flattened(np.atleast_3d(values)), turn)

            for frame in islice(chain([first], rest), 0, None, request.step):
                yield partial(convert, frame)
            findings.times, findings.loss = playback.times()[:: request.step], playback.loss()

    def is_sequence(self) -> bool:
        return True

    @contextmanager
    def _open(self, threads: int) -> Iterator[_Opened]:
        try:
            import av  # noqa: F401
        except ModuleNotFoundError as error:
            raise ImportError(f"{self.path}: reading a video needs PyAV: pip install av") from error
        from softspan.loading.playback import Playback

        with blaming(self.path), _open_container(self.path) as container:
            stream = _video_track(container)
            playback = Playback(stream, _decoder(stream, threads))
            frames = playback.frames()
            first = next(frames, None)
            if first is None:
                raise ValueError("none of its frames can be decoded")
            yield _Opened(stream, playback, first, frames)


def _open_container(path: Path) -> "InputContainer":
    import av

    limits = {"protocol_whitelist": "file", "format_whitelist": ",".join(_SELF_CONTAINED_FORMATS)}
    settings: dict[str, Any] = {"container_options": limits}
    if int(av.__version__.partition(".")[0]) < 19:  # until then a tag that is not UTF-8 raised
        settings["metadata_errors"] = "ignore"
    try:
        # Absolute, or FFmpeg would take a name such as "take:1.mp4" for an address.
        container: InputContainer = av.open(path.absolute(), "r", **settings)
    except av.FFmpegError as error:
        if starts_with(path, rb"....ftyp"):
            cause = "its index is missing or damaged, as when a recording or a copy is cut short"
        else:
            cause = other_content(path) or "it is damaged, or is no video of a format that is read"
        raise ValueError(cause) from error
    return container


def _video_track(container: "InputContainer") -> "VideoStream":
    from av.stream import Disposition

    cover = Disposition.attached_pic
    tracks = [track for track in container.streams.video if not track.disposition & cover]
    if not tracks:
        sound = f"it is a sound file, with no video track; {SOUND_ADVICE}"
        raise ValueError(sound if container.streams.audio else "it has no video track")
    best = container.streams.best("video")
    decodable = [track for track in tracks if track.codec_context is not None]
    if not decodable:
        raise ValueError("PyAV has no decoder for its video codec; convert it to H.264")
    return next((track for track in decodable if track is best), decodable[0])


def _decoder(stream: "VideoStream", threads: int) -> Any:
    import av

    decoder: Any = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and decoder.name in _ALPHA_DECODERS:
        decoder = av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
    decoder.thread_type = "AUTO"
    decoder.thread_count = threads
    return decoder


def _layout(frame: "VideoFrame") -> str:
    """The pixel format that keeps what the frame holds."""
    stored = frame.format
    if stored.name.startswith("gray1"):  # 10 to 16 bits
        return "gray16le"
    deep = stored.components[0].bits >= 16
    if stored.has_palette or any(part.is_alpha for part in stored.components):
        return "rgba64le" if deep else "rgba"
    return "rgb48le" if deep else "rgb24"


def _turn(frame: "VideoFrame") -> Array:
    data = frame.side_data.get("DISPLAYMATRIX")
    return UNTURNED if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]
