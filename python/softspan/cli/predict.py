"""softspan predict"""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softspan._text import decoded
from softspan.cli import options
from softspan.cli.console import say, say_json, say_table
from softspan.cli.models import open_model

if TYPE_CHECKING:
    from softspan import Match
    from softspan.loading.reader import LoadedSet

Record = dict[str, Any]


@click.command(short_help="Say what each folder of images or video shows.")
@options.model_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "-k",
    "--top",
    "--top-k",
    type=click.IntRange(min=1),
    default=1,
    metavar="K",
    help="Show the best K classes.",
)
@click.option("--timeline", is_flag=True, help="Also label each video over time.")
@click.option(
    "--window",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    show_default="1",
    help="The stretch of video behind each label of the timeline.",
)
@options.json_option
@options.model_masks_option
@options.reading_options
def predict(
    model_path: Path,
    paths: tuple[str, ...],
    top: int,
    timeline: bool,
    window: float | None,
    as_json: bool,
    masks: bool | None,
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
) -> None:
    """Say which of MODEL's classes each PATH shows.

    A PATH is a folder of images, a video, an image or a .npy file; a folder of several sets gets an
    answer for each. A calibrated model also gives a confidence, and "unknown" for a stranger.
    """
    from softspan.cli.inputs import naming, read_for_model
    from softspan.loading.layout import SetFiles, find_sets

    model = open_model(model_path, jobs)
    window = window or (1.0 if timeline else None)
    every: list[SetFiles] = []
    as_given = {}
    for path in paths:
        if not path:  # an unset shell variable, which would mean the current folder
            raise ValueError("a PATH is empty")
        found = find_sets(Path(path), any_depth=True)
        every += found
        if len(found) == 1:
            as_given[found[0].path] = path
    loaded = read_for_model(model, every, masks, step, skip_unreadable)
    if window and not any(one.times for one in loaded):
        raise ValueError("a timeline needs a video, and no PATH is one")

    records = []
    for one in loaded:
        path = as_given.get(one.files.path, str(one.files.path))
        with naming([path]):
            matches = model.top(one.frames, min(top, len(model.classes_)))
            record = {"path": decoded(path), **_described(matches[0]), "frames": len(one.frames)}
            if top > 1:
                record["top"] = [_described(match) | {"label": match.nearest} for match in matches]
            if window and one.times:
                record["timeline"] = _timeline(model, one, one.times, window)
        records.append(record)
    if as_json:
        say_json(records)
    else:
        _say_records(records, calibrated=model.false_accept_rate_ is not None)


def _described(match: "Match") -> Record:
    fields = ("label", "score", "confidence", "nearest", "margin")
    return {name: getattr(match, name) for name in fields}


def _timeline(model: Any, video: "LoadedSet", times: list[float], window: float) -> list[Record]:
    """Classifies one window after another, and joins neighbours that have the same label."""
    interval = (times[-1] - times[0]) / max(len(times) - 1, 1)
    edges = [*times, times[-1] + interval]
    windows = []
    # Half a frame on, so that rounding cannot move a frame that starts a window into the last.
    for _, group in groupby(range(len(times)), lambda i: (times[i] + interval / 2) // window):
        members = list(group)
        first, end = members[0], members[-1] + 1
        frames = video.frames[first:end]
        match = model.classify(frames) if frames.any() else None  # a fade to black shows nothing
        label, score = (match.label, match.score) if match else (None, 0.0)
        windows.append((label, edges[first], edges[end], score))
    spans = []
    for label, run in groupby(windows, lambda one: one[0]):
        _, starts, ends, scores = zip(*run, strict=True)
        start, stop, score = round(starts[0], 3), round(ends[-1], 3), sum(scores) / len(scores)
        spans.append({"start": start, "end": stop, "label": label, "score": score})
    return spans


def _say_records(records: list[Record], calibrated: bool) -> None:
    rows = [["path", "label", "score", "confidence"]]
    for record in records:
        label, confidence = record["label"], record["confidence"]
        if label is None:
            label, confidence = f"unknown (nearest: {record['nearest']})", None
        rows.append(_row(record["path"], label, record["score"], confidence))
        for other in record.get("top", [])[1:]:
            share = None if confidence is None else other["confidence"]
            rows.append(_row("", other["label"], other["score"], share))
    say_table([row if calibrated else row[:3] for row in rows], text_columns=2)

    for record in (record for record in records if "timeline" in record):
        say()
        say(f"{record['path']} over time:")
        rows = []
        for span in record["timeline"]:
            label = "unknown" if span["label"] is None else span["label"]
            when = f"{_clock(span['start'])} - {_clock(span['end'])}"
            rows.append(_row(when, label, span["score"], None)[:3])
        say_table(rows, text_columns=2)


def _row(path: str, label: object, score: float, confidence: float | None) -> list[str]:
    return [path, str(label), f"{score:.3f}", "" if confidence is None else f"{confidence:.1%}"]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
