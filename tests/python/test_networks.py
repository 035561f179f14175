"""Training a user's module, and using its policy without its code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple, flatten
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import acerlab
from acerlab import nn
from acerlab import tensor as t
from acerlab._network import Network
from acerlab._onnx_graph import OPSET, Graph
from acerlab._translation import Translation
from acerlab.gym import DialogueEnv
from export_cases import exported_case, ops_in
from support import PACKAGES, PROJECT, QUICK, Shows, command, files, report

SHORT = QUICK | {"hidden": None, "dialogues": 20, "eval_every": 10}


def small():
    return nn.Sequential(nn.Linear(16), nn.LayerNorm(), t.relu)


def heads_in_onnx(policy, **inputs):
    network = Network.of(policy)
    graph = Graph(network)
    heads = Translation(network, graph, "observation", "state").heads
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items()]
    given, wanted = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        for names in (inputs, [graph.node("Identity", head) for head in heads.values()])
    )
    whole = helper.make_graph(graph.nodes, "heads", given, wanted, constants)
    model = helper.make_model_gen_version(whole, opset_imports=[helper.make_opsetid("", OPSET)])
    return dict(zip(heads, onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs), strict=True))


class Pixels(gymnasium.Env):
    """Shows one bright pixel in noise, and pays for naming the quarter of the picture that it is in."""

    observation_space = Box(0, 1, (6, 6, 2))
    action_space = Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        picture = self.np_random.uniform(0, 0.2, (6, 6, 2)).astype(np.float32)
        row, column = self.np_random.integers(6, size=2)
        picture[row, column, 1], self.quarter = 1, row // 3 * 2 + column // 3
        return picture, {}

    def step(self, action):
        return np.zeros((6, 6, 2), np.float32), float(action == self.quarter), True, False, {}


def test_a_convolutional_policy_works_without_its_class_and_in_onnx():
    class Looker(nn.Module):
        def __init__(self):
            self.convolution, self.hidden = nn.Convolution(8, 3, padding=1), nn.Linear(32)

        def forward(self, picture):
            return t.relu(self.hidden(t.relu(self.convolution(picture)).reshape(*picture.shape[:2], -1)))

    run = acerlab.train(Pixels, network=Looker(), segments=1500, progress=False)
    pictures = np.stack([Pixels().reset(seed=seed)[0] for seed in range(200)])
    np.save("pictures.npy", pictures)
    script = (
        f"import acerlab, numpy; policy = acerlab.load({str(run.path)!r}); acerlab.export_onnx(policy, 'policy.onnx');"
        "print(policy.predict(numpy.load('pictures.npy')).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": str(PACKAGES)})
    rows, columns = np.divmod(pictures[..., 1].reshape(200, -1).argmax(1), 6)
    assert np.mean(json.loads(printed) == rows // 3 * 2 + columns // 3) > 0.95
    inputs = {"observation": pictures.reshape(200, -1), "mask": np.ones((200, 4), bool)}
    assert onnxruntime.InferenceSession("policy.onnx").run(None, inputs)[0].tolist() == json.loads(printed)


@pytest.mark.parametrize("algo", ["acer", "acer-composed", "a2c", "a2c-er", "dqn", "enac"])
def test_every_learner_on_the_engine_trains_a_module_and_resumes_it_without_its_code(algo):
    settings = SHORT | {"algo": algo, "batch_dialogues": None, "actions": "summary", "seeds": 2}
    settings["dialogues_per_step"] = 5
    whole = acerlab.train(**settings, network=nn.Sequential(small(), nn.MinGRU(4)))
    part = acerlab.train(**settings, network=nn.Sequential(small(), nn.MinGRU(4)), stop_after=10)
    before = load_file(acerlab.load(part).path)
    assert report("train", "--resume", part.path)["complete"]
    assert files(part.path / "seed-1") == files(whole.path / "seed-1")
    assert not any(np.array_equal(array, before[name]) for name, array in load_file(acerlab.load(part).path).items())


def test_the_command_evaluates_chats_and_starts_from_a_module():
    run = acerlab.train(**SHORT, network=small())
    assert report("eval", run.path, "--dialogues=20")["reward"] == pytest.approx(run.reward[-1, 0])
    assert command("chat", run.path, stdin="inform(food=thai)\n").returncode == 0
    report("train", "--init-from", run.path, "--dialogues=1", "--learning-rate=1e-30", "--out=warm")
    assert report("eval", "warm", "--dialogues=20")["reward"] == pytest.approx(run.reward[-1, 0])
    assert "as the saved module has" in command("train", "--init-from", run.path, "--memory=gru").stderr
    assert "a learner of your own" in command("train", "--epochs=2").stderr
    assert "give it as the setting network" in command("train", "--network", "module").stderr


def test_another_module_cannot_resume_a_run_or_join_a_sweep():
    run = acerlab.train(**SHORT, network=small(), stop_after=10)
    Path("study.toml").write_text("seeds = 1\ndialogues = 4\neval_dialogues = 4\n[grid]\ndiscount = [0.5, 1]\n")
    folder = acerlab.sweep("study.toml", network=small(), progress=False)
    before, other = files("."), nn.Sequential(nn.Linear(16), nn.LayerNorm(), t.tanh)
    assert len({path.read_bytes() for path in folder.rglob("policy.safetensors")}) == 2
    with pytest.raises(ValueError, match="another module"):
        acerlab.train(resume=run, network=other)
    with pytest.raises(ValueError, match="another module"):
        acerlab.sweep("study.toml", network=other, out=folder, seeds=2)
    assert files(".") == before
    assert acerlab.train(resume=run, network=small(), progress=False).complete


def test_a_sweep_trains_every_variant_with_each_of_several_networks():
    Path("study.toml").write_text("seeds = 1\ndialogues = 4\neval_dialogues = 4\n[grid]\ndiscount = [0.5, 1]\n")
    networks = {"small": small(), "normed": nn.Sequential(nn.Linear(16), nn.LayerNorm()), "built in": "flat"}
    folder = acerlab.sweep("study.toml", network=networks, progress=False)
    assert len(list(folder.rglob("policy.safetensors"))) == 6
    for name, network in networks.items():
        alone = acerlab.train(dialogues=4, eval_dialogues=4, discount=0.5, network=network, out=name, progress=False)
        swept = folder / f"discount-0.5-network-{name.replace(' ', '-')}"
        weights = [load_file(next(run.rglob("policy.safetensors"))) for run in (swept, alone.path)]
        np.testing.assert_equal(*weights)
    with pytest.raises(ValueError, match="no networks"):
        acerlab.sweep("study.toml", network={})


def test_a_head_of_the_wrong_width_is_refused_before_anything_is_written():
    with pytest.raises(ValueError, match=r"head \"policy\" has the shape \[3\]; give \[2\]"):
        acerlab.train("CartPole-v1", network=lambda x: {"policy": x[..., :3], "features": x})
    assert not list(Path().iterdir())


def test_a_module_is_given_each_part_of_an_observation_in_its_shape():
    space = Dict(
        picture=Box(0, 1, (3, 2, 2)), both=Tuple([Discrete(3, start=2), MultiBinary(2)]), dice=MultiDiscrete([2, 3])
    )
    space.seed(0)

    def network(seen):
        assert seen["picture"].shape[2:] == (3, 2, 2)
        parts = [seen["picture"].reshape(1, -1, 12), *seen["both"], seen["dice"]]
        return {"features": t.concat(parts), "flat": t.concat(parts)}

    policy = acerlab.load(acerlab.train(Shows(space), network=network, segments=2, progress=False))
    samples = [space.sample() for _ in range(5)]
    flat = np.array([flatten(space, sample) for sample in samples], np.float32)
    assert np.array_equal(heads_in_onnx(policy, observation=flat)["flat"], flat)
    expected = heads_in_onnx(policy, observation=flat)["policy"].argmax(1)
    assert [policy.predict(sample) for sample in samples] == expected.tolist()
    with pytest.raises(ValueError, match=r"observation\['dice'\] is missing"):
        policy.predict({"picture": samples[0]["picture"], "both": samples[0]["both"]})
    assert acerlab.train(Shows(space), segments=2, progress=False).complete


def test_a_number_outside_an_embedding_is_no_other_number():
    run = acerlab.train(Shows(Box(0, 2, (1,), np.int64)), network=nn.Embedding(3, 4), segments=1, progress=False)
    with pytest.raises(ValueError, match="Embedding"):
        acerlab.load(run).predict([-1])
    found = heads_in_onnx(acerlab.load(run), observation=np.float32([[-1], [2], [3]]))["policy"]
    assert np.isnan(found).all(1).tolist() == [True, False, True]


def test_a_replay_that_cannot_fit_names_its_setting():
    with pytest.raises(ValueError, match="replay_segments"):
        acerlab.train(Shows(Box(0, 1, (84, 84))), network=nn.Linear(1), replay_segments=10**7, reward_scale=1)


def test_onnx_has_every_op():
    policy, seen, states, expected = exported_case()
    table = (PROJECT / "engine/nn/step.cpp").read_text("utf-8")
    assert ops_in(policy) == set(re.findall(r'\{"(\w+)", \{', table))
    found = heads_in_onnx(policy, observation=seen, state=states)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, 1e-4, 1e-4, equal_nan=False, err_msg=name)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda graph: graph["steps"][2].update(op="exec"), "has no op"),
        (lambda graph: graph["steps"][1].update(inputs=[1]), "not an earlier step"),
        (lambda graph: graph["steps"][1].update(sizes=[2**30]), "too large"),
        (lambda graph: graph["steps"][1].update(sizes=[17]), "step 19.*multiply"),
        (lambda graph: graph["steps"][1].update(name="../0"), "cannot be a name"),
        (lambda graph: graph["steps"].extend(graph["steps"][2:3] * 10_000), "may have 10000"),
        (lambda graph: graph["heads"].update(policy=0), 'the head "policy"'),
        (lambda graph: graph["heads"].pop("q"), "no head"),
        (lambda graph: graph.pop("heads"), "not JSON with"),
    ],
)
def test_a_damaged_graph_is_refused_with_its_file_and_its_fault(damage, words):
    run = acerlab.train(**SHORT | {"dialogues": 1}, network=small())
    path = acerlab.load(run).path
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    del metadata["crc32"]
    graph = json.loads(metadata["graph"])
    damage(graph)
    save_file(load_file(path), path, metadata | {"graph": json.dumps(graph)})
    with pytest.raises(ValueError, match=f"policy.safetensors.*{words}"):
        acerlab.load(run).predict(DialogueEnv().reset()[0])
