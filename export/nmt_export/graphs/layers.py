"""The layers that networks are made of, in float32 or int8. Activations are always [rows, features]."""

import numpy as np
import onnx

from nmt_export.graphs.builder import FLOAT, INT32, UINT8, Graph, Operand
from nmt_export.networks.quantization import INPUT_STEP_SUFFIX, SAFE_PAIR, SCALE_SUFFIX, is_table
from nmt_runtime.options import Precision

HIDDEN = -1e30  # an attention score; finite, so that a lane with nothing to attend to gives no NaN
ZERO = np.array(128, np.uint8)  # of signed values held in uint8
_UNSIGNED_STEP = 0.75  # of a signed one: twice the levels give both finer steps and a wider range
_WHOLE_ROW = {"axis": 1, "block_size": 1 << 20, "output_dtype": UINT8}


def factor(value: float, rank: int) -> Operand:
    """For a column. Given a scalar of lower rank, onnxruntime would start its loop anew for each row."""
    return np.full((1,) * rank, value, np.float32)


class Layers:
    def __init__(self, graph: Graph, precision: Precision, *, same_rows: bool = False) -> None:
        """`same_rows` promises that every activation has the same number of rows."""
        self.graph = graph
        self.precision = precision
        self._same_rows = same_rows
        self._quantized: dict[str, tuple[str, str]] = {}
        self._rounded: dict[str, tuple[str, str]] = {}
        self._zero_points = ""  # [rows, 1]

    def embed(self, table: str, tokens: str) -> str:
        graph = self.graph
        rows = graph.op("Gather", graph.weight(table), tokens)
        if table + SCALE_SUFFIX not in graph.stored:
            return rows
        scales = graph.op("Gather", graph.weight(table + SCALE_SUFFIX), tokens)  # [rows]
        return graph.op("Mul", graph.op("Cast", rows, to=FLOAT), graph.op("Unsqueeze", scales, [1]))

    def linear(self, name: str, x: str) -> str:
        if self.has_input_step(f"{name}.weight"):
            return self._fixed_linear(name, *self.round_for(f"{name}.weight", x), ZERO)
        return self._biased(name, self.product(f"{name}.weight", x))

    def has_input_step(self, matrix: str) -> bool:
        return self.precision == "int8" and matrix + INPUT_STEP_SUFFIX in self.graph.stored

    def input_step(self, matrix: str) -> str:
        return self.graph.weight(matrix + INPUT_STEP_SUFFIX)

    def round_for(self, matrix: str, x: str) -> tuple[str, str]:
        """uint8 values, and their one step. Matrices that read the same activation share the first's."""
        if x not in self._rounded:
            step = self.input_step(matrix)
            self._rounded[x] = self.graph.op("QuantizeLinear", x, step, ZERO), step
        return self._rounded[x]

    def _fixed_linear(self, name: str, values: str, step: str, zero: Operand) -> str:
        graph, matrix = self.graph, f"{name}.weight"
        bias = graph.weight(f"{name}.bias") if f"{name}.bias" in graph.stored else ""
        scales = graph.weight(matrix + SCALE_SUFFIX)
        return graph.integer_product(values, graph.weight(matrix), step, scales, zero, "", bias)

    def _fixed_relu_network(self, up: str, down: str, x: str) -> str:
        """The wide layer is never float: one operator adds its bias, and rounds it to unsigned values."""
        graph, op = self.graph, self.graph.op
        values, step = self.round_for(f"{up}.weight", x)
        scales = graph.weight(f"{up}.weight{SCALE_SUFFIX}")
        bias = op(
            "Cast", op("Round", op("Div", graph.weight(f"{up}.bias"), op("Mul", scales, step))), to=INT32
        )
        wide_step = op("Mul", self.input_step(f"{down}.weight"), _UNSIGNED_STEP)
        operands = (graph.weight(f"{up}.weight"), scales, np.zeros(graph.stored[f"{up}.bias"].shape, np.int8))
        wide = op(
            "QGemm",
            values,
            step,
            ZERO,
            *operands,
            bias,
            wide_step,
            np.array(0, np.uint8),
            domain="com.microsoft",
        )
        return self._fixed_linear(down, wide, wide_step, "")

    def relu_network(self, up: str, down: str, x: str) -> str:
        """down(relu(up(x))). In int8, rounding to unsigned values is the ReLU."""
        op = self.graph.op
        if self.precision != "int8":
            return self.linear(down, op("Relu", self.linear(up, x)))
        if f"{up}.bias" in self.graph.stored:
            if self.has_input_step(f"{up}.weight") and self.has_input_step(f"{down}.weight"):
                return self._fixed_relu_network(up, down, x)
            values, scales = self._quantize_positive(self.linear(up, x))
        else:  # a row's scale passes through a ReLU, which spares a pass over the wide layer
            values, first_scales = self.quantize_rows(x)
            values, scales = self._quantize_positive(self._stored_product(f"{up}.weight", values, 1.0, ZERO))
            scales = op("Mul", scales, first_scales)
        return self._biased(down, self._stored_product(f"{down}.weight", values, scales, ""))

    def product(self, matrix: str, x: str) -> str:
        if self.precision == "int8":
            return self._stored_product(matrix, *self.quantize_rows(x), ZERO)
        return self.graph.op("MatMul", x, self.float_matrix(matrix))

    def float_matrix(self, matrix: str) -> str:
        """[input, output]. onnxruntime works out transposes and casts of constants once, as it loads."""
        graph, weight = self.graph, self._matrix(matrix)
        if matrix + SCALE_SUFFIX not in graph.stored:
            return weight
        return graph.op("Mul", graph.op("Cast", weight, to=FLOAT), graph.weight(matrix + SCALE_SUFFIX))

    def quantize_rows(self, x: str) -> tuple[str, str]:
        """uint8 values and scales [rows, 1]. With a scale for each row, no row depends on its batch.

        A row of zeros gets arbitrary values, which its scale of zero cancels.
        """
        if x not in self._quantized:
            op = self.graph.op
            scales = op("Div", op("ReduceMax", op("Abs", x), [1]), factor(127, rank=2))
            if not (self._same_rows and self._zero_points):
                self._zero_points = op("Expand", ZERO, op("Shape", scales))
            self._quantized[x] = op("QuantizeLinear", x, scales, self._zero_points, **_WHOLE_ROW), scales
        return self._quantized[x]

    def _quantize_positive(self, x: str) -> tuple[str, str]:
        op = self.graph.op
        scales = op("Div", op("Relu", op("ReduceMax", x, [1])), factor(255, rank=2))
        return op("QuantizeLinear", x, scales, **_WHOLE_ROW), scales

    def _stored_product(self, matrix: str, values: str, row_scales: Operand, zero: Operand) -> str:
        graph = self.graph
        operands = (values, self._matrix(matrix), row_scales, graph.weight(matrix + SCALE_SUFFIX), zero)
        return graph.integer_product(*operands)

    def _matrix(self, name: str) -> str:
        weight = self.graph.weight(name)
        return self.graph.op("Transpose", weight) if is_table(name) else weight

    def _biased(self, name: str, y: str) -> str:
        graph = self.graph
        return graph.op("Add", y, graph.weight(f"{name}.bias")) if f"{name}.bias" in graph.stored else y

    def norm(self, name: str, x: str, epsilon: float) -> str:
        graph = self.graph
        scale = graph.weight(f"{name}.weight")
        if f"{name}.bias" in graph.stored:
            return graph.op("LayerNormalization", x, scale, graph.weight(f"{name}.bias"), epsilon=epsilon)
        return graph.op("RMSNormalization", x, scale, epsilon=epsilon)

    def activate(self, kind: str, x: str) -> str:
        if kind == "relu":
            return self.graph.op("Relu", x)
        if kind == "swish":
            return self.graph.op("Mul", x, self.graph.op("Sigmoid", x))
        return self.graph.op("Gelu", x, approximate={"gelu": "none", "gelu_tanh": "tanh"}[kind])


def build_saturation_probe() -> onnx.ModelProto:
    """The error of our int8 product on rows of 255 and the worst weights: zero unless sums saturate."""
    rows, width = 8, 64
    graph = Graph("saturation_probe", {})
    values = graph.input("values", UINT8, [rows, width])
    # Either way round, so that a kernel which paired other inputs would be caught.
    first = np.random.default_rng(0).choice([127, SAFE_PAIR - 127], (width // 2, width))
    weights = np.empty((width, width), np.int8)
    weights[::2], weights[1::2] = first, SAFE_PAIR - first
    product = graph.integer_product(values, weights, 1.0, 1.0)
    exact = 255 * weights.sum(axis=0, dtype=np.float32)
    graph.output("errors", graph.op("Sub", product, exact), FLOAT, [rows, width])
    return graph.to_model()
