"""In-place writes, shared memory and replays: each gives the right values and gradients, or a refusal."""

import operator
from types import SimpleNamespace

import numpy as np
import pytest

from acerlab import tensor as t


def values(x):
    return t.to_numpy(x).ravel().tolist()


def slope(loss, target):
    return values(t.gradients(loss, [target])[0])


def variable(numbers):
    return t.variable(t.asarray(numbers))


WRITES = {
    "assign": lambda w: w.assign(10),
    "operator": lambda w: operator.isub(w, 1),
    "view": lambda w: t.stop_gradient(w)[..., :1].assign(10),
    "item": lambda w: operator.setitem(w, (0, 0, 0), 10),
    "replay": lambda w: t.record(lambda: w.assign(10))(),
    "numpy": lambda w: np.from_dlpack(w).fill(10),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_gradient_that_needs_an_overwritten_value_is_refused(write):
    w = variable([3, 4])
    needs_it, does_not = (w * w).sum(), (2 * w).sum()
    write(w)
    with pytest.raises(ValueError, match="overwritten after the forward pass"):
        t.gradients(needs_it, [w])
    assert slope(does_not, w) == [2, 2]
    assert slope((w * w).sum(), w) == values(2 * w)


def test_a_write_to_a_borrowed_array_is_noticed():
    array = np.array([3], np.float32)
    w, x = variable([1]), t.from_dlpack(array)
    loss = w * x
    array[0] = 10
    with pytest.raises(ValueError, match="overwritten"):
        t.gradients(loss, [w])
    assert slope(w * x, w) == [10]


@pytest.mark.parametrize("change", ["step", "replay", "input"])
def test_a_networks_gradient_is_refused_after_its_weights_or_input_change(change):
    network, x = t.Network(2, [8], {"y": 2}), t.asarray([[1, 2], [3, -1]])
    adam = t.Adam(network.initial(deviation=1), 0.1)
    replay = t.record(lambda: adam.step(t.stop_gradient(adam.weights) * 1))
    y = network(adam.weights, x)["y"]
    (first,) = t.gradients(y[..., 0].sum(), [adam.weights])
    {"step": lambda: adam.step(first), "replay": replay, "input": lambda: x.assign(0)}[change]()
    with pytest.raises(ValueError, match="overwritten"):
        t.gradients(y[..., 1].sum(), [adam.weights])


def test_each_gradient_owns_its_memory():
    a, b = variable([1, 2, 3]), variable([1, 2, 3])
    by_a, by_b, again = t.gradients((a + b).sum(), [a, b, a])
    by_a.assign([1, 2, 3])
    by_b *= 0.5
    assert [values(by_a), values(by_b), values(again)] == [[1, 2, 3], [0.5] * 3, [1] * 3]


@pytest.mark.parametrize(
    "op", [lambda x: x**1, lambda x: x.sum(-1), lambda x: x.max(-1), lambda x: x.mean(-1), lambda x: t.concat([x])]
)
def test_a_result_owns_its_memory(op):
    x = t.asarray([[1], [2]])
    y = op(x)
    x.assign(9)
    assert values(y) == [1, 2]


def test_operators_write_in_place_and_variables_stay_variables():
    parameters = [variable([1, 2]), t.asarray([3, 4])]
    views = [parameter[..., 1] for parameter in parameters]
    for parameter in parameters:
        parameter -= 0.5
        parameter **= 2
    assert [values(view) for view in views] == [[2.25], [12.25]]
    w = parameters[0]
    w[..., 0] += 1
    assert slope((w * w).sum(), w) == [2.5, 4.5]


@pytest.mark.parametrize("has_view", [False, True])
def test_gradients_flow_through_operators_that_write_in_place(has_view):
    w, total = variable(3), t.asarray(2)
    view = total[...] if has_view else total
    total += w
    total *= total
    total /= w
    assert float(view) == pytest.approx(25 / 3) and slope(total, w) == pytest.approx([5 / 9])
    y = t.exp(w)
    y *= 2
    assert slope(y, w) == values(y)


def test_descent_by_hand_on_two_variables_that_take_turns():
    a, b = variable(0), variable(0)
    for _ in range(200):
        for own in (a, b):
            own -= 0.2 * t.gradients((a + b - 3) ** 2 + (a - 1) ** 2, [own])[0]
    assert [float(a), float(b)] == pytest.approx([1, 2])


def assigned(w):
    buffer = t.asarray([0, 0])
    buffer[..., 0] = w * w
    return buffer.sum()


def overwritten(w):
    y = t.concat([w, w]) * 2
    y[..., 0] = 1
    return y.sum()


@pytest.mark.parametrize(
    ("path", "words"),
    [
        (lambda w: t.gradients(w**3, [w])[0] ** 2, "take that one with create_graph"),
        (assigned, "through an assignment"),
        (overwritten, "overwritten in place"),
    ],
)
def test_a_path_with_no_derivative_is_refused_unless_it_is_held_constant(path, words):
    w, other = variable(3), variable(1)
    term = path(w)
    with pytest.raises(ValueError, match=words):
        t.gradients(w**3 + term, [w])
    assert slope(w**3 + t.stop_gradient(term), w) == [27]
    assert slope(other * term, other) == values(term)


def test_a_stopped_copy_of_a_variable_and_values_of_older_weights_are_constants():
    w, target, average = variable(3), t.asarray(0), t.asarray(0)
    target.assign(w)
    with pytest.raises(ValueError, match="no gradient flows through an assignment"):
        slope(w * target, w)
    target.assign(t.stop_gradient(w))
    assert slope(w * target, w) == [3]
    average.assign(w * w)
    w -= 1
    assert slope(w * average, w) == [9]


def test_a_replay_does_what_a_call_does():
    count, out = t.asarray(0), t.asarray(0)

    def step():
        nonlocal count
        count += 1
        total = t.asarray([0.0])
        total.assign(total + 3)
        out.assign(total)

    replay = t.record(step)
    for calls in range(1, 6):
        replay()
        assert (float(count), float(out)) == (calls, 3)


def test_an_adam_that_a_step_makes_is_new_in_each_replay():
    start, out = t.asarray([1]), t.asarray([0])

    def step():
        adam = t.Adam(start, 0.5)
        adam.step(1 - 2 * (out > 0))
        out.assign(adam.weights)

    replay = t.record(step)
    replay()
    replay()
    assert float(out) == pytest.approx(1.5)


def test_a_step_may_not_rebind_a_tensor_that_is_still_held_elsewhere():
    first = x = t.asarray(0)
    holder = SimpleNamespace(x=first)

    def step():
        nonlocal x
        x = x + 1

    for rebinding in (step, lambda: setattr(holder, "x", holder.x + 1)):
        with pytest.raises(ValueError, match="replaces a tensor that it reads"):
            t.record(rebinding)
    t.record(lambda: setattr(holder, "x", first + 1))  # a result may replace what the step does not read


def test_a_gradient_does_not_take_a_replayed_result_for_a_constant():
    w, made = variable(3), []
    t.record(lambda: (made.append(w * w), w.assign(10)))()
    with pytest.raises(ValueError, match="a result of a recorded step"):
        slope(made[0], w)


def test_what_a_replay_could_not_repeat_is_refused():
    state = {"x": t.asarray(0)}
    with pytest.raises(ValueError, match="replaces a tensor that it reads"):
        t.record(lambda: state.update(x=state["x"] + 1))
    with pytest.raises(ValueError, match="share it before the step"):
        t.record(lambda: t.from_dlpack(np.zeros(1, np.float32)).assign(1))


@pytest.mark.parametrize("read", [float, t.to_numpy, np.from_dlpack, lambda x: x + 1, lambda x: t.asarray(0).assign(x)])
def test_a_tensor_of_a_step_has_no_values_before_the_first_replay(read):
    x, made = t.asarray(2), []
    replay = t.record(lambda: made.append(x * x))
    with pytest.raises(ValueError, match="until that step is replayed"):
        read(made[0])
    replay()
    assert float(made[0]) == 4


def test_adams_settings_take_effect_in_a_recorded_step():
    adam, gradient = t.Adam(t.asarray([[[1]], [[1]]]), 0.25), t.asarray(np.ones((2, 1, 1)))
    replay = t.record(lambda: adam.step(gradient))
    adam.learning_rate = [0, 0.5]
    replay()
    assert values(adam.weights) == pytest.approx([1, 0.5])
    adam.weights = t.asarray(7)
    adam.weights -= 1
    replay()
    assert values(adam.weights) == pytest.approx([6, 5.5])
    with pytest.raises(AttributeError):
        adam.lr = 0
