"""What training gives back."""

from dataclasses import dataclass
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
    """The greedy test of every seed that has not diverged. Each array has an entry for each seed.

    Attributes:
        dialogues: The dialogues, or segments, that the seeds have trained on, as a mean.
        steps: The environment steps of those.
        progress: Where the snapshot was due: `dialogues`, or in a run with a budget of `steps`, a number of steps.
    """

    dialogues: int
    seeds: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]
    diagnostics: dict[str, NDArray[np.float64]]
    steps: float
    progress: int

    @classmethod
    def _of(cls, found: "_core._Snapshot") -> Self:
        progress, episodes, steps, rows, diagnostics = found
        seeds, success, reward, turns = map(np.array, zip(*rows, strict=True))
        return cls(episodes, seeds, success, reward, turns, by_name(diagnostics), steps, progress)


@dataclass(frozen=True, eq=False)
class Run:
    """A run's folder and its snapshots. It can stand wherever a path to that folder can.

    Attributes:
        path: The folder.
        complete: False if it was stopped early, and can be resumed.
        seconds: The wall-clock time of this call of `train`.
        seeds: [seeds].
        dialogues: [snapshots]: the training dialogues, or segments, before each, as a mean over the seeds.
        steps: [snapshots]: the environment steps of those. NaN in a run that began before they were counted.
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
    diagnostics: dict[str, NDArray[np.float64]]
    steps: NDArray[np.float64]
    diverged: tuple[int, ...]
    probe_steps: int

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def _of(cls, run: _core.Run) -> Self:
        snapshots, seeds = [Snapshot._of(found) for found in run.snapshots], np.array(run.seeds, np.int64)

        def table(rows: list[NDArray[np.float64]]) -> NDArray[np.float64]:
            whole, living = np.full((len(snapshots), len(seeds)), np.nan), ~np.isin(seeds, run.diverged)
            whole[:, living] = np.reshape(rows, whole[:, living].shape)
            return whole

        success, reward, turns = (table([getattr(one, name) for one in snapshots]) for name in METRICS)
        diagnostics = {name: table([one.diagnostics[name] for one in snapshots]) for name in DIAGNOSTICS}
        episodes = np.array([one.dialogues for one in snapshots], np.int64)
        arrays = seeds, episodes, success, reward, turns, diagnostics, np.array([one.steps for one in snapshots])
        return cls(run.folder.absolute(), run.complete, run.seconds, *arrays, tuple(run.diverged), run.probe_steps)
