"""The output layer of a model that has a shortlist.

The encoder gathers the output matrix's rows for the pool of a batch's lists, once. Each step multiplies by
those alone, and a hypothesis then keeps the columns that are on its own sentence's list.
"""

from onnx import TensorProto

from nmt_export.graphs.builder import FLOAT, INT64, UINT8
from nmt_export.graphs.layers import ZERO, Layers
from nmt_export.networks.description import Transformer
from nmt_export.networks.quantization import SCALE_SUFFIX
from nmt_runtime.models.manifest import State

_LISTS = ("sentences", "listed")


def listed_states() -> tuple[State, ...]:
    return (
        State(name="pool.matrix", kind="per_batch"),
        State(name="listed.scales", kind="constant"),
        State(name="listed.bias", kind="constant"),
    )


def gather_listed(layers: Layers, network: Transformer) -> None:
    """End an encoder."""
    graph, op, table = layers.graph, layers.graph.op, network.output_name
    ids = graph.input("listed_ids", INT64, _LISTS)
    rows = op("Gather", graph.weight(table), graph.input("pool", INT64, ["pool"]))  # [pool, width]
    if layers.precision == "int8":
        # Unsigned products never saturate. The remedy for signed ones reaches only constant weights.
        rows, element = op("BitwiseXor", op("Cast", rows, to=UINT8), ZERO), UINT8
    else:
        rows, element = op("Cast", rows, to=FLOAT), FLOAT
    graph.output("pool.matrix", op("Transpose", rows), element, [network.width, "pool"])
    if table + SCALE_SUFFIX in graph.stored:
        scales = op("Gather", graph.weight(table + SCALE_SUFFIX), ids)
    else:
        scales = op("Expand", 1.0, op("Shape", ids))
    graph.output("listed.scales", scales, FLOAT, _LISTS)
    bias = op("Gather", graph.weight("output.bias"), ids) if network.output_bias else 0.0
    graph.output("listed.bias", op("Add", graph.input("listed_mask", FLOAT, _LISTS), bias), FLOAT, _LISTS)


def score_listed(layers: Layers, network: Transformer, x: str, sentences: str) -> None:
    """End a decoder with the best places in each row's list. `sentences` [rows] gives each row's sentence."""
    graph, op, int8 = layers.graph, layers.graph.op, layers.precision == "int8"
    matrix = graph.input("pool.matrix", UINT8 if int8 else FLOAT, [network.width, "pool"])
    columns = graph.input("columns", TensorProto.INT32, ["rows", "listed"])
    if int8:
        values, row_scales = layers.quantize_rows(x)
        sums = op("GatherElements", op("MatMulInteger", values, matrix, ZERO, ZERO), columns, axis=1)
        logits = op("Mul", op("Cast", sums, to=FLOAT), row_scales)  # [rows, listed]
    else:
        logits = op("GatherElements", op("MatMul", x, matrix), columns, axis=1)
    for kind, name in (("Mul", "listed.scales"), ("Add", "listed.bias")):
        logits = op(kind, logits, op("Gather", graph.input(name, FLOAT, _LISTS), sentences))
    top_k = op("Min", graph.input("top_k", INT64, [1]), op("Shape", columns, start=1))
    best, places = graph.op_many("TopK", 2, op("LogSoftmax", logits), top_k)
    graph.output("log_probs", best, FLOAT, ["rows", "best"])
    graph.output("ids", places, INT64, ["rows", "best"])
