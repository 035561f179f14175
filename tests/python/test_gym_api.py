"""acerlab keeps to Gymnasium's API, whichever way an environment is given and whatever wraps it."""

import re
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.utils import EzPickle
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv
from gymnasium.wrappers import vector

import acerlab
from acerlab.report import read, write
from support import files

# DtypeObservation warns of its own bounds.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered in cast:RuntimeWarning:gymnasium")
BRIEF = {"segments": 24, "eval_every": 12, "eval_episodes": 5, "batch_segments": 4, "progress": False}


class Strict(gymnasium.Env):
    """It raises on any breach of the API. It pays for action 3, and always forbids 0 and one other."""

    metadata = {"render_modes": []}  # noqa: RUF012
    observation_space = Box(0, 1, (2,))
    action_space = Discrete(4)

    def __init__(self, masks="info"):
        self.masks, self._turn, self._is_closed = masks, None, False
        if masks == "method":
            self.action_masks = lambda: self._mask

    def __deepcopy__(self, memo):
        return Strict(self.masks)

    def _seen(self):
        self._mask = np.array([0, self._turn % 2, 1 - self._turn % 2, 1], np.int8)
        if self.masks == "late" and self._turn == 0:
            self._mask = np.ones(4, np.int8)
            return self.np_random.random(2, np.float32), {}
        given = {"info": self._mask, "list": self._mask.tolist(), "late": self._mask}
        return self.np_random.random(2, np.float32), {"action_mask": given[self.masks]} if self.masks in given else {}

    def reset(self, *, seed=None, options=None):
        assert not self._is_closed and (seed is None or (type(seed) is int and seed >= 0))
        super().reset(seed=seed)
        self._turn, self._length = 0, self.np_random.integers(1, 8)
        return self._seen()

    def step(self, action):
        assert not self._is_closed and self._turn is not None, "a step outside an episode"
        assert self.action_space.contains(action) and self._mask[action], f"the forbidden action {action}"
        self._turn += 1
        observation, info = self._seen()
        is_over = bool(self._turn == self._length)
        terminated = is_over and bool(self._length % 2)
        self._turn = None if is_over else self._turn
        return observation, float(action == 3), terminated, is_over and not terminated, info

    def close(self):
        self._is_closed = True


class OwnVector(VectorEnv):
    """A vector environment that is no SyncVectorEnv, with masks of its own."""

    def __init__(self, count):
        self._rows = SyncVectorEnv([partial(Strict, "method")] * count)
        for name in ("num_envs", "metadata", "observation_space", "action_space"):
            setattr(self, name, getattr(self._rows, name))
        self.single_observation_space, self.single_action_space = Strict.observation_space, Strict.action_space

    def reset(self, *, seed=None, options=None):
        return self._rows.reset(seed=seed)

    def step(self, actions):
        assert self.action_space.contains(actions)
        return self._rows.step(actions)

    def action_masks(self):
        return np.array(self._rows.call("action_masks"))


gymnasium.register("Strict-v0", Strict, max_episode_steps=5)


def rows(make, kind=SyncVectorEnv):
    return kind([make] * 3)


def frozen(wrapper):
    wrapper.update_running_mean = False
    return wrapper


FORMS = {
    "id": lambda make: "Strict-v0",
    "object": lambda make: make(),
    "function": lambda make: make,
    "vector object": rows,
    "vector function": lambda make: partial(rows, make),
}
WRAPPERS = {
    "Autoreset": wrappers.Autoreset,
    "ClipReward": partial(wrappers.ClipReward, min_reward=0, max_reward=0.5),
    "DelayObservation": partial(wrappers.DelayObservation, delay=1),
    "DtypeObservation": partial(wrappers.DtypeObservation, dtype=np.float64),
    "FlattenObservation": wrappers.FlattenObservation,
    "FrameStackObservation": partial(wrappers.FrameStackObservation, stack_size=2),
    "NormalizeObservation": lambda env: frozen(wrappers.NormalizeObservation(env)),
    "NormalizeReward": lambda env: frozen(wrappers.NormalizeReward(env)),
    "OrderEnforcing": wrappers.OrderEnforcing,
    "PassiveEnvChecker": wrappers.PassiveEnvChecker,
    "RecordEpisodeStatistics": wrappers.RecordEpisodeStatistics,
    "RescaleObservation": partial(wrappers.RescaleObservation, min_obs=np.float32(100), max_obs=np.float32(300)),
    "ReshapeObservation": partial(wrappers.ReshapeObservation, shape=(1, 2)),
    "StickyAction": partial(wrappers.StickyAction, repeat_action_probability=0),
    "TimeAwareObservation": lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 9)),
    "TimeLimit": partial(wrappers.TimeLimit, max_episode_steps=3),
    "TransformReward": partial(wrappers.TransformReward, func=lambda reward: 2 * reward),
}
VECTOR_WRAPPERS = {
    "ClipReward": partial(vector.ClipReward, min_reward=0, max_reward=0.5),
    "DictInfoToList": vector.DictInfoToList,
    "DtypeObservation": partial(vector.DtypeObservation, dtype=np.float64),
    "FlattenObservation": vector.FlattenObservation,
    "NormalizeObservation": lambda envs: frozen(vector.NormalizeObservation(envs)),
    "NormalizeReward": lambda envs: frozen(vector.NormalizeReward(envs)),
    "RecordEpisodeStatistics": vector.RecordEpisodeStatistics,
    "ReshapeObservation": partial(vector.ReshapeObservation, shape=(1, 2)),
    "TransformReward": partial(vector.TransformReward, func=lambda reward: 2 * reward),
}


def survives(environment, **settings):
    stopped = acerlab.train(environment, **BRIEF | settings, stop_after=12)
    run = acerlab.train(environment, resume=stopped, progress=False)
    assert run.complete and 1 <= acerlab.evaluate(run, environment, episodes=7).turns <= 7
    return run


@pytest.mark.parametrize("masks", ["info", "method", "list", "late"])
@pytest.mark.parametrize("form", FORMS)
def test_a_strict_environment_survives_every_form(form, masks):
    survives(FORMS[form](partial(Strict, masks)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("masks", ["list", "method"])
def test_it_survives_other_processes(masks):
    survives(partial(rows, partial(Strict, masks), AsyncVectorEnv))


@pytest.mark.parametrize("algo", ["a2c", "a2c-er", "dqn"])
def test_it_survives_the_other_learners(algo):
    settings = {"segments": 60, "segments_per_step": 3, "algo": algo, "progress": False}
    assert all(acerlab.train(environment, **settings).complete for environment in (Strict, partial(rows, Strict)))


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("form", list(FORMS)[1:])
def test_it_survives_every_wrapper(form, wrapper):
    survives(FORMS[form](lambda: WRAPPERS[wrapper](Strict("method"))))


@pytest.mark.parametrize("wrapper", VECTOR_WRAPPERS)
@pytest.mark.parametrize(
    "inner", [partial(OwnVector, 3), partial(rows, Strict), partial(rows, partial(Strict, "late"))]
)
def test_it_survives_every_vector_wrapper(inner, wrapper):
    run = survives(lambda: VECTOR_WRAPPERS[wrapper](inner()))
    if wrapper in ("DictInfoToList", "RecordEpisodeStatistics"):
        assert files(run.path) == files(survives(inner).path)


def test_a_vector_environment_scores_as_its_rows_do():
    policy = acerlab.load(acerlab.train(Strict, **BRIEF))
    assert acerlab.evaluate(policy, rows(Strict), episodes=8, seed=3) == acerlab.evaluate(
        policy, Strict, episodes=8, seed=3
    )


ONE = Strict()


class Watched(gymnasium.Wrapper):
    def __init__(self, env, extra=0):
        super().__init__(env)
        self.bonus = extra

    def step(self, action):
        return self.env.step(action)


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        (lambda: ONE, "makes a new one on each call"),
        (lambda: wrappers.TimeLimit(ONE, 5), "makes a new one on each call"),
        (lambda: (lambda one: rows(lambda: one))(Strict()), "makes a new one on each call"),
        (lambda: wrappers.NormalizeObservation(Strict()), "still gathering statistics"),
        (lambda: rows(lambda: wrappers.NormalizeObservation(Strict())), "still gathering statistics"),
        (rows(lambda: wrappers.NormalizeReward(Strict())), "still gathering statistics"),
        (lambda: vector.NormalizeObservation(rows(Strict)), "still gathering statistics"),
        (lambda: wrappers.TransformAction(Strict(), lambda action: 3 - action, None), "the mask is of those beneath"),
        (lambda: Watched(wrappers.TransformAction(Strict(), lambda action: 3 - action, None)), "those beneath"),
        (lambda: wrappers.StickyAction(Strict(), 0.25), "the next mask may forbid"),
        (lambda: wrappers.TransformObservation(Strict(), np.negative, Box(1e9, 1e9 + 9, (2,), float)), "hardly tell"),
        (lambda: SyncVectorEnv([Strict, partial(Strict, "method")]), "only some rows"),
    ],
)
def test_what_would_train_wrongly_is_refused(environment, words):
    with pytest.raises(ValueError, match=words):
        acerlab.train(environment, **BRIEF, out="run")
    assert not Path("run").exists()


class Endless(gymnasium.Env, EzPickle):
    observation_space = Box(0, 1, (1,))
    pay = 1.0

    def __init__(self, actions=None):
        EzPickle.__init__(self, actions)
        self.action_space = actions or Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert np.ndim(action) == 0 or action.dtype == self.action_space.dtype
        return np.zeros(1, np.float32), self.pay, False, False, {}


gymnasium.register("Endless-v0", Endless, max_episode_steps=5)


def test_a_copy_keeps_an_attribute_that_was_set():
    env = gymnasium.make("Endless-v0")
    env.unwrapped.pay = 3.0
    env.unwrapped.handle = (number for number in ())  # which cannot be copied
    assert acerlab.train(env, **BRIEF).reward[-1] == 15 == acerlab.evaluate(lambda *_: 0, env, episodes=1).reward


@pytest.mark.parametrize("limit", [3, 20])
def test_tests_last_as_long_as_the_limit_that_was_given(limit):
    for make in (partial(gymnasium.make_vec, num_envs=3), gymnasium.make):
        environment = partial(make, "Endless-v0", max_episode_steps=limit)
        run = acerlab.train(environment, **BRIEF)
        assert run.turns[-1] == acerlab.evaluate(run, environment, episodes=2).turns == limit


@pytest.mark.parametrize(
    "space", [Discrete(4, start=252, dtype=np.uint8), MultiDiscrete([3, 4], np.uint8, start=[253, 0]), MultiBinary(3)]
)
def test_actions_have_the_type_and_the_range_of_their_space(space):
    make = lambda: wrappers.TimeLimit(Endless(space), 4)  # noqa: E731
    survives(make)
    survives(partial(rows, make))


def test_a_huge_space_is_refused_at_once():
    with pytest.raises(ValueError, match="1,000,000,000 values"):
        acerlab.train(partial(Endless, Discrete(10**9)))


class Spot(gymnasium.Env):
    """One of the four columns of a picture is bright, and naming it pays."""

    action_space = Discrete(4)

    def __init__(self, low=0, high=1, dtype=np.float32, side=4, bound=None):
        self.low, self.high = low, high
        self.observation_space = Box(-bound if bound else low, bound or high, (side, 4), dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.column = int(self.np_random.integers(4))
        shares = self.np_random.integers(2, size=self.observation_space.shape) * 0.2
        shares[:, self.column] = 1
        self.seen = (self.low + shares * (self.high - self.low)).astype(self.observation_space.dtype)
        return self.seen, {}

    def step(self, action):
        return self.seen, float(action == self.column), True, False, {}


@pytest.mark.parametrize(
    "bounds",
    [
        {"high": 255, "dtype": np.uint8, "side": 16},
        {"high": 65535, "dtype": np.uint16},
        {"high": 7},
        {"high": 30, "side": 1},
        {"high": 1e-4},
        {"low": 1000, "high": 1001},
        {"low": -3e6, "high": 3e6},
        {"bound": 1e30},
        {"high": 5000, "bound": 1e30},
    ],
    ids=str,
)
def test_bounded_observations_of_any_range_learn_and_the_policy_takes_them_raw(bounds):
    make = partial(Spot, **bounds)
    run = acerlab.train(make, segments=1000, eval_episodes=50, progress=False)
    policy = acerlab.load(run)
    assert run.reward[-1] > 0.95 and acerlab.evaluate(policy, make).reward > 0.95

    acerlab.export_onnx(policy, "policy.onnx")
    seen = np.array([make().reset(seed=seed)[0] for seed in range(20)])
    inputs = {"observation": np.float32(seen.reshape(20, -1)), "mask": np.ones((20, 4), bool)}
    assert np.array_equal(onnxruntime.InferenceSession("policy.onnx").run(None, inputs)[0], policy.predict(seen))
    again = acerlab.train(make, init_from=run, segments=1, learning_rate=1e-9, eval_episodes=50, progress=False)
    assert again.reward[-1] > 0.95


def test_a_picture_learns_just_as_it_does_divided_by_255():
    raw, divided = (
        acerlab.train(make, segments=300, eval_every=30, eval_episodes=30, progress=False)
        for make in (partial(Spot, high=255, dtype=np.uint8), Spot)
    )
    assert np.array_equal(raw.reward, divided.reward)


@pytest.mark.parametrize("width", [1, 128])
def test_the_steps_before_training_are_few_and_counted(width, capsys):
    steps = []

    class Counted(gymnasium.vector.VectorWrapper):
        def step(self, actions):
            steps.append(len(actions))
            return self.env.step(actions)

    run = acerlab.train(lambda: Counted(gymnasium.make_vec("CartPole-v1", width)), segments=128, stop_after=0)
    assert sum(steps) == run.probe_steps < 4000 + width
    assert f"{run.probe_steps:,} random steps" in capsys.readouterr().err


def test_a_task_without_success_shows_none(capsys):
    run = acerlab.train("CartPole-v1", **BRIEF | {"progress": True}, tensorboard="log")
    Path("study.toml").write_text('gymnasium = "CartPole-v1"\nsegments = 10\nseeds = 1\n')
    acerlab.sweep("study.toml")
    assert not re.search("success|%", capsys.readouterr().err)
    assert b"success" not in next(Path("log").iterdir()).read_bytes()
    assert "Success" not in write(read(run), "report").with_name("runs-curves.svg").read_text("utf-8")


def with_gravity(gravity):
    env = gymnasium.make("CartPole-v1")
    env.unwrapped.gravity = gravity
    return env


@pytest.mark.parametrize(
    ("make", "first", "second", "words"),
    [
        (
            lambda on: gymnasium.make("FrozenLake-v1", is_slippery=on),
            True,
            False,
            "is_slippery=True, not is_slippery=F",
        ),
        (lambda given: gymnasium.make("FrozenLake-v1", **given), {}, {"is_slippery": False}, "not is_slippery=False"),
        (lambda limit: gymnasium.make("CartPole-v1", max_episode_steps=limit), 9, 8, "max_episode_steps=9"),
        (lambda high: wrappers.ClipReward(Strict(), 0, high), 1, 0.5, "ClipReward.max_reward=1"),
        (lambda side: rows(partial(Spot, high=side)), 1, 2, "high=1, not high=2"),
        (
            lambda func: wrappers.TransformReward(Strict(), func),
            lambda x: x + 1,
            lambda x: x - 1,
            "TransformReward.func",
        ),
        (lambda scale: wrappers.TransformReward(Strict(), lambda pay: pay * scale), 1, 2, "TransformReward.func"),
        (lambda by: wrappers.TransformReward(Strict(), partial(np.multiply, by)), 1, 2, "TransformReward.func"),
        (lambda extra: Watched(Strict(), extra), 1, 2, "Watched.bonus=1, not Watched.bonus=2"),
        (with_gravity, 9.8, 20.0, "gravity=9.8, not gravity=20.0"),
    ],
)
def test_a_folder_knows_the_arguments_of_its_environment(make, first, second, words):
    Path("study.toml").write_text("segments = 12\nseeds = 1\neval_episodes = 1\n")
    run = acerlab.train(make(first), **BRIEF, stop_after=12)
    before = files(acerlab.sweep("study.toml", make(first), progress=False))
    with pytest.raises(ValueError, match=words):
        acerlab.train(make(second), resume=run)
    with pytest.raises(ValueError, match=words):
        acerlab.sweep("study.toml", make(second))

    played = make(first)
    played.reset(seed=5)
    assert files(acerlab.sweep("study.toml", played, progress=False)) == before
    assert acerlab.train(partial(make, first), resume=run, progress=False).complete
