"""The classifiers by name, and opening a saved one."""

from os import PathLike

from softspan import _auto, _core, _probabilistic, _subspace  # noqa: F401  their classes fill METHODS
from softspan._estimator import METHODS, SetClassifier
from softspan._features import ImageFeatures
from softspan._fitted import Fitted
from softspan._options import as_parameters

__all__ = ["METHODS", "load"]


def load(path: str | PathLike[str]) -> SetClassifier:
    """Open a model saved from Python or C++. A damaged, foreign or newer file is a FormatError."""
    fitted = Fitted(_core.Model.load(path))
    features = fitted.options["features"] and ImageFeatures(**fitted.options["features"])
    kind = METHODS[fitted.options["method"]]
    classifier = kind(features=features, **as_parameters(fitted.options))
    classifier._fitted = fitted
    return classifier
