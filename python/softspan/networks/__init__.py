"""From a hub name, a folder or an ONNX file to the bytes of one self-contained ONNX model."""

import re
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path

from softspan.networks import cache
from softspan.networks.errors import NetworkUnavailable

__all__ = ["DEFAULT", "NetworkUnavailable", "onnx_bytes"]

DEFAULT = "facebook/dinov2-small"

# Raise this whenever the converted bytes change, so that older cache entries go unused.
CONVERTER_VERSION = 1

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def onnx_bytes(source: str | PathLike[str] = DEFAULT, size: int = 224) -> bytes:
    """An ONNX model that refers to no other file.

    Parameters
    ----------
    source : str or path
        An ONNX file, a folder with a DINOv2 model's config.json and model.safetensors, or such
        a model's name on the Hugging Face hub. A hub model is converted once and kept in the
        user's cache folder, or in `SOFTSPAN_CACHE` if that is set.
    size : int
        The side of a DINOv2 model's input: a multiple of its patch size, which is 14.
        An ONNX file keeps its own.

    Returns
    -------
    bytes
        A converted model has 8-bit weights. It takes normalised float32 pixels of shape
        (1, 3, size, size) and gives (1, 1 + patches, width), with the class token first.

    Raises
    ------
    NetworkUnavailable
        If a hub model cannot be fetched, or its weights are not the known ones.
    FileNotFoundError
        If a local file is missing.
    ValueError
        If a file is damaged, too large or of another kind of model, or `size` does not suit.
    """
    # Each route imports its own libraries, so that a warm cache needs none of them.
    path = Path(source).expanduser()
    if not path.is_dir() and (path.is_file() or path.suffix.lower() == ".onnx"):
        from softspan.networks.onnx_file import self_contained

        return self_contained(path)
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"size must be a positive integer, not {size!r}")
    if path.is_dir():
        return _converted(path / "config.json", path / "model.safetensors", int(size))
    if isinstance(source, str) and _HUB_NAME.fullmatch(source):
        return _from_hub(source, int(size))
    raise FileNotFoundError(
        f"{fspath(source)} is no file or folder, nor a hub name such as {DEFAULT!r}"
    )


def _from_hub(name: str, size: int) -> bytes:
    key = f"{name.replace('/', '@')}-{size}-v{CONVERTER_VERSION}"
    model = cache.read(key)
    if model is None:
        from softspan.networks.hub import fetch

        model = _converted(*fetch(name), size)
        cache.write(key, model)
    return model


def _converted(config: Path, weights: Path, size: int) -> bytes:
    from softspan.networks.checkpoint import read_checkpoint
    from softspan.networks.dinov2 import convert

    return convert(read_checkpoint(config, weights), size)
