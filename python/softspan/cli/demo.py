"""softspan demo"""

import click

from softspan.cli import options
from softspan.cli.console import say, say_table

_FRAMES = 5
_METHODS = ("msm", "gmsm", "cmsm", "gcmsm", "auto")


@click.command(short_help="Train and classify on handwritten digits.")
def demo() -> None:
    """Train and classify sets of scikit-learn's handwritten digits. Nothing is downloaded."""
    from softspan.cli.validation import Folds, stratified_splits
    from softspan.datasets import digit_sets

    sets, labels = digit_sets(_FRAMES)
    folds = Folds(list(sets), labels, range(len(sets)), stratified_splits(labels, count=2, seed=0))
    say(f"{len(sets)} sets of {_FRAMES} handwritten digits (8x8 pixels) in 10 classes.")
    say("Training on each half and classifying the other:")
    say()
    rows = [["method", "accuracy", "training time", "time a set"]]
    for estimator in options.make_estimators(_METHODS, {}, None).values():
        outcome = folds.run(estimator)
        training = f"{1000 * outcome.fit_seconds / len(folds.splits):.1f} ms"
        query = f"{1000 * outcome.predict_seconds / len(sets):.3f} ms"
        rows.append([type(estimator).__name__, f"{outcome.accuracy:.1%}", training, query])
    say_table(rows)
    say()
    say("Next, with one folder of pictures for each class: softspan fit photos/ -o model")
