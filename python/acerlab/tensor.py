"""The engine: tensors, the general ops, autodiff, the network, Retrace and Adam, and learners written with them.

Every tensor is [learners, rows, columns]. An op never mixes learners, and repeats an axis of size 1 to match its other
operands. docs/tensor.md is the guide.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acerlab import _arrays, _core
from acerlab._core import (
    Tensor,
    concat,
    exp,
    gather,
    log,
    log_softmax,
    maximum,
    minimum,
    one_hot,
    relu,
    sigmoid,
    square,
    stop_gradient,
    tanh,
    variable,
    where,
)
from acerlab._learners import Batch, learner
from acerlab._retrace import retrace_tensors as retrace
from acerlab._settings import LAST_SEED, whole_number

__all__ = [
    "Adam",
    "Batch",
    "Network",
    "Tensor",
    "asarray",
    "clip",
    "concat",
    "exp",
    "from_dlpack",
    "gather",
    "gradients",
    "learner",
    "log",
    "log_softmax",
    "maximum",
    "minimum",
    "one_hot",
    "record",
    "relu",
    "retrace",
    "sigmoid",
    "square",
    "stop_gradient",
    "synchronize",
    "tanh",
    "to_numpy",
    "variable",
    "where",
]

_DLPACK_CUDA = 2
_WIDEST = 1 << 16


def _gpu(device: str) -> int:
    """Its number, or -1 for the CPU."""
    if not (found := re.fullmatch(r"cpu|cuda(?::([0-9]{1,4}))?", device)):
        raise ValueError(f"the device cannot be {device!r}; give cpu, cuda or cuda:N")
    return -1 if device == "cpu" else int(found[1] or 0)


def from_dlpack(array: Any) -> Tensor:
    """A tensor that shares the memory of a NumPy, PyTorch or JAX array of float32 or int32, on that array's device.

    The array's axes fill the tensor's from the right, and a read-only array is copied.
    Each library's own `from_dlpack` takes a tensor back.
    """
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"a {type(array).__name__} has no __dlpack__; copy it with asarray")
    kind, number = array.__dlpack_device__()
    # Given our stream, the owner makes it wait for whatever is still writing the array.
    shared = _core.borrow(array.__dlpack__(stream=_core.stream(number)) if kind == _DLPACK_CUDA else array)
    if type(array).__module__.startswith("jax"):  # whose arrays are immutable, though they do not tell DLPack
        shared._make_read_only()
    return shared


def synchronize(device: str | Tensor = "cuda") -> None:
    """Waits for all the ops that have been launched on a device: "cpu", "cuda", "cuda:N" or that of a tensor.

    A GPU's ops run later, but in order with CUDA's default stream. So call it only before you read a clock, or before
    another stream reads a shared array that an op has written since it was shared.
    """
    _core.synchronize(_gpu(device.device if isinstance(device, Tensor) else device))


def asarray(values: ArrayLike | Tensor, device: str | Tensor = "cpu", *, indices: bool = False) -> Tensor:
    """A copy of numbers as float32, or of `indices` as int32. It is a constant, whatever they came from.

    The device is "cpu", "cuda", "cuda:N" or that of a tensor. In a learner give a tensor, such as `batch.weights`.
    """
    given = to_numpy(values) if isinstance(values, Tensor) else values
    place = device if isinstance(device, Tensor) else _gpu(device)
    if indices:
        return _core.upload(np.asarray(_arrays.integers("indices", given).clip(-1, 2**31 - 1), np.int32), place)
    return _core.upload(_arrays.floats("a tensor", given), place)


def to_numpy(x: Tensor) -> np.ndarray[Any, Any]:
    """A copy on the host, from any device. It waits for the device, so no recorded step may call it."""
    return np.asarray(x)


def gradients(loss: Tensor, targets: Sequence[Tensor]) -> list[Tensor]:
    """Of one number a learner, with respect to each target.

    Raises:
        ValueError: The gradient would be wrong. It needs a value that has been overwritten, or the loss depends on a
            target through an earlier gradient, an `assign` or a `Network`'s input.
    """
    if isinstance(targets, Tensor):
        raise TypeError("the targets are a tensor; give a list of them")
    if not loss.depends_on_variables:
        raise ValueError("the loss is a constant; build it from a `variable`")
    return _core.gradients(loss, targets)


def clip(x: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    return minimum(maximum(x, low), high)


def record(step: Callable[[], object], device: str = "cpu") -> Callable[[], None]:
    """Calls `step` once, running none of its ops, and gives a function that runs them all without Python.

    On a GPU that is one graph launch. Python's numbers are frozen, so keep what changes in tensors, and `assign` them.
    """
    recording = _core.Recording(_gpu(device), step)
    if recording.has_dropped_an_input:
        raise ValueError(
            "the step replaces a tensor that it reads, as x = x + 1 does, and a replay would read the old one again; "
            "write in place, as x += 1 and x.assign(x + 1) do"
        )
    return recording.replay


class Network:
    """The fused network that training runs: ReLU layers, and linear heads that share them. It holds no weights.

    Args:
        inputs: The columns of its input.
        hidden: The width of each hidden layer.
        heads: The width of each head, by name.
    """

    __slots__ = ("_names", "_network")

    def __init__(self, inputs: int, hidden: Sequence[int], heads: Mapping[str, int]) -> None:
        self._names = list(heads)
        self._network = _core.Network(
            whole_number("inputs", inputs, 1, _WIDEST),
            [whole_number("a hidden layer's width", width, 1, 1 << 12) for width in hidden],
            [(name, whole_number(f"the width of {name}", width, 1, _WIDEST)) for name, width in heads.items()],
        )

    def initial(self, seeds: Sequence[int] = (0,), deviation: float = 0.1, device: str = "cpu") -> Tensor:
        """Flat weights, [learners, 1, size], with a learner for each seed: normal, but for biases of zero."""
        checked = [whole_number("a seed", seed, 0, LAST_SEED) for seed in seeds]
        return self._network.initial(checked, deviation, _gpu(device))

    def layers(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Views of flat weights or their gradient: each layer's [learners, in, out] and biases, the heads' last."""
        return self._network.layers(weights)

    def __call__(self, weights: Tensor, x: Tensor) -> dict[str, Tensor]:
        """Each head's outputs for the rows of `x`. They are differentiable in the weights, and not in `x`."""
        return dict(zip(self._names, self._network(weights, x), strict=False))


class Adam:
    """Adam on a copy of flat weights, [learners, 1, size], with one learning rate or one for each learner."""

    __slots__ = ("_adam", "_learning_rate", "_weights")

    def __init__(self, weights: Tensor, learning_rate: float | Sequence[float] = 0.001) -> None:
        self._weights = variable(stop_gradient(weights) * 1)
        self._adam = _core.Adam(self._weights, self._each_rate(learning_rate))
        self._learning_rate = learning_rate

    def _each_rate(self, learning_rate: float | Sequence[float]) -> list[float]:
        rates, learners = _arrays.floats("learning_rate", learning_rate), self._weights.shape[0]
        if rates.shape not in ((), (learners,)) or not (np.isfinite(rates) & (rates >= 0)).all():
            raise ValueError(f"learning_rate cannot be {learning_rate}; give a number from 0 up, or {learners} of them")
        return list(np.broadcast_to(rates, learners))

    @property
    def weights(self) -> Tensor:
        """What each step changes in place. It is a variable, so take gradients with respect to it."""
        return self._weights

    @weights.setter
    def weights(self, values: Tensor) -> None:
        if values is not self._weights:
            self._weights.assign(stop_gradient(values))

    @property
    def learning_rate(self) -> float | Sequence[float]:
        """It can be set between steps, and between the replays of a recorded step."""
        return tuple(self._learning_rate) if isinstance(self._learning_rate, list) else self._learning_rate

    @learning_rate.setter
    def learning_rate(self, learning_rate: float | Sequence[float]) -> None:
        self._adam.set_learning_rates(self._each_rate(learning_rate))
        self._learning_rate = learning_rate

    def step(self, gradient: Tensor) -> None:
        self._adam.step(gradient)

    def diverged(self) -> list[bool]:
        """For each learner, whether a step has ever left a weight or a moment that is not finite."""
        return self._adam.diverged()
