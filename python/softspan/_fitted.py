"""A trained core model with what Python derives from it."""

import json
from functools import cached_property
from typing import Any

from softspan import _core
from softspan._labels import as_classes
from softspan._options import as_parameters
from softspan._sets import Layout
from softspan.networks.runtime import Providers, runtime

LABEL_DTYPE = "python.label_dtype"
COLUMNS = "python.columns"


class Fitted:
    """Immutable, so an estimator changes by one assignment and other threads see old or new."""

    def __init__(self, model: _core.Model, providers: Providers = None) -> None:
        self.model = model
        self.providers = providers
        self.options: dict[str, Any] = json.loads(model.options())
        self.summary = model.summary()
        self.classes = as_classes(model.classes(), self.options["notes"].get(LABEL_DTYPE, ""))
        self.labels: list[Any] = self.classes.tolist()
        self.columns: list[str] | None = json.loads(self.options["notes"].get(COLUMNS, "null"))
        self.layout = Layout(tuple(self.summary.frame_shape.tolist()), model.features())

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """The method's parameters, with all that training chose filled in."""
        return as_parameters(json.loads(self.model.chosen()))

    @cached_property
    def projection(self) -> Any:
        matrix = self.model.projection()
        matrix.flags.writeable = False
        return matrix if matrix.size else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self.model.to_bytes(), self.providers)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Fitted":
        return self


def _from_bytes(data: bytes, providers: Providers = None) -> Fitted:
    return Fitted(_core.Model.from_bytes(data, runtime(providers)), providers)
