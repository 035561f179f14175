"""acerlab.evaluate."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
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
    keywords_of,
    path_text,
    some,
    values_of,
    whole_number,
)

if TYPE_CHECKING:
    from acerlab._worlds import Environment

Act: TypeAlias = Callable[[Any, NDArray[np.bool_]], Any]

USUAL_DIALOGUES = 1000
USUAL_EPISODES = 100
MOST_EPISODES = 10**7
OF_FUNCTION = TASK | some("dialogues", "seed")
OF_SAVED = keywords_of(_core.evaluation_options())
OF_GYM = some("seed") | {"episodes": Keyword("episodes", Kind.INTEGER), "best": OF_SAVED["best"]}


class Score(NamedTuple):
    """Means over test episodes: success from 0 to 1, the return, and the length."""

    success: float
    reward: float
    turns: float


def evaluate(policy: Policy | PathLike | Act, environment: "Environment | None" = None, **settings: Setting) -> Score:
    """Tests a policy as `acerlab eval` does. With the same seed and task, every policy meets the same users.

    Args:
        policy: A `Policy`; a function from an observation and a mask to an action, as `acerlab.gym` has them;
            a run, for the mean of its seeds; or "general", "handcrafted" or "random".
        environment: A Gymnasium environment, as for `train`, to play in place of dialogues. Episode n then starts
            from `reset(seed=seed + n)`.
        **settings: `dialogues` [1000], `seed`, and the settings of the task, which for a saved policy default to its
            run's. With an environment, `episodes` [100] and `seed`. Of a run, `best=True` tests the best snapshots.
    """
    if not (isinstance(policy, Policy | str | os.PathLike) or callable(policy)):
        raise TypeError(f"the policy cannot be {policy!r}; give a Policy, a function, a run, handcrafted or random")
    if environment is not None:
        values_of("evaluate", settings, OF_GYM)
        return _on_environment(policy, environment, settings)
    if callable(policy):
        return _mean(_dialogues(policy, settings))
    return Score(*in_detail(policy, **settings).mean)


def in_detail(policy: Policy | PathLike, **settings: Setting) -> _core.Evaluation:
    values = values_of("evaluate", settings, OF_SAVED)
    if isinstance(policy, Policy):
        own = values_of("evaluate", policy._task_beside(settings) | {"best": policy.best}, OF_SAVED)
        return _core.evaluate_seed(policy._run, policy.seed, own | values)
    return _core.evaluate(path_text("policy", policy), values)


def _mean(scores: Iterator[Score]) -> Score:
    return Score(*np.mean(list(scores), axis=0).tolist())


def _count_and_seed(settings: Mapping[str, Setting], name: str, usual: int) -> tuple[int, int]:
    count, seed = settings.get(name), settings.get("seed")
    return (
        whole_number(f"--{name}", usual if count is None else count, 1, MOST_EPISODES),
        whole_number("--seed", 0 if seed is None else seed, 0, LAST_SEED),
    )


def _dialogues(act: Act, settings: Mapping[str, Setting]) -> Iterator[Score]:
    dialogues = _core.Dialogues(values_of("evaluate", settings, OF_FUNCTION), 1)
    count, seed = _count_and_seed(settings, "dialogues", USUAL_DIALOGUES)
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
    if isinstance(policy, Policy) or callable(policy):
        return _mean(_episodes(policy, environment, settings))
    folders = Path(load(policy)._run).glob("seed-*/policy.safetensors")
    seeds = sorted(int(path.parent.name.removeprefix("seed-")) for path in folders)
    return _mean(
        _on_environment(load(policy, seed, best=bool(settings.get("best"))), environment, settings) for seed in seeds
    )


def _episodes(policy: Policy | Act, environment: "Environment", settings: Mapping[str, Setting]) -> Iterator[Score]:
    from acerlab._worlds import World, open_world

    count, seed = _count_and_seed(settings, "episodes", USUAL_EPISODES)
    with closing(open_world(environment)) as world:
        if not isinstance(world, World):
            raise TypeError("a test plays one episode at a time; give a single environment, not a vector of them")
        if isinstance(policy, Policy) and policy._actions and policy._actions != world.actions:
            raise ValueError(f"the policy was trained on other actions than {world.env.action_space}")
        act = policy.predict if isinstance(policy, Policy) else policy
        everything = np.ones(len(world.actions.summary_actions), np.bool_)
        for episode in range(count):
            observation, info = world.env.reset(seed=seed + episode)
            total, turns, over = 0.0, 0, False
            while not over and turns < world.horizon:
                mask = world.mask(info).ravel()
                action = act(observation, mask if mask.size else everything)
                observation, reward, terminated, truncated, info = world.env.step(action)
                total, turns, over = total + float(reward), turns + 1, terminated or truncated
            yield Score(bool(info.get("is_success")), total, turns)
