"""Two tasks that cannot be solved without memory. Running this file trains a policy on each."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

import acerlab

Observation = NDArray[np.float32]


def cart_pole_without_velocities() -> gymnasium.Env[Observation, Any]:
    env = gymnasium.make("CartPole-v1")
    bounds = np.array([4.8, 0.42], np.float32)
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen[::2], Box(-bounds, bounds))


class TMaze(gymnasium.Env[Observation, Any]):
    """A corridor that runs east to a junction, where the agent must turn to the side that only its first cell showed.

    The actions are north, east, south and west. The right turn earns 4, and the wrong one or a step into a wall
    costs 0.1 (Bakker 2002).
    """

    observation_space = Box(0, 1, (3,))
    action_space = Discrete(4)

    def __init__(self, corridor: int = 30) -> None:
        self.corridor = corridor

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.place, self.steps, self.goal = 0, 0, 2 * int(self.np_random.integers(2))
        return self.seen(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.place == self.corridor and action in (0, 2):
            return self.seen(), 4 if action == self.goal else -0.1, True, False, {"is_success": action == self.goal}
        before, self.steps = self.place, self.steps + 1
        self.place = min(max(before + (0, 1, 0, -1)[action], 0), self.corridor)
        return self.seen(), -0.1 * (self.place == before), False, self.steps == 1000, {"is_success": False}

    def seen(self) -> Observation:
        sign = (1, 1, 0) if self.goal == 0 else (0, 1, 1)
        return np.array(sign if self.place == 0 else (0, 1, 0) if self.place == self.corridor else (1, 0, 1), "f")


if __name__ == "__main__":
    for task in (cart_pole_without_velocities, TMaze):
        print(acerlab.evaluate(acerlab.train(task, memory="gru"), task))
