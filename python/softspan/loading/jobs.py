"""Decoding files in threads, keeping only what each frame is reduced to."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import groupby
from threading import Event
from time import monotonic

import numpy as np

from softspan.loading import pixels
from softspan.loading.companions import Source
from softspan.loading.media import Request
from softspan.loading.pixels import Array
from softspan.loading.video import VideoFile

Progress = Callable[[str, float], object]

_REPORT_SECONDS = 0.1


@dataclass
class Job:
    """Consecutive files of one set, which one thread decodes."""

    sources: Sequence[Source]
    request: Request
    reduce: Callable[[Array], Array]
    stacks: list[Array] = field(default_factory=list)
    times: list[float | None] = field(default_factory=list)

    def expected_frames(self) -> int:
        files = (source.file for source in self.sources)
        return sum(
            file.header().frames // self.request.step + 1 if isinstance(file, VideoFile) else 1
            for file in files
        )

    def run(self, stop: Event) -> None:
        frames = (frame for source in self.sources for frame in self._reduced(source, stop))
        for (dtype, shape), alike in groupby(frames, lambda frame: (frame.dtype, frame.shape)):
            # Grown in place: a list of frames and its stacked copy would double the peak memory.
            self.stacks.append(np.fromiter(alike, np.dtype((dtype, shape))))

    def take(self) -> list[Array]:
        stacks, self.stacks = self.stacks, []
        return stacks

    def _reduced(self, source: Source, stop: Event) -> Iterator[Array]:
        mask = next(source.mask.frames(Request())).values if source.mask else None
        for values, time in source.file.frames(self.request):
            if stop.is_set():
                return
            try:
                reduced = self.reduce(values if mask is None else pixels.masked(values, mask))
            except ValueError as error:
                cause = str(error).removeprefix("frame 0: ")
                raise ValueError(f"{source.file.path}: {cause}") from error
            self.times.append(time)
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
        # Taken in order, so that of two broken files it is always the first that is named.
        for future in futures:
            while progress and not future.done():
                if monotonic() >= next_report:
                    progress("reading", min(sum(len(job.times) for job in jobs) / total, 0.99))
                    next_report = monotonic() + _REPORT_SECONDS
                wait([future], timeout=_REPORT_SECONDS)
            future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    if progress:
        progress("reading", 1.0)
