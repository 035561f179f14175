"""Measures how long acerlab's defaults and Stable-Baselines3's PPO take to solve Gymnasium tasks on one core.

    python bench/peers/control.py [TASK ...]

A task is solved once the greedy policy's mean return over 100 episodes reaches a target. Testing is not timed.
"""

import argparse
import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import acerlab

SCORES = {"CartPole-v1": 475, "Acrobot-v1": -100, "FrozenLake-v1": 0.65, "LunarLander-v3": 200}
# PPO's tuned hyperparameters from RL Baselines3 Zoo 2.9, which leaves FrozenLake at the library's defaults.
ZOO: dict[str, dict[str, Any]] = {
    "CartPole-v1": {
        "envs": 8,
        "steps": 100_000,
        "n_steps": 32,
        "batch_size": 256,
        "gae_lambda": 0.8,
        "gamma": 0.98,
        "n_epochs": 20,
        "learning_rate": lambda left: 0.001 * left,
        "clip_range": lambda left: 0.2 * left,
    },
    "Acrobot-v1": {"envs": 16, "normalise": True, "n_steps": 256, "gae_lambda": 0.94, "n_epochs": 4},
    "FrozenLake-v1": {},
    "LunarLander-v3": {
        "envs": 16,
        "n_steps": 1024,
        "gae_lambda": 0.98,
        "gamma": 0.999,
        "n_epochs": 4,
        "ent_coef": 0.01,
    },
}
EPISODES = 100


class Race:
    """Tracks an algorithm's training time, and whether it has reached the target score."""

    def __init__(self, task: str) -> None:
        self.task = task
        self.reached = False
        self.seconds = 0.0
        self._since = time.perf_counter()

    def test(self, act: Callable[[Any], Any]) -> None:
        """Tests the policy with the clock stopped, and gives up once the mean is three standard errors too low."""
        self.seconds += time.perf_counter() - self._since
        env, score = gymnasium.make(self.task), SCORES[self.task]
        returns: list[float] = []
        while len(returns) < EPISODES:
            observation, _ = env.reset(seed=10**6 + len(returns))
            returns.append(0)
            over = False
            while not over:
                observation, reward, terminated, truncated, _ = env.step(int(act(observation)))
                returns[-1] += float(reward)
                over = terminated or truncated
            if (
                len(returns) >= 8
                and statistics.fmean(returns) + 3 * statistics.stdev(returns) / len(returns) ** 0.5 < score
            ):
                break
        self.reached = statistics.fmean(returns) >= score
        self._since = time.perf_counter()


def race_acerlab(task: str, seed: int) -> Race:
    race = Race(task)
    with tempfile.TemporaryDirectory() as folder:

        def goes_on(_: acerlab.Snapshot) -> bool:
            race.test(acerlab.load(folder).predict)
            return not race.reached

        acerlab.train(task, seed=seed, out=folder, callback=goes_on, progress=False)
    return race


def race_ppo(task: str, seed: int) -> Race:
    race = Race(task)
    settings = dict(ZOO[task])
    steps = settings.pop("steps", 1_000_000)
    envs = make_vec_env(task, settings.pop("envs", 1), seed=seed)
    scaled = VecNormalize(envs) if settings.pop("normalise", False) else None
    model = PPO("MlpPolicy", scaled or envs, seed=seed, device="cpu", **settings)

    class Tester(BaseCallback):  # type: ignore[misc]
        """Tests the policy after an update once the step count has grown by both 5% and 2,000."""

        due = 2000.0

        def _on_rollout_start(self) -> None:
            if self.num_timesteps >= self.due:
                self.due = max(1.05 * self.num_timesteps, self.num_timesteps + 2000)
                race.test(
                    lambda seen: model.predict(scaled.normalize_obs(seen) if scaled else seen, deterministic=True)[0]
                )

        def _on_step(self) -> bool:
            return not race.reached

    model.learn(steps, Tester())
    return race


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=list(SCORES), metavar="TASK")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--learners", nargs="+", choices=["acerlab", "ppo"], default=["acerlab", "ppo"])
    flags = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    PPO("MlpPolicy", "CartPole-v1").learn(1)  # warm up, so that the first measurement excludes PyTorch's start-up
    print("| Task | Score | Learner | Seconds of each seed | Median |\n|---|---|---|---|---|")
    for learner in flags.learners:
        for task in flags.tasks:
            races = [(race_ppo if learner == "ppo" else race_acerlab)(task, seed) for seed in range(flags.seeds)]
            each = ", ".join(f"{race.seconds:.1f}" if race.reached else f"not in {race.seconds:.0f}" for race in races)
            median = statistics.median(race.seconds if race.reached else math.inf for race in races)
            print(f"| {task} | {SCORES[task]} | {learner} | {each} | {median:.1f} |", flush=True)


if __name__ == "__main__":
    main()
