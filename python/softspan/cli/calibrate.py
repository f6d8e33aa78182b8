"""softspan calibrate"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softspan.cli import options
from softspan.cli.console import counted, note, progress_bars, say, say_table
from softspan.cli.models import editing
from softspan.cli.tables import TableOptions, as_loaded, table_options

if TYPE_CHECKING:
    from softspan import Calibration
    from softspan.loading.reader import LoadedSet

_LOWEST_USUAL_RATE, _HIGHEST_USUAL_RATE = 0.01, 0.05
_RATES_SHOWN = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)


@click.command(short_help='Give a model confidences and the answer "unknown".')
@options.model_argument
@click.argument("folder", metavar="[DATA]", type=options.PATH, required=False)
@click.option(
    "--strangers",
    type=options.PATH,
    multiple=True,
    metavar="PATH",
    help="Sets of other objects or of empty scenes, as for predict. May be repeated.",
)
@click.option(
    "--false-accept-rate",
    "rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    show_default=f"{_HIGHEST_USUAL_RATE}, falling to {_LOWEST_USUAL_RATE} with 99 sets",
    metavar="RATE",
    help="The share of strangers that may be taken for a known class.",
)
@click.option("--plot", type=options.PATH, metavar="FILE", help="Draw recall against that rate.")
@options.in_place_option
@options.model_masks_option
@options.reading_options
@table_options()
def calibrate(
    model_path: Path,
    folder: Path | None,
    strangers: tuple[Path, ...],
    rate: float | None,
    plot: Path | None,
    output: Path | None,
    masks: bool | None,
    step: int,
    skip_unreadable: bool,
    jobs: int | None,
    providers: tuple[str, ...],
    table: TableOptions,
) -> None:
    """Fit MODEL's confidences, and its threshold for strangers.

    DATA is a folder or table, as for fit, of sets that MODEL was not trained on: one for each class
    will do. Classes that MODEL does not know are strangers.

    With no sets, a model that is calibrated already only moves to the new rate, and any other is
    calibrated on its training sets.
    """
    from softspan.cli import inputs
    from softspan.loading.classes import find_labelled_sets
    from softspan.loading.describing import HELD_OUT_FRAMES
    from softspan.loading.layout import find_sets

    if plot and plot.resolve() in {path.resolve() for path in (model_path, output) if path}:
        raise ValueError(f"{plot}: is the model, so the plot must not replace it")

    def read(path: Path, labelled: bool) -> list["LoadedSet"]:
        if table.applies_to(path):
            return as_loaded(path, table.read_for(model, path, step, labelled))
        found = find_labelled_sets(path, "usual") if labelled else find_sets(path, any_depth=True)
        masked = inputs.masks_for_model(model, found, masks)
        reader = inputs.Reader(masked, step, skip_unreadable, jobs)
        describer = inputs.asking(model, masks, most=HELD_OUT_FRAMES)
        return inputs.read_for_model(model, found, describer, reader)

    with editing(model_path, output, jobs, providers) as model:
        loaded = read(folder, True) if folder else []
        labels = inputs.labels_for_model(model, [one.files.label for one in loaded])
        others = [one for path in strangers for one in read(path, False)]
        labels += _stranger_labels(model, len(others))
        loaded += others
        current = model.calibration_
        known = set(model.classes_.tolist())
        unknown = sum(label not in known for label in labels)
        if loaded or current is None or not current.movable:
            usual = max(1 / ((unknown or len(loaded)) + 1), _LOWEST_USUAL_RATE)
            sets = [one.frames for one in loaded]
            with inputs.naming([one.files.path for one in loaded]), progress_bars() as progress:
                model.calibrate(
                    sets or None, labels, rate or min(usual, _HIGHEST_USUAL_RATE), progress
                )
        elif rate:
            model.set_false_accept_rate(rate)
        if plot:
            from softspan.plot import recall

            recall(model).savefig(plot, dpi=120)
    if loaded:
        say(f"Calibrated on {counted(len(loaded), 'set')}, {unknown or 'none'} of unknown classes.")
    say_calibration(model.calibration_)
    _say_curve(model.calibration_)


def _stranger_labels(model: Any, count: int) -> list[Any]:
    """Each set is taken to show another stranger."""
    if isinstance(model.classes_[0], str):
        return [f"(unknown {i})" for i in range(count)]
    return [-(2**63) + i for i in range(count)]


def say_calibration(found: "Calibration | None") -> None:
    if found is None:
        return
    cost = "" if found.recall is None else f", {found.recall:.1%} of known objects are named"
    say(f"It answers unknown at a false-accept rate of {found.false_accept_rate:.3g}{cost}.")
    if not found.outdated:  # which has been a warning
        note(found.assurance)


def _say_curve(found: "Calibration") -> None:
    if found.recall is not None:
        curve = dict(zip(found.rates.tolist(), found.recalls.tolist(), strict=True))
        say()
        rates = ["false accepts", *(f"{rate:.1%}" for rate in _RATES_SHOWN)]
        say_table([rates, ["known objects named", *(f"{curve[r]:.1%}" for r in _RATES_SHOWN)]])
