"""An Optuna study whose trials run in batches, with successive halving. Its journal makes it resumable."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from acerlab._trials import Trials, plain

Space: TypeAlias = Callable[[optuna.Trial], Mapping[str, Any]]


@contextmanager
def _quietly() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(level, optuna.logging.WARNING))
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


class Search:
    def __init__(self, trainer: Trials, seeds: range, rungs: int) -> None:
        self._trainer, self._seeds, self._rungs = trainer, seeds, rungs
        folder, journal = trainer.folder, trainer.folder / "journal.log"
        if folder.exists() and not journal.exists() and (folder.is_file() or any(folder.iterdir())):
            raise ValueError(f"{folder} holds something other than a search; give out a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        storage = JournalStorage(JournalFileBackend(str(journal)))
        with _quietly():
            self.study = optuna.create_study(
                storage=storage, study_name="acerlab", direction="maximize", load_if_exists=True
            )

        plan = {"seed": seeds.start, "seeds": len(seeds), "rungs": rungs, **trainer.plan()}
        plan, before = json.loads(json.dumps(plan, default=plain)), self.study.user_attrs.get("plan", {})
        for name in sorted(plan.keys() | before.keys()) if self.count() else ():
            if plan.get(name) != before.get(name):
                raise ValueError(
                    f"{folder} was searched with {name}={before.get(name)!r}; put that back, or give another out"
                )
        self.study.set_user_attr("plan", plan)

    def count(self) -> int:
        return len(self._trials(TrialState.RUNNING, TrialState.PRUNED, TrialState.COMPLETE))

    def winner(self) -> FrozenTrial | None:
        return self.study.best_trial if self._trials(TrialState.COMPLETE) else None

    def run_batch(self, space: Space, size: int, planned: int) -> bool:
        """Finishes the trials that an earlier call left running, or else new ones. Returns False if none is due."""
        # A new sampler for each batch makes the search the same however often it is resumed.
        self.study.sampler = optuna.samplers.TPESampler(seed=len(self.study.get_trials(deepcopy=False)))
        try:
            for trial in self._running():
                self._fill(trial, space)
            for _ in range(0 if self._running() else min(size, planned - self.count())):
                self._fill(self.study.ask(), space)
            if not self._running():
                return self.count() < planned
            for rung in range(self._rungs):
                self._climb(rung)
        except (TypeError, ValueError):
            # Trials that were refused before they had a score must not hold up a call with a corrected space.
            for refused in self._trials(TrialState.RUNNING):
                if not refused.intermediate_values:
                    self.study.tell(refused.number, state=TrialState.FAIL)
            raise
        return True

    def _trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=states)

    def _running(self) -> list[optuna.Trial]:
        """The journal holds one study, so a trial's number is its id."""
        return [optuna.Trial(self.study, trial.number) for trial in self._trials(TrialState.RUNNING)]

    def _fill(self, trial: optuna.Trial, space: Space) -> None:
        try:
            if "settings" not in trial.user_attrs:
                trial.set_user_attr("settings", self._trainer.checked(space(trial)))
        except optuna.TrialPruned:
            self.study.tell(trial, state=TrialState.PRUNED)

    def _climb(self, rung: int) -> None:
        """Trains the running trials as far as the rung, and ends those below the median of all that ever reached it."""
        halvings = self._rungs - 1 - rung
        running = self._trials(TrialState.RUNNING)
        if not running or any(rung + 1 in trial.intermediate_values for trial in running):
            return
        named = {f"trial {trial.number}": trial.user_attrs["settings"] for trial in running}
        stop = -(-self._trainer.budget // 2**halvings) if halvings else None
        results = self._trainer.train("trials", named, self._seeds, stop).values()
        for trial, before, result in zip(self._running(), running, results, strict=True):
            if rung not in before.intermediate_values:
                trial.report(float(np.mean([scores.mean() for scores in result.scores])), rung)

        scores = {
            trial.number: trial.intermediate_values.get(rung, np.nan) for trial in self.study.get_trials(deepcopy=False)
        }
        finite = [score for score in scores.values() if np.isfinite(score)]
        least = np.median(finite) if finite and halvings else -np.inf
        with _quietly():
            for before, result in zip(running, results, strict=True):
                if not scores[before.number] >= least:
                    self.study.tell(before.number, state=TrialState.PRUNED)
                    for checkpoint in (path for folder in result.folders for path in folder.glob("*/checkpoint*")):
                        checkpoint.unlink()
                elif not halvings:
                    self.study.tell(before.number, scores[before.number])
