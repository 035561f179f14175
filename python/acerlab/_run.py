"""What training gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acerlab import _core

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
    def _of(cls, run: _core.Run) -> Self:
        snapshots, seeds = run.snapshots, np.array(run.seeds, np.int64)
        rows = np.array(list(snapshots.values()), np.float64).reshape(len(snapshots), len(seeds), 1 + len(METRICS))
        _, *metrics = np.moveaxis(rows, -1, 0).copy()
        return cls(
            run.folder.absolute(), run.complete, run.seconds, seeds, np.array(list(snapshots), np.int64), *metrics
        )
