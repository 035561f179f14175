"""A policy as a plain PyTorch module."""

import torch
from safetensors.torch import load_file

from acerlab import _policy
from acerlab._network import Network
from acerlab._settings import PathLike

__all__ = ["PolicyNetwork", "load"]


class PolicyNetwork(torch.nn.Module):  # type: ignore[misc]
    """A ReLU trunk and linear heads, shaped like a policy's and with fresh weights.

    Its state dict has the names of `policy.safetensors`: `trunk.0` and so on, and the heads, which for ACER are
    `policy` and `q`, and with master actions also `payload_policy` and `payload_q`.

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
        for name in network.heads:
            self.add_module(name, linear(name))
        self.heads, self.chooser = network.heads, network.chooser
        self.master, self.joint, self.start = network.master, network.joint, network.start
        self.register_buffer("firsts", torch.from_numpy(network.firsts[:-1]), persistent=False)
        self.register_buffer("takes_payload", torch.from_numpy(network.takes_payload), persistent=False)

    def forward(self, observation: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each head's outputs for [..., cells]. A Box observation goes in flattened, and a Discrete one one-hot."""
        hidden = observation
        for layer in self.trunk:
            hidden = torch.relu(layer(hidden))
        return {name: getattr(self, name)(hidden) for name in self.heads}

    def predict(self, observation: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """The actions of `Policy.predict`. The mask is of all the actions, or of the summary actions."""
        outputs = self(observation)
        scores = outputs[self.chooser]
        if mask is not None:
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
    """The module with the weights of a `Policy`, or of a run's first seed."""
    policy = policy if isinstance(policy, _policy.Policy) else _policy.load(policy)
    module = PolicyNetwork(policy)
    module.load_state_dict(load_file(policy.path))
    return module
