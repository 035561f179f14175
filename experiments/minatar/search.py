"""Searches for the preset `world` on MinAtar's five games, on other seeds than those that the docs report.

The ranges and the fixed settings come from a wider search on Breakout alone, with seed 100.

    python experiments/minatar/search.py runs/minatar-search
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray

import acerlab
from acerlab.report import Variant

GAMES = Path(__file__).parents[2] / "examples/worlds"
# A score counts relative to these, which Pgx published for PPO after 20M steps.
REFERENCE = {"asterix": 23, "breakout": 50, "freeway": 63, "seaquest": 54, "space_invaders": 145}
FIXED: dict[str, Any] = {"steps": 5_000_000, "segment_steps": 32, "segments_per_step": 5, "batch_segments": 8}


def space(trial: optuna.Trial) -> dict[str, Any]:
    epsilon = trial.suggest_float("epsilon", 0.003, 0.06, log=True)
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.0025, 0.006, log=True),
        "entropy_weight": trial.suggest_float("entropy_weight", 0.035, 0.1, log=True),
        "critic_weight": trial.suggest_float("critic_weight", 0.4, 3, log=True),
        "trace_lambda": trial.suggest_float("trace_lambda", 0.72, 0.9),
        "discount": 1 - trial.suggest_float("1 - discount", 0.004, 0.01, log=True),
        "replay_segments": trial.suggest_int("replay_segments", 1500, 6000, log=True),
        "adam_beta1": trial.suggest_float("adam_beta1", 0.5, 0.85),
        "epsilon_start": epsilon,
        "epsilon_end": epsilon,
    }


def capped(variant: Variant) -> NDArray[np.float64]:
    """Returns the mean of the last three snapshots, up to the reference, so that no one game decides."""
    return np.asarray(np.minimum(variant.curves["reward"][-3:].mean(0), REFERENCE[variant.task]))


def main() -> None:
    tasks: dict[Any, float] = {GAMES / f"{game}.h": score for game, score in REFERENCE.items()}
    acerlab.tune(
        space,
        tasks,
        out=sys.argv[1],
        objective=capped,
        trials=20,
        batch=10,
        rungs=2,
        seeds=1,
        final_seeds=2,
        seed=110,
        **FIXED,
    )


if __name__ == "__main__":
    main()
