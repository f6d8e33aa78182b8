"""The cells that name a row's set and its label."""

import re
from decimal import Decimal

import numpy as np

from softspan._sets import Array
from softspan._text import as_label
from softspan.tables._table import Grid

# 7, 7.0 and 7.00e+00, but not the names 007 and 7e1.
_WHOLE = re.compile(r"[-+]?((0|[1-9][0-9]{0,18})([.,]0+)?|[0-9][.,][0-9]+[eE]\+[0-9]{2})")


def key_values(grid: Grid, column: int) -> Array:
    """Integers if every cell is a whole number, and else text."""
    cells = grid.columns[column]
    if cells.dtype.kind in "biu":
        return cells
    texts = list(map(str, cells.tolist()))
    if "" in texts:
        raise grid.error(
            texts.index(""), column, "the value is missing: fill it in, or delete the row"
        )
    wholes = {text: _whole(text, grid) for text in set(texts)}
    if None in wholes.values():
        names = {text: as_label(text) for text in wholes}
        return np.array([names[text] for text in texts], dtype=object)
    return np.array([wholes[text] for text in texts], dtype=np.int64)


def _whole(text: str, grid: Grid) -> int | None:
    may_be_thousands = text.endswith(",000") or (grid.points_may_group and text.endswith(".000"))
    if may_be_thousands or not _WHOLE.fullmatch(text):
        return None
    value = Decimal(text.replace(",", "."))
    return int(value) if abs(value) < 2**63 and value == int(value) else None
