"""acerlab.tensor beside PyTorch and JAX."""

import jax.dlpack
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from anchored_acer import anchored_acer

import acerlab
from acerlab import tensor as t
from op_cases import CASES, SHAPE, results_of


def test_dlpack_goes_to_and_from_both():
    theirs = torch.arange(6.0).reshape(2, 3)
    ours = t.from_dlpack(theirs.T)
    ours.assign(ours + 1)
    assert theirs[0].tolist() == [1, 2, 3] and torch.from_dlpack(ours).data_ptr() == theirs.data_ptr()
    assert jax.dlpack.from_dlpack(t.from_dlpack(jnp.arange(3.0)) * 2).tolist() == [[[0, 2, 4]]]
    with pytest.raises(ValueError, match="read-only"):
        t.from_dlpack(jnp.arange(3.0)).assign(0)


@pytest.mark.parametrize("name", CASES)
def test_every_op_has_pytorchs_values_and_two_derivatives(name):
    ours, theirs = CASES[name]
    a, b, *directions = np.float32(np.random.default_rng(3).normal(size=(4, *SHAPE)))

    def weights(shape):
        return np.random.default_rng(4).normal(size=shape).reshape(shape[0], *[1] * (3 - len(shape)), *shape[1:])

    inputs = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in (a, b)]
    out = theirs(torch, *inputs)
    loss = (out * torch.tensor(weights(out.shape)).reshape(out.shape)).sum()
    first = torch.autograd.grad(loss, inputs, create_graph=True)
    along = sum(
        (gradient * torch.tensor(direction)).sum() for gradient, direction in zip(first, directions, strict=True)
    )
    wanted = [out, *first, *torch.autograd.grad(along, inputs, materialize_grads=True)]

    def step():
        return results_of(ours, a, b, weights, directions)

    for values, slopes, bends in (step(), t.record(step)()):
        for found, expected in zip([values, *slopes, *bends], wanted, strict=True):
            tolerance = 1e-5 * (1 + expected.abs().max().item())
            np.testing.assert_allclose(t.to_numpy(found), expected.detach(), 1e-4, tolerance, equal_nan=False)


def test_unfold_and_matmul_are_pytorchs_convolution():
    images, filters = torch.randn(5, 4, 10, 9), torch.randn(7, 4, 3, 2)
    patches = t.unfold(t.from_dlpack(images.permute(0, 2, 3, 1)[None]), (3, 2), 2)
    ours = torch.from_dlpack(patches @ t.from_dlpack(filters.permute(2, 3, 1, 0).reshape(-1, 7)))
    wanted = torch.nn.functional.conv2d(images, filters, stride=2)
    np.testing.assert_allclose(ours[0].permute(0, 3, 1, 2), wanted, 1e-4, 1e-4, equal_nan=False)


def pytorchs_loss(layers, got, master):
    """The example's loss, from the definitions, in double precision."""
    hidden = got["observation"]
    for weight, bias in layers[:2]:
        hidden = (hidden @ weight + bias).relu()
    heads = [hidden @ weight + bias for weight, bias in layers[2:]]
    logits, q = heads[0], heads[len(heads) // 2]
    sizes = torch.tensor(master)
    firsts = sizes.cumsum(0) - sizes
    log_pi = logits.masked_fill(got["mask"][:, firsts] == 0, -1e30).log_softmax(1)
    if len(heads) == 4:
        log_pi, q = (
            torch.cat([each[:, s, None] + (payload if size > 1 else 0) for s, size in enumerate(master)], 1)
            for each, payload in ((log_pi, heads[1].log_softmax(1)), (q, heads[3]))
        )
    pi, action, mu = log_pi.exp(), got["action"], got["mu"]
    q_taken = (action * q).sum(1)
    with torch.no_grad():
        value, ratio = (pi * q).sum(1), (action * pi).sum(1) / (action * mu).sum(1)

        def q_ret_of(row):
            after = int(got["next"][row]) - 1
            later = 0 if after < 0 else value[after] + ratio[after].clamp(max=1) * (q_ret_of(after) - q_taken[after])
            return got["reward"][row, 0] + 0.99 * later

        q_ret = torch.stack([q_ret_of(row) for row in range(len(q))])
        correction = (pi - 0.8 * mu).relu() * (q - value[:, None])
    objective = (ratio.clamp(max=0.8) * (q_ret - value) * (action * log_pi).sum(1)).sum() + (correction * log_pi).sum()
    divergence = (got["average_log_pi"].exp() * (got["average_log_pi"] - log_pi)).sum()
    return 0.5 * ((q_ret - q_taken) ** 2).sum() + 0.01 * (pi * log_pi).sum() - objective + 0.1 * divergence


@pytest.mark.parametrize("actions", ["summary", "master"])
def test_the_examples_gradient_is_pytorchs(actions):
    got = {}

    @t.learner
    def recorded(batch):
        loss = anchored_acer(batch)
        zero = t.stop_gradient(0 * batch.value)
        numbers = zero + t.asarray(np.arange(zero.shape[1])[:, None] + 1)
        tensors = {name: getattr(batch, name) for name in ("observation", "mask", "action", "mu", "reward")}
        tensors["average_log_pi"] = batch.average_log_pi
        tensors["next"] = (batch.retrace(numbers, zero, zero) - batch.reward) / batch.discount + 0.5  # its row, from 1
        turns = t.to_numpy(zero).shape[1]
        got.update({name: torch.from_dlpack(x)[0, :turns].double() for name, x in tensors.items()})
        got.update(weights=t.asarray(batch.weights), gradient=t.gradients(loss, [batch.weights])[0])
        return loss

    settings = {"actions": actions, "payload_head": "joint", "truncation": 0.8, "weight_deviation": 0.1}
    run = acerlab.train(algo="recorded", **settings, dialogues=80, no_graph=True, device="cpu", progress=False)
    master = np.diff(acerlab.load(run)._saved.firsts).tolist()
    heads = {"policy": 15, "payload_policy": 256, "q": 15, "payload_q": 256}
    network = t.Network(268, [130, 50], heads if actions == "master" else {"policy": 15, "q": 15})
    layers, ours = (
        [[torch.from_dlpack(part)[0].double() for part in layer] for layer in network.layers(got[name])]
        for name in ("weights", "gradient")
    )
    parts = [part.requires_grad_() for layer in layers for part in layer]
    theirs = torch.cat([each.ravel() for each in torch.autograd.grad(pytorchs_loss(layers, got, master), parts)])
    error = (torch.cat([part.ravel() for layer in ours for part in layer]) - theirs).norm() / theirs.norm()
    print(f"{actions}: the gradient is within {error:.1e} of PyTorch's")
    assert error < 1e-5
