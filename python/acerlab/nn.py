"""Modules, from which to build a network of your own for `acerlab.train`. docs/networks.md is the guide.

A module describes a network and holds no weights: each learner draws its own from its seed. Its `forward` runs before
training, on placeholders, and the ops that it calls are kept as a graph. Tensors are [learners, rows, ...], with a row
for each observation and the features last. A layer takes its number of inputs from its input.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from acerlab import _core
from acerlab._arrays import gpu_of
from acerlab._core import Tensor
from acerlab._settings import LAST_SEED, whole_number
from acerlab._spaces import Observations

__all__ = [
    "GRU",
    "Attention",
    "Convolution",
    "Embedding",
    "LayerNorm",
    "Linear",
    "MinGRU",
    "Model",
    "Module",
    "Parameter",
    "Sequential",
    "State",
]


class _Part:
    """Anything that is named after the attribute that holds it."""

    @property
    def _name(self) -> str:
        return _current().name_of(self)


class Module(_Part):
    """The base of every module. Assign its parts to attributes, alone or in lists and dicts, and define `forward`.

    As a network it takes the observation, and returns either its features, to which `train` adds the algorithm's
    heads, or a dict of heads by name, in which "features" gives those that it leaves out.
    """

    forward: Callable[..., Any]

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        return self.forward(*inputs, **keywords)

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, Tensor) and _trace.get(None) is not None:
            raise TypeError(f"`forward` cannot keep a tensor as {name}; set an nn.State, or make it in __init__")
        super().__setattr__(name, value)


@dataclass(eq=False)
class Parameter(_Part):
    """Trained numbers of any shape, which start from a normal distribution."""

    shape: int | Sequence[int]
    _: KW_ONLY
    mean: float = 0.0
    deviation: float = 0.0

    @property
    def value(self) -> Tensor:
        """The numbers as [learners, *shape], or [learners, 1, size] for one size."""
        return _core.parameter(self._name, np.atleast_1d(self.shape).tolist(), self.mean, self.deviation)


@dataclass(eq=False)
class State(_Part):
    """`size` numbers that pass from each turn of an episode to the next, and are 0 in its first."""

    size: int

    @property
    def value(self) -> Tensor:
        """The numbers, as [learners, rows, size]. Set this once in `forward`, to what the next turn is to find."""
        values = _current().states
        if self not in values:
            values[self] = [_core.state(self._name, self.size)]
        return values[self][-1]

    @value.setter
    def value(self, following: Tensor) -> None:
        self.value  # noqa: B018, since reading it declares the state
        _core.keep(_current().states[self][0], following)
        _current().states[self].append(following)


class Sequential(Module):
    """Applies modules, or functions such as `tensor.relu`, one after another."""

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        self.layers = layers

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x


@dataclass(eq=False)
class Linear(Module):
    """x @ weight + bias. The weights start with the standard deviation `deviation`, by default 1 / sqrt(inputs)."""

    outputs: int
    _: KW_ONLY
    deviation: float | None = None

    def forward(self, x: Tensor) -> Tensor:
        return _core.linear(self._name, self.outputs, self.deviation, x)


@dataclass(eq=False)
class Embedding(Module):
    """Gives each whole number from 0 to `count` - 1 a vector of `size`, along a new last axis. Others give NaN."""

    count: int
    size: int

    def forward(self, indices: Tensor) -> Tensor:
        return _core.embedding(self._name, self.count, self.size, indices)


@dataclass(eq=False)
class LayerNorm(Module):
    """Normalises the last axis, and then scales and shifts it."""

    _: KW_ONLY
    epsilon: float = 1e-5

    def forward(self, x: Tensor) -> Tensor:
        return _core.layer_norm(self._name, self.epsilon, x)


@dataclass(eq=False)
class Convolution(Module):
    """Convolves over the axes between the rows and the features, as in [learners, rows, height, width, features].

    `window`, `step` and `padding`, which adds zeros at both ends, are one size for all those axes or one for each.
    """

    outputs: int
    window: int | Sequence[int]
    _: KW_ONLY
    step: int | Sequence[int] = 1
    padding: int | Sequence[int] = 0

    def forward(self, x: Tensor) -> Tensor:
        axes = x.ndim - 3
        sizes = [
            [whole_number(name, size, 0, 1 << 24) for size in (each if np.ndim(each) else [each] * axes)]
            for name in ("window", "step", "padding")
            for each in [getattr(self, name)]
        ]
        if axes < 1 or any(len(each) != axes for each in sizes):
            raise ValueError(
                f"{self} cannot take rows of the shape {x.shape[2:]}; give [height, width, features] or the like"
            )
        return _core.convolution(self._name, self.outputs, sizes[0], sizes[1], sizes[2], x)


@dataclass(eq=False)
class Attention(Module):
    """Multi-head self-attention over [learners, rows, items, features].

    A `mask`, [items] or [items, items] for each row or for all, is 0 for the items that may not be attended to.
    """

    heads: int = 1

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        return _core.attention(self._name, self.heads, x, mask)


@dataclass(eq=False)
class GRU(Module):
    """A gated recurrent unit, which remembers `size` numbers and returns them.

    Constants on its gates make the units forget in from 1 to `longest` turns at first. By default it is PyTorch's.
    """

    size: int
    _: KW_ONLY
    longest: float = 1.0

    def forward(self, x: Tensor) -> Tensor:
        return _core.gru(self._name, self.size, self.longest, x)


@dataclass(eq=False)
class MinGRU(Module):
    """A minimal GRU, whose gates see only the input. It takes the arguments of `GRU`."""

    size: int
    _: KW_ONLY
    longest: float = 64.0

    def forward(self, x: Tensor) -> Tensor:
        return _core.min_gru(self._name, self.size, self.longest, x)


class _Trace:
    """The names and states of one call of a network."""

    def __init__(self, root: Callable[[Any], Any]) -> None:
        self.states: dict[State, list[Tensor]] = {}
        self._names: dict[int, tuple[str, _Part]] = {}
        self._visit(root, ())

    def _visit(self, owner: object, path: tuple[str, ...]) -> None:
        if isinstance(owner, _Part):
            if id(owner) in self._names:
                return
            self._names[id(owner)] = ".".join(path), owner
        for key, part in _parts_of(owner):
            self._visit(part, (*path, str(key)))

    def name_of(self, part: _Part) -> str:
        """Returns the path of attributes to the part. One that has none, such as a local variable, is numbered."""
        if id(part) not in self._names or not self._names[id(part)][0]:
            self._names[id(part)] = f"{type(part).__name__.lower()}__{len(self._names)}", part
        return self._names[id(part)][0]


def _parts_of(owner: object) -> Iterator[tuple[object, object]]:
    if isinstance(owner, Sequential):
        yield from enumerate(owner.layers)
    elif isinstance(owner, _Part):
        yield from vars(owner).items()
    elif isinstance(owner, Mapping):
        yield from owner.items()
    elif isinstance(owner, list | tuple):
        yield from enumerate(owner)


_trace: ContextVar[_Trace] = ContextVar("trace")


def _current() -> _Trace:
    if (trace := _trace.get(None)) is None:
        raise RuntimeError("a module has no weights of its own; give it to train as the network, or to nn.Model")
    return trace


def _heads(module: Callable[[Any], Any], observation: Any) -> dict[str, Tensor]:
    token = _trace.set(_Trace(module))
    try:
        returned = module(observation)
    finally:
        _trace.reset(token)
    heads = dict(returned) if isinstance(returned, Mapping) else {"features": returned}
    for name, head in heads.items():
        if not isinstance(name, str) or not isinstance(head, Tensor):
            raise TypeError(f"the network returned {type(head).__name__}; return a Tensor, or a dict of them by name")
    return heads


def _setting(module: Callable[[Any], Any]) -> _core.Value:
    """Returns the value of the setting `network`."""
    if isinstance(module, type):
        raise TypeError(f"the network cannot be a class; give an instance, such as {module.__name__}()")
    if any(base.__module__.startswith("torch.") for base in type(module).__mro__):
        raise TypeError("the network cannot be PyTorch's; build it from the modules of acerlab.nn")
    return _core.network(lambda flat, cells: _heads(module, Observations.of_cells(cells).shaped(flat)))


class Model:
    """A module as a function of flat weights, for a training loop of your own.

    Args:
        module: The module.
        inputs: The shape of one row of its input.
    """

    def __init__(self, module: Callable[[Any], Any], inputs: int | Sequence[int]) -> None:
        self._shape = tuple(whole_number("a size of the input", size, 1, 1 << 24) for size in np.atleast_1d(inputs))
        self._model = _core.Model(math.prod(self._shape), lambda x: _heads(module, x.reshape(1, -1, *self._shape)))

    @property
    def state_size(self) -> int:
        return self._model.state_size

    def initial(self, seeds: Sequence[int] = (0,), device: str = "cpu") -> Tensor:
        """Returns flat weights, [learners, 1, size], one learner for each seed."""
        return self._model.initial([whole_number("a seed", seed, 0, LAST_SEED) for seed in seeds], gpu_of(device))

    def parameters(self, weights: Tensor) -> dict[str, Tensor]:
        """Splits flat weights or gradients into views. A layer's weight is [learners, in, out], and all else a row."""
        named: dict[str, Tensor] = {}
        for name, weight, bias in self._model.layers(weights):
            named |= {name: bias} if weight is None else {f"{name}.weight": weight, f"{name}.bias": bias}
        return named

    def __call__(self, weights: Tensor, x: Tensor, state: Tensor | None = None) -> dict[str, Tensor]:
        """Returns the heads for x, [learners, rows, *inputs]. With memory they include the next "state"."""
        if x.shape[2:] != self._shape:
            raise ValueError(f"the input has the shape {x.shape}; give [learners, rows] followed by {self._shape}")
        flat = _core.to_float(x) if x.dtype == np.int32 else x
        flat = flat.reshape(*x.shape[:2], -1)

        def for_each_learner(own: Tensor) -> Tensor:
            return _core.broadcast_to(own, (weights.shape[0], *own.shape[1:]))

        return self._model(weights, for_each_learner(flat), None if state is None else for_each_learner(state))
