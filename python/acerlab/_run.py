"""What training gives back."""

import csv
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

METRICS = ("success", "reward", "turns")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The greedy test of every seed, after so many `dialogues` (or segments). Each array has an entry a seed."""

    dialogues: int
    seeds: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Run:
    """A run's folder and its snapshots. It can stand wherever a path to that folder can.

    Attributes:
        path: The folder.
        complete: False if it was stopped early, and can be resumed.
        seconds: The wall-clock time of this call of `train`.
        seeds: [seeds].
        dialogues: [snapshots]: the training dialogues, or segments, before each.
        success: [snapshots, seeds], from 0 to 1.
        reward: [snapshots, seeds]: the mean return, neither discounted nor scaled.
        turns: [snapshots, seeds]: the mean length.
    """

    path: Path
    complete: bool
    seconds: float
    seeds: NDArray[np.int64]
    dialogues: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def _of_report(cls, report: dict[str, Any]) -> Self:
        path = Path(report["out"]).absolute()
        with open(path / "metrics.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        config = tomllib.loads((path / "config.toml").read_text("utf-8"))
        seeds = config["seed"] + np.arange(config["seeds"], dtype=np.int64)
        # In a run that has gained seeds, some may be behind the others.
        reached = Counter(row["dialogues"] for row in rows)
        rows = [row for row in rows if reached[row["dialogues"]] == len(seeds)]
        dialogues = np.array([row["dialogues"] for row in rows[:: len(seeds)]], np.int64)
        metrics = [np.array([row[name] for row in rows], np.float64).reshape(-1, len(seeds)) for name in METRICS]
        return cls(path, report["complete"], report["seconds"], seeds, dialogues, *metrics)
