"""Finds settings for PQN or PPO in JAX on MinAtar, and then records its learning curves for games.py.

    python bench/peers/games_peers.py PQN search experiments/minatar
    python bench/peers/games_peers.py PQN curves experiments/minatar

The search starts from the settings that the algorithm's authors, or PureJaxRL's, published for MinAtar. It leaves out
the two games that JAX plays slowest. Curves use other seeds than the search.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import optuna

from games_jax import LEARNERS, Scalars, Shape

# A search's scores are relative to these, which Pgx published for PPO after 20M steps.
REFERENCE = {"asterix": 23, "breakout": 50, "freeway": 63, "seaquest": 54, "space_invaders": 145}
SEARCHED, SEARCH_STEPS, SEARCH_SEED, TRIALS = ["breakout", "asterix", "space_invaders"], 1_000_000, 100, 12
STEPS, TESTS, EPISODES, SEEDS = 5_000_000, 10, 100, 3
SHAPES = {
    "PQN": [Shape(128, 128, 32, 2, 32), Shape(128, 128, 32, 1, 16)],
    "PPO": [Shape(128, 64, 128, 4, 8), Shape(128, 64, 32, 2, 8)],
}
PUBLISHED = {"PQN": Scalars(5e-4, 0.65, 0.05), "PPO": Scalars(5e-3, 0.95, 0.01)}


def search(peer: str) -> list[dict[str, Any]]:
    def objective(trial: optuna.Trial) -> float:
        shape = SHAPES[peer][trial.suggest_int("shape", 0, len(SHAPES[peer]) - 1)]
        scalars = Scalars(
            trial.suggest_float("learning_rate", 3e-4, 2e-2, log=True),
            trial.suggest_float("trace_lambda", 0.5, 0.97),
            trial.suggest_float("exploration", 0.003, 0.1, log=True),
        )
        curves = (
            LEARNERS[peer](game, shape).curve(SEARCH_SEED, scalars, SEARCH_STEPS, 1, EPISODES) for game in SEARCHED
        )
        return float(np.mean([next(curve)[2] / REFERENCE[game] for game, curve in zip(SEARCHED, curves, strict=True)]))

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(n_startup_trials=5, seed=0))
    study.enqueue_trial({"shape": 0, **PUBLISHED[peer]._asdict()})
    study.optimize(objective, TRIALS)
    return [trial.params | {"score": trial.value} for trial in study.trials]


def winner(peer: str, folder: Path) -> tuple[Shape, Scalars]:
    best = max(json.loads((folder / f"{peer}-search.json").read_text()), key=lambda trial: trial["score"])
    return SHAPES[peer][best["shape"]], Scalars(*(best[name] for name in Scalars._fields))


def record_curves(peer: str, folder: Path) -> None:
    """Adds the curves that the folder lacks, each as pairs of steps and score."""
    shape, scalars = winner(peer, folder)
    path = folder / f"{peer}-curves.json"
    curves = json.loads(path.read_text()) if path.exists() else {game: [] for game in REFERENCE}
    for seed in range(SEEDS):
        for game in (game for game in REFERENCE if len(curves[game]) == seed):
            points = LEARNERS[peer](game, shape).curve(seed, scalars, STEPS, TESTS, EPISODES)
            curves[game].append([[steps, round(score, 2)] for steps, _, score in points])
            path.write_text(json.dumps(curves) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=LEARNERS)
    parser.add_argument("stage", choices=["search", "curves"])
    parser.add_argument("folder", type=Path)
    flags = parser.parse_args()
    if flags.stage == "search":
        (flags.folder / f"{flags.peer}-search.json").write_text(json.dumps(search(flags.peer), indent=1) + "\n")
    else:
        record_curves(flags.peer, flags.folder)


if __name__ == "__main__":
    main()
