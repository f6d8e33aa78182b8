"""Sets from tables: delimited text, Parquet, data frames and `.npz` archives."""

from softspan.tables._sources import is_table, load_table, read_table
from softspan.tables._table import Table

__all__ = ["Table", "is_table", "load_table", "read_table"]
