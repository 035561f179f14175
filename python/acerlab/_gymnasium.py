"""Adapts a Gymnasium environment for python/gymnasium.h. _spaces.py explains cells, summary actions and payloads."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any, SupportsFloat, TypeAlias, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorActionWrapper
from gymnasium.wrappers import StickyAction, TimeLimit
from numpy.typing import NDArray

from acerlab import _arrays
from acerlab._arguments import arguments_of
from acerlab._copies import Env, Environment, VectorEnv, is_standard, layers_of, made, require_independent, rows_of
from acerlab._spaces import Actions, Key, Observations, Part

# The observation, the action mask (empty if there is none), the reward, terminated, truncated and success.
StepResult: TypeAlias = tuple[NDArray[np.float32], list[bool], float, bool, bool, bool]

DEFAULT_HORIZON = 10_000
MOST_VALUES = 1 << 20
NO_MASK = np.zeros(0, np.bool_)


def _limited(count: int, what: str) -> int:
    if count > MOST_VALUES:
        raise ValueError(
            f"{what} has {count:,} values, and the network a weight for each; give at most {MOST_VALUES:,}"
        )
    return count


def _range(start: Any, count: Any, what: str) -> range:
    """Builds the range from Python ints, since its end may overflow the space's own dtype."""
    return range(int(start), int(start) + _limited(int(count), what))


def _actions_of(space: gymnasium.Space[Any]) -> Actions:
    if isinstance(space, Discrete):
        return Actions((), (_range(space.start, space.n, "the action"),))
    if isinstance(space, MultiBinary):
        return Actions(space.shape, (range(2),) * _limited(math.prod(space.shape), "the action"))
    if isinstance(space, MultiDiscrete):
        parts = zip(space.start.ravel(), space.nvec.ravel(), strict=True)
        return Actions(space.shape, tuple(_range(*part, "a part of the action") for part in parts))
    raise ValueError(f"the action space cannot be {space}; give a Discrete one, a MultiDiscrete or a MultiBinary")


def _arrays_in(space: gymnasium.Space[Any], path: tuple[Key, ...] = ()) -> Iterator[tuple[Part, gymnasium.Space[Any]]]:
    what = "the observation"
    if isinstance(space, Dict | Tuple) and len(space) > 0:
        for key, inner in space.spaces.items() if isinstance(space, Dict) else enumerate(space.spaces):
            if not isinstance(key, str) and not (type(key) is int and key >= 0):
                raise ValueError(f"the observation space has the key {key!r}; give its parts text for names")
            yield from _arrays_in(inner, (*path, key))
    elif isinstance(space, Discrete):
        yield Part(path, (), (_range(space.start, space.n, what),)), space
    elif isinstance(space, MultiDiscrete):
        yield (
            Part(path, space.shape, tuple(map(partial(_range, what=what), space.start.ravel(), space.nvec.ravel()))),
            space,
        )
    elif isinstance(space, Box | MultiBinary):
        yield Part(path, space.shape), space
    else:
        raise ValueError(
            f"the observation space cannot be {space}; give a Box, a Discrete, a MultiDiscrete or a MultiBinary one, "
            "or a Dict or a Tuple of those"
        )


def _observations_of(space: gymnasium.Space[Any]) -> Observations:
    parts = tuple(part for part, _ in _arrays_in(space))
    _limited(sum(part.size for part in parts), "the observation")
    return Observations(parts)


def _bounds_of(space: gymnasium.Space[Any]) -> list[list[float]]:
    """Returns the lowest and the highest value of each cell."""
    each = [
        np.reshape([own.low, own.high], (2, -1)) if isinstance(own, Box) else np.repeat([[0], [1]], part.size, 1)
        for part, own in _arrays_in(space)
    ]
    return cast(list[list[float]], np.concatenate(each, 1, dtype=float).tolist())


def horizon_of(env: Env | VectorEnv) -> int:
    """Returns the step limit. Sub-environments come first, as a vector's spec only has the registered limit."""
    if limits := [horizon_of(row) for row in rows_of(env)]:
        return max(limits)
    if limits := [layer._max_episode_steps for layer in layers_of(env) if isinstance(layer, TimeLimit)]:
        return min(limits)
    limit = env.spec and env.spec.kwargs.get("max_episode_steps", env.spec.max_episode_steps)
    return int(limit) if limit and limit > 0 else DEFAULT_HORIZON


def _sets_masks(layer: Any) -> bool:
    """Returns whether the layer has `action_masks()`, or a method that names the info key "action_mask"."""
    methods = [method for kind in type(layer).__mro__ for method in vars(kind).values() if inspect.isfunction(method)]
    constants = [constant for method in methods for constant in method.__code__.co_consts]
    return hasattr(layer, "action_masks") or (
        not is_standard(layer) and any("action_mask" in repr(constant) for constant in constants)
    )


def _why_masks_fail(env: Env | VectorEnv) -> str | None:
    """Explains why a wrapper would send the environment a forbidden action, or returns None if none would."""
    layers = [layer for each in (env, *rows_of(env)) for layer in layers_of(each)]
    if any(isinstance(layer, StickyAction) and layer.repeat_action_probability > 0 for layer in layers):
        return "StickyAction repeats an action that the next mask may forbid; leave out the wrapper or the masks"
    for layer in layers:
        if _sets_masks(layer):
            return None
        if isinstance(layer, gymnasium.ActionWrapper | VectorActionWrapper) and not isinstance(layer, StickyAction):
            return (
                f"{type(layer).__name__} changes the actions, and the mask is of those beneath it; "
                "give a wrapper outside it an action_masks() for the new actions"
            )
    return None


def _own_masks(env: Env | VectorEnv) -> Callable[[], Any] | None:
    return next((layer.action_masks for layer in layers_of(env) if hasattr(layer, "action_masks")), None)


class _Copy:
    """The base of World and VectorWorld, which each wrap one copy of an environment and number its actions from 0."""

    def __init__(self, env: Env | VectorEnv, observations: gymnasium.Space[Any], actions: gymnasium.Space[Any]) -> None:
        self.close = env.close
        self.observation_space, self.action_space = observations, actions
        self.actions = _actions_of(actions)
        self.observations = _observations_of(observations)
        self._masks = _own_masks(env)
        self._why_masks_fail = cache(partial(_why_masks_fail, env))

    def _checked(self, mask: Any) -> NDArray[np.bool_]:
        if mask is None:
            return NO_MASK
        if self.actions.shape:
            raise ValueError("an action of several parts takes no mask; leave it out")
        if cause := self._why_masks_fail():
            raise ValueError(cause)
        return _arrays.bools("the mask", mask).ravel()


class World(_Copy):
    def __init__(self, env: Env) -> None:
        super().__init__(env, env.observation_space, env.action_space)
        self.env = env

    def mask(self, info: dict[str, Any]) -> NDArray[np.bool_]:
        return self._checked(self._masks() if self._masks else info.get("action_mask"))

    def reset(self, seed: int) -> StepResult:
        observation, info = self.env.reset(seed=seed)
        return self._result(observation, 0, False, False, info)

    def step(self, summary: int, payload: int) -> StepResult:
        actions, dtype = self.actions, self.action_space.dtype
        action = actions.joined(summary, payload).astype(dtype) if actions.shape else actions.parts[0][summary]
        return self._result(*self.env.step(action))

    def _result(
        self, observation: Any, reward: SupportsFloat, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> StepResult:
        cells, mask = self.observations.rows(observation).ravel(), self.mask(info).tolist()
        return cells, mask, float(reward), bool(terminated), bool(truncated), bool(info.get("is_success"))


class VectorWorld(_Copy):
    """Wraps a vector environment. Its results have the fields of StepResult, with one entry per sub-environment."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs, envs.single_observation_space, envs.single_action_space)
        if envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP) != AutoresetMode.NEXT_STEP:
            raise ValueError("a vector environment must reset on the step after an end; give autoreset_mode NEXT_STEP")
        self.env = envs
        inner = envs.unwrapped
        if not self._masks and isinstance(inner, SyncVectorEnv | AsyncVectorEnv):
            has_masks = inner.call("has_wrapper_attr", "action_masks")
            if any(has_masks) and not all(has_masks):
                raise ValueError("only some rows of the vector environment have action_masks(); give it to them all")
            self._masks = partial(inner.call, "action_masks") if any(has_masks) else None

    def entries(self, infos: Any, key: str) -> Sequence[Any]:
        """Returns each sub-environment's info[key], or None. Under DictInfoToList, `infos` is a list of dicts."""
        if not isinstance(infos, dict):
            return [info.get(key) for info in infos]
        if key not in infos:
            return [None] * self.env.num_envs
        present = infos.get(f"_{key}", [True] * self.env.num_envs)
        return [entry if is_there else None for entry, is_there in zip(infos[key], present, strict=True)]

    def masks(self, infos: Any) -> list[NDArray[np.bool_]]:
        masks = self._masks() if self._masks else self.entries(infos, "action_mask")
        if len(masks) != self.env.num_envs:
            raise ValueError(
                f"the environment gave {len(masks)} masks; give one for each of its {self.env.num_envs} rows"
            )
        return [self._checked(mask) for mask in masks]

    def reset(self, seed: int) -> tuple[Any, ...]:
        observations, infos = self.env.reset(seed=seed)
        never = np.zeros(self.env.num_envs, np.bool_)
        return self._results(observations, never, never, never, infos)

    def step(self, summaries: list[int], payloads: list[int]) -> tuple[Any, ...]:
        return self._results(*self.env.step(self.actions.joined(summaries, payloads).astype(self.action_space.dtype)))

    def _results(self, observations: Any, rewards: Any, terminated: Any, truncated: Any, infos: Any) -> tuple[Any, ...]:
        return (
            self.observations.rows(observations),
            [mask.tolist() for mask in self.masks(infos)],
            np.asarray(rewards, float).tolist(),
            *(np.asarray(flags, np.bool_).tolist() for flags in (terminated, truncated)),
            list(map(bool, self.entries(infos, "is_success"))),
        )


def open_world(environment: Environment) -> World | VectorWorld:
    env = made(environment)
    return World(env) if isinstance(env, gymnasium.Env) else VectorWorld(env)


class Source:
    """Holds the spaces, bounds and arguments that rl::HostEnvironment needs. A call opens a new environment copy."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        with closing(self()) as sample, closing(self()) as other:
            env = sample.env
            require_independent(env, other.env)
            self.name = env.spec.id if env.spec else type(env.unwrapped).__name__
            self.cells = sample.observations.cells()
            self.max_cells = sample.observations.most_nonzero
            self.summary_actions = sample.actions.summary_actions
            self.payload_slots = sample.actions.payload_slots
            self.horizon = min(horizon_of(env), 2**31 - 1)
            self.width = sample.env.num_envs if isinstance(sample, VectorWorld) else 0
            self.lows, self.highs = _bounds_of(sample.observation_space)
            # A copy of a used environment differs from a fresh one until it is reset.
            for world in (sample, other):
                world.env.reset(seed=0)
            self.arguments = arguments_of(env, other.env)

    def __call__(self) -> World | VectorWorld:
        return open_world(self._environment)
