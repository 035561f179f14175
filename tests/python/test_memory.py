"""Policies with memory, in training and in use."""

import gymnasium
import onnxruntime
import pytest
from memory_tasks import TMaze, cart_pole_without_velocities

import acerlab
from acerlab.gym import DialogueEnv
from support import PROJECT, QUICK, files, report

NETWORKS = {"flat": {}, "shared": {"network": "shared", "hidden": [12, 20]}}


def test_the_defaults_balance_a_pole_without_velocities():
    run = acerlab.train(cart_pole_without_velocities, memory="gru", steps=60_000, progress=False)
    assert run.reward.max() >= 450


@pytest.mark.parametrize("rows", [0, 4])
def test_a_cue_is_remembered_in_single_and_vector_environments(rows):
    def maze():
        return gymnasium.vector.SyncVectorEnv([lambda: TMaze(5)] * rows) if rows else TMaze(5)

    run = acerlab.train(maze, memory="gru", steps=60_000 if rows else 20_000, progress=False)
    assert acerlab.evaluate(run, maze, episodes=20).success == 1


def test_a_run_resumes_to_the_same_files_in_the_middle_of_an_episode():
    settings = {"memory": "gru", "segments": 30, "eval_every": 10, "eval_episodes": 1, "progress": False}
    whole, part = acerlab.train(TMaze, **settings), acerlab.train(TMaze, **settings, stop_after=10)
    acerlab.train(TMaze, resume=part, progress=False)
    assert files(part.path) == files(whole.path)


@pytest.fixture(scope="module", params=NETWORKS)
def policy(request, tmp_path_factory):
    settings = QUICK | {"env": 3, "dialogues": 60, "weight_deviation": 0.5} | NETWORKS[request.param]
    return acerlab.load(acerlab.train(**settings, memory="gru", out=tmp_path_factory.mktemp("memory")))


def test_predict_and_onnx_carry_the_state(policy):
    acerlab.export_onnx(policy, "policy.onnx")
    session = onnxruntime.InferenceSession("policy.onnx")
    env = DialogueEnv(env=3, belief="per-slot" if "nodes" in policy._saved.metadata else None)
    changed = 0
    for seed in range(10):
        belief, over, state, theirs = env.reset(seed=seed)[0], False, policy.initial_state(), policy.initial_state(1)
        while not over:
            mask = env.action_masks()
            changed += policy.value(belief, mask, state) != policy.value(belief, mask, 0 * state)
            action, state = policy.predict(belief, mask, state)
            found, theirs = session.run(None, {"observation": belief[None], "mask": mask[None], "state": theirs})
            assert found == action and theirs[0] == pytest.approx(state, abs=1e-4)
            belief, _, over, _, _ = env.step(action)
    assert changed > 10
    with pytest.raises(ValueError, match="initial_state"):
        policy.predict(belief)


def test_a_saved_conversation_keeps_its_memory_and_a_new_one_has_none(policy):
    def values(conversation, turns):
        return [conversation.step(turn).actions for turn in turns]

    opening, rest = ["inform(food=thai)", "null()", "inform(area=harbour)"], ["null()", "null()"]
    first, second = acerlab.Conversation(policy, explain=True), acerlab.Conversation(policy, explain=True)
    at_first = values(first, opening)
    values(second, ["inform(food=greek)"])
    second.restore(first.save())
    assert values(second, rest) == values(first, rest)
    first.restart()
    assert values(first, opening) == at_first


def test_a_shared_network_takes_its_memory_to_another_table():
    run = acerlab.train(preset="general", memory="gru", dialogues=1200, eval_every=1200, progress=False)
    assert report("eval", run.path, "--domain", PROJECT / "examples/hotels.csv")["success"] > 0.8
