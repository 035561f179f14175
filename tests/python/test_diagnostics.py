"""What shows how a run went: diagnostics, the best policy, and a policy's probabilities and values."""

import csv

import numpy as np
import pytest
from anchored_acer import anchored_acer
from safetensors.numpy import load_file

import acerlab
from acerlab import tensor as t
from support import NETWORKS, QUICK, recorded_case, report


@pytest.mark.parametrize("task", [{"actions": "summary"}, {}, {"payload_head": "joint"}])
def test_the_diagnostics_are_those_of_the_batches(task):
    sums = []

    @t.learner
    def watched(batch):
        error = batch.retrace(batch.value, batch.q_taken, batch.ratio) - batch.q_taken
        loss = anchored_acer(batch)
        terms = [error**2, batch.entropy, batch.divergence, batch.ratio > batch.truncation, 0 * error + 1]
        sums.append([float(term.sum()) for term in (*terms, t.gradients(loss, [batch.weights])[0] ** 2)])
        return loss

    settings = {"dialogues": 40, "eval_every": 20, "truncation": 1, "weight_deviation": 0.3, "learning_rate": 0.01}
    run = acerlab.train(**QUICK, **task, **settings, algo="watched", no_graph=True)
    for snapshot in (0, 1):
        sampled = np.array(sums[20 * snapshot :][:20:16])
        *totals, turns, squares = sampled.sum(0)
        found = [means[snapshot, 0] for means in run.diagnostics.values()]
        assert np.isnan(found.pop(4))  # it has no trust region
        np.testing.assert_allclose(found, [*np.divide(totals, turns), (squares / 2) ** 0.5], rtol=1e-3, equal_nan=False)


def test_they_reach_the_csv_and_the_callback_and_survive_resuming():
    settings = QUICK | {"dialogues": 60, "eval_every": 20, "seeds": 2, "trust_delta": [1e-6, 1e6]}
    snapshots = []
    run = acerlab.train(**settings, callback=snapshots.append)
    assert np.array_equal([each.diagnostics["entropy"] for each in snapshots], run.diagnostics["entropy"])
    bitten = run.diagnostics["trust_region"].mean(0)
    assert bitten[0] > 0 == bitten[1]
    with (run.path / "diagnostics.csv").open() as file:
        rows = list(csv.DictReader(file))
    for name, means in run.diagnostics.items():
        assert [float(row[name]) for row in rows] == pytest.approx(means.ravel())

    resumed = acerlab.train(resume=acerlab.train(**settings, stop_after=27), progress=False)
    assert (resumed.path / "diagnostics.csv").read_bytes() == (run.path / "diagnostics.csv").read_bytes()


def test_the_best_snapshots_policy_is_kept_beside_the_last():
    settings = QUICK | {"dialogues": 200, "eval_every": 20, "learning_rate": 0.05}
    peaks = acerlab.train(**settings, seeds=8).reward[::-1].argmax(0)  # counted back, since the later of equals wins
    settings["seed"] = int(np.flatnonzero((peaks > 1) & (peaks < 9))[0])  # one that rises and falls
    peak, policies = 9 - peaks[settings["seed"]], []

    def weights(policy):
        return {name: array.tolist() for name, array in load_file(policy.path).items()}

    run = acerlab.train(**settings, out="run", callback=lambda _: policies.append(weights(acerlab.load("run"))))
    best = acerlab.load(run, best=True)
    assert weights(best) == policies[peak]
    assert report("eval", run.path, "--best", "--dialogues=50")["reward"] == acerlab.evaluate(best, dialogues=50).reward

    resumed = acerlab.train(resume=acerlab.train(**settings, stop_after=20 * peak + 30), progress=False)
    assert weights(acerlab.load(resumed, best=True)) == policies[peak]


@pytest.mark.parametrize("network", [name for name in NETWORKS if "dqn" not in name])
def test_probabilities_q_and_v_agree(network):
    policy, beliefs, masks = recorded_case(network)
    beliefs, masks = beliefs[::20], masks[::20]
    pi, q = policy.probabilities(beliefs, masks), policy.q(beliefs, masks)
    assert np.array_equal(np.isnan(q), ~masks) and not pi[~masks].any()
    assert pi.sum(1) == pytest.approx(1, rel=1e-4)
    assert policy.value(beliefs, masks) == pytest.approx(np.nansum(pi * q, 1), rel=1e-3, abs=1e-3)
    if network == "summary":
        layers, hidden = load_file(policy.path), beliefs
        hidden = np.maximum(hidden @ layers["trunk.0.weight"].T + layers["trunk.0.bias"], 0)
        assert q[masks] == pytest.approx(20 * (hidden @ layers["q.weight"].T + layers["q.bias"])[masks], abs=1e-3)
        assert np.array_equal(pi.argmax(1), policy.predict(beliefs, masks))
