"""A graph of one Gather, which moves tensors on a GPU and shows whether CUDA starts."""

from onnx import TensorProto, helper


def gather_graph(axis: int) -> bytes:
    graph = helper.make_graph(
        [helper.make_node("Gather", ["tensor", "indices"], ["gathered"], axis=axis)],
        "gather",
        [
            helper.make_tensor_value_info("tensor", TensorProto.FLOAT, None),
            helper.make_tensor_value_info("indices", TensorProto.INT64, ["count"]),
        ],
        [helper.make_tensor_value_info("gathered", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())
