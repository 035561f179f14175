"""Compares acerlab with PQN and PPO in JAX on MinAtar's five games, on one core. It prints the table of docs/worlds.md.

    python bench/peers/games.py experiments/minatar docs/figures/minatar-curves.svg

The peers' settings and scores come from games_peers.py. Their speeds are measured here, beside acerlab's.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX counts the cores

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import acerlab
from games_jax import LEARNERS
from games_peers import REFERENCE, STEPS, winner

GAMES = Path(__file__).parents[2] / "examples/worlds"
SEEDS, TEST_EPISODES, TIMED_STEPS, GOAL = 5, 500, 200_000, 5


class Curve(NamedTuple):
    seconds: NDArray[np.float64]  # [snapshots]
    scores: NDArray[np.float64]  # [snapshots, seeds]
    steps: int
    final: float

    @property
    def rate(self) -> float:
        return self.steps / float(self.seconds[-1])

    def seconds_to(self, score: float) -> float:
        return float(min(self.seconds[self.scores.mean(1) >= score], default=np.inf))


def ours(game: str, steps: int) -> Curve:
    """The time includes the snapshots' tests and files, which the peers' does not."""
    header = GAMES / f"{game}.h"
    with tempfile.TemporaryDirectory() as scratch:
        acerlab.train(header, steps=1, out=Path(scratch, "compiles"), progress=False)
        run = acerlab.train(header, steps=steps, seeds=SEEDS, threads=1, out=Path(scratch, "run"), progress=False)
        finals = acerlab.evaluate(run, header, episodes=TEST_EPISODES, seed=1000, per_episode=True).reward.mean(1)
    print(f"{game}, {steps:,} steps: {finals.round(1)}", flush=True)
    return Curve(run.seconds / SEEDS * run.steps / steps, run.reward, steps, float(finals.mean()))


def theirs(game: str, peer: str, folder: Path) -> Curve:
    shape, scalars = winner(peer, folder)
    steps, seconds, _ = next(LEARNERS[peer](game, shape).curve(0, scalars, TIMED_STEPS, 1, 1))
    points = np.array(json.loads((folder / f"{peer}-curves.json").read_text())[game])
    return Curve(points[0, :, 0] * seconds / steps, points[..., 1].T, STEPS, float(points[:, -1, 1].mean()))


def compare(game: str, folder: Path) -> tuple[dict[str, Curve], str]:
    """Returns the curves and the table's row. acerlab's budget doubles until it wins or would take too long."""
    curves = {peer: theirs(game, peer, folder) for peer in LEARNERS}
    best = max(curves.values(), key=lambda curve: curve.final)
    longest = curves["acerlab"] = ours(game, STEPS)
    cells = [f"{curves[name].final:.1f} at {curves[name].rate / 1000:.0f}" for name in ("acerlab", *LEARNERS)]
    while np.isinf(longest.seconds_to(best.final)) and 2 * longest.seconds[-1] <= best.seconds[-1] / GOAL:
        longest = curves["acerlab, longer"] = ours(game, 2 * longest.steps)
    reached = longest.seconds_to(best.final)
    budget = f", in a run of {longest.steps / 1e6:.0f}M steps" * (longest.steps != STEPS)
    race = (
        f"{reached:.1f} s{budget} | {best.seconds[-1] / reached:.1f}"
        if np.isfinite(reached)
        else f"not reached{budget} |"
    )
    return curves, f"| {game.replace('_', ' ').title()} | {' | '.join(cells)} | {best.seconds[-1]:.0f} s | {race} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("figure", type=Path)
    flags = parser.parse_args()
    figure, rows = Figure((13, 2.8), layout="constrained"), []
    colours = {"acerlab": "#0072b2", "acerlab, longer": "#56b4e9", "PQN": "#d55e00", "PPO": "#009e73"}
    lines = {}
    for axes, game in zip(figure.subplots(1, len(REFERENCE)), REFERENCE, strict=True):
        curves, row = compare(game, flags.folder)
        rows.append(row)
        for name, (seconds, scores, _, _) in curves.items():
            (lines[name],) = axes.plot(seconds, scores.mean(1), color=colours[name])
            axes.fill_between(seconds, scores.min(1), scores.max(1), color=colours[name], alpha=0.15, linewidth=0)
        axes.set(title=game.replace("_", " ").title(), xscale="log", xlabel="seconds on one core")
    figure.axes[0].set_ylabel("score")
    figure.legend(list(lines.values()), list(lines), loc="outside right center", frameon=False)
    figure.savefig(flags.figure, metadata={"Date": None})
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
