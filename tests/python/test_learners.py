"""Learners written in Python."""

import re
from pathlib import Path

import numpy as np
import pytest
from anchored_acer import anchored_acer

import acerlab
from acerlab import tensor as t
from support import QUICK, command, files, report, weights_of

SHORT = QUICK | {"dialogues": 30, "eval_every": 10, "weight_deviation": 0.3}
OWN = t.Adam(t.asarray(1))


@t.learner(like="a2c-er")
def actor_critic(batch):
    weight = t.stop_gradient(t.minimum(batch.truncation, batch.ratio))
    error = batch.retrace(batch.value, batch.value, batch.ratio) - batch.value
    objective = weight * t.stop_gradient(error) * batch.log_pi_taken + batch.entropy_weight * batch.entropy
    return (batch.critic_weight * weight * error**2 - objective).sum()


@pytest.mark.parametrize(
    ("ours", "built_in", "shared"),
    [
        ({"algo": "anchored-acer", "anchor": 0}, {"algo": "acer", "trust_region": "off"}, settings)
        for settings in (
            {"actions": "summary", "truncation": 0.7},
            {"payload_head": "joint", "acting": "sampled", "truncation": 0.7},
            {"trace": "tree-backup"},
        )
    ]
    + [({"algo": "actor-critic"}, {"algo": "a2c-er"}, {})],
)
def test_a_loss_in_python_trains_as_the_same_loss_does_in_cpp(ours, built_in, shared):
    settings = SHORT | shared | {"dialogues": 10}
    runs = [acerlab.train(**settings, **own) for own in (ours, built_in)]
    start = weights_of(acerlab.train(**settings | {"dialogues": 1}, **built_in))
    found, wanted = map(weights_of, runs)
    assert np.linalg.norm(found - wanted) < 0.01 * np.linalg.norm(wanted - start)
    for name in ("critic_loss", "entropy", "truncated", "gradient_norm"):
        np.testing.assert_allclose(*(run.diagnostics[name] for run in runs), rtol=1e-3, equal_nan=False)


def test_a_batch_agrees_with_itself():
    seen = []

    @t.learner
    def spy(batch):
        names = (
            "pi log_pi action average_log_pi observation mask q mu log_pi_taken q_taken ratio value entropy divergence"
        )
        seen.append({name: t.to_numpy(getattr(batch, name))[0] for name in names.split()})
        return anchored_acer(batch)

    acerlab.train(**SHORT | {"dialogues": 5}, algo="spy", no_graph=True, acting="sampled", learning_rate=0.03)
    assert len(seen) == 5
    got = seen[-1]
    pi, log_pi, action, average = got["pi"], got["log_pi"], got["action"], got["average_log_pi"]
    assert pi.shape[1] == 1035 and got["observation"].shape[1] == 268 and not (pi * (1 - got["mask"])).any()
    np.testing.assert_allclose(np.exp(log_pi), pi, rtol=1e-4, equal_nan=False)
    sums = {
        "log_pi_taken": action * log_pi,
        "q_taken": action * got["q"],
        "ratio": action * pi / (action * got["mu"]).sum(1, keepdims=True),
        "value": pi * got["q"],
        "entropy": -pi * log_pi,
        "divergence": np.exp(average) * (average - log_pi),
    }
    for name, terms in sums.items():
        np.testing.assert_allclose(got[name][:, 0], terms.sum(1), rtol=1e-3, atol=1e-5, equal_nan=False)
    np.testing.assert_allclose([got["mu"].sum(1), action.sum(1)], 1, rtol=1e-4)


def test_an_operator_in_place_leaves_the_batch_as_it_was():
    @t.learner
    def halving(batch):
        truncation, value = batch.truncation, t.stop_gradient(batch.value)
        truncation *= 0.5
        value += 1
        return anchored_acer(batch)

    runs = [acerlab.train(**SHORT, algo=name) for name in ("halving", "anchored-acer")]
    assert np.array_equal(*map(weights_of, runs))


def test_it_is_traced_once_and_has_populations_and_resuming():
    calls = []

    @t.learner
    def counted(batch, pull=0.5):
        calls.append(pull)
        return anchored_acer(batch, pull)

    settings = SHORT | {"algo": "counted", "pull": 2, "seeds": 2, "truncation": [1, 5]}
    whole = acerlab.train(**settings, threads=2)
    assert set(calls) == {2} and len(calls) <= 4  # once a learner, once for its memory and once for its hash
    part = acerlab.train(**settings, stop_after=10, no_graph=True)
    acerlab.train(resume=part, progress=False)
    assert files(part.path / "seed-1") == files(whole.path / "seed-1")
    assert (whole.diagnostics["divergence"][-1] > 0).all()


def test_a_program_without_the_function_reads_its_policies_but_cannot_train():
    run = acerlab.train(**SHORT, algo="anchored-acer", anchor=1, stop_after=20)
    assert report("eval", run.path, "--dialogues=30")["reward"] == acerlab.evaluate(run, dialogues=30).reward
    assert command("report", run.path, "--out", "page").returncode == 0
    refused = command("train", "--resume", run.path)
    assert refused.returncode == 2 and "is a run of anchored-acer" in refused.stderr


def test_it_has_sweeps_and_the_profiler(capsys):
    Path("study.toml").write_text(
        'seeds = 1\nalgo = "anchored-acer"\nactions = "summary"\nhidden = 8\ndialogues = 10\n'
        "eval_dialogues = 5\n[grid]\nanchor = [0, 5]\n"
    )
    folder = acerlab.sweep("study.toml", progress=False, device="cpu")
    assert len({path.read_bytes() for path in folder.rglob("policy.safetensors")}) == 2
    found = acerlab.profile(algo="anchored-acer", actions="summary", hidden=8, warm_up=5, steps=1, seconds=0)
    assert "step/update/retrace" in [row["path"] for row in found["training"]]
    assert " ops, up to [" in capsys.readouterr().out
    assert re.search(r"= relu\(%\d+\)  # \S+:\d+\n", Path("runs/profile/training-graph.txt").read_text("utf-8"))


def test_a_whole_keyword_arrives_as_an_int_in_the_profiler_too():
    seen = []

    @t.learner
    def repeated(batch, times=2):
        seen.extend(range(times))
        return batch.entropy.sum()

    acerlab.profile(algo="repeated", times=3, actions="summary", hidden=8, warm_up=1, steps=1, seconds=0)
    assert set(seen) == {0, 1, 2}


def test_q_learning_learns_and_a_second_definition_replaces_the_first():
    @t.learner
    def q_learning(batch, unused=1):
        raise AssertionError

    @t.learner(like="dqn")
    def q_learning(batch):  # noqa: F811
        best = t.where(batch.mask, batch.average_q, -1e30).max(-1)
        return ((batch.retrace(best, best, 0 * best) - batch.q_taken) ** 2).sum()

    run = acerlab.train(algo="q-learning", actions="summary", hidden=32, dialogues=600, batch_dialogues=16)
    assert run.success[-1, 0] > 0.8
    with pytest.raises(TypeError, match="unused"):
        acerlab.train(algo="q-learning", unused=2)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda batch: 1 / 0, ZeroDivisionError, "division"),
        (lambda batch: None, TypeError, "return a Tensor"),
        (lambda batch: batch.value, ValueError, "sum it to one number"),
        (lambda batch: batch.reward.sum(), ValueError, "returned a constant"),
        (lambda batch: batch.value.sum() > 0 or 1, ValueError, "no_graph=True"),
        (lambda batch: batch.value[:, :3].sum(), IndexError, "cannot be cut"),
        (lambda batch: batch.heads["guess"].sum(), KeyError, "guess"),
        (lambda batch: (batch.value @ batch.value.mT).sum(), ValueError, "live counts along two axes"),
        (lambda batch: (batch.value * OWN.weights).sum(), ValueError, "would never be trained"),
        (lambda batch: OWN.step(t.asarray(1)), ValueError, "no checkpoint would hold it"),
        (lambda batch: OWN.weights.assign(1), ValueError, "no checkpoint would hold it"),
        (lambda batch: batch.weights.assign(0), ValueError, "read-only"),
        (lambda batch: setattr(batch, "discount", 0.5), AttributeError, "read-only"),
    ],
)
def test_a_fault_in_the_loss_is_raised_and_the_folder_can_be_used_again(body, error, words):
    @t.learner
    def faulty(batch):
        return body(batch)

    with pytest.raises(error, match=re.escape(words)):
        acerlab.train(**SHORT, algo="faulty", seeds=2, threads=2, out="run")
    assert acerlab.train(**SHORT, out="run").complete


def test_names_that_are_taken_are_refused_and_break_nothing():
    def acer(batch): ...
    def clashing(batch, discount=0.5): ...
    def untyped(batch, scale): ...

    for function, error, words in [
        (acer, ValueError, "one of that name"),
        (clashing, ValueError, "cannot be a new setting"),
        (untyped, TypeError, "a number as its default"),
        (lambda batch: None, ValueError, "small letters"),
    ]:
        with pytest.raises(error, match=words):
            t.learner(function)
    with pytest.raises(ValueError, match="a2c-er"):
        t.learner(like="gp")(anchored_acer)
    assert acerlab.train(**SHORT, algo="anchored-acer").complete
