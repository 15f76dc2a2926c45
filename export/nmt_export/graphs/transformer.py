"""The encoder and decoder graphs of a Transformer, written straight from its weights.

Linear layers see packed rows: real tokens in the encoder, live hypotheses in the decoder. An int8 encoder is
given sentences of one length, so its attention needs no padding or mask.
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import onnx
from numpy.typing import NDArray

from nmt_export.graphs.attention import (
    Heads,
    PastAttention,
    SourceAttention,
    Written,
    attend,
    past_states,
    source_states,
    transposed,
)
from nmt_export.graphs.builder import FLOAT, INT64, Graph
from nmt_export.graphs.layers import HIDDEN, Layers
from nmt_export.graphs.output import OutputLayer, predict, publish
from nmt_export.graphs.shortlist import gather_listed, listed_states, predict_from_lists
from nmt_export.networks.description import Side, Transformer, relative_buckets, sinusoids
from nmt_export.networks.weight_files import StoredTensor
from nmt_runtime.models.manifest import State
from nmt_runtime.options import Precision

CommonIds = NDArray[np.int32] | None  # with a shortlist, the ids that every sentence gets
_Block = Callable[[int, str], str]  # from a layer's number and input to what is added to that input


def decoder_states(network: Transformer, *, shortlisted: bool) -> tuple[State, ...]:
    stack = network.decoder
    past = past_states(stack)
    if stack.ssru:
        past = [State(name=f"cell.{layer}", kind="per_hypothesis") for layer in range(stack.layers)]
    return (
        State(name="source_bias", kind="constant"),
        *source_states(stack),
        *past,
        *(listed_states() if shortlisted else ()),
    )


class _StackWriter:
    def __init__(
        self, side: Side, network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision
    ):
        self.side, self.network, self.stack = side, network, network.stack(side)
        self.graph = Graph(side, stored)
        self.layers = Layers(self.graph, precision, same_rows=True)
        self.op = self.graph.op

    def norm(self, name: str, x: str) -> str:
        return self.layers.norm(f"{self.side}.{name}", x, self.stack.norm_epsilon)

    def linear(self, layer: int, name: str, x: str) -> str:
        return self.layers.linear(f"{self.side}.layers.{layer}.{name}", x)

    def embed(self, tokens: str, positions: Callable[[], str]) -> str:
        stack = self.stack
        x = self.layers.embed(self.network.embedding_name(self.side), tokens)
        if stack.embedding_scale != 1:
            x = self.op("Mul", x, float(stack.embedding_scale))
        if self.side == "decoder" and self.network.zero_start:
            x = self.op("Where", self.op("Equal", self.op("Unsqueeze", positions(), [1]), 0), 0.0, x)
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
        if stack.activation == "relu" and not stack.gated:
            block = f"{self.side}.layers.{layer}.feed_forward"
            return self.layers.relu_network(f"{block}.up", f"{block}.down", x)
        first = "feed_forward.gate" if stack.gated else "feed_forward.up"
        hidden = self.layers.activate(stack.activation, self.linear(layer, first, x))
        if stack.gated:
            hidden = self.op("Mul", hidden, self.linear(layer, "feed_forward.up", x))
        return self.linear(layer, "feed_forward.down", hidden)


def build_encoder(
    network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision, common: CommonIds
) -> onnx.ModelProto:
    writer = _StackWriter("encoder", network, stored, precision)
    graph, op = writer.graph, writer.op
    tokens = graph.input("tokens", INT64, ["sentences", "source_length"])
    lengths = graph.input("lengths", INT64, ["sentences"])

    columns = op("Range", 0, op("Gather", op("Shape", tokens), 1), 1)  # [source_length]
    real = op("Less", columns, op("Unsqueeze", lengths, [1]))  # [sentences, source_length]
    cells = op("Transpose", op("NonZero", real))  # [rows, 2]
    # Padding borrows the row of the last real token, and the bias then hides it.
    counts = op("CumSum", op("Reshape", op("Cast", real, to=INT64), [-1]), 0)
    grid = op("Reshape", op("Sub", counts, 1), op("Shape", tokens))
    source_bias = op("Unsqueeze", op("Where", real, 0.0, HIDDEN), [1, 2])  # [sentences, 1, 1, source_length]
    if precision == "int8":
        attend_to_self = _equal_length_attention(writer, lengths)
    else:
        attend_to_self = _padded_attention(writer, grid, cells, columns, source_bias)

    def self_attention(layer: int, x: str) -> str:
        context = attend_to_self(writer.linear(layer, "self_attention.qkv", x))
        return writer.linear(layer, "self_attention.out", context)

    x = writer.embed(op("GatherND", tokens, cells), lambda: op("Gather", cells, 1, axis=1))
    x = writer.run_layers(x, {"self_norm": self_attention})

    decoder = network.decoder
    source = SourceAttention(writer.layers, decoder, Heads(graph, decoder.heads, decoder.head_size, grid))
    for layer in range(decoder.layers):
        source.hand_over(
            layer, writer.layers.linear(f"decoder.layers.{layer}.cross_attention.kv", x), lengths
        )
    graph.output("source_bias", source_bias, FLOAT, ["sentences", 1, 1, "source_length"])
    for layer in range(decoder.layers if decoder.ssru else 0):
        zeros = op("Expand", 0.0, op("Concat", op("Shape", lengths), [network.width], axis=0))
        graph.output(f"cell.{layer}", zeros, FLOAT, ["sentences", network.width])
    if common is not None:
        gather_listed(writer.layers, network.output_name, network.width, common)
    return graph.to_model()


def _equal_length_attention(writer: _StackWriter, lengths: str) -> Callable[[str], str]:
    """From queries, keys and values [rows, 3 * heads * size] to contexts [rows, heads * size]."""
    op, stack = writer.op, writer.stack
    inner, bias = stack.heads * stack.head_size, []
    shape = op("Concat", [-1], op("Gather", lengths, [0]), [3 * inner], axis=0)
    if stack.positions == "relative":
        bias = [op("Unsqueeze", _relative_bias(writer, op("Range", 0, op("Gather", lengths, 0), 1)), [0])]
    options = {"q_num_heads": stack.heads, "kv_num_heads": stack.heads}
    scale = stack.head_size**-0.5 if stack.scale_scores else 1.0

    def attend_to_self(fused: str) -> str:
        parts = writer.graph.op_many("Split", 3, op("Reshape", fused, shape), axis=2, num_outputs=3)
        return op("Reshape", op("Attention", *parts, *bias, scale=scale, **options), [-1, inner])

    return attend_to_self


def _padded_attention(
    writer: _StackWriter, grid: str, cells: str, columns: str, bias: str
) -> Callable[[str], str]:
    """As `_equal_length_attention`, for a GPU, which wants a whole batch at once."""
    graph, stack = writer.graph, writer.stack
    heads = Heads(graph, stack.heads, stack.head_size, grid, cells)
    if stack.positions == "relative":
        bias = writer.op("Add", bias, _relative_bias(writer, columns))  # [sentences, heads, query, key]

    def attend_to_self(fused: str) -> str:
        queries, keys, values = (heads.to_grid(fused, part, 3) for part in range(3))
        return heads.to_rows(attend(graph, stack, queries, transposed(graph, keys), values, bias))

    return attend_to_self


def _relative_bias(writer: _StackWriter, columns: str) -> str:
    """[heads, query, key]."""
    op, reach = writer.op, writer.stack.relative_max_distance
    offsets = op("Sub", columns, op("Unsqueeze", columns, [1]))  # [query, key]
    buckets = relative_buckets(np.arange(-reach, reach + 1), writer.stack, causal=False)
    by_offset = op("Transpose", op("Gather", writer.position_weights(), buckets))  # [heads, offsets]
    return op("Gather", by_offset, op("Add", op("Clip", offsets, -reach, reach), reach), axis=1)


def build_decoder(
    network: Transformer, stored: Mapping[str, StoredTensor], precision: Precision, common: CommonIds
) -> onnx.ModelProto:
    writer = _StackWriter("decoder", network, stored, precision)
    graph, op, stack = writer.graph, writer.op, writer.stack
    tokens = graph.input("tokens", INT64, ["rows"])
    grid = graph.input("grid", INT64, ["sentences", "lanes"])
    cells = graph.input("cells", INT64, ["rows", 2])
    heads = Heads(graph, stack.heads, stack.head_size, grid, cells)
    source_bias = graph.input("source_bias", FLOAT, ["sentences", 1, 1, "source_length"])
    source = SourceAttention(writer.layers, stack, heads)
    written: Written = {}
    look_back = _ssru(writer, written) if stack.ssru else _cached_attention(writer, heads, written)

    def cross_attention(layer: int, x: str) -> str:
        context = source.attend(layer, writer.linear(layer, "cross_attention.query", x), source_bias)
        return writer.linear(layer, "cross_attention.out", context)

    x = writer.embed(tokens, cache(lambda: graph.input("position", INT64, ["rows_or_one"])))
    x = writer.run_layers(x, {"self_norm": look_back, "cross_norm": cross_attention})
    if network.output_scale != 1:
        x = op("Mul", x, float(network.output_scale))
    last = (writer.layers, network.output_name, x, network.target_vocabulary_size)
    publish(
        graph,
        predict(*last) if common is None else predict_from_lists(OutputLayer.after(*last), graph, common),
    )
    if network.alignment_head is not None:
        source.publish_alignment(network.alignment_head)
    for name, value in written.items():
        graph.output(f"next.{name}", *value)
    return graph.to_model()


def _cached_attention(writer: _StackWriter, heads: Heads, written: Written) -> _Block:
    past = PastAttention(writer.layers, writer.stack, heads, written)
    bias = _ancestry_bias(writer, writer.graph.input("distances", INT64, ["sentences", "lanes", "capacity"]))

    def block(layer: int, x: str) -> str:
        context = past.attend(layer, writer.linear(layer, "self_attention.qkv", x), bias)
        return writer.linear(layer, "self_attention.out", context)

    return block


def _ssru(writer: _StackWriter, written: Written) -> _Block:
    op, shape = writer.op, ("rows", writer.network.width)

    def block(layer: int, x: str) -> str:
        name, candidate = f"cell.{layer}", writer.linear(layer, "ssru.candidate", x)
        forget = op("Sigmoid", writer.linear(layer, "ssru.forget", x))
        difference = op("Sub", writer.graph.input(name, FLOAT, shape), candidate)
        cell = op("Add", candidate, op("Mul", forget, difference))
        written[name] = cell, FLOAT, shape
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
