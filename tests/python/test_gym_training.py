"""Our learners on Gymnasium environments."""

import os
import re
import signal
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Discrete
from safetensors.numpy import load_file

import acerlab
from support import Shows, command, files

SMALL: dict[str, Any] = {"progress": False, "hidden": 16, "weight_deviation": 0.3, "batch_segments": 8}


class Echo(gymnasium.Env[Any, Any]):
    """Shows a number from 5 to 7. Saying it less 6 earns 1, and a mask forbids one of the wrong answers."""

    observation_space = Discrete(3, start=5)
    action_space = Discrete(3, start=-1)
    unclosed: ClassVar[set[int]] = set()

    def show(self) -> tuple[int, dict[str, Any]]:
        self.shown = int(self.np_random.integers(5, 8))
        self.allowed = np.arange(3) != self.shown % 3
        return self.shown, {"action_mask": self.allowed.astype(np.int8)}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.unclosed.add(id(self))
        self.steps = 0
        return self.show()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        assert self.allowed[action + 1]
        right = action == self.shown - 6
        self.steps += 1
        shown, info = self.show()
        return shown, float(right), self.steps == 5, False, info | {"is_success": right}

    def close(self) -> None:
        self.unclosed.discard(id(self))


class Steady(gymnasium.Env[Any, Any]):
    """One state and one action. Every step earns 1, and gives what `change` makes of that."""

    observation_space = Box(0, 1, (2, 2))
    action_space = Discrete(1)

    def __init__(self, **change: Any) -> None:
        self.result = {
            "seen": np.ones((2, 2)),
            "reward": 1,
            "terminated": False,
            "truncated": False,
            "info": {},
        } | change

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return np.ones((2, 2)), {}

    def step(self, action: int) -> Any:
        return tuple(self.result.values())


@pytest.mark.parametrize("algo", ["acer", "acer-composed"])
def test_a_learner_masters_a_masked_task_whose_numbers_start_anywhere(algo: str) -> None:
    run = acerlab.train(
        Echo, **SMALL, algo=algo, segments=600, segment_steps=3, discount=0.1, reward_scale=1, learning_rate=0.01
    )
    assert (run.success[-1, 0], run.reward[-1, 0], run.turns[-1, 0]) == (1, 5, 5)
    policy = acerlab.load(run)
    masks = np.arange(3) != np.array([[5], [6], [7]]) % 3
    assert policy.predict([5, 6, 7], masks).tolist() == [-1, 0, 1]
    assert acerlab.evaluate(policy, Echo(), episodes=7) == acerlab.evaluate(run, Echo) == (1, 5, 5)
    assert not Echo.unclosed

    acerlab.export_onnx(run, "policy.onnx")
    inputs = {"observation": np.eye(3, dtype=np.float32), "mask": masks}
    assert onnxruntime.InferenceSession("policy.onnx").run(None, inputs)[0].tolist() == [-1, 0, 1]


@pytest.mark.parametrize(("ending", "value"), [({"terminated": True}, 1), ({"truncated": True}, 4), ({}, 4)])
def test_q_counts_what_follows_a_truncation_or_a_segment_but_not_a_terminal_step(
    ending: dict[str, bool], value: float
) -> None:
    settings: dict[str, Any] = SMALL | {
        "segments": 800,
        "segment_steps": 2,
        "eval_every": 800,
        "eval_episodes": 1,
        "learning_rate": 0.01,
    }
    policy = acerlab.load(acerlab.train(Steady(**ending), **settings, discount=0.75, reward_scale=1))
    weights = load_file(policy.path)
    hidden = np.maximum(weights["trunk.0.weight"].sum(1) + weights["trunk.0.bias"], 0)
    assert weights["q.weight"] @ hidden + weights["q.bias"] == pytest.approx([value], abs=0.01)
    assert policy.predict(np.ones((2, 2))) == 0 and policy.predict(np.ones((3, 2, 2))).shape == (3,)


def test_a_run_repeats_to_the_same_bits_whatever_the_threads() -> None:
    first = acerlab.train("CartPole-v1", **SMALL, segments=30, segments_per_step=2, seeds=2, segment_steps=7)
    assert first.path == Path("runs/CartPole-v1-1").absolute()
    again = acerlab.train(gymnasium.make("CartPole-v1"), config=first.path / "config.toml", threads=2, progress=False)
    assert files(first.path / "seed-1") == files(again.path / "seed-1") != files(first.path / "seed-0")
    for arguments in (["eval"], ["chat"], ["train", "--resume"]):
        finished = command(*arguments, first.path)
        assert finished.returncode == 2 and "is for a run on a Gymnasium environment" in finished.stderr


def test_ctrl_c_within_the_environment_leaves_a_run_to_resume() -> None:
    signals = [signal.SIGINT]

    def interrupt(reward: Any) -> Any:
        if signals:
            signal.raise_signal(signals.pop())
        return reward

    def make() -> gymnasium.Env[Any, Any]:
        return gymnasium.wrappers.TransformReward(gymnasium.make("CartPole-v1"), interrupt)

    with pytest.raises(KeyboardInterrupt):
        acerlab.train(make, **SMALL, segments=20, out="run")
    with pytest.raises(ValueError, match="the environment differs"):
        acerlab.train("MountainCar-v0", resume="run")
    assert acerlab.train(make, resume="run", progress=False).dialogues.tolist() == [20]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"seen": np.ones(3)}, ValueError, "the shape (3,); give (2, 2)"),
        ({"seen": np.ones((2, 2, 2))}, ValueError, "an observation of 8 numbers, not 4"),
        ({"seen": np.full((2, 2), np.nan)}, ValueError, "an observation that is not finite"),
        ({"seen": None}, TypeError, "give real numbers"),
        ({"reward": 1e300}, ValueError, "a reward that is not finite"),
        ({"info": {"action_mask": [0]}}, ValueError, "a mask that allows no action"),
        ({"info": {"action_mask": [1, 1]}}, ValueError, "a mask of 2 actions, not 1"),
        ({"info": None}, AttributeError, "NoneType"),
    ],
)
def test_a_faulty_step_is_raised_from_any_thread(change: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=re.escape(words)):
        acerlab.train(Steady(**change), **SMALL, seeds=3, threads=3)


@pytest.mark.parametrize(
    ("environment", "settings", "error", "words"),
    [
        ("Pendulum-v1", {}, ValueError, "give a Discrete one"),
        (Shows(gymnasium.spaces.Text(3)), {}, ValueError, "or a Dict or a Tuple of those"),
        ("Nowhere-v0", {}, ValueError, "Nowhere"),
        (3, {}, TypeError, "the environment cannot be 3"),
        ("CartPole-v1", {"env": 3}, ValueError, "--env is for a run on dialogues"),
        ("CartPole-v1", {"segments": 0}, ValueError, "segments cannot be '0'"),
        ("CartPole-v1", {"segments": 5, "dialogues": 5}, TypeError, "are one setting"),
    ],
)
def test_what_cannot_be_trained_on_is_refused(
    environment: Any, settings: dict[str, Any], error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=re.escape(words)):
        acerlab.train(environment, **settings)
    assert not os.listdir()


def test_a_run_starts_only_from_one_of_its_own_kind() -> None:
    pole, talk = (acerlab.train(*task, stop_after=0, progress=False) for task in (["CartPole-v1"], []))
    assert acerlab.train("CartPole-v1", init_from=pole, stop_after=0, progress=False).path.exists()
    with pytest.raises(ValueError, match="give one on dialogues"):
        acerlab.train(init_from=pole)
    with pytest.raises(ValueError, match="give one on a Gymnasium environment"):
        acerlab.train("CartPole-v1", init_from=talk)


def test_a_wrapper_keeps_its_statistics_in_every_copy_or_is_refused() -> None:
    seen = []

    class Spy(gymnasium.ObservationWrapper[Any, Any, Any]):
        def observation(self, observation: Any) -> Any:
            seen.append(self.get_wrapper_attr("obs_rms").mean.copy())
            return observation

    normalised = gymnasium.wrappers.NormalizeObservation(gymnasium.make("CartPole-v1"))
    normalised.reset(seed=0)
    with pytest.raises(ValueError, match="set its update_running_mean to False"):
        acerlab.train(Spy(normalised), segments=2, **SMALL)
    normalised.update_running_mean = False
    acerlab.train(Spy(normalised), segments=2, **SMALL)
    assert seen and normalised.obs_rms.mean.any() and (np.array(seen) == normalised.obs_rms.mean).all()


def test_a_run_has_a_report() -> None:
    acerlab.train("CartPole-v1", segments=4, eval_every=2, out="run", **SMALL)
    assert command("report", "run", "--out", "page").returncode == 0
    assert "CartPole-v1" in next(Path("page").glob("*.html")).read_text("utf-8")
