"""A small vocabulary for writing ONNX graphs by hand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from nmt_export.networks.weight_files import StoredTensor

BOOL, FLOAT, INT64, UINT8 = TensorProto.BOOL, TensorProto.FLOAT, TensorProto.INT64, TensorProto.UINT8
INT8, INT32 = TensorProto.INT8, TensorProto.INT32
OPSETS = {"": 23, "com.microsoft": 1}
IR_VERSION = 11

# A value's name, or a constant. Python integers become int64 and Python floats float32.
Operand = str | int | float | Sequence[int] | NDArray[Any]


class Graph:
    def __init__(self, name: str, stored: Mapping[str, StoredTensor], *, scope: str = "") -> None:
        """`scope` begins the names of a subgraph's values, which must differ from those round it."""
        self.name, self._scope = name, scope
        self.stored = stored
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._initializers: dict[str, TensorProto] = {}
        self._constant_names: dict[tuple[str, tuple[int, ...], bytes], str] = {}

    def branch(self, name: str) -> "Graph":
        """A subgraph, which may read the values of this one."""
        return Graph(name, self.stored, scope=f"{self._scope}{name}.")

    def input(self, name: str, element: int, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, value: str, element: int, shape: Sequence[int | str] | None) -> None:
        """Publish `value` under `name`. It is renamed, not copied, so that it can be written in place."""
        for node in self._nodes:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]
        self._outputs.append(helper.make_tensor_value_info(name, element, shape))

    def weight(self, name: str, rows: range | None = None) -> str:
        """A tensor, or some rows of it, left in its weight file, where every graph finds the same copy."""
        stored, name = self.stored[name], self._scope + name
        if rows is not None:
            name, stored = f"{name}.from{rows.start}", stored.part(rows)
        element = helper.np_dtype_to_tensor_dtype(stored.dtype)
        tensor = TensorProto(
            name=name, data_type=element, dims=stored.shape, data_location=TensorProto.EXTERNAL
        )
        for key, value in (("location", stored.file), ("offset", stored.offset), ("length", stored.length)):
            tensor.external_data.add(key=key, value=str(value))
        self._initializers[name] = tensor
        return name

    def op(self, kind: str, /, *operands: Operand, **attributes: Any) -> str:
        return self.op_many(kind, 1, *operands, **attributes)[0]

    def op_many(self, kind: str, count: int, /, *operands: Operand, **attributes: Any) -> list[str]:
        name = f"{self._scope}{kind}{len(self._nodes)}"
        outputs = [f"{name}:{number}" for number in range(count)]
        inputs = [self._name(operand) for operand in operands]
        self._nodes.append(helper.make_node(kind, inputs, outputs, name, **attributes))
        return outputs

    def integer_product(self, *operands: Operand) -> str:
        """Of two matrices, followed by their two scales, their two zero points and a bias."""
        return self.op("MatMulIntegerToFloat", *operands, domain="com.microsoft")

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, dtype=np.float32 if isinstance(operand, float) else None)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constant_names:
            name = self._constant_names[key] = f"{self._scope}constant{len(self._constant_names)}"
            self._initializers[name] = numpy_helper.from_array(array, name)
        return self._constant_names[key]

    def to_graph(self) -> onnx.GraphProto:
        initializers = list(self._initializers.values())
        return helper.make_graph(self._nodes, self.name, self._inputs, self._outputs, initializers)

    def to_model(self) -> onnx.ModelProto:
        graph, domains = self.to_graph(), sorted({node.domain for node in self._nodes})
        opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in domains]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="nmt-export"
        )
