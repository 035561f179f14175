"""acerlab.export_onnx."""

from typing import Any

import numpy as np

from acerlab import _core
from acerlab._policy import Policy
from acerlab._settings import PathLike, path_text

OPSET = 13


def export_onnx(policy: Policy | PathLike, path: PathLike) -> None:
    """Writes the masked greedy policy as an ONNX model, whose answers are those of `Policy.predict`.

    Its inputs are `observation`, float32 [batch, cells], and `mask`, bool [batch, actions or summary actions]. Its
    output is `action`, int64 [batch]. A Box observation goes in flattened, and a Discrete one one-hot.

    Args:
        policy: A `Policy`, or a run's folder for its first seed.
        path: The file to write.
    """
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    from acerlab._network import Network

    network = Network.of(policy)
    constants = dict[str, Any](network.weights)
    nodes: list[onnx.NodeProto] = []

    def constant(value: object, dtype: type = np.int64) -> str:
        name = f"constant.{len(constants)}"
        constants[name] = np.array(value, dtype)
        return name

    def node(op: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{op}.{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def linear(layer: str, x: str) -> str:
        return node("Gemm", x, f"{layer}.weight", f"{layer}.bias", transB=1)

    hidden = "observation"
    for layer in network.trunk:
        hidden = node("Relu", linear(layer, hidden))

    firsts, summaries = network.firsts[:-1], len(network.firsts) - 1
    of_summaries = node("Equal", node("Gather", node("Shape", "mask"), constant(1)), constant(summaries))
    allowed = node("Gather", "mask", node("Where", of_summaries, constant(range(summaries)), constant(firsts)), axis=1)
    scores = node("Where", allowed, linear(network.chooser, hidden), constant(-np.inf, np.float32))
    summary = node("ArgMax", scores, axis=1, keepdims=0)

    payload = constant(0)
    if network.master:
        head = f"payload_{network.chooser}"
        if network.joint:
            payload = node("ArgMax", linear(head, hidden), axis=1, keepdims=0)
        else:
            stated = node("Cast", node("Greater", linear(head, hidden), constant(0, np.float32)), to=TensorProto.INT64)
            payload = node("MatMul", stated, constant(1 << np.arange(len(network.weights[f"{head}.bias"]))))
        payload = node("Mul", payload, node("Gather", constant(network.takes_payload), summary))
    node("Add", node("Gather", constant(network.start + firsts), summary), payload, name="action")

    used = {name for each in nodes for name in each.input}
    cells = network.weights["trunk.0.weight"].shape[1]
    graph = helper.make_graph(
        nodes,
        "policy",
        [
            helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["batch", cells]),
            helper.make_tensor_value_info("mask", TensorProto.BOOL, ["batch", "actions"]),
        ],
        [helper.make_tensor_value_info("action", TensorProto.INT64, ["batch"])],
        [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used],
    )
    model = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="acerlab", producer_version=_core.version
    )
    onnx.save_model(model, path_text("the path", path), format="protobuf")
