"""A policy's graph and weights, for export. docs/formats.md describes the graph, and docs/glossary.md the actions."""

import json
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acerlab._policy import Policy, load
from acerlab._settings import PathLike

ANY_ROWS = -1


@dataclass(frozen=True)
class Step:
    """One step of the graph. `shape` is that of its result without the learners' axis, and may begin with ANY_ROWS."""

    op: str
    shape: list[int]
    holds_integers: bool
    inputs: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    numbers: list[float | str] = field(default_factory=list)
    name: str = ""


@dataclass(frozen=True, eq=False)
class Network:
    """A policy's graph and weights, and what is needed to turn the graph's heads into an action.

    Attributes:
        heads: The step that computes each head.
        weights: The arrays, under their names in the policy file. A weight matrix is [out, in].
        joint: Whether the payload head has one output per payload, rather than one per slot.
        firsts: The first action number of each summary action, counted from 0, followed by the number of actions.
        start: The number of the environment's first action.
        digits: `Actions.digits` of _spaces.py for a MultiDiscrete or MultiBinary action space; otherwise None.
        chooser: The head whose largest allowed output selects the summary action.
    """

    steps: list[Step]
    heads: dict[str, int]
    weights: dict[str, NDArray[np.float32]]
    state_size: int
    joint: bool
    firsts: NDArray[np.int64]
    start: int
    digits: NDArray[np.int64] | None
    chooser: str

    @classmethod
    def of(cls, policy: Policy | PathLike) -> Self:
        policy = policy if isinstance(policy, Policy) else load(policy)
        saved = policy._saved
        if "payload_head" not in (metadata := saved.metadata):
            raise ValueError(f"{policy.path} holds no network; train with an algorithm that runs on the engine")
        model, arrays = saved.graph(), saved.arrays().items()
        graph = json.loads(model.text)
        steps = zip(graph["steps"], model.results, strict=True)
        return cls(
            [Step(**step, shape=shape, holds_integers=holds_integers) for step, (shape, holds_integers) in steps],
            graph["heads"],
            {name: np.frombuffer(data, np.float32).reshape(shape).copy() for name, (data, shape) in arrays},
            policy.state_size,
            metadata["payload_head"] == "joint",
            np.array(saved.firsts, np.int64),
            policy._start,
            policy._actions.digits if policy._actions and policy._actions.shape else None,
            "q" if saved.acts_on_q else "policy",
        )

    @property
    def master(self) -> bool:
        return bool(self.takes_payload.any())

    @property
    def takes_payload(self) -> NDArray[np.int64]:
        """Returns 1 for each summary action that takes a payload, and 0 for the others."""
        return (np.diff(self.firsts) > 1).astype(np.int64)
