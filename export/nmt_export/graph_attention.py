"""Attention on a grid [sentences, heads, lanes, head_size], whose lanes are a sentence's positions or beams.

A sentence's beams are thus query rows over one copy of its keys and values. Every step reads them all, which
takes longer than the arithmetic, so int8 graphs keep them in 8 bits: unsigned, since unsigned products never
saturate. An SSRU decoder has too little attention to gain by that.

The state's scales are applied after each product. Given them, onnxruntime would first copy them one by one.
"""

import numpy as np

from nmt_export.graph import FLOAT, INT64, UINT8, Graph
from nmt_export.graph_layers import ZERO, Layers
from nmt_export.network import Stack
from nmt_runtime.manifest import State

_PARTS = ("keys", "values", "key_scales", "value_scales")  # only int8 graphs take the scales
_WEIGHT_STEP = 1 / 255

Written = dict[str, tuple[str, int, tuple[int | str, ...]]]  # each state's next value, its type and shape


def source_states(stack: Stack) -> list[State]:
    return [State(name=f"cross.{n}.{part}", kind="constant") for n in range(stack.layers) for part in _PARTS]


def past_states(stack: Stack) -> list[State]:
    return [
        State(name=f"self.{n}.{part}", kind="append_only", slot_shape=(stack.heads, size))
        for n in range(stack.layers)
        for part, size in zip(_PARTS, (stack.head_size, stack.head_size, 1, 1), strict=True)
    ]


class Heads:
    """Moves vectors between packed rows and the attention grid, with one Gather each way."""

    def __init__(self, graph: Graph, heads: int, size: int, grid: str, cells: str) -> None:
        """`grid` [sentences, lanes] gives each cell's row; `cells` [rows, 2] each row's sentence and lane."""
        self.graph, self.heads, self.size, self.cells = graph, heads, size, cells
        self._grid = graph.op("Unsqueeze", grid, [1])  # [sentences, 1, lanes]
        self._indices: dict[tuple[int, int], str] = {}
        self._cell_indices = self.indices_of(cells)

    def indices_of(self, cells: str) -> str:
        """[rows, 2] of sentence and column -> [rows, heads, 3] of sentence, head and column."""
        op = self.graph.op
        spread = op("Mul", op("Gather", cells, np.array([[0, 0, 1]]), axis=1), [1, 0, 1])  # [rows, 1, 3]
        return op("Add", spread, np.arange(self.heads)[:, None] * np.array([0, 1, 0]))

    def to_grid(self, fused: str, part: int = 0, parts: int = 1, size: int | None = None) -> str:
        """One part of a fused projection [rows, parts * heads * size] -> [sentences, heads, lanes, size]."""
        op = self.graph.op
        if (part, parts) not in self._indices:
            offsets = part * self.heads + np.arange(self.heads)[:, None]  # [heads, 1]
            self._indices[part, parts] = op("Add", op("Mul", self._grid, parts * self.heads), offsets)
        return op("Gather", op("Reshape", fused, [-1, size or self.size]), self._indices[part, parts])

    def spread(self, column: str) -> str:
        """[rows, 1] -> [sentences, 1, lanes, 1]."""
        return self.graph.op("Gather", column, self._grid)

    def to_rows(self, grid: str) -> str:
        """[sentences, heads, lanes, size] -> [rows, heads * size]."""
        op = self.graph.op
        return op("Reshape", op("GatherND", grid, self._cell_indices), [-1, self.heads * self.size])


def attend(graph: Graph, stack: Stack, queries: str, keys: str, values: str, bias: str) -> str:
    """Queries over keys [sentences, heads, size, columns] and values [sentences, heads, columns, size]."""
    scores = graph.op("MatMul", queries, keys)
    if stack.scale_scores:
        scores = graph.op("Mul", scores, float(stack.head_size**-0.5))
    return graph.op("MatMul", graph.op("Softmax", graph.op("Add", scores, bias)), values)


def transposed(graph: Graph, grid: str) -> str:
    return graph.op("Transpose", grid, perm=[0, 1, 3, 2])


class SourceAttention:
    """A decoder's attention to its source, whose keys and values the encoder graph hands over."""

    def __init__(self, layers: Layers, stack: Stack, heads: Heads) -> None:
        self._layers, self._graph, self._stack, self._heads = layers, layers.graph, stack, heads
        self._quantized = layers.precision == "int8" and not stack.ssru
        grid, element = ("sentences", stack.heads), UINT8 if self._quantized else FLOAT
        self._types: dict[str, tuple[int, tuple[int | str, ...]]] = {
            "keys": (element, (*grid, stack.head_size, "source_length")),
            "values": (element, (*grid, "source_length", stack.head_size)),
            "key_scales": (FLOAT, (*grid, 1, "source_length")),
            "value_scales": (FLOAT, (*grid, 1, stack.head_size)),
        }

    def hand_over(self, layer: int, fused: str) -> None:
        """Make an encoder's outputs from the keys and values [rows, 2 * heads * size]."""
        graph = self._graph
        keys, values = transposed(graph, self._heads.to_grid(fused, 0, 2)), self._heads.to_grid(fused, 1, 2)
        parts = {"keys": keys, "values": values}
        if self._quantized:
            # Padding repeats a real token, so it moves no peak.
            parts["keys"], parts["key_scales"] = self._quantize_columns(keys)
            parts["values"], parts["value_scales"] = self._quantize_columns(values)
        for name, value in parts.items():
            graph.output(f"cross.{layer}.{name}", value, *self._types[name])

    def attend(self, layer: int, queries: str, bias: str) -> str:
        """Queries [rows, heads * size] -> the context of each, of the same shape."""
        graph, op, heads, stack = self._graph, self._graph.op, self._heads, self._stack
        names = _PARTS if self._quantized else _PARTS[:2]
        keys, values, *scales = (graph.input(f"cross.{layer}.{name}", *self._types[name]) for name in names)
        if not self._quantized:
            return heads.to_rows(attend(graph, stack, heads.to_grid(queries), keys, values, bias))
        rounded, row_scales = self._layers.quantize_rows(queries)
        if stack.scale_scores:
            row_scales = op("Mul", row_scales, float(stack.head_size**-0.5))
        scores = graph.integer_product(
            heads.to_grid(rounded), keys, heads.spread(row_scales), 1.0, ZERO, ZERO
        )
        scores = op("Mul", scores, scales[0])
        weights = op(
            "QuantizeLinear", op("Softmax", op("Add", scores, bias)), _WEIGHT_STEP, output_dtype=UINT8
        )
        contexts = graph.integer_product(weights, values, _WEIGHT_STEP, 1.0, "", ZERO)
        return heads.to_rows(op("Mul", contexts, scales[1]))

    def _quantize_columns(self, grid: str) -> tuple[str, str]:
        op = self._graph.op
        scales = op("Div", op("ReduceMax", op("Abs", grid), [2]), 127.0)
        return op("QuantizeLinear", op("Div", grid, scales), 1.0, ZERO), scales


class PastAttention:
    """A decoder's attention to what it has written, which each step adds to in place."""

    def __init__(self, layers: Layers, stack: Stack, heads: Heads, written: Written) -> None:
        self._layers, self._graph, self._stack, self._heads = layers, layers.graph, stack, heads
        self._written = written
        self._slots = heads.indices_of(self._graph.input("slots", INT64, ["rows", 2]))
        self._rounding = Layers(self._graph, layers.precision, same_rows=True)  # a row for each head

    def attend(self, layer: int, fused: str, bias: str) -> str:
        """Queries, keys and values [rows, 3 * heads * size] -> contexts [rows, heads * size]."""
        graph, op, heads, stack = self._graph, self._graph.op, self._heads, self._stack
        if self._layers.precision != "int8":
            keys, values = self._append(layer, _PARTS[:2], fused, FLOAT, stack.head_size)
            queries = heads.to_grid(fused, 0, 3)
            return heads.to_rows(attend(graph, stack, queries, transposed(graph, keys), values, bias))
        rounded, scales = self._rounding.quantize_rows(op("Reshape", fused, [-1, stack.head_size]))
        keys, values = self._append(layer, _PARTS[:2], rounded, UINT8, stack.head_size)
        key_scales, value_scales = map(self._lying, self._append(layer, _PARTS[2:], scales, FLOAT, 1))
        queries, query_scales = heads.to_grid(rounded, 0, 3), heads.to_grid(scales, 0, 3, size=1)
        if stack.scale_scores:
            query_scales = op("Mul", query_scales, float(stack.head_size**-0.5))
        # Turning all the keys round at each step is quicker than a product with only the lanes for columns.
        scores = graph.integer_product(queries, transposed(graph, keys), query_scales, 1.0, ZERO, ZERO)
        scores = op("Add", op("Mul", scores, key_scales), bias)  # [sentences, heads, lanes, capacity]
        weights = op("Mul", op("Softmax", scores), value_scales)
        peaks = op("ReduceMax", weights, [3])
        weights = op("QuantizeLinear", op("Div", weights, peaks), _WEIGHT_STEP, output_dtype=UINT8)
        return heads.to_rows(graph.integer_product(weights, values, peaks, _WEIGHT_STEP, "", ZERO))

    def _append(self, layer: int, parts: tuple[str, ...], fused: str, element: int, size: int) -> list[str]:
        """Write the keys' and the values' thirds of `fused` into their slots, and return the two buffers."""
        graph, op, heads = self._graph, self._graph.op, self._stack.heads
        by_head, buffers = op("Reshape", fused, [-1, 3, heads, size]), []
        for third, part in enumerate(parts, start=1):
            name, shape = f"self.{layer}.{part}", ("sentences", heads, "capacity", size)
            entries = op("Gather", by_head, third, axis=1)  # [rows, heads, size]
            buffers.append(op("ScatterND", graph.input(name, element, shape), self._slots, entries))
            self._written[name] = buffers[-1], element, shape
        return buffers

    def _lying(self, column: str) -> str:
        """[sentences, heads, n, 1] -> [sentences, heads, 1, n]."""
        return self._graph.op("Reshape", column, [0, 0, 1, -1])
