"""The shared network, and the policy that ships."""

import tomllib

import numpy as np
import onnxruntime
import pytest

import acerlab
from acerlab.gym import DialogueVectorEnv
from support import PROJECT, QUICK, report

HOTELS = PROJECT / "examples/hotels.csv"


def test_a_conversation_needs_only_a_table():
    conversation = acerlab.Conversation(HOTELS)
    reply = conversation.step("a guest house at the seafront")
    for _ in range(3):
        if reply.act.startswith("request"):
            reply = conversation.step("don't care")
    assert reply.act.startswith("inform(") and "name=" in reply.act and "phone" not in reply.act
    answer = conversation.step("phone?").act
    assert "phone=" in answer and "address" not in answer
    assert 'price="' in acerlab.Conversation(HOTELS, search_slots=["area", "price"]).step("any price").heard


def test_a_policy_loaded_for_a_table_keeps_that_table():
    policy = acerlab.load("general", domain=HOTELS, env=3)
    assert "request_stars" in policy.summary_actions
    printed = report("eval", "general", "--domain", HOTELS, "--env", 3, "--dialogues", 100)
    assert acerlab.evaluate(policy, dialogues=100).reward == printed["reward"]
    task = {"domain": HOTELS, "env": 3, "belief": "per-slot", "slot_cost": 1, "seed": policy.seed}
    assert acerlab.evaluate(policy.predict, dialogues=100, **task).reward == pytest.approx(printed["reward"])
    assert acerlab.Conversation(policy).step("3 stars") == acerlab.Conversation(HOTELS).step("3 stars")


def test_a_loaded_policy_outlives_the_working_directory_and_leaves_its_columns_behind(monkeypatch):
    monkeypatch.chdir(HOTELS.parent)
    policy = acerlab.load("general", domain="hotels.csv", search_slots=["area", "price"])
    before = acerlab.evaluate(policy, dialogues=20)
    monkeypatch.chdir(PROJECT)
    assert acerlab.evaluate(policy, dialogues=20) == acerlab.evaluate(eval(repr(policy)), dialogues=20) == before
    elsewhere = {"domain": "restaurants", "dialogues": 20}
    assert acerlab.evaluate(policy, **elsewhere) == acerlab.evaluate("general", **elsewhere)


def test_onnx_runtime_chooses_as_we_do_where_tables_lack_nodes():
    task = {"domain": [HOTELS, "restaurants"], "env": 4}
    policy = acerlab.load("general", **task)
    envs = DialogueVectorEnv(20, **task)
    acerlab.export_onnx(policy, "policy.onnx")
    session = onnxruntime.InferenceSession("policy.onnx")
    beliefs, taken = envs.reset(seed=0)[0], set()
    assert 0 < beliefs[:, envs.cells.index("slot.#8.present")].mean() < 1
    for _ in range(10):
        masks = envs.action_masks()
        actions = policy.predict(beliefs, masks)
        assert np.array_equal(session.run(["action"], {"observation": beliefs, "mask": masks})[0], actions)
        beliefs, taken = envs.step(actions)[0], taken | set(actions)
    assert len(taken) > 10


def test_a_report_names_several_tables_and_environments():
    from acerlab.report import read

    run = acerlab.train(**QUICK | {"hidden": [4, 4]}, domain=[HOTELS, "restaurants"], env=[1, 4], dialogues=4)
    assert read(run, dialogues=4)[0].variants[0].task == "hotels + restaurants, env 1,4, slot cost 1"


def test_the_policy_that_ships_is_what_its_config_says():
    from safetensors import safe_open

    config = tomllib.loads((PROJECT / "lab/general/config.toml").read_text("utf-8"))
    assert config["domain"] == "random" and config["slot_cost"] == 1
    again = acerlab.train(config=PROJECT / "lab/general/config.toml", stop_after=0, device="cpu", progress=False)
    with (
        safe_open(acerlab.load("general").path, "numpy") as shipped,
        safe_open(acerlab.load(again).path, "numpy") as new,
    ):
        settings = [{k: v for k, v in f.metadata().items() if k.startswith("setting.")} for f in (shipped, new)]
        assert (
            settings[0].items() <= settings[1].items() and int(shipped.metadata()["dialogues"]) == config["dialogues"]
        )
