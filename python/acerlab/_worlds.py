"""A user's Gymnasium environment, as C++ plays it."""

import copy
from collections.abc import Callable
from typing import Any, SupportsFloat, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from acerlab import _arrays
from acerlab._spaces import Observations

Env: TypeAlias = gymnasium.Env[Any, Any]
Environment: TypeAlias = str | Env | Callable[[], Env]
# The cells, the mask (empty if there is none), the reward, and whether it terminated, was truncated and succeeded.
StepResult: TypeAlias = tuple[NDArray[np.float32], NDArray[np.bool_], float, bool, bool, bool]

USUAL_HORIZON = 10_000
NO_MASK = np.zeros(0, np.bool_)


def _refuse_running_statistics(env: Env) -> None:
    """Each copy would gather its own, so a policy would be tested on other inputs than it was trained on."""
    while isinstance(env, gymnasium.Wrapper):
        if getattr(env, "update_running_mean", False):
            raise ValueError(
                f"{type(env).__name__} is still gathering statistics, which the copies of the environment cannot "
                "share; play it until they settle, and then set its update_running_mean to False"
            )
        env = env.env


def _made(environment: Environment) -> Env:
    if isinstance(environment, str):
        try:
            return gymnasium.make(environment)
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
    if isinstance(environment, gymnasium.Env):
        _refuse_running_statistics(environment)
        return copy.deepcopy(environment)
    made = environment() if callable(environment) else environment
    if not isinstance(made, gymnasium.Env):
        raise TypeError(f"the environment cannot be {made!r}; give a Gymnasium id or Env, or a function that makes one")
    return made


def _values(space: Discrete[Any]) -> range:
    return range(int(space.start), int(space.start + space.n))


class World:
    """A new copy of the environment, whose actions are numbered from 0."""

    def __init__(self, environment: Environment) -> None:
        self.env = env = _made(environment)
        if not isinstance(env.action_space, Discrete):
            raise ValueError(f"the action space cannot be {env.action_space}; give a Discrete one")
        self.actions = _values(env.action_space)
        if isinstance(env.observation_space, Discrete):
            self.observations = Observations(states=_values(env.observation_space))
        elif isinstance(env.observation_space, Box):
            self.observations = Observations(env.observation_space.shape)
        else:
            raise ValueError(
                f"the observation space cannot be {env.observation_space}; give a Box or a Discrete one, "
                "as gymnasium.wrappers.FlattenObservation does"
            )
        self.name = env.spec.id if env.spec else type(env.unwrapped).__name__
        self.horizon = (env.spec and env.spec.max_episode_steps) or USUAL_HORIZON
        self._masks = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None

    def mask(self, info: dict[str, Any]) -> NDArray[np.bool_]:
        mask = self._masks() if self._masks else info.get("action_mask")
        return NO_MASK if mask is None else _arrays.bools("the mask", mask).ravel()

    def reset(self, seed: int) -> StepResult:
        observation, info = self.env.reset(seed=seed)
        return self._result(observation, 0, False, False, info)

    def step(self, action: int) -> StepResult:
        return self._result(*self.env.step(self.actions[action]))

    def close(self) -> None:
        self.env.close()

    def _result(
        self, observation: Any, reward: SupportsFloat, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> StepResult:
        cells = self.observations.rows(observation).ravel()
        return cells, self.mask(info), float(reward), bool(terminated), bool(truncated), bool(info.get("is_success"))
