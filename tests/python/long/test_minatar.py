"""The games of examples/worlds, against the package minatar."""

from pathlib import Path

import minatar
import numpy as np
import pytest

import acerlab
from acerlab.gym import WorldEnv
from support import PROJECT

GAMES = ["asterix", "breakout", "freeway", "seaquest", "space_invaders"]
DRAWS, LONGEST = 17, 2500

# Appends to each observation the random numbers that the step could draw, so that the oracle can be given the same.
REVEALING = """#include "{header}"
using namespace acerlab::worlds;
struct Revealing {{
  using Game = minatar::{name};
  static constexpr int kObservations = Game::kObservations + {draws};
  static constexpr int kActions = Game::kActions, kMaxSteps = Game::kMaxSteps;
  void note(Rng copy) {{ for (float& draw : draws) draw = copy.uniform(); }}
  void reset(Rng& rng) {{ note(rng); game.reset(rng); }}
  Outcome step(int action, Rng& rng) {{ note(rng); return game.step(action, rng); }}
  void observe(Observer& out) const {{
    game.observe(out);
    for (int i = 0; i < {draws}; ++i) out.set(Game::kObservations + i, draws[i]);
  }}
  Game game;
  float draws[{draws}] = {{}};
}};
ACERLAB_WORLD(Revealing)
"""


class Replayed:
    """Stands in for a RandomState."""

    def __init__(self):
        self.left = iter(())

    def rand(self, count=None):
        return np.array([next(self.left) for _ in range(count)]) if count else next(self.left)

    def randint(self, low, high=None, size=None):
        low, high = (0, low) if high is None else (low, high)
        return low + np.int64(self.rand(size) * (high - low))


def header_of(game):
    return PROJECT / f"examples/worlds/{game}.h"


@pytest.fixture(scope="module", params=GAMES)
def trained(request, tmp_path_factory):
    run = acerlab.train(header_of(request.param), steps=3_000_000, out=tmp_path_factory.mktemp("run"), progress=False)
    return request.param, acerlab.load(run)


@pytest.mark.parametrize("epsilon", [0, 0.1, 1])
def test_every_step_is_minatars_given_the_same_draws(trained, epsilon):
    game, policy = trained
    name = game.title().replace("_", "")
    Path("revealing.h").write_text(REVEALING.format(header=header_of(game), name=name, draws=DRAWS))
    ours, random, draws, steps = WorldEnv("revealing.h", check_world=True), np.random.default_rng(0), Replayed(), 0
    while steps < 30_000:
        seen, over = ours.reset(seed=steps)[0], False
        oracle = minatar.Environment(game)
        oracle.random = oracle.env.random = draws
        draws.left = iter(seen[-DRAWS:].tolist())
        oracle.reset()
        actions = oracle.minimal_action_set()
        assert len(actions) == ours.action_space.n
        while not over:
            assert (seen[:-DRAWS] == oracle.state().ravel()).all(), steps
            explores = random.random() < epsilon
            action = random.integers(len(actions)) if explores else policy.predict(seen[:-DRAWS].reshape(10, 10, -1))
            seen, reward, terminated, truncated, _ = ours.step(action)
            draws.left = iter(seen[-DRAWS:].tolist())
            # Freeway's clock is a time limit here.
            assert oracle.act(actions[action]) == (reward, terminated or (truncated and game == "freeway")), steps
            steps, over = steps + 1, terminated or truncated


@pytest.mark.parametrize("player", ["random", "trained"])
def test_mean_scores_agree_with_independent_draws(trained, player):
    game, policy = trained
    random, theirs, steps = np.random.default_rng(1), [], 0
    while steps < 100_000:
        oracle, total = minatar.Environment(game), 0
        oracle.seed(len(theirs))
        oracle.reset()
        actions = oracle.minimal_action_set()
        for _ in range(LONGEST + (game == "freeway")):
            action = random.integers(len(actions)) if player == "random" else policy.predict(oracle.state())
            reward, over = oracle.act(actions[action])
            total, steps = total + reward, steps + 1
            if over:
                break
        theirs.append(total)

    if player == "random":
        play = lambda observation, mask: random.integers(len(mask))  # noqa: E731
        ours = acerlab.evaluate(play, WorldEnv(header_of(game)), episodes=len(theirs), per_episode=True).reward
    else:
        ours = acerlab.evaluate(policy, header_of(game), episodes=2000, per_episode=True).reward
    error = np.sqrt(np.var(theirs) / len(theirs) + ours.var() / ours.size)
    print(f"{game}, {player}: {ours.mean():.3f} here and {np.mean(theirs):.3f} in minatar, ± {error:.3f}")
    assert abs(ours.mean() - np.mean(theirs)) < 3.5 * error
