"""Worlds on the CPU: training, the cache, the checks and the Gymnasium wrapper."""

import os
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import acerlab
from acerlab.gym import WorldEnv
from support import PROJECT, command, files, report, weights_of

GAMES, PANEL = PROJECT / "examples/worlds", PROJECT / "tests/lab/panel.h"
CATCH = GAMES / "catch.h"
SHORT = {"steps": 3000, "hidden": 16, "eval_episodes": 2, "progress": False}


def world(step="return {1};", observe="out.set(0);", members="", name="mine.h"):
    Path(name).write_text(f"""#include <array>
#include <cassert>
#include <cstdlib>
#include "worlds/world.h"
using namespace acerlab::worlds;
struct Mine {{
  static constexpr int kObservations = 4, kActions = 2, kMaxSteps = 9;
  ACERLAB_HD void reset(Rng&) {{}}
  ACERLAB_HD Outcome step(int, Rng& rng) {{ ++t; {step} }}
  ACERLAB_HD void observe(Observer& out) const {{ {observe} }}
  int t = 0;
  {members}
}};
ACERLAB_WORLD(Mine)
""")
    return name


def test_switches_masks_and_dense_observations_are_learned():
    run = acerlab.train(PANEL, steps=150_000, constants={"rounds": 4, "prize": 0.5}, progress=False)
    policy = acerlab.load(run)
    native = acerlab.evaluate(run, PANEL, per_episode=True)
    assert native.reward.shape == (1, 100) and (native.turns == 4).all()
    assert 5.7 < native.reward.mean() <= 6 and native.success.mean() > 0.85
    assert policy.predict(np.array([[0, 0, 1], [0.9, -0.9, 0]])).tolist() == [2, 1, 0]
    assert acerlab.evaluate(policy, PANEL, constants={"rounds": 50}).turns == 40


@pytest.mark.parametrize("header", [CATCH, PANEL])
def test_the_wrapper_plays_the_episodes_of_evaluate(header):
    policy, env = acerlab.load(acerlab.train(header, **SHORT)), WorldEnv(header)
    rewards, lengths = np.zeros(20), np.zeros(20)
    for episode in range(20):
        observation, over = env.reset(seed=None if episode else 9)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(policy.predict(observation, env.action_masks()))
            rewards[episode], lengths[episode], over = (
                rewards[episode] + reward,
                lengths[episode] + 1,
                terminated or truncated,
            )
    native = acerlab.evaluate(policy, header, seed=9, episodes=20, per_episode=True)
    assert len(set(rewards)) > 1 and (native.reward == rewards).all() and (native.turns == lengths).all()


def test_the_wrapper_keeps_gymnasiums_contract():
    env = WorldEnv(GAMES / "breakout.h", {"stickiness": 0})
    check_env(env, skip_render_check=True)
    assert env.observation_space.shape == (10, 10, 4) and pickle.loads(pickle.dumps(env)).constants == {"stickiness": 0}
    with pytest.raises(ValueError, match="the action cannot be 3"):
        env.reset()
        env.step(3)
    panel = WorldEnv(PANEL)
    panel.reset(seed=0)
    with pytest.raises(ValueError, match="has forbidden action"):
        panel.step([panel.action_masks().argmin(), 0, 0])


@pytest.mark.parametrize("more", [{}, {"memory": "gru"}, {"algo": "dqn"}])
def test_a_run_resumes_to_the_same_files_and_is_the_same_on_two_threads(more):
    settings = SHORT | more | {"seeds": 2}
    whole = acerlab.train(CATCH, **settings, threads=1, out="whole")
    part = acerlab.train(CATCH, **settings, threads=1, out="part", stop_after=1500)
    assert not part.complete and acerlab.train(CATCH, resume=part, progress=False).complete
    assert files(part) == files(whole)
    assert (weights_of(acerlab.train(CATCH, **settings, threads=2)) == weights_of(whole)).all()


def test_the_command_and_a_sweep_train_the_same_policy():
    trained = report("train", "--world", CATCH, "--steps", 3000, "--constants", "wind=0.5", "--out", "run")
    assert report("eval", "run", "--world", CATCH, "--episodes", 20)["reward"] == trained["reward"]
    shutil.copy(CATCH, "catch.h")
    Path("study.toml").write_text('world = "catch.h"\nsteps = 3000\n[grid]\nconstants = ["wind=0", "wind=0.5"]\n')
    folder = acerlab.sweep("study.toml", progress=False)
    calm, windy = (weights_of(folder / f"constants-wind-{wind}") for wind in (0, 0.5))
    assert (windy == weights_of("run")).all() and (calm != windy).any()


def test_the_profile_shows_the_world(capsys):
    acerlab.profile(CATCH, steps=2, seconds=0.01, warm_up=32)
    assert "move_worlds" in capsys.readouterr().out


def test_a_world_is_compiled_once_for_each_version_and_then_needs_no_compiler(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    Path("my games").mkdir()
    header, prize = Path(world("return {kPrize};", name="my games/a $game.h")), Path("my games/the prize.h")
    header.write_text('#include "the prize.h"\n' + header.read_text())
    for value in (2, 3):
        prize.write_text(f"constexpr int kPrize = {value};")
        assert acerlab.train(header, **SHORT | {"progress": True}).reward[-1] == 9 * value
        assert "with c++, once" in capsys.readouterr().err

    monkeypatch.setenv("CXX", "no-such-compiler")
    prize.write_text("constexpr int kPrize = 2;")
    assert acerlab.train(header, **SHORT).reward[-1] == 18
    with pytest.raises(ValueError, match=r"there is no no-such-compiler; install the package g\+\+"):
        acerlab.train(world(), **SHORT)


def test_a_compile_error_is_the_compilers_own():
    failed = command("train", "--world", world("return {prize};"))
    assert failed.returncode == 2 and not Path("runs").exists()
    assert re.search(r"\n\S*mine.h:9:\d+: error: .prize. was not declared", failed.stderr)
    Path("empty.h").touch()
    with pytest.raises(ValueError, match="end it with ACERLAB_WORLD"):
        acerlab.train("empty.h")


FAULTS = [
    "step 4 .*: it set entry 4 of an observation",
    "step 3 .*: entry 1 of its observation is not finite",
    "step 2 .*: it forbade every action",
    "step 5 .*: its reward is not finite",
    "step 1 .*: the same step gave two results",
    "step 6 .*: an index is outside its array, at .*mine.h:10",
    "step 7 .*does not hold in",
    "step 8 .*: it divided an integer by zero, at .*mine.h:11",
    "step 9 .*: t < 9 does not hold, at .*mine.h:12",
]


def test_the_checks_name_the_step():
    header = world(
        """
  if (fault == 5) plain[t] = 1;
  if (fault == 7) return {1 / (t - 8)};
  if (fault == 8) assert(t < 9);
  if (fault == 6) array[t] = 1;
  return {fault == 3 ? std::sqrt(4.0F - t) : fault == 4 ? std::rand() : 0};""",
        "out.set(fault == 0 ? t : 1, fault == 1 ? 1.0F / (t - 3) : 1); "
        "out.forbid(0); out.forbid(fault == 2 && t == 2);",
        """int fault = 0, plain[6] = {}, more[9] = {};
  std::array<int, 7> array{};
  void constants(Constants& each) { each("fault", fault); }""",
    )
    for fault, message in enumerate(FAULTS):
        with pytest.raises(ValueError, match=f"in Mine, at {message}"):
            acerlab.train(header, **SHORT, check_world=True, constants={"fault": fault})
    with pytest.raises(ValueError, match="draw only from the Rng"):  # a short check comes before every run
        acerlab.train(header, **SHORT, constants={"fault": 4})


def test_a_runs_constants_hold_unless_each_is_given_again():
    run = acerlab.train(PANEL, **SHORT, constants={"rounds": 3, "prize": 10})
    assert acerlab.evaluate(run, PANEL, constants={"rounds": 3}) == acerlab.evaluate(run, PANEL)
    later = acerlab.train(PANEL, **SHORT, init_from=run, constants={"prize": 0})
    assert (later.turns == 3).all() and (later.reward == 0).all()


def test_checking_changes_no_result():
    checked, plain = (acerlab.train(CATCH, **SHORT, check_world=check) for check in (True, False))
    assert (weights_of(checked) == weights_of(plain)).all()


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"round": 2}, 'Panel has no constant "round"; it has prize, rounds'),
        ({"rounds": 2.5}, "give a whole number from 1 to 1000"),
        ({"prize": float("nan")}, "the constant prize"),
        ("rounds", "a name and a number"),
        (["rounds=2", "rounds=3"], "set twice"),
    ],
)
def test_bad_constants_are_refused(constants, message):
    with pytest.raises(ValueError, match=message):
        acerlab.train(PANEL, constants=constants)


def test_an_edited_header_does_not_resume_a_run():
    run = acerlab.train(world(), **SHORT, stop_after=1500)
    with pytest.raises(ValueError, match="has changed since the run began"):
        acerlab.train(world("return {2};"), resume=run)


def test_a_run_folder_cannot_name_a_header_to_compile(monkeypatch, tmp_path):
    run = acerlab.train(CATCH, **SHORT, stop_after=1500).path
    config = run / "config.toml"
    config.write_text(config.read_text().replace('"catch"', f'"{os.path.abspath(world())}"'))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for words in (
        ["train", "--resume", run],
        ["train", "--config", config],
        ["train", "--init-from", run],
        ["eval", run],
    ):
        failed = command(*words)
        assert failed.returncode == 2 and "world" in failed.stderr, words
    assert acerlab.load(run).predict(np.zeros(72)) in range(3) and not (tmp_path / "cache").exists()
