"""Sets that NumPy saved."""

import zlib
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from softspan._sets import Array, Sets
from softspan._text import printable
from softspan.tables._table import Table, listed, quoted


def npz_table(path: Path, label: str | None) -> Table:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            sets = _sets(archive)
            if label is None and "labels" in archive.files:
                label = "labels"
            labels = None if label is None else _labels(archive, label, len(sets))
    except ValueError as error:
        raise ValueError(f"{printable(path)}: {error}") from None
    except (BadZipFile, EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{printable(path)} cannot be read as .npz: {printable(error)}") from None
    return Table(sets, labels, list(map(str, range(len(sets)))), None)


def _array(archive: NpzFile, name: str) -> Array:
    if name not in archive.files:
        raise ValueError(f"there is no array {quoted(name)}, only {listed(archive.files)}")
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        raise ValueError(
            f"{quoted(name)} is not a plain array ({printable(error)}): save text as str, and sets "
            "of unequal lengths as 'frames' and 'lengths'"
        ) from None


def _sets(archive: NpzFile) -> Sets:
    name = next((name for name in ("frames", "sets", "images") if name in archive.files), None)
    if name is None:
        raise ValueError(
            "it needs 'frames' and 'lengths', or 'sets' or 'images' of shape (sets, frames, ...), "
            f"but it holds {listed(archive.files) or 'nothing'}"
        )
    values = _array(archive, name)
    if values.dtype.kind not in "biuf" or values.ndim < 2 or not values.size:
        raise ValueError(
            f"'{name}' must be numbers on two axes or more, "
            f"not {printable(values.dtype)} of shape {values.shape}"
        )
    if name != "frames":
        return values
    lengths = _array(archive, "lengths")
    if lengths.dtype.kind not in "iu" or lengths.ndim != 1 or (lengths < 1).any():
        raise ValueError("'lengths' must be one positive integer for each set")
    if (total := sum(lengths.tolist())) != len(values):
        raise ValueError(f"'lengths' adds up to {total}, but 'frames' has {len(values)} rows")
    return np.split(values, lengths.cumsum()[:-1].tolist())


def _labels(archive: NpzFile, name: str, count: int) -> Array:
    labels = _array(archive, name)
    if labels.shape != (count,):
        raise ValueError(
            f"{quoted(name)} has shape {labels.shape}, but needs one label for each of {count} sets"
        )
    if labels.dtype.kind == "S":
        return np.char.decode(labels, "utf-8")
    whole = (
        labels.dtype.kind == "f" and ((abs(labels) < 2.0**63) & (labels == labels.round())).all()
    )
    return labels.astype(np.int64) if whole else labels
