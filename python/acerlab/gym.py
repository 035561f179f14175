"""The dialogue simulator and worlds as Gymnasium environments. Importing this registers `acerlab/Dialogue-v0`.

In a dialogue, an observation is the belief state. An action is an integer: the summary actions are numbered in order,
and with master actions an inform gets one number per payload (see docs/glossary.md). Each turn costs 1, and success
earns 20.
"""

from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays, _core
from acerlab._settings import TASK, Setting, values_of, whole_number
from acerlab._world_env import WorldEnv

__all__ = ["DialogueEnv", "DialogueVectorEnv", "WorldEnv"]

Beliefs: TypeAlias = NDArray[np.float32]
Bools: TypeAlias = NDArray[np.bool_]
Info: TypeAlias = dict[str, Any]

MOST_ENVS = 65_536


class _Simulator(EzPickle):
    """The base of both environments. Copying or pickling one creates a fresh environment with the same settings."""

    np_random: np.random.Generator

    def _open(self, count: int, render_mode: str | None, task: dict[str, Setting]) -> tuple[Box[Any], Discrete[Any]]:
        if render_mode is not None:
            raise TypeError(f"render_mode cannot be {render_mode!r}; dialogues are not rendered")
        self._dialogues = _core.Dialogues(values_of(type(self).__name__, task, TASK), count)
        self._seeded = False
        self.cells = self._dialogues.cells
        self._actions = self._dialogues.firsts[-1]
        return Box(0, 1, (len(self.cells),), np.float32), Discrete(self._actions)

    def _start(self, seed: int | None) -> Beliefs:
        if seed is not None or not self._seeded:
            self._dialogues.seed(int(self.np_random.integers(2**63)) if seed is None else seed % 2**64, False)
            self._seeded = True
        return self._dialogues.reset()

    def action_name(self, action: int) -> str:
        """Returns the action's name, such as `request_area` or `inform{area, phone}`."""
        return self._dialogues.action_name(whole_number("the action", action, 0, self._actions - 1))


class DialogueEnv(_Simulator, gymnasium.Env[Beliefs, Any]):
    """Plays one dialogue at a time. After `reset(seed=S)` it meets, in order, the users that seed S trains on.

    The limit of 25 turns is a rule of the task, so a dialogue terminates and is never truncated.

    Args:
        **task: The settings of the task, as for `acerlab.train`: `domain`, `env`, `actions` and so on.

    Attributes:
        cells: The name of each entry of an observation.
    """

    def __init__(self, render_mode: str | None = None, **task: Setting) -> None:
        EzPickle.__init__(self, **task)
        self.observation_space, self.action_space = self._open(1, render_mode, task)
        self._running = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Beliefs, Info]:
        super().reset(seed=seed)
        self._running = True
        return self._start(seed)[0], {}

    def step(self, action: ArrayLike) -> tuple[Beliefs, float, bool, bool, Info]:
        """Plays the action, even if the mask forbids it. The last step's info contains `is_success`."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("no dialogue is running; call reset first")
        beliefs, rewards, over, success = self._dialogues.step(_arrays.integers("the action", action).ravel())
        self._running = not over[0]
        info = {} if self._running else {"is_success": bool(success[0])}
        return beliefs[0], float(rewards[0]), not self._running, False, info

    def action_masks(self) -> Bools:
        """Returns whether each action is allowed in the current turn."""
        return self._dialogues.masks().reshape(-1)


class DialogueVectorEnv(_Simulator, VectorEnv[Beliefs, ArrayLike, NDArray[Any]]):
    """Steps `num_envs` dialogues in one call to C++. A finished dialogue is reset on the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **task: Setting) -> None:
        EzPickle.__init__(self, num_envs, **task)
        self.num_envs = whole_number("num_envs", num_envs, 1, MOST_ENVS)
        self.single_observation_space, self.single_action_space = self._open(self.num_envs, render_mode, task)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Beliefs, Info]:
        if options and "reset_mask" in options:
            raise ValueError("reset starts every row anew, so it takes no reset_mask")
        super().reset(seed=seed)
        return self._start(seed), {}

    def step(self, actions: ArrayLike) -> tuple[Beliefs, NDArray[np.float64], Bools, Bools, Info]:
        beliefs, rewards, over, success = self._dialogues.step(_arrays.integers("the actions", actions).ravel())
        return beliefs, rewards, over, np.zeros_like(over), {"is_success": success, "_is_success": over.copy()}

    def action_masks(self) -> Bools:
        """Returns whether each action is allowed, as [num_envs, actions]."""
        return self._dialogues.masks()


# Gymnasium's wrappers would hide `action_masks`, and the environment makes their checks itself.
gymnasium.register(
    "acerlab/Dialogue-v0",
    entry_point="acerlab.gym:DialogueEnv",
    vector_entry_point="acerlab.gym:DialogueVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
