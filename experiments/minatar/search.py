"""The search behind the preset `world`, on other seeds than those that the docs report.

It takes Breakout, which of MinAtar's five games depends most on the settings.

    python experiments/minatar/search.py runs/minatar-search
"""

import sys
from pathlib import Path
from typing import Any

import optuna

import acerlab

BREAKOUT = Path(__file__).parents[2] / "examples/worlds/breakout.h"
# Episodes side by side, the steps of a segment, and the segments of a batch. Each trains on a step about twice.
SHAPES = [(16, 16, 32), (8, 16, 16), (32, 16, 64), (8, 32, 16), (4, 32, 8)]


def space(trial: optuna.Trial) -> dict[str, Any]:
    epsilon = trial.suggest_float("epsilon", 0.001, 0.1, log=True)
    shape = SHAPES[trial.suggest_categorical("shape", range(len(SHAPES)))]
    return dict(zip(["segments_per_step", "segment_steps", "batch_segments"], shape, strict=True)) | {
        "learning_rate": trial.suggest_float("learning_rate", 0.0015, 0.015, log=True),
        "entropy_weight": trial.suggest_float("entropy_weight", 0.03, 0.25, log=True),
        "critic_weight": trial.suggest_float("critic_weight", 0.3, 4, log=True),
        "trace_lambda": trial.suggest_float("trace_lambda", 0.75, 1),
        "discount": 1 - trial.suggest_float("1 - discount", 0.004, 0.03, log=True),
        "weight_deviation": trial.suggest_float("weight_deviation", 0.02, 0.12, log=True),
        "replay_segments": trial.suggest_int("replay_segments", 500, 8000, log=True),
        "adam_beta1": 1 - trial.suggest_float("1 - beta1", 0.03, 0.5, log=True),
        "adam_beta2": 1 - trial.suggest_float("1 - beta2", 0.0002, 0.02, log=True),
        "adam_epsilon": trial.suggest_float("adam_epsilon", 1e-5, 3, log=True),
        "epsilon_start": epsilon,
        "epsilon_end": epsilon,
    }


if __name__ == "__main__":
    acerlab.tune(
        space,
        BREAKOUT,
        out=sys.argv[1],
        steps=4_800_000,
        hidden=128,
        batch=8,
        rungs=2,
        seeds=1,
        final_seeds=2,
        seed=100,
    )
