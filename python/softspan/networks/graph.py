"""An ONNX graph written as nested calls, with 8-bit linear layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

# The domain of ONNX Runtime's fused operators, which every full build of it has.
FUSED = "com.microsoft"

# AVX2 without VNNI adds two products of an unsigned activation and a signed weight in 16 bits.
# 2 × 255 × 64 fits, so no processor saturates, and all of them get the same integer sums.
WEIGHT_LIMIT = 64

# A node's output by name, or a constant.
Value = str | NDArray[Any]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self._add(kind, inputs, 1, attributes)[0]

    def split(self, x: str, parts: int) -> list[str]:
        return self._add("Split", (x,), parts, {"axis": -1})

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, np.array(shape, np.int64))

    def linear(self, x: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        """x @ weight.T + bias, with one scale for each row of `weight` and one for all of x."""
        peak = np.abs(weight).max(axis=1)
        scale = np.maximum(peak / WEIGHT_LIMIT, np.finfo(np.float32).tiny)
        integers = np.rint(weight.T / scale).astype(np.int8)
        no_zero_point = ""
        return self.node(
            "DynamicQuantizeMatMul", x, integers, scale, no_zero_point, bias, domain=FUSED
        )

    def serialised(self, inputs: dict[str, list[int]], outputs: dict[str, list[int]]) -> bytes:
        """The model, given the names and shapes of its float32 inputs and outputs."""
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, end[name]) for name in end]
            for end in (inputs, outputs)
        ]
        model = helper.make_model(
            helper.make_graph(self._nodes, "network", ends[0], ends[1], self._constants),
            producer_name="softspan",
            # Fixed, so that the bytes do not follow the installed version of onnx.
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        )
        data: bytes = model.SerializeToString(deterministic=True)
        return data

    def rename_last(self, name: str) -> None:
        self._nodes[-1].output[0] = name

    def _add(
        self, kind: str, inputs: tuple[Value, ...], count: int, attributes: dict[str, Any]
    ) -> list[str]:
        outputs = [f"{kind}_{len(self._nodes)}_{i}" for i in range(count)]
        names = [self._name(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name
