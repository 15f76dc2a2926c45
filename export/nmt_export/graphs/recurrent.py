"""The encoder and decoder graphs of a recurrent network.

ONNX's own GRU and LSTM operators take only floats, and their sums depend on the batch. So one cell, made of
our int8 products, serves the decoder's step and, inside a Scan, the encoder's whole pass.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from nmt_export.graphs.builder import BOOL, FLOAT, INT64, Graph
from nmt_export.graphs.layers import HIDDEN, Layers
from nmt_export.graphs.output import predict, publish
from nmt_export.networks.recurrent import Recurrent
from nmt_export.networks.weight_files import StoredTensor
from nmt_runtime.models.manifest import State
from nmt_runtime.options import Precision

_Parts = list[str]  # a layer's hidden state and, in an LSTM, its cell


def decoder_states(network: Recurrent) -> tuple[State, ...]:
    if network.positions:
        return (State(name="outputs", kind="constant"),)
    constants = [] if network.attention == "none" else ["source_bias", "keys", "values"]
    carried = [name for layer in range(network.decoder_layers) for name in _state_names(network, layer)]
    return (
        *(State(name=name, kind="constant") for name in constants),
        *(State(name=name, kind="per_hypothesis") for name in carried),
    )


def _state_names(network: Recurrent, layer: int) -> list[str]:
    return [f"{part}.{layer}" for part in network.state_parts]


def _gates(layers: Layers, side: str, suffix: str, x: str) -> str:
    product = layers.product(f"{side}.rnn.weight_{suffix}", x)
    return layers.graph.op("Add", product, layers.graph.weight(f"{side}.rnn.bias_{suffix}"))


def _step(graph: Graph, from_input: str, from_state: str, state: Sequence[str]) -> _Parts:
    """One GRU or LSTM step, from both halves of its gates [rows, gates * units]."""
    op = graph.op
    if len(state) == 2:
        gates = graph.op_many("Split", 4, op("Add", from_input, from_state), axis=1, num_outputs=4)
        write, keep, show = (op("Sigmoid", gates[n]) for n in (0, 1, 3))
        cell = op("Add", op("Mul", keep, state[1]), op("Mul", write, op("Tanh", gates[2])))
        return [op("Mul", show, op("Tanh", cell)), cell]
    inputs, states = (graph.op_many("Split", 3, x, axis=1, num_outputs=3) for x in (from_input, from_state))
    reset, keep = (op("Sigmoid", op("Add", inputs[n], states[n])) for n in (0, 1))
    new = op("Tanh", op("Add", inputs[2], op("Mul", reset, states[2])))
    return [op("Add", new, op("Mul", keep, op("Sub", state[0], new)))]


class _Scanner:
    """Runs whole stacks over a grid of sentences by positions, whose rows are [sentences * length, ...]."""

    def __init__(self, network: Recurrent, layers: Layers) -> None:
        self._network, self._layers, self._graph = network, layers, layers.graph

    def to_grid(self, rows: str, real: str, width: int) -> str:
        op = self._graph.op
        return op("Reshape", rows, op("Concat", op("Shape", real), [width], axis=0))

    def run(self, side: str, depth: int, x: str, real: str) -> tuple[str, list[_Parts]]:
        """The top layer's rows, and each layer's last state. `real` [sentences, length] hides padding."""
        op, last_states = self._graph.op, []
        for layer in range(depth):
            passes = [self._scan(side, f"l{layer}{way}", x, real) for way in self._network.directions(side)]
            *state, outputs = (op("Concat", *values, axis=-1) for values in zip(*passes, strict=True))
            x = op("Reshape", outputs, [-1, self._network.width])
            last_states.append(state)
        return x, last_states

    def _scan(self, side: str, suffix: str, x: str, real: str) -> list[str]:
        """One direction of one layer: its last state's parts, then its outputs [sentences, length, units]."""
        network, graph = self._network, self._graph
        units, backwards = network.width // len(network.directions(side)), int(suffix.endswith("reverse"))
        gates = self.to_grid(_gates(self._layers, side, f"ih_{suffix}", x), real, network.gates * units)
        shape = graph.op("Concat", graph.op("Shape", real, end=1), [units], axis=0)
        start = [graph.op("ConstantOfShape", shape) for _ in network.state_parts]
        return graph.op_many(
            "Scan", len(start) + 1, *start, gates, graph.op("Unsqueeze", real, [2]),
            body=self._body(side, suffix, units), num_scan_inputs=2,
            scan_input_axes=[1, 1], scan_input_directions=[backwards] * 2,
            scan_output_axes=[1], scan_output_directions=[backwards],
        )  # fmt: skip

    def _body(self, side: str, suffix: str, units: int) -> onnx.GraphProto:
        scope, shape = f"{side}.{suffix}.", ("sentences", units)
        body = Graph(scope, self._graph.stored, scope=scope)
        before = [body.input(scope + part, FLOAT, shape) for part in self._network.state_parts]
        from_input = body.input(f"{scope}gates", FLOAT, ["sentences", self._network.gates * units])
        real = body.input(f"{scope}real", BOOL, ["sentences", 1])
        from_state = _gates(Layers(body, self._layers.precision), side, f"hh_{suffix}", before[0])
        after = _step(body, from_input, from_state, before)
        kept = [body.op("Where", real, new, old) for new, old in zip(after, before, strict=True)]
        for number, value in enumerate([*kept, body.op("Identity", kept[0])]):
            body.output(f"{scope}out{number}", value, FLOAT, shape)
        return body.to_graph()


def build_encoder(
    network: Recurrent, stored: Mapping[str, StoredTensor], precision: Precision
) -> onnx.ModelProto:
    graph = Graph("encoder", stored)
    layers, op = Layers(graph, precision), graph.op
    scanner, width = _Scanner(network, layers), network.width
    tokens = graph.input("tokens", INT64, ["sentences", "source_length"])
    lengths = op("Unsqueeze", graph.input("lengths", INT64, ["sentences"]), [1])  # [sentences, 1]
    everywhere = op(
        "Less", np.zeros(network.positions, np.int64), lengths
    )  # [sentences, positions], all true
    if network.decoder_layers:
        real = op("Less", op("Range", 0, op("Gather", op("Shape", tokens), 1), 1), lengths)
    else:
        lengthened = op("Pad", tokens, [0, 0, 0, network.positions])
        tokens, real = op("Slice", lengthened, [0], [network.positions], [1]), everywhere
    ids = op("Reshape", tokens, [-1])
    if network.embedding_width:
        x = layers.embed("encoder.embedding.weight", ids)
    else:
        x = op("Unsqueeze", op("Cast", ids, to=FLOAT), [1])
    x, last_states = scanner.run("encoder", network.encoder_layers, x, real)

    if network.positions:
        if network.decoder_layers:
            repeated = op("Reshape", op("Tile", last_states[-1][0], [1, network.positions]), [-1, width])
            x, _ = scanner.run("decoder", network.decoder_layers, repeated, everywhere)
        shape = ("sentences", network.positions, width)
        graph.output("outputs", scanner.to_grid(x, everywhere, width), FLOAT, shape)
        return graph.to_model()
    for layer in range(network.decoder_layers):
        parts = last_states[network.starting_layer(layer)]
        for name, value in zip(_state_names(network, layer), parts, strict=True):
            graph.output(name, op("Identity", value), FLOAT, ["sentences", width])
    if network.attention != "none":
        # Times one, not itself: search moves each state's rows in place, so no two may share memory.
        keys = op("Mul", x, 1.0) if network.attention == "dot" else layers.linear("attention.keys", x)
        for name, rows in (("keys", keys), ("values", x)):
            graph.output(name, scanner.to_grid(rows, real, width), FLOAT, _memory_shape(network))
        bias = op("Unsqueeze", op("Where", real, 0.0, HIDDEN), [1])
        graph.output("source_bias", bias, FLOAT, ["sentences", 1, "source_length"])
    return graph.to_model()


def _memory_shape(network: Recurrent) -> tuple[str, str, int]:
    return "sentences", "source_length", network.width


def build_decoder(
    network: Recurrent, stored: Mapping[str, StoredTensor], precision: Precision
) -> onnx.ModelProto:
    graph = Graph("decoder", stored)
    layers, op, shape = Layers(graph, precision), graph.op, ("rows", network.width)
    written: dict[str, str] = {}
    if network.positions:
        outputs = graph.input("outputs", FLOAT, ["sentences", network.positions, network.width])
        now = op("Squeeze", op("Gather", outputs, graph.input("position", INT64, [1]), axis=1), [1])
        x = op("Gather", now, op("Gather", graph.input("cells", INT64, ["rows", 2]), 0, axis=1))
    else:
        x = layers.embed("decoder.embedding.weight", graph.input("tokens", INT64, ["rows"]))
        for layer in range(network.decoder_layers):
            names = _state_names(network, layer)
            before = [graph.input(name, FLOAT, shape) for name in names]
            from_input = _gates(layers, "decoder", f"ih_l{layer}", x)
            after = _step(graph, from_input, _gates(layers, "decoder", f"hh_l{layer}", before[0]), before)
            written.update(zip(names, after, strict=True))
            x = after[0]
    if network.attention != "none":
        x = op("Concat", x, _attend(network, layers, x), axis=1)
    readout = op("Relu", layers.linear("readout", x))
    publish(layers.graph, predict(layers, "output.weight", readout, network.target_vocabulary_size))
    for name, value in written.items():
        graph.output(f"next.{name}", value, FLOAT, shape)
    return graph.to_model()


def _attend(network: Recurrent, layers: Layers, x: str) -> str:
    """Each row's weighted sum of its sentence's values. A sentence's beams share one copy of them."""
    graph, op = layers.graph, layers.graph.op
    keys, values = (graph.input(name, FLOAT, _memory_shape(network)) for name in ("keys", "values"))
    grid = graph.input("grid", INT64, ["sentences", "lanes"])
    if network.attention == "linear":
        queries = op("Gather", layers.linear("attention.query", x), grid)  # [sentences, lanes, width]
        sums = op("Add", op("Unsqueeze", queries, [2]), op("Unsqueeze", keys, [1]))
        flat = layers.linear("attention.score", op("Reshape", op("Tanh", sums), [-1, network.width]))
        scores = op("Reshape", flat, op("Shape", sums, end=3))  # [sentences, lanes, source_length]
    else:
        scores = op("MatMul", op("Gather", x, grid), op("Transpose", keys, perm=[0, 2, 1]))
    bias = graph.input("source_bias", FLOAT, ["sentences", 1, "source_length"])
    contexts = op("MatMul", op("Softmax", op("Add", scores, bias)), values)  # [sentences, lanes, width]
    return op("GatherND", contexts, graph.input("cells", INT64, ["rows", 2]))
