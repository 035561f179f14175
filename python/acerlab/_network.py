"""A policy's network as NumPy arrays, for export. docs/glossary.md defines summary action, payload, flat and shared."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from acerlab._policy import Policy, load
from acerlab._settings import PathLike

# These must equal kAbsent, kPriorLogit and kPayloadLogitScale in kernels/shared_network.h, which explains them.
ABSENT, PRIOR_LOGIT, PAYLOAD_LOGIT_SCALE = -30.0, 3.5, 0.1


class Nodes(NamedTuple):
    """The sizes of a shared network's inputs and outputs, as kernels/shared_network.h lays them out."""

    global_cells: int
    cells: int
    nodes: int
    global_actions: int
    actions: int
    acting: int


@dataclass(frozen=True, eq=False)
class Network:
    """A policy's weights, and what is needed to turn the network's outputs into an action.

    Attributes:
        weights: The arrays, under their names in the policy file. A weight matrix is [out, in].
        trunk: The names of a flat network's ReLU layers, in order.
        heads: The names of the outputs. In a flat network each is a linear layer after the trunk.
        chooser: The head whose largest allowed output selects the summary action.
        joint: Whether the payload head has one output per payload, rather than one per slot.
        firsts: The first action number of each summary action, counted from 0, followed by the number of actions.
        start: The number of the environment's first action.
        shared: The sizes of a shared network; None for a flat network.
        digits: `Actions.digits` of _spaces.py for a MultiDiscrete or MultiBinary action space; otherwise None.
    """

    weights: dict[str, NDArray[np.float32]]
    trunk: list[str]
    heads: list[str]
    chooser: str
    joint: bool
    firsts: NDArray[np.int64]
    start: int
    shared: Nodes | None
    digits: NDArray[np.int64] | None

    @classmethod
    def of(cls, policy: Policy | PathLike) -> Self:
        policy = policy if isinstance(policy, Policy) else load(policy)
        saved, shared = policy._saved, None
        if "payload_head" not in (metadata := saved.metadata):
            raise ValueError(f"{policy.path} holds no network; train with an algorithm that runs on the engine")
        arrays = saved.arrays().items()
        weights = {name: np.frombuffer(data, np.float32).reshape(shape).copy() for name, (data, shape) in arrays}
        heads = saved.heads
        if "node.weight" in weights:
            cells = weights["global.weight"].shape[1], weights["node.weight"].shape[1]
            actions = len(weights["global_head.bias"]) // 2, len(weights["node_head.bias"]) // 2 - 1
            shared = Nodes(*cells, saved.nodes, *actions, saved.acting_nodes)
        return cls(
            weights,
            [f"trunk.{index}" for index in range(sum(name.startswith("trunk.") for name in weights) // 2)],
            heads,
            "policy" if "policy" in heads else "q",
            metadata["payload_head"] == "joint",
            np.array(saved.firsts, np.int64),
            policy._start,
            shared,
            policy._actions.digits if policy._actions and policy._actions.shape else None,
        )

    @property
    def master(self) -> bool:
        return f"payload_{self.chooser}" in self.heads

    @property
    def takes_payload(self) -> NDArray[np.int64]:
        """Returns 1 for each summary action that takes a payload, and 0 for the others."""
        return (np.diff(self.firsts) > 1).astype(np.int64)
