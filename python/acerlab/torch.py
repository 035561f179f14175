"""A policy as a plain PyTorch module. docs/glossary.md defines summary and master actions."""

import keyword
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import torch
from numpy.typing import NDArray

from acerlab import _policy
from acerlab._network import ANY_ROWS, Network
from acerlab._settings import PathLike
from acerlab._translation import Translation

__all__ = ["PolicyNetwork", "load"]

# PyTorch has the other ops under their own names.
_FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    "negate": torch.neg,
    "stop_gradient": torch.detach,
    "exact_divide": torch.floor_divide,
    "at_most": torch.le,
    "equal": torch.eq,
    "sum": partial(torch.sum, keepdim=True),
    "max": partial(torch.amax, keepdim=True),
}


class _Torch:
    """The `Library` of _translation.py, for one batch."""

    def __init__(self, find: Callable[[str], Any], observation: torch.Tensor) -> None:
        self._find, self._observation = find, observation

    def weight(self, name: str) -> torch.Tensor:
        return self._find(name)

    def constant(self, values: NDArray[Any]) -> torch.Tensor:
        dtype = torch.int64 if values.dtype.kind == "i" else self._observation.dtype
        return torch.tensor(values, dtype=dtype, device=self._observation.device)

    def linear(self, name: str, x: torch.Tensor) -> torch.Tensor:
        return self._find(name)(x)

    def cast(self, x: torch.Tensor, integers: bool) -> torch.Tensor:
        return x.to(torch.int64 if integers else self._observation.dtype)

    def apply(self, op: str, *inputs: Any) -> torch.Tensor:
        return (_FUNCTIONS.get(op) or getattr(torch, op))(*inputs)

    def along(self, op: str, axis: int, *inputs: torch.Tensor) -> torch.Tensor:
        if op == "concat":
            return torch.cat(inputs, axis)
        if op == "take":
            return inputs[0][(*[slice(None)] * (axis % inputs[0].dim()), inputs[1])]
        return self.apply(op, inputs[0], axis, *inputs[1:])

    def part(self, x: torch.Tensor, axis: int, begin: int, end: int, step: int) -> torch.Tensor:
        return x[(..., slice(begin, end, step), *[slice(None)] * (-1 - axis))]

    def permute(self, x: torch.Tensor, order: Sequence[int]) -> torch.Tensor:
        return x.permute(order)

    def reshape(self, x: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
        return x.reshape(shape)

    def expand(self, x: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
        return x.expand([self._observation.shape[0] if size == ANY_ROWS else size for size in shape])


class PolicyNetwork(torch.nn.Module):  # type: ignore[misc]
    """A module with a policy's architecture and freshly initialised weights.

    Its state dict uses the names in `policy.safetensors`, and so do its attributes. A name that Python or this class
    already uses gains an underscore there, so the shared network's layer `global` is the attribute `global_`.

    Args:
        like: A `Policy`, or a run's folder.
    """

    def __init__(self, like: _policy.Policy | PathLike) -> None:
        super().__init__()
        self._network = network = Network.of(like)
        self.heads, self.chooser, self.state_size = list(network.heads), network.chooser, network.state_size
        self.actions = int(network.firsts[-1])
        self.master, self.joint, self.start = network.master, network.joint, network.start
        self.register_buffer("firsts", torch.from_numpy(network.firsts[:-1]), persistent=False)
        self.register_buffer("takes_payload", torch.from_numpy(network.takes_payload), persistent=False)
        digits = None if network.digits is None else torch.from_numpy(network.digits)
        self.register_buffer("digits", digits, persistent=False)

        self._paths: dict[str, list[str]] = {}
        taken = {name.rstrip("_") for name in (*dir(self), *keyword.kwlist)}
        for name in dict.fromkeys(step.name for step in network.steps if step.op in ("linear", "parameter")):
            self._paths[name] = [part + "_" * (part.rstrip("_") in taken) for part in name.split(".")]
        for step in network.steps:
            if step.op == "linear":
                self._add(step.name, torch.nn.Linear(*network.weights[f"{step.name}.weight"].shape[::-1]))
            elif step.op == "parameter":
                self._add(step.name, torch.nn.Parameter(torch.normal(*map(float, step.numbers), step.sizes)))

    def _add(self, name: str, part: torch.nn.Module | torch.nn.Parameter) -> None:
        owner, path = self, self._paths[name]
        for key, following in pairwise(path):
            if not hasattr(owner, key):
                owner.add_module(key, torch.nn.ModuleList() if following == "0" else torch.nn.Module())
            owner = getattr(owner, key)
        setattr(owner, path[-1], part)

    def _find(self, name: str) -> Any:
        return reduce(getattr, self._paths[name], self)

    def _renamed(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yields the key of each array in the policy file, and the key that PyTorch has for it, if they differ."""
        for name, path in self._paths.items():
            for suffix in ("", ".weight", ".bias") if ".".join(path) != name else ():
                yield f"{prefix}{name}{suffix}", f"{prefix}{'.'.join(path)}{suffix}"

    def state_dict(self, *arguments: Any, prefix: str = "", **keywords: Any) -> Any:
        """Uses the file's names, unless `keep_vars` is set, as by `torch.export`, which needs the real ones."""
        state = super().state_dict(*arguments, prefix=prefix, **keywords)
        for stored, real in self._renamed(prefix):
            if real in state and not keywords.get("keep_vars"):
                state[stored] = state.pop(real)
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        for stored, real in self._renamed(prefix):
            if stored in state_dict:
                state_dict[real] = state_dict.pop(stored)
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def forward(self, observation: torch.Tensor, state: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
        """Returns each head's outputs for [..., features], which are as `gymnasium.spaces.flatten` gives them.

        A policy with memory needs its `state`, [..., state_size], which is zeros at an episode's start. The heads then
        include the next "state".
        """
        if state is None and self.state_size > 0:
            raise ValueError(
                f"this policy has memory; give it a state, which at an episode's start is {self.state_size} zeros"
            )
        rows = observation.reshape(-1, observation.shape[-1])
        states = None if state is None else state.reshape(rows.shape[0], self.state_size)
        heads = Translation(self._network, _Torch(self._find, rows), rows, states).heads
        return {name: head.reshape(observation.shape[:-1] + head.shape[1:]) for name, head in heads.items()}

    def predict(
        self, observation: torch.Tensor, mask: torch.Tensor | None = None, state: torch.Tensor | None = None
    ) -> Any:
        """Returns the same as `Policy.predict`. The mask covers all actions, or just the summary actions."""
        outputs = self(observation, state)
        action = self._number(outputs, mask)
        if self.digits is not None:
            units, bases, sizes, starts = self.digits
            action = action.reshape(action.shape + (1,) * units.dim()) // units % bases * sizes // bases + starts
        return action if state is None else (action, outputs.get("state", state))

    def _number(self, outputs: dict[str, torch.Tensor], mask: torch.Tensor | None) -> torch.Tensor:
        scores = outputs[self.chooser]
        if mask is not None:
            if mask.shape[-1] not in (len(self.firsts), self.actions):
                widths = " or ".join(map(str, sorted({len(self.firsts), self.actions})))
                raise ValueError(f"the mask has {mask.shape[-1]} entries; give {widths}")
            allowed = mask if mask.shape[-1] == len(self.firsts) else mask[..., self.firsts]
            scores = scores.masked_fill(allowed == 0, -torch.inf)
        summary = scores.argmax(-1)
        action = self.start + self.firsts[summary]
        if not self.master:
            return action
        logits = outputs[f"payload_{self.chooser}"]
        if self.joint:
            payload = logits.argmax(-1)
        else:
            payload = ((logits > 0).long() << torch.arange(logits.shape[-1], device=logits.device)).sum(-1)
        return action + self.takes_payload[summary] * payload


def load(policy: _policy.Policy | PathLike) -> PolicyNetwork:
    """Returns a module with the weights of a `Policy`, or of a run's first seed."""
    policy = policy if isinstance(policy, _policy.Policy) else _policy.load(policy)
    module = PolicyNetwork(policy)
    module.load_state_dict({name: torch.from_numpy(array) for name, array in Network.of(policy).weights.items()})
    return module
