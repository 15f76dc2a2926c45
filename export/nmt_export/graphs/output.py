"""The end of a decoder: the best ids of each row, with their log-probabilities, best first.

TopK is slow, so a row is dealt into blocks, and only the blocks with the highest peaks are sorted. They must
hold the answer. A block's ids lie far apart, which keeps the commonest pieces out of each other's.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nmt_export.graphs.builder import FLOAT, INT32, INT64, Graph, Operand
from nmt_export.graphs.layers import HIDDEN, ZERO, Layers
from nmt_export.networks.quantization import SCALE_SUFFIX

_BLOCK = 32
# A larger vocabulary is scored a slice at a time, so that a batch's logits stay in the processor's cache.
_SLICE = 8192
_LOWEST_SUM = -2e9  # for a masked id, with room in 32 bits for its products

Prediction = tuple[str, str]  # log-probabilities and ids, each [rows, best]


def predict(layers: Layers, table: str, x: str, vocabulary_size: int) -> Prediction:
    graph = layers.graph
    if layers.precision == "int8" and vocabulary_size >= _SLICE:
        return OutputLayer.after(layers, table, x, vocabulary_size).predict(graph)
    mask = graph.input("vocabulary_mask", FLOAT, [vocabulary_size])
    if "output.bias" in graph.stored:
        mask = graph.op("Add", mask, graph.weight("output.bias"))
    return best_tokens(graph, graph.op("Add", layers.product(table, x), mask), vocabulary_size)


def best_tokens(graph: Graph, logits: str, vocabulary_size: int) -> Prediction:
    """With an exact softmax."""
    op, blocks = graph.op, math.ceil(vocabulary_size / _BLOCK)
    top_k = graph.input("top_k", INT64, [1])
    spare = blocks * _BLOCK - vocabulary_size
    log_probs = _filled(graph, op("LogSoftmax", logits), spare, float("-inf"), axis=1)
    _, _, members, ids = _best_blocks(graph, log_probs, op("Min", top_k, blocks), blocks)
    return _best_of(graph, members, ids, op("Min", top_k, vocabulary_size))


def publish(graph: Graph, prediction: Prediction) -> None:
    graph.output("log_probs", prediction[0], FLOAT, ["rows", "best"])
    graph.output("ids", prediction[1], INT64, ["rows", "best"])


@dataclass(frozen=True, slots=True)
class OutputLayer:
    """The int8 output layer of a large vocabulary, with its rounded input. Any subgraph may apply it."""

    table: str
    size: int
    values: str  # [rows, width]
    step: Operand  # of all the values
    row_scales: str  # [rows, 1] where each row has a step of its own, and otherwise empty
    mask: str
    top_k: str

    @classmethod
    def after(cls, layers: Layers, table: str, x: str, size: int) -> Self:
        inputs = layers.graph.input("vocabulary_mask", FLOAT, [size]), layers.graph.input("top_k", INT64, [1])
        if layers.has_input_step(table):
            return cls(layers.graph.weight(table), size, *layers.round_for(table, x), "", *inputs)
        values, row_scales = layers.quantize_rows(x)
        return cls(table, size, values, 1.0, row_scales, *inputs)

    def of_rows(self, graph: Graph, rows: str) -> Self:
        return replace(self, values=graph.op("Gather", self.values, rows))

    def logits_of(self, graph: Graph, ids: NDArray[np.int32]) -> str:
        """[rows, ids], for a layer with a bias and one step."""
        names = (self.table, self.table + SCALE_SUFFIX, "output.bias")
        rows, scales, bias = (graph.op("Gather", graph.weight(name), ids) for name in names)
        return graph.integer_product(
            self.values, graph.op("Transpose", rows), self.step, scales, ZERO, "", bias
        )

    def predict(self, graph: Graph) -> Prediction:
        """The ids and their order are exact, but the softmax sums only the best blocks and the others' peaks.

        That is nearly all of the probability, and the logits are then read once instead of five times.
        """
        op, size = graph.op, self.size
        slices = math.ceil(size / _SLICE) if self.row_scales else 1  # a student has few rows to score
        blocks = math.ceil(size / slices / _BLOCK)  # in each slice
        width, count = blocks * _BLOCK, op("Min", self.top_k, blocks)
        blanks = op("Expand", HIDDEN, op("Concat", op("Shape", self.values, end=1), count, axis=0))
        members, others, ids = [], [], []
        for start in range(0, size, width):
            logits = self._slice(graph, range(start, min(start + width, size)), width)
            peaks, chosen, scores, places = _best_blocks(graph, logits, count, blocks)
            members.append(scores)
            others.append(op("ScatterElements", peaks, chosen, blanks, axis=1))
            ids.append(op("Add", places, start))
        kept, all_ids = op("Concat", *members, *others, axis=1), op("Concat", *ids, axis=1)
        if self.row_scales and "output.bias" not in graph.stored:
            kept = op("Mul", kept, self.row_scales)
        log_probs = op("Slice", op("LogSoftmax", kept), [0], op("Shape", all_ids, start=1), [1])
        return _best_of(graph, log_probs, all_ids, op("Min", self.top_k, size))

    def _slice(self, graph: Graph, part: range, width: int) -> str:
        """[rows, width]. With no bias, a row's scale leaves its order alone, and waits for the few kept."""
        op, spare = graph.op, width - len(part)
        table = graph.weight(self.table, part) if self.row_scales else self.table
        rows = _filled(graph, table, spare, np.array(0, np.int8))
        scales = _filled(graph, graph.weight(self.table + SCALE_SUFFIX, part), spare, 1.0)
        hidden = _filled(graph, op("Slice", self.mask, [part.start], [part.stop]), spare, HIDDEN)
        biased = "output.bias" in graph.stored
        bias = _filled(graph, graph.weight("output.bias", part), spare, 0.0) if biased else 0.0
        if self.row_scales:
            logits = graph.integer_product(self.values, op("Transpose", rows), 1.0, scales, ZERO, "", hidden)
            return op("Add", op("Mul", logits, self.row_scales), bias) if biased else logits
        # This operator packs the table as it lies, which spares a copy of it.
        steps = op("Round", op("Div", bias, op("Mul", scales, self.step)))
        start = op("Cast", op("Add", op("Max", hidden, _LOWEST_SUM), steps), to=INT32)
        operands = (self.values, self.step, ZERO, rows, scales, np.zeros(width, np.int8), start)
        return op("QGemm", *operands, transB=1, domain="com.microsoft")


def _filled(graph: Graph, x: str, spare: int, value: Operand, axis: int = 0) -> str:
    """With `spare` more places at the end of its vocabulary axis."""
    return graph.op("Pad", x, [0, spare], value, [axis]) if spare else x


def _best_blocks(graph: Graph, scores: str, count: str, blocks: int) -> tuple[str, str, str, str]:
    """Peaks [rows, blocks], the best blocks [rows, count], and their scores and ids [rows, count * block]."""
    op = graph.op
    peaks = op("ReduceMax", op("Reshape", scores, [-1, _BLOCK, blocks]), [1], keepdims=0)
    _, chosen = graph.op_many("TopK", 2, peaks, count)
    ids = op("Flatten", op("Add", op("Unsqueeze", chosen, [2]), np.arange(_BLOCK) * blocks))
    return peaks, chosen, op("GatherElements", scores, ids, axis=1), ids


def _best_of(graph: Graph, log_probs: str, ids: str, count: str) -> Prediction:
    best, places = graph.op_many("TopK", 2, log_probs, count)
    return best, graph.op("GatherElements", ids, places, axis=1)
