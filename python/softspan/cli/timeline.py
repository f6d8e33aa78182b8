"""A video's labels over time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from softspan import Match
from softspan._threads import thread_count
from softspan.cli.console import progress_bars
from softspan.cli.inputs import Reader
from softspan.loading.describing import Describer, spread
from softspan.loading.reader import LoadedSet, read_again
from softspan.loading.shots import Shot

_FRAMES_A_WINDOW = 3  # with patches


def timeline(
    describer: Describer | None, model: Any, video: LoadedSet, seconds: float, reader: Reader
) -> list[dict[str, Any]]:
    """Classifies one window after another, and joins neighbours that have the same label."""
    times = video.times or []
    interval = (times[-1] - times[0]) / max(len(times) - 1, 1)
    edges = [*times, times[-1] + interval]
    # Half a frame on, so that rounding cannot move a frame that starts a window into the last.
    groups = groupby(range(len(times)), lambda i: (times[i] + interval / 2) // seconds)
    windows = [list(members) for _, members in groups]
    matches: Iterable[Match | None]
    if describer and describer.patches:
        threads = thread_count(reader.jobs or -1)
        shots = read_again(video.files, describer, reader.masks, reader.step, threads)
        matches = list(_sampled_matches(describer, shots, windows, threads))
    else:
        stretches = (video.frames[window[0] : window[-1] + 1] for window in windows)
        # A fade to black shows nothing.
        matches = (model.classify(frames) if frames.any() else None for frames in stretches)
    labelled = [
        (
            match and match.label,
            edges[window[0]],
            edges[window[-1] + 1],
            match.score if match else 0,
        )
        for window, match in zip(windows, matches, strict=True)
    ]
    spans = []
    for label, run in groupby(labelled, lambda one: one[0]):
        _, starts, ends, scores = zip(*run, strict=True)
        start, stop, score = round(starts[0], 3), round(ends[-1], 3), sum(scores) / len(scores)
        spans.append({"start": start, "end": stop, "label": label, "score": score})
    return spans


def _sampled_matches(
    describer: Describer,
    shots: Iterator[Callable[[], Shot]],
    windows: Sequence[Sequence[int]],
    threads: int,
) -> Iterator[Match | None]:
    with progress_bars() as progress:
        for done, window in enumerate(windows):
            if progress:
                progress("timeline", done / len(windows))
            wanted = spread(len(window), _FRAMES_A_WINDOW)
            taken = (take() for i, take in enumerate(islice(shots, len(window))) if i in wanted)
            lit = [shot for shot in taken if shot.frame.any()]
            yield describer.model.classify(describer.rows(lit, threads)) if lit else None
