"""A user's Gymnasium environment, as C++ plays it."""

import copy
import math
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, SupportsFloat, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from numpy.typing import NDArray

from acerlab import _arrays
from acerlab._spaces import Actions, Observations

Env: TypeAlias = gymnasium.Env[Any, Any]
VectorEnv: TypeAlias = gymnasium.vector.VectorEnv[Any, Any, Any]
Environment: TypeAlias = str | Env | VectorEnv | Callable[[], Env | VectorEnv]
# The cells, the mask (empty if there is none), the reward, and whether it terminated, was truncated and succeeded.
StepResult: TypeAlias = tuple[NDArray[np.float32], list[bool], float, bool, bool, bool]

USUAL_HORIZON = 10_000
NO_MASK = np.zeros(0, np.bool_)


def _refuse_running_statistics(env: Env | VectorEnv) -> None:
    """Each copy would gather its own, so a policy would be tested on other inputs than it was trained on."""
    while isinstance(env, gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
        if getattr(env, "update_running_mean", False):
            raise ValueError(
                f"{type(env).__name__} is still gathering statistics, which the copies of the environment cannot "
                "share; play it until they settle, and then set its update_running_mean to False"
            )
        env = env.env


def _made(environment: Environment) -> Env | VectorEnv:
    if isinstance(environment, str):
        try:
            return gymnasium.make(environment)
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
    if isinstance(environment, gymnasium.Env | gymnasium.vector.VectorEnv):
        _refuse_running_statistics(environment)
        if isinstance(environment.unwrapped, AsyncVectorEnv):
            raise ValueError("an AsyncVectorEnv cannot be copied; give a function that makes one")
        return copy.deepcopy(environment)
    made = environment() if callable(environment) else environment
    if not isinstance(made, gymnasium.Env | gymnasium.vector.VectorEnv):
        raise TypeError(f"the environment cannot be {made!r}; give a Gymnasium id or Env, or a function that makes one")
    return made


def _actions_of(space: gymnasium.Space[Any]) -> Actions:
    if isinstance(space, Discrete):
        return Actions((), (range(int(space.start), int(space.start + space.n)),))
    if isinstance(space, MultiBinary):
        return Actions(space.shape, (range(2),) * math.prod(space.shape))
    if isinstance(space, MultiDiscrete):
        return Actions(space.shape, tuple(map(range, space.start.ravel(), (space.start + space.nvec).ravel())))
    raise ValueError(f"the action space cannot be {space}; give a Discrete one, a MultiDiscrete or a MultiBinary")


def _observations_of(space: gymnasium.Space[Any]) -> Observations:
    if isinstance(space, Discrete):
        return Observations(states=range(int(space.start), int(space.start + space.n)))
    if isinstance(space, Box):
        return Observations(space.shape)
    raise ValueError(
        f"the observation space cannot be {space}; give a Box or a Discrete one, "
        "as gymnasium.wrappers.FlattenObservation does"
    )


class _Copy:
    """A new copy of an environment. Its summary actions are numbered from 0."""

    def __init__(self, env: Env | VectorEnv, observations: gymnasium.Space[Any], actions: gymnasium.Space[Any]) -> None:
        self.close = env.close
        self.actions = _actions_of(actions)
        self.observations = _observations_of(observations)
        self.name = env.spec.id if env.spec else type(env.unwrapped).__name__
        self.horizon = (env.spec and env.spec.max_episode_steps) or USUAL_HORIZON
        self._type = actions.dtype
        self._masks: Callable[[], Any] | None = None

    def mask(self, info: dict[str, Any]) -> NDArray[np.bool_]:
        mask = self._masks() if self._masks else info.get("action_mask")
        if mask is not None and self.actions.shape:
            raise ValueError("an action of several parts takes no mask; leave it out")
        return NO_MASK if mask is None else _arrays.bools("the mask", mask)


class World(_Copy):
    def __init__(self, env: Env) -> None:
        super().__init__(env, env.observation_space, env.action_space)
        self.env = env
        self._masks = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None

    def reset(self, seed: int) -> StepResult:
        observation, info = self.env.reset(seed=seed)
        return self._result(observation, 0, False, False, info)

    def step(self, summary: int, payload: int) -> StepResult:
        actions = self.actions
        action = actions.joined(summary, payload).astype(self._type) if actions.shape else actions.parts[0][summary]
        return self._result(*self.env.step(action))

    def _result(
        self, observation: Any, reward: SupportsFloat, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> StepResult:
        cells, mask = self.observations.rows(observation).ravel(), self.mask(info).ravel().tolist()
        return cells, mask, float(reward), bool(terminated), bool(truncated), bool(info.get("is_success"))


class VectorWorld(_Copy):
    """Its results are those of a World, each with an entry a row."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs, envs.single_observation_space, envs.single_action_space)
        if envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP) != AutoresetMode.NEXT_STEP:
            raise ValueError("a vector environment must reset on the step after an end; give autoreset_mode NEXT_STEP")
        self.envs = envs
        self._masks = getattr(envs, "action_masks", None)
        inner = envs.unwrapped
        if isinstance(inner, SyncVectorEnv | AsyncVectorEnv) and all(inner.call("has_wrapper_attr", "action_masks")):
            self._masks = partial(inner.call, "action_masks")

    def reset(self, seed: int) -> tuple[Any, ...]:
        observations, infos = self.envs.reset(seed=seed)
        never = np.zeros(self.envs.num_envs, np.bool_)
        return self._results(observations, never, never, never, infos)

    def step(self, summaries: list[int], payloads: list[int]) -> tuple[Any, ...]:
        return self._results(*self.envs.step(self.actions.joined(summaries, payloads).astype(self._type)))

    def _results(
        self, observations: Any, rewards: Any, terminated: Any, truncated: Any, infos: dict[str, Any]
    ) -> tuple[Any, ...]:
        success = infos.get("is_success", np.zeros(self.envs.num_envs))
        flags = (np.asarray(each, np.bool_).tolist() for each in (terminated, truncated, success))
        return (
            self.observations.rows(observations),
            self.mask(infos).tolist(),
            np.asarray(rewards, float).tolist(),
            *flags,
        )


def open_world(environment: Environment) -> World | VectorWorld:
    env = _made(environment)
    return World(env) if isinstance(env, gymnasium.Env) else VectorWorld(env)


class Source:
    """An environment's spaces, as rl::Spaces has them. Calling it opens a copy."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        with closing(self()) as sample:
            self.name = sample.name
            self.cells = sample.observations.cells()
            self.max_cells = 1 if sample.observations.states else len(self.cells)
            self.summary_actions = sample.actions.summary_actions
            self.payload_slots = sample.actions.payload_slots
            self.horizon = min(sample.horizon, 2**31 - 1)
            self.width = sample.envs.num_envs if isinstance(sample, VectorWorld) else 0

    def __call__(self) -> World | VectorWorld:
        return open_world(self._environment)
