"""Environment steps, as a budget and as a unit."""

import csv
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import acerlab
from acerlab.report import read, write
from support import QUICK, command, files, report, weights_of


def counting(calls):
    """Makes CartPoles, each of which notes its steps. Test episodes have copies of their own."""

    class Counted(gymnasium.Wrapper):
        def __init__(self):
            super().__init__(gymnasium.make("CartPole-v1"))
            self.place = len(calls)
            calls.append(0)

        def step(self, action):
            calls[self.place] += 1
            return super().step(action)

    return Counted


def test_the_count_is_that_of_the_environments_own_steps():
    calls = []
    run = acerlab.train(counting(calls), steps=3000, eval_every=1000, eval_episodes=1, progress=False)
    assert run.steps[-1] in calls and run.probe_steps == 4000
    assert [0 <= steps - due < 10 for steps, due in zip(run.steps, (1000, 2000, 3000), strict=True)] == [True] * 3


def test_every_row_of_a_vector_environment_counts():
    run = acerlab.train(lambda: gymnasium.make_vec("CartPole-v1", num_envs=8), steps=1600, progress=False)
    assert run.steps[-1] == 1600 and run.dialogues[-1] == 160


@pytest.mark.parametrize("algo", ["acer", "gptd"])
def test_a_budget_of_steps_ends_where_so_many_dialogues_would(algo):
    settings = QUICK | {"epsilon_dialogues": 50} if algo == "acer" else {"algo": algo, "progress": False}
    by_steps = acerlab.train(**settings, steps=300)
    assert 300 <= by_steps.steps[-1] < 325 and len(by_steps.steps) == 20
    by_dialogues = acerlab.train(**settings, dialogues=by_steps.dialogues[-1])
    assert by_dialogues.steps[-1] == by_steps.steps[-1]
    assert np.array_equal(weights_of(by_dialogues), weights_of(by_steps))


def test_a_seed_does_not_depend_on_the_others_or_on_a_stop():
    settings = QUICK | {"steps": 400, "eval_every": 100}
    whole = acerlab.train(**settings, seeds=3)
    assert np.array_equal(weights_of(whole), weights_of(acerlab.train(**settings)))
    stopped = acerlab.train(**settings, seeds=3, stop_after=250)
    assert not stopped.complete
    assert files(acerlab.train(resume=stopped, progress=False)) == files(whole)
    longer = acerlab.train(resume=whole, steps=600, progress=False)
    assert files(longer) == files(acerlab.train(**settings | {"steps": 600}, seeds=3, epsilon_dialogues=40))


def test_steps_are_in_the_progress_the_json_the_csv_tensorboard_and_the_report():
    finished = command("train", "--steps", 200, "--eval-every", 100, "--seeds", 2, "--out", "run")
    assert "dialogues        steps" in finished.stderr and "After 200 steps" in finished.stdout
    rows = list(csv.DictReader(Path("run/metrics.csv").read_text().splitlines()))
    last = np.mean([int(row["steps"]) for row in rows[2:]])
    assert len(rows) == 4 and abs(report("train", "--resume", "run")["steps"] - last) <= 0.5
    assert "dialogues" not in tomllib.loads(Path("run/config.toml").read_text("utf-8"))

    studies = read("run", dialogues=5)
    assert studies[0].variants[0].steps[-1] == last and studies[0].variants[0].finished
    assert "Steps a seed" in Path(write(studies, Path("page"))).read_text("utf-8")

    acerlab.train(**QUICK, steps=200, eval_every=100, tensorboard="log")
    assert [event.step for event in EventAccumulator("log").Reload().Tensors("steps")] == [100, 200]


def test_a_study_takes_a_budget_of_steps():
    Path("study.toml").write_text("dialogues = 5\nhidden = 4\n[grid]\ntruncation = [1, 5]\n")
    (study,) = read(acerlab.sweep("study.toml", steps=100, progress=False), dialogues=5)
    assert [100 <= variant.steps[-1] < 125 for variant in study.variants] == [True, True]


def test_a_run_has_one_budget():
    with pytest.raises(ValueError, match="--steps and --dialogues both set the length"):
        acerlab.train(steps=100, dialogues=10)
    run = acerlab.train(**QUICK, dialogues=2)
    with pytest.raises(ValueError, match="counts dialogues; give its length in those"):
        acerlab.train(resume=run, steps=100)
    again = acerlab.train(config=run.path / "config.toml", steps=400, progress=False)
    assert again.steps[-1] >= 400 and len(again.steps) == 20


def test_a_config_of_a_later_format_is_refused():
    Path("later.toml").write_text("format = 3\n")
    with pytest.raises(ValueError, match="format 3, and this version reads up to 2"):
        acerlab.train(config="later.toml")
