"""Builds the ONNX graph of a greedy policy. docs/glossary.md defines summary action and payload."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from acerlab import _core
from acerlab._network import ANY_ROWS, Network
from acerlab._translation import Translation

OPSET = 17

# ONNX has the other elementwise ops under their own names.
NAMES = {
    "negate": "Neg",
    "stop_gradient": "Identity",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "exact_divide": "Div",
    "remainder": "Mod",
    "minimum": "Min",
    "maximum": "Max",
    "at_most": "LessOrEqual",
    "matmul": "MatMul",
    "log_softmax": "LogSoftmax",
    "gather": "GatherElements",
    "take": "Gather",
}


class Graph:
    """Collects ONNX nodes and constants, as a `Library` of _translation.py. Each method returns the name of a value."""

    def __init__(self, network: Network) -> None:
        self.constants: dict[str, NDArray[Any]] = {f"weights.{name}": array for name, array in network.weights.items()}
        self.nodes: list[onnx.NodeProto] = []

    def node(self, op: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{op}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants[name] = values
        return name

    def numbers(self, values: object, dtype: type = np.int64) -> str:
        return self.constant(np.array(values, dtype))

    def weight(self, name: str) -> str:
        return f"weights.{name}"

    def linear(self, name: str, x: str) -> str:
        product = self.node("MatMul", x, self.node("Transpose", self.weight(f"{name}.weight")))
        return self.node("Add", product, self.weight(f"{name}.bias"))

    def cast(self, x: str, integers: bool) -> str:
        return self.node("Cast", x, to=TensorProto.INT64 if integers else TensorProto.FLOAT)

    def apply(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.node(NAMES.get(op, op.capitalize()), *inputs, **attributes)

    def along(self, op: str, axis: int, *inputs: str) -> str:
        if op == "sum":
            return self.node("ReduceSum", *inputs, self.numbers([axis]))
        if op == "max":
            return self.node("ReduceMax", *inputs, axes=[axis])
        if op == "scatter_add":
            return self.node("ScatterElements", *inputs, axis=axis, reduction="add")
        return self.apply(op, *inputs, axis=axis)

    def part(self, x: str, axis: int, begin: int, end: int, step: int) -> str:
        return self.node("Slice", x, *(self.numbers([number]) for number in (begin, end, axis, step)))

    def permute(self, x: str, order: Sequence[int]) -> str:
        return self.node("Transpose", x, perm=order) if order else x

    def reshape(self, x: str, shape: Sequence[int]) -> str:
        return self.node("Reshape", x, self.numbers(shape))

    def expand(self, x: str, shape: Sequence[int]) -> str:
        if ANY_ROWS not in shape:
            return self.node("Expand", x, self.numbers(shape))
        rows = self.node("Shape", "observation", end=1)
        return self.node("Expand", x, self.node("Concat", rows, self.numbers(shape[1:]), axis=0))


def model_of(network: Network) -> onnx.ModelProto:
    graph = Graph(network)
    node, constant = graph.node, graph.numbers
    heads = Translation(network, graph, "observation", "state").heads
    scores = heads[network.chooser]
    firsts, summaries = network.firsts[:-1], len(network.firsts) - 1
    width = node("Gather", node("Shape", "mask"), constant(1))
    # ONNX has no assertion, so a mask of any other width gets an index that is out of range, which is an error.
    columns = node("Where", node("Equal", width, constant(network.firsts[-1])), constant(firsts), width)
    columns = node("Where", node("Equal", width, constant(summaries)), constant(range(summaries)), columns)
    allowed = node("Gather", "mask", columns, axis=1, name="mask_has_an_entry_for_each_action")
    summary = node("ArgMax", node("Where", allowed, scores, constant(-np.inf, np.float32)), axis=1, keepdims=0)

    payload = constant(0)
    if network.master:
        payload_scores = heads[f"payload_{network.chooser}"]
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

    described = helper.make_tensor_value_info
    inputs = [
        described("observation", TensorProto.FLOAT, ["batch", network.steps[0].sizes[0]]),
        described("mask", TensorProto.BOOL, ["batch", "actions"]),
    ]
    outputs = [described("action", TensorProto.INT64, ["batch", *parts])]
    if network.state_size > 0:
        node("Identity", heads["state"], name="next_state")
        inputs.append(described("state", TensorProto.FLOAT, ["batch", network.state_size]))
        outputs.append(described("next_state", TensorProto.FLOAT, ["batch", network.state_size]))

    # The critic plays no part in an action, so it is left out.
    needed, nodes = {output.name for output in outputs}, list[onnx.NodeProto]()
    for each in reversed(graph.nodes):
        if each.output[0] in needed:
            needed.update(each.input)
            nodes.append(each)
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items() if name in needed]
    whole = helper.make_graph(nodes[::-1], "policy", inputs, outputs, constants)
    return helper.make_model_gen_version(
        whole, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="acerlab", producer_version=_core.version
    )
