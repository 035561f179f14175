"""acerlab.tune, and what a sweep tells its callback."""

import itertools
from pathlib import Path

import optuna
import pytest
from optuna.trial import TrialState
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import acerlab
from acerlab import report
from acerlab.tensor import learner
from support import PROJECT, QUICK, files

CATCH, PANEL = PROJECT / "examples/worlds/catch.h", PROJECT / "tests/lab/panel.h"
SMALL = {"steps": 16_000, "hidden": 16, "trials": 8, "batch": 4, "seeds": 1, "final_seeds": 3, "progress": False}


def rates(trial):
    return {"learning_rate": trial.suggest_float("rate", 1e-5, 0.1, log=True)}


def outcome(tuning):
    return [(trial.params, trial.state, trial.intermediate_values) for trial in tuning.study.trials]


def test_it_stops_bad_trials_early_and_tests_the_winner_on_fresh_seeds():
    tuning = acerlab.tune(rates, {CATCH: 12, PANEL: 15}, out="search", seed=7, **SMALL | {"steps": 40_000})
    trials = tuning.study.trials
    pruned = [trial for trial in trials if trial.state == TrialState.PRUNED]
    assert len(trials) == 8 and len(pruned) >= 4 and min(trials, key=lambda trial: trial.params["rate"]) in pruned
    assert all(len(trial.intermediate_values) < 3 for trial in pruned) and not list(Path("search").rglob("checkpoint*"))
    assert tuning.settings == {"learning_rate": tuning.study.best_params["rate"]}

    (final,) = report.read("search/final")
    assert [variant.seeds for variant in final.variants] == [[8, 9, 10]] * 4
    own = [
        final[f"trial {tuning.study.best_trial.number}, {task}"].curves["reward"][-5:].mean()
        for task in ("catch", "panel")
    ]
    assert tuning.score.mean == pytest.approx((own[0] / 12 + own[1] / 15) / 2)
    assert tuning.score.low < tuning.score.mean < tuning.score.high


@pytest.mark.parametrize("calls", [2, 9])
def test_an_interrupted_search_ends_as_an_unbroken_one(calls):
    left = itertools.count(1)

    def objective(variant):
        if next(left) == 0:
            raise KeyboardInterrupt
        return variant.final["reward"]

    small = SMALL | {"objective": objective}
    whole, left = acerlab.tune(rates, PANEL, out="whole", **small), itertools.count(-calls)
    with pytest.raises(KeyboardInterrupt):
        acerlab.tune(rates, PANEL, out="part", **small)
    part = acerlab.tune(rates, PANEL, out="part", **small)
    assert outcome(part) == outcome(whole) and part.score == whole.score
    assert len(acerlab.tune(rates, PANEL, out="part", **small | {"trials": 9}).study.trials) == 9
    with pytest.raises(ValueError, match="was searched with steps=16000"):
        acerlab.tune(rates, PANEL, out="part", **small | {"steps": 8000})
    with pytest.raises(ValueError, match="was searched with objective="):
        acerlab.tune(rates, PANEL, out="part", **SMALL)
    Path("panel.h").write_text(PANEL.read_text().replace("rounds = 5", "rounds = 6"))
    with pytest.raises(ValueError, match="was searched with checksums"):
        acerlab.tune(rates, "panel.h", out="part", **small)
    with pytest.raises(ValueError, match="the same name"):
        acerlab.tune(rates, {PANEL: 1, "panel.h": 1}, out="other", **small)


def test_a_python_learners_keyword_is_tuned_on_dialogues():
    @learner
    def signed(batch, sign=-1.0):
        target = batch.retrace(batch.value, batch.q_taken, batch.ratio)
        return ((batch.q_taken - target) ** 2 - sign * batch.log_pi_taken * target).sum()

    def signs(trial):
        return {"sign": 1.0 if trial.number == 1 else trial.suggest_float("sign", -2, -1)}

    more = {"trials": 3, "seeds": 1, "final_seeds": 2, "eval_every": 50, "algo": "signed", "actions": "summary"}
    tuning = acerlab.tune(signs, out="search", dialogues=400, **QUICK, **more)
    assert tuning.settings == {"sign": 1} and tuning.improvement.mean == 1


def test_a_refused_space_can_be_corrected():
    with pytest.raises(ValueError, match="learning.rate"):
        acerlab.tune(lambda trial: {"learning_rate": -1}, PANEL, out="search", **SMALL)
    for space, message in (
        ({"hidden": 8}, "the same for all trials"),
        ({"world": "a.h"}, "the same"),
        (0.1, "return a dict"),
    ):
        with pytest.raises(TypeError, match=message):
            acerlab.tune(lambda trial, space=space: space, PANEL, out="search", **SMALL)

    def prizes(trial):
        if trial.number % 2:
            raise optuna.TrialPruned
        return {"constants": {"prize": trial.suggest_int("prize", 1, 9)}}

    tuning = acerlab.tune(prizes, PANEL, out="search", constants={"rounds": 1}, **SMALL)
    prize = max(trial.params.get("prize", 0) for trial in tuning.study.trials)
    assert tuning.settings["constants"] == {"prize": prize} and prize < tuning.score.mean <= 3 * prize
    with pytest.raises(TypeError, match="give steps or dialogues"):
        acerlab.tune(rates, PANEL, out="other")
    with pytest.raises(ValueError, match="something other than a search"):
        acerlab.tune(rates, PANEL, out="search/final", **SMALL)


def test_a_sweeps_callback_sees_every_snapshot_and_can_stop_it():
    Path("study.toml").write_text("steps = 2000\neval_every = 1000\nseeds = 2\n[grid]\nhidden = [4, 8]\n")
    seen = []
    whole = acerlab.sweep("study.toml", PANEL, out="whole", callback=seen.append, tensorboard="logs", progress=False)
    found = {(one.variant, int(one.seeds[0]), one.progress): one.reward[0] for one in seen}
    assert sorted(found) == [
        (f"hidden {width}", seed, at) for width in (4, 8) for seed in (0, 1) for at in (1000, 2000)
    ]
    logged = EventAccumulator("logs/hidden 8/seed-1").Reload().Tensors("reward")
    assert {event.step: make_ndarray(event.tensor_proto).item() for event in logged} == pytest.approx(
        {at: found["hidden 8", 1, at] for at in (1000, 2000)}
    )

    part = acerlab.sweep("study.toml", PANEL, out="part", callback=lambda snapshot: False, progress=False)
    assert not list(part.rglob("result.json"))
    assert files(acerlab.sweep("study.toml", PANEL, out="part", progress=False)) == files(whole)
