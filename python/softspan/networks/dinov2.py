"""DINOv2's forward pass as an ONNX graph, following transformers' `Dinov2Model`.

The batch is fixed at one frame: activations are quantised over a whole tensor, so in a larger
batch each frame's vectors would depend on the others. Between layers the tokens are a plain matrix,
which keeps ONNX Runtime from fusing in its skip-layer-norm, several times slower than the parts.
"""

import numpy as np
from numpy.typing import NDArray

from softspan.networks.checkpoint import Checkpoint, Floats
from softspan.networks.graph import FUSED, Graph

INPUT, OUTPUT = "pixel_values", "last_hidden_state"


def convert(model: Checkpoint, size: int) -> bytes:
    side, rest = divmod(size, model.patch)
    if rest:
        raise ValueError(f"size must be a multiple of the patch size, {model.patch}, not {size}")
    graph = Graph()
    x = _embedding(graph, model, side)
    for index in range(model.layers):
        layer = f"encoder.layer.{index}"
        x = graph.node("Add", x, _attention(graph, model, layer, x))
        x = graph.node("Add", x, _perceptron(graph, model, layer, x))
    shape = [1, 1 + side * side, model.width]
    graph.reshape(_norm(graph, model, "layernorm", x), *shape)
    graph.rename_last(OUTPUT)
    return graph.serialised({INPUT: [1, 3, size, size]}, {OUTPUT: shape})


def _embedding(graph: Graph, model: Checkpoint, side: int) -> str:
    width, patch = model.width, model.patch
    # Patches do not overlap, so the convolution is one matrix product, and can be 8-bit too.
    x = graph.reshape(INPUT, 3, side, patch, side, patch)
    x = graph.reshape(graph.node("Transpose", x, perm=[1, 3, 0, 2, 4]), side * side, -1)
    name = "embeddings.patch_embeddings.projection"
    weight = model.tensor(f"{name}.weight", width, 3, patch, patch).reshape(width, -1)
    x = graph.linear(x, weight, model.tensor(f"{name}.bias", width))
    x = graph.node("Concat", model.tensor("embeddings.cls_token", 1, 1, width)[0], x, axis=0)
    return graph.node("Add", x, positions(model, side))


def _attention(graph: Graph, model: Checkpoint, layer: str, x: str) -> str:
    width = model.width
    names = [f"{layer}.attention.attention.{part}" for part in ("query", "key", "value")]
    weight = np.concatenate([model.tensor(f"{name}.weight", width, width) for name in names])
    bias = np.zeros(3 * width, np.float32)
    if model.qkv_bias:
        bias[:] = np.concatenate([model.tensor(f"{name}.bias", width) for name in names])
    x = graph.linear(_norm(graph, model, f"{layer}.norm1", x), weight, bias)
    parts = graph.split(graph.reshape(x, 1, -1, 3 * width), 3)
    x = graph.node("MultiHeadAttention", *parts, num_heads=model.heads, domain=FUSED)
    output = _scaled(model, f"{layer}.attention.output.dense", f"{layer}.layer_scale1", width)
    return graph.linear(graph.reshape(x, -1, width), *output)


def _perceptron(graph: Graph, model: Checkpoint, layer: str, x: str) -> str:
    x = _norm(graph, model, f"{layer}.norm2", x)
    x = graph.linear(x, *_dense(model, f"{layer}.mlp.fc1", model.hidden, model.width))
    # The tanh form is quicker, and its error is far below that of 8 bits.
    x = graph.node("FastGelu", x, domain=FUSED)
    output = _scaled(model, f"{layer}.mlp.fc2", f"{layer}.layer_scale2", model.hidden)
    return graph.linear(x, *output)


def _norm(graph: Graph, model: Checkpoint, name: str, x: str) -> str:
    gain, bias = (model.tensor(f"{name}.{part}", model.width) for part in ("weight", "bias"))
    return graph.node("LayerNormalization", x, gain, bias, epsilon=model.epsilon)


def _dense(model: Checkpoint, name: str, outputs: int, inputs: int) -> tuple[Floats, Floats]:
    return model.tensor(f"{name}.weight", outputs, inputs), model.tensor(f"{name}.bias", outputs)


def _scaled(model: Checkpoint, name: str, layer_scale: str, inputs: int) -> tuple[Floats, Floats]:
    """A dense layer with its layer scale folded in, which per-row quantisation makes free."""
    weight, bias = _dense(model, name, model.width, inputs)
    scale = model.tensor(f"{layer_scale}.lambda1", model.width)
    return weight * scale[:, None], bias * scale


def positions(model: Checkpoint, side: int) -> Floats:
    """The position embeddings of the class token and of side × side patches."""
    table = model.tensor("embeddings.position_embeddings", 1, 1 + model.grid**2, model.width)[0]
    grid = table[1:].reshape(model.grid, model.grid, -1).astype(np.float64)
    for _ in range(2):
        grid = _bicubic(grid, side).swapaxes(0, 1)
    return np.vstack([table[:1], grid.reshape(side * side, -1)]).astype(np.float32)


def _bicubic(grid: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Resample the first axis as PyTorch does: Keys' kernel with a = −0.75, no antialiasing.

    Pillow's and SciPy's kernels differ. No BLAS is used, whose rounding varies with the machine.
    """
    a = -0.75
    centres = (np.arange(count) + 0.5) * len(grid) / count - 0.5
    result = np.zeros((count, *grid.shape[1:]))
    for offset in (-1, 0, 1, 2):
        taps = np.floor(centres).astype(int) + offset
        d = np.abs(taps - centres)
        near, far = ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a
        result += np.where(d <= 1, near, far)[:, None, None] * grid.take(taps, axis=0, mode="clip")
    return result
