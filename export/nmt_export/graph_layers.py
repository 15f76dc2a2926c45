"""The layers that networks are made of, in float32 or int8. Activations are always [rows, features]."""

import numpy as np
import onnx

from nmt_export.graph import FLOAT, INT64, UINT8, Graph
from nmt_export.quantization import SCALE_SUFFIX, is_table
from nmt_runtime.options import Precision

HIDDEN = -1e30  # an attention score; finite, so that a lane with nothing to attend to gives no NaN
_SMALLEST_PEAK = 1e-12  # keeps the scale of an all-zero row from being zero
_TOP_K_BLOCK = 128


class Layers:
    def __init__(self, graph: Graph, precision: Precision) -> None:
        self.graph = graph
        self.precision = precision
        self._quantized: dict[str, tuple[str, str]] = {}

    def embed(self, table: str, tokens: str) -> str:
        graph = self.graph
        rows = graph.op("Gather", graph.weight(table), tokens)
        if table + SCALE_SUFFIX not in graph.stored:
            return rows
        scales = graph.op("Gather", graph.weight(table + SCALE_SUFFIX), tokens)  # [rows]
        return graph.op("Mul", graph.op("Cast", rows, to=FLOAT), graph.op("Unsqueeze", scales, [1]))

    def linear(self, name: str, x: str, *, non_negative: bool = False) -> str:
        y = self.product(f"{name}.weight", x, non_negative=non_negative)
        if f"{name}.bias" in self.graph.stored:
            y = self.graph.op("Add", y, self.graph.weight(f"{name}.bias"))
        return y

    def product(self, matrix: str, x: str, *, non_negative: bool = False, mask: str | None = None) -> str:
        """`x` times a stored matrix. `mask` [output] is 0, or hugely negative for columns to hide."""
        graph = self.graph
        weight = graph.weight(matrix)
        # onnxruntime works out these transposes and casts of constants once, as it loads the graph.
        if is_table(matrix):
            weight = graph.op("Transpose", weight)
        if self.precision == "int8":
            values, row_scales = self.quantize_rows(x, non_negative)
            zero = np.array(0 if non_negative else 128, np.uint8)
            # The kernel adds its bias before the row scales. That is wrong for a bias, but free for a mask.
            extra = () if mask is None else ("", mask)
            operands = (values, weight, row_scales, graph.weight(matrix + SCALE_SUFFIX))
            return graph.op("MatMulIntegerToFloat", *operands, zero, *extra, domain="com.microsoft")
        if matrix + SCALE_SUFFIX in graph.stored:
            weight = graph.op("Mul", graph.op("Cast", weight, to=FLOAT), graph.weight(matrix + SCALE_SUFFIX))
        y = graph.op("MatMul", x, weight)
        return y if mask is None else graph.op("Add", y, mask)

    def quantize_rows(self, x: str, non_negative: bool) -> tuple[str, str]:
        """uint8 values and scales [rows, 1]. With a scale for each row, no row depends on its batch."""
        if x not in self._quantized:
            graph = self.graph
            peaks = graph.op(
                "ReduceMax", x if non_negative else graph.op("Abs", x), [1], keepdims=0
            )  # [rows]
            scales = graph.op("Div", graph.op("Max", peaks, _SMALLEST_PEAK), 255.0 if non_negative else 127.0)
            zero = np.array(0 if non_negative else 128, np.uint8)
            zeros = graph.op("Expand", zero, graph.op("Shape", scales))
            values = graph.op("QuantizeLinear", x, scales, zeros, axis=0, output_dtype=UINT8)
            self._quantized[x] = values, graph.op("Unsqueeze", scales, [1])
        return self._quantized[x]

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

    def predict(self, table: str, x: str, vocabulary_size: int) -> None:
        """End a decoder with a softmax over its whole vocabulary."""
        graph = self.graph
        logits = self.product(table, x, mask=graph.input("vocabulary_mask", FLOAT, [vocabulary_size]))
        if "output.bias" in graph.stored:
            logits = graph.op("Add", logits, graph.weight("output.bias"))
        self.best_tokens(logits, vocabulary_size)

    def best_tokens(self, logits: str, vocabulary_size: int) -> None:
        """End a decoder: the `top_k` best ids of each row with their log-probabilities, best first."""
        graph, op = self.graph, self.graph.op
        top_k = graph.input("top_k", INT64, [1])
        log_probs = op("LogSoftmax", logits)  # [rows, vocabulary]
        # TopK is slow, so it first picks the blocks with the highest peaks, which must hold the answer.
        blocks = -(-vocabulary_size // _TOP_K_BLOCK)
        if padding := blocks * _TOP_K_BLOCK - vocabulary_size:
            log_probs = op("Pad", log_probs, [0, 0, 0, padding], float("-inf"))
        by_block = op("Reshape", log_probs, [-1, blocks, _TOP_K_BLOCK])
        peaks = op("ReduceMax", by_block, [2], keepdims=0)  # [rows, blocks]
        _, chosen = graph.op_many("TopK", 2, peaks, op("Min", top_k, blocks))  # [rows, chosen]
        chosen = op("Unsqueeze", chosen, [2])
        members = op("Flatten", op("GatherND", by_block, chosen, batch_dims=1))  # [rows, chosen * block]
        member_ids = op("Flatten", op("Add", op("Mul", chosen, _TOP_K_BLOCK), np.arange(_TOP_K_BLOCK)))
        best, places = graph.op_many("TopK", 2, members, op("Min", top_k, vocabulary_size))
        ids = op("GatherElements", member_ids, places, axis=1)
        graph.output("log_probs", best, FLOAT, ["rows", "best"])
        graph.output("ids", ids, INT64, ["rows", "best"])


def build_saturation_probe() -> onnx.ModelProto:
    """The error of our int8 product when it is given rows of 255: zero unless sums saturate."""
    rows, width = 8, 64
    graph = Graph("saturation_probe", {})
    values = graph.input("values", UINT8, [rows, width])
    weights = np.full((width, width), 127, np.int8)
    product = graph.op("MatMulIntegerToFloat", values, weights, 1.0, 1.0, domain="com.microsoft")
    graph.output("errors", graph.op("Sub", product, 255.0 * 127 * width), FLOAT, [rows, width])
    return graph.to_model()
