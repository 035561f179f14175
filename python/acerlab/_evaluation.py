"""Implements acerlab.evaluate. docs/glossary.md defines run, task and snapshot."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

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
from acerlab._training import Task, task_of

if TYPE_CHECKING:
    from acerlab._copies import Environment

Act: TypeAlias = Callable[[Any, NDArray[np.bool_]], Any]

DEFAULT_DIALOGUES = 1000
DEFAULT_EPISODES = 100
MOST_EPISODES = 10**7
FUNCTION_KEYWORDS = TASK | keywords_named("dialogues", "seed")
SAVED_KEYWORDS = keywords_of(_core.evaluation_options())
WORLD_KEYWORDS = keywords_of(_core.world_evaluation_options()) | {"best": SAVED_KEYWORDS["best"]}
GYM_KEYWORDS = keywords_named("seed") | {"episodes": Keyword("episodes", Kind.INTEGER), "best": SAVED_KEYWORDS["best"]}


class Score(NamedTuple):
    """Means over test episodes: the success rate from 0 to 1, the return, and the episode length."""

    success: float
    reward: float
    turns: float


class Episodes(NamedTuple):
    """The scores of single test episodes, each as [policies, episodes]. A run has a policy for each of its seeds."""

    success: NDArray[np.bool_]
    reward: NDArray[np.float64]
    turns: NDArray[np.int64]


Tested: TypeAlias = Policy | PathLike | Act


@overload
def evaluate(
    policy: Tested, environment: "Task | None" = None, *, per_episode: Literal[False] = False, **settings: Setting
) -> Score: ...
@overload
def evaluate(
    policy: Tested, environment: "Task | None" = None, *, per_episode: Literal[True], **settings: Setting
) -> Episodes: ...
def evaluate(
    policy: Tested, environment: "Task | None" = None, *, per_episode: bool = False, **settings: Setting
) -> Score | Episodes:
    """Tests a policy as `acerlab eval` does. With the same seed and task, every policy meets the same users.

    Args:
        policy: A `Policy`; a function from an observation and a mask to an action, in the format of `acerlab.gym`; a
            run, to average over its seeds; or "general" (the bundled policy), "handcrafted" or "random". Seeds that
            diverged or have trained less than the others are left out, with a note on `sys.stderr`.
        environment: A world's header or a Gymnasium environment, as for `train`, to play in place of dialogues. In the
            latter, episode n starts from `reset(seed=seed + n)`.
        per_episode: Whether to return each episode's score in place of the means.
        **settings: `dialogues` [1000], `seed`, and the task's settings, which for a saved policy default to its run's.
            With an environment, `episodes` [100] and `seed`, and for a world `constants` and `device` too. For a run,
            `best=True` tests each seed's best snapshot.
    """
    if not (isinstance(policy, Policy | str | os.PathLike) or callable(policy)):
        raise TypeError(f"the policy cannot be {policy!r}; give a Policy, a function, a run, handcrafted or random")
    environment, settings = task_of(environment, settings)
    if environment is not None:
        scores = _on_environment(policy, environment, settings)
    elif settings.get("world") is not None:
        scores = _on_world(policy, settings)
    elif callable(policy):
        scores = np.array([list(_dialogues(policy, settings))])
    else:
        if isinstance(policy, Policy):
            test = evaluate_policies([policy], **settings)
        else:
            test = _core.evaluate(path_text("policy", policy), values_of("evaluate", settings, SAVED_KEYWORDS))
            _remark(test.coverage)
        if not per_episode:
            return Score(*test.mean)
        scores = test.episodes()
    if per_episode:
        return Episodes(scores[..., 0] > 0, scores[..., 1], scores[..., 2].astype(np.int64))
    return Score(*scores.mean(1).mean(0).tolist())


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


def _policies(policy: Policy | PathLike, settings: Mapping[str, Setting]) -> list[Policy]:
    if isinstance(policy, Policy):
        _without_best(policy, settings)
        return [policy]
    coverage = _core.Coverage(path_text("policy", policy))
    _remark(coverage)
    return [load(policy, own, best=bool(settings.get("best"))) for own in coverage.seeds]


def _on_environment(policy: Tested, environment: "Environment", settings: Mapping[str, Setting]) -> NDArray[np.float64]:
    from acerlab._episodes import play

    values_of("evaluate", settings, GYM_KEYWORDS)
    count, seed = _count_and_seed(settings, "episodes", DEFAULT_EPISODES)
    players: Sequence[Policy | Act] = [policy] if callable(policy) else _policies(policy, settings)
    return np.array([list(play(one, environment, range(seed, seed + count))) for one in players], np.float64)


def _on_world(policy: Tested, settings: Mapping[str, Setting]) -> NDArray[np.float64]:
    if callable(policy):
        raise TypeError("a function cannot play inside a world's code; give acerlab.gym.WorldEnv(header) in its place")
    values = values_of("evaluate", settings, WORLD_KEYWORDS)
    values.pop("best", None)
    return _core.evaluate_on_world([one._saved for one in _policies(policy, settings)], values)
