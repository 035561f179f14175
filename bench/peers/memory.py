"""Trains acerlab with `memory="gru"` and sb3-contrib's RecurrentPPO on tasks that need memory, each on one core.

    PYTHONPATH=build/python:examples python bench/peers/memory.py [TASK ...] [--steps N]

The score is the last greedy policy's mean return over 100 episodes. Testing is not timed.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import gymnasium
import numpy as np
import popgym.envs
import torch
from memory_tasks import TMaze, cart_pole_without_velocities
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.env_util import make_vec_env

import acerlab

Make: TypeAlias = Callable[[], gymnasium.Env[Any, Any]]
# A policy takes an observation and its state, which is None at first, and returns an action and the next state.
Policy: TypeAlias = Callable[[Any, Any], tuple[Any, Any]]

OWN: dict[str, Make] = {"CartPoleWithoutVelocities": cart_pole_without_velocities, "TMaze": TMaze}
POPGYM = ["RepeatPreviousEasy", "CountRecallEasy", "NoisyPositionOnlyCartPoleEasy"]
PPO: dict[str, Any] = {
    "n_steps": 64,
    "batch_size": 256,
    "n_epochs": 4,
    "learning_rate": 0.003,
    "gae_lambda": 0.7,
    "policy_kwargs": {"lstm_hidden_size": 64, "net_arch": [64]},
}
PPO_ENVIRONMENTS, EPISODES = 16, 100


def train_acerlab(make: Make, steps: int | None, seed: int) -> Policy:
    with tempfile.TemporaryDirectory() as folder:
        run = acerlab.train(make, memory="gru", steps=steps, seed=seed, eval_every=10**9, out=folder, progress=False)
        policy = acerlab.load(run)
    return lambda seen, state: policy.predict(seen, state=policy.initial_state() if state is None else state)


def train_ppo(make: Make, steps: int | None, seed: int) -> Policy:
    envs = make_vec_env(make, PPO_ENVIRONMENTS, seed, wrapper_class=gymnasium.wrappers.FlattenObservation)
    model = RecurrentPPO("MlpLstmPolicy", envs, seed=seed, device="cpu", **PPO)
    space = make().observation_space
    model.learn(steps)
    return lambda seen, state: model.predict(gymnasium.spaces.flatten(space, seen), state, deterministic=True)


def score_of(policy: Policy, make: Make) -> float:
    env, total = make(), 0.0
    for episode in range(EPISODES):
        seen, state, over = env.reset(seed=10**6 + episode)[0], None, False
        while not over:
            action, state = policy(seen, state)
            seen, reward, terminated, truncated, _ = env.step(int(action))
            total += float(reward)
            over = terminated or truncated
    return total / EPISODES


def main() -> None:
    learners = {"acerlab": train_acerlab, "ppo": train_ppo}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=POPGYM, metavar="TASK", help=f"of POPGym, or {' or '.join(OWN)}")
    parser.add_argument("--steps", type=int, default=100_000, help="0 gives acerlab its default budget")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--learners", nargs="+", choices=learners, default=list(learners))
    flags = parser.parse_args()
    torch.set_num_threads(1)
    print("| Task | Learner | Score of each seed | Median seconds |\n|---|---|---|---|")
    for task in flags.tasks:
        make = OWN.get(task) or getattr(popgym.envs, task)
        for learner in flags.learners:
            scores, seconds = [], []
            for seed in flags.seeds:
                start = time.perf_counter()
                policy = learners[learner](make, flags.steps or None, seed)
                seconds.append(time.perf_counter() - start)
                scores.append(f"{score_of(policy, make):.2f}")
            print(f"| {task} | {learner} | {', '.join(scores)} | {np.median(seconds):.0f} |", flush=True)


if __name__ == "__main__":
    main()
