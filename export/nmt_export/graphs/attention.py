"""Attention on a grid [sentences, heads, lanes, head_size], whose lanes are a sentence's positions or beams.

A sentence's beams are thus query rows over one copy of its keys and values. Every step reads them all, which
takes longer than the arithmetic, so int8 graphs keep them in 8 bits: unsigned, since unsigned products never
saturate. An SSRU decoder has too little attention to gain by that.

The state's scales are applied after each product. Given them, onnxruntime would first copy them one by one.
"""

from collections.abc import Sequence

import numpy as np

from nmt_export.graphs.builder import FLOAT, INT64, UINT8, Graph
from nmt_export.graphs.layers import ZERO, Layers, factor
from nmt_export.networks.description import Stack
from nmt_runtime.models.manifest import State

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

    def to_grid(self, fused: str, part: int = 0, parts: int = 1) -> str:
        """One part of a fused projection [rows, parts * heads * size] -> [sentences, heads, lanes, size]."""
        return self.deal(self.split(fused), part, parts)

    def split(self, fused: str) -> str:
        """[rows, parts * heads * size] -> a row for each head: [rows * parts * heads, size]."""
        return self.graph.op("Reshape", fused, [-1, self.size])

    def deal(self, by_head: str, part: int = 0, parts: int = 1) -> str:
        """One part of [rows * parts * heads, n] -> [sentences, heads, lanes, n]."""
        op = self.graph.op
        if (part, parts) not in self._indices:
            offsets = part * self.heads + np.arange(self.heads)[:, None]  # [heads, 1]
            self._indices[part, parts] = op("Add", op("Mul", self._grid, parts * self.heads), offsets)
        return op("Gather", by_head, self._indices[part, parts])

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


def _attend_rounded(
    graph: Graph, stack: Stack, queries: str, scales: str, state: Sequence[str], bias: str
) -> str:
    """As `attend`, in 8 bits. The state's scales are [sentences, heads, 1, columns]."""
    op, (keys, values, key_scales, value_scales) = graph.op, state
    if stack.scale_scores:
        scales = op("Mul", scales, factor(stack.head_size**-0.5, rank=4))
    scores = op("Mul", graph.integer_product(queries, keys, scales, 1.0, ZERO, ZERO), key_scales)
    weights = op("Softmax", op("Add", scores, bias))  # [sentences, heads, lanes, columns]
    weights = op("Mul", weights, value_scales)
    peaks = op("ReduceMax", weights, [3])
    weights = op("QuantizeLinear", op("Div", weights, peaks), _WEIGHT_STEP, output_dtype=UINT8)
    return graph.integer_product(weights, values, peaks, _WEIGHT_STEP, "", ZERO)


def _lying(graph: Graph, column: str) -> str:
    """[sentences, heads, n, 1] -> [sentences, heads, 1, n]."""
    return graph.op("Reshape", column, [0, 0, 1, -1])


class SourceAttention:
    """A decoder's attention to its source, whose keys and values the encoder graph hands over."""

    def __init__(self, layers: Layers, stack: Stack, heads: Heads) -> None:
        self._layers, self._graph, self._stack, self._heads = layers, layers.graph, stack, heads
        self._rounding = Layers(self._graph, layers.precision, same_rows=True)  # a row for each head
        self._quantized = layers.precision == "int8" and not stack.ssru
        grid, element = ("sentences", stack.heads), UINT8 if self._quantized else FLOAT
        self._types: dict[str, tuple[int, tuple[int | str, ...]]] = {
            "keys": (element, (*grid, stack.head_size, "source_length")),
            "values": (element, (*grid, "source_length", stack.head_size)),
        }
        if self._quantized:
            self._types |= dict.fromkeys(_PARTS[2:], (FLOAT, (*grid, 1, "source_length")))

    def hand_over(self, layer: int, fused: str) -> None:
        """Make an encoder's outputs from the keys and values [rows, 2 * heads * size]."""
        graph, heads = self._graph, self._heads
        by_head, scales = heads.split(fused), []
        if self._quantized:
            by_head, column = self._rounding.quantize_rows(by_head)
            scales = [_lying(graph, heads.deal(column, part, 2)) for part in range(2)]
        parts = (transposed(graph, heads.deal(by_head, 0, 2)), heads.deal(by_head, 1, 2), *scales)
        for (name, kind), value in zip(self._types.items(), parts, strict=True):
            graph.output(f"cross.{layer}.{name}", value, *kind)

    def attend(self, layer: int, queries: str, bias: str) -> str:
        """Queries [rows, heads * size] -> the context of each, of the same shape."""
        graph, heads, stack = self._graph, self._heads, self._stack
        state = [graph.input(f"cross.{layer}.{name}", *kind) for name, kind in self._types.items()]
        if not self._quantized:
            return heads.to_rows(attend(graph, stack, heads.to_grid(queries), state[0], state[1], bias))
        rounded, scales = self._layers.quantize_rows(queries)
        return heads.to_rows(
            _attend_rounded(graph, stack, heads.to_grid(rounded), heads.spread(scales), state, bias)
        )


class PastAttention:
    """A decoder's attention to what it has written, which each step adds to in place."""

    def __init__(self, layers: Layers, stack: Stack, heads: Heads, written: Written) -> None:
        self._layers, self._graph, self._stack, self._heads = layers, layers.graph, stack, heads
        self._written, op = written, layers.graph.op
        self._slots = heads.indices_of(self._graph.input("slots", INT64, ["rows", 2]))
        self._rounding = Layers(self._graph, layers.precision, same_rows=True)  # a row for each head
        # Where each row's keys and values lie among the heads of a fused projection: [rows, heads] each.
        count = op("Mul", op("Squeeze", op("Shape", heads.cells, end=1)), 3 * stack.heads)
        starts = op("Unsqueeze", op("Range", 0, count, 3 * stack.heads), [1])
        self._entries = [op("Add", starts, third * stack.heads + np.arange(stack.heads)) for third in (1, 2)]

    def attend(self, layer: int, fused: str, bias: str) -> str:
        """Queries, keys and values [rows, 3 * heads * size] -> contexts [rows, heads * size]."""
        graph, heads, stack = self._graph, self._heads, self._stack
        by_head = heads.split(fused)
        if self._layers.precision != "int8":
            keys, values = self._append(layer, _PARTS[:2], by_head, FLOAT, stack.head_size)
            queries = heads.deal(by_head, 0, 3)
            return heads.to_rows(attend(graph, stack, queries, transposed(graph, keys), values, bias))
        rounded, scales = self._rounding.quantize_rows(by_head)
        keys, values = self._append(layer, _PARTS[:2], rounded, UINT8, stack.head_size)
        columns = self._append(layer, _PARTS[2:], scales, FLOAT, 1)
        # Turning all the keys round at each step is quicker than a product with only the lanes for columns.
        state = (transposed(graph, keys), values, *(_lying(graph, each) for each in columns))
        queries = heads.deal(rounded, 0, 3)
        return heads.to_rows(_attend_rounded(graph, stack, queries, heads.deal(scales, 0, 3), state, bias))

    def _append(self, layer: int, parts: tuple[str, ...], by_head: str, element: int, size: int) -> list[str]:
        """Write the keys' and values' thirds of `by_head` into their slots, and return the two buffers."""
        graph, op, buffers = self._graph, self._graph.op, []
        for part, entries in zip(parts, self._entries, strict=True):
            name, shape = f"self.{layer}.{part}", ("sentences", self._stack.heads, "capacity", size)
            state = graph.input(name, element, shape)
            buffers.append(op("ScatterND", state, self._slots, op("Gather", by_head, entries)))
            self._written[name] = buffers[-1], element, shape
        return buffers
