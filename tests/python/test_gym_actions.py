"""Actions of many parts, vector environments, and sweeps of Gymnasium runs."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import acerlab
from support import command


class Switches(gymnasium.Env[Any, Any]):
    """Twenty switches must each be set against a lamp, in a fixed shuffled order. A step pays only their total."""

    observation_space, action_space = Box(-1, 1, (21,)), MultiBinary(20)
    WIRING = np.random.default_rng(0).permutation(20)

    def show(self):
        self.lamps = self.np_random.choice([-1, 1], 20).astype(np.float32)
        return np.append(self.lamps, np.float32(1 - self.steps / 5))  # and the time that is left

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.show(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        right = action == (self.lamps[self.WIRING] < 0)
        self.steps += 1
        return self.show(), right.mean() * 2 - 1, self.steps == 5, False, {}


class Dials(gymnasium.Env[Any, Any]):
    """Shows which of three settings of its dials it wants."""

    observation_space, action_space = Discrete(3), MultiDiscrete([3, 5, 2], start=[-1, 10, 0])
    WANTED = np.array([[-1, 14, 1], [1, 10, 0], [0, 12, 1]])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = int(self.np_random.integers(3))
        return self.shown, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 0, float((action == self.WANTED[self.shown]).sum()), True, False, {}


class Countdown(gymnasium.Env[Any, Any]):
    """Shows the steps that are left, each of which pays 1. At 0 it ends one way or the other."""

    observation_space, action_space = Discrete(4), Discrete(1)

    def __init__(self, terminates):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = int(self.np_random.integers(1, 4))
        return self.left, {}

    def step(self, action):
        self.left -= 1
        over = self.left == 0
        # A truncated episode ends in a state that it could have gone on from.
        return self.left or 3, 1, over and self.terminates, over and not self.terminates, {}


def test_twenty_binary_actions_are_learned():
    run = acerlab.train(Switches, segments=5000, progress=False)
    assert acerlab.evaluate(run, Switches, episodes=100).reward > 4.8  # 98% of the switches; chance is 0
    assert acerlab.load(run).predict(np.ones((7, 21))).shape == (7, 20)


@pytest.mark.parametrize("environment", [Dials, lambda: SyncVectorEnv([Dials] * 4)])
def test_each_part_of_a_multidiscrete_action_is_learned(environment):
    policy = acerlab.load(acerlab.train(environment, segments=2000, progress=False))
    assert np.array_equal(policy.predict([0, 1, 2]), Dials.WANTED)
    assert np.array_equal(policy.action(policy.probabilities(1).argmax()), Dials.WANTED[1])
    acerlab.export_onnx(policy, "dials.onnx")
    given = {"observation": np.eye(3, dtype=np.float32), "mask": np.ones((3, 5), bool)}
    assert np.array_equal(onnxruntime.InferenceSession("dials.onnx").run(["action"], given)[0], Dials.WANTED)


def test_a_test_refuses_other_actions():
    other = Dials()
    other.action_space = MultiDiscrete([5, 3, 2])
    with pytest.raises(ValueError, match="other actions than MultiDiscrete"):
        acerlab.evaluate(acerlab.train(Dials, segments=1, progress=False), other)


def test_a_wide_vector_environment_learns_with_the_defaults():
    envs = gymnasium.make_vec("CartPole-v1", num_envs=256)
    run = acerlab.train(envs, segments=12800, eval_every=2560, progress=False)
    assert run.reward[-2:].min() > 100 and run.diagnostics["critic_loss"].max() < 10


@pytest.mark.parametrize(("terminates", "values"), [(True, [1, 1.5, 1.75]), (False, [2, 2, 2])])
def test_a_vector_environment_steps_as_a_batch_and_no_value_crosses_a_reset(terminates, values):
    batches = []

    class Counted(gymnasium.vector.VectorWrapper):
        def step(self, actions):
            batches.append(len(actions))
            return self.env.step(actions)

    envs = Counted(SyncVectorEnv([lambda: Countdown(terminates)] * 8))
    run = acerlab.train(envs, segments=1600, segment_steps=4, discount=0.5, progress=False)
    assert set(batches) == {8} and 1 <= run.reward[-1, 0] == run.turns[-1, 0] <= 3
    assert acerlab.load(run).value([1, 2, 3]) == pytest.approx(values, abs=0.03)


def test_what_a_vector_environment_cannot_do_is_refused():
    with pytest.raises(ValueError, match="NEXT_STEP"):
        acerlab.train(SyncVectorEnv([Dials] * 2, autoreset_mode=AutoresetMode.SAME_STEP))
    with pytest.raises(ValueError, match="plays 3 segments at once"):
        acerlab.train(SyncVectorEnv([Dials] * 3), segments_per_step=2)


def test_a_study_of_two_tasks_is_swept_and_reported():
    Path("study.toml").write_text(
        "seeds = 2\nsegments = 20\neval_every = 10\neval_episodes = 2\n"
        '[grid]\ngymnasium = ["CartPole-v1", "FrozenLake-v1"]\n'
    )
    folder = acerlab.sweep("study.toml", progress=False)
    alone = acerlab.train("CartPole-v1", segments=20, eval_every=10, eval_episodes=2, seed=1, progress=False)
    policies = [path.read_bytes() for path in folder.rglob("policy.safetensors")]
    assert len(set(policies)) == 4 and acerlab.load(alone).path.read_bytes() in policies
    assert command("report", folder, "--out", "page").returncode == 0
    assert "FrozenLake-v1" in next(Path("page").glob("*.html")).read_text("utf-8")
