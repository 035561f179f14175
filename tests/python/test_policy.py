import json
import re
import shutil
from dataclasses import asdict
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest

import acerlab
from support import NETWORKS, command, recorded_case, report, summary_masks


def test_a_policy_a_function_and_a_run_score_as_the_command_does(run: acerlab.Run) -> None:
    printed = report("eval", run.path, "--dialogues", 100, "--error-rate", 0.3)
    whole, second = (acerlab.Score(*map(each.get, acerlab.Score._fields)) for each in (printed, printed["seeds"][1]))
    assert whole != second
    policy = acerlab.load(run, seed=5)
    assert acerlab.evaluate(run, dialogues=100, error_rate=0.3) == whole
    assert acerlab.evaluate(policy, dialogues=100, error_rate=0.3) == second
    assert acerlab.evaluate(policy.predict, dialogues=100, env=3, error_rate=0.3, seed=5) == pytest.approx(second)
    assert (
        acerlab.evaluate("handcrafted", dialogues=50).reward
        == report("eval", "handcrafted", "--dialogues", 50)["reward"]
    )


def test_a_function_that_says_bye_at_once_loses_one_turn() -> None:
    assert acerlab.evaluate(lambda _, mask: len(mask) - 1, dialogues=5) == (0, -1, 1)


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (-1, ValueError),
        (1035, ValueError),
        ([1, 2], ValueError),
        (1.0, TypeError),
        (None, TypeError),
        (2**70, TypeError),
    ],
)
def test_a_function_that_names_no_action_is_refused(action: object, error: type[Exception]) -> None:
    with pytest.raises(error, match="action"):
        acerlab.evaluate(lambda *_: action)


def test_predict_keeps_to_the_mask(run: acerlab.Run) -> None:
    policy = acerlab.load(run)
    belief = np.zeros(len(policy.cells))
    for index, name in enumerate(policy.summary_actions):
        action = policy.predict(belief, np.arange(len(policy.summary_actions)) == index)
        assert type(action) is int and policy.action_name(action).partition("{")[0] == name
    assert policy.predict(np.zeros((0, len(belief)))).shape == (0,)


def test_predict_refuses_what_does_not_fit(run: acerlab.Run) -> None:
    policy = acerlab.load(run)
    belief = np.zeros(268)
    cases: list[tuple[Any, Any, str]] = [
        (belief[1:], None, "the shape (267,); give (268,)"),
        (belief[1:], None, f"domain and belief, is in {run.path / 'config.toml'}"),
        (belief + np.nan, None, "not finite"),
        (belief, [1, 1], "the mask has 2 entries; give 1035, or 15 for the summary actions"),
        (belief, [], "the mask has the shape (0,)"),
        (belief, True, "the mask has the shape ()"),
        (belief, np.zeros(15), "allows no action"),
        (belief, np.full(15, -np.inf), "only 0 and 1"),
        (belief, np.arange(1035) == 20, "only some payloads"),
        ([belief, belief], np.ones(15), "a row of actions for each observation"),
    ]
    for observation, mask, words in cases:
        with pytest.raises(ValueError, match=re.escape(words)):
            policy.predict(observation, mask)
    with pytest.raises(TypeError, match="give real numbers"):
        policy.predict(["a"] * 268)


def test_load_refuses_a_missing_seed_and_a_damaged_file(run: acerlab.Run) -> None:
    with pytest.raises(ValueError, match="--seed cannot be '0'; give one of the run's, from 4 to 5"):
        acerlab.load(run, seed=0)
    path = acerlab.load(shutil.copytree(run.path, "copy")).path
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="seed-4/policy.safetensors"):
        acerlab.load("copy")


@pytest.mark.parametrize("network", NETWORKS)
def test_onnx_runtime_chooses_as_we_do(network: str) -> None:
    policy, beliefs, masks = recorded_case(network)
    expected = policy.predict(beliefs, masks)
    assert len(expected) == 1000 and len(set(expected)) > 4 and (expected != policy.predict(beliefs)).any()
    acerlab.export_onnx(policy, "policy.onnx")
    onnx.checker.check_model("policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession("policy.onnx")
    for mask in (masks, summary_masks(policy, masks)):
        assert np.array_equal(session.run(["action"], {"observation": beliefs, "mask": mask})[0], expected)


def test_a_conversation_answers_as_chat_does(run: acerlab.Run) -> None:
    lists: list[list[dict[str, Any]]] = [
        [{"act": "inform(food=thai)", "confidence": 0.7}, {"text": "something italian", "confidence": 0.2}],
        [{"text": "cheap"}],
        [{"act": "request(phone)"}],
        [{"act": "bye()"}],
    ]
    lines = command("chat", run.path, "--json", "--explain", stdin="\n".join(map(json.dumps, lists))).stdout
    conversation = acerlab.Conversation(run, explain=True)
    replies = [conversation.step([("inform(food=thai)", 0.7), ("something italian", 0.2)])]
    with pytest.raises(ValueError, match="confidence"):
        conversation.step([("cheap", np.float32(0.75)), ("thai", 0.75)])
    with pytest.raises(TypeError, match=re.escape("give (text, confidence)")):
        conversation.step([3])  # type: ignore[list-item]
    replies += [conversation.step("cheap"), conversation.step(lists[2]), conversation.step(["bye()"])]
    assert list(map(asdict, replies)) == list(map(json.loads, lines.splitlines()))
    assert replies[0].heard == 'inform(food="thai")'
    assert [reply.over for reply in replies] == [False, False, False, True]
    assert conversation.restart().act == "hello()"


def test_a_conversation_takes_a_loaded_policy_with_its_seed(run: acerlab.Run) -> None:
    loaded = acerlab.Conversation(acerlab.load(run, seed=5), explain=True).step("cheap")
    assert loaded == acerlab.Conversation(run, seed=5, explain=True).step("cheap")
    assert loaded != acerlab.Conversation(run, explain=True).step("cheap")
