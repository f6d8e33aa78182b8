"""Decoding a video track past its damage."""

from collections.abc import Iterator
from typing import Any

import av

from softspan.loading.losses import Tally
from softspan.loading.timestamps import playing_times

_USUAL_RATE = 25
_MOST_FAILED_READS = 1000  # in a row; each moves a demuxer on by up to 64 kB


class Playback:
    """One pass over a track. `times` and `loss` are known once `frames` has ended."""

    def __init__(self, stream: av.VideoStream, decoder: Any) -> None:
        self._stream, self._decoder = stream, decoder
        self._container: Any = stream.container
        self._interval = 1 / float(stream.guessed_rate or _USUAL_RATE)
        self._stamps: list[float | None] = []
        self._tally = Tally(stream)

    def frames(self) -> Iterator[av.VideoFrame]:
        tick = float(self._stream.time_base or 0)
        for packet in self._whole_packets():
            try:
                decoded = self._decoder.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                self._tally.undecoded += 1
                continue
            for frame in decoded:
                self._stamps.append(None if frame.pts is None else frame.pts * tick)
                self._tally.patched += frame.is_corrupt
                yield frame

    def times(self) -> list[float]:
        may_jump = bool(self._container.format.flags & av.format.Flags.ts_discont.value)
        return playing_times(self._stamps, self._interval, may_jump)

    def loss(self) -> str | None:
        return self._tally.loss(self.times(), self._interval)

    def _whole_packets(self) -> Iterator[Any]:
        """Without a last one that is cut off, which would take other threads' frames with it."""
        held = None
        for packet in self._packets():
            if held is not None:
                yield held
            held = packet
        if held is not None and held.is_corrupt:
            self._tally.undecoded += 1
        elif held is not None:
            yield held
        yield None  # drains the decoder

    def _packets(self) -> Iterator[Any]:
        failures = 0
        while failures < _MOST_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if packet.size:
                        failures = 0
                        self._tally.add(packet)
                        if packet.stream_index == self._stream.index:
                            yield packet
                return
            except IndexError:  # PyAV's, at the very end, if a track began in mid-file
                return
            except MemoryError:
                raise
            except av.FFmpegError:
                failures += 1
                self._tally.is_damaged = True
