import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from acerlab.torch import PolicyNetwork
from support import NETWORKS, recorded_case, summary_masks


@pytest.mark.parametrize("network", NETWORKS)
def test_pytorch_chooses_as_we_do(network: str) -> None:
    policy, beliefs, masks = recorded_case(network)
    module = PolicyNetwork(policy)
    module.load_state_dict(load_file(policy.path))
    assert np.array_equal(module.predict(torch.from_numpy(beliefs)), policy.predict(beliefs))
    for mask in (masks, summary_masks(policy, masks)):
        actions = module.predict(torch.from_numpy(beliefs), torch.from_numpy(mask))
        assert np.array_equal(actions, policy.predict(beliefs, masks))
