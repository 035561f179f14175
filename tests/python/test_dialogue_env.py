import copy
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from acerlab.gym import DialogueEnv, DialogueVectorEnv
from support import PROJECT

TASKS: list[dict[str, Any]] = [
    {},
    {"actions": "summary", "env": 6},
    {"domain": PROJECT / "examples/hotels.csv", "env": 3, "error_rate": 0.5},
]


@pytest.mark.parametrize("task", TASKS)
def test_gymnasiums_checker_passes(task: dict[str, Any]) -> None:
    check_env(gymnasium.make("acerlab/Dialogue-v0", **task))


@pytest.mark.parametrize("task", TASKS)
def test_any_action_keeps_beliefs_in_their_space_and_earns_the_tasks_reward(task: dict[str, Any]) -> None:
    envs = gymnasium.make_vec("acerlab/Dialogue-v0", 64, **task)
    assert isinstance(envs, DialogueVectorEnv)
    envs.reset(seed=1)
    envs.action_space.seed(1)
    was_over, ends = np.zeros(64, bool), 0
    for _ in range(300):
        beliefs, rewards, over, truncated, info = envs.step(envs.action_space.sample())
        assert beliefs in envs.observation_space and not truncated.any()
        assert np.array_equal(rewards, np.where(was_over, 0, 20 * info["is_success"] - 1))
        assert envs.action_masks().any(axis=1).all() and not (over & was_over).any()
        was_over, ends = over, ends + over.sum()
    assert ends > 64 * 300 / 26 - 64


def test_the_vector_plays_the_dialogues_that_one_environment_does() -> None:
    def act(belief: Any, mask: Any) -> int:
        return int(np.random.default_rng(belief.view(np.uint32)).choice(np.flatnonzero(mask)))

    envs = DialogueVectorEnv(3, env=3)
    beliefs, _ = envs.reset(seed=7)
    dialogues: list[list[bytes]] = [[belief.tobytes()] for belief in beliefs]
    rows, over = dialogues[:], np.zeros(3, bool)
    for _ in range(60):
        for row in np.flatnonzero(over):
            rows[row] = []
            dialogues.append(rows[row])
        beliefs, _, over, _, _ = envs.step(list(map(act, beliefs, envs.action_masks())))
        for dialogue, belief in zip(rows, beliefs, strict=True):
            dialogue.append(belief.tobytes())

    env = copy.deepcopy(DialogueEnv(env=3))
    assert len(dialogues) > 6
    for number, dialogue in enumerate(dialogues):
        belief, _ = env.reset(seed=7 if number == 0 else None)
        played = [belief.tobytes()]
        while len(played) < len(dialogue):
            belief = env.step(act(belief, env.action_masks()))[0]
            played.append(belief.tobytes())
        assert played == dialogue


def test_actions_are_numbered_by_summary_action_and_then_payload() -> None:
    master, summary = DialogueEnv(), DialogueEnv(actions="summary")
    assert (master.action_space, summary.action_space) == (
        gymnasium.spaces.Discrete(1035),
        gymnasium.spaces.Discrete(15),
    )
    names = [master.action_name(action) for action in (0, 9, 9 + 256, 1034)]
    assert names == ["request_area", "inform{}", "inform_byname{}", "bye"]
    assert master.action_name(9 + 0b11) == "inform{area, food}"
    master.reset(seed=0)
    summary.reset(seed=0)
    assert not summary.action_masks().all()
    assert np.array_equal(master.action_masks(), summary.action_masks().repeat([1] * 9 + [256] * 4 + [1] * 2))


def test_misuse_is_refused_and_changes_nothing() -> None:
    env, envs = DialogueEnv(), DialogueVectorEnv(2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    for early in (env.action_masks, lambda: envs.step([0, 0])):
        with pytest.raises(ValueError, match="call reset first"):
            early()
    envs.reset(seed=0)
    for actions in ([1034, 1035], [-1, 0], [0], []):
        with pytest.raises(ValueError, match="action"):
            envs.step(actions)
    assert envs.step([0, 1034])[2].tolist() == [False, True]
    with pytest.raises(ValueError, match="num_envs cannot be '0'"):
        DialogueVectorEnv(0)
    with pytest.raises(TypeError, match="does not take 'discount'"):
        DialogueEnv(discount=0.9)
