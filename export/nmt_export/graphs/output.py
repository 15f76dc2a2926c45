"""The end of a decoder: the best ids of each row, with their log-probabilities, best first.

TopK is slow, so a row is dealt into blocks, and only the blocks with the highest peaks are sorted. They must
hold the answer. A block's ids lie far apart, which keeps the commonest pieces out of each other's.
"""

import math

import numpy as np

from nmt_export.graphs.builder import FLOAT, INT64, Graph, Operand
from nmt_export.graphs.layers import HIDDEN, ZERO, Layers
from nmt_export.networks.quantization import SCALE_SUFFIX

_BLOCK = 32
# A larger vocabulary is scored a slice at a time, so that a batch's logits stay in the processor's cache.
_SLICE = 8192


def predict(layers: Layers, table: str, x: str, vocabulary_size: int) -> None:
    graph, op = layers.graph, layers.graph.op
    mask = graph.input("vocabulary_mask", FLOAT, [vocabulary_size])
    if layers.precision == "int8" and vocabulary_size >= _SLICE:
        _predict_from_peaks(layers, table, x, mask, vocabulary_size)
        return
    if "output.bias" in graph.stored:
        mask = op("Add", mask, graph.weight("output.bias"))
    best_tokens(graph, op("Add", layers.product(table, x), mask), vocabulary_size)


def best_tokens(graph: Graph, logits: str, vocabulary_size: int) -> None:
    """With an exact softmax."""
    op, blocks = graph.op, math.ceil(vocabulary_size / _BLOCK)
    top_k = graph.input("top_k", INT64, [1])
    spare = blocks * _BLOCK - vocabulary_size
    log_probs = _filled(graph, op("LogSoftmax", logits), spare, float("-inf"), axis=1)
    _, _, members, ids = _best_blocks(graph, log_probs, op("Min", top_k, blocks), blocks)
    _publish(graph, members, ids, op("Min", top_k, vocabulary_size))


def _predict_from_peaks(layers: Layers, table: str, x: str, mask: str, size: int) -> None:
    """The ids and their order are exact, but the softmax sums only the best blocks and the others' peaks.

    That is nearly all of the probability, and the logits are then read once instead of five times.
    """
    graph, op = layers.graph, layers.graph.op
    blocks = math.ceil(size / math.ceil(size / _SLICE) / _BLOCK)  # in each slice
    width, biased = blocks * _BLOCK, "output.bias" in graph.stored
    top_k = graph.input("top_k", INT64, [1])
    count = op("Min", top_k, blocks)
    values, row_scales = layers.quantize_rows(x)
    blanks = op("Expand", HIDDEN, op("Concat", op("Shape", values, end=1), count, axis=0))  # [rows, count]
    members, others, ids = [], [], []
    for part in (range(start, min(start + width, size)) for start in range(0, size, width)):
        spare = width - len(part)
        matrix = op("Transpose", _filled(graph, graph.weight(table, part), spare, np.array(0, np.int8)))
        scales = _filled(graph, graph.weight(table + SCALE_SUFFIX, part), spare, 1.0)
        hidden = _filled(graph, op("Slice", mask, [part.start], [part.stop]), spare, HIDDEN)
        # A row's scale does not change its order, so it waits for the few logits that are kept.
        logits = graph.integer_product(values, matrix, 1.0, scales, ZERO, "", hidden)  # [rows, width]
        if biased:
            bias = _filled(graph, graph.weight("output.bias", part), spare, 0.0)
            logits = op("Add", op("Mul", logits, row_scales), bias)
        peaks, chosen, scores, places = _best_blocks(graph, logits, count, blocks)
        members.append(scores)
        others.append(op("ScatterElements", peaks, chosen, blanks, axis=1))
        ids.append(op("Add", places, part.start))
    kept, all_ids = op("Concat", *members, *others, axis=1), op("Concat", *ids, axis=1)
    log_probs = op("LogSoftmax", kept if biased else op("Mul", kept, row_scales))
    log_probs = op("Slice", log_probs, [0], op("Shape", all_ids, start=1), [1])
    _publish(graph, log_probs, all_ids, op("Min", top_k, size))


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


def _publish(graph: Graph, log_probs: str, ids: str, count: str) -> None:
    best, places = graph.op_many("TopK", 2, log_probs, count)
    best_ids = graph.op("GatherElements", ids, places, axis=1)
    graph.output("log_probs", best, FLOAT, ["rows", "best"])
    graph.output("ids", best_ids, INT64, ["rows", "best"])
