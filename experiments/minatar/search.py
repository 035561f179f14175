"""Searches for the preset `world` on MinAtar's five games, on other seeds than those that the docs report.

python experiments/minatar/search.py wide runs/minatar-wide
python experiments/minatar/search.py narrow runs/minatar-narrow
"""

import sys
from pathlib import Path
from typing import Any

import optuna

import acerlab

GAMES = Path(__file__).parents[2] / "examples/worlds"
# A score counts relative to these, which Pgx published for PPO after 20M steps.
REFERENCE = {"asterix": 23, "breakout": 50, "freeway": 63, "seaquest": 54, "space_invaders": 145}
SHAPE: dict[str, Any] = {"hidden": 128, "segment_steps": 16, "segments_per_step": 16, "schedule": "linear"}


def wide(trial: optuna.Trial) -> dict[str, Any]:
    epsilon = trial.suggest_float("epsilon", 0.002, 0.1, log=True)
    return {
        "learning_rate": trial.suggest_float("learning_rate", 7e-4, 1e-2, log=True),
        "entropy_weight": trial.suggest_float("entropy_weight", 0.002, 0.08, log=True),
        "critic_weight": trial.suggest_float("critic_weight", 0.05, 2, log=True),
        "trace_lambda": trial.suggest_float("trace_lambda", 0.5, 1),
        "discount": 1 - trial.suggest_float("1 - discount", 0.005, 0.03, log=True),
        "weight_deviation": trial.suggest_float("weight_deviation", 0.02, 0.3, log=True),
        "replay_segments": trial.suggest_int("replay_segments", 64, 8000, log=True),
        "epsilon_start": epsilon,
        "epsilon_end": epsilon,
        "batch_segments": 32,
    }


def main() -> None:
    space, steps, trials, seed = {"wide": (wide, 2_400_000, 40, 100)}[sys.argv[1]]
    tasks: dict[Any, float] = {GAMES / f"{game}.h": score for game, score in REFERENCE.items()}
    acerlab.tune(
        space, tasks, out=sys.argv[2], steps=steps, trials=trials, batch=8, seeds=1, final_seeds=1, seed=seed, **SHAPE
    )


if __name__ == "__main__":
    main()
