"""The output layer of a model that has a shortlist, in greedy search.

A row first scores only the common ids and its own sentence's list. Where the winner is not beyond doubt, the
right id may be unlisted, so that row scores the whole vocabulary. No row's choice depends on another's.
"""

import math

import numpy as np
import onnx
from numpy.typing import NDArray

from nmt_export.graphs.builder import BOOL, FLOAT, INT8, INT32, INT64, Graph
from nmt_export.graphs.layers import HIDDEN, ZERO, Layers
from nmt_export.graphs.output import OutputLayer, Prediction
from nmt_export.networks.quantization import SCALE_SUFFIX
from nmt_runtime.engine.shortlist import LIST_BLOCK
from nmt_runtime.models.manifest import State

# Without the right id, a model either hesitates among the rest, or has a favourite whose logit is no higher
# than chance would give the best of a whole vocabulary. The second is in standard deviations of the logits.
_LEAST_PROBABILITY = 0.5
_LEAST_DEVIATIONS = 4.45
_COMMON_BLOCK = 32

# Lists lie in blocks, which a step reads from memory in order, at twice the speed of one wide matrix.
_LISTS = ("sentences", "blocks", 1, LIST_BLOCK)
_STATES: dict[str, tuple[int, tuple[str | int, ...]]] = {
    "listed.matrix": (INT8, ("sentences", "blocks", "width", LIST_BLOCK)),
    "listed.scales": (FLOAT, _LISTS),
    "listed.bias": (FLOAT, _LISTS),
    "listed.ids": (INT32, ("sentences", "listed_and_common")),
}


def listed_states() -> list[State]:
    return [State(name=name, kind="constant") for name in _STATES]


def gather_listed(layers: Layers, table: str, width: int, common: NDArray[np.int32]) -> None:
    """End an encoder, with each sentence's columns of the output layer. An id of -1 is padding."""
    graph, op = layers.graph, layers.graph.op
    listed = graph.input("listed_ids", INT32, ["sentences", "listed"])
    ids = op("Reshape", listed, [0, -1, 1, LIST_BLOCK])
    matrix = op("Transpose", op("Gather", graph.weight(table), op("Squeeze", ids, [2])), perm=[0, 1, 3, 2])
    scales = op("Mul", op("Gather", graph.weight(table + SCALE_SUFFIX), ids), layers.input_step(table))
    # The quick matrix-vector kernel takes no zero point, so its share of each sum moves into the bias.
    surplus = op("Cast", op("MatMulInteger", np.full((1, width), ZERO), matrix), to=FLOAT)
    bias = op("Sub", op("Gather", graph.weight("output.bias"), ids), op("Mul", surplus, scales))
    every_common = op("Expand", common, op("Concat", op("Shape", listed, end=1), [1], axis=0))
    values = (
        matrix,
        scales,
        op("Where", op("Less", ids, np.array(0, np.int32)), HIDDEN, bias),
        op("Concat", listed, every_common, axis=1),
    )
    for (name, kind), value in zip(_STATES.items(), values, strict=True):
        graph.output(name, value, *kind)


def predict_from_lists(output: OutputLayer, graph: Graph, common: NDArray[np.int32]) -> Prediction:
    """`use_lists` says that each sentence has one row, which wants one id."""
    state = [graph.input(name, *kind) for name, kind in _STATES.items()]
    *first, doubtful = graph.op_many(
        "If",
        3,
        graph.input("use_lists", BOOL, [1]),
        then_branch=_score_lists(output, graph.branch("lists"), state, common),
        else_branch=_doubt_all(output, graph.branch("no_lists")),
    )
    again, settled = graph.branch("again"), graph.branch("settled")
    places = again.op("Unsqueeze", doubtful, [1])
    better = output.of_rows(again, doubtful).predict(again)
    merged = [again.op("ScatterND", old, places, new) for old, new in zip(first, better, strict=True)]
    log_probs, ids = graph.op_many(
        "If",
        2,
        graph.op("Greater", graph.op("Size", doubtful), 0),
        then_branch=_returning(again, *merged),
        else_branch=_returning(settled, *(settled.op("Identity", each) for each in first)),
    )
    return log_probs, ids


def _score_lists(
    output: OutputLayer, graph: Graph, state: list[str], common: NDArray[np.int32]
) -> onnx.GraphProto:
    op, (matrix, scales, bias, ids) = graph.op, state
    shared = output.logits_of(graph, common)  # [rows, common]
    sums = op("MatMulInteger", op("Unsqueeze", output.values, [1, 2]), matrix)  # [rows, blocks, 1, block]
    own = op("Flatten", op("Add", op("Mul", op("Cast", sums, to=FLOAT), scales), bias))
    # As for the whole vocabulary, the softmax sees only the peak of each block of the common ids.
    size = math.gcd(_COMMON_BLOCK, len(common))
    blocks = len(common) // size
    peaks = op("ReduceMax", op("Reshape", shared, [-1, size, blocks]), [1], keepdims=0)
    rivals = op("Concat", own, peaks, axis=1)  # [rows, listed + blocks]
    place = op("ArgMax", rivals, axis=1)  # [rows, 1]
    log_prob = op("GatherElements", op("LogSoftmax", rivals), place, axis=1)
    block = op("Sub", place, op("Shape", own, start=1))  # below 0 where one of its own ids wins
    members = op("GatherElements", shared, op("Add", op("Max", block, 0), np.arange(size) * blocks), axis=1)
    further = op("Where", op("Less", block, 0), 0, op("Mul", op("ArgMax", members, axis=1), blocks))
    # Unlike a reduction's, a norm's sums are the same for any number of rows.
    _, mean, inverse_deviation = graph.op_many(
        "LayerNormalization", 3, shared, np.ones(len(common), np.float32)
    )
    deviations = op("Mul", op("Sub", op("GatherElements", rivals, place, axis=1), mean), inverse_deviation)
    in_doubt = op(
        "Or", op("Less", log_prob, math.log(_LEAST_PROBABILITY)), op("Less", deviations, _LEAST_DEVIATIONS)
    )
    best = op("Cast", op("GatherElements", ids, op("Add", place, further), axis=1), to=INT64)
    return _returning(graph, log_prob, best, op("Gather", op("NonZero", in_doubt), 0))


def _doubt_all(output: OutputLayer, graph: Graph) -> onnx.GraphProto:
    op = graph.op
    rows = op("Shape", output.values, end=1)
    shape = op("Concat", rows, op("Min", output.top_k, output.size), axis=0)
    every_row = op("Range", 0, op("Squeeze", rows), 1)
    return _returning(graph, op("Expand", 0.0, shape), op("Expand", 0, shape), every_row)


def _returning(graph: Graph, *values: str) -> onnx.GraphProto:
    """Log-probabilities, ids and, if given, the numbers of the rows that are in doubt."""
    for value, element in zip(values, (FLOAT, INT64, INT64), strict=False):
        graph.output(value, value, element, None)
    return graph.to_graph()
