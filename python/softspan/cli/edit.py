"""softspan enrol and forget: the commands that change what a model knows."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softspan._text import as_label
from softspan.cli import options
from softspan.cli.calibrate import say_calibration
from softspan.cli.console import counted, progress_bars, say
from softspan.cli.models import editing, set_id, set_ids
from softspan.cli.tables import TableOptions, as_loaded, columns_of, table_options

if TYPE_CHECKING:
    from softspan.loading.layout import SetFiles


@click.command(short_help="Add sets or classes to a model.")
@options.model_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@options.in_place_option
@options.model_masks_option
@options.background_option
@options.reading_options
@table_options(label="The class, new or known, of every set in each PATH; in a table, its column.")
def enrol(
    model_path: Path,
    paths: tuple[Path, ...],
    output: Path | None,
    masks: bool | None,
    backgrounds: tuple[Path, ...],
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    providers: tuple[str, ...],
    table: TableOptions,
) -> None:
    """Add sets to MODEL, as if it had been trained on them too.

    \b
      softspan enrol model more_photos/          laid out as for fit
      softspan enrol model --label mug mug.mp4   sets of one class
      softspan enrol model more_rows.csv         a table like that of fit
    """
    from softspan.cli import inputs

    with editing(model_path, output, jobs, providers) as model:
        known = set(model.classes_.tolist())
        if table.applies_to(*paths, *backgrounds, but="label"):
            tables = ((path, table.read_for(model, path, step)) for path in paths)
            loaded = [one for read in tables for one in as_loaded(*read)]
            empty = table.read_background(backgrounds, step, **columns_of(model, False))
        else:
            found = _find_new_sets(model, paths, table.label)
            places = inputs.find_background(backgrounds, found)
            masks = inputs.masks_for_model(model, found, masks)
            reader = inputs.Reader(masks, step, skip_unreadable, jobs)
            describer = inputs.describer_for(model, teaching=True)
            loaded = inputs.read_for_model(model, found, describer, reader)
            empty = inputs.read_background(model, places, reader)
        new_labels = inputs.labels_for_model(model, [one.files.label for one in loaded])
        sources = [one.files.path for one in loaded]
        with inputs.naming(sources, empty), progress_bars() as progress:
            sets, ids = [one.frames for one in loaded], set_ids(sources, model.ids_)
            background = [one.frames for one in empty] or None
            model.partial_fit(sets, new_labels, progress=progress, ids=ids, background=background)
    for name in dict.fromkeys(new_labels):
        added = counted(new_labels.count(name), "set")
        say(f"Added {added} to {'class' if name in known else 'the new class'} {name}.")
    say_calibration(model.calibration_)


def _find_new_sets(model: Any, paths: tuple[Path, ...], label: str | None) -> list["SetFiles"]:
    from softspan.cli.inputs import labels_by_name
    from softspan.loading.classes import find_labelled_sets
    from softspan.loading.layout import find_sets
    from softspan.loading.listing import list_folder

    if label is not None and not label.strip():
        raise ValueError("--label is empty")
    found: list[SetFiles] = []
    for path in paths:
        if label is not None:
            found += (replace(one, label=label) for one in find_sets(path))
        elif path.is_file() or list_folder(path)[0] or as_label(path.name) in labels_by_name(model):
            raise ValueError(
                f"{path}: looks like one class, not a folder of them; add --label NAME"
            )
        else:
            found += find_labelled_sets(path, "usual")
    return found


@click.command(short_help="Remove classes or sets from a model.")
@options.model_argument
@click.argument("names", metavar="[LABEL]...", nargs=-1)
@click.option(
    "--set",
    "sets",
    multiple=True,
    metavar="ID",
    help="A set to remove, by the path that info lists. May be repeated.",
)
@options.in_place_option
@options.jobs_option
def forget(
    model_path: Path,
    names: tuple[str, ...],
    sets: tuple[str, ...],
    output: Path | None,
    jobs: int | None,
) -> None:
    """Remove each LABEL or set from MODEL, as if it had never been trained on it."""
    from softspan.cli.inputs import labels_for_model

    if not names and not sets:
        raise click.UsageError("Name a LABEL, or a set with --set.")
    with editing(model_path, output, jobs) as model:
        labels = dict.fromkeys(labels_for_model(model, names))
        if sets:
            known = {str(one): one for one in model.ids_}
            model.forget_sets([known.get(name, set_id(Path(name))) for name in sets])
        for label in labels:
            model.forget(label)
    say_calibration(model.calibration_)
