"""A policy whose graph has every op, with a head for each group of them."""

import gymnasium
import numpy as np

import acerlab
from acerlab import nn
from acerlab import tensor as t
from acerlab._network import Network
from support import Shows

SHAPE = (4, 5, 6)


def plain_heads(x):
    places = t.to_integer(abs(x) * 10) % 3
    fixed = t.asarray(np.arange(6) % 4, indices=True)
    return {
        "functions": t.exp(x) + t.log(1 + t.square(x)) * t.sqrt(abs(x)) - t.tanh(x) / (1 + t.sigmoid(-x)) + t.relu(x),
        "choices": t.where(x > 0, t.minimum(x, 0.5), t.maximum(x, -1)) + (x < 1) + (x <= 0) * (x >= -1) + (x != x),
        "powers": t.stop_gradient((1 + abs(x)) ** x) + x**3 * t.asarray(np.linspace(0, 1, 6)),
        "integers": t.to_float(t.to_integer(7 * x) // (places - 1) + t.to_integer(7 * x) % (places - 2) * fixed),
        "reductions": x.sum((2, 4)) + x.max(2).mean(-1) + t.logsumexp(x, (2, 3, 4)) * x.min(3).sum(2).sum(-1),
        "softmaxes": t.softmax(x, axis=2) + t.softmax(x, x >= x[..., :1]) + t.log_softmax(x, axis=3),
        "masked_logs": t.log_softmax(x, x >= x[..., :1]),
        "gather": t.gather(x, places, 3) + t.gather(x, fixed) + t.argmax(x, 2) * t.one_hot(places[..., :1], 6),
        "scatter": t.scatter_add(x, places, 3, 2),
        "scan": t.linear_scan(t.sigmoid(x), x, 3),
        "joined": t.concat([x, t.asarray(np.ones((1, 1, 1, 2, 1)))], 3) + t.arange(6),
        "windows": t.unfold(x, (2, 3), (1, 2)),
        "products": x @ x.mT @ x[:, :, :1],
        "views": x[:, :, ::-1, 1::2, None].permute(0, 1, 5, 2, 4, 3).reshape(1, -1, 8, 6),
        "repeats": t.broadcast_to(x[:, :, :1], x.shape) * t.stack([x[:, :, 0]] * 4, 2),
    }


class EveryOp(nn.Module):
    def __init__(self):
        self.words, self.memory = nn.Embedding(3, 2), nn.Sequential(nn.MinGRU(3), nn.GRU(2))

    def forward(self, x):
        vectors = self.words(x[:, :, 0, 0] > 0)
        return plain_heads(x) | {"features": self.memory(vectors.reshape(1, -1, 12))}


def exported_case():
    """Returns the policy, flat observations, states, and what the engine gives for the heads and the next state."""
    run = acerlab.train(Shows(gymnasium.spaces.Box(-1, 1, SHAPE)), network=EveryOp(), segments=1, progress=False)
    policy, random = acerlab.load(run), np.random.default_rng(0)
    seen, states = random.normal(size=(3, *SHAPE)).astype(np.float32), random.normal(size=(3, 5)).astype(np.float32)
    expected = {name: t.to_numpy(head)[0] for name, head in plain_heads(t.asarray(seen[None])).items()}
    return policy, seen.reshape(3, -1), states, expected | {"state": policy.predict(seen, state=states)[1]}


def ops_in(policy):
    return {step.op for step in Network.of(policy).steps}
