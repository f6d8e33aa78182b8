"""The classifiers by name, and opening a saved one."""

from os import PathLike

from softspan import _core, _probabilistic, _subspace  # noqa: F401  their classes fill METHODS
from softspan._estimator import METHODS, SetClassifier
from softspan._features import ImageFeatures
from softspan._fitted import Fitted

__all__ = ["METHODS", "load"]


def load(path: str | PathLike[str]) -> SetClassifier:
    """Open a model saved from Python or C++. A damaged, foreign or newer file is a FormatError."""
    fitted = Fitted(_core.Model.load(path))
    options = dict(fitted.options)
    options["features"] = options["features"] and ImageFeatures(**options["features"])
    classifier = METHODS[options["method"]]()
    names = classifier.get_params(deep=False)
    classifier.set_params(
        **{name: options[name] for name in names if options.get(name) is not None}
    )
    classifier._fitted = fitted
    return classifier
