"""Data frames and Parquet files as grids."""

from pathlib import Path
from typing import Any

import numpy as np

from softspan._sets import Array
from softspan._text import printable
from softspan.tables._columns import column_names
from softspan.tables._table import Grid


def parquet_grid(path: Path) -> Grid:
    import pandas as pd
    from pyarrow import ArrowException

    try:
        frame = pd.read_parquet(path, engine="pyarrow")
    except (ArrowException, OSError) as error:
        raise ValueError(
            f"{printable(path)} cannot be read as Parquet: {printable(error)}"
        ) from None
    return data_frame_grid(frame, printable(path))


def data_frame_grid(frame: Any, source: str) -> Grid:
    import pandas as pd

    if hasattr(frame, "to_pandas"):  # polars and Arrow
        frame = frame.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"a table is a path or a data frame, not a {type(frame).__name__}")
    if frame.columns.nlevels > 1:
        raise ValueError(f"{source} has several levels of column names: flatten them to one")
    index = {
        name: frame.index.get_level_values(level)
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    }
    columns = [*index.values(), *(column for _, column in frame.items())]
    return Grid(
        source,
        column_names([*index, *frame.columns]),
        [_cells(column) for column in columns],
        index_columns=len(index),
    )


def _cells(column: Any) -> Array:
    cells: Array = column.to_numpy()
    missing = np.asarray(column.isna())
    if cells.dtype.kind in "biuf" and not missing.any():
        return cells
    return np.array(
        ["" if absent else str(cell).strip() for cell, absent in zip(column, missing, strict=True)],
        dtype=object,
    )
