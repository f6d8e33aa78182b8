"""A table before and after it is cut into sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from softspan._sets import Array, Sets
from softspan._text import printable

_LONGEST_QUOTE = 60
_LONGEST_LIST = 12
_LIKELY_FOOTER_ROWS = 3


class Table(NamedTuple):
    """Sets, their labels, each set's group value as text, and the features' names."""

    sets: Sets
    labels: Array | None
    names: list[str]
    columns: list[str] | None


@dataclass(frozen=True)
class Grid:
    """Named columns of cells, and where they came from."""

    source: str
    names: list[str]
    columns: list[Array]  # numbers, or objects: text in which "" is an empty cell
    lines: Sequence[int] | None = None  # of each row, in a text file
    index_columns: int = 0  # the first ones: they can be asked for, but are no features otherwise
    points_may_group: bool = False  # whether 1.234 may be 1234 with nothing else to suggest it
    guessed_end: bool = False  # whether the last rows may yet be totals or notes

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def row_name(self, row: int) -> str:
        return f"row {row} (from 0)" if self.lines is None else f"line {self.lines[row]}"

    def cell_name(self, row: int, column: int) -> str:
        return f"{self.row_name(row)}, column {quoted(self.names[column])}"

    def error(self, row: int, column: int, problem: str) -> ValueError:
        last_rows = len(self) - row
        if self.guessed_end and last_rows <= min(row, _LIKELY_FOOTER_ROWS):
            problem += f". If totals or notes start here, pass footer={last_rows}"
        return ValueError(f"{self.source}, {self.cell_name(row, column)}: {problem}")


def quoted(value: object) -> str:
    text = str(value)
    return f"'{printable(text[:_LONGEST_QUOTE])}{'...' * (len(text) > _LONGEST_QUOTE)}'"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _LONGEST_LIST
    return ", ".join(map(quoted, names[:_LONGEST_LIST])) + f" and {more} more" * (more > 0)
