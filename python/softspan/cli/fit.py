"""softspan fit"""

from pathlib import Path
from typing import Any

import click

from softspan.cli import options
from softspan.cli.console import counted, progress_bars, say
from softspan.cli.models import check_writable, save_model, set_ids
from softspan.cli.tables import TableOptions, table_options

_CLASSES_SHOWN = 20


@click.command(short_help="Train a model on a folder of classes or a table.")
@options.data_argument
@click.option("-o", "--output", type=options.PATH, required=True, help="The model file to write.")
@click.option(
    "--method",
    type=click.Choice(options.METHOD_NAMES, case_sensitive=False),
    show_default=options.DEFAULT_METHODS_HELP,
    help="The classifier.",
)
@options.training_options
@options.reading_options
@table_options()
def fit(
    folder: Path,
    output: Path,
    method: str | None,
    kind: str | None,
    size: int | None,
    masks: bool,
    parameters: dict[str, Any],
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    table: TableOptions,
) -> None:
    """Train a model on DATA: a folder that holds one folder for each class, or a table.

    \b
      DATA/cup/red/*.jpg   a folder of images is a set
      DATA/cup/blue.mp4    so is a video, multi-page image or .npy file
      DATA/pear/*.jpg      and so are a class's loose images
      DATA.csv --group bag --label y   one frame a row; also .parquet and .npz
    """
    from softspan.cli import inputs
    from softspan.loading.classes import find_labelled_sets

    check_writable(output)
    chosen = method or options.default_method(parameters)
    model = options.make_estimators([chosen], parameters, jobs)[chosen]
    if table.applies_to(folder):
        found, notes = [], table.notes()
        read = table.read(folder, step)
        data = inputs.table_for_training([(folder, read)], kind, size, masks)
        labels: Any = read.labels  # numbers stay numbers
    else:
        found = find_labelled_sets(folder, "doubtful" if method else "refused")
        notes = inputs.MASKS_NOTE if masks else {}
        data = inputs.read_for_training(found, kind, size, masks, step, skip_unreadable, jobs)
        labels = [one.files.label for one in data.sets]
    model.set_params(features=data.features)
    if isinstance(weights := parameters.get("class_weight"), dict):  # JSON's keys are text
        known = {str(label): label for label in labels}
        model.set_params(class_weight={known.get(name, name): w for name, w in weights.items()})
    sets, paths = [one.frames for one in data.sets], [one.files.path for one in data.sets]
    with inputs.naming(paths), progress_bars() as progress:
        model.fit(sets, labels, set_ids(paths), progress=progress, notes=notes)
    save_model(model, output)
    _say_findings(model)
    inputs.mention_unused_masks(found, masks)


def _say_findings(model: Any) -> None:
    names = list(map(str, model.classes_[:_CLASSES_SHOWN]))
    more = len(model.classes_) - len(names)
    say(f"Classes: {', '.join(names)}" + f" and {more:,} more" * (more > 0))
    if getattr(model, "held_out_accuracy_", None) is not None:
        held = counted(model.n_held_out_, "held-out set")
        say(f"Expected accuracy on sets like these: {model.held_out_accuracy_:.1%}, from {held}.")
    elif hasattr(model, "held_out_accuracy_"):
        say("Too few sets could be held out to estimate the accuracy.")
