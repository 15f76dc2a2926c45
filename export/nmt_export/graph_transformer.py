"""The encoder and decoder graphs of a Transformer, written straight from its weights.

Linear layers see packed rows: real tokens in the encoder, live hypotheses in the decoder. Attention sees a
grid [sentences, heads, lanes, head_size], whose lanes are a sentence's positions or its beams. A sentence's
beams are thus query rows over one copy of its keys and values.
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import onnx

from nmt_export.graph import FLOAT, INT64, Graph
from nmt_export.graph_layers import HIDDEN, Layers
from nmt_export.graph_shortlist import gather_listed, listed_states, score_listed
from nmt_export.network import Side, Transformer, relative_buckets, sinusoids
from nmt_export.weight_files import StoredTensor
from nmt_runtime.manifest import State
from nmt_runtime.options import Precision

_KEYS_AND_VALUES = ("keys", "values")

_Block = Callable[[int, str], str]  # from a layer's number and input to what is added to that input
_Written = dict[str, tuple[str, tuple[int | str, ...]]]  # each state's next value, and its shape


def decoder_states(network: Transformer, *, shortlisted: bool) -> tuple[State, ...]:
    stack = network.decoder
    parts = [f"{layer}.{part}" for layer in range(stack.layers) for part in _KEYS_AND_VALUES]
    slot_shape = (stack.heads, stack.head_size)
    past = [State(name=f"self.{part}", kind="append_only", slot_shape=slot_shape) for part in parts]
    if stack.ssru:
        past = [State(name=f"cell.{layer}", kind="per_hypothesis") for layer in range(stack.layers)]
    return (
        State(name="source_bias", kind="constant"),
        *(State(name=f"cross.{part}", kind="constant") for part in parts),
        *past,
        *(listed_states() if shortlisted else ()),
    )


class _Heads:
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
        op = self.graph.op
        if (part, parts) not in self._indices:
            offsets = part * self.heads + np.arange(self.heads)[:, None]  # [heads, 1]
            self._indices[part, parts] = op("Add", op("Mul", self._grid, parts * self.heads), offsets)
        return op("Gather", op("Reshape", fused, [-1, self.size]), self._indices[part, parts])

    def to_rows(self, grid: str) -> str:
        """[sentences, heads, lanes, size] -> [rows, heads * size]."""
        op = self.graph.op
        return op("Reshape", op("GatherND", grid, self._cell_indices), [-1, self.heads * self.size])


class _StackWriter:
    def __init__(
        self, side: Side, network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision
    ):
        self.side, self.network, self.stack = side, network, network.stack(side)
        self.graph = Graph(side, stored)
        self.layers = Layers(self.graph, precision)
        self.op = self.graph.op

    def norm(self, name: str, x: str) -> str:
        return self.layers.norm(f"{self.side}.{name}", x, self.stack.norm_epsilon)

    def linear(self, layer: int, name: str, x: str, *, non_negative: bool = False) -> str:
        return self.layers.linear(f"{self.side}.layers.{layer}.{name}", x, non_negative=non_negative)

    def embed(self, tokens: str, positions: Callable[[], str]) -> str:
        stack = self.stack
        x = self.layers.embed(self.network.embedding_name(self.side), tokens)
        if stack.embedding_scale != 1:
            x = self.op("Mul", x, float(stack.embedding_scale))
        if self.side == "decoder" and self.network.zero_start:
            x = self.op("Where", self.op("Equal", positions(), 0), 0.0, x)
        if stack.positions == "learned":
            x = self.op("Add", x, self.op("Gather", self.position_weights(), positions()))
        if stack.positions == "sinusoidal":
            table = sinusoids(stack.max_positions, self.network.width, stack)
            x = self.op("Add", x, self.op("Gather", table, positions()))
        return self.norm("embedding_norm", x) if stack.embedding_norm else x

    def position_weights(self) -> str:
        return self.graph.weight(f"{self.side}.positions.weight")

    def run_layers(self, x: str, attentions: Mapping[str, _Block]) -> str:
        """`attentions` maps the name of each block's norm to the block."""
        for layer in range(self.stack.layers):
            for norm_name, block in {**attentions, "feed_forward_norm": self._feed_forward}.items():
                norm = f"layers.{layer}.{norm_name}"
                if self.stack.norm_first:
                    x = self.op("Add", x, block(layer, self.norm(norm, x)))
                else:
                    x = self.norm(norm, self.op("Add", x, block(layer, x)))
        return self.norm("final_norm", x) if self.stack.norm_first else x

    def _feed_forward(self, layer: int, x: str) -> str:
        stack = self.stack
        first = "feed_forward.gate" if stack.gated else "feed_forward.up"
        hidden = self.layers.activate(stack.activation, self.linear(layer, first, x))
        if stack.gated:
            hidden = self.op("Mul", hidden, self.linear(layer, "feed_forward.up", x))
        non_negative = stack.activation == "relu" and not stack.gated
        return self.linear(layer, "feed_forward.down", hidden, non_negative=non_negative)

    def attend(self, queries: str, keys: str, values: str, bias: str) -> str:
        """Queries [sentences, heads, lanes, size] over keys and values [sentences, heads, columns, size]."""
        scores = self.op("MatMul", queries, self.op("Transpose", keys, perm=[0, 1, 3, 2]))
        if self.stack.scale_scores:
            scores = self.op("Mul", scores, float(self.stack.head_size**-0.5))
        return self.op("MatMul", self.op("Softmax", self.op("Add", scores, bias)), values)


def build_encoder(
    network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision, *, shortlisted: bool
) -> onnx.ModelProto:
    writer = _StackWriter("encoder", network, stored, precision)
    graph, op, stack = writer.graph, writer.op, writer.stack
    tokens = graph.input("tokens", INT64, ["sentences", "source_length"])
    lengths = graph.input("lengths", INT64, ["sentences"])

    columns = op("Range", 0, op("Gather", op("Shape", tokens), 1), 1)  # [source_length]
    real = op("Less", columns, op("Unsqueeze", lengths, [1]))  # [sentences, source_length]
    cells = op("Transpose", op("NonZero", real))  # [rows, 2]
    # Padding borrows the row of the last real token, and the bias then hides it.
    counts = op("CumSum", op("Reshape", op("Cast", real, to=INT64), [-1]), 0)
    grid = op("Reshape", op("Sub", counts, 1), op("Shape", tokens))
    source_bias = op("Unsqueeze", op("Where", real, 0.0, HIDDEN), [1, 2])  # [sentences, 1, 1, source_length]
    bias = source_bias
    if stack.positions == "relative":
        reach = stack.relative_max_distance
        offsets = op("Sub", columns, op("Unsqueeze", columns, [1]))  # [query, key]
        buckets = relative_buckets(np.arange(-reach, reach + 1), stack, causal=False)
        by_offset = op("Transpose", op("Gather", writer.position_weights(), buckets))  # [heads, offsets]
        relative = op("Gather", by_offset, op("Add", op("Clip", offsets, -reach, reach), reach), axis=1)
        bias = op("Add", source_bias, relative)  # [sentences, heads, query, key]
    heads = _Heads(graph, stack.heads, stack.head_size, grid, cells)

    def self_attention(layer: int, x: str) -> str:
        fused = writer.linear(layer, "self_attention.qkv", x)
        queries, keys, values = (heads.to_grid(fused, part, 3) for part in range(3))
        context = heads.to_rows(writer.attend(queries, keys, values, bias))
        return writer.linear(layer, "self_attention.out", context)

    x = writer.embed(op("GatherND", tokens, cells), lambda: op("Gather", cells, 1, axis=1))
    x = writer.run_layers(x, {"self_norm": self_attention})

    decoder = network.decoder
    cross_heads = _Heads(graph, decoder.heads, decoder.head_size, grid, cells)
    shape = ("sentences", decoder.heads, "source_length", decoder.head_size)
    for layer in range(decoder.layers):
        fused = writer.layers.linear(f"decoder.layers.{layer}.cross_attention.kv", x)
        for part, name in enumerate(_KEYS_AND_VALUES):
            graph.output(f"cross.{layer}.{name}", cross_heads.to_grid(fused, part, 2), FLOAT, shape)
    graph.output("source_bias", source_bias, FLOAT, ["sentences", 1, 1, "source_length"])
    for layer in range(decoder.layers if decoder.ssru else 0):
        zeros = op("Expand", 0.0, op("Concat", op("Shape", lengths), [network.width], axis=0))
        graph.output(f"cell.{layer}", zeros, FLOAT, ["sentences", network.width])
    if shortlisted:
        gather_listed(writer.layers, network)
    return graph.to_model()


def build_decoder(
    network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision, *, shortlisted: bool
) -> onnx.ModelProto:
    writer = _StackWriter("decoder", network, stored, precision)
    graph, op, stack = writer.graph, writer.op, writer.stack
    tokens = graph.input("tokens", INT64, ["rows"])
    grid = graph.input("grid", INT64, ["sentences", "lanes"])
    cells = graph.input("cells", INT64, ["rows", 2])
    heads = _Heads(graph, stack.heads, stack.head_size, grid, cells)
    source_bias = graph.input("source_bias", FLOAT, ["sentences", 1, 1, "source_length"])
    cross_shape = ("sentences", stack.heads, "source_length", stack.head_size)
    written: _Written = {}
    look_back = _ssru(writer, written) if stack.ssru else _cached_attention(writer, heads, written)

    def cross_attention(layer: int, x: str) -> str:
        queries = heads.to_grid(writer.linear(layer, "cross_attention.query", x))
        keys, values = (graph.input(f"cross.{layer}.{name}", FLOAT, cross_shape) for name in _KEYS_AND_VALUES)
        context = writer.attend(queries, keys, values, source_bias)
        return writer.linear(layer, "cross_attention.out", heads.to_rows(context))

    x = writer.embed(tokens, cache(lambda: graph.input("position", INT64, [1])))
    x = writer.run_layers(x, {"self_norm": look_back, "cross_norm": cross_attention})
    if network.output_scale != 1:
        x = op("Mul", x, float(network.output_scale))
    if shortlisted:
        score_listed(writer.layers, network, x, op("Gather", cells, 0, axis=1))
    else:
        writer.layers.predict(network.output_name, x, network.target_vocabulary_size)
    for name, (value, shape) in written.items():
        graph.output(f"next.{name}", value, FLOAT, shape)
    return graph.to_model()


def _cached_attention(writer: _StackWriter, heads: _Heads, written: _Written) -> _Block:
    graph, op, stack = writer.graph, writer.op, writer.stack
    slots = heads.indices_of(graph.input("slots", INT64, ["rows", 2]))
    bias = _ancestry_bias(writer, graph.input("distances", INT64, ["sentences", "lanes", "capacity"]))
    shape = ("sentences", stack.heads, "capacity", stack.head_size)

    def block(layer: int, x: str) -> str:
        fused = writer.linear(layer, "self_attention.qkv", x)
        by_head = op("Reshape", fused, [-1, 3, stack.heads, stack.head_size])
        names = [f"self.{layer}.{name}" for name in _KEYS_AND_VALUES]
        for part, name in enumerate(names, start=1):
            entries = op("Gather", by_head, part, axis=1)  # [rows, heads, size]
            written[name] = op("ScatterND", graph.input(name, FLOAT, shape), slots, entries), shape
        keys, values = (written[name][0] for name in names)
        context = writer.attend(heads.to_grid(fused, 0, 3), keys, values, bias)
        return writer.linear(layer, "self_attention.out", heads.to_rows(context))

    return block


def _ssru(writer: _StackWriter, written: _Written) -> _Block:
    op, shape = writer.op, ("rows", writer.network.width)

    def block(layer: int, x: str) -> str:
        name, candidate = f"cell.{layer}", writer.linear(layer, "ssru.candidate", x)
        forget = op("Sigmoid", writer.linear(layer, "ssru.forget", x))
        difference = op("Sub", writer.graph.input(name, FLOAT, shape), candidate)
        cell = op("Add", candidate, op("Mul", forget, difference))
        written[name] = cell, shape
        return op("Relu", cell)

    return block


def _ancestry_bias(writer: _StackWriter, distances: str) -> str:
    """Steps back to each slot, or -1 for no ancestor -> [sentences, heads or 1, lanes, capacity]."""
    op, stack = writer.op, writer.stack
    if stack.positions != "relative":
        return op("Unsqueeze", op("Where", op("Less", distances, 0), HIDDEN, 0.0), [1])
    reach = stack.relative_max_distance
    buckets = relative_buckets(-np.arange(reach + 1), stack, causal=True)
    by_distance = op("Gather", writer.position_weights(), buckets)  # [reach + 1, heads]
    table = op(
        "Concat", by_distance, np.full((1, stack.heads), HIDDEN, np.float32), axis=0
    )  # -1: the last row
    return op("Transpose", op("Gather", table, op("Min", distances, reach)), perm=[0, 3, 1, 2])
