"""Plays test episodes on a single or vector Gymnasium environment."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, TypeAlias

import numpy as np
from gymnasium.vector.utils import iterate
from numpy.typing import NDArray

from acerlab._copies import Environment, require_independent
from acerlab._gymnasium import VectorWorld, World, horizon_of, open_world
from acerlab._policy import Policy

Act: TypeAlias = Callable[[Any, NDArray[np.bool_]], Any]
# An episode's success flag, return and length.
Episode: TypeAlias = tuple[bool, float, int]


def play(policy: Policy | Act, environment: Environment, seeds: range) -> Iterator[Episode]:
    with closing(open_world(environment)) as world:
        require_independent(world.env)
        if isinstance(policy, Policy) and policy._actions and policy._actions != world.actions:
            raise ValueError(f"the policy was trained on other actions than {world.action_space}")
        everything, horizon = np.ones(len(world.actions.summary_actions), np.bool_), horizon_of(world.env)

        def player() -> Act:
            """Returns a function that plays one episode."""
            state = policy.initial_state() if isinstance(policy, Policy) else None

            def act(observation: Any, mask: NDArray[np.bool_]) -> Any:
                nonlocal state
                allowed = mask if mask.size else everything
                action, state = (
                    policy.predict(observation, allowed, state)
                    if isinstance(policy, Policy)
                    else (policy(observation, allowed), None)
                )
                return np.asarray(action, world.action_space.dtype) if world.actions.shape else action

            return act

        if isinstance(world, World):
            yield from (_one(world, player(), seed, horizon) for seed in seeds)
        else:
            for first in seeds[:: world.env.num_envs]:
                players = [player() for _ in range(min(world.env.num_envs, seeds.stop - first))]
                yield from _side_by_side(world, players, first, horizon)


def _one(world: World, act: Act, seed: int, horizon: int) -> Episode:
    observation, info = world.env.reset(seed=seed)
    total, turns, over = 0.0, 0, False
    while not over and turns < horizon:
        observation, reward, terminated, truncated, info = world.env.step(act(observation, world.mask(info)))
        total, turns, over = total + float(reward), turns + 1, terminated or truncated
    return bool(info.get("is_success")), total, turns


def _side_by_side(world: VectorWorld, players: list[Act], seed: int, horizon: int) -> list[Episode]:
    """Plays one episode in each sub-environment that has a player. Idle ones are given any allowed action."""
    observations, infos = world.env.reset(seed=seed)
    episodes: list[Episode] = [(False, 0.0, 0)] * len(players)
    running = set(range(len(players)))
    for turn in range(1, horizon + 1):
        each = list(iterate(world.env.observation_space, observations))
        actions = [
            players[row](each[row], mask)
            if row in running
            else world.actions.joined(mask.argmax() if mask.size else 0, 0)
            for row, mask in enumerate(world.masks(infos))
        ]
        observations, rewards, terminated, truncated, infos = world.env.step(
            np.array(actions, world.action_space.dtype)
        )
        success = world.entries(infos, "is_success")
        for row in running:
            episodes[row] = bool(success[row]), episodes[row][1] + float(rewards[row]), turn
        running = {row for row in running if not (terminated[row] or truncated[row])}
        if not running:
            break
    return episodes
