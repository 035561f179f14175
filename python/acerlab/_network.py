"""A policy's network as plain arrays, for other frameworks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors
from numpy.typing import NDArray

from acerlab._policy import Policy, load
from acerlab._settings import PathLike


@dataclass(frozen=True, eq=False)
class Network:
    """Attributes:
    weights: By the names in the policy's file. A weight is [out, in].
    trunk: The names of the ReLU layers, in order.
    heads: The names of the linear layers that follow the last of them.
    chooser: The head whose largest allowed output is the summary action.
    joint: Whether a payload head has an output a payload, and not one a slot.
    firsts: The number of each summary action with the empty payload, counted from 0, and then how many there are.
    start: The number of the environment's first action.
    """

    weights: dict[str, NDArray[np.float32]]
    trunk: list[str]
    heads: list[str]
    chooser: str
    joint: bool
    firsts: NDArray[np.int64]
    start: int

    @classmethod
    def of(cls, policy: Policy | PathLike) -> Self:
        policy = policy if isinstance(policy, Policy) else load(policy)
        with safetensors.safe_open(policy.path, "numpy") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
            metadata = file.metadata()
        if "trunk.0.weight" not in weights:
            raise ValueError(f"{policy.path} holds no network; train with an algorithm that runs on the engine")
        layers = [name.removesuffix(".weight") for name in weights if name.endswith(".weight")]
        heads = [name for name in layers if not name.startswith("trunk.")]
        return cls(
            weights,
            [f"trunk.{index}" for index in range(len(layers) - len(heads))],
            heads,
            "policy" if "policy" in heads else "q",
            metadata["payload_head"] == "joint",
            np.array(policy._saved.firsts, np.int64),
            policy._start,
        )

    @property
    def master(self) -> bool:
        return f"payload_{self.chooser}" in self.heads

    @property
    def takes_payload(self) -> NDArray[np.int64]:
        """1 or 0 for each summary action."""
        return (np.diff(self.firsts) > 1).astype(np.int64)
