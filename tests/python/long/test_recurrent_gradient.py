"""The gradient of a recurrent ACER update, against a literal one in PyTorch with its own GRU."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from safetensors.numpy import load_file

import acerlab
from acerlab import nn
from acerlab import tensor as t

STEPS, SEGMENTS, UNITS, DISCOUNT, LAMBDA, ENTROPY, CRITIC = 6, 9, 5, 0.9, 0.8, 0.1, 0.5
# The weights do not move, and the first moment in the checkpoint is the last update's gradient.
SETTINGS = {"learning_rate": 1e-30, "adam_beta1": 0, "max_gradient_norm": 0, "stop_after": SEGMENTS}
SETTINGS |= {"segment_steps": STEPS, "batch_segments": SEGMENTS, "epsilon_start": 0, "epsilon_end": 0}
SETTINGS |= {"discount": DISCOUNT, "trace_lambda": LAMBDA, "entropy_weight": ENTROPY, "critic_weight": CRITIC}
SETTINGS |= {"reward_scale": 1, "target_bounds": "off", "eval_episodes": 1, "segments_per_step": 1, "progress": False}


class Logged(gymnasium.Env):
    """Shows noise. An episode is terminated or truncated after 1 to 8 steps, and each copy keeps a log."""

    observation_space = Box(-1, 1, (3,))
    action_space = Discrete(3)
    logs = {}  # noqa: RUF012

    def seen(self):
        return self.np_random.uniform(-1, 1, 3).astype(np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.now = self.np_random.integers(1, 9), self.seen()
        self.logs.setdefault(self, []).append(None)
        return self.now, {}

    def step(self, action):
        self.left -= 1
        before, self.now, reward = self.now, self.seen(), self.np_random.normal()
        terminated = self.left == 0 and self.now[0] > -0.3
        truncated = self.left == 0 and not terminated
        self.logs[self].append((before, action, reward, terminated, truncated, self.now))
        return self.now, reward, terminated, truncated, {}


class Recurrent(nn.Module):
    def __init__(self, kind):
        self.first, self.cell, self.policy, self.q = nn.Linear(4), kind(UNITS), nn.Linear(3), nn.Linear(3)

    def forward(self, x):
        state = self.cell(t.tanh(self.first(x)))
        return {"policy": self.policy(state), "q": self.q(state)}


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"][0]


def cell(kind, weights, x, state):
    if kind is nn.MinGRU:
        logits, candidate = linear(weights, "cell", x).chunk(2)
        return torch.lerp(state, candidate, (logits - np.log(64) * torch.arange(UNITS) / UNITS).sigmoid())
    own = {}
    for theirs, ours in {"ih": "cell.input", "hh": "cell.state"}.items():
        own |= {f"weight_{theirs}": weights[f"{ours}.weight"].T, f"bias_{theirs}": weights[f"{ours}.bias"][0]}
    return torch.func.functional_call(torch.nn.GRUCell(4, UNITS), own, (x, state))


def loss_of(kind, weights, log, as_vector):
    """Plays the log again. Each episode begins with no memory, and no gradient crosses the start of a segment."""

    def heads(seen, state):
        state = cell(kind, weights, linear(weights, "first", torch.tensor(seen).double()).tanh(), state)
        return linear(weights, "policy", state).log_softmax(0), linear(weights, "q", state), state

    # A vector environment spends a step of the segment on each reset, and a single one starts a new segment.
    segments, place = [], -1 if as_vector else 0
    for entry in log:
        if entry is None:
            state, place = torch.zeros(UNITS).double(), place + 1 if as_vector else 0
            continue
        if len(segments) <= place // STEPS if as_vector else place % STEPS == 0:
            segments.append([])
            state = state.detach()
        seen, action, reward, terminated, truncated, following = entry
        log_pi, q, state = heads(seen, state)
        next_log_pi, next_q, _ = heads(following, state)
        next_value = 0 if terminated else (next_log_pi.exp() @ next_q).item()
        segments[-1].append((log_pi, q, action, reward, next_value, terminated or truncated))
        place += 1

    # The weights have not moved, so each importance ratio is 1, which no truncation reaches.
    loss, count = 0, 0
    for segment in segments[:SEGMENTS]:
        later = 0
        for log_pi, q, action, reward, next_value, over in reversed(segment):
            target = reward + DISCOUNT * (next_value + (0 if over else LAMBDA * later))
            later, value = target - q[action].item(), (log_pi.exp() @ q).item()
            loss += CRITIC * (target - q[action]) ** 2 + ENTROPY * log_pi.exp() @ log_pi
            loss -= (target - value) * log_pi[action]
            count += over
    assert count > 4 and len({len(segment) for segment in segments}) > 1
    return loss


@pytest.mark.parametrize("as_vector", [False, True])
@pytest.mark.parametrize("kind", [nn.GRU, nn.MinGRU])
def test_a_recurrent_updates_gradient_is_pytorchs(kind, as_vector):
    Logged.logs.clear()
    make = (lambda: gymnasium.vector.SyncVectorEnv([Logged])) if as_vector else Logged
    checkpoint = load_file(
        acerlab.train(make, network=Recurrent(kind), **SETTINGS).path / "seed-0/checkpoint.safetensors"
    )
    model = nn.Model(Recurrent(kind), 3)
    weights, found = (
        {name: t.to_numpy(own)[0] for name, own in model.parameters(t.asarray(checkpoint[array])).items()}
        for array in ("weights", "adam.first_moment")
    )
    weights = {name: torch.tensor(own).double().requires_grad_() for name, own in weights.items()}
    loss_of(kind, weights, max(Logged.logs.values(), key=len), as_vector).backward()
    ours, theirs = (
        np.concatenate([np.ravel(own) for own in each])
        for each in (found.values(), [own.grad for own in weights.values()])
    )
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    print(f"relative error {error:.1e}")
    assert error < 1e-5
