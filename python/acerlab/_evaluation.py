"""Implements acerlab.evaluate. docs/glossary.md defines run, task and snapshot."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from acerlab import _arrays, _core
from acerlab._policy import Policy, load
from acerlab._settings import (
    LAST_SEED,
    TASK,
    Keyword,
    Kind,
    PathLike,
    Setting,
    keywords_named,
    keywords_of,
    path_text,
    values_of,
    whole_number,
)

if TYPE_CHECKING:
    from acerlab._copies import Environment

Act: TypeAlias = Callable[[Any, NDArray[np.bool_]], Any]

DEFAULT_DIALOGUES = 1000
DEFAULT_EPISODES = 100
MOST_EPISODES = 10**7
FUNCTION_KEYWORDS = TASK | keywords_named("dialogues", "seed")
SAVED_KEYWORDS = keywords_of(_core.evaluation_options())
GYM_KEYWORDS = keywords_named("seed") | {"episodes": Keyword("episodes", Kind.INTEGER), "best": SAVED_KEYWORDS["best"]}


class Score(NamedTuple):
    """Means over test episodes: the success rate from 0 to 1, the return, and the episode length."""

    success: float
    reward: float
    turns: float


def evaluate(policy: Policy | PathLike | Act, environment: "Environment | None" = None, **settings: Setting) -> Score:
    """Tests a policy as `acerlab eval` does. With the same seed and task, every policy meets the same users.

    Args:
        policy: A `Policy`; a function from an observation and a mask to an action, in the format of `acerlab.gym`; a
            run, to average over its seeds; or "general" (the bundled policy), "handcrafted" or "random". Seeds that
            diverged or have trained less than the others are left out, with a note on `sys.stderr`.
        environment: A Gymnasium environment, as for `train`, to play in place of dialogues. Episode n then starts
            from `reset(seed=seed + n)`.
        **settings: `dialogues` [1000], `seed`, and the task's settings, which for a saved policy default to its run's.
            With an environment, `episodes` [100] and `seed`. For a run, `best=True` tests each seed's best snapshot.
    """
    if not (isinstance(policy, Policy | str | os.PathLike) or callable(policy)):
        raise TypeError(f"the policy cannot be {policy!r}; give a Policy, a function, a run, handcrafted or random")
    if environment is not None:
        values_of("evaluate", settings, GYM_KEYWORDS)
        return _on_environment(policy, environment, settings)
    if callable(policy):
        return _mean(_dialogues(policy, settings))
    if isinstance(policy, Policy):
        return Score(*evaluate_policies([policy], **settings).mean)
    test = _core.evaluate(path_text("policy", policy), values_of("evaluate", settings, SAVED_KEYWORDS))
    _remark(test.coverage)
    return Score(*test.mean)


def evaluate_policies(policies: Sequence[Policy], **settings: Setting) -> _core.Evaluation:
    """Evaluates policies from one run, and returns per-seed scores and action counts."""
    values = values_of("evaluate", policies[0]._task_defaults(settings), SAVED_KEYWORDS)
    values |= values_of("evaluate", _without_best(policies[0], settings), SAVED_KEYWORDS)
    return _core.evaluate_policies([policy._saved for policy in policies], values)


def _without_best(policy: Policy, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    if settings.get("best") not in (None, policy.best):
        raise ValueError(f"a Policy is one snapshot; for the other, load its run with best={not policy.best}")
    return {name: value for name, value in settings.items() if name != "best"}


def _remark(coverage: _core.Coverage) -> None:
    for remark in coverage.remarks:
        print(remark, file=sys.stderr)


def _mean(scores: Iterable[tuple[float, float, float]]) -> Score:
    return Score(*np.mean(list(scores), axis=0).tolist())


def _count_and_seed(settings: Mapping[str, Setting], name: str, default: int) -> tuple[int, int]:
    count, seed = settings.get(name), settings.get("seed")
    return (
        whole_number(f"--{name}", default if count is None else count, 1, MOST_EPISODES),
        whole_number("--seed", 0 if seed is None else seed, 0, LAST_SEED),
    )


def _dialogues(act: Act, settings: Mapping[str, Setting]) -> Iterator[Score]:
    dialogues = _core.Dialogues(values_of("evaluate", settings, FUNCTION_KEYWORDS), 1)
    count, seed = _count_and_seed(settings, "dialogues", DEFAULT_DIALOGUES)
    dialogues.seed(seed, True)
    for _ in range(count):
        beliefs, total, turns = dialogues.reset(), 0.0, 0
        while True:
            action = _arrays.integers("the action", act(beliefs[0], dialogues.masks()[0]))
            beliefs, rewards, over, success = dialogues.step(action.ravel())
            total, turns = total + rewards[0], turns + 1
            if over[0]:
                break
        yield Score(success[0], total, turns)


def _on_environment(
    policy: Policy | PathLike | Act, environment: "Environment", settings: Mapping[str, Setting]
) -> Score:
    from acerlab._episodes import play

    count, seed = _count_and_seed(settings, "episodes", DEFAULT_EPISODES)
    if isinstance(policy, Policy):
        _without_best(policy, settings)
    if isinstance(policy, Policy) or callable(policy):
        return _mean(play(policy, environment, range(seed, seed + count)))
    coverage = _core.Coverage(path_text("policy", policy))
    _remark(coverage)
    policies = [load(policy, own, best=bool(settings.get("best"))) for own in coverage.seeds]
    return _mean(_mean(play(one, environment, range(seed, seed + count))) for one in policies)
