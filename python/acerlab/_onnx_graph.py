"""Builds the ONNX graph of a greedy policy. docs/glossary.md defines summary action, payload, flat and shared."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from acerlab import _core
from acerlab._network import ABSENT, PAYLOAD_LOGIT_SCALE, PRIOR_LOGIT, Network, Nodes

OPSET = 13


class Graph:
    """Collects ONNX nodes and constants. Each method adds some, and returns the name of the resulting value."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.constants = dict[str, Any](network.weights)
        self.nodes: list[onnx.NodeProto] = []

    def constant(self, value: object, dtype: type = np.int64) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants[name] = np.array(value, dtype)
        return name

    def node(self, op: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{op}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def linear(self, layer: str, x: str) -> str:
        return self.node("Add", self.node("MatMul", x, self.node("Transpose", f"{layer}.weight")), f"{layer}.bias")

    def scaled(self, x: str, factor: float) -> str:
        return self.node("Mul", x, self.constant(factor, np.float32))

    def part(self, x: str, first: int, count: int, axis: int = -1) -> str:
        return self.node("Slice", x, *(self.constant([number]) for number in (first, first + count, axis)))

    def rows(self, x: str, *shape: int) -> str:
        """Reshapes each row of the batch."""
        return self.node("Reshape", x, self.constant([0, *shape]))


def flat_scores(graph: Graph) -> tuple[str, str]:
    """Returns a flat network's summary-action scores, and its payload scores or "" if it has no payload head."""
    network, hidden = graph.network, "observation"
    for layer in network.trunk:
        hidden = graph.node("Relu", graph.linear(layer, hidden))
    payload = graph.linear(f"payload_{network.chooser}", hidden) if network.master else ""
    return graph.linear(network.chooser, hidden), payload


def shared_scores(graph: Graph, shape: Nodes) -> tuple[str, str]:
    """Returns a shared network's summary-action and payload scores. V is omitted, as it shifts every Q equally."""
    x = graph.rows(graph.part("observation", shape.global_cells, shape.nodes * shape.cells), shape.nodes, shape.cells)
    g = graph.node("Relu", graph.linear("global", graph.part("observation", 0, shape.global_cells)))
    h = graph.node("Relu", graph.linear("node", x))
    g_of_each = graph.node("Tile", graph.node("Unsqueeze", g, graph.constant([1])), graph.constant([1, shape.nodes, 1]))
    u = graph.node("Relu", graph.linear("mix", graph.node("Concat", h, g_of_each, axis=-1)))

    half = int(graph.network.chooser == "q")  # each head outputs logits (half 0), then Q values (half 1)
    outputs = graph.part(graph.linear("node_head", u), half * (shape.actions + 1), shape.actions + 1)
    actions, stating = graph.part(outputs, 0, shape.actions), graph.part(outputs, shape.actions, 1)
    if not half:
        prior = graph.node(
            "Add", graph.scaled(graph.part(x, 1, 1), 2 * PRIOR_LOGIT), graph.constant(-PRIOR_LOGIT, np.float32)
        )
        stating = graph.node("Add", prior, graph.scaled(stating, PAYLOAD_LOGIT_SCALE))

    def of_nodes(values: str, count: int, width: int) -> str:
        present = graph.node("Cast", graph.part(x, 0, 1), to=TensorProto.BOOL)
        values = graph.node("Where", present, values, graph.constant(0 if half else ABSENT, np.float32))
        return graph.rows(graph.part(values, 0, count, 1), count * width)

    own = graph.part(graph.linear("global_head", g), half * shape.global_actions, shape.global_actions)
    scores = graph.node("Concat", own, of_nodes(actions, shape.acting, shape.actions), axis=1)
    return scores, of_nodes(stating, shape.nodes, 1)


def model_of(network: Network) -> onnx.ModelProto:
    graph = Graph(network)
    node, constant = graph.node, graph.constant
    if shape := network.shared:
        scores, payload_scores = shared_scores(graph, shape)
        cells = shape.global_cells + shape.nodes * shape.cells
    else:
        scores, payload_scores = flat_scores(graph)
        cells = network.weights["trunk.0.weight"].shape[1]

    firsts, summaries = network.firsts[:-1], len(network.firsts) - 1
    width = node("Gather", node("Shape", "mask"), constant(1))
    # ONNX has no assertion, so a mask of any other width gets an index that is out of range, which is an error.
    columns = node("Where", node("Equal", width, constant(network.firsts[-1])), constant(firsts), width)
    columns = node("Where", node("Equal", width, constant(summaries)), constant(range(summaries)), columns)
    allowed = node("Gather", "mask", columns, axis=1, name="mask_has_an_entry_for_each_action")
    summary = node("ArgMax", node("Where", allowed, scores, constant(-np.inf, np.float32)), axis=1, keepdims=0)

    payload = constant(0)
    if network.master:
        if network.joint:
            payload = node("ArgMax", payload_scores, axis=1, keepdims=0)
        else:
            stated = node("Cast", node("Greater", payload_scores, constant(0, np.float32)), to=TensorProto.INT64)
            slots = int(np.diff(network.firsts).max()).bit_length() - 1
            payload = node("MatMul", stated, constant(1 << np.arange(slots)))
        payload = node("Mul", payload, node("Gather", constant(network.takes_payload), summary))
    first, parts = node("Gather", constant(network.start + firsts), summary), []
    if network.digits is None:
        node("Add", first, payload, name="action")
    else:
        units, bases, sizes, starts = map(constant, network.digits)
        parts = list(network.digits.shape[1:])
        number = node("Reshape", node("Add", first, payload), constant([-1] + [1] * len(parts)))
        digits = node("Mod", node("Div", number, units), bases)
        node("Add", node("Div", node("Mul", digits, sizes), bases), starts, name="action")

    used = {name for each in graph.nodes for name in each.input}
    whole = helper.make_graph(
        graph.nodes,
        "policy",
        [
            helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["batch", cells]),
            helper.make_tensor_value_info("mask", TensorProto.BOOL, ["batch", "actions"]),
        ],
        [helper.make_tensor_value_info("action", TensorProto.INT64, ["batch", *parts])],
        [numpy_helper.from_array(value, name) for name, value in graph.constants.items() if name in used],
    )
    return helper.make_model_gen_version(
        whole, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="acerlab", producer_version=_core.version
    )
