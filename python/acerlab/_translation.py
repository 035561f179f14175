"""Translates a policy's graph, step by step, into the calls of another library.

Without the learners' axis, the engine's tensors broadcast as NumPy's do. So a library needs only the few primitives of
`Library`, and every other op is expressed in those here, once for all libraries.
"""

import math
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from acerlab._network import Network, Step

T = TypeVar("T")

COMPARISONS = "less", "at_most", "equal"
MASKED_LOG = -1e30


class Library(Protocol[T]):
    """Its arrays hold float32 or int64, and a comparison's bool. A shape may begin with -1, for the batch's rows."""

    def constant(self, values: NDArray[Any]) -> T: ...
    def weight(self, name: str) -> T: ...
    def linear(self, name: str, x: T) -> T: ...
    def cast(self, x: T, integers: bool) -> T: ...
    def apply(self, op: str, *inputs: T) -> T:
        """Applies an elementwise op, "where" on a bool, or "matmul"."""

    def along(self, op: str, axis: int, *inputs: T) -> T:
        """Applies "sum" or "max", which keep the axis, a softmax, "concat", "gather", "take" or "scatter_add"."""

    def part(self, x: T, axis: int, begin: int, end: int, step: int) -> T: ...
    def permute(self, x: T, order: Sequence[int]) -> T: ...
    def reshape(self, x: T, shape: Sequence[int]) -> T: ...
    def expand(self, x: T, shape: Sequence[int]) -> T: ...


def _resized(shape: Sequence[int], axis: int, size: int) -> list[int]:
    resized = list(shape)
    resized[axis] = size
    return resized


class Translation(Generic[T]):
    """Runs the graph on observations [batch, features] and, if it has memory, on states [batch, size].

    A method that is named after an op translates it. Any other op is elementwise.
    """

    def __init__(self, network: Network, library: Library[T], observation: T, state: T | None) -> None:
        self._steps, self._library, self._observation, self._state = network.steps, library, observation, state
        self._values: list[T] = []
        self._kept: dict[int, T] = {}
        for step in network.steps:
            self._values.append(getattr(self, f"_op_{step.op}", self._elementwise)(step))
        self.heads = {name: self._typed(number, False) for name, number in network.heads.items()}
        if self._kept:
            self.heads["state"] = library.along("concat", -1, *(self._kept[number] for number in sorted(self._kept)))

    def _typed(self, number: int, integers: bool) -> T:
        value = self._values[number]
        return value if self._steps[number].holds_integers == integers else self._library.cast(value, integers)

    def _input(self, step: Step, place: int = 0) -> T:
        """Returns an input, with the type of the result."""
        return self._typed(step.inputs[place], step.holds_integers)

    def _shape(self, step: Step, place: int = 0) -> list[int]:
        return self._steps[step.inputs[place]].shape

    def _size(self, step: Step, place: int) -> int:
        """Returns an input's size along the step's axis."""
        return ([1] * -step.sizes[0] + self._shape(step, place))[step.sizes[0]]

    def _number(self, value: float, integers: bool = False) -> T:
        return self._library.constant(np.array(value, np.int64 if integers else np.float32))

    def _if_zero(self, condition: int, if_zero: T, otherwise: T) -> T:
        is_zero = self._library.apply("equal", self._typed(condition, False), self._number(0))
        return self._library.apply("where", is_zero, if_zero, otherwise)

    def _elementwise(self, step: Step) -> T:
        if step.op not in COMPARISONS:
            return self._library.apply(step.op, *(self._typed(number, step.holds_integers) for number in step.inputs))
        integers = all(self._steps[number].holds_integers for number in step.inputs)
        return self._library.cast(
            self._library.apply(step.op, *(self._typed(number, integers) for number in step.inputs)), False
        )

    def _op_observation(self, _: Step) -> T:
        return self._observation

    def _op_state(self, step: Step) -> T:
        assert self._state is not None
        first = sum(earlier.sizes[0] for earlier in self._steps[: len(self._values)] if earlier.op == "state")
        return self._library.part(self._state, -1, first, first + step.sizes[0], 1)

    def _op_keep(self, step: Step) -> T:
        return self._kept.setdefault(step.inputs[0], self._input(step, 1))

    def _op_parameter(self, step: Step) -> T:
        return self._library.reshape(self._library.weight(step.name), step.shape)

    def _op_linear(self, step: Step) -> T:
        return self._library.linear(step.name, self._input(step))

    def _op_numbers(self, step: Step) -> T:
        with np.errstate(over="ignore"):
            values = np.array(step.numbers, float).astype(np.int64 if step.holds_integers else np.float32)
        return self._library.constant(values.reshape(step.shape))

    _op_number = _op_integer = _op_integers = _op_numbers
    _op_to_float = _op_to_integer = _input

    def _op_arange(self, step: Step) -> T:
        return self._library.constant(np.arange(step.sizes[0]).reshape(step.shape))

    def _op_square(self, step: Step) -> T:
        return self._library.apply("multiply", self._input(step), self._input(step))

    def _op_where(self, step: Step) -> T:
        return self._if_zero(step.inputs[0], self._input(step, 2), self._input(step, 1))

    def _op_remainder(self, step: Step) -> T:
        divisor = self._if_zero(step.inputs[1], self._number(1, True), self._input(step, 1))
        return self._library.apply("remainder", self._input(step), divisor)

    def _op_floor_divide(self, step: Step) -> T:
        apply, one, zero = self._library.apply, self._number(1, True), self._number(0, True)
        multiple = apply("subtract", self._input(step), self._op_remainder(step))
        quotient = apply("exact_divide", multiple, self._if_zero(step.inputs[1], one, self._input(step, 1)))
        return self._if_zero(step.inputs[1], zero, quotient)

    def _op_sum(self, step: Step) -> T:
        x = self._input(step)
        for axis in step.sizes:
            x = self._library.along(step.op, axis, x)
        return x

    _op_max = _op_sum

    def _op_softmax(self, step: Step) -> T:
        if self._steps[mask := step.inputs[1]].op in ("number", "integer"):
            return self._library.along(step.op, step.sizes[0], self._input(step))
        logits = self._if_zero(mask, self._number(-math.inf), self._input(step))
        if_masked = self._number(0 if step.op == "softmax" else MASKED_LOG)
        return self._if_zero(mask, if_masked, self._library.along(step.op, step.sizes[0], logits))

    _op_log_softmax = _op_softmax

    def _widened(self, step: Step, place: int) -> T:
        """Broadcasts an input to the result along every axis but the step's own."""
        shape = _resized(step.shape, step.sizes[0], self._size(step, place))
        return (
            self._input(step, place)
            if shape == self._shape(step, place)
            else self._library.expand(self._input(step, place), shape)
        )

    def _op_concat(self, step: Step) -> T:
        return self._library.along("concat", step.sizes[0], *(self._widened(step, i) for i in range(len(step.inputs))))

    def _op_gather(self, step: Step) -> T:
        indices = self._library.expand(self._values[step.inputs[1]], step.shape)
        return self._library.along("gather", step.sizes[0], self._widened(step, 0), indices)

    def _op_look_up(self, step: Step) -> T:
        library, indices, last = self._library, self._values[step.inputs[1]], self._shape(step)[0] - 1
        inside = library.apply(
            "minimum", library.apply("maximum", indices, self._number(0, True)), self._number(last, True)
        )
        is_inside = library.reshape(library.apply("equal", indices, inside), [*step.shape[:-1], 1])
        return library.apply(
            "where", is_inside, library.along("take", 0, self._input(step), inside), self._number(math.nan)
        )

    def _op_scatter_add(self, step: Step) -> T:
        expand, axis = self._library.expand, step.sizes[0]
        source = _resized(step.shape, axis, max(self._size(step, 0), self._size(step, 1)))
        indices, values = expand(self._values[step.inputs[1]], source), expand(self._input(step), source)
        return self._library.along("scatter_add", axis, expand(self._number(0), step.shape), indices, values)

    def _op_linear_scan(self, step: Step) -> T:
        library, axis = self._library, step.sizes[0]
        a, b = (library.expand(self._input(step, place), step.shape) for place in (0, 1))
        found = [library.part(b, axis, 0, 1, 1)]
        for i in range(1, step.shape[axis]):
            kept = library.apply("multiply", library.part(a, axis, i, i + 1, 1), found[-1])
            found.append(library.apply("add", kept, library.part(b, axis, i, i + 1, 1)))
        return library.along("concat", axis, *found)

    def _op_gru(self, step: Step) -> T:
        apply, units = self._library.apply, step.shape[-1]
        x, s = (
            [self._library.part(self._input(step, place), -1, i * units, (i + 1) * units, 1) for i in range(3)]
            for place in (0, 1)
        )
        reset, update = (apply("sigmoid", apply("add", x[i], s[i])) for i in (0, 1))
        candidate = apply("tanh", apply("add", x[2], apply("multiply", reset, s[2])))
        return apply("add", candidate, apply("multiply", update, apply("subtract", self._input(step, 2), candidate)))

    def _op_unfold(self, step: Step) -> T:
        """Flattens the axes that the window slides over, and takes the places that it covers."""
        library, shape, count = self._library, self._shape(step), len(step.sizes) // 2
        outer, slid = shape[: -count - 1], shape[-count - 1 : -1]
        windows = sliding_window_view(np.arange(math.prod(slid)).reshape(slid), tuple(step.sizes[:count]))
        places = windows[tuple(slice(None, None, stride) for stride in step.sizes[count:])].ravel()
        flat = library.reshape(self._input(step), [*outer, math.prod(slid), shape[-1]])
        return library.reshape(library.along("take", -2, flat, library.constant(places.copy())), step.shape)

    def _op_slice(self, step: Step) -> T:
        return self._library.part(self._input(step), *step.sizes[:4])

    def _op_flip(self, step: Step) -> T:
        backwards = self._library.constant(np.arange(self._size(step, 0))[::-1].copy())
        return self._library.along("take", step.sizes[0], self._input(step), backwards)

    def _op_permute(self, step: Step) -> T:
        return self._library.permute(self._input(step), [axis % len(step.sizes) - 1 for axis in step.sizes[1:]])

    def _op_swap_axes(self, step: Step) -> T:
        order, (a, b) = list(range(len(step.shape))), step.sizes[:2]
        order[a], order[b] = order[b], order[a]
        return self._library.permute(self._input(step), order)

    def _op_reshape(self, step: Step) -> T:
        return self._library.reshape(self._input(step), step.shape)

    def _op_broadcast_to(self, step: Step) -> T:
        kept = self._shape(step)[max(len(self._shape(step)) - len(step.shape), 0) :]
        return self._library.expand(self._library.reshape(self._input(step), kept), step.shape)
