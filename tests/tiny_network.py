"""A network small enough to build in a test, and scenes for it to look at."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIDE, PATCH, DEPTH = 64, 4, 48
WEIGHTS = np.random.default_rng(0).standard_normal((DEPTH, 3, 1, 1)).astype(np.float32)
BIAS = np.random.default_rng(1).standard_normal(DEPTH).astype(np.float32)


def colour_network(path, output="map", side=SIDE):
    """Each patch's vector is the cosine of random projections of its mean colour."""
    nodes = [
        helper.make_node(
            "AveragePool", ["x"], ["a"], kernel_shape=[PATCH] * 2, strides=[PATCH] * 2
        ),
        helper.make_node("Conv", ["a", "weights", "bias"], ["b"]),
        helper.make_node("Cos", ["b"], ["map"]),
        helper.make_node("Reshape", ["map", "flat"], ["c"]),
        helper.make_node("Transpose", ["c"], ["tokens"], perm=[0, 2, 1]),
        helper.make_node("ReduceMean", ["c"], ["vector"], axes=[2], keepdims=0),
    ]
    constants = {"weights": WEIGHTS, "bias": BIAS, "flat": np.array([1, DEPTH, -1])}
    rank = {"map": 4, "tokens": 3, "vector": 2}[output]
    graph = helper.make_graph(
        nodes,
        "colours",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None] * rank)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


COLOURS = {
    "red": (230, 30, 30),
    "green": (30, 200, 40),
    "blue": (40, 40, 230),
    "pink": (250, 120, 250),
}


def scenes(label, count, seed, side=40, place=None):
    """Frames of 96 x 128 with a square of that colour, or none, and its boxes.

    The ground is a dull colour that changes with each frame, unless it is given as `place`.
    """
    rng = np.random.default_rng(seed)
    frames, boxes = np.zeros((count, 96, 128, 3)), []
    for frame in frames:
        frame[:] = rng.uniform(60, 190) + rng.uniform(-25, 25, 3) if place is None else place
        x, y = rng.integers(128 - side), rng.integers(96 - side)
        boxes.append((x, y, side, side))
        if label is not None:
            frame[y : y + side, x : x + side] = COLOURS[label]
    return (frames + rng.normal(0, 3, frames.shape)).clip(0, 255).astype(np.uint8), np.array(boxes)


def masks_of(boxes):
    masks = np.zeros((len(boxes), 96, 128), bool)
    for mask, (x, y, width, height) in zip(masks, boxes, strict=True):
        mask[y : y + height, x : x + width] = True
    return masks
