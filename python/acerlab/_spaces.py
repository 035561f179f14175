"""Gymnasium's spaces as names of cells and actions, which a policy file keeps, and back again."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays


def numbered(noun: str, values: range) -> list[str]:
    return [f"{noun}={value}" for value in values]


def numbers_of(noun: str, names: Sequence[str]) -> range | None:
    """The inverse of `numbered`, or None for other names."""
    found = re.fullmatch(rf"{noun}=(-?\d+)", names[0])
    return range(int(found[1]), int(found[1]) + len(names)) if found else None


@dataclass(frozen=True)
class Observations:
    """Arrays of one shape, which a network sees flattened, or the numbers of a range, which it sees one-hot."""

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
        """[cells] for one observation, and [n, cells] for n of them."""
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
