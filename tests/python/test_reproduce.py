import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from claims import MORE, Claim, compare, early_success, interval_of, reward

import acerlab
from acerlab import report
from acerlab.report import Interval
from support import PACKAGES, PROJECT


def test_only_a_whole_interval_decides_a_claim() -> None:
    intervals = [(1, 2), (-1, 2), (-2, -1), (math.nan, math.nan)]
    verdicts = [Claim("", "", "", 2, Interval(1, *bounds), MORE).verdict() for bounds in intervals]
    assert verdicts == ["holds", "undecided", "**does not hold**", "undecided"]


def test_a_later_round_of_seeds_must_meet_a_stricter_level() -> None:
    for count, errors in ((200, 1.96), (450, 2.24)):
        assert interval_of(np.resize([-1.0, 1], count)).high * count**0.5 == pytest.approx(errors, abs=0.13)


def test_a_difference_pairs_the_seeds_that_both_variants_have() -> None:
    better = SimpleNamespace(seeds=[0, 2, 3, 4], final={"reward": np.array([1.0, 21, 31, 99])})  # seed 1 diverged
    worse = SimpleNamespace(seeds=[0, 1, 2, 3], final={"reward": np.array([0.0, 10, 20, 30])})
    assert compare(reward, better, worse).tolist() == [1, 1, 1]
    assert compare(reward, better).mean() == 38


def test_the_short_study_of_c_has_the_early_success_of_the_long_one() -> None:
    found = []
    for name in ("truncation", "truncation-early"):
        study = PROJECT / f"experiments/{name}.toml"
        folder = acerlab.sweep(study, progress=False, seeds=1, hidden=[8, 8], batch_dialogues=2, out=name)
        found.append(early_success(report.read(folder, dialogues=1)[0]["truncation 20"]).tolist())
    assert found[0] == found[1] != [0]


def test_the_quick_form_draws_every_study_and_gives_every_claim_a_number() -> None:
    script = [sys.executable, PROJECT / "experiments/reproduce.py", "--quick", "--out", "quick"]
    said = subprocess.check_output(script, encoding="utf-8", env=os.environ | {"PYTHONPATH": str(PACKAGES)})
    assert "will take about 0 h" in said
    for study in (PROJECT / "experiments").glob("*.toml"):
        assert Path(f"quick/report/{study.stem}-curves.svg").exists()
    rows = Path("quick/report/claims.md").read_text("utf-8").splitlines()[2:]
    assert rows and all(" to " in row.split("|")[6] for row in rows)
    rows = Path("quick/report/benchmark.md").read_text("utf-8").splitlines()[2:]
    assert len(rows) == 24 and all(row.count(" to ") == 2 for row in rows)
