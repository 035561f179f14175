"""Implements acerlab.tune. Optuna proposes settings, and each batch of trials is trained as one sweep."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from acerlab._across_tasks import mean_of_tasks, probability_of_improvement
from acerlab._interval import Interval
from acerlab._results import Variant
from acerlab._settings import LAST_SEED, PathLike, Setting, path_text, whole_number
from acerlab._training import Task
from acerlab._trials import Objective, Trials

if TYPE_CHECKING:
    import optuna

    from acerlab._search import Space

MOST_TRIALS = 100_000


@dataclass(frozen=True)
class Tuning:
    """The result of a search. Its scores are those of seeds that the search did not use.

    Attributes:
        settings: The winner's settings, as the search space returned them.
        score: The winner's objective, as a mean over the tasks.
        default_score: The same without the winner's settings.
        improvement: The probability that a seed of the winner beats one of the defaults.
        study: Optuna's study.
        path: The folder. Its subfolder `final` is a study of the winner and the defaults, for `acerlab report`.
    """

    settings: dict[str, Any]
    score: Interval
    default_score: Interval
    improvement: Interval
    study: "optuna.Study"
    path: Path


def latest_reward(variant: Variant) -> NDArray[np.float64]:
    """Returns each seed's mean reward over the last quarter of its snapshots so far."""
    rewards = variant.curves["reward"]
    return np.asarray(rewards[-math.ceil(len(rewards) / 4) :].mean(0))


def tune(
    space: "Space",
    environment: "Task | Mapping[PathLike, float] | None" = None,
    *,
    out: PathLike,
    trials: int = 64,
    batch: int = 16,
    rungs: int = 3,
    seeds: int = 2,
    final_seeds: int = 5,
    seed: int = 0,
    objective: Objective = latest_reward,
    progress: bool = True,
    **settings: Setting,
) -> Tuning:
    """Searches for settings, and tests the winner against the defaults on fresh seeds. The same call resumes it.

    Args:
        space: A function that takes an Optuna trial, and returns settings as `train` takes them. It may raise
            `optuna.TrialPruned` to skip them.
        environment: A task as for `train`, or several headers or Gymnasium ids, each with a score to divide by.
        out: The search's folder.
        trials: The number of trials in all. A later call may raise it.
        batch: The trials that train together. On a GPU, those that differ only in scalars are one population.
        rungs: Trials are compared after 1 / 2^(rungs - 1) of the budget, and after each doubling, and the worse half
            stops each time. With 1, none stops early.
        seeds: The seeds of each trial. Every trial has the same ones, from `seed` on.
        final_seeds: The seeds of the final test, which follow those.
        objective: A function from an `acerlab.report.Variant` to each seed's score so far, which is maximised.
        progress: Whether to print progress to `sys.stderr`.
        **settings: The settings that all trials share, and the hardware's. `steps` or `dialogues` is required.
    """
    from acerlab._search import Search

    trials, batch, seeds, final_seeds = (
        whole_number(name, count, 1, MOST_TRIALS)
        for name, count in {"trials": trials, "batch": batch, "seeds": seeds, "final_seeds": final_seeds}.items()
    )
    seed = whole_number("seed", seed, 0, LAST_SEED)
    trainer = Trials(Path(path_text("out", out)).absolute(), environment, settings, objective)
    search = Search(trainer, range(seed, seed + seeds), whole_number("rungs", rungs, 1, 10))

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr, flush=True)

    while search.run_batch(space, batch, trials):
        best = search.winner()
        say(
            f"{search.count()} of {trials} trials"
            + (f"; trial {best.number} leads with {best.value:.4g}" if best else "")
        )
    winner = search.winner()
    if winner is None:
        raise RuntimeError("every trial diverged or was skipped")

    name, chosen = f"trial {winner.number}", winner.user_attrs["settings"]
    found = trainer.train("final", {"defaults": {}, name: chosen}, range(seed + seeds, seed + seeds + final_seeds))
    own, default = found[name].scores, found["defaults"].scores
    intervals = mean_of_tasks(own), mean_of_tasks(default), probability_of_improvement(own, default)
    result = Tuning(chosen, *intervals, search.study, trainer.folder)
    say(f"On fresh seeds {name} scores {result.score.text(3)}, and the defaults {result.default_score.text(3)}")
    say(", ".join(f"{key}={value!r}" for key, value in chosen.items()))
    return result
