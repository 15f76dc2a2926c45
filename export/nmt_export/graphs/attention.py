"""Attention on a grid [sentences, heads, lanes, head_size], whose lanes are a sentence's positions or beams.

A sentence's beams are thus query rows over one copy of its keys and values. Every step reads them all, which
takes longer than the arithmetic, so int8 graphs keep them in 8 bits.

The state's scales are applied after each product. Given them, onnxruntime would first copy them one by one.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nmt_export.graphs.builder import FLOAT, INT8, INT32, INT64, UINT8, Graph
from nmt_export.graphs.layers import ZERO, Layers, factor
from nmt_export.networks.description import Stack
from nmt_runtime.models.manifest import State

# Only int8 graphs take more than the keys and values.
_PARTS = ("keys", "values", "key_scales", "value_scales")
_SOURCE_PARTS = ("keys", "values", "surplus", "key_steps", "value_steps", "value_centres")
_LEAST_STEP = 1e-12
_WEIGHT_STEP = 1 / 255

Written = dict[str, tuple[str, int, tuple[int | str, ...]]]  # each state's next value, its type and shape


def source_states(stack: Stack) -> list[State]:
    return [
        State(name=f"cross.{n}.{part}", kind="constant")
        for n in range(stack.layers)
        for part in _SOURCE_PARTS
    ]


def past_states(stack: Stack) -> list[State]:
    return [
        State(name=f"self.{n}.{part}", kind="append_only", slot_shape=(stack.heads, size))
        for n in range(stack.layers)
        for part, size in zip(_PARTS, (stack.head_size, stack.head_size, 1, 1), strict=True)
    ]


class Heads:
    """Moves vectors between packed rows and the attention grid, with one Gather each way."""

    def __init__(self, graph: Graph, heads: int, size: int, grid: str, cells: str = "") -> None:
        """`grid` [sentences, lanes] gives each cell's row; `cells` [rows, 2] each row's sentence and lane."""
        self.graph, self.heads, self.size, self.cells = graph, heads, size, cells
        self._grid = graph.op("Unsqueeze", grid, [1])  # [sentences, 1, lanes]
        self._indices: dict[tuple[int, int], str] = {}

    @cached_property
    def _cell_indices(self) -> str:
        return self.indices_of(self.cells)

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

    def to_rows(self, grid: str) -> str:
        """[sentences, heads, lanes, size] -> [rows, heads * size]."""
        op = self.graph.op
        return op("Reshape", op("GatherND", grid, self._cell_indices), [-1, self.heads * self.size])


def attention_weights(graph: Graph, stack: Stack, queries: str, keys: str, bias: str) -> str:
    """Queries over keys [sentences, heads, size, columns] -> [sentences, heads, lanes, columns]."""
    scores = graph.op("MatMul", queries, keys)
    if stack.scale_scores:
        scores = graph.op("Mul", scores, float(stack.head_size**-0.5))
    return graph.op("Softmax", graph.op("Add", scores, bias))


def attend(graph: Graph, stack: Stack, queries: str, keys: str, values: str, bias: str) -> str:
    """The values are [sentences, heads, columns, size]."""
    return graph.op("MatMul", attention_weights(graph, stack, queries, keys, bias), values)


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
    """A decoder's attention to its source, whose keys and values the encoder graph hands over.

    In int8, each feature has a centre and a step for each sentence. Signed state with no zero point lets a
    single lane use the matrix-vector kernel, which reads it in place.
    """

    def __init__(self, layers: Layers, stack: Stack, heads: Heads) -> None:
        self._graph, self._stack, self._heads = layers.graph, stack, heads
        self._quantized, self._weights = layers.precision == "int8", ""
        grid, size, element = ("sentences", stack.heads), stack.head_size, INT8 if self._quantized else FLOAT
        types: list[tuple[int, tuple[int | str, ...]]] = [
            (element, (*grid, size, "source_length")),
            (element, (*grid, "source_length", size)),
        ]
        if self._quantized:
            types += [(INT32, (*grid, 1, "source_length")), *[(FLOAT, (*grid, 1, size))] * 3]
        self._types = dict(zip(_SOURCE_PARTS, types, strict=False))

    def hand_over(self, layer: int, fused: str, lengths: str) -> None:
        """Make an encoder's outputs from the keys and values [rows, 2 * heads * size]."""
        graph, heads, extras = self._graph, self._heads, list[str]()
        if self._quantized:
            fused, *extras = self._quantize(fused, lengths)
        by_head = heads.split(fused)
        keys, values = transposed(graph, heads.deal(by_head, 0, 2)), heads.deal(by_head, 1, 2)
        if self._quantized:  # what the queries' zero point adds to each sum
            extras.insert(0, graph.op("MatMulInteger", np.full((1, heads.size), ZERO), keys))
        for (name, kind), value in zip(self._types.items(), (keys, values, *extras), strict=True):
            graph.output(f"cross.{layer}.{name}", value, *kind)

    def _quantize(self, fused: str, lengths: str) -> tuple[str, str, str, str]:
        """The rounded rows, then the keys' steps and the values' steps and centres.

        A softmax ignores the keys' centres. With 7 bits, no two products of a key and a query can saturate.
        """
        graph, op, stack = self._graph, self._graph.op, self._stack
        inner = stack.heads * stack.head_size
        x = op("Reshape", fused, op("Concat", op("Shape", lengths), [-1, 2 * inner], axis=0))
        highest, lowest = op("ReduceMax", x, [1]), op("ReduceMin", x, [1])  # [sentences, 1, 2 * inner]
        centres = op("Mul", op("Add", highest, lowest), 0.5)
        levels = np.repeat(np.array([2 * 63, 2 * 127], np.float32), inner)
        steps = op("Max", op("Div", op("Sub", highest, lowest), levels), _LEAST_STEP)
        rounded = op("QuantizeLinear", op("Div", op("Sub", x, centres), steps), 1.0, output_dtype=INT8)
        shape = [0, 2 * stack.heads, 1, stack.head_size]
        (key_steps, value_steps), (_, value_centres) = (
            graph.op_many("Split", 2, op("Reshape", each, shape), axis=1, num_outputs=2)
            for each in (steps, centres)
        )
        key_steps = op("Mul", key_steps, (stack.head_size**-0.5 if stack.scale_scores else 1.0) / 127)
        return rounded, key_steps, op("Mul", value_steps, _WEIGHT_STEP), value_centres

    def attend(self, layer: int, queries: str, bias: str) -> str:
        """Queries [rows, heads * size] -> the context of each, of the same shape."""
        graph, op, heads = self._graph, self._graph.op, self._heads
        state = [graph.input(f"cross.{layer}.{name}", *kind) for name, kind in self._types.items()]
        queries = heads.to_grid(queries)
        if not self._quantized:
            self._weights = attention_weights(graph, self._stack, queries, state[0], bias)
            return heads.to_rows(op("MatMul", self._weights, state[1]))
        keys, values, surplus, key_steps, value_steps, value_centres = state
        queries = op("Mul", queries, key_steps)
        peaks = op("ReduceMax", op("Abs", queries), [3])  # [sentences, heads, lanes, 1]
        rounded = op("QuantizeLinear", op("Div", queries, peaks), 1 / 127, ZERO)
        scores = op("Cast", op("Sub", op("MatMulInteger", rounded, keys), surplus), to=FLOAT)
        self._weights = op("Softmax", op("Add", op("Mul", scores, peaks), bias))
        weights = op("QuantizeLinear", self._weights, _WEIGHT_STEP, output_dtype=UINT8)
        sums = op("Cast", op("MatMulInteger", weights, values), to=FLOAT)
        return heads.to_rows(op("Add", op("Mul", sums, value_steps), value_centres))

    def publish_alignment(self, head: int) -> None:
        """That head's weights in the layer that was written last."""
        op = self._graph.op
        rows = op("GatherND", op("Gather", self._weights, head, axis=1), self._heads.cells)
        self._graph.output("alignment", rows, FLOAT, ["rows", "source_length"])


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
