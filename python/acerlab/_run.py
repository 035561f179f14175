"""The results that `train` returns. A snapshot is a periodic test during training; see also docs/glossary.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acerlab import _core

METRICS = ("success", "reward", "turns")
DIAGNOSTICS = tuple(_core.diagnostic_names)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One test of the greedy policies during training. Each array has one entry per seed that has not diverged.

    Attributes:
        dialogues: The dialogues (or Gymnasium segments) trained on so far, averaged over the seeds.
        steps: The environment steps taken so far, averaged over the seeds.
        progress: The point at which the snapshot was scheduled, in dialogues, or in steps if the budget is `steps`.
        variant: In a sweep, the name of the variant.
    """

    dialogues: int
    seeds: NDArray[np.int64]
    success: NDArray[np.float64]
    reward: NDArray[np.float64]
    turns: NDArray[np.float64]
    diagnostics: dict[str, NDArray[np.float64]]
    steps: float
    progress: int
    variant: str | None = None

    @classmethod
    def _of(cls, found: "_core._Snapshot", variant: str | None = None) -> Self:
        progress, episodes, steps, rows, diagnostics = found
        seeds, success, reward, turns = map(np.array, zip(*rows, strict=True))
        means = list(map(dict, diagnostics))
        by_name = {name: np.array([own.get(name, np.nan) for own in means]) for each in means for name in each}
        return cls(episodes, seeds, success, reward, turns, by_name, steps, progress, variant)


@dataclass(frozen=True, eq=False)
class Run:
    """A run's folder and its snapshots. It can be passed wherever a path to that folder is expected.

    Attributes:
        path: The folder.
        complete: False if the run stopped early, in which case it can be resumed.
        seconds: The wall-clock time of this call of `train`.
        seeds: [seeds]: the seeds, in the order of the other arrays' columns.
        dialogues: [snapshots]: the training dialogues (or Gymnasium segments) so far, averaged over the seeds.
        steps: [snapshots]: the environment steps so far, or NaN if the run's files do not record them.
        success: [snapshots, seeds]: the success rate, from 0 to 1.
        reward: [snapshots, seeds]: the mean return, neither discounted nor scaled.
        turns: [snapshots, seeds]: the mean episode length.
        diagnostics: Statistics of the updates since the previous snapshot, each [snapshots, seeds]. See docs/acer.md.
            They include what a learner gave to `Batch.report`.
        diverged: The seeds that diverged. Their columns in the arrays above are NaN.
        probe_steps: The random steps that this call took in the environment before training, to choose defaults.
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
        names = dict.fromkeys([*DIAGNOSTICS, *(name for one in snapshots for name in one.diagnostics)])
        diagnostics = {
            name: table([one.diagnostics.get(name, one.reward * np.nan) for one in snapshots]) for name in names
        }
        episodes = np.array([one.dialogues for one in snapshots], np.int64)
        arrays = seeds, episodes, success, reward, turns, diagnostics, np.array([one.steps for one in snapshots])
        return cls(run.folder.absolute(), run.complete, run.seconds, *arrays, tuple(run.diverged), run.probe_steps)
