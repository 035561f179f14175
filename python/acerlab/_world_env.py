"""A world (docs/worlds.md) as a Gymnasium environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from gymnasium.utils import EzPickle
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays, _core
from acerlab._settings import PathLike, keywords_named, path_text, values_of

KEYWORDS = keywords_named("world", "constants", "check_world")


class WorldEnv(EzPickle, gymnasium.Env[NDArray[np.float32], Any]):
    """Plays one episode at a time. After `reset(seed=S)` it plays, in order, those of `evaluate(..., seed=S)`.

    An action is an integer, or in a world with switches an array of that integer and then each switch.

    Args:
        header: The world's header, which is compiled unless it is in the cache.
        constants: Values for the world's constants.
        check_world: Whether to check every step, as `--check-world` does.

    Attributes:
        constants: The value of every constant.
    """

    def __init__(
        self, header: PathLike, constants: Mapping[str, float] | None = None, check_world: bool = False
    ) -> None:
        header = Path(path_text("the header", header)).absolute()
        EzPickle.__init__(self, header, constants, check_world)
        given = {"world": header, "constants": constants, "check_world": check_world}
        self._episode = world = _core.WorldEpisode(values_of("WorldEnv", given, KEYWORDS))
        self.constants = world.constants
        largest = float(np.finfo(np.float32).max)
        self.observation_space = Box(-largest, largest, tuple(world.shape), np.float32)
        self._sizes = np.array([world.actions] + [2] * world.switches)
        self.action_space = MultiDiscrete(self._sizes) if world.switches else Discrete(world.actions)
        self._episodes: tuple[int, int] | None = None  # the seed, and the number of its latest episode
        self._mask = np.ones(world.actions, np.bool_)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._episodes is None:
            self._episodes = int(self.np_random.integers(2**63)) if seed is None else seed % 2**64, -1
        self._episodes = self._episodes[0], self._episodes[1] + 1
        self._running = True
        return self._observe(*self._episode.reset(*self._episodes)[:2]), {}

    def step(self, action: ArrayLike) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Plays an allowed action. The last step's info contains `is_success`."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset first")
        parts = _arrays.integers("the action", action).ravel()
        if parts.shape != self._sizes.shape or np.any((parts < 0) | (parts >= self._sizes)):
            raise ValueError(f"the action cannot be {action!r}; give one of {self.action_space}")
        choice, *switches = parts.tolist()
        if not self._mask[choice]:
            raise ValueError(f"the world has forbidden action {choice}; give one that action_masks() allows")
        bits = sum(bit << place for place, bit in enumerate(switches))
        observation, mask, reward, terminated, truncated, success = self._episode.step(choice, bits)
        self._running = not (terminated or truncated)
        info = {} if self._running else {"is_success": success}
        return self._observe(observation, mask), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns whether each of the `kActions` is allowed in the current step."""
        return self._mask.copy()

    def _observe(self, observation: bytes, mask: bytes) -> NDArray[np.float32]:
        self._mask = np.frombuffer(mask, np.float32) > 0
        return np.frombuffer(observation, np.float32).reshape(self._episode.shape).copy()
