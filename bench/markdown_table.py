"""Tables that appear row by row as they are measured, and paste into the docs."""

from collections.abc import Iterable, Sequence


def print_row(cells: Iterable[object], decimals: int = 1) -> None:
    texts = (f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(titles: Sequence[str]) -> None:
    print_row(titles)
    print_row(["---"] + ["---:"] * (len(titles) - 1))
