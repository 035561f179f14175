"""The tensor engine: tensors, ops, autodiff, a fused MLP, Retrace, Adam, and custom learners built from them.

A tensor has up to 6 axes, and usually three: [learners, rows, columns]. The first holds independent models that train
side by side, and no op mixes them. The others broadcast as in NumPy. docs/tensor.md is the guide.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acerlab import _arrays, _core
from acerlab._arrays import gpu_of, place_of
from acerlab._core import (
    Tensor,
    abs,
    broadcast_to,
    concat,
    exp,
    gather,
    linear_scan,
    log,
    log_softmax,
    maximum,
    minimum,
    one_hot,
    relu,
    scatter_add,
    sigmoid,
    softmax,
    sqrt,
    square,
    stop_gradient,
    tanh,
    to_float,
    to_integer,
    variable,
    where,
)
from acerlab._learners import Batch, learner
from acerlab._random import Random
from acerlab._recording import Recording, record, scope
from acerlab._retrace import retrace_tensors as retrace
from acerlab._settings import LAST_SEED, whole_number

__all__ = [
    "Adam",
    "Batch",
    "Network",
    "Random",
    "Recording",
    "Tensor",
    "abs",
    "arange",
    "argmax",
    "asarray",
    "broadcast_to",
    "clip",
    "concat",
    "exp",
    "from_dlpack",
    "gather",
    "gradients",
    "learner",
    "linear_scan",
    "log",
    "log_softmax",
    "logsumexp",
    "maximum",
    "minimum",
    "one_hot",
    "record",
    "relu",
    "retrace",
    "scatter_add",
    "scope",
    "sigmoid",
    "softmax",
    "sqrt",
    "square",
    "stack",
    "stop_gradient",
    "synchronize",
    "tanh",
    "to_float",
    "to_integer",
    "to_numpy",
    "unfold",
    "variable",
    "where",
]

argmax = Tensor.argmax
logsumexp = Tensor.logsumexp

_DLPACK_CUDA = 2
_WIDEST = 1 << 16


def from_dlpack(array: Any) -> Tensor:
    """Returns a tensor that shares the memory of a float32 or int32 NumPy, PyTorch or JAX array, on its device.

    An array of under three axes gains leading ones, and a read-only one is copied. To convert back, pass the tensor to
    the other library's `from_dlpack`.
    """
    if isinstance(array, Tensor) and array.ndim < 3:
        return from_dlpack(array._with_rank(3))._with_rank(array.ndim)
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
    _core.synchronize(gpu_of(device.device if isinstance(device, Tensor) else device))


def asarray(values: ArrayLike | Tensor, device: str | Tensor = "cpu", *, indices: bool = False) -> Tensor:
    """Copies `values` into a float32 tensor, or an int32 one if `indices` is set. No gradient flows through the copy.

    `device` is "cpu", "cuda", "cuda:N" or a tensor. Inside a learner's loss pass a tensor, such as `batch.weights`.
    """
    if isinstance(values, Tensor):
        return _with_learners(to_numpy(values), device, indices=indices)
    place = place_of(device)
    if not indices:
        return _core.upload(_arrays.floats("a tensor", values), place)
    numbers = _arrays.integers("indices", values)
    if (numbers != numbers.astype(np.int32)).any():
        raise ValueError("an index does not fit in int32")
    return _core.upload(numbers.astype(np.int32), place)


def _with_learners(array: np.ndarray[Any, Any], device: str | Tensor, *, indices: bool = False) -> Tensor:
    """Copies an array whose first axis holds the learners, however few axes it has."""
    padded = np.expand_dims(array, tuple(range(1, 4 - array.ndim)))
    return asarray(padded, device, indices=indices)._with_rank(array.ndim)


def _operand(values: ArrayLike, x: Tensor) -> Tensor:
    """Copies an array that meets `x` in an operator, with its axes aligned as NumPy aligns them. C++ calls this."""
    array = np.asarray(values)
    are_integers = x.dtype == np.int32 and array.dtype.kind in "iu"
    return _with_learners(np.expand_dims(array, tuple(range(x.ndim - array.ndim))), x, indices=are_integers)


def to_numpy(x: Tensor) -> np.ndarray[Any, Any]:
    """Copies a tensor to the host. This waits for the device, so a step passed to `record` must not call it."""
    return np.asarray(x)


def gradients(loss: Tensor, targets: Sequence[Tensor], *, create_graph: bool = False) -> list[Tensor]:
    """Returns the gradient of `loss`, which is one number per learner, with respect to each target.

    With `create_graph`, the gradients can be differentiated in their turn.

    Raises:
        ValueError: The gradient would be wrong. It needs a value that has been overwritten, or the loss depends on a
            target through an `assign`, or through an earlier gradient that was taken without `create_graph`.
    """
    if isinstance(targets, Tensor):
        raise TypeError("the targets are a tensor; give a list of them")
    if not loss.depends_on_variables:
        raise ValueError("the loss is a constant; build it from a `variable`")
    return _core.gradients(loss, targets, create_graph)


def clip(x: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    return minimum(maximum(x, low), high)


def arange(count: int, device: str | Tensor = "cpu") -> Tensor:
    """Returns the int32 numbers from 0 to `count` - 1, with the shape [1, 1, count]."""
    return _core.arange(count, asarray(0, device))


def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    """Joins the parts along a new axis, which is numbered as in the result."""
    whole = (slice(None),)
    key = (*whole * axis, None) if axis >= 0 else (..., None, *whole * (-1 - axis))
    return concat([part[key] for part in parts], axis)


def unfold(x: Tensor, window: Sequence[int], step: int | Sequence[int] = 1) -> Tensor:
    """Slides a window over the axes before the last, and puts what it covers in the last.

    A window of (3, 3) turns images [learners, batch, 10, 10, 4] into [learners, batch, 8, 8, 36]. Multiplying that by
    a matrix convolves them. The matrix's rows run over the window's rows, then its columns, then the features.
    """
    return _core.unfold(x, window, np.broadcast_to(step, len(window)).tolist())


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
        return self._network.initial(checked, deviation, gpu_of(device))

    def layers(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Splits flat weights or gradients into views of each layer's [learners, in, out] and bias, heads last."""
        return self._network.layers(weights)

    def __call__(self, weights: Tensor, x: Tensor) -> dict[str, Tensor]:
        """Returns each head's outputs for the rows of `x`. It takes the general ops if `x` has a gradient."""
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
