"""Encodes Gymnasium's spaces as the lists of names that a policy file stores, and decodes them again.

A cell is one entry of the flattened observation. The network factors an action into a categorical choice (the summary
action) and a string of bits (the payload), each bit of which is called a slot.
"""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import groupby
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays
from acerlab._core import Tensor


def numbered(noun: str, values: range) -> list[str]:
    return [f"{noun}={value}" for value in values]


def numbers_of(noun: str, names: Sequence[str]) -> range | None:
    """Inverts `numbered`. Returns None if the names do not have that form."""
    found = re.fullmatch(rf"{noun}=(-?\d+)", names[0])
    return range(int(found[1]), int(found[1]) + len(names)) if found else None


Key: TypeAlias = str | int
_KEY = r"""\.(\d{1,9}|"(?:[^"\\]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")"""
_CELL = re.compile(rf"observation(?P<path>(?:{_KEY})*)(?:\[(?P<index>[\d, ]*)\])?(?:=(?P<value>-?\d{{1,19}}))?")


@dataclass(frozen=True)
class Part:
    """One array of an observation. It is flattened, or if it has `ranges`, each of its integers becomes one-hot.

    Attributes:
        path: The keys that lead to it through Dict and Tuple spaces.
    """

    path: tuple[Key, ...]
    shape: tuple[int, ...]
    ranges: tuple[range, ...] = ()

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.ranges)) or math.prod(self.shape)

    @cached_property
    def _title(self) -> str:
        return "the observation" + "".join(f"[{key!r}]" for key in self.path)

    def cells(self) -> list[str]:
        name = "observation" + "".join(f".{json.dumps(key)}" for key in self.path)
        names = (
            [f"{name}{list(index)}" for index in np.ndindex(self.shape)] if self.shape or not self.ranges else [name]
        )
        return (
            [cell for each in zip(names, self.ranges, strict=True) for cell in numbered(*each)]
            if self.ranges
            else names
        )

    def rows(self, observation: Any) -> NDArray[np.float32]:
        for key in self.path:
            try:
                observation = observation[key]
            except (LookupError, TypeError):
                raise ValueError(f"{self._title} is missing") from None
        array = (_arrays.integers if self.ranges else _arrays.floats)(self._title, observation)
        if array.shape != self.shape and (array.shape[1:] != self.shape or array.ndim == 0):
            raise ValueError(f"{self._title} has the shape {array.shape}; give {self.shape}, or a batch of those")
        flat = array.reshape(*array.shape[: array.ndim - len(self.shape)], math.prod(self.shape))
        if not self.ranges:
            return cast(NDArray[np.float32], flat)
        hot = [flat[..., i, None] == np.arange(own.start, own.stop) for i, own in enumerate(self.ranges)]
        for own, found in zip(self.ranges, hot, strict=True):
            if not found.any(axis=-1).all():
                raise ValueError(f"{self._title} must be one number from {own[0]} to {own[-1]}")
        return np.concatenate(hot, -1, dtype=np.float32)


@dataclass(frozen=True)
class Observations:
    """An observation space, as the arrays that it is made of. The network's input has their cells side by side."""

    parts: tuple[Part, ...]

    @classmethod
    def of_cells(cls, cells: Sequence[str]) -> Self:
        """Inverts `cells`. Any other names, such as a belief's, describe a flat array."""
        flat = cls((Part((), (len(cells),)),))
        found = [match for cell in cells if (match := _CELL.fullmatch(cell))]
        parts = []
        for path, group in groupby(found, lambda match: match["path"]):
            own = list(group)
            shape = tuple(int(index) + 1 for index in re.findall(r"\d+", own[-1]["index"] or ""))
            values = [
                [int(match["value"]) for match in each if match["value"]]
                for _, each in groupby(own, lambda match: match["index"])
            ]
            if len(values) != math.prod(shape):
                return flat
            ranges = tuple(range(each[0], each[0] + len(each)) for each in values) if all(values) else ()
            parts.append(
                Part(
                    tuple(
                        json.loads(key, strict=False) if key[0] == '"' else int(key) for key in re.findall(_KEY, path)
                    ),
                    shape,
                    ranges,
                )
            )
        return cls(tuple(parts)) if sum(part.size for part in parts) == len(cells) else flat

    def cells(self) -> list[str]:
        return [cell for part in self.parts for cell in part.cells()]

    @property
    def most_nonzero(self) -> int:
        return sum(len(part.ranges) or part.size for part in self.parts)

    def rows(self, observation: Any) -> NDArray[np.float32]:
        """Returns the network's input: [cells] for one observation, and [n, cells] for a batch of n."""
        rows = [part.rows(observation) for part in self.parts]
        if len({each.shape[:-1] for each in rows}) > 1:
            raise ValueError("the parts of the observation are batches of different sizes")
        return np.concatenate(rows, -1) if len(rows) > 1 else rows[0]

    def shaped(self, flat: Tensor) -> Any:
        """Returns what a module is given: each part in its own shape, within the space's dicts and tuples."""
        tree: dict[Key, Any] = {}
        first = 0
        for part in self.parts:
            own = flat[..., first : (first := first + part.size)]
            *branches, leaf = "", *part.path
            branch = reduce(lambda branch, key: branch.setdefault(key, {}), branches, tree)
            branch[leaf] = own.reshape(1, -1, *part.shape) if len(part.shape) > 1 and not part.ranges else own
        return _with_tuples(tree[""])


def _with_tuples(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    branches = {key: _with_tuples(branch) for key, branch in tree.items()}
    return tuple(branches.values()) if list(branches) == list(range(len(branches))) else branches


MOST_BITS = 62


@dataclass(frozen=True)
class Actions:
    """An action space of one or more discrete parts, mapped onto a summary action and a payload.

    The part with the most values becomes the summary action, if it has more than two. Every other part is a binary
    number within the payload's bits, rescaled to the part's range. A world's summary action is always its first part.
    """

    shape: tuple[int, ...]
    parts: tuple[range, ...]
    first_leads: bool = field(default=False, compare=False)

    @classmethod
    def of_names(cls, summary_actions: Sequence[str], payload_slots: Sequence[str]) -> Self | None:
        """Rebuilds the space from `summary_actions` and `payload_slots`. Returns None for a dialogue task's names."""
        if values := numbers_of("action", summary_actions):
            return cls((), (values,))
        parts: dict[tuple[int, ...], range] = {}
        for name in (*summary_actions, *payload_slots):
            if found := re.fullmatch(r"action\[([\d, ]+)\] in (-?\d+)\.\.(-?\d+): .*", name):
                parts[tuple(map(int, found[1].split(",")))] = range(int(found[2]), int(found[3]) + 1)
        if not parts:
            return None
        shape, ranges = tuple(last + 1 for last in max(parts)), tuple(map(parts.__getitem__, sorted(parts)))
        return cls(shape, ranges, summary_actions[0].startswith("action[0] "))

    @cached_property
    def _lead(self) -> int | None:
        if self.first_leads:
            return 0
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
