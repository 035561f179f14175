"""acerlab.load, and the policy that it gives."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays, _core
from acerlab._settings import TASK, PathLike, Setting, keywords_of, path_text, some, values_of, whole_number
from acerlab._spaces import Actions, Observations, numbers_of

T = TypeVar("T", bound=np.generic)
OF_CHAT = keywords_of(_core.chat_options())
TABLE = TASK.keys() & OF_CHAT


class Policy:
    """One seed's greedy policy, on the CPU. `load` makes it, and nothing that happens to its run afterwards changes it.

    Attributes:
        path: The file that it was read from. That of "general" is in the memory of this process.
        seed: The seed that trained it.
        best: Whether it is that of the best snapshot, and not of the last.
        cells: The name of each number that it observes.
        summary_actions: Their names.
        payload_slots: The slots that a master action may state. Bit i of a payload stands for slot i.
    """

    def __init__(self, run: PathLike, seed: int | None = None, *, best: bool = False, **task: Setting) -> None:
        values = values_of(
            "load", {"seed": seed, "best": best, **task}, some("seed") | TASK | {"best": OF_CHAT["best"]}
        )
        self.best = best
        self._saved = _core.LoadedPolicy(path_text("the run", run), values)
        self._run = str(self._saved.run)
        self._task = {name: value for name, value in task.items() if value is not None}
        if "domain" in self._task:  # by absolute paths, since the working directory may change
            domains = self._saved.domains
            self._task["domain"] = domains if len(domains) > 1 else domains[0]
        self.seed = self._saved.seed
        self.path = self._saved.path.absolute()
        self.cells = self._saved.cells
        self.summary_actions = self._saved.summary_actions
        self.payload_slots = self._saved.payload_slots
        self._observations = Observations.of_cells(self.cells)
        self._actions = Actions.of_names(self.summary_actions, self.payload_slots)
        self._start = (numbers_of("action", self.summary_actions) or range(1)).start

    def predict(self, observation: ArrayLike, mask: ArrayLike | None = None) -> Any:
        """The likeliest allowed action, numbered as the Gymnasium environment numbers it.

        Args:
            observation: As the environment gives it, or a batch of those along a first axis.
            mask: Whether each action is allowed, or each summary action; with a batch, a row each. By default all are.

        Returns:
            An int, or an array for an action of several parts; for a batch an array of those.
        """
        actions = self._ask(self._saved.predict, observation, mask)
        actions = self._actions.numbered(actions) if self._actions else actions
        return actions if actions.ndim > 0 else int(actions)

    # These three take the arguments of `predict`. Actions are numbered from 0, as `acerlab.gym` numbers master actions.

    def probabilities(self, observation: ArrayLike, mask: ArrayLike | None = None) -> NDArray[np.float64]:
        """π: [actions], or [batch, actions]. A policy that has only Q gives its best action 1."""
        return self._ask(self._saved.probabilities, observation, mask)

    def q(self, observation: ArrayLike, mask: ArrayLike | None = None) -> NDArray[np.float64]:
        """Each action's discounted return, in units of reward. NaN where it is masked, or the learner has no Q."""
        return self._ask(self._saved.q, observation, mask) / self._saved.reward_scale

    def value(self, observation: ArrayLike, mask: ArrayLike | None = None) -> NDArray[np.float64]:
        """V, in units of reward: a number, or [batch]. NaN if the learner has no critic."""
        return self._ask(self._saved.value, observation, mask) / self._saved.reward_scale

    def _ask(self, ask: Callable[..., NDArray[T]], observation: ArrayLike, mask: ArrayLike | None) -> NDArray[T]:
        try:
            rows = self._observations.rows(observation)
        except ValueError as error:
            error.add_note(f"The task, such as its domain and belief, is in {self._run}/config.toml")
            raise
        masks = np.zeros((*rows.shape[:-1], 0), np.bool_) if mask is None else _arrays.bools("the mask", mask)
        if masks.ndim != rows.ndim or masks.shape[:-1] != rows.shape[:-1] or (mask is not None and not masks.shape[-1]):
            raise ValueError(f"the mask has the shape {masks.shape}; give a row of actions for each observation")
        answers = ask(np.atleast_2d(rows), np.atleast_2d(masks))
        return answers if rows.ndim == 2 else answers[0, ...]

    def action(self, number: int) -> Any:
        """The action, as `predict` would give it, of an entry of `probabilities` or `q`."""
        number = whole_number("the number", number, 0, self._saved.firsts[-1] - 1)
        return self._actions.numbered(number) if self._actions else number

    def action_name(self, action: int) -> str:
        """Such as `request_area` or `inform{area, phone}`."""
        last = self._start + self._saved.firsts[-1] - 1
        return self._saved.action_name(whole_number("the action", action, self._start, last) - self._start)

    def _task_beside(self, given: Mapping[str, object]) -> dict[str, Setting]:
        """What `load` was told of the task. Another table does not take the choices for this one."""
        other_table = given.get("domain") is not None
        return {name: value for name, value in self._task.items() if not (other_table and name in TABLE)}

    def __repr__(self) -> str:
        task = "".join(f", {name}={value!r}" for name, value in self._task.items())
        return f"acerlab.load({self._run!r}, seed={self.seed}{', best=True' * self.best}{task})"


def load(run: PathLike, seed: int | None = None, *, best: bool = False, **task: Setting) -> Policy:
    """The policy of `seed` in a run's folder, or "general"; by default that of its first seed that a mean would cover.

    Args:
        run: The folder.
        seed: Whose policy.
        best: Whether to take that of its best snapshot, and not of its last.
        **task: Settings of the task, such as `domain`. The policy then has that task's cells and actions.

    Raises:
        ValueError: There is no such run or seed, the file is damaged, or the policy does not fit the task.
    """
    return Policy(run, seed, best=best, **task)
