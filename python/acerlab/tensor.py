"""The tensor engine: tensors, ops, autodiff, a fused MLP, Retrace, Adam, and custom learners built from them.

Every tensor is [learners, rows, columns]. The first axis holds independent models that train side by side, and no op
mixes them. An axis of size 1 is broadcast to match the other operands. docs/tensor.md is the guide.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acerlab import _arrays, _core
from acerlab._captured import captured_by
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
    """Returns the GPU's index, or -1 for the CPU."""
    if not (found := re.fullmatch(r"cpu|cuda(?::([0-9]{1,4}))?", device)):
        raise ValueError(f"the device cannot be {device!r}; give cpu, cuda or cuda:N")
    return -1 if device == "cpu" else int(found[1] or 0)


def from_dlpack(array: Any) -> Tensor:
    """Returns a tensor that shares the memory of a float32 or int32 NumPy, PyTorch or JAX array, on its device.

    The array's axes become the tensor's last axes, and a read-only array is copied. To convert back, pass the tensor to
    the other library's `from_dlpack`.
    """
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"a {type(array).__name__} has no __dlpack__; copy it with asarray")
    kind, number = array.__dlpack_device__()
    # Passing our stream lets the producer make that stream wait for pending writes to the array.
    shared = _core.borrow(array.__dlpack__(stream=_core.stream(number)) if kind == _DLPACK_CUDA else array)
    if type(array).__module__.startswith("jax"):  # JAX arrays are immutable, but DLPack does not mark them so
        shared._make_read_only()
    return shared


def synchronize(device: str | Tensor = "cuda") -> None:
    """Waits for all the ops that have been launched on a device: "cpu", "cuda", "cuda:N" or that of a tensor.

    GPU ops are asynchronous, but ordered with CUDA's default stream. Call this only before you read a clock, or before
    another stream reads a shared array that an op has written since it was shared.
    """
    _core.synchronize(_gpu(device.device if isinstance(device, Tensor) else device))


def asarray(values: ArrayLike | Tensor, device: str | Tensor = "cpu", *, indices: bool = False) -> Tensor:
    """Copies `values` into a float32 tensor, or an int32 one if `indices` is set. No gradient flows through the copy.

    `device` is "cpu", "cuda", "cuda:N" or a tensor. Inside a learner's loss pass a tensor, such as `batch.weights`.
    """
    given = to_numpy(values) if isinstance(values, Tensor) else values
    place = device if isinstance(device, Tensor) else _gpu(device)
    if indices:
        return _core.upload(np.asarray(_arrays.integers("indices", given).clip(-1, 2**31 - 1), np.int32), place)
    return _core.upload(_arrays.floats("a tensor", given), place)


def to_numpy(x: Tensor) -> np.ndarray[Any, Any]:
    """Copies a tensor to the host. This waits for the device, so a step passed to `record` must not call it."""
    return np.asarray(x)


def gradients(loss: Tensor, targets: Sequence[Tensor]) -> list[Tensor]:
    """Returns the gradient of `loss`, which is one number per learner, with respect to each target.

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


def _tensors_in(value: object, depth: int, path: tuple[object, ...] = ()) -> dict[tuple[object, ...], Tensor]:
    """Returns the tensors within `depth` items or attributes of `value`, by the path that leads to each."""
    if isinstance(value, Tensor):
        return {path: value}
    if depth == 0 or inspect.ismodule(value):
        return {}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return {at: x for key, part in parts.items() for at, x in _tensors_in(part, depth - 1, (*path, key)).items()}


def record(step: Callable[[], object], device: str = "cpu") -> Callable[[], None]:
    """Traces `step` once without running its ops, and returns a function that replays them without Python.

    On a GPU a replay is one CUDA graph launch. Python numbers are frozen, so `assign` changing values to tensors.
    """
    before = _tensors_in(captured_by(step), 3)
    recording = _core.Recording(_gpu(device), step)
    after = _tensors_in(captured_by(step), 3)
    replaced = [recording.has_input(x) for at, x in before.items() if after.get(at, x) is not x]
    del before
    if recording.has_dropped_an_input or any(replaced):
        raise ValueError(
            "the step replaces a tensor that it reads, as x = x + 1 does, and a replay would read the old one again; "
            "write in place, as x += 1 and x.assign(x + 1) do"
        )
    return recording.replay


class Network:
    """The fused MLP that training runs: ReLU layers followed by linear heads. Weights are passed to each call.

    Args:
        inputs: The number of input columns.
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
        """Returns flat weights, [learners, 1, size], one learner per seed: normal weights and zero biases."""
        checked = [whole_number("a seed", seed, 0, LAST_SEED) for seed in seeds]
        return self._network.initial(checked, deviation, _gpu(device))

    def layers(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Splits flat weights or gradients into views of each layer's [learners, in, out] and bias, heads last."""
        return self._network.layers(weights)

    def __call__(self, weights: Tensor, x: Tensor) -> dict[str, Tensor]:
        """Returns each head's outputs for the rows of `x`. They are differentiable in `weights` but not in `x`."""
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
        """The weights, which `step` updates in place. They are a `variable`, so gradients can be taken for them."""
        return self._weights

    @weights.setter
    def weights(self, values: Tensor) -> None:
        if values is not self._weights:
            self._weights.assign(stop_gradient(values))

    @property
    def learning_rate(self) -> float | Sequence[float]:
        """The learning rate. It can be set between steps, and between replays of a recorded step."""
        return tuple(self._learning_rate) if isinstance(self._learning_rate, list) else self._learning_rate

    @learning_rate.setter
    def learning_rate(self, learning_rate: float | Sequence[float]) -> None:
        self._adam.set_learning_rates(self._each_rate(learning_rate))
        self._learning_rate = learning_rate

    def step(self, gradient: Tensor) -> None:
        self._adam.step(gradient)

    def diverged(self) -> list[bool]:
        """Returns, for each learner, whether any step has produced a non-finite weight or moment."""
        return self._adam.diverged()
