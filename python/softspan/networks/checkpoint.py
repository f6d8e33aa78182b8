"""A DINOv2 model as transformers saves it: config.json and model.safetensors."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from softspan.networks.errors import one_line

Floats = NDArray[np.float32]

# The settings that the converted graph takes for granted, which are transformers' defaults.
_REQUIRED = {"hidden_act": "gelu", "use_swiglu_ffn": False, "num_channels": 3}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    tensors: dict[str, NDArray[Any]]
    width: int
    layers: int
    heads: int
    hidden: int
    patch: int
    grid: int
    epsilon: float
    qkv_bias: bool

    def tensor(self, name: str, *shape: int) -> Floats:
        if name not in self.tensors:
            raise ValueError(f"{self.path} has no tensor {name}")
        found = self.tensors[name]
        if found.shape != shape:
            raise ValueError(
                f"{self.path} has {name} of shape {found.shape}, but config.json implies {shape}"
            )
        if not np.isfinite(found).all():
            raise ValueError(f"{self.path} has NaN or infinity in {name}")
        return found.astype(np.float32)


def read_checkpoint(config: Path, weights: Path) -> Checkpoint:
    for path in (config, weights):
        if not path.is_file():
            raise FileNotFoundError(f"{path.parent} has no {path.name}")
    try:
        settings = _settings(json.loads(config.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"cannot use {config}: {one_line(error)}") from error
    try:
        tensors = load_file(weights)
    except (SafetensorError, TypeError) as error:
        raise ValueError(f"cannot read {weights}: {one_line(error)}") from error
    # A model that was fine-tuned with a head has its backbone under this prefix.
    backbone = {name.removeprefix("dinov2."): value for name, value in tensors.items()}
    return Checkpoint(weights, backbone, **settings)


def _settings(config: Any) -> dict[str, Any]:
    kind = config.get("model_type") if isinstance(config, dict) else None
    if kind != "dinov2":
        raise ValueError(f"its model_type is {kind!r}, not 'dinov2'; export the model to ONNX")
    for name, value in _REQUIRED.items():
        if config.get(name, value) != value:
            raise ValueError(f"its {name} is not {value!r}; export the model to ONNX")

    def count(name: str) -> int:
        value = config.get(name)
        if not isinstance(value, int) or value < 1:
            raise ValueError(f"its {name} must be a positive integer, not {value!r}")
        return value

    width, heads, patch = count("hidden_size"), count("num_attention_heads"), count("patch_size")
    if width % heads:
        raise ValueError(f"its {heads} heads do not divide its hidden_size, {width}")
    return {
        "width": width,
        "layers": count("num_hidden_layers"),
        "heads": heads,
        "hidden": int(width * float(config.get("mlp_ratio", 4))),
        "patch": patch,
        "grid": count("image_size") // patch,
        "epsilon": float(config.get("layer_norm_eps", 1e-6)),
        "qkv_bias": bool(config.get("qkv_bias", True)),
    }
