"""What a loss sees of time, its own parameters and heads, and its choice of data."""

import csv
import subprocess
import sys

import gymnasium
import numpy as np
import ppo
import pqn
import pytest
from gymnasium.spaces import Box, Discrete

import acerlab
from acerlab import nn
from acerlab import tensor as t
from support import PACKAGES, QUICK, files, report, weights_of


class Clock(gymnasium.Env):
    """Shows its step, from 1 on, and earns as much. The fifth ends the episode."""

    observation_space = Box(0, 6, (1,))
    action_space = Discrete(2)

    def __init__(self, terminates=True):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        self.now = 1
        return np.float32([1]), {}

    def step(self, action):
        self.now += 1
        over = self.now == 6
        return np.float32([self.now]), self.now - 1.0, over and self.terminates, over and not self.terminates, {}


RAW = {"observation_shift": 0, "observation_scale": 1, "reward_scale": 1, "eval_episodes": 1, "progress": False}


@pytest.mark.parametrize("terminates", [True, False])
@pytest.mark.parametrize("as_vector", [True, False])
def test_a_loss_sees_what_follows_each_turn(terminates, as_vector):
    seen = []

    @t.learner
    def spy(batch):
        x = batch.observation
        fields = [batch.reward, batch.next_observation, batch.terminated, batch.scan(x, 1)]
        fields += [batch.scan(x, 0.5, forwards=True)]
        seen.append(t.to_numpy(t.concat(fields))[0])
        return batch.entropy.sum()

    def make():
        return gymnasium.vector.SyncVectorEnv([lambda: Clock(terminates)]) if as_vector else Clock(terminates)

    acerlab.train(make, algo="spy", segments=2, segment_steps=4 if as_vector else 3, no_graph=True, **RAW)
    last = [5, 0, 1] if terminates else [5, 6, 0]
    single = [[1, 2, 0, 6, 1], [2, 3, 0, 5, 2.5], [3, 4, 0, 3, 4.25], [4, 5, 0, 9, 4], [*last, 5, 7]]
    vector = [[1, 2, 0, 10, 1], [2, 3, 0, 9, 2.5], [3, 4, 0, 7, 4.25], [4, 5, 0, 4, 6.125], [*last, 5, 5]]
    vector += [[1, 2, 0, 3, 1], [2, 3, 0, 2, 2.5]]
    turns = [row for row in seen[-1].tolist() if row[0] > 0]
    assert sorted(turns) == sorted(vector if as_vector else single)


@t.learner(parameters={"level": 0, "pair": [1, 2]})
def tracker(batch, goal=3.0):
    level, pair = batch.parameters["level"], batch.parameters["pair"]
    batch.report(level=level, second=pair[..., 1], reward=batch.reward)
    return ((level - goal) ** 2 - batch.entropy).sum()


def test_own_parameters_are_trained_for_each_seed_reported_and_resumed():
    settings = RAW | {"algo": "tracker", "seeds": 2, "goal": [3, -1], "segments": 200, "eval_every": 50}
    settings["learning_rate"] = 0.05
    whole, part = acerlab.train(Clock, **settings), acerlab.train(Clock, **settings, stop_after=70)
    assert whole.diagnostics["level"][-1] == pytest.approx([3, -1], abs=0.01)
    assert whole.diagnostics["second"] == pytest.approx(2) and whole.diagnostics["reward"] == pytest.approx(3)
    with (whole.path / "reports.csv").open() as file:
        assert [*csv.DictReader(file)][-1] == {"dialogues": "200", "seed": "1", "name": "second", "mean": "2"}
    acerlab.train(Clock, resume=part, progress=False)
    assert files(part.path) == files(whole.path)


def test_an_auxiliary_head_learns_and_the_target_network_follows_it():
    class Predicting(nn.Module):
        def __init__(self):
            self.trunk, self.guess = nn.Linear(8), nn.Linear(1)

        def forward(self, x):
            return {"features": self.trunk(x), "reward": self.guess(self.trunk(x))}

    @t.learner(heads="policy+value")
    def predictor(batch):
        error, late = ((heads["reward"] - batch.reward) ** 2 for heads in (batch.heads, batch.average_heads))
        batch.report(error=error, late=late, values=t.abs(batch.value - batch.average_value))
        return error.sum()

    settings = {"segments": 600, "eval_every": 100, "learning_rate": 0.01, "reward_scale": 1, "progress": False}
    found = acerlab.train(Clock, algo="predictor", network=Predicting(), **settings).diagnostics
    assert found["error"][0] < found["late"][0] and found["late"][-1] < 0.01 < found["late"][0]
    assert found["values"][0] > 10 * found["values"][-1]


@pytest.mark.parametrize(("example", "steps"), [(ppo, 40_960), (pqn, 81_920)], ids=["ppo", "pqn"])
def test_the_examples_balance_the_pole(example, steps):
    run = acerlab.train("CartPole-v1", steps=steps, **example.SETTINGS, progress=False)
    assert run.reward.max() > 400


def test_the_last_step_of_a_schedule_learns_in_a_vector_environment_of_any_width():
    def make():
        return gymnasium.vector.SyncVectorEnv([Clock] * 3)

    runs = [
        acerlab.train(make, algo="ppo", schedule="linear", segments=24, learning_rate=rate, **RAW)
        for rate in (1e-30, 0.1)
    ]
    assert not np.allclose(*map(weights_of, runs))


def test_ppo_learns_dialogues_with_memory_and_the_command_tests_it():
    settings = {"memory": "gru", "hidden": 32, "dialogues": 1600, "eval_every": 1600, "learning_rate": 0.003}
    run = acerlab.train(algo="ppo", actions="summary", **settings, progress=False)
    assert report("eval", run.path)["success"] > 0.8


@pytest.mark.parametrize(
    "setting",
    [
        {"adam_beta1": 0.5},
        {"adam_beta2": 0.5},
        {"adam_epsilon": 0.1},
        {"adam_weight_decay": 1},
        {"max_gradient_norm": 0.01},
        {"schedule": "linear"},
        {"schedule": "cosine"},
    ],
    ids=str,
)
def test_each_setting_of_adam_counts(setting):
    assert not np.array_equal(*(weights_of(acerlab.train(**QUICK, dialogues=8, **own)) for own in ({}, setting)))


def test_a_run_grows_only_as_far_as_its_schedule():
    settings = QUICK | {"schedule": "linear", "epsilon_dialogues": 8}
    longer = acerlab.train(resume=acerlab.train(**settings, dialogues=8, schedule_length=12), dialogues=12)
    whole = acerlab.train(**settings, dialogues=12)
    assert np.array_equal(weights_of(longer), weights_of(whole))
    with pytest.raises(ValueError, match="the learning rate is 0 after 12 dialogues"):
        acerlab.train(resume=whole, dialogues=13)


def test_a_loss_may_have_a_weight_decay_of_its_own():
    @t.learner
    def penalised(batch, weight_decay=0.1):
        return weight_decay * (batch.weights**2).sum()

    weak, strong = (acerlab.train(**QUICK, algo="penalised", dialogues=3, weight_decay=each) for each in (0, 1))
    assert np.abs(weights_of(strong)).sum() < np.abs(weights_of(weak)).sum()


def test_a_script_with_a_loss_and_a_global_tensor_ends_in_silence():
    script = "from acerlab import tensor as t\nkept = t.asarray([1.0])\n@t.learner\ndef own(batch): return kept"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, env={"PYTHONPATH": str(PACKAGES)})
    assert (ended.returncode, ended.stderr) == (0, b"")
