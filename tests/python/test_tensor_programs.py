"""Random tensor programs, against a float64 model that carries each value's derivative forward beside it.

In the model a write is in place and keeps the derivative, so it drops no path and never needs an old value. Each
gradient must be the model's, or be refused.
"""

import operator
from collections import Counter
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest

import acerlab
from acerlab import tensor as t
from support import QUICK

SIDE = 3
BINARY = [operator.add, operator.sub, operator.mul]
IN_PLACE = {operator.add: operator.iadd, operator.sub: operator.isub, operator.mul: operator.imul}


@dataclass
class Dual:
    """[learners, rows, columns] each. `slope` is the derivative along one random direction of the variables."""

    value: np.ndarray
    slope: np.ndarray

    def map(self, linear):
        return Dual(linear(self.value), linear(self.slope))

    def combine(self, op, other):
        if op in (operator.add, operator.sub):
            return Dual(op(self.value, other.value), op(self.slope, other.slope))
        return Dual(op(self.value, other.value), op(self.slope, other.value) + op(self.value, other.slope))

    def tanh(self):
        return Dual(np.tanh(self.value), self.slope / np.cosh(self.value) ** 2)

    def reduce(self, name, axis):
        if name != "max":
            return self.map(lambda x: getattr(x, name)(axis, keepdims=True))
        best = self.value.max(axis, keepdims=True)
        ties = np.isclose(self.value, best, 1e-9, 0)
        return Dual(best, (self.slope * ties).sum(axis, keepdims=True) / ties.sum(axis, keepdims=True))


def constant(value):
    return Dual(np.array(value, np.float64), np.zeros(np.shape(value)))


def fits(shape, target):
    return all(size in (1, wanted) for size, wanted in zip(shape, target, strict=True))


class Program:
    """Tensors beside their models. The first `variables` are variables, and views of those are marked."""

    def __init__(self, random, start):
        self.random, self.start = random, start
        self.tensors, self.models = [own for own, _ in start], [model for _, model in start]

    def pick(self, wanted=lambda index: True):
        return self.random.choice([index for index in range(len(self.tensors)) if wanted(index)])

    def add(self, tensor, model):
        self.tensors.append(tensor)
        self.models.append(model)

    def is_variable(self, index):
        return any(np.shares_memory(self.models[index].value, model.value) for _, model in self.start[:2])

    def compute(self):
        a, b, op = self.pick(), self.pick(), self.random.choice(BINARY)
        self.add(t.tanh(op(self.tensors[a], self.tensors[b])), self.models[a].combine(op, self.models[b]).tanh())

    def multiply(self):
        a = self.pick()
        b = self.pick(lambda index: index == a or self.tensors[index].shape[2] == self.tensors[a].shape[2])
        product = self.models[a].combine(operator.matmul, self.models[b].map(lambda x: x.mT))
        self.add(self.tensors[a] @ self.tensors[b].mT, product)

    def reduce(self):
        a, name, axis = self.pick(), self.random.choice(["sum", "mean"]), self.random.integers(1, 3)
        self.add(getattr(self.tensors[a], name)(axis), self.models[a].reduce(name, axis))

    def view(self):
        a, axis = self.pick(), self.random.integers(3)
        at = self.random.integers(self.tensors[a].shape[axis])
        view = (lambda x: x.mT) if axis == 0 else operator.itemgetter((slice(None),) * axis + (slice(at, at + 1),))
        self.add(view(self.tensors[a]), self.models[a].map(view))

    def make(self):
        numbers = np.float32(self.random.normal(size=(2, SIDE, SIDE)))
        self.add(t.asarray(numbers), constant(numbers))

    def write(self):
        a, op = self.pick(), self.random.choice([None, *BINARY])
        b = self.pick(lambda index: fits(self.tensors[index].shape, self.tensors[a].shape))
        to, source, model = self.models[a], t.tanh(self.tensors[b]), self.models[b].tanh()
        if self.is_variable(a):  # whose slope is the direction, whatever is written to it
            source = t.stop_gradient(source)
        if op is None:
            self.tensors[a].assign(source)
        else:
            IN_PLACE[op](self.tensors[a], source)
            model = to.combine(op, model)
        to.value[...] = model.value
        if self.is_variable(a):
            self.wrote_a_variable = True
        else:
            to.slope[...] = model.slope

    def run(self, steps):
        self.wrote_a_variable = False
        moves = [self.compute, self.compute, self.multiply, self.reduce, self.view, self.make, self.write]
        for _ in range(steps):
            self.random.choice(moves)()
        parts = [self.pick() for _ in range(3)]
        self.loss = sum((self.tensors[index] * self.tensors[index]).sum() for index in parts)
        self.loss_slope = sum((2 * self.models[index].value * self.models[index].slope).sum((1, 2)) for index in parts)

    def gradients(self):
        try:
            return t.gradients(self.loss, self.tensors[:2]) if self.loss.depends_on_variables else []
        except ValueError as refusal:
            assert str(refusal).startswith("backward: the")
            return None


def start_of(seed):
    numbers, slopes = np.float32(np.random.default_rng([seed, 0]).normal(size=(2, 3, 2, SIDE, SIDE)))
    slopes[2] = 0
    tensors = [t.variable(t.asarray(numbers[0])), t.variable(t.asarray(numbers[1])), t.asarray(numbers[2])]
    return [(own, Dual(*map(np.float64, both))) for own, *both in zip(tensors, numbers, slopes, strict=True)]


def outcome_of(seed, replays):
    """Runs a program once, or records and replays it. The model runs as often, beside tensors that are thrown away."""
    start, steps, traced = start_of(seed), 4 + seed % 9, {}

    def step():
        traced["program"] = program = Program(np.random.default_rng(seed), start)
        program.run(steps)
        traced["gradients"] = program.gradients()

    replay = t.record(step) if replays else step()
    program = model = traced["program"]
    for count in range(replays):
        replay()
        if count > 0:
            start[2][1].slope[...] = 0  # what one call leaves for the next is a constant to it
            spare = [(own, dual) for (own, _), (_, dual) in zip(start_of(seed), start, strict=True)]
            model = Program(np.random.default_rng(seed), spare)
            model.run(steps)
    for tensor, dual in zip(program.tensors, model.models, strict=True):
        np.testing.assert_allclose(t.to_numpy(tensor), dual.value, 1e-3, 1e-3, equal_nan=False, err_msg=f"seed {seed}")
    if traced["gradients"] is None:
        return "refused"
    if program.wrote_a_variable and any(
        program.tensors[index].depends_on_variables and not program.is_variable(index)
        for index in range(2, len(program.tensors))
    ):
        return "mixed"  # some values come from the variable as it was before, so the derivative is not defined
    pairs = zip(traced["gradients"], start, strict=False)
    found = sum((t.to_numpy(gradient) * dual.slope).sum((1, 2)) for gradient, (_, dual) in pairs)
    np.testing.assert_allclose(found, model.loss_slope, 2e-3, 2e-3, equal_nan=False, err_msg=f"seed {seed}")
    return "right"


@pytest.mark.parametrize("replays", [0, 1, 3])
def test_a_random_program_gives_the_models_values_and_gradients_or_a_refusal(replays):
    outcomes = Counter(outcome_of(seed, replays) for seed in range(1000))
    assert outcomes["right"] > 500 and outcomes["refused"] > 20


@pytest.mark.parametrize("width", [0, 3])
def test_a_random_program_on_a_batch_sees_its_turns_and_no_other_rows(width):
    random, sizes = np.random.default_rng(width), []

    def check(batch):
        """The variable has an entry for each column, and a slope of 1 in each."""
        scales = np.float32(random.normal(size=(1, 1, 4)))
        w, seen = t.variable(t.asarray(scales)), np.float64(t.to_numpy(batch.observation))
        tensors = [batch.observation * w, batch.reward * w]
        models = [Dual(seen * scales, seen), Dual(0 * seen + scales, 0 * seen + 1)]
        for _ in range(4):
            (a, b), op = random.integers(len(tensors), size=2), random.choice(BINARY)
            name, axis = random.choice(["sum", "mean", "max"]), random.integers(1, 3)
            if random.random() < 0.5:
                reduced = getattr(tensors[b], name)(axis)
            else:
                reduced = getattr(tensors[b].mT, name)(3 - axis).mT
            tensors.append(IN_PLACE[op](tensors[a] * 1, t.tanh(0.01 * reduced)))
            models.append(models[a].combine(op, models[b].reduce(name, axis).map(lambda x: 0.01 * x).tanh()))
        loss = (tensors[-1].mT @ tensors[-2]).mean() + tensors[-3].mean()
        product = models[-1].map(lambda x: x.mT).combine(operator.matmul, models[-2])
        wanted = product.map(np.mean).combine(operator.add, models[-3].map(np.mean))
        found = float(loss), t.to_numpy(t.gradients(loss, [w])[0]).sum()
        np.testing.assert_allclose(found, (wanted.value, wanted.slope), 2e-3, 2e-3, equal_nan=False)

    @t.learner
    def on_turns(batch):
        # CartPole pays 1 for each turn, and the row that ends a segment is none.
        assert float(batch.reward.mean()) == 1 and t.to_numpy(batch.reward).all()
        sizes.append(int(float(batch.reward.sum())))
        check(batch)
        return batch.entropy.sum()

    make = (lambda: gymnasium.make_vec("CartPole-v1", width)) if width else "CartPole-v1"
    acerlab.train(make, **QUICK, algo="on-turns", segments=60, no_graph=True, reward_scale=1)
    assert len(set(sizes)) > 5
