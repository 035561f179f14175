"""Reads the folders that train and sweep write, and tests their policies. docs/glossary.md defines the terms."""

import csv
import json
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acerlab import _core
from acerlab._evaluation import MOST_EPISODES, evaluate_policies
from acerlab._policy import Policy, load
from acerlab._run import DIAGNOSTICS, METRICS
from acerlab._settings import PathLike, whole_number

SAMPLE_DIALOGUES = 2
STUDY_FORMAT = "acerlab study 1"

Scores = dict[str, NDArray[np.float64]]
"""Maps "success" (in percent), "reward" and "turns" to arrays whose last axis is the seed."""


def is_dialogue(config: dict[str, Any]) -> bool:
    return not config.keys() & {"gymnasium", "world"}


@dataclass(frozen=True)
class Test:
    """The scores of a variant's final policies on fresh dialogues, and of the handcrafted policy on the same users."""

    scores: Scores
    handcrafted: dict[str, float]
    actions: dict[str, int]
    slots_per_inform: float | None


@dataclass
class Variant:
    """The seeds of a run that share their hyperparameters. Seeds that diverged or trained less count in no statistic.

    Attributes:
        dialogues: [snapshots]: the training dialogues before each snapshot, averaged over the seeds.
        steps: [snapshots]: the environment steps before each snapshot, or NaN if the run did not count them.
        curves: The scores at each snapshot, as [snapshots, seeds].
        seconds: [seeds]: the training time. Seeds that trained together share their time equally.
        test: The final evaluation; None unless the run is finished and trained on dialogues.
        by_error_rate: The final evaluation repeated at each of the study's `test_error_rates`.
        samples: Example dialogues, in the format of `acerlab eval --transcripts`.
        diagnostics: Statistics of the updates by name, each [snapshots, seeds]; NaN where none was recorded.
    """

    name: str
    config: dict[str, Any]
    seeds: list[int]
    diverged: list[int]
    finished: bool
    dialogues: NDArray[np.int64]
    steps: NDArray[np.float64]
    curves: Scores
    seconds: list[float]
    hardware: set[str]
    test: Test | None = None
    by_error_rate: dict[float, Test] = field(default_factory=dict)
    samples: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: Scores = field(default_factory=dict)
    lagging: list[int] = field(default_factory=list)

    @property
    def final(self) -> Scores:
        """Returns the final evaluation's scores, or the last snapshot's if there is no final evaluation."""
        return self.test.scores if self.test else {name: curve[-1:].ravel() for name, curve in self.curves.items()}

    @property
    def has_success(self) -> bool:
        """Returns whether the success rate is meaningful. Many other tasks than dialogues do not report success."""
        return is_dialogue(self.config) or bool(self.curves["success"].any())

    @property
    def task(self) -> str:
        """Returns a short description of the task. Variants with the same description can be compared."""
        config = self.config
        if "gymnasium" in config:
            return str(config["gymnasium"])
        if "world" in config:
            return ", ".join([config["world"], *np.atleast_1d(config.get("constants", []))])
        tables, envs = (np.atleast_1d(config[name]).astype(str) for name in ("domain", "env"))
        parts = [" + ".join(Path(table).stem.removesuffix("-rules") for table in tables), f"env {','.join(envs)}"]
        if "error_rate" in config:
            parts.append(f"{config['error_rate']:.0%} errors")
        if config["slot_cost"]:
            parts.append(f"slot cost {config['slot_cost']:g}")
        return ", ".join(parts)


@dataclass(frozen=True)
class Study:
    """The variants of a sweep, or some runs side by side. `study[name]` is a variant."""

    name: str
    title: str
    variants: list[Variant]
    test_dialogues: int

    def __getitem__(self, name: str) -> Variant:
        return {variant.name: variant for variant in self.variants}[name]


def read(*folders: PathLike, dialogues: int = 1000) -> list[Study]:
    """Reads studies and runs, and tests each final policy on `dialogues` dialogues. Lone runs form one extra study."""
    whole_number("--dialogues", dialogues, 1, MOST_EPISODES)
    plans: list[tuple[str, str, dict[str, Path], list[float]]] = []
    runs: dict[str, Path] = {}
    for folder in map(Path, folders):
        if (folder / "study.json").exists():
            plans.append((folder.resolve().name, *_manifest(folder)))
        elif (folder / "config.toml").exists():
            name = folder.resolve().name
            runs[str(folder) if name in runs else name] = folder
        else:
            fault = "holds no study.json or config.toml" if folder.exists() else "does not exist"
            raise ValueError(f"{folder} {fault}; give a folder that acerlab train or sweep made")
    if runs:
        plans.append(("runs", "Runs", runs, []))
    return [
        Study(name, title, [one for run in variants.items() for one in _variants(*run, dialogues, rates)], dialogues)
        for name, title, variants, rates in plans
    ]


def untested(study: Path) -> dict[str, tuple[Path, Variant]]:
    """Returns the folder and the snapshots of each variant of a study, with all its seeds together."""
    found = {}
    for name, folder in _manifest(study)[1].items():
        config = _config(folder)
        seeds = [config["seed"] + place for place in range(config["seeds"])]
        found[name] = folder, _variant(name, folder, config, seeds)
    return found


def _manifest(study: Path) -> tuple[str, dict[str, Path], list[float]]:
    """Returns a study's title, the folder of each variant, and the error rates to test at."""
    path = study / "study.json"
    with _reading(path):
        manifest = json.loads(path.read_bytes())
        found = manifest["format"]
    if found != STUDY_FORMAT:
        raise ValueError(f"{path} has the format {found!r}, not {STUDY_FORMAT!r}; use the acerlab that wrote it")
    with _reading(path):
        variants = {entry["name"]: study / entry["folder"] for entry in manifest["variants"]}
        return manifest["title"], variants, manifest["test_error_rates"]


def _config(run: Path) -> dict[str, Any]:
    with _reading(run / "config.toml"):
        return tomllib.loads((run / "config.toml").read_text("utf-8-sig"))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is missing or damaged ({error}); restore it") from error


def _scores(rows: NDArray[np.float64]) -> Scores:
    """Splits an array whose first axis follows METRICS, and converts success to percent."""
    return dict(zip(METRICS, rows, strict=True)) | {"success": 100 * rows[0]}


def _variants(name: str, folder: Path, dialogues: int, error_rates: list[float]) -> Iterator[Variant]:
    """Yields one variant per set of per-seed hyperparameters, since seeds that differ in them cannot be averaged."""
    groups: dict[tuple[tuple[str, float], ...], list[int]] = defaultdict(list)
    config = _config(folder)
    with _reading(folder / "config.toml"):
        per_seed = (setting.name.replace("-", "_") for setting in _core.all_settings() if setting.per_seed)
        varied = [key for key in per_seed if isinstance(config.get(key), list) and len(set(config[key])) > 1]
        for place in range(config["seeds"]):
            groups[tuple((key, config[key][place]) for key in varied)].append(config["seed"] + place)
    for scalars, seeds in groups.items():
        own_name = ", ".join([name, *(f"{key.replace('_', '-')} {value:g}" for key, value in scalars)])
        variant = _variant(own_name, folder, config | dict(scalars), seeds)
        if variant.finished and variant.seeds and is_dialogue(config):
            policies = [load(folder, seed) for seed in variant.seeds]
            variant.test = _test(policies, dialogues, None)
            variant.by_error_rate = {rate: _test(policies, dialogues, rate) for rate in error_rates}
            variant.samples = _samples(policies[0])
        yield variant


def _variant(name: str, folder: Path, config: dict[str, Any], planned: list[int]) -> Variant:
    snapshots: dict[int, list[list[float]]] = defaultdict(list)
    with _reading(folder / "metrics.csv"), open(folder / "metrics.csv", newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            snapshots[int(row["seed"])].append(
                [float(row.get(name) or "nan") for name in ("dialogues", "steps")]
                + [float(row[name]) for name in METRICS]
            )

    results, seconds, hardware = {}, [], set()
    for seed in planned:
        # When a run is extended, the shorter run's result.json remains until the seed finishes, so check its length.
        path = folder / f"seed-{seed}" / "result.json"
        match _core.read_result(path.parent):
            case has_diverged, played, rows if has_diverged or played >= (config.get("steps") or config["dialogues"]):
                results[seed], snapshots[seed] = has_diverged, rows
        if not results.get(seed) and (path := path.with_name("time.json")).exists():
            with _reading(path):
                time = json.loads(path.read_bytes())
                seconds.append(float(time["seconds"]))
                hardware.add(time["hardware"])

    diverged = [seed for seed in results if results[seed]]
    living = [seed for seed in planned if seed not in diverged]
    longest = max((len(snapshots[seed]) for seed in living), default=0)
    seeds = [seed for seed in living if len(snapshots[seed]) == longest > 0]
    episodes, steps, *metrics = np.array([snapshots[seed] for seed in seeds]).reshape(len(seeds), longest, 5).T
    count = max(len(seeds), 1)
    means = (episodes.sum(1) // count).astype(np.int64), steps.sum(1) / count
    finished = len(results) == len(planned)
    variant = Variant(name, config, seeds, diverged, finished, *means, _scores(np.array(metrics)), seconds, hardware)
    variant.lagging = [seed for seed in living if seeds and seed not in seeds]
    variant.diagnostics = _diagnostics(folder / "diagnostics.csv", episodes, seeds)
    return variant


def _diagnostics(path: Path, played: NDArray[np.float64], seeds: list[int]) -> Scores:
    """Reads diagnostics.csv at the episode counts in `played`, [snapshots, seeds]. A missing row gives NaN."""
    rows = {}
    if path.exists():
        with _reading(path), open(path, newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                rows[int(row["dialogues"]), int(row["seed"])] = [float(row[name] or "nan") for name in DIAGNOSTICS]
    means = [
        [rows.get(key, [np.nan] * len(DIAGNOSTICS)) for key in zip(counts, seeds, strict=True)] for counts in played
    ]
    table = np.reshape(means, (len(played), len(seeds), len(DIAGNOSTICS))).astype(np.float64)
    return dict(zip(DIAGNOSTICS, np.moveaxis(table, -1, 0), strict=True))


def _test(policies: list[Policy], dialogues: int, error_rate: float | None) -> Test:
    test = evaluate_policies(policies, dialogues=dialogues, error_rate=error_rate)
    rows = np.array([score for _, *score in test.scores]).T
    handcrafted = _scores(np.array(test.handcrafted()))
    return Test(
        _scores(rows),
        {name: float(score) for name, score in handcrafted.items()},
        dict(zip(test.summary_actions, test.taken, strict=True)),
        None if np.isnan(test.slots_per_inform) else test.slots_per_inform,
    )


def _samples(policy: Policy) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "samples.jsonl")
        evaluate_policies([policy], dialogues=SAMPLE_DIALOGUES, transcripts=path)
        return list(map(json.loads, path.read_bytes().splitlines()))
