"""What training gives back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _core

METRICS = ("success", "reward", "turns")
DIAGNOSTICS = tuple(_core.diagnostic_names)


def by_name(means: ArrayLike) -> dict[str, NDArray[np.float64]]:
    """From an array whose last axis is DIAGNOSTICS."""
    return dict(zip(DIAGNOSTICS, np.moveaxis(np.asarray(means, np.float64), -1, 0), strict=True))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The greedy test of every seed that has not diverged, after so many `dialogues` (or segments). Each array has an entry a seed."""

    dialogues: int
    seeds: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]
    diagnostics: dict[str, NDArray[np.float64]] = field(default_factory=dict)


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
        diagnostics: By name, [snapshots, seeds]: how the updates since the snapshot before went. See docs/acer.md.
        diverged: The seeds that did. Their columns of those arrays are NaN.
        probe_steps: The random steps that this call played on an environment before training, to choose defaults.
    """

    path: Path
    complete: bool
    seconds: float
    seeds: NDArray[np.int64]
    dialogues: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]
    diagnostics: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    diverged: tuple[int, ...] = ()
    probe_steps: int = 0

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def _of(cls, run: _core.Run) -> Self:
        snapshots, seeds = run.snapshots, np.array(run.seeds, np.int64)
        living = ~np.isin(seeds, run.diverged)
        rows = np.full((len(snapshots), len(seeds), 1 + len(METRICS)), np.nan)
        rows[:, living] = np.reshape(list(snapshots.values()), rows[:, living].shape)
        _, success, reward, turns = np.moveaxis(rows, -1, 0).copy()
        means = np.reshape(
            [list(own.values()) for own in run.diagnostics.values()], (*rows.shape[:2], len(DIAGNOSTICS))
        )
        means[:, ~living] = np.nan
        played = np.array(list(snapshots), np.int64)
        arrays = seeds, played, success, reward, turns, by_name(means)
        return cls(run.folder.absolute(), run.complete, run.seconds, *arrays, tuple(run.diverged), run.probe_steps)
