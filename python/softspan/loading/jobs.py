"""Decoding files, keeping only what each frame is reduced to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from softspan.loading import pixels
from softspan.loading.companions import Source
from softspan.loading.media import Findings, Request, UnreadableFileError
from softspan.loading.pixels import Array
from softspan.loading.shots import Shot, naming_file, shots
from softspan.loading.unreadable import ask_readable
from softspan.loading.video import VideoFile
from softspan.loading.workers import Monitor


@dataclass
class Reading:
    """What a job found."""

    stacks: list[Array] = field(default_factory=list)
    sketches: list[Array] = field(default_factory=list)
    looks: set[str] = field(default_factory=set)
    answer: Any = None
    times: list[float] | None = None  # of the last file
    losses: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def take(self) -> list[Array]:
        stacks, self.stacks = self.stacks, []
        return stacks

    def note_frame(self, shot: Shot, sketch: bool) -> None:
        if shot.frame.ndim == 2 and shot.frame.dtype == np.uint16:
            self.looks.add("depth")
        elif "colour" not in self.looks and pixels.has_colour(shot.frame[None, ::4, ::4]):
            self.looks.add("colour")
        if sketch:
            self.sketches.append(pixels.sketch(shot.shown()))

    def note_file(self, source: Source, findings: Findings) -> None:
        self.times = findings.times
        if findings.loss:
            self.losses.append(f"{source.file.path}: {findings.loss}")


@dataclass(frozen=True)
class FrameJob:
    """Consecutive files of one set, every frame of which is reduced as it is decoded."""

    sources: Sequence[Source]
    request: Request
    reduce: Callable[[Shot], Array]
    sketch: bool = False

    def expected_frames(self) -> int:
        videos = [source.file for source in self.sources if isinstance(source.file, VideoFile)]
        filmed = sum(ask_readable(videos, lambda video: video.header().frames))
        return len(self.sources) + filmed // self.request.step

    def run(self, monitor: Monitor) -> Reading:
        reading = Reading()
        for source in self.sources:
            findings, sketched = Findings(), len(reading.sketches)
            frames = self._reduced(source, findings, reading, monitor)
            try:
                # Grown in place: a list of frames and its stacked copy would double the peak.
                reading.stacks += [
                    np.fromiter(alike, np.dtype(form))
                    for form, alike in groupby(frames, lambda frame: (frame.dtype, frame.shape))
                ]
            except UnreadableFileError as error:
                reading.faults.append(str(error))
                del reading.sketches[sketched:]
            reading.note_file(source, findings)
        return reading

    def _reduced(
        self, source: Source, findings: Findings, reading: Reading, monitor: Monitor
    ) -> Iterator[Array]:
        for take in shots(source, self.request, findings):
            shot = take()
            with naming_file(source.file.path):
                reduced = self.reduce(shot)
                if shot.frame.ndim > 1:
                    reading.note_frame(shot, self.sketch)
            monitor.advance()
            yield reduced
