"""Reads, writes and generates workload files, each of which holds a network and a batch (format in docs/acer.md).

python bench/peers/workload.py OUT.safetensors --inputs 19 --hidden 33 9 --payloads 16 --payload-head slots
"""

import argparse
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

Array = NDArray[Any]
Arrays = dict[str, Array]
T = TypeVar("T")

HEADS = ("policy", "q", "payload_policy", "payload_q")
CHOICES = {
    "payload_head": ("joint", "slots"),
    "trace": ("retrace", "importance", "tree-backup", "q-lambda"),
    "trust_region": ("parameter", "state", "off"),
}


@dataclass(frozen=True)
class Settings:
    """The hyperparameters stored in a workload's metadata."""

    payload_head: str = "joint"
    discount: float = 0.99
    trace: str = "retrace"
    trace_lambda: float = 1.0
    truncation: float = 5.0
    trust_region: str = "parameter"
    trust_delta: float = 1.0
    average_decay: float = 0.99
    entropy_weight: float = 0.01
    critic_weight: float = 0.5
    reward_scale: float = 0.05
    learning_rate: float = 0.001
    steps: int = 3


@dataclass(frozen=True)
class Shape:
    """The sizes and distributions of a random workload."""

    dialogues: int = 64
    inputs: int = 19
    actions: int = 7
    hidden: tuple[int, ...] = (130, 50)
    payloads: int = 0  # 0 if actions have no payload (docs/glossary.md), else a power of two
    density: float = 1.0  # the fraction of inputs that are not zero
    drift: float = 0.3  # how far the average network is from the current one
    sampled: bool = False  # whether the behaviour policy sampled its actions or acted greedily


def load(path: Path) -> tuple[Arrays, Settings]:
    with safe_open(str(path), "numpy") as file:
        text = file.metadata() or {}
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - it is not a dict
    default = asdict(Settings())
    return arrays, Settings(**{name: type(default[name])(text[name]) for name in default.keys() & text.keys()})


def save(path: Path, arrays: Arrays, settings: Settings) -> None:
    text = {name: str(value) for name, value in asdict(settings).items()}
    save_file({name: np.ascontiguousarray(a) for name, a in arrays.items()}, str(path), text)


def group(arrays: dict[str, T], prefix: str) -> dict[str, T]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def trunk(params: dict[str, T]) -> list[str]:
    return [f"trunk.{i}" for i in range(len(group(params, "trunk.")) // 2)]


def payload_bits(slots: int) -> Array:
    """Returns [slots, payloads], with 1 where the slot's bit is set in the payload's number."""
    return (np.arange(2**slots) >> np.arange(slots)[:, None] & 1).astype(np.float32)


def random_network(shape: Shape, head_width: int, rng: Generator) -> Arrays:
    sizes = {f"trunk.{i}": pair for i, pair in enumerate(pairwise([shape.inputs, *shape.hidden]))}
    widths = shape.actions, shape.actions, head_width, head_width
    sizes |= {head: (shape.hidden[-1], width) for head, width in zip(HEADS, widths, strict=True) if width}
    arrays = {}
    for layer, (width, out) in sizes.items():
        for part, size, spread in (("weight", (out, width), (2 / width) ** 0.5), ("bias", (out,), 0.1)):
            value = rng.normal(0, spread, size)
            arrays[f"params.{layer}.{part}"] = value.astype(np.float32)
            if not layer.endswith("q"):
                arrays[f"average.{layer}.{part}"] = rng.normal(value, spread * shape.drift).astype(np.float32)
    return arrays


def behaviour(allowed: Array, sampled: bool, rng: Generator) -> Array:
    weight: Array = rng.exponential(size=allowed.shape) ** 2 * allowed
    if not sampled:
        weight = weight == weight.max(1, keepdims=True)
    return np.asarray(weight / weight.sum(1, keepdims=True), np.float32)


def draw(weights: Array, rng: Generator) -> Array:
    return np.asarray(np.where(weights > 0, weights / rng.exponential(size=weights.shape), -1).argmax(1))


def random_batch(shape: Shape, has_payload: Array, rng: Generator) -> Arrays:
    """Draws inputs of both signs, episode lengths from 1 to 25, and masks that may allow only one action."""
    lengths = [1, 25, *rng.integers(1, 12, size=shape.dialogues)][: shape.dialogues]
    offsets = np.cumsum([0, *lengths]).astype(np.int32)
    turns = int(offsets[-1])
    belief = rng.normal(size=(turns, shape.inputs)) * (rng.random((turns, shape.inputs)) < shape.density)
    mask = rng.random((turns, shape.actions)) < rng.choice([0.0, 0.5, 1.0], size=(turns, 1))
    mask[np.arange(turns), rng.integers(shape.actions, size=turns)] = True
    epsilon = np.repeat(rng.choice([0.0, 0.05, 0.5, 0.95], size=len(lengths)), lengths).astype(np.float32)
    explores = rng.random(turns) < epsilon
    reward = np.full(turns, -1, np.float32)
    reward[offsets[1:] - 1] += 20 * (rng.random(len(lengths)) < 0.8)
    mu = behaviour(mask, shape.sampled, rng)
    summary = np.where(explores, draw(mask, rng), draw(mu, rng)).astype(np.int32)
    arrays: Arrays = {"offsets": offsets, "belief": belief.astype(np.float32), "mask": mask.astype(np.uint8)}
    arrays |= {"summary": summary, "reward": reward, "epsilon": epsilon, "mu_summary": mu}
    if shape.payloads:
        arrays["mu_payload"] = behaviour(np.ones((turns, shape.payloads)), shape.sampled, rng)
        payload = np.where(explores, rng.integers(shape.payloads, size=turns), draw(arrays["mu_payload"], rng))
        arrays["payload"] = (payload * has_payload[summary]).astype(np.int32)
    return {f"batch.{name}": a for name, a in arrays.items()}


def make(shape: Shape, settings: Settings, rng: Generator) -> Arrays:
    has_payload = np.zeros(shape.actions, np.uint8)
    head_width = shape.payloads
    if shape.payloads:
        has_payload[rng.choice(shape.actions, max(1, shape.actions // 3), replace=False)] = 1
        if settings.payload_head == "slots":
            head_width = (shape.payloads - 1).bit_length()
    return {"has_payload": has_payload} | random_network(shape, head_width, rng) | random_batch(shape, has_payload, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    for name, default in (asdict(Shape()) | asdict(Settings())).items():
        flag = "--" + name.replace("_", "-")
        if isinstance(default, bool):
            parser.add_argument(flag, action="store_true")
        elif isinstance(default, tuple):
            parser.add_argument(flag, type=int, nargs="+", default=default)
        else:
            parser.add_argument(flag, type=type(default), default=default, choices=CHOICES.get(name))
    args = parser.parse_args()
    if args.payloads.bit_count() > 1 or (args.payloads == 1 and args.payload_head == "slots"):
        parser.error("--payloads takes 0 or a power of two, which for the slots head is at least 2")
    shape = Shape(**{field.name: getattr(args, field.name) for field in fields(Shape)})
    settings = Settings(**{field.name: getattr(args, field.name) for field in fields(Settings)})
    save(args.out, make(shape, settings, np.random.default_rng(args.seed)), settings)


if __name__ == "__main__":
    main()
