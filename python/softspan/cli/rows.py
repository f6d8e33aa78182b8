"""The rows that `softspan evaluate` extracts once, for all its folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softspan._threads import thread_count
from softspan.cli.inputs import Reader, naming
from softspan.cli.validation import split_sets
from softspan.loading.describing import HELD_OUT_FRAMES, Describer, spread
from softspan.loading.layout import SetFiles
from softspan.loading.pixels import Array
from softspan.loading.reader import LoadedSet
from softspan.loading.shots import Shot


class Rows(NamedTuple):
    """The sets, and each of their parts as it is taught and as it is asked about."""

    loaded: list[LoadedSet]
    lessons: list[Array]
    queries: list[Array]
    patches: bool = False


def read_rows(
    found: Sequence[SetFiles], split: int, reader: Reader, describer: Describer | None
) -> Rows:
    teacher = describer and replace(describer, teaching=True, runs=split)
    loaded = reader.read(found, teacher, sketches=True)
    lessons = queries = _runs(loaded, split)
    patches = bool(describer and describer.patches)
    # A query is not turned, and with patches has no mask: it would give the answer's place away.
    if describer and (describer.turns or (patches and reader.masks)):
        asker = replace(describer, runs=split, most=HELD_OUT_FRAMES * split)
        unmasked = reader._replace(masks=reader.masks and not patches)
        queries = _runs(unmasked.read([one.files for one in loaded], asker), split)
    return Rows(loaded, lessons, queries, patches)


def table_rows(
    loaded: list[LoadedSet], split: int, jobs: int | None, describer: Describer | None
) -> Rows:
    runs = _runs(loaded, split)
    if describer is None:
        return Rows(loaded, runs, runs)

    def described(how: Describer) -> list[Array]:
        rows = []
        for index, frames in enumerate(runs):
            held = frames[spread(len(frames), how.frames_held)] if how.patches else frames
            with naming([loaded[index // split].files.path]):
                rows.append(how.rows(list(map(Shot, held)), thread_count(jobs)))
        return rows

    lessons = described(replace(describer, teaching=True))
    queries = described(replace(describer, most=HELD_OUT_FRAMES)) if describer.turns else lessons
    return Rows(loaded, lessons, queries, describer.patches)


def _runs(loaded: Sequence[LoadedSet], split: int) -> list[Array]:
    runs: list[Array] = []
    for one in loaded:
        if one.runs and np.count_nonzero(one.runs) == split:
            runs += np.split(one.frames, np.cumsum(one.runs)[:-1])
        else:  # with too few frames for the runs, those that were read have a sketch each
            counted = one.frames if one.sketches is None else one.sketches
            runs += split_sets([np.asarray(counted)], [one.files.path], split)
    return runs
