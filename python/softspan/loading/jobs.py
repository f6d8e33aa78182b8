"""Decoding files in threads, keeping only what each frame is reduced to."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import groupby
from threading import Event
from time import monotonic

import numpy as np

from softspan._errors import InputError
from softspan.loading import pixels
from softspan.loading.companions import Source
from softspan.loading.media import Findings, Request, UnreadableFileError
from softspan.loading.pixels import Array
from softspan.loading.unreadable import ask_readable
from softspan.loading.video import VideoFile

Progress = Callable[[str, float], object]

_REPORT_SECONDS = 0.1


@dataclass
class Job:
    """Consecutive files of one set, which one thread decodes."""

    sources: Sequence[Source]
    request: Request
    reduce: Callable[[Array], Array]
    sketch: Callable[[Array], Array] | None = None  # a second reduction, of one length
    stacks: list[Array] = field(default_factory=list)
    sketches: list[Array] = field(default_factory=list)
    frames_done: int = 0
    times: list[float] | None = None  # of the last file
    losses: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def expected_frames(self) -> int:
        videos = [source.file for source in self.sources if isinstance(source.file, VideoFile)]
        filmed = sum(ask_readable(videos, lambda video: video.header().frames))
        return len(self.sources) + filmed // self.request.step

    def run(self, stop: Event) -> None:
        for source in self.sources:
            findings, sketched = Findings(), len(self.sketches)
            frames = self._reduced(source, findings, stop)
            try:
                # Grown in place: a list of frames and its stacked copy would double the peak.
                self.stacks += [
                    np.fromiter(alike, np.dtype(form))
                    for form, alike in groupby(frames, lambda frame: (frame.dtype, frame.shape))
                ]
            except UnreadableFileError as error:
                self.faults.append(str(error))
                del self.sketches[sketched:]
            self.times = findings.times
            if findings.loss:
                self.losses.append(f"{source.file.path}: {findings.loss}")

    def take(self) -> list[Array]:
        stacks, self.stacks = self.stacks, []
        return stacks

    def _reduced(self, source: Source, findings: Findings, stop: Event) -> Iterator[Array]:
        mask = source.mask.first_frame() if source.mask else None
        for values in source.file.frames(self.request, findings):
            if stop.is_set():
                return
            try:
                shown = values if mask is None else pixels.masked(values, mask)
                reduced = self.reduce(shown)
                if self.sketch:
                    self.sketches.append(self.sketch(shown))
            except ValueError as error:
                cause = error.cause if isinstance(error, InputError) else error
                raise ValueError(f"{source.file.path}: {cause}") from error
            self.frames_done += 1
            yield reduced


def run_jobs(jobs: list[Job], threads: int, progress: Progress | None) -> None:
    total = sum(job.expected_frames() for job in jobs) if progress else 0
    next_report = monotonic()
    stop = Event()
    pool = ThreadPoolExecutor(threads)
    try:
        try:
            futures = [pool.submit(job.run, stop) for job in jobs]
        except RuntimeError as error:
            raise MemoryError(f"cannot start {threads} threads: lower n_jobs") from error
        # Taken in order, so that of two unsuitable files it is always the first that is named.
        for future in futures:
            while progress and not future.done():
                if monotonic() >= next_report:
                    progress("reading", min(sum(job.frames_done for job in jobs) / total, 0.99))
                    next_report = monotonic() + _REPORT_SECONDS
                wait([future], timeout=_REPORT_SECONDS)
            future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    if progress:
        progress("reading", 1.0)
