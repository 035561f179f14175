"""A policy's network as plain arrays, for other frameworks."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from acerlab._policy import Policy, load
from acerlab._settings import PathLike

# As in kernels/shared_network.h.
ABSENT, PRIOR_LOGIT, DEPARTURE = -30.0, 3.5, 0.1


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
    """Attributes:
    weights: By the names in the policy's file. A weight is [out, in].
    trunk: The names of a flat network's ReLU layers, in order.
    heads: The names of its outputs. In a flat network each is a linear layer after the trunk.
    chooser: The head whose largest allowed output is the summary action.
    joint: Whether a payload head has an output a payload, and not one a slot.
    firsts: The number of each summary action with the empty payload, counted from 0, and then how many there are.
    start: The number of the environment's first action.
    shared: None for a flat network.
    digits: For an action of several parts, as in `Actions.digits`, and else None.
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
        """1 or 0 for each summary action."""
        return (np.diff(self.firsts) > 1).astype(np.int64)
