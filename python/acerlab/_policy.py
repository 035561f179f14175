"""Implements acerlab.load and Policy. docs/glossary.md defines run, task, snapshot, summary action and payload."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays, _core
from acerlab._settings import TASK, PathLike, Setting, keywords_named, keywords_of, path_text, values_of, whole_number
from acerlab._spaces import Actions, Observations, numbers_of

T = TypeVar("T", bound=np.generic)
CHAT_KEYWORDS = keywords_of(_core.chat_options())
TABLE = TASK.keys() & CHAT_KEYWORDS


class Policy:
    """One seed's greedy policy, on the CPU, as returned by `load`. Later changes to the run's folder do not affect it.

    Attributes:
        path: The file that it was read from. For the bundled policy "general", this is an in-memory file.
        seed: The seed that trained it.
        best: Whether it comes from the seed's best snapshot rather than its last.
        cells: The name of each entry of an observation.
        summary_actions: The name of each summary action.
        payload_slots: The slots that an inform action may state. Bit i of a payload stands for slot i.
        state_size: How many numbers it remembers from turn to turn, which is 0 if it has no memory.
    """

    def __init__(self, run: PathLike, seed: int | None = None, *, best: bool = False, **task: Setting) -> None:
        values = values_of(
            "load",
            {"seed": seed, "best": best, **task},
            keywords_named("seed") | TASK | {"best": CHAT_KEYWORDS["best"]},
        )
        self.best = best
        self._saved = _core.LoadedPolicy(path_text("the run", run), values)
        self._run = str(self._saved.run)
        self._task = {name: value for name, value in task.items() if value is not None}
        if "domain" in self._task:  # keep absolute paths, since the working directory may change
            domains = self._saved.domains
            self._task["domain"] = domains if len(domains) > 1 else domains[0]
        self.seed = self._saved.seed
        self.path = self._saved.path.absolute()
        self.cells = self._saved.cells
        self.summary_actions = self._saved.summary_actions
        self.payload_slots = self._saved.payload_slots
        self.state_size = self._saved.state_size
        self._observations = Observations.of_cells(self.cells)
        self._actions = Actions.of_names(self.summary_actions, self.payload_slots)
        self._start = (numbers_of("action", self.summary_actions) or range(1)).start

    def initial_state(self, batch: int | None = None) -> NDArray[np.float32]:
        """Returns the `state` of an episode's first turn, which is zeros, or that many rows of it."""
        return np.zeros(self.state_size if batch is None else (batch, self.state_size), np.float32)

    def predict(self, observation: Any, mask: ArrayLike | None = None, state: ArrayLike | None = None) -> Any:
        """Returns the most likely allowed action, numbered as the Gymnasium environment numbers it.

        Args:
            observation: One observation as the environment returns it, or a batch stacked along the first axis.
            mask: Which actions, or which summary actions, are allowed; one row per observation. By default all are.
            state: What the policy remembers of each episode, at first `initial_state()`. One with memory needs this.

        Returns:
            An int, or an array for a MultiDiscrete or MultiBinary space. A batch adds a leading axis. If `state` is
            given, a pair of that action and the state for the next turn.
        """
        actions = self._ask(self._saved.predict, observation, mask, state)
        actions = self._actions.numbered(actions) if self._actions else actions
        action = actions if actions.ndim > 0 else int(actions)
        return action if state is None else (action, self._ask(self._saved.next_states, observation, mask, state))

    # The next three methods take the arguments of `predict`. They index actions from 0, as `acerlab.gym` does.

    def probabilities(
        self, observation: Any, mask: ArrayLike | None = None, state: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Returns π as [actions] or [batch, actions]. A policy with only a Q head gives its best action 1."""
        return self._ask(self._saved.probabilities, observation, mask, state)

    def q(self, observation: Any, mask: ArrayLike | None = None, state: ArrayLike | None = None) -> NDArray[np.float64]:
        """Returns each action's Q value in unscaled reward: NaN if it is masked, or if the algorithm has no Q."""
        return self._ask(self._saved.q, observation, mask, state) / self._saved.reward_scale

    def value(
        self, observation: Any, mask: ArrayLike | None = None, state: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Returns V in unscaled reward, as a scalar or [batch]. It is NaN if the algorithm has no critic."""
        return self._ask(self._saved.value, observation, mask, state) / self._saved.reward_scale

    def _ask(
        self, ask: Callable[..., NDArray[T]], observation: Any, mask: ArrayLike | None, state: ArrayLike | None
    ) -> NDArray[T]:
        try:
            rows = self._observations.rows(observation)
        except ValueError as error:
            error.add_note(f"The task, such as its domain and belief, is in {self._run}/config.toml")
            raise
        masks = np.zeros((*rows.shape[:-1], 0), np.bool_) if mask is None else _arrays.bools("the mask", mask)
        if masks.ndim != rows.ndim or masks.shape[:-1] != rows.shape[:-1] or (mask is not None and not masks.shape[-1]):
            raise ValueError(f"the mask has the shape {masks.shape}; give a row of actions for each observation")
        if state is None and self.state_size > 0:
            raise ValueError("this policy has memory; give it a state, which at an episode's start is initial_state()")
        shape = (*rows.shape[:-1], self.state_size)
        states = np.zeros(shape, np.float32) if state is None else _arrays.floats("the state", state)
        if states.shape != shape:
            raise ValueError(f"the state has the shape {states.shape}; give {shape}")
        answers = ask(np.atleast_2d(rows), np.atleast_2d(masks), np.atleast_2d(states))
        return answers if rows.ndim == 2 else answers[0, ...]

    def action(self, number: int) -> Any:
        """Converts an index into `probabilities` or `q` to an action in the form that `predict` returns."""
        number = whole_number("the number", number, 0, self._saved.firsts[-1] - 1)
        return self._actions.numbered(number) if self._actions else number

    def action_name(self, action: int) -> str:
        """Returns the action's name, such as `request_area` or `inform{area, phone}`."""
        last = self._start + self._saved.firsts[-1] - 1
        return self._saved.action_name(whole_number("the action", action, self._start, last) - self._start)

    def _task_defaults(self, given: Mapping[str, object]) -> dict[str, Setting]:
        """Returns the task settings passed to `load`, less those about the table if `given` names another domain."""
        other_table = given.get("domain") is not None
        return {name: value for name, value in self._task.items() if not (other_table and name in TABLE)}

    def __repr__(self) -> str:
        task = "".join(f", {name}={value!r}" for name, value in self._task.items())
        return f"acerlab.load({self._run!r}, seed={self.seed}{', best=True' * self.best}{task})"


def load(run: PathLike, seed: int | None = None, *, best: bool = False, **task: Setting) -> Policy:
    """Loads one seed's policy from a run.

    Args:
        run: The run's folder, or "general" for the bundled policy.
        seed: The seed to load. The default is the first that has not diverged or trained less than the others.
        best: Whether to load the seed's best snapshot rather than its last.
        **task: Settings of the task, such as `domain`. The policy then takes that task's observations and actions.

    Raises:
        ValueError: There is no such run or seed, the file is damaged, or the policy does not fit the task.
    """
    return Policy(run, seed, best=best, **task)
