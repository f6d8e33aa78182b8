"""softspan fit"""

from pathlib import Path
from typing import Any

import click

from softspan.cli import options
from softspan.cli.console import progress_bars
from softspan.cli.models import check_writable, save_model


@click.command(short_help="Train a model on a folder of classes.")
@options.folder_argument
@click.option("-o", "--output", type=options.PATH, required=True, help="The model file to write.")
@click.option(
    "--method",
    type=click.Choice(options.METHOD_NAMES, case_sensitive=False),
    default="gcmsm",
    help="The classifier.",
)
@options.training_options
@options.reading_options
def fit(
    folder: Path,
    output: Path,
    method: str,
    kind: str | None,
    size: int | None,
    masks: bool,
    parameters: dict[str, Any],
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
) -> None:
    """Train a model on FOLDER, which holds one folder for each class.

    \b
      FOLDER/cup/red/*.jpg   a folder of images is a set
      FOLDER/cup/blue.mp4    so is a video, multi-page image or .npy file
      FOLDER/pear/*.jpg      and so are a class's loose images
    """
    from softspan.cli.inputs import MASKS_NOTE, mention_unused_masks, naming, read_for_training
    from softspan.loading.classes import find_labelled_sets

    check_writable(output)
    model = options.make_estimators([method], parameters, jobs)[method]
    found = find_labelled_sets(folder)
    data = read_for_training(found, kind, size, masks, step, skip_unreadable, jobs)
    sets, labels = [one.frames for one in data.sets], [one.files.label for one in data.sets]
    model.set_params(features=data.features)
    with naming([one.files.path for one in data.sets]), progress_bars() as progress:
        model.fit(sets, labels, progress=progress, notes=MASKS_NOTE if masks else None)
    save_model(model, output)
    mention_unused_masks(found, masks)
