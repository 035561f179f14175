"""The layers of acerlab.nn against NumPy, and what a module may not do."""

import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from acerlab import nn
from acerlab import tensor as t
from op_cases import softmax

RANDOM = np.random.default_rng(0)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def convolution(weights, x):
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (0, 0), (0, 0)]), (3, 2), (1, 2))[:, ::2]
    return linear(weights, "0", np.moveaxis(windows, 3, -1).reshape(*windows.shape[:3], -1))


def layer_norm(weights, x):
    normal = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return normal * weights["0.weight"] + weights["0.bias"]


def attention(weights, x, allowed=True):
    q, k, v = linear(weights, "0.inputs", x).reshape(-1, 3, 3, 2, 4).transpose(2, 0, 3, 1, 4)
    mixed = softmax(np, np.where(allowed, q @ k.mT / 2, -np.inf), -1) @ v
    return linear(weights, "0.output", mixed.transpose(0, 2, 1, 3).reshape(x.shape))


def gru(weights, x, state):
    (r, z, n), (from_r, from_z, from_n) = (
        np.split(linear(weights, f"0.{name}", own), 3, -1) for name, own in {"input": x, "state": state}.items()
    )
    update = sigmoid(z + from_z)
    return (1 - update) * np.tanh(n + sigmoid(r + from_r) * from_n) + update * state


def min_gru(weights, x, state):
    logits, candidate = np.split(linear(weights, "0", x), 2, -1)
    gate = sigmoid(logits - np.log(16) * np.arange(4) / 4)
    return (1 - gate) * state + gate * candidate


class Masked(nn.Attention):
    def forward(self, x):
        return super().forward(x, x[..., 0] > -1)


class Causal(nn.Attention):
    def forward(self, x):
        return super().forward(x, t.asarray(np.tri(3)))


LAYERS = {
    "linear": (nn.Linear(3), (2, 5), lambda weights, x: linear(weights, "0", x)),
    "embedding": (nn.Embedding(4, 3), (2, 5), lambda weights, x: weights["0.weight"].reshape(4, 3)[x.astype(int)]),
    "layer norm": (nn.LayerNorm(), (2, 5), layer_norm),
    "convolution": (nn.Convolution(4, (3, 2), step=(2, 1), padding=(1, 0)), (5, 4, 3), convolution),
    "attention": (nn.Attention(2), (3, 8), attention),
    "masked attention": (Masked(2), (3, 8), lambda weights, x: attention(weights, x, x[:, None, None, :, 0] > -1)),
    "causal attention": (Causal(2), (3, 8), lambda weights, x: attention(weights, x, np.tri(3))),
    "gru": (nn.GRU(4), (5,), gru),
    "minimal gru": (nn.MinGRU(4, longest=16), (5,), min_gru),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_has_the_values_and_the_gradient_of_its_definition(name):
    layer, shape, definition = LAYERS[name]
    model = nn.Model(nn.Sequential(layer), shape)
    inputs = [RANDOM.integers(4, size=(6, *shape)) if name == "embedding" else RANDOM.normal(size=(6, *shape))]
    inputs += [RANDOM.normal(size=(6, 4))] * (model.state_size > 0)
    flat, direction = RANDOM.normal(scale=0.5, size=(2, *model.initial().shape))

    def expected(at):
        weights = model.parameters(t.asarray(at))
        return definition({name: t.to_numpy(own)[0].astype(float) for name, own in weights.items()}, *inputs)

    weights = t.variable(t.asarray(flat))
    found = model(weights, *(t.asarray(x[None]) for x in inputs))["features"]
    np.testing.assert_allclose(t.to_numpy(found)[0], expected(flat), atol=1e-5, equal_nan=False)
    slope = ((expected(flat + 1e-3 * direction) ** 2).sum() - (expected(flat - 1e-3 * direction) ** 2).sum()) / 2e-3
    (gradient,) = t.gradients((found**2).sum(), [weights])
    assert (t.to_numpy(gradient) * direction).sum() == pytest.approx(slope, rel=1e-3)


def test_weights_follow_the_seed_and_are_named_after_their_attributes():
    class Own(nn.Module):
        def __init__(self):
            self.blocks = [{"first": nn.Linear(100)}]
            self.gain = nn.Parameter((2, 100), mean=3, deviation=0.5)

        def forward(self, x):
            layer = self.blocks[0]["first"]
            return layer(layer(x)) * self.gain.value[:, :1]

    model = nn.Model(Own(), 100)
    both, alone = (model.parameters(model.initial(seeds)) for seeds in ([5, 6], [6]))
    assert list(both) == ["blocks.0.first.weight", "blocks.0.first.bias", "gain"]
    for name, mean, deviation in [("blocks.0.first.weight", 0, 0.1), ("gain", 3, 0.5)]:
        first, second = t.to_numpy(both[name])
        assert np.array_equal(second, t.to_numpy(alone[name])[0]) and not np.array_equal(first, second)
        assert [first.mean(), first.std()] == pytest.approx([mean, deviation], abs=0.2 * deviation)


def twice(x):
    state = nn.State(4)
    state.value += x
    state.value *= 2
    return state.value


class Keeping(nn.Module):
    def forward(self, x):
        self.last = x


def two_sizes(x):
    layer = nn.Linear(3)
    return layer(layer(x))


@pytest.mark.parametrize(
    ("forward", "error", "words"),
    [
        (lambda x: x - x.mean(1), ValueError, "rows of the batch"),
        (lambda x: t.softmax(x, axis=1), ValueError, "rows of the batch"),
        (lambda x: x[:, ::-1], ValueError, "rows of the batch"),
        (lambda x: x @ x.mT, ValueError, "rows of the batch"),
        (lambda x: x if x[..., :1] > 0 else -x, ValueError, "no values"),
        (lambda x: x * t.Random([1]).uniform(x), ValueError, "random"),
        (lambda x: x * t.variable(t.asarray(2)), ValueError, "make it a parameter"),
        (lambda x: x.assign(0), ValueError, "cannot write"),
        (lambda x: t.Network(4, [3], {"y": 1})(t.Network(4, [3], {"y": 1}).initial([0]), x), ValueError, "module"),
        (lambda x: x + nn.State(4).value, ValueError, "never set"),
        (twice, ValueError, "set twice"),
        (Keeping(), TypeError, "set an nn.State"),
        (two_sizes, ValueError, "different sizes"),
        (lambda x: {"state": x}, ValueError, "cannot be called"),
        (lambda x: nn.Parameter(3).value, ValueError, "a row for each observation"),
        (lambda x: [x], TypeError, "return a Tensor"),
        (nn.Convolution(2, 3), ValueError, "[height, width, features]"),
        (nn.Linear(0), ValueError, "at least one output"),
        (nn.Linear(10**8), ValueError, "too large"),
    ],
)
def test_a_faulty_module_is_refused(forward, error, words):
    with pytest.raises(error, match=re.escape(words)):
        nn.Model(forward, 4)
    assert t.to_numpy(t.asarray(1) + 1) == 2  # ops run as usual again


def test_a_module_cannot_be_called_without_weights():
    with pytest.raises(RuntimeError, match=r"nn\.Model"):
        nn.Linear(3)(t.asarray([[1, 2]]))


def test_pytorchs_order_of_arguments_is_refused():
    for layer, sizes in {nn.Linear: (4, 64), nn.LayerNorm: (64,), nn.GRU: (4, 64), nn.Convolution: (3, 8, 3)}.items():
        with pytest.raises(TypeError, match="positional"):
            layer(*sizes)
