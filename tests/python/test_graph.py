"""A recorded step's graph: its fusion, its profile, its picture and its hash."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from anchored_acer import anchored_acer

import acerlab
from acerlab import tensor as t
from support import QUICK, files, report

SHORT = QUICK | {"dialogues": 20, "eval_every": 10}


def training_step(**options):
    adam, x = t.Adam(t.asarray(np.linspace(-1, 1, 12))), t.asarray(np.linspace(0, 1, 40).reshape(10, 4))

    @t.scope("head")
    def head(hidden):
        return t.log_softmax(hidden)[..., 0].mean()

    def step():
        with t.scope("model"):
            with t.scope('a "trunk" & more'):
                hidden = t.tanh(x @ adam.weights.reshape(4, 3))
            loss = head(hidden)
        adam.step(t.gradients(loss, [adam.weights])[0])
        return loss

    return t.record(step, **options)


def test_fusion_saves_launches_and_changes_no_bit():
    fused, unfused = training_step(), training_step(fuse=False)
    losses = [(float(fused()), float(unfused())) for _ in range(5)]
    assert all(a == b for a, b in losses) and losses[-1] < losses[0]
    assert 2 * fused.launches < unfused.launches


@pytest.mark.parametrize("algo", ["acer-composed", "dqn", "anchored-acer"])
def test_training_gives_the_same_files_without_fusion(algo):
    runs = [acerlab.train(**SHORT, algo=algo, no_fusion=off) for off in (False, True)]
    assert files(runs[0].path / "seed-0") == files(runs[1].path / "seed-0")


def test_a_record_is_profiled_by_scope_and_left_as_it_was(capsys):
    profiled = training_step(fuse=False)
    rows = [row["path"] for row in acerlab.profile(profiled, seconds=0)["recording"]]
    assert {"step/adam", 'step/tanh [10, 3] in model.a "trunk" & more', "step/exp [10, 3] in model.head"} <= set(rows)
    assert "in model.head" in capsys.readouterr().out
    assert float(profiled()) == float(training_step()())
    with pytest.raises(TypeError, match="hidden"):
        acerlab.profile(profiled, hidden=8)


def test_graphviz_draws_the_graph():
    step = training_step()
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson0"], input=step.dot(), text=True))
    labels = [each["label"] for each in drawn["objects"]]
    assert any(label.startswith("tanh [10, 3]") and '"trunk"' in label for label in labels)
    assert len(drawn["edges"]) > len(str(step).splitlines()) / 2


def test_the_profiler_takes_any_learner_and_any_task():
    small = {"warm_up": 3, "steps": 2, "seconds": 0}
    rows = [row["path"] for row in acerlab.profile("CartPole-v1", algo="anchored-acer", anchor=1, **small)["training"]]
    assert {"step/play", "step/update/retrace"} <= set(rows)
    assert "step/learn" in [row["path"] for row in acerlab.profile(algo="gptd", **small)["training"]]
    assert report("profile", "--train", "--algo", "enac", "--warm-up", 1, "--steps", 1, "--seconds", 0)["training"]


def define(edit=""):
    """Defines the learner `edited`. The edits that start with "same" leave its loss as it is."""
    table = t.asarray([1, 2 + (edit == "captured table")])

    @t.learner
    def edited(batch):
        if edit == "same, in another order":
            t.exp(batch.entropy * batch.discount)
        value = batch.value if edit == "no stop_gradient" else t.stop_gradient(batch.value)
        error = batch.retrace(value, batch.q_taken, batch.ratio if edit == "retrace" else 1) - batch.q_taken
        scale = t.asarray([1, 1 + (edit == "array")]) * table
        scale[..., 0] = 2
        weight = batch.entropy_weight if edit == "setting" else batch.critic_weight
        squash = t.sigmoid if edit == "function" else t.tanh
        first = batch.log_pi[..., 1 if edit == "slice" else 0]
        x, y = (t.variable(t.stop_gradient(batch.q_taken)) for _ in range(2))
        weight = weight * t.stop_gradient(t.gradients((x - y).sum(), [y if edit == "target" else x])[0])
        ones = t.asarray([1, 1])
        scale *= t.retrace(
            ones, ones, ones, ones, discount=0.5 if edit == "discount" else 0.9, lengths=[[1 + (edit == "lengths")]]
        )
        return (weight * error**2 * scale + (0.25 if edit == "number" else 0.5) * squash(value * first)).sum()


@pytest.mark.parametrize(
    "edit",
    [
        "number",
        "function",
        "no stop_gradient",
        "retrace",
        "array",
        "captured table",
        "setting",
        "slice",
        "target",
        "discount",
        "lengths",
    ],
)
def test_an_edited_loss_is_noticed(edit):
    define()
    run = acerlab.train(**SHORT, algo="edited", stop_after=10)
    before = files(run.path)
    define(edit)
    with pytest.raises(ValueError, match="another loss, before the function of edited was edited"):
        acerlab.train(resume=run, progress=False)
    assert files(run.path) == before
    define("same, in another order")
    assert acerlab.train(resume=run, progress=False, no_fusion=True).complete


def test_a_study_does_not_give_old_results_for_an_edited_loss():
    Path("study.toml").write_text('seeds = 2\nalgo = "edited"\nactions = "summary"\nhidden = 8\ndialogues = 10\n')
    for _ in range(2):
        define()
        acerlab.sweep("study.toml", progress=False, device="cpu")
    define("number")
    with pytest.raises(ValueError, match="another loss"):
        acerlab.sweep("study.toml", progress=False, device="cpu", no_graph=True)


def test_the_hash_of_a_loss_never_changes():
    """Runs store it. If it changed, a later release would take their losses to have been edited."""

    @t.learner
    def pinned(batch):
        x = batch.pi.reshape(1, -1, 3, 5)
        mixed = t.linear_scan(t.softmax(x @ x.mT, axis=2), t.unfold(x, (1,))[..., :3], 2).logsumexp((2, 3))
        rest = t.concat([t.gather(batch.q, batch.pi.argmax()), t.log_softmax(batch.q) ** 3, abs(batch.q) ** 0.5])
        return anchored_acer(batch) + mixed.mean() + (rest * batch.random.uniform(rest)).min()

    run = acerlab.train(**SHORT | {"actions": "summary", "dialogues": 1}, algo="pinned")
    assert json.loads((run.path / "seed-0/result.json").read_text("utf-8"))["settings"]["loss"] == "536cefae733c9c86"
