"""softspan enrol, forget and calibrate: the commands that change a model."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softspan._text import as_label
from softspan.cli import options
from softspan.cli.console import counted, progress_bars, say
from softspan.cli.models import check_writable, open_model, save_model
from softspan.cli.tables import TableOptions, as_loaded, table_options

if TYPE_CHECKING:
    from softspan.loading.layout import SetFiles

_USUAL_RATE = 0.01
_FEWEST_STRANGERS = 4  # for a rate of one in five


@click.command(short_help="Add sets or classes to a model.")
@options.model_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@options.in_place_option
@options.model_masks_option
@options.reading_options
@table_options(label="The class, new or known, of every set in each PATH; in a table, its column.")
def enrol(
    model_path: Path,
    paths: tuple[Path, ...],
    output: Path | None,
    masks: bool | None,
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    table: TableOptions,
) -> None:
    """Add sets to MODEL, as if it had been trained on them too.

    \b
      softspan enrol model more_photos/          laid out as for fit
      softspan enrol model --label mug mug.mp4   sets of one class
      softspan enrol model more_rows.csv         a table like that of fit
    """
    from softspan.cli.inputs import labels_for_model, naming, read_for_model

    model = open_model(model_path, jobs)
    check_writable(output or model_path)
    known = set(model.classes_.tolist())
    if table.applies_to(*paths, but="label"):
        loaded = [
            one for path in paths for one in as_loaded(path, table.read_for(model, path, step))
        ]
    else:
        found = _find_new_sets(model, paths, table.label)
        loaded = read_for_model(model, found, masks, step, skip_unreadable)
    new_labels = labels_for_model(model, [one.files.label for one in loaded])
    with naming([one.files.path for one in loaded]), progress_bars() as progress:
        model.partial_fit([one.frames for one in loaded], new_labels, progress=progress)
    for name in dict.fromkeys(new_labels):
        added = counted(new_labels.count(name), "set")
        say(f"Added {added} to {'class' if name in known else 'the new class'} {name}.")
    save_model(model, output or model_path)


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


@click.command(short_help="Remove classes from a model.")
@options.model_argument
@click.argument("names", metavar="LABEL...", nargs=-1, required=True)
@options.in_place_option
@options.jobs_option
def forget(model_path: Path, names: tuple[str, ...], output: Path | None, jobs: int | None) -> None:
    """Remove each LABEL from MODEL, as if it had never been trained on that class."""
    from softspan.cli.inputs import labels_for_model

    model = open_model(model_path, jobs)
    check_writable(output or model_path)
    for label in dict.fromkeys(labels_for_model(model, names)):
        model.forget(label)
    save_model(model, output or model_path)


@click.command(short_help='Give a model confidences and the answer "unknown".')
@options.model_argument
@options.data_argument
@click.option(
    "--false-accept-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    show_default=f"{_USUAL_RATE}, or the lowest that DATA has enough sets for",
    metavar="RATE",
    help="The share of strangers that may be taken for a known class.",
)
@options.in_place_option
@options.model_masks_option
@options.reading_options
@table_options()
def calibrate(
    model_path: Path,
    folder: Path,
    false_accept_rate: float | None,
    output: Path | None,
    masks: bool | None,
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    table: TableOptions,
) -> None:
    """Fit MODEL's confidences, and its threshold for strangers, to DATA.

    DATA is a folder or table, as for fit. Its sets must be new: any that MODEL was trained on
    would make it overconfident. Classes that MODEL does not know serve as strangers; if there are
    none, its own are left out in turn.
    """
    from softspan.cli.inputs import labels_for_model, naming, read_for_model
    from softspan.loading.classes import find_labelled_sets

    model = open_model(model_path, jobs)
    check_writable(output or model_path)
    if table.applies_to(folder):
        loaded = as_loaded(folder, table.read_for(model, folder, step))
    else:
        loaded = read_for_model(model, find_labelled_sets(folder), masks, step, skip_unreadable)
    labels = labels_for_model(model, [one.files.label for one in loaded])
    known = set(model.classes_.tolist())
    strangers = sum(label not in known for label in labels)
    if false_accept_rate is None:  # n strangers can vouch for a rate of 1 / (n + 1)
        false_accept_rate = max(
            _USUAL_RATE, 1 / (max(strangers or len(loaded), _FEWEST_STRANGERS) + 1)
        )
    sets = [one.frames for one in loaded]
    with naming([one.files.path for one in loaded]):
        model.calibrate(sets, labels, false_accept_rate)
    say(
        f"Calibrated on {counted(len(sets), 'set')}, {strangers or 'none'} of unknown classes, "
        f"for a false-accept rate of {false_accept_rate:.3g}."
    )
    save_model(model, output or model_path)
