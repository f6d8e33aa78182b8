"""softspan predict"""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softspan._text import decoded
from softspan.cli import options
from softspan.cli.console import note, say, say_json, say_table
from softspan.cli.models import open_model
from softspan.cli.tables import TableOptions, as_loaded, table_options

if TYPE_CHECKING:
    from softspan import Match
    from softspan.loading.reader import LoadedSet

Record = dict[str, Any]
Query = tuple[Record, "LoadedSet"]  # where a set is from, and its frames


@click.command(short_help="Say what each folder of images, video or group of rows shows.")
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
@table_options(label="The column of true classes, if the answers are to be checked against it.")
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
    table: TableOptions,
) -> None:
    """Say which of MODEL's classes each PATH shows.

    A PATH is a folder of images, a video, an image, a .npy file or a table; one of several sets
    gets an answer for each. A calibrated model answers "unknown" for a stranger.
    """
    from softspan.cli.inputs import labels_by_name, naming

    model = open_model(model_path, jobs)
    window = window or (1.0 if timeline else None)
    if not all(paths):  # an unset shell variable, which would mean the current folder
        raise ValueError("a PATH is empty")
    if table.applies_to(*map(Path, paths)):
        queries = [query for path in paths for query in _read_table(model, path, table, step)]
    else:
        queries = _read_files(model, paths, masks, step, skip_unreadable)
    if window and not any(one.times for _, one in queries):
        raise ValueError("a timeline needs a video, and no PATH is one")

    records = []
    for place, one in queries:
        with naming([_named(place)]):
            matches = model.top(one.frames, min(top, len(model.classes_)))
            record = {**place, **_described(matches[0]), "frames": len(one.frames)}
            if top > 1:
                record["top"] = [_described(match) | {"label": match.nearest} for match in matches]
            if window and one.times:
                record["timeline"] = _timeline(model, one, one.times, window)
        records.append(record)
    if as_json:
        say_json(records)
    else:
        _say_records(records)
    if table.label:
        known = labels_by_name(model)
        truths = (known.get(one.files.label) for _, one in queries)
        right = sum(truth == one["label"] for truth, one in zip(truths, records, strict=True))
        note(f"{right:,} of {len(records):,} answers agree with '{table.label}'.")


def _read_table(model: Any, path: str, options: TableOptions, step: int) -> list[Query]:
    table = options.read_for(model, Path(path), step, labelled=False)
    places = ({"path": decoded(path), "set": name} for name in table.names)
    return list(zip(places, as_loaded(Path(path), table), strict=True))


def _read_files(
    model: Any, paths: tuple[str, ...], masks: bool | None, step: int, skip_unreadable: bool
) -> list[Query]:
    from softspan.cli.inputs import read_for_model
    from softspan.loading.layout import SetFiles, find_sets

    every: list[SetFiles] = []
    as_given = {}
    for path in paths:
        found = find_sets(Path(path), any_depth=True)
        every += found
        if len(found) == 1:
            as_given[found[0].path] = path
    return [
        ({"path": decoded(as_given.get(one.files.path, str(one.files.path)))}, one)
        for one in read_for_model(model, every, masks, step, skip_unreadable)
    ]


def _named(record: Record) -> str:
    return ":".join(record[key] for key in ("path", "set") if key in record)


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


def _say_records(records: list[Record]) -> None:
    has_confidence = any(record["confidence"] is not None for record in records)
    rows = [["path", "label", "score", "confidence"]]
    for record in records:
        label, confidence = record["label"], record["confidence"]
        if label is None:
            label, confidence = f"unknown (nearest: {record['nearest']})", None
        rows.append(_row(_named(record), label, record["score"], confidence))
        for other in record.get("top", [])[1:]:
            share = None if confidence is None else other["confidence"]
            rows.append(_row("", other["label"], other["score"], share))
    say_table([row if has_confidence else row[:3] for row in rows], text_columns=2)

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
