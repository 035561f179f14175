"""What the releases wrote and offered.

Of tests/release/files, commit 8335ebf wrote `general`, `shared`, `tables`, `gymnasium`, `learner`, `lakes`, `lodges`
and conversation.json, release 0.2.0 `memory` and `module`, and ba48156 the rest.
The scores are those that each commit gave. Simulated people may change, so `shared`, `tables` and `learner` have
scores with PyDial's users instead, from the last commit that gave the release's scores with people.
"""

import inspect
import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import acerlab
from acerlab import tensor as t
from acerlab.report import read
from support import PROJECT, command, files, report, run_guide

RELEASE = PROJECT / "tests/release"
SCORES = json.loads((RELEASE / "scores.json").read_text())
NAMES = tomllib.loads((RELEASE / "names.toml").read_text())


@pytest.fixture(autouse=True)
def released_files(empty_folder):
    shutil.copytree(RELEASE / "files", ".", dirs_exist_ok=True)


def scores(result):
    return np.array([[seed[name] for name in ("success", "reward", "turns")] for seed in result["seeds"]])


@pytest.mark.parametrize("run", SCORES["eval"])
def test_a_policy_scores_as_it_did(run):
    users = ["--users", "pydial"] * (run in ("shared", "tables", "learner"))
    assert scores(report("eval", run, "--dialogues", 50, *users)) == pytest.approx(np.array(SCORES["eval"][run]))


def test_their_table_would_be_read_otherwise_today():
    table = "finished/domain/inns.csv"
    assert "no name" in command("domain", table).stderr
    assert report("domain", table, "--domain-rules", 1)["rows"] == 24


def test_a_stopped_run_ends_as_it_did():
    before = Path("stopped/seed-0/policy.safetensors").read_bytes()
    report("train", "--resume", "stopped", "--stop-after", 30)
    assert Path("stopped/seed-0/policy.safetensors").read_bytes() != before
    assert scores(report("train", "--resume", "stopped")) == pytest.approx(np.array(SCORES["resumed"]))


def test_a_stopped_run_of_the_shared_network_ends_as_it_did():
    # Its replay has wrapped round, so the order of its episodes decides the batches that follow.
    assert scores(report("train", "--resume", "general")) == pytest.approx(np.array(SCORES["resumed general"]))


def test_a_stopped_run_with_people_keeps_its_curve_and_goes_on_learning():
    before = Path("tables/metrics.csv").read_text().splitlines()
    assert report("train", "--resume", "tables")["success"] >= 0.9
    after = Path("tables/metrics.csv").read_text().splitlines()
    assert len(after) > len(before) and all(new.startswith(old) for old, new in zip(before, after, strict=False))


@pytest.mark.parametrize("run", ["memory", "module"])
def test_a_stopped_run_of_a_graph_resumes(run):
    assert acerlab.train(resume=run, progress=False).dialogues.tolist() == [200, 240]


def test_a_python_learners_run_resumes():
    @t.learner
    def pulled(batch, pull=0.5):
        target = batch.retrace(t.stop_gradient(batch.value), batch.q_taken, t.stop_gradient(batch.ratio))
        loss = (target - batch.q_taken) ** 2 - t.stop_gradient(target - batch.value) * batch.log_pi_taken
        loss += pull * batch.divergence
        return loss.sum()

    before = Path("learner/seed-0/policy.safetensors").read_bytes()
    run = acerlab.train(resume="learner", progress=False)
    assert run.complete and not run.diverged and Path("learner/seed-0/policy.safetensors").read_bytes() != before


def test_a_gymnasium_run_scores_as_it_did_and_resumes_with_raw_observations():
    assert list(acerlab.evaluate("gymnasium", "Acrobot-v1", episodes=2)) == SCORES["gymnasium"]
    assert acerlab.load("gymnasium").q(np.linspace(-1, 1, 6)) == pytest.approx(SCORES["gymnasium q"], rel=1e-5)
    assert acerlab.train("Acrobot-v1", resume="gymnasium", segments=40, progress=False).dialogues[-1] == 40
    assert tomllib.loads(Path("gymnasium/config.toml").read_text("utf-8"))["observation_scale"] == 1
    assert np.isnan(acerlab.train("Acrobot-v1", resume="gymnasium", progress=False).steps).all()  # never counted


def test_an_old_runs_config_trains_as_that_run_did():
    run = acerlab.train(config="finished/config.toml", stop_after=0, progress=False)
    assert tomllib.loads((run.path / "config.toml").read_text("utf-8"))["domain_rules"] == 1


def test_a_saved_conversation_goes_on_as_it_did():
    conversation = acerlab.Conversation("shared")
    replies = conversation.restore(Path("conversation.json").read_text()), conversation.step("anything else?")
    assert [reply.act for reply in replies] == SCORES["conversation"]


def test_the_second_releases_tables_would_be_read_otherwise_today():
    for table in ("lodges.csv", "boats.csv"):
        assert report("domain", table)["assumptions"] != report("domain", table, "--domain-rules", 3)["assumptions"]


@pytest.mark.parametrize("study", ["lakes", "lodges"])
def test_a_study_keeps_the_defaults_that_it_began_with(study):
    before = files(study)
    for seeds in (1, 2, 2):
        acerlab.sweep(f"{study}.toml", out=study, seeds=seeds, progress=False)
    after = files(study)
    assert all(after[path] == content for path, content in before.items() if "seed-0" in path.parts)
    assert all(variant.finished and variant.seeds == [0, 1] for variant in read(study, dialogues=5)[0].variants)


def test_a_finished_run_stays_and_can_grow():
    before = files("finished")
    assert report("train", "--resume", "finished")["complete"]
    after = files("finished")
    assert after.pop(Path("metrics.csv")) == before.pop(Path("metrics.csv")).replace(b"\n", b",\n").replace(
        b"s,\n", b"s,steps\n"
    )
    assert before.items() <= after.items()
    # Its policies do not say how long they trained, and are kept even without their results.
    Path("finished/seed-0/result.json").unlink()
    for stop in (10, 20):
        report("train", "--resume", "finished", "--stop-after", stop)
    assert Path("finished/seed-0/policy.safetensors").read_bytes() == before[Path("seed-0/policy.safetensors")]

    grown = acerlab.train(resume="finished", dialogues=60, seeds=3, progress=False)
    assert grown.complete and grown.dialogues.tolist() == [20, 40, 60] and grown.success.shape == (3, 3)
    for name in ("policy.safetensors", "result.json"):
        assert Path("finished/seed-1", name.replace(".", ".earlier.")).read_bytes() == before[Path("seed-1", name)]


def test_a_study_is_skipped_reported_and_can_grow():
    assert report("sweep", "study.toml", "--out", "study")["trained"] == 0
    (study,) = read("study", dialogues=50)
    assert study["truncation 5"].final["reward"] == pytest.approx([SCORES["eval"]["study/truncation-5"][0][1]])
    assert report("sweep", "study.toml", "--out", "study", "--seeds", 2)["trained"] == 2


@pytest.mark.parametrize("name", NAMES["flags"])
def test_the_flags_are_still_there(name):
    offered = re.findall(r"--[a-z-]+", command(name, "--help").stdout)
    assert set(NAMES["flags"][name].split()) <= set(offered)


@pytest.mark.parametrize("name", NAMES["python"])
def test_the_python_names_are_still_there(name):
    found = getattr(acerlab, name)
    parameters = inspect.signature(found).parameters if callable(found) else {}
    assert set(NAMES["python"][name].split()) <= {*parameters, *dir(found)}


@pytest.mark.parametrize("guide", sorted(path.stem for path in (RELEASE / "guides").iterdir()))
def test_the_second_releases_guides_still_run(guide):
    Path("examples").symlink_to(PROJECT / "examples")
    if guide == "your-own-domain":
        report("train", "--domain", "examples/trains.csv", "--dialogues", 20, "--out", "runs/trains")
    assert "acerlab" in run_guide(guide, folder=RELEASE / "guides")
