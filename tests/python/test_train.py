import os
import re
import signal
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import acerlab
from support import PROJECT, QUICK, command, files, report, weights_of


def test_python_and_the_command_line_write_the_same_bits() -> None:
    hotels = PROJECT / "examples/hotels.csv"
    run = acerlab.train(
        out="python", domain=hotels, env=np.int8(3), seeds=2, seed=5_000_000_000, dialogues=60, eval_every=25,
        hidden=(24, 12), learning_rate=np.array([0.003, 1e-4]), discount=np.float32(0.9), truncation=2, no_graph=True,
    )  # fmt: skip
    flags = "--env 3 --seeds 2 --seed 5000000000 --dialogues 60 --eval-every 25 --hidden 24,12 --no-graph"
    flags += " --learning-rate 0.003,0.0001 --discount 0.9 --truncation 2"
    printed = report("train", "--out", "command", "--domain", hotels, *flags.split())
    assert files("python") == files("command")

    assert run.complete and run.path == Path("python").absolute()
    assert run.dialogues.tolist() == [25, 50, 60]
    assert run.seeds.tolist() == [5_000_000_000, 5_000_000_001]
    for name in ("success", "reward", "turns"):
        assert getattr(run, name).shape == (3, 2)
        assert getattr(run, name)[-1].tolist() == [seed[name] for seed in printed["seeds"]]


def test_every_flag_of_the_command_is_a_keyword() -> None:
    flags = set(re.findall(r"^ +--([\w-]+)", command("train", "--help").stdout, re.MULTILINE)) - {"json"}
    assert len(flags) > 30
    for flag in flags:
        assert f"\n        {flag.replace('-', '_')}: " in str(acerlab.train.__doc__)


@pytest.mark.parametrize("actions", ["summary", "master"])
def test_how_it_explores_matters_only_on_master_actions(actions: str) -> None:
    runs = [acerlab.train(**QUICK, dialogues=20, actions=actions, exploring=over) for over in ("summary", "master")]
    assert np.array_equal(*map(weights_of, runs)) == (actions == "summary")


@pytest.mark.parametrize(
    "settings",
    [
        {"env": 9},
        {"dialogues": 10**30},
        {"discount": float("nan")},
        {"learning_rate": [0.1, 0.2]},
        {"preset": "tunde"},
        {"domain": "absent.csv"},
        {"resume": "absent"},
        {"dialogues": 10, "dialogues_per_step": 3},
    ],
)
def test_a_bad_value_has_the_commands_message(settings: dict[str, Any]) -> None:
    flags = [f"--{name.replace('_', '-')}={re.sub(r'[][ ]', '', str(value))}" for name, value in settings.items()]
    with pytest.raises(ValueError) as raised:
        acerlab.train(**settings)
    assert command("train", *flags).stderr == f"acerlab: {raised.value}\n"
    assert not os.listdir()


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"discont": 0.9}, TypeError, "train does not take 'discont'; did you mean discount?"),
        ({"dialogues": 10.5}, TypeError, "--dialogues cannot be 10.5; give a whole number"),
        ({"dialogues": True}, TypeError, "give a whole number"),
        ({"dialogues": [1, 2]}, TypeError, "give a whole number"),
        ({"hidden": [[1], [2]]}, TypeError, "--hidden cannot be [1]"),
        ({"discount": "0.9"}, TypeError, "give a number, or a list"),
        ({"no_graph": 1}, TypeError, "give True or False"),
        ({"callback": 3}, TypeError, "give a function"),
        ({"segments": 3}, TypeError, "does not take 'segments'"),
        ({"env": "CartPole-v1"}, TypeError, "a Gymnasium id comes first, as in train('CartPole-v1')"),
        ({"env": "3"}, TypeError, "--env cannot be '3'; give a whole number"),
        ({"hidden": []}, ValueError, "--hidden cannot be ''"),
        ({"out": "a\0b"}, ValueError, "no NUL"),
        ({"out": ""}, ValueError, "give some text"),
        ({"segment_steps": 5}, ValueError, "is for a run on a Gymnasium environment"),
    ],
)
def test_a_bad_keyword_is_named(settings: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=re.escape(words)):
        acerlab.train(**settings)
    assert not os.listdir()


def test_progress_goes_to_pythons_stderr_unless_it_is_off(capsys: pytest.CaptureFixture[str]) -> None:
    acerlab.train(dialogues=7)
    assert re.search(r"Folder +runs/restaurants-env1-1\n.*\n +7 +\d+ +[\d.]+%", capsys.readouterr().err, re.DOTALL)
    acerlab.train(**QUICK, dialogues=7)
    assert capsys.readouterr() == ("", "")


def test_a_callback_sees_each_snapshot_and_can_stop_the_run() -> None:
    settings: dict[str, Any] = QUICK | {"dialogues": 40, "eval_every": 10, "seeds": 2}
    seen: list[acerlab.Snapshot] = []
    whole = acerlab.train(**settings, callback=seen.append)
    assert [snapshot.dialogues for snapshot in seen] == [10, 20, 30, 40]
    assert np.array_equal([snapshot.reward for snapshot in seen], whole.reward)

    part = acerlab.train(**settings, callback=lambda snapshot: snapshot.dialogues < 20)
    assert not part.complete and part.dialogues.tolist() == [10, 20]
    with pytest.raises(ZeroDivisionError):
        acerlab.train(resume=part, callback=lambda _: 1 / 0)
    assert acerlab.train(resume=part).complete
    assert files(part.path) == files(whole.path)


def test_a_run_with_no_snapshot_has_empty_metrics() -> None:
    run = acerlab.train(**QUICK, seeds=2, stop_after=3)
    assert (run.complete, run.dialogues.shape, run.reward.shape) == (False, (0,), (0, 2))


def test_another_thread_runs_meanwhile_and_its_ctrl_c_leaves_a_checkpoint() -> None:
    def interrupt() -> None:
        while not Path("run/seed-0/policy.safetensors").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as raised:
        acerlab.train(**QUICK, out="run", dialogues=10**9, eval_every=10**9)
    assert "resume=" in raised.value.__notes__[0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

    with pytest.raises(ValueError, match="played so far") as refused:
        acerlab.train(resume="run", stop_after=0)
    played = int(re.findall(r"the ([\d,]+) dialogue", str(refused.value))[0].replace(",", ""))
    acerlab.train(**QUICK, out="planned", dialogues=10**9, eval_every=10**9, stop_after=played)
    assert files("run") == files("planned")


def test_a_run_that_diverges_is_a_runtime_error() -> None:
    with pytest.raises(RuntimeError, match="training diverged"):
        acerlab.train(**QUICK, dialogues=20, learning_rate=1e30)


@pytest.mark.parametrize("log", ["notes", "notes/log"])
def test_a_log_that_cannot_be_a_folder_is_refused_before_training(log: str) -> None:
    Path("notes").touch()
    with pytest.raises(ValueError, match="notes is a file"):
        acerlab.train(**QUICK, out="run", tensorboard=log)
    assert not Path("run").exists()


def test_tensorboards_reader_gives_back_the_metrics() -> None:
    run = acerlab.train(**QUICK, out="run", tensorboard="run/log", dialogues=30, eval_every=10, seed=3, seeds=2)
    log = EventAccumulator("run/log").Reload()
    for name in ("success", "reward", "turns"):
        values = getattr(run, name)
        for tag, expected in {
            name: values.mean(1),
            f"{name}/seed-3": values[:, 0],
            f"{name}/seed-4": values[:, 1],
        }.items():
            logged = [(event.step, make_ndarray(event.tensor_proto)) for event in log.Tensors(tag)]
            assert logged == list(zip(run.dialogues, expected.astype(np.float32), strict=True))
