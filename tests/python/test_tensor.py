"""acerlab.tensor, against NumPy."""

import gc
import re

import numpy as np
import pytest

import acerlab
from acerlab import tensor as t

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 2, 5, 19))
COLUMN, MATRIX = RANDOM.normal(size=(2, 5, 1)), RANDOM.normal(size=(19, 3))
INDICES = RANDOM.integers(19, size=(2, 5, 2))


def log_softmax(x):
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def both(function):
    return function, function


OPS = {
    "arithmetic": both(lambda a, b: (a + 1) * (2 - b) / (3 + b * b) - 1 / (4 + a * a) + -a),
    "powers": both(lambda a, b: a**3 + (1 + b**2) ** -2 + (1 + abs(a)) ** 0.3 + a**0),
    "exponents": both(lambda a, b: (1 + a * a) ** b + 2**a + (1 + b * b) ** 0.5),
    "arrays": both(lambda a, b: (COLUMN - a * B) @ MATRIX + (b > A)[..., :3]),
    "comparisons": both(lambda a, b: a * (a < b) + b * (0.5 >= a) + (a > 0) * a * (a != b) + (b == b) * (a <= 0) * b),  # noqa: SIM300
    "parts": both(lambda a, b: a[..., 2:7] * b[:, -1:, :5] + a[:, 1:2, 3:4]),
    "products": (lambda a, b: (a @ t.asarray(MATRIX)).mT @ b, lambda a, b: (a @ MATRIX).mT @ b),
    "reshape": (lambda a, b: (a * b).reshape(19, 5), lambda a, b: (a * b).reshape(2, 19, 5)),
    "reductions": (
        lambda a, b: a.sum(-1) * b.mean(1) + a.max() + b.max(2),
        lambda a, b: a.sum(-1)[..., None] * b.mean(1)[:, None] + a.max((1, 2))[:, None, None] + b.max(2)[..., None],
    ),
    "functions": (
        lambda a, b: t.tanh(a) + t.sigmoid(b) * t.exp(a) + t.log(1 + t.square(b)) + t.relu(a),
        lambda a, b: np.tanh(a) + np.exp(a) / (1 + np.exp(-b)) + np.log1p(b * b) + a * (a > 0),
    ),
    "choices": (
        lambda a, b: t.where(a > 0, t.minimum(a, b), t.clip(b, -0.5, t.asarray(COLUMN) + 3)),
        lambda a, b: np.where(a > 0, np.minimum(a, b), np.clip(b, -0.5, COLUMN + 3)),
    ),
    "rows": (
        lambda a, b: t.concat([t.gather(t.log_softmax(a), t.asarray(INDICES, indices=True)), b]),
        lambda a, b: np.concatenate([np.take_along_axis(log_softmax(a), INDICES, -1), b], -1),
    ),
}


@pytest.mark.parametrize("name", OPS)
def test_values_are_numpys_and_gradients_are_its_differences(name):
    ours, numpys = OPS[name]
    a, b = t.variable(t.asarray(A)), t.variable(t.asarray(B))
    out = ours(a, b)
    np.testing.assert_allclose(t.to_numpy(out), numpys(A, B), rtol=1e-4, atol=1e-5, equal_nan=False)

    weight, (along_a, along_b) = RANDOM.normal(size=out.shape), RANDOM.normal(size=(2, *A.shape))
    by_a, by_b = map(t.to_numpy, t.gradients((out * t.asarray(weight)).sum(), [a, b]))
    up, down = (numpys(A + step * along_a, B + step * along_b) for step in (1e-7, -1e-7))
    slopes = (weight * (up - down)).sum((1, 2)) / 2e-7
    np.testing.assert_allclose((by_a * along_a + by_b * along_b).sum((1, 2)), slopes, rtol=1e-3, equal_nan=False)


def test_dlpack_shares_memory_both_ways_and_keeps_it_alive():
    array = np.arange(24, dtype=np.float32).reshape(4, 6)
    x = t.from_dlpack(array.T[::2])
    assert (x.shape, x.device) == ((1, 3, 4), "cpu")
    array[1, 2] = -1
    x[0, 2].assign(7)
    back = np.from_dlpack(x)
    assert np.shares_memory(back, array) and np.array_equal(back[0], array.T[::2]) and array[:, 4].tolist() == [7] * 4
    doubled = np.from_dlpack(2 * x)
    del array, x
    gc.collect()
    assert np.array_equal(2 * back, doubled)
    assert t.to_numpy(t.one_hot(t.from_dlpack(np.array([[2], [0]], np.int32)), 3)).tolist() == [[[0, 0, 1], [1, 0, 0]]]
    assert float(np.float32(2) * t.asarray(3)) == 6 and "1 x 1 x 2" in repr(t.asarray([1, 2]))


def test_numpys_conventions_hold():
    roots = np.arange(4096, dtype=np.float32)
    x = t.asarray(roots**2)
    assert np.array_equal(t.to_numpy(x**0.5).ravel(), roots) and float(t.asarray(16) ** 1.5) == 64
    assert (
        t.to_numpy(x == roots).sum() == t.to_numpy(roots == x).sum() == 4096 - t.to_numpy(x != list(roots)).sum() == 2
    )
    shapes = [x.reshape(*shape).shape for shape in [(-1, 2), (2, -1), ((1, -1, 4),), (-1,)]]
    assert shapes == [(1, 2048, 2), (1, 2, 2048), (1, 1024, 4), (1, 1, 4096)]

    shared = np.from_dlpack(x)
    assert np.shares_memory(np.asarray(x, copy=False), shared)
    assert not any(np.shares_memory(own, shared) for own in (np.from_dlpack(x, copy=True), np.array(x), t.to_numpy(x)))
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, np.float64, copy=False)


def test_an_exponent_has_a_gradient():
    p = t.variable(t.asarray(2))
    assert float(t.gradients((t.asarray([0, 2, 3]) ** p).sum(), [p])[0]) == pytest.approx(4 * np.log(2) + 9 * np.log(3))


def test_long_sums_stay_accurate():
    count = 10**6
    column, w = t.asarray(np.full((count, 1), 0.1)), t.variable(t.asarray([[1, 1]]))
    network = t.Network(1, [1], {"y": 1})
    weights = t.variable(network.initial() * 0 + 1)
    (of_network,) = t.gradients((network(weights, column)["y"] * column).sum(), [weights])
    sums = {
        "rows": column.sum(),
        "mean": column.mean() * count,
        "columns": column.reshape(1, -1).sum(),
        "strided": t.concat([column, column]).mT.sum(-1),
        "product": column.mT @ t.asarray(np.ones((count, 1))),
        "broadcast": t.gradients((w * column).sum(), [w])[0],
        "weights": t.gradients((t.concat([column, column]) @ w.mT).sum(), [w])[0],
        "gather": t.gradients((t.gather(w, t.asarray([0, 1] * count, indices=True)) * 0.1).sum(), [w])[0],
        "network": t.concat([bias for _, bias in network.layers(of_network)]),
    }
    errors = {name: abs(t.to_numpy(total) / (0.1 * count) - 1).max() for name, total in sums.items()}
    assert [name for name, error in errors.items() if not error < 2e-5] == []


def test_synchronize_takes_a_device_or_a_tensor():
    array = np.zeros(3, np.float32)
    x = t.from_dlpack(array)
    for place in ("cpu", x):
        x.assign(x + 1)
        t.synchronize(place)
    assert array.tolist() == [2] * 3
    with pytest.raises(ValueError, match="tpu"):
        t.synchronize("tpu")


def test_a_read_only_array_is_never_written():
    array = np.ones(3, np.float32)
    array.setflags(write=False)
    x = t.from_dlpack(array)
    x.assign(x + 4)
    assert (np.asarray(x).sum(), array.sum()) == (15, 3)


def test_powers_and_abs_have_a_gradient_at_zero():
    x = t.variable(t.asarray([0, 4]))
    assert np.asarray(t.gradients((x**1.5 + abs(x)).sum(), [x])[0]).ravel() == pytest.approx([0, 4])


def test_a_recorded_step_takes_indices_that_were_assigned():
    x, index, out = t.asarray([5, 6, 7]), t.asarray(0, indices=True), t.asarray(0)
    replay = t.record(lambda: out.assign(t.gather(x, index)))
    index.assign(t.asarray(2, indices=True))
    replay()
    assert float(out) == 7


def test_assign_takes_a_view_of_the_same_memory():
    x = t.asarray(A[0, :, :5])
    x.assign(x.mT)
    assert np.array_equal(t.to_numpy(x)[0], A[0, :, :5].T.astype(np.float32))


def test_the_network_is_its_layers_and_has_their_gradient():
    network = t.Network(19, [24, 9], {"mean": 3, "spread": 1})
    weights = t.variable(network.initial([4, 5], deviation=0.4))
    x = t.asarray(A[0] * (B[0] > 0))
    fused = network(weights, x)
    *trunk, mean, spread = network.layers(weights)
    for weight, bias in trunk:
        x = t.relu(x @ weight + bias)
    composed = {"mean": x @ mean[0] + mean[1], "spread": x @ spread[0] + spread[1]}
    found, wanted = (
        [t.to_numpy(each) for each in (*out.values(), *t.gradients((out["mean"] * out["spread"]).sum(), [weights]))]
        for out in (fused, composed)
    )
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-4, equal_nan=False)


def test_a_recorded_step_does_what_the_function_does_without_it():
    network, calls = t.Network(19, [8], {"y": 1}), []
    x, y = t.asarray(A), t.asarray(COLUMN)

    def step(adam):
        calls.append(adam)
        (gradient,) = t.gradients(((network(adam.weights, x)["y"] - y) ** 2).mean(), [adam.weights])
        adam.step(gradient)

    start = network.initial([0, 1])
    eager, recorded = t.Adam(start, [0.01, 0]), t.Adam(start, [0.01, 0])
    replay = t.record(lambda: step(recorded))
    for turn in range(20):
        x.assign(t.asarray(A + turn))
        step(eager)
        replay()
    assert calls.count(recorded) == 1 and recorded.diverged() == [False, False]
    assert np.array_equal(t.to_numpy(eager.weights), t.to_numpy(recorded.weights))
    assert (t.to_numpy(recorded.weights) != t.to_numpy(start)).any((1, 2)).tolist() == [True, False]


def test_retrace_is_that_of_arrays_and_can_be_recorded():
    given = {"lengths": RANDOM.integers(20, size=(2, 5)), "discount": 0.9, "trace_lambda": 0.8}
    arrays = A, B, A * B, abs(A)
    tensors, out = [t.asarray(0 * array) for array in arrays], t.asarray(0 * A)
    replay = t.record(lambda: out.assign(t.retrace(*tensors, bootstrap=t.asarray(COLUMN), **given)))
    for tensor, array in zip(tensors, arrays, strict=True):
        tensor.assign(t.asarray(array))
    replay()
    assert np.array_equal(t.to_numpy(out), acerlab.retrace(*arrays, bootstrap=COLUMN[..., 0], **given))


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda: t.asarray(A) + t.asarray(MATRIX), ValueError, "[19, 3]"),
        (lambda: t.asarray(A) + "1", TypeError, "Tensor"),
        (lambda: t.asarray(A).reshape(-1, 2), ValueError, "5 by 19 entries cannot be reshaped to (-1, 2)"),
        (lambda: t.asarray(A).reshape(-1, -1), ValueError, "cannot be reshaped"),
        (lambda: t.asarray(np.ones([1] * 7)), ValueError, "7 axes"),
        (lambda: t.asarray([]), ValueError, "0 elements"),
        (lambda: t.asarray(["1"]), TypeError, "give real numbers"),
        (lambda: t.asarray(1, "gpu"), ValueError, "give cpu, cuda or cuda:N"),
        (lambda: t.from_dlpack(A), TypeError, "float32 or int32"),
        (lambda: t.from_dlpack([1.0]), TypeError, "copy it with asarray"),
        (lambda: t.asarray(A).sum(0), ValueError, "the axis cannot be 0"),
        (lambda: t.asarray(A)[2], IndexError, "no entry 2"),
        (lambda: t.asarray(A)[..., 3:3], IndexError, "takes nothing"),
        (lambda: bool(t.asarray(A)), ValueError, "is not one number"),
        (lambda: t.gather(t.asarray(A), t.asarray(INDICES)), ValueError, "i32"),
        (lambda: t.record(lambda: float(t.asarray(1))), ValueError, "no values while a step is recorded"),
        (lambda: t.Network(3, [0], {"y": 1}), ValueError, "a hidden layer's width"),
        (lambda: t.gradients(t.variable(t.asarray(1)), t.asarray(A)), TypeError, "give a list"),
        (lambda: t.gradients(t.asarray(1), [t.asarray(A)]), ValueError, "is a constant"),
        (lambda: t.Adam(t.asarray([1]), [0.1, 0.2]), ValueError, "learning_rate"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=re.escape(words)):
        misuse()
