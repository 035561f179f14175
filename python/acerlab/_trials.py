"""Trains the trials of a search as the variants of one sweep, and scores them."""

import json
import math
import os
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from acerlab import _core
from acerlab._results import Variant, untested
from acerlab._settings import Setting, is_header, values_of
from acerlab._training import keywords_for, sweep

Objective: TypeAlias = Callable[[Variant], NDArray[np.float64]]

# These change how fast a search goes and not what it finds, so they may differ when it is resumed.
HARDWARE = {"device", "kernels", "no_graph", "no_fusion", "threads", "population", "checkpoint_seconds"}


def plain(value: Any) -> Any:
    """Converts what JSON and TOML lack. A function or a class is known by its name."""
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return getattr(value, "__name__", type(value).__name__)


@dataclass(frozen=True)
class Result:
    scores: list[NDArray[np.float64]]  # for each task, by seed; NaN if any seed diverged
    folders: list[Path]


def _name_of(task: Any) -> str:
    return Path(task).stem if is_header(task) else str(task)


class Trials:
    """The tasks and the shared settings of a search."""

    def __init__(self, folder: Path, environment: Any, shared: dict[str, Setting], objective: Objective) -> None:
        self.folder, self._objective = folder, objective
        self._shared = {name: value for name, value in shared.items() if value is not None}
        if refused := self._shared.keys() & {"stop_after", "estimate", "world"}:
            raise TypeError(f"tune does not take {refused.pop()!r}")
        if isinstance(environment, list | tuple):
            raise TypeError("give several tasks as a dict, each with a typical score to divide by")
        # These go into each variant, where a trial may add others.
        constants = self._shared.get("constants")
        self._constants = dict(constants) if isinstance(constants, Mapping) else {}
        if self._constants:
            del self._shared["constants"]
        self._keywords = keywords_for(_core.sweep_options(), aliases=True)
        self._values = values_of("tune", self._shared, self._keywords)
        budget = self._values.get("steps") or self._values.get("dialogues")
        if budget is None:
            raise TypeError("tune needs the budget of a trial; give steps or dialogues")
        self.budget = budget.whole_number(1, 2**31)
        several = isinstance(environment, Mapping)
        self._environment = None if several else environment
        self._references: dict[Any, float] = dict(environment) if several else {"": 1}
        if not self._references or not all(0 < score < math.inf for score in self._references.values()):
            raise ValueError(f"the tasks cannot be {environment!r}; give each a positive score to divide by")
        if len(set(map(_name_of, self._references))) < len(self._references):
            raise ValueError("two of the headers have the same name; rename one")

    def plan(self) -> dict[str, Any]:
        """Returns what must stay the same for the scores of a search to be comparable."""
        tasks = self._references if self._environment is None else {self._environment: 1}
        named = {task: score for task, score in tasks.items() if isinstance(task, str | os.PathLike)}
        return {
            "tasks": {_name_of(task): score for task, score in named.items()},
            "checksums of the headers": [
                zlib.crc32(Path(task).read_bytes()) for task in named if is_header(task) and Path(task).is_file()
            ],
            "objective": self._objective,
            "constants": self._constants,
            **{name: value for name, value in self._shared.items() if name not in HARDWARE},
        }

    def checked(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Returns a trial's settings as plain data. Raises TypeError if they cannot be a variant's.

        Those read from a journal pass here too, so that no folder can name a header to compile.
        """
        if not isinstance(settings, Mapping):
            raise TypeError(f"the search space returned {settings!r}; return a dict of settings")
        for name, value in values_of("tune", settings, self._keywords).items():
            if name in self._values or name in ("seed", "seeds", "steps", "dialogues", "world"):
                raise TypeError(f"{value.origin} is the same for all trials; leave it out of the search space")
        if self._constants and not isinstance(settings.get("constants", {}), Mapping):
            raise TypeError("give a trial's constants as a dict, to add them to the shared ones")
        if callable(settings.get("network")):
            raise TypeError("a module is the same for all trials; give it to tune as network=")
        return dict(json.loads(json.dumps({k: v for k, v in settings.items() if v is not None}, default=plain)))

    def train(
        self, stage: str, named: Mapping[str, Mapping[str, Any]], seeds: range, stop: int | None = None
    ) -> dict[str, Result]:
        """Trains the named settings on every task, in the subfolder `stage`, as far as `stop`."""
        import tomli_w

        def name_of(name: str, task: Any) -> str:
            return f"{name}, {_name_of(task)}" if task else name

        def variant(name: str, task: Any) -> dict[str, Any]:
            where = {"world": os.path.abspath(task)} if is_header(task) else {"gymnasium": task} if task else {}
            own = {self._keywords[key].setting: value for key, value in self.checked(named[name]).items()}
            constants = own.get("constants", {})
            if isinstance(constants, Mapping) and (constants := self._constants | dict(constants)):
                own["constants"] = [f"{key}={value}" for key, value in constants.items()]
            return {"name": name_of(name, task), **where, **own}

        plan = self.folder / f"{stage}.toml"
        plan.write_text(
            tomli_w.dumps({"variant": [variant(name, task) for name in named for task in self._references]}), "utf-8"
        )
        flags: dict[str, Any] = {"seed": seeds.start, "seeds": len(seeds), "stop_after": stop, **self._shared}
        sweep(plan, self._environment, out=self.folder / stage, progress=False, **flags)
        found = untested(self.folder / stage)

        def result(name: str) -> Result:
            folders, variants = zip(*(found[name_of(name, task)] for task in self._references), strict=True)
            pairs = zip(variants, self._references.values(), strict=True)
            return Result([self._scores(own, len(seeds)) / reference for own, reference in pairs], list(folders))

        return {name: result(name) for name in named}

    def _scores(self, variant: Variant, seeds: int) -> NDArray[np.float64]:
        if not variant.seeds and not variant.diverged:
            raise ValueError(f"{variant.name} has no snapshot yet; give a smaller eval_every, or fewer rungs")
        if len(variant.seeds) < seeds:
            return np.full(seeds, np.nan)
        scores = np.asarray(self._objective(variant), np.float64)
        if scores.shape != (seeds,):
            raise TypeError(f"the objective returned the shape {scores.shape}; return one score for each seed")
        return scores
