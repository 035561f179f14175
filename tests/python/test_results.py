"""A result says what it is of, and nothing that happens to its run afterwards makes it wrong."""

import json
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import acerlab
from acerlab.report import read
from support import PACKAGES, QUICK, command, files, recorded_case, report

SMALL = ["--hidden", 16, "--batch-dialogues", 8, "--eval-dialogues", 20, "--eval-every", 20, "--device", "cpu"]


def limited(limit, amount, *arguments, **variables):
    """Runs the command under a resource limit, or with more environment variables."""

    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (amount, amount))

    words = [PACKAGES / "acerlab/bin/acerlab", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, preexec_fn=prepare, env=variables)


def exported(policy, beliefs, masks):
    acerlab.export_onnx(policy, "policy.onnx")
    return onnxruntime.InferenceSession("policy.onnx").run(None, {"observation": beliefs, "mask": masks})[0]


@pytest.mark.parametrize("fate", ["grown", "deleted"])
def test_a_loaded_policy_is_a_value(fate):
    policy, beliefs, masks = recorded_case("slots")

    def behaviour():
        reply = acerlab.Conversation(policy, explain=True).step("inform(area=harbour)")
        return acerlab.evaluate(policy, dialogues=50), reply, exported(policy, beliefs, masks).tolist()

    before, run = behaviour(), policy.path.parents[1]
    if fate == "grown":
        assert acerlab.evaluate(acerlab.train(resume=run, dialogues=200, progress=False), dialogues=50) != before[0]
    else:
        shutil.rmtree(run)
    assert behaviour() == before and before[2] == policy.predict(beliefs, masks).tolist()


@pytest.mark.parametrize("width", [14, 16, 1034, 1036])
def test_an_export_refuses_a_mask_of_the_wrong_width(width):
    policy, beliefs, _ = recorded_case("slots")
    with pytest.raises(Exception, match="out of data bounds"):
        exported(policy, beliefs, np.ones((len(beliefs), width), bool))


def test_a_mean_leaves_out_and_names_the_seeds_that_lag_or_diverged(capsys):
    report("train", *SMALL, "--dialogues", 40, "--seeds", 3, "--learning-rate", "0.001,0.001,1e30", "--out", "run")
    finished = report("eval", "run", "--dialogues", 20)
    Path("run/config.toml").write_text(
        Path("run/config.toml").read_text().replace("seeds = 3", "seeds = 5").replace("1e+30]", "1e+30, 0.001, 0.001]")
    )
    shutil.copytree("run", "lagging")
    report("train", "--config", "run/config.toml", "--stop-after", 7, "--out", "early")
    shutil.copytree("early/seed-3", "lagging/seed-3")

    found = report("eval", "lagging", "--dialogues", 20)
    assert [seed["seed"] for seed in found["seeds"]] == [0, 1] and found["reward"] == finished["reward"]
    assert [list(seed.values()) for seed in found["left_out"]] == [
        [2, "diverged"],
        [3, "stopped after 7 dialogues"],
        [4, "not begun"],
    ]
    text = command("eval", "lagging", "--dialogues", 20).stdout
    assert "mean of 2 seeds" in text and "Left out: seed 2 (diverged)" in text
    assert acerlab.evaluate("lagging", dialogues=20).reward == found["reward"]
    assert "Left out: seed 3 (stopped after 7 dialogues)" in capsys.readouterr().err


def test_a_run_that_was_grown_and_stopped_says_what_it_shows():
    report("train", *SMALL, "--dialogues", 40, "--out", "run")
    report("train", "--resume", "run", "--dialogues", 100_000, "--stop-after", 100)
    assert "its policies after 40 of 100,000 dialogues" in command("eval", "run", "--dialogues", 5).stdout
    (variant,) = read("run", dialogues=5)[0].variants
    assert not variant.finished and variant.dialogues[-1] == 100


def test_seeds_with_different_scalars_are_different_variants():
    run = acerlab.train(**QUICK, dialogues=10, seeds=4, learning_rate=[0.001, 0.002, 0.003, 0.001], out="rates")
    assert [(variant.name, variant.seeds) for variant in read(run, dialogues=5)[0].variants] == [
        ("rates, learning-rate 0.001", [0, 3]),
        ("rates, learning-rate 0.002", [1]),
        ("rates, learning-rate 0.003", [2]),
    ]
    assert "learning-rate 0.002" in command("eval", "rates", "--dialogues", 5).stdout


@pytest.mark.parametrize("stop", [None, 40])
def test_a_diverged_seed_does_not_stop_the_others(stop):
    settings = QUICK | {"dialogues": 60, "eval_every": 20}
    run = acerlab.train(**settings, seeds=2, learning_rate=[1e30, 0.001], stop_after=stop)
    run = acerlab.train(resume=run, progress=False)
    alone = acerlab.train(**settings, seed=1)
    assert run.complete and run.diverged == (0,) and np.isnan(run.reward[:, 0]).all()
    assert np.array_equal(run.reward[:, 1], alone.reward[:, 0]) and acerlab.load(run).seed == 1
    assert files(run.path / "seed-1") == files(alone.path / "seed-1")


def test_a_filter_that_grows_without_bound_has_diverged():
    finished = command("train", "--algo", "ktd", "--process-noise", 0.01, "--dialogues", 1000, "--out", "run")
    assert finished.returncode == 1 and "diverged" in finished.stderr
    assert json.loads(Path("run/seed-0/result.json").read_text())["diverged"]


@pytest.mark.parametrize("room", [0, 5000])
def test_a_full_disk_leaves_a_run_that_was_to_gain_seeds_as_it_was(room):
    report("train", *SMALL, "--dialogues", 20, "--seeds", 2, "--out", "run")
    before = files("run"), sorted(Path("run").iterdir())
    assert limited(resource.RLIMIT_FSIZE, room, "train", "--resume", "run", "--seeds", 3).returncode == 1
    assert (files("run"), sorted(Path("run").iterdir())) == before
    Path("run/seed-7").mkdir()
    assert len(report("eval", "run", "--dialogues", 5)["seeds"]) == 2


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:100])])
def test_a_study_trains_a_lost_policy_again(harm):
    Path("study.toml").write_text("seeds = 2\ndialogues = 20\nhidden = 8\neval_dialogues = 5\n")
    folder = acerlab.sweep("study.toml", device="cpu", progress=False)
    before = files(folder)
    harm(folder / "acer/seed-1/policy.safetensors")
    assert report("sweep", "study.toml", "--device", "cpu")["trained"] == 1 and files(folder) == before


@pytest.mark.parametrize("length", [70, 80, 90])
def test_a_run_can_be_shortened_to_what_it_has_trained(length):
    report("train", *SMALL, "--dialogues", 40, "--out", "run")
    report("train", "--resume", "run", "--dialogues", 3_000_000, "--stop-after", min(length, 80))
    refused = command("train", "--resume", "run", "--dialogues", 60)
    assert refused.returncode == 2 and f"has trained on {min(length, 80)} dialogues" in refused.stderr
    assert report("train", "--resume", "run", "--dialogues", length)["complete"]
    report("train", *SMALL, "--dialogues", length, "--epsilon-dialogues", 40, "--out", "unbroken")
    assert files("run") == files("unbroken")


def test_a_grown_run_has_the_best_policy_of_an_unbroken_one():
    settings = QUICK | {"eval_every": 20, "seeds": 8, "epsilon_dialogues": 50}
    grown = acerlab.train(**settings, dialogues=50)
    assert list(grown.path.glob("seed-*/best.regular.safetensors"))  # some seed's best is one that only ends the run
    acerlab.train(resume=grown, dialogues=80, progress=False)
    assert files(grown.path) == files(acerlab.train(**settings, dialogues=80).path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_a_callback_forks_does_not_keep_the_lock():
    children = []

    def fork(snapshot):
        if (child := os.fork()) == 0:
            time.sleep(60)
            os._exit(0)
        children.append(child)
        return False

    run = acerlab.train(**QUICK, dialogues=40, eval_every=20, callback=fork)
    try:
        assert report("train", "--resume", run.path)["complete"]
    finally:
        os.kill(children[0], signal.SIGKILL)
        os.waitpid(children[0], 0)


def test_a_callback_may_change_the_working_directory(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    settings = QUICK | {"dialogues": 40, "eval_every": 20}
    still = acerlab.train(**settings)
    run = acerlab.train(**settings, out="run", tensorboard="log", callback=lambda _: os.chdir(elsewhere))
    assert run.path == tmp_path / "run" and files(run.path) == files(still.path) and not list(elsewhere.iterdir())


@pytest.mark.parametrize("policy", ["handcrafted", "general"])
def test_ctrl_c_stops_an_evaluation(policy):
    # Unless it stops, the transcripts of so many dialogues fill the file's 100 MB, and that is another error.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**8, limits[1]))
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            acerlab.evaluate(policy, dialogues=10**7, transcripts="lines.jsonl", device="cpu")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sum(path.stat().st_size for path in Path().iterdir()) < 10**8


def test_a_sweep_runs_in_slurms_interactive_shell():
    Path("study.toml").write_text("seeds = 1\ndialogues = 10\nhidden = 8\neval_dialogues = 5\n")
    step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_TASK_PID": str(os.getpid())}
    sweep = resource.RLIMIT_CORE, 0, "sweep", "study.toml"
    assert limited(*sweep, **step).returncode == 2
    assert limited(*sweep, **step | {"SLURM_PROCID": "1"}, SLURM_PTY_PORT="45418").returncode == 2
    assert limited(*sweep, **step, SLURM_PTY_PORT="45418").returncode == 0


@pytest.mark.parametrize(
    "flags", [["--algo", "gp", "--seeds", 65535], ["--preset", "general", "--hidden", "16384,16384"]]
)
def test_what_cannot_fit_in_memory_is_refused(flags):
    refused = limited(resource.RLIMIT_AS, 4 * 10**9, "train", "--device", "cpu", *flags, "--out", "run")
    assert refused.returncode == 2 and not Path("run").exists(), refused.stderr


@pytest.mark.parametrize("name", ["bench", "profile"])
def test_a_timing_reports_its_share_of_the_core(name):
    flags = [name, "--device", "cpu", "--hidden", "8", "--actions", "summary", "--seconds", "0.1"]
    flags += ["--train", "--warm-up", "5"] if name == "profile" else []
    assert "% of the wall time on each core" in subprocess.check_output(
        [PACKAGES / "acerlab/bin/acerlab", *flags], text=True
    )
