"""Tensors of any rank, integers, random numbers and higher derivatives, against NumPy."""

import re

import numpy as np
import pytest

import acerlab
from acerlab import tensor as t
from op_cases import CASES, SHAPE, results_of
from support import QUICK

A, B, ALONG_A, ALONG_B = np.float64(np.float32(np.random.default_rng(1).normal(size=(4, *SHAPE))))


def weights(shape):
    return np.random.default_rng(2).normal(size=shape).reshape(shape[0], *[1] * (3 - len(shape)), *shape[1:])


@pytest.mark.parametrize("name", CASES)
def test_values_are_numpys_and_two_derivatives_are_its_differences(name):
    ours, numpys = CASES[name]
    out, first, second = t.record(lambda: results_of(ours, A, B, weights, (ALONG_A, ALONG_B)))()
    wanted = numpys(np, A, B)
    assert out.shape == wanted.shape
    np.testing.assert_allclose(t.to_numpy(out), wanted, rtol=1e-4, atol=1e-5, equal_nan=False)

    def loss(step):
        return (weights(out.shape).reshape(out.shape) * numpys(np, A + step * ALONG_A, B + step * ALONG_B)).sum()

    slope, bend = ((t.to_numpy(a) * ALONG_A + t.to_numpy(b) * ALONG_B).sum() for a, b in (first, second))
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-3)
    assert bend == pytest.approx((loss(2e-5) - 2 * loss(0) + loss(-2e-5)) / 4e-10, rel=1e-2, abs=0.02)


def test_a_fourth_derivative():
    x = t.variable(t.asarray(0.5))
    y = t.exp(2 * x) + x**5
    for _ in range(4):
        (y,) = t.gradients(y, [x], create_graph=True)
    assert float(y) == pytest.approx(16 * np.e + 60, rel=1e-5)


def test_a_derivative_that_vanishes_is_zero():
    y = x = t.variable(t.asarray(2))
    found = []
    for order in range(5):
        (y,) = t.gradients(y**2 if order == 0 else y, [x], create_graph=True)
        found.append(float(y))
    assert found == [4, 2, 0, 0, 0]


@pytest.mark.parametrize("axes", [(), (1, 2, 3), (1, 2, 3, 4)])
def test_an_array_or_a_copy_never_turns_another_axis_into_the_learners(axes):
    for array in (np.float32(A), np.float32(A[:1])):
        x = t.asarray(array).max(axes, keepdims=False)
        array = array.max(axes)
        for same in (t.asarray(x), t.from_dlpack(x), array):
            assert np.array_equal(t.to_numpy(x - same), 0 * array)
        for part in (array[(0,) * dropped] for dropped in range(1, array.ndim)):
            assert np.array_equal(t.to_numpy(x - part), array - part)


def test_a_gradient_penalty_reaches_through_a_networks_input():
    network, x = t.Network(3, [8], {"y": 1}), t.variable(t.asarray(A[0, 0, 0, :, :3]))
    flat = t.variable(network.initial(deviation=1))
    (by_x,) = t.gradients(network(flat, x)["y"].sum(), [x], create_graph=True)
    (w, bias), (head, _) = ([t.to_numpy(part)[0] for part in layer] for layer in network.layers(flat))
    active = t.to_numpy(x)[0] @ w + bias > 0
    wanted = (active * head.T) @ w.T
    np.testing.assert_allclose(t.to_numpy(by_x)[0], wanted, rtol=1e-4, atol=1e-5, equal_nan=False)
    by_w = network.layers(t.gradients((by_x**2).sum(), [flat])[0])[0][0]
    np.testing.assert_allclose(t.to_numpy(by_w)[0], 2 * wanted.T @ (active * head.T), 1e-4, 1e-4, equal_nan=False)

    with pytest.raises(ValueError, match="the fused network has no second derivative"):
        t.gradients(network(flat, t.stop_gradient(x))["y"].sum(), [flat], create_graph=True)


def test_integers_stay_exact_and_follow_numpy():
    numbers = np.array([[[-7, -1, 0, 5, 2**24 + 1, 2**31 - 1, -(2**31)]]], np.int32)
    x = t.from_dlpack(numbers.copy())
    for op in (
        lambda n: n + 1,
        lambda n: n - np.arange(7, dtype=np.int32),
        lambda n: 3 - n * 2,
        lambda n: n // 3,
        lambda n: n // -1,
        lambda n: n % -4,
        lambda n: abs(-n),
        lambda n: n[..., ::-2],
    ):
        with np.errstate(over="ignore"):
            assert op(x).dtype == np.int32 and np.array_equal(t.to_numpy(op(x)), op(numbers))
    assert [int(each) for each in (x.max(), x.min(), x[..., :5].sum(), x.argmax())] == [
        2**31 - 1,
        -(2**31),
        2**24 - 2,
        5,
    ]
    assert int((x == 2**24).sum()) == 0 and int((x // 0).max()) == 0
    assert (x * 1.0).dtype == (x / 2).dtype == t.where(x, 1, 0).dtype == np.float32
    assert t.to_numpy(t.asarray(numbers[..., :4], indices=True)).ravel().tolist() == [-7, -1, 0, 5]
    assert t.to_numpy(t.to_integer(t.asarray([-1.9, 2.9])) + t.arange(2)).ravel().tolist() == [-1, 3]
    assert int(t.asarray([1, np.nan, 3, np.nan]).argmax()) == int(t.asarray([1, 3, 3]).argmax()) == 1


def test_views_of_any_rank_share_memory_with_numpy():
    array = np.float32(A)
    x = t.from_dlpack(array[:, ::-1, :, ::2])
    x[:, 0, 1].assign(7)
    assert (array[:, -1, 1, ::2] == 7).all() and np.array_equal(np.from_dlpack(x), array[:, ::-1, :, ::2])
    assert np.shares_memory(np.from_dlpack(t.from_dlpack(array).permute(0, 4, 3, 2, 1)), array)


def test_random_numbers_follow_each_learners_seed_and_are_new_in_each_replay():
    together, alone = t.Random([3, 4]), t.Random([4])
    replay = t.record(lambda: together.uniform((2, 50, 40)))
    draws = [t.to_numpy(replay()) for _ in range(2)]
    for drawn in draws:
        assert np.array_equal(drawn[1], t.to_numpy(alone.uniform(t.asarray(drawn[0])))[0])
        assert 0 <= drawn.min() < 0.01 and 0.99 < drawn.max() < 1 and abs(drawn.mean() - 0.5) < 0.02
    assert abs(np.corrcoef(np.reshape(draws, (4, -1))) - np.eye(4)).max() < 0.1


def test_a_batch_carries_its_rows_through_any_rank():
    seen = []

    @t.learner
    def tokens(batch):
        x = batch.observation.reshape(1, -1, 2, 2)
        noise = [batch.random.normal(batch.reward) for _ in range(2)]
        mixed = t.softmax(x @ x.mT) @ x
        seen.append([t.to_numpy(each) for each in (x, mixed.permute(0, 2, 3, 1), mixed.mean((1, 3)), *noise)])
        return batch.entropy.sum()

    acerlab.train("CartPole-v1", **QUICK, algo="tokens", segments=12, no_graph=True)
    for x, moved, mean, noise, other_noise in seen:
        scores = np.exp(x @ x.mT)
        wanted = scores / scores.sum(-1, keepdims=True) @ x
        np.testing.assert_allclose(moved, wanted.transpose(0, 2, 3, 1), rtol=1e-4, atol=1e-6, equal_nan=False)
        np.testing.assert_allclose(mean, wanted.mean((1, 3), keepdims=True), rtol=1e-4, atol=1e-6, equal_nan=False)
        assert noise.shape == (1, x.shape[1], 1) and not np.array_equal(noise, other_noise)
    assert len({noise[0, 0, 0] for *_, noise in seen}) == len(seen) > 5


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda x: x + x.mT, ["add", "[2, 3, 4, 5, 6]", "[2, 3, 4, 6, 5]"]),
        (lambda x: x @ x, ["matmul", "[2, 3, 4, 5, 6]", "6 columns", "5 rows"]),
        (lambda x: x @ x[:, :2].mT, ["matmul", "[2, 2, 4, 6, 5]", "leading axes"]),
        (lambda x: x.sum(5), ["sum", "the axis cannot be 5", "(2, 3, 4, 5, 6)"]),
        (lambda x: x.mean((1, -4)), ["mean", "named twice"]),
        (lambda x: x.permute(1, 0, 2, 3, 4), ["permute", "the learners, first"]),
        (lambda x: t.concat([x, x.mT], 1), ["concat", "5, 6]", "6, 5]"]),
        (lambda x: t.unfold(x, (5, 5)), ["unfold", "(5, 5)", "[2, 3, 4, 5, 6]"]),
        (lambda x: x.reshape(7, 7), ["reshape", "3 by 4 by 5 by 6", "(7, 7)"]),
        (lambda x: t.arange(0), ["arange", "not 0"]),
        (lambda x: t.arange(3).__itruediv__(2), ["update", "in place to i32"]),
        (lambda x: x // 2, ["floor_divide", "i32"]),
        (lambda x: t.to_integer(x) + 2**40, ["add", "does not fit"]),
        (lambda x: t.to_integer(x).assign(0.5), ["assign", "i32"]),
    ],
)
def test_a_fault_names_the_op_its_shapes_and_the_users_line(misuse, words):
    with pytest.raises(ValueError, match=rf"\(at test_tensor_ranks.py:{misuse.__code__.co_firstlineno}\)") as fault:
        misuse(t.asarray(A))
    assert [word for word in words if word not in str(fault.value)] == []


def test_a_fault_in_the_backward_pass_names_the_line_of_the_forward_op():
    def forward(w):
        return w * w

    w = t.variable(t.asarray(3))
    loss = forward(w)
    w.assign(1)
    line = forward.__code__.co_firstlineno + 1
    with pytest.raises(ValueError, match=re.escape(f"(at test_tensor_ranks.py:{line})")):
        t.gradients(loss, [w])
