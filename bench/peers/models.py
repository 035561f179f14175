"""Trains four small models with acerlab.tensor and with jax.jit, on one core, and prints their speeds and losses.

    PYTHONPATH=build/python build/peers/bin/python bench/peers/models.py [MODEL ...] [--profile]

Both start from the same weights, and take Adam steps on the same batch. Each model is written as its library's users
would write it. The two alternate for several rounds, and the ratio is the median over rounds.
"""

import argparse
import math
import os
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
import jax
import jax.numpy as jnp
import numpy as np

import acerlab
from acerlab import tensor as t

BATCH, CLASSES, LEARNING_RATE = 128, 10, 1e-3
STEPS_TO_LOSS, STEPS_IN_ROUND, ROUNDS = 20, 50, 21
Weights = dict[str, t.Tensor]


def mlp(w: Weights, x: t.Tensor) -> t.Tensor:
    for layer in "12":
        x = x @ w["w" + layer] + w["b" + layer]
        centred = x - x.mean(-1)
        x = t.relu(centred / t.sqrt((centred**2).mean(-1) + 1e-5) * w["scale" + layer] + w["shift" + layer])
    return x


def mlp_in_jax(w: Any, x: Any) -> Any:
    for layer in "12":
        x = x @ w["w" + layer] + w["b" + layer]
        centred = x - x.mean(-1, keepdims=True)
        x = centred / jnp.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
        x = jax.nn.relu(x * w["scale" + layer] + w["shift" + layer])
    return x


def gru(w: Weights, x: t.Tensor) -> t.Tensor:
    h = t.asarray(np.zeros((BATCH, 64)))
    for step in range(x.shape[2]):
        from_x, from_h = x[:, :, step] @ w["input"] + w["bias"], h @ w["hidden"]
        gates = t.sigmoid(from_x[..., :128] + from_h[..., :128])
        reset, keep = gates[..., :64], gates[..., 64:]
        h = keep * h + (1 - keep) * t.tanh(from_x[..., 128:] + reset * from_h[..., 128:])
    return h


def gru_in_jax(w: Any, x: Any) -> Any:
    def cell(h: Any, x_now: Any) -> tuple[Any, None]:
        from_x, from_h = x_now @ w["input"] + w["bias"], h @ w["hidden"]
        gates = jax.nn.sigmoid(from_x[..., :128] + from_h[..., :128])
        reset, keep = gates[..., :64], gates[..., 64:]
        return keep * h + (1 - keep) * jnp.tanh(from_x[..., 128:] + reset * from_h[..., 128:]), None

    return jax.lax.scan(cell, jnp.zeros((BATCH, 64)), x.swapaxes(0, 1))[0]


def gru_unrolled_in_jax(w: Any, x: Any) -> Any:
    h = jnp.zeros((BATCH, 64))
    for step in range(x.shape[1]):
        from_x, from_h = x[:, step] @ w["input"] + w["bias"], h @ w["hidden"]
        gates = jax.nn.sigmoid(from_x[..., :128] + from_h[..., :128])
        reset, keep = gates[..., :64], gates[..., 64:]
        h = keep * h + (1 - keep) * jnp.tanh(from_x[..., 128:] + reset * from_h[..., 128:])
    return h


def attention(w: Weights, x: t.Tensor) -> t.Tensor:
    q, k, v = ((x @ w[name]).reshape(1, BATCH, 8, 4, 16).permute(0, 1, 3, 2, 4) for name in "qkv")
    mixed = (t.softmax(q @ k.mT / 4) @ v).permute(0, 1, 3, 2, 4).reshape(x.shape)
    return (x + mixed @ w["o"]).mean(2, keepdims=False)


def attention_in_jax(w: Any, x: Any) -> Any:
    q, k, v = ((x @ w[name]).reshape(BATCH, 8, 4, 16).transpose(0, 2, 1, 3) for name in "qkv")
    mixed = (jax.nn.softmax(q @ k.mT / 4) @ v).transpose(0, 2, 1, 3).reshape(x.shape)
    return (x + mixed @ w["o"]).mean(1)


def convolution(w: Weights, x: t.Tensor) -> t.Tensor:
    features = t.relu(t.unfold(x, (3, 3)) @ w["filters"] + w["bias"])
    return t.relu(features.reshape(BATCH, -1) @ w["w"] + w["b"])


def convolution_in_jax(w: Any, x: Any) -> Any:
    filters, layout = w["filters"].reshape(3, 3, 4, 16), ("NHWC", "HWIO", "NHWC")
    features = jax.nn.relu(
        jax.lax.conv_general_dilated(x, filters, (1, 1), "VALID", dimension_numbers=layout) + w["bias"]
    )
    return jax.nn.relu(features.reshape(BATCH, -1) @ w["w"] + w["b"])


@dataclass
class Model:
    """A trunk, which a linear layer turns into the logits of the classes. JAX's time is that of its faster form."""

    example: tuple[int, ...]
    features: int
    shapes: dict[str, tuple[int, int]]
    ours: Callable[[Weights, t.Tensor], t.Tensor]
    in_jax: list[Callable[[Any, Any], Any]]


VECTORS = {name + layer: (1, 256) for name in ("b", "scale", "shift") for layer in "12"}
MODELS = {
    "mlp": Model((64,), 256, {"w1": (64, 256), "w2": (256, 256), **VECTORS}, mlp, [mlp_in_jax]),
    "gru": Model(
        (16, 32),
        64,
        {"input": (32, 192), "hidden": (64, 192), "bias": (1, 192)},
        gru,
        [gru_in_jax, gru_unrolled_in_jax],
    ),
    "attention": Model((8, 64), 64, dict.fromkeys("qkvo", (64, 64)), attention, [attention_in_jax]),
    "convolution": Model(
        (10, 10, 4),
        128,
        {"filters": (36, 16), "bias": (1, 16), "w": (1024, 128), "b": (1, 128)},
        convolution,
        [convolution_in_jax],
    ),
}


def our_step(model: Model, start: dict[str, Any], x: Any, labels: Any) -> t.Recording[t.Tensor]:
    adam = t.Adam(t.asarray(np.concatenate([part.ravel() for part in start.values()])), LEARNING_RATE)
    inputs, classes = t.asarray(x[None]), t.asarray(labels[:, None], indices=True)

    def step() -> t.Tensor:
        w, end = {}, 0
        for name, part in start.items():
            w[name] = adam.weights[..., end : (end := end + part.size)].reshape(part.shape)
        logits = model.ours(w, inputs) @ w["head"] + w["head bias"]
        loss = -t.gather(t.log_softmax(logits), classes).mean()
        adam.step(t.gradients(loss, [adam.weights])[0])
        return loss

    return t.record(step)


def jaxs_step(trunk: Callable[[Any, Any], Any], start: dict[str, Any], x: Any, labels: Any) -> Callable[[], Any]:
    def loss_of(w: Any, x: Any, labels: Any) -> Any:
        logs = jax.nn.log_softmax(trunk(w, x) @ w["head"] + w["head bias"])
        return -jnp.take_along_axis(logs, labels[:, None], -1).mean()

    def update(state: Any, x: Any, labels: Any) -> tuple[Any, Any]:
        w, first, second, count = state
        loss, gradient = jax.value_and_grad(loss_of)(w, x, labels)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        rate, scale = LEARNING_RATE / (1 - 0.9**count), 1 / (1 - 0.999**count)
        w = jax.tree.map(lambda own, m, v: own - rate * m / (jnp.sqrt(scale * v) + 1e-8), w, first, second)
        return (w, first, second, count + 1), loss

    compiled, data = jax.jit(update, donate_argnums=0), (jnp.asarray(x), jnp.asarray(labels))
    state = (*(jax.tree.map(make, start) for make in (jnp.array, jnp.zeros_like, jnp.zeros_like)), jnp.ones(()))

    def step() -> Any:
        nonlocal state
        state, loss = compiled(state, *data)
        return loss

    return step


def loss_after(step: Callable[[], Any], steps: int) -> float:
    """Returns the last step's loss, which also waits for JAX."""
    for _ in range(steps - 1):
        step()
    return float(step())


def compare(name: str, *, profile: bool) -> None:
    model, random = MODELS[name], np.random.default_rng(0)
    shapes = model.shapes | {"head": (model.features, CLASSES), "head bias": (1, CLASSES)}
    start = {
        part: np.float32(
            random.normal(size=shape) / math.sqrt(shape[0]) if shape[0] > 1 else np.full(shape, "scale" in part)
        )
        for part, shape in shapes.items()
    }
    data = np.float32(random.normal(size=(BATCH, *model.example))), random.integers(CLASSES, size=BATCH)
    ours = our_step(model, start, *data)
    if profile:
        acerlab.profile(ours)
    steps: list[Callable[[], Any]] = [ours, *(jaxs_step(trunk, start, *data) for trunk in model.in_jax)]
    losses = [loss_after(step, STEPS_TO_LOSS) for step in steps]
    np.testing.assert_allclose(losses[1:], losses[0], rtol=1e-2, equal_nan=False)

    def microseconds(step: Callable[[], Any]) -> float:
        return 1e6 * timeit.timeit(lambda: loss_after(step, STEPS_IN_ROUND), number=1) / STEPS_IN_ROUND

    own, *theirs = np.transpose([list(map(microseconds, steps)) for _ in range(ROUNDS)])
    best = min(theirs, key=median)
    speeds = f"{median(own):.0f} | {median(best):.0f} | {median(best / own):.2f}"
    print(f"| {name} | {speeds} | {losses[0]:.4f} | {losses[1]:.4f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"any of {', '.join(MODELS)}; by default all")
    parser.add_argument("--profile", action="store_true", help="print acerlab's profile of each model too")
    args = parser.parse_args()
    if unknown := set(args.models) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # XLA counts the cores at its first op
    print("| Model | acerlab, µs a step | `jax.jit` | Ratio | acerlab's loss | JAX's |\n|---|---|---|---|---|---|")
    for name in args.models or MODELS:
        compare(name, profile=args.profile)
