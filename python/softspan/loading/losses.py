"""How much of a video is lost. Most demuxers pass over damage, or stop at it, without a word."""

import re
from array import array
from typing import Any

import numpy as np

_SLACK_FRAMES = 2.5  # containers round their length, and guess that of the last frame
# The most that a container puts between two packets: a number of bytes and a share of the first.
_FRAMING_BYTES = {"mpegts": 1200, "mpeg": 2400, "asf": 8000}
_USUAL_FRAMING_BYTES, _FRAMING_SHARE = 300, 0.25
_LARGEST_INDEX_SHARE = 0.1
_END_WITH_A_PACKET = ("ogg", "yuv4mpegpipe")
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


class Tally:
    """The packets of a file as they are read, to set against what it should hold."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._container = stream, stream.container
        self._format = self._container.format.name.partition(",")[0]
        self.undecoded = 0
        self.patched = 0  # frames in which the decoder hid errors
        self.is_damaged = False
        self._has_break = False
        self._ends: dict[int, float] = {}  # how far each track reaches, in seconds
        self._positions, self._sizes = array("q"), array("q")
        self._last_placed: dict[int, int] = {}  # of each track, as an index into those

    def add(self, packet: Any) -> None:
        track = packet.stream_index
        self._has_break |= packet.is_corrupt
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = float((stamp + (packet.duration or 0)) * packet.time_base)
            self._ends[track] = max(end, self._ends.get(track, end))
        if packet.pos is not None:
            self._last_placed[track] = len(self._sizes)
            self._positions.append(packet.pos)
            self._sizes.append(packet.size)
        elif track in self._last_placed:  # it shares a block with the one before
            self._sizes[self._last_placed[track]] += packet.size

    def loss(self, times: list[float], interval: float) -> str | None:
        """Given the times of the frames that were decoded, and the track's nominal interval."""
        steps = np.diff(times) if times[-1] > times[0] else np.array([interval])
        is_pause = steps > 1.5 * np.percentile(steps, 80)
        interval = float(steps[~is_pause].mean()) or interval
        skipped_bytes, unread_share = self._unread_bytes()
        is_damaged = bool(self.is_damaged or self.undecoded or self.patched)

        stated = self._missing_at_end(max(_SLACK_FRAMES * interval, steps.max()))
        lost = (stated or 0) / interval
        if not stated and (
            self._format in _END_WITH_A_PACKET
            or (is_damaged and unread_share > _LARGEST_INDEX_SHARE)
        ):
            lost = np.ceil(len(times) * unread_share / (1 - unread_share))
        # A pause is ordinary where the frame rate varies, so it counts only beside other signs.
        if is_damaged or skipped_bytes or self._has_break:
            lost += np.sum(steps[is_pause] / interval - 1)
        lost, read = max(round(lost), self.undecoded), len(times)

        parts = []
        if lost:
            parts.append(f"about {lost} of {read + lost} frames ({lost * interval:.1f} s) are lost")
        if self.patched:
            parts.append(f"{self.patched} of the {read} frames read show errors")
        if stated is None and (parts or self._ends_in_mid_packet()):
            parts.append(f"{read} frames were read, but it does not say how many it had")
        return f"is cut short or damaged: {'; '.join(parts)}" if parts else None

    def _missing_at_end(self, slack: float) -> float | None:
        """In seconds; None if the file states no length."""
        stream = self._stream
        own = reached = self._ends.get(stream.index, 0)
        if self._format == "avi":  # FFmpeg fits its duration to what is left of the file
            # One that was written to a pipe holds a huge placeholder.
            promised = stream.frames * stream.time_base if stream.frames < 2**30 else 0
        elif self._format == "matroska" and stream.duration:  # a guess from the bit rate
            return None
        elif self._format == "mov":
            promised = ((stream.start_time or 0) + (stream.duration or 0)) * stream.time_base
        elif self._format in ("matroska", "flv", "asf", "mxf"):
            promised = (self._container.duration or 0) / 1e6
            reached = max(self._ends.values(), default=0)  # the sound may outlast the picture
        else:
            return None
        if promised - reached <= slack:
            return 0 if promised else None
        if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
            return max(float(min(seconds, promised) - own), 0)
        return float(promised - reached)

    def _unread_bytes(self) -> tuple[bool, float]:
        """Whether no packet holds some bytes in mid-file, and the file's share after the last."""
        if not self._positions:
            return False, 0
        starts, blocks = np.unique(self._positions, return_inverse=True)
        sizes = np.bincount(blocks, self._sizes)
        framing = _FRAMING_BYTES.get(self._format, _USUAL_FRAMING_BYTES) + _FRAMING_SHARE * sizes
        total = max(self._container.size, starts[-1] + 1)
        spare = np.diff(starts, append=total) - sizes
        # These keep indexes and padding among their packets, and show damage in other ways.
        skipped = self._format not in ("mov", "avi") and bool((spare > framing)[:-1].any())
        return skipped, float(spare[-1] / total) if spare[-1] > framing[-1] else 0

    def _ends_in_mid_packet(self) -> bool:
        size = self._container.size
        return self._format == "mpegts" and all(size % n for n in _TRANSPORT_PACKET_BYTES)
