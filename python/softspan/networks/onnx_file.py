"""The user's own ONNX file, with any external data folded in."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped]
from onnx.external_data_helper import (
    ExternalDataInfo,
    load_external_data_for_tensor,
    uses_external_data,
)

from softspan.networks.errors import one_line

# Protocol Buffers can parse nothing longer.
MAX_BYTES = 2**31 - 1


def self_contained(path: Path) -> bytes:
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist")
    _check_size(path, path.stat().st_size)
    data = path.read_bytes()
    model = _parsed(path, data)
    external = [tensor for tensor in _tensors(model) if uses_external_data(tensor)]
    if not external:
        return data
    _check_size(path, len(data) + sum(_external_size(path, tensor) for tensor in external))
    for tensor in external:
        try:
            load_external_data_for_tensor(tensor, str(path.parent))
        except (onnx.checker.ValidationError, ValueError) as error:
            raise ValueError(f"{path} has unusable external data: {one_line(error)}") from error
        # Older versions of onnx leave the reference in place.
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    folded: bytes = model.SerializeToString(deterministic=True)
    return folded


def _parsed(path: Path, data: bytes) -> onnx.ModelProto:
    # Not onnx's checker, which refuses operators and versions that ONNX Runtime may know.
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise ValueError(f"{path} is damaged, or is not an ONNX model") from error
    if not (model.graph.output and model.opset_import):
        raise ValueError(f"{path} is damaged, or is not an ONNX model")
    return model


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Every tensor, including the parts of sparse ones, which onnx's own loader passes over."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)


def _external_size(path: Path, tensor: onnx.TensorProto) -> int:
    info = ExternalDataInfo(tensor)
    file = path.parent / info.location
    if not file.is_file():
        raise FileNotFoundError(f"{path} keeps weights in {file}, which does not exist")
    available = file.stat().st_size - (info.offset or 0)
    size: int = info.length or available
    if not 0 <= size <= available:
        raise ValueError(f"{path} keeps weights in {file}, which is cut short")
    return size


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} takes {size:,} bytes with its weights, and the limit is 2 GB")
