"""Makes independent copies of a user's Gymnasium environment, so that training and tests never share one."""

import copy
import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, TypeAlias

import gymnasium
from gymnasium.utils import EzPickle
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorWrapper

Env: TypeAlias = gymnasium.Env[Any, Any]
VectorEnv: TypeAlias = gymnasium.vector.VectorEnv[Any, Any, Any]
Environment: TypeAlias = str | Env | VectorEnv | Callable[[], Env | VectorEnv]


def layers_of(env: Env | VectorEnv) -> list[Any]:
    """Returns the wrappers of `env` from the outermost inwards, followed by the unwrapped environment."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper | VectorWrapper):
        layers.append(layers[-1].env)
    return layers


def is_standard(layer: object) -> bool:
    """Returns whether a wrapper or environment is one of Gymnasium's own."""
    return type(layer).__module__.startswith("gymnasium.")


def rows_of(env: Env | VectorEnv) -> Iterator[Env]:
    """Yields the sub-environments of a vector environment. For those in other processes it builds local stand-ins."""
    inner = env.unwrapped
    if isinstance(inner, SyncVectorEnv):
        yield from inner.envs
    if isinstance(inner, AsyncVectorEnv):
        for make in inner.env_fns:
            with closing(make()) as row:
                yield row


def _cores_of(env: Env | VectorEnv) -> list[Any]:
    """Returns the unwrapped environments in this process that hold the state of `env`."""
    inner = env.unwrapped
    return [row.unwrapped for row in inner.envs] if isinstance(inner, SyncVectorEnv) else [inner]


def _copied(env: Env | VectorEnv) -> Env | VectorEnv:
    """Deep-copies `env`. Copying an EzPickle only reruns its constructor, so its attributes are copied one by one."""
    memo: dict[int, Any] = {}
    for core in _cores_of(env):
        if isinstance(core, EzPickle):
            fresh = copy.deepcopy(core, memo)
            for name, value in vars(core).items():
                known = set(memo)
                try:
                    vars(fresh)[name] = copy.deepcopy(value, memo)
                except (TypeError, pickle.PicklingError):
                    # The attribute is the state of a native simulator, which the next reset rebuilds.
                    for half_copied in memo.keys() - known:
                        del memo[half_copied]
    return copy.deepcopy(env, memo)


def made(environment: Environment) -> Env | VectorEnv:
    if isinstance(environment, str):
        try:
            return gymnasium.make(environment)
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
    if isinstance(environment, gymnasium.Env | gymnasium.vector.VectorEnv):
        if isinstance(environment.unwrapped, AsyncVectorEnv):
            raise ValueError("an AsyncVectorEnv cannot be copied; give a function that makes one")
        return _copied(environment)
    env = environment() if callable(environment) else environment
    if not isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv):
        raise TypeError(f"the environment cannot be {env!r}; give a Gymnasium id or Env, or a function that makes one")
    return env


def require_independent(*copies: Env | VectorEnv) -> None:
    """Raises ValueError if the copies share an environment, or if a wrapper still updates running statistics."""
    cores = [core for env in copies for core in _cores_of(env)]
    if len(set(map(id, cores))) < len(cores):
        raise ValueError(
            f"one {type(cores[0]).__name__} was given for several copies of the environment, whose episodes would "
            "then run into each other; give a function that makes a new one on each call"
        )
    for env in (copies[0], *rows_of(copies[0])):
        for layer in layers_of(env):
            if getattr(layer, "update_running_mean", False):
                raise ValueError(
                    f"{type(layer).__name__} is still gathering statistics, which the copies of the environment cannot "
                    "share; play it until they settle, and then set its update_running_mean to False"
                )
