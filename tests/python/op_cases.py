"""Every general op of acerlab.tensor, beside the same computation in a library that follows NumPy.

A case is a pair of functions of two arrays of the shape SHAPE. The second also takes that library.
"""

import numpy as np

from acerlab import tensor as t

SHAPE = (2, 3, 4, 5, 6)
RANDOM = np.random.default_rng(0)
INDICES = RANDOM.integers(4, size=(2, 3, 7, 5, 1))
PLACES = RANDOM.integers(3, size=SHAPE)
MASK = np.arange(6) % 3 != 1


def both(function):
    return function, lambda xp, a, b: function(a, b)


def function(name):
    return lambda a, b: getattr(t, name)(a * a + 0.5) * b, lambda xp, a, b: getattr(xp, name)(a * a + 0.5) * b


def reduction(name, theirs, axis, keepdims):
    return (
        lambda a, b: getattr(a * b, name)(axis, keepdims=keepdims),
        lambda xp, a, b: getattr(xp, theirs)(a * b, axis, keepdims=keepdims),
    )


def softmax(xp, x, axis):
    return xp.exp(x) / xp.exp(x).sum(axis, keepdims=True)


def scan(xp, a, b):
    states = [b[:, :, 0]]
    for i in range(1, a.shape[2]):
        states.append(a[:, :, i] * states[-1] + b[:, :, i])
    return xp.stack(states, 2)


def gathered(xp, x):
    return xp.stack([sum(x[:, :, i] * xp.asarray(INDICES[:, :, j] == i) for i in range(4)) for j in range(7)], 2)


CASES = {
    **{name: function(name) for name in ("exp", "log", "sqrt", "tanh", "square")},
    **{
        f"{name} {axis}": reduction(name, theirs, axis, keepdims)
        for name, theirs in {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin"}.items()
        for axis, keepdims in ((2, True), ((1, -1), False), ((1, 2, 3), False), ((1, 2, 3, 4), False))
    },
    "arithmetic": both(lambda a, b: (a + 1) * (2 - b[:, :, :1]) / (3 + b * b) - 1 / (4 + a[..., :1] ** 2) + -a),
    "powers": both(lambda a, b: a**3 + (1 + b**2) ** -2 + (1 + abs(a)) ** 0.3 + (1 + a * a) ** b + (2 + b * b) ** -0.5),
    "comparisons": both(lambda a, b: a * a * (a < b) + b * (a >= 0.5) + a * b * (a != b)),
    "choices": (
        lambda a, b: t.where(a > 0, t.minimum(a, b), t.maximum(b, a * a)) * t.relu(b) * t.sigmoid(a),
        lambda xp, a, b: xp.where(a > 0, xp.minimum(a, b), xp.maximum(b, a * a)) * b * (b > 0) / (1 + xp.exp(-a)),
    ),
    "broadcasting": (
        lambda a, b: a * b[:, 0, 0] + t.broadcast_to(b[..., :1], SHAPE) ** 2,
        lambda xp, a, b: a * b[:, :1, :1] + b[..., :1] ** 2,
    ),
    "slices": both(lambda a, b: a[:, ::2, 1, None, 1:4, ::3] * b[:, :2, -1:, None, 2:, 5][..., 0, :, None]),
    "reversal": (lambda a, b: a[:, :, ::-1] * b * a, lambda xp, a, b: xp.flip(a, (2,)) * b * a),
    "permute": (
        lambda a, b: (a.permute(0, 3, 1, 4, 2).reshape(2, 15, -1) * b.reshape(15, 24)) ** 2,
        lambda xp, a, b: (xp.moveaxis(a, (3, 1, 4, 2), (1, 2, 3, 4)).reshape(2, 15, -1) * b.reshape(2, 15, 24)) ** 2,
    ),
    "matmul": both(lambda a, b: (a @ b.mT) @ a[:, :1, :1] + a @ (b[:, :1].mT @ a[:, :, :1])),
    "concat": (
        lambda a, b: t.concat([a * b, b[:, :, :2]], 2) ** 2,
        lambda xp, a, b: xp.concatenate([a * b, b[:, :, :2]], 2) ** 2,
    ),
    "stack": (
        lambda a, b: t.stack([a * a, b], 2) * t.stack([a, b], -4),
        lambda xp, a, b: xp.stack([a * a, b], 2) * xp.stack([a, b], -4),
    ),
    "softmax": (
        lambda a, b: t.softmax(a, axis=2) * b + t.log_softmax(b, axis=1) * t.softmax(a, t.asarray(MASK)),
        lambda xp, a, b: (
            softmax(xp, a, 2) * b + xp.log(softmax(xp, b, 1)) * softmax(xp, a - 1000 * xp.asarray(~MASK), -1)
        ),
    ),
    "logsumexp": (
        lambda a, b: t.logsumexp(a * b + 50, (2, 3)),
        lambda xp, a, b: xp.log(xp.exp(a * b + 50).sum((2, 3), keepdims=True)),
    ),
    "argmax": (
        lambda a, b: a * b * t.argmax(a, 3),
        lambda xp, a, b: a * b * xp.argmax(a, 3)[:, :, :, None],
    ),
    "gather": (
        lambda a, b: t.gather(a * b, t.asarray(INDICES, indices=True), 2),
        lambda xp, a, b: gathered(xp, a * b),
    ),
    "scatter_add": (
        lambda a, b: t.scatter_add(a * b, t.asarray(PLACES, indices=True), 3, 3),
        lambda xp, a, b: xp.stack([(a * b * xp.asarray(i == PLACES)).sum(3) for i in range(3)], 3),
    ),
    "one_hot": (
        lambda a, b: a * b * t.one_hot(t.asarray(PLACES[..., :1], indices=True), 6),
        lambda xp, a, b: a * b * xp.asarray(PLACES[..., :1] == np.arange(6)),
    ),
    "linear_scan": (lambda a, b: t.linear_scan(a, b, 2), scan),
    "unfold": (
        lambda a, b: t.unfold(a * b, (2, 3), (1, 2)),
        lambda xp, a, b: xp.concatenate(
            [(a * b)[:, :, i : i + 3, j : j + 3 : 2] for i in range(2) for j in range(3)], -1
        ),
    ),
}


def results_of(case, a, b, weights, directions):
    """Returns the values, the gradient of their weighted sum, and its Hessian's product with the directions."""
    inputs = [t.variable(t.asarray(x)) for x in (a, b)]
    out = case(*inputs)
    first = t.gradients((out * weights(out.shape)).sum(), inputs, create_graph=True)
    along = sum((gradient * direction).sum() for gradient, direction in zip(first, directions, strict=True))
    return out, first, t.gradients(along, inputs)
