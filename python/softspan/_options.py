"""Parameters as the JSON that the core reads and checks."""

import json
import math
from typing import Any

import numpy as np

from softspan._tables import PARAMETERS


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "get_params"):
        return _plain(value.get_params(deep=False))
    # JSON has no NaN or infinity; as text they reach the core's message.
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def options_json(**options: Any) -> str:
    return json.dumps(_plain(options), default=repr)


def as_parameters(options: dict[str, Any]) -> dict[str, Any]:
    """The core's options as the method's classifier takes them, apart from the features."""
    defaults = PARAMETERS[options["method"]]
    parameters = {
        name: default if options[name] is None else options[name]
        for name, default in defaults.items()
        if name != "features"
    }
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    return parameters
