"""Encodes Gymnasium's spaces as the lists of names that a policy file stores, and decodes them again.

A cell is one entry of the flattened observation. The network factors an action into a categorical choice (the summary
action) and a string of bits (the payload), each bit of which is called a slot.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays


def numbered(noun: str, values: range) -> list[str]:
    return [f"{noun}={value}" for value in values]


def numbers_of(noun: str, names: Sequence[str]) -> range | None:
    """Inverts `numbered`. Returns None if the names do not have that form."""
    found = re.fullmatch(rf"{noun}=(-?\d+)", names[0])
    return range(int(found[1]), int(found[1]) + len(names)) if found else None


@dataclass(frozen=True)
class Observations:
    """An observation space: arrays of one shape, fed to the network flattened, or integers in a range, fed one-hot."""

    shape: tuple[int, ...] = ()
    states: range | None = None

    @classmethod
    def of_cells(cls, cells: Sequence[str]) -> Self:
        if states := numbers_of("observation", cells):
            return cls(states=states)
        if last := re.fullmatch(r"observation\[([\d, ]*)\]", cells[-1]):
            return cls(tuple(int(index) + 1 for index in re.findall(r"\d+", last[1])))
        return cls((len(cells),))

    def cells(self) -> list[str]:
        if self.states:
            return numbered("observation", self.states)
        return [f"observation{list(index)}" for index in np.ndindex(self.shape)]

    def rows(self, observation: ArrayLike) -> NDArray[np.float32]:
        """Returns the network's input: [cells] for one observation, and [n, cells] for a batch of n."""
        if self.states:
            rows = _arrays.integers("the observation", observation)[..., None] == np.arange(
                self.states.start, self.states.stop
            )
            if rows.ndim > 2 or not rows.any(axis=-1).all():
                raise ValueError(f"an observation must be one number from {self.states[0]} to {self.states[-1]}")
            return _arrays.floats("the observation", rows)
        array = _arrays.floats("the observation", observation)
        if array.shape == self.shape:
            return array.reshape(-1)
        if array.shape[1:] == self.shape and array.ndim > 0:
            return array.reshape(len(array), math.prod(self.shape))
        raise ValueError(f"the observation has the shape {array.shape}; give {self.shape}, or a batch of those")


MOST_BITS = 62


@dataclass(frozen=True)
class Actions:
    """An action space of one or more discrete parts, mapped onto a summary action and a payload.

    The part with the most values becomes the summary action, if it has more than two. Every other part is a binary
    number within the payload's bits, rescaled to the part's range.
    """

    shape: tuple[int, ...]
    parts: tuple[range, ...]

    @classmethod
    def of_names(cls, summary_actions: Sequence[str], payload_slots: Sequence[str]) -> Self | None:
        """Rebuilds the space from `summary_actions` and `payload_slots`. Returns None for a dialogue task's names."""
        if values := numbers_of("action", summary_actions):
            return cls((), (values,))
        parts: dict[tuple[int, ...], range] = {}
        for name in (*summary_actions, *payload_slots):
            if found := re.fullmatch(r"action\[([\d, ]+)\] in (-?\d+)\.\.(-?\d+): .*", name):
                parts[tuple(map(int, found[1].split(",")))] = range(int(found[2]), int(found[3]) + 1)
        return (
            cls(tuple(last + 1 for last in max(parts)), tuple(map(parts.__getitem__, sorted(parts)))) if parts else None
        )

    @cached_property
    def _lead(self) -> int | None:
        sizes = [len(part) for part in self.parts]
        return sizes.index(max(sizes)) if max(sizes) > 2 or not self.shape else None

    @cached_property
    def _bits(self) -> NDArray[np.int64]:
        return np.array(
            [0 if i == self._lead else max(1, (len(part) - 1).bit_length()) for i, part in enumerate(self.parts)]
        )

    def _name(self, part: int) -> str:
        index = [int(place) for place in np.unravel_index(part, self.shape)]
        return f"action{index} in {self.parts[part][0]}..{self.parts[part][-1]}"

    @property
    def summary_actions(self) -> list[str]:
        if not self.shape:
            return numbered("action", self.parts[0])
        return (
            ["action"]
            if self._lead is None
            else [f"{self._name(self._lead)}: {value}" for value in self.parts[self._lead]]
        )

    @property
    def payload_slots(self) -> list[str]:
        if (bits := self._bits.sum() + (len(self.summary_actions) - 1).bit_length()) > MOST_BITS:
            raise ValueError(f"an action takes {bits} bits; give a space of at most {MOST_BITS}")
        return [f"{self._name(part)}: bit {bit}" for part, count in enumerate(self._bits) for bit in range(count)]

    @cached_property
    def digits(self) -> NDArray[np.int64]:
        """Returns the arrays (unit, base, size, start), each in the action's shape, that decode an action number.

        Each part of action number n has the value n // unit % base * size // base + start.
        """
        units, bases = 1 << np.cumsum(self._bits) - self._bits, 1 << self._bits
        sizes, starts = zip(*((len(part), part.start) for part in self.parts), strict=True)
        if self._lead is not None:
            units[self._lead], bases[self._lead] = self._payloads, sizes[self._lead]
        return np.array([units, bases, sizes, starts]).reshape(4, *self.shape)

    @cached_property
    def _payloads(self) -> int:
        return 1 << int(self._bits.sum())

    def numbered(self, numbers: ArrayLike) -> Any:
        """Converts action numbers to the environment's actions."""
        units, bases, sizes, starts = self.digits
        return np.floor_divide.outer(np.asarray(numbers, np.int64), units) % bases * sizes // bases + starts

    def joined(self, summary: ArrayLike, payload: ArrayLike) -> Any:
        return self.numbered(np.asarray(summary, np.int64) * self._payloads + np.asarray(payload, np.int64))
