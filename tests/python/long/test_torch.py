import gymnasium
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import acerlab
from acerlab.gym import DialogueEnv
from acerlab.torch import PolicyNetwork, load
from export_cases import exported_case
from support import NETWORKS, PROJECT, recorded_case, summary_masks


@pytest.mark.parametrize("network", NETWORKS)
def test_pytorch_chooses_as_we_do(network: str) -> None:
    policy, beliefs, masks = recorded_case(network)
    module = PolicyNetwork(policy)
    module.load_state_dict(load_file(policy.path))
    assert np.array_equal(module.predict(torch.from_numpy(beliefs)), policy.predict(beliefs))
    for mask in (masks, summary_masks(policy, masks)):
        actions = module.predict(torch.from_numpy(beliefs), torch.from_numpy(mask))
        assert np.array_equal(actions, policy.predict(beliefs, masks))
    with pytest.raises(ValueError, match="the mask has 1100 entries"):
        module.predict(torch.from_numpy(beliefs), torch.ones(len(beliefs), 1100))
    assert module.state_dict().keys() == load_file(policy.path).keys()


@pytest.mark.parametrize("network", ["slots", "shared"])
def test_torch_export_runs(network: str) -> None:
    policy, beliefs, _ = recorded_case(network)
    module, seen = load(policy), torch.from_numpy(beliefs)
    assert torch.equal(torch.export.export(module, (seen,)).module()(seen)["policy"], module(seen)["policy"])


def test_pytorch_gives_each_part_of_an_action() -> None:
    space = gymnasium.spaces.MultiDiscrete([[3, 5], [2, 3]], start=[[-1, 10], [0, 0]])
    env = gymnasium.wrappers.TransformAction(gymnasium.make("CartPole-v1"), lambda parts: parts[1, 0], space)
    policy = acerlab.load(acerlab.train(env, segments=1))
    seen = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    assert np.array_equal(load(policy).predict(torch.from_numpy(seen)), policy.predict(seen))


def test_pytorch_gives_a_shared_networks_q() -> None:
    table = PROJECT / "examples/hotels.csv"
    policy = acerlab.load("general", domain=table)
    env = DialogueEnv(domain=table, belief="per-slot")
    belief = torch.from_numpy(env.reset(seed=0)[0])
    heads = load(policy)(belief)
    assert set(heads) == {"policy", "q", "payload_policy", "payload_q"}
    # Under the policy's own payloads an inform is worth its global output, since its Q is centred.
    module, inform = load(policy), policy.summary_actions.index("inform")
    expected = heads["q"][inform] + ((heads["payload_policy"].sigmoid() - 0.5) * heads["payload_q"]).sum()
    out = module.global_head(module.global_(belief[: module.global_.in_features]).relu())
    assert expected.item() == pytest.approx((out[6 + inform] + out[12]).item(), abs=1e-5)


def test_pytorch_has_every_op():
    policy, seen, states, expected = exported_case()
    found = load(policy)(torch.from_numpy(seen), torch.from_numpy(states))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name].detach(), values, 1e-4, 1e-4, equal_nan=False, err_msg=name)
