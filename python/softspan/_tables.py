"""The core's tables of methods and extractors. Reading them needs neither NumPy nor SciPy."""

import json
from typing import Any

from softspan import _core

_TABLES = json.loads(_core.tables())

PARAMETERS: dict[str, dict[str, Any]] = {name: dict(own) for name, own in _TABLES["methods"]}
"""Each method's parameters, with their defaults."""
EXTRACTORS: list[str] = [name for name in _TABLES["extractors"] if name != "several"]

DEFAULT_EXTRACTOR: str = _TABLES["features"]["kind"]
