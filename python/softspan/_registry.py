"""The classifiers by name, and opening a saved one."""

from os import PathLike
from typing import Any

from softspan import _auto, _core, _probabilistic, _subspace  # noqa: F401  their classes fill METHODS
from softspan._estimator import METHODS, SetClassifier
from softspan._features import ImageFeatures
from softspan._fitted import Fitted
from softspan._network import carried
from softspan._options import as_parameters
from softspan.networks.runtime import Providers, runtime

__all__ = ["METHODS", "load"]


def load(path: str | PathLike[str], providers: Providers = None) -> SetClassifier:
    """Open a model saved from Python or C++. A damaged, foreign or newer file is a FormatError.

    `providers` are ONNX Runtime's, for a model that carries a network.
    """
    fitted = Fitted(_core.Model.load(path, runtime(providers)), providers)
    in_core = fitted.layout.features
    features = in_core and _features(in_core, fitted.options["features"], providers)
    kind = METHODS[fitted.options["method"]]
    classifier = kind(features=features, **as_parameters(fitted.options))
    classifier._fitted = fitted
    return classifier


def _features(in_core: _core.Features, fields: dict[str, Any], providers: Providers) -> Any:
    if in_core.network is not None:
        return carried(in_core.network, fields, providers)
    if fields["kind"] == "several":
        return [
            _features(*part, providers) for part in zip(in_core.parts, fields["parts"], strict=True)
        ]
    return ImageFeatures(fields["kind"], fields["size"], fields["turns"])
