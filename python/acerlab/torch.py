"""A policy as a plain PyTorch module. docs/glossary.md defines summary and master actions, and the shared network."""

from typing import Any

import torch

from acerlab import _policy
from acerlab._network import ABSENT, PAYLOAD_LOGIT_SCALE, PRIOR_LOGIT, Network, Nodes
from acerlab._settings import PathLike

__all__ = ["PolicyNetwork", "load"]


class PolicyNetwork(torch.nn.Module):  # type: ignore[misc]
    """A module with a policy's architecture and freshly initialised weights.

    Its state dict uses the names in `policy.safetensors`: `trunk.0` and so on, and the heads, which for ACER are
    `policy` and `q`, plus `payload_policy` and `payload_q` with master actions. A shared network has the layers
    `global`, `node`, `mix`, `global_head` and `node_head`, and returns the same heads. The layer `global` is the
    attribute `global_`, since exported code cannot use a Python keyword as a name.

    Args:
        like: A `Policy`, or a run's folder.
    """

    def __init__(self, like: _policy.Policy | PathLike) -> None:
        super().__init__()
        network = Network.of(like)

        def linear(name: str) -> torch.nn.Linear:
            outputs, inputs = network.weights[f"{name}.weight"].shape
            return torch.nn.Linear(inputs, outputs)

        self.trunk = torch.nn.ModuleList(map(linear, network.trunk))
        for name in ("global", "node", "mix", "global_head", "node_head") if network.shared else network.heads:
            self.add_module("global_" if name == "global" else name, linear(name))
        self.shared = network.shared
        self.heads, self.chooser = network.heads, network.chooser
        self.actions = int(network.firsts[-1])
        self.master, self.joint, self.start = network.master, network.joint, network.start
        self.register_buffer("firsts", torch.from_numpy(network.firsts[:-1]), persistent=False)
        self.register_buffer("takes_payload", torch.from_numpy(network.takes_payload), persistent=False)
        digits = None if network.digits is None else torch.from_numpy(network.digits)
        self.register_buffer("digits", digits, persistent=False)

    def state_dict(self, *arguments: Any, prefix: str = "", **keywords: Any) -> Any:
        """Renames `global_` to `global`, unless `keep_vars` is set, as by `torch.export`, which needs real names."""
        state = super().state_dict(*arguments, prefix=prefix, **keywords)
        for part in ("weight", "bias") if self.shared and not keywords.get("keep_vars") else ():
            state[f"{prefix}global.{part}"] = state.pop(f"{prefix}global_.{part}")
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        for part in ("weight", "bias"):
            if f"{prefix}global.{part}" in state_dict:
                state_dict[f"{prefix}global_.{part}"] = state_dict.pop(f"{prefix}global.{part}")
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def forward(self, observation: torch.Tensor) -> dict[str, torch.Tensor]:
        """Returns each head's outputs for [..., features]. Flatten a Box observation, and one-hot a Discrete one."""
        if self.shared:
            outputs = self._shared_heads(observation, self.shared)
            return {name: outputs[name] for name in self.heads}
        hidden = observation
        for layer in self.trunk:
            hidden = torch.relu(layer(hidden))
        return {name: getattr(self, name)(hidden) for name in self.heads}

    def _shared_heads(self, observation: torch.Tensor, shape: Nodes) -> dict[str, torch.Tensor]:
        x = observation[..., shape.global_cells :].unflatten(-1, (shape.nodes, shape.cells))
        g = torch.relu(self.global_(observation[..., : shape.global_cells]))
        h = torch.relu(self.node(x))
        u = torch.relu(self.mix(torch.cat([h, g.unsqueeze(-2).expand(*h.shape[:-1], -1)], -1)))
        logits, q, value = self.global_head(g).split(shape.global_actions, -1)
        node_logits, node_q = self.node_head(u).chunk(2, -1)
        stating = PRIOR_LOGIT * (2 * x[..., 1:2] - 1) + PAYLOAD_LOGIT_SCALE * node_logits[..., -1:]
        node_logits = torch.cat([node_logits[..., :-1], stating], -1)
        absent = x[..., :1] == 0
        node_logits, node_q = node_logits.masked_fill(absent, ABSENT), node_q.masked_fill(absent, 0)
        if self.chooser == "policy":
            centre = ((0.5 - node_logits[..., -1].detach().sigmoid()) * node_q[..., -1]).sum(-1, keepdim=True)
            q = q + centre * self.takes_payload[: shape.global_actions]

        def summaries(own: torch.Tensor, of_nodes: torch.Tensor) -> torch.Tensor:
            return torch.cat([own, of_nodes[..., : shape.acting, :-1].flatten(-2)], -1)

        return {
            "policy": summaries(logits, node_logits),
            "q": summaries(q, node_q) + value,
            "value": value,
            "payload_policy": node_logits[..., -1],
            "payload_q": node_q[..., -1],
        }

    def predict(self, observation: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Returns the same actions as `Policy.predict`. The mask covers all actions, or just the summary actions."""
        number = self._number(observation, mask)
        if self.digits is None:
            return number
        units, bases, sizes, starts = self.digits
        return number.reshape(number.shape + (1,) * units.dim()) // units % bases * sizes // bases + starts

    def _number(self, observation: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        outputs = self(observation)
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
