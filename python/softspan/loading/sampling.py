"""Reading a few evenly spread frames of a set, in memory that does not grow with its length."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from softspan._errors import InputError
from softspan.loading.companions import Source
from softspan.loading.describing import Describer
from softspan.loading.jobs import Reading
from softspan.loading.media import Findings, Request, UnreadableFileError
from softspan.loading.pixels import Array
from softspan.loading.shots import Shot, naming_file, shots
from softspan.loading.unreadable import ask_readable
from softspan.loading.workers import Monitor

_FRAMES_A_THREAD = 4  # between two looks at whether the job has been stopped


class Sample:
    """The first and last of the frames that are offered, and evenly spread ones between.

    `expected` may be wrong: whenever the sample overflows, every other frame is dropped.
    """

    def __init__(self, most: int, expected: int) -> None:
        self.shots: list[Shot] = []
        self._most = max(most, 2)
        self._stride = max((expected - 1) / (self._most - 1), 1)
        self._offered, self._due = 0, 0.0
        self._last: Callable[[], Shot] | None = None

    def offer(self, take: Callable[[], Shot]) -> None:
        self._offered += 1
        self._last = None
        if self._offered - 1 < round(self._due):
            self._last = take
            return
        self.shots.append(take())  # if that fails, the next frame is due in its place
        if len(self.shots) > self._most:
            del self.shots[-2::-2]
            self._stride *= 2
        self._due += self._stride

    def finish(self) -> None:
        if self._last:
            self.shots[self._most - 1 :] = [self._last()]

    def drop(self, source: Source) -> None:
        self.shots = [shot for shot in self.shots if shot.source is not source]
        self._last = None


@dataclass(frozen=True)
class SampleJob:
    """A whole set, for a network's patches. Stills that are passed over are not decoded."""

    path: Path
    sources: Sequence[Source]
    request: Request
    describer: Describer
    threads: int = 1
    sketch: bool = False

    def expected_frames(self) -> int:
        return min(sum(map(self._length, self.sources)), self.describer.frames_held)

    def run(self, monitor: Monitor) -> Reading:
        reading = Reading()
        held = self._sample(reading, monitor)
        if not held:
            return reading
        for shot in held:
            reading.note_frame(shot, self.sketch)
        for run in np.array_split(range(len(held)), min(self.describer.runs, len(held))):
            reading.stacks.append(self._rows([held[i] for i in run], monitor))
        if self.describer.answer:
            with naming_file(self.path):
                rows = np.concatenate(reading.take())
                reading.answer = self.describer.answer(self.path, held, rows)
            reading.stacks = [np.empty((len(held), 0), np.float32)]
        return reading

    def _length(self, source: Source) -> int:
        answers = ask_readable(
            [source.file], lambda file: file.header().frames if file.is_sequence() else 1
        )
        return -(-next(answers, 1) // self.request.step)

    def _sample(self, reading: Reading, monitor: Monitor) -> list[Shot]:
        lengths = list(map(self._length, self.sources))
        sample = Sample(self.describer.frames_held, sum(lengths))
        for source in self.sources:
            findings = Findings()
            try:
                for take in self._offers(source, findings):
                    monitor.advance(0)
                    sample.offer(take)
            except UnreadableFileError as error:
                reading.faults.append(str(error))
                sample.drop(source)
            reading.note_file(source, findings)
        try:
            sample.finish()
        except UnreadableFileError as error:
            reading.faults.append(str(error))
        return sample.shots

    def _offers(self, source: Source, findings: Findings) -> Iterator[Callable[[], Shot]]:
        takes = shots(source, self.request, findings, shrink=True)
        return takes if source.file.is_sequence() else iter([lambda: _only(takes)])

    def _rows(self, held: list[Shot], monitor: Monitor) -> Array:
        at_once = len(held) if self.describer.teaching else _FRAMES_A_THREAD * self.threads
        rows = []
        for first in range(0, len(held), at_once):
            batch = held[first : first + at_once]
            with self._naming(batch):
                rows.append(self.describer.rows(batch, self.threads))
            monitor.advance(len(batch))
        return np.concatenate(rows)

    @contextmanager
    def _naming(self, batch: list[Shot]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            frame = None if self.describer.teaching else error.frame  # which skips and turns some
            source = None if frame is None else batch[frame].source
            with naming_file(source.file.path if source else self.path):
                raise


def _only(takes: Iterator[Callable[[], Shot]]) -> Shot:
    return next(takes)()
