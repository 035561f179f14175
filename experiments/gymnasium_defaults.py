"""Searches for the hyperparameters of the `gymnasium` preset, on tasks that docs/gymnasium.md does not report.

Each trial mutates a few settings of one of the best trials so far, and trains on every task for a few seconds. The
script needs the package mujoco.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import DiscretizeAction

import acerlab

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class Maze(gymnasium.Env[Any, Any]):
    """A grid world in which one move in three is random. Only the goal gives reward, and a pit ends the episode."""

    PLAN = "S....", ".##o.", "...#.", "o....", "..o.G"
    observation_space, action_space = Discrete(25), Discrete(4)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.row = self.col = 0
        return 0, {}

    def step(self, action: int) -> Step:
        way = action if self.np_random.random() > 1 / 3 else self.np_random.integers(4)
        row, col = self.row + (way == 0) - (way == 1), self.col + (way == 2) - (way == 3)
        if 0 <= row < 5 and 0 <= col < 5 and self.PLAN[row][col] != "#":
            self.row, self.col = int(row), int(col)
        here = self.PLAN[self.row][self.col]
        return 5 * self.row + self.col, float(here == "G"), here in "oG", False, {}


class Dock(gymnasium.Env[Any, Any]):
    """Thrusters steer a drifting craft. It earns 50 for coming to rest at the origin, and loses 50 for straying."""

    observation_space, action_space = Box(-np.inf, np.inf, (4,)), Discrete(5)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        x, y, dx, dy = self.np_random.uniform(-1, 1, 4).tolist()
        self.place, self.speed = complex(x, y), complex(dx, dy) / 2
        return np.array([x, y, dx / 2, dy / 2], np.float32), {}

    def step(self, action: int) -> Step:
        before = abs(self.place) + abs(self.speed)
        self.speed += 0.03 * (0, 1, -1, 1j, -1j)[action]
        self.place += 0.03 * self.speed
        now = abs(self.place) + abs(self.speed)
        end = 50 if now < 0.12 else -50 if abs(self.place) > 2 else 0
        seen = np.array([self.place.real, self.place.imag, self.speed.real, self.speed.imag], np.float32)
        return seen, 30 * (before - now) - 0.1 * (action > 0) + end, end != 0, False, {}


def made(name: str, steps: int | None = None, bins: int = 0) -> Callable[[], gymnasium.Env[Any, Any]]:
    def make() -> gymnasium.Env[Any, Any]:
        env = gymnasium.make(name, max_episode_steps=steps, disable_env_checker=True)
        return DiscretizeAction(env, bins) if bins else env

    return make


gymnasium.register("Maze-v0", lambda **_: Maze(), max_episode_steps=60)
gymnasium.register("Dock-v0", lambda **_: Dock(), max_episode_steps=400)
# Each task has its constructor, and the returns that are normalised to 0 and to 1.
TASKS = {
    "maze": (made("Maze-v0"), 0, 0.85),
    "dock": (made("Dock-v0"), -60, 70),
    "pendulum": (made("Pendulum-v1", bins=5), -1200, -200),
    "taxi": (made("Taxi-v4", 100), -100, 8),
    "pole": (made("InvertedPendulum-v5", 300, bins=7), 10, 300),
}
CHOICES: dict[str, list[Any]] = {
    "hidden": [[32, 32], [64, 64], [128, 64]],
    "weight_deviation": [0.05, 0.1, 0.2, 0.3],
    "segment_steps": [5, 10, 20, 40],
    "batch_segments": [8, 16, 32],
    "updates": [1, 2, 4],
    "replay_segments": [1000, 3000, 10000],
    "learning_rate": [0.0005, 0.001, 0.002, 0.004],
    "trace_lambda": [0.7, 0.85, 0.95, 1],
    "truncation": [0.01, 0.3, 1, 5],
    "entropy_weight": [0.003, 0.01, 0.03, 0.1],
    "critic_weight": [0.5, 2, 8],
    "trust_region": ["off", "state"],
    "epsilon_start": [0, 0.3, 1],
}


def score(task: str, settings: dict[str, Any], seed: int, seconds: float) -> float:
    """Returns the mean normalised return of the periodic tests in the last two thirds of the training time."""
    make, low, high = TASKS[task]
    start, marks = time.process_time(), []

    def goes_on(snapshot: acerlab.Snapshot) -> bool:
        spent = time.process_time() - start
        if spent > seconds / 3:
            marks.append(float(np.clip((snapshot.reward[0] - low) / (high - low), 0, 1)))
        return spent < seconds

    with tempfile.TemporaryDirectory() as out:
        every = {
            "eval_every": 6000 // settings["segment_steps"],
            "epsilon_segments": 20000 // settings["segment_steps"],
        }
        acerlab.train(make, **settings, **every, eval_episodes=4, seed=seed, callback=goes_on, progress=False, out=out)
    return statistics.fmean(marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=56)
    parser.add_argument("--seconds", type=float, default=3, help="for each task of a trial [3]")
    flags = parser.parse_args()
    rng = random.Random(0)
    trials: list[tuple[float, dict[str, Any]]] = []
    for trial in range(flags.trials):
        ranked = sorted(trials, key=lambda one: -one[0])
        parent = (
            rng.choice(ranked[:4])[1]
            if trials
            else {name: values[(len(values) - 1) // 2] for name, values in CHOICES.items()}
        )
        settings = parent | {name: rng.choice(CHOICES[name]) for name in rng.sample(list(CHOICES), min(trial, 4))}
        marks = {task: round(score(task, settings, 1000 + trial, flags.seconds), 2) for task in TASKS}
        trials.append((statistics.fmean(marks.values()), settings))
        print(json.dumps({"score": round(trials[-1][0], 3), **marks, **settings}), flush=True)


if __name__ == "__main__":
    main()
