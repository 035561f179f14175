"""Random tensors. A draw is a function of a learner's seed, a counter and the entry's position."""

from collections.abc import Sequence

import numpy as np

from acerlab import _core
from acerlab._arrays import place_of
from acerlab._core import Tensor
from acerlab._settings import LAST_SEED, whole_number


class Random:
    """Draws random tensors, with one seed for each learner.

    Each draw is new, in every replay of a recorded step too. A learner's numbers do not depend on the other learners
    or on the device.
    """

    __slots__ = ("_counter", "_seeds", "_stream")

    def __init__(self, seeds: Sequence[int] = (0,), device: str | Tensor = "cpu") -> None:
        self._counter = _core.upload(np.zeros(1, np.int32), place_of(device))
        self._seeds = _core.seeds([whole_number("a seed", seed, 0, LAST_SEED) for seed in seeds], self._counter)
        self._stream: int | None = None

    @classmethod
    def _addressed(cls, seeds: Tensor, counter: Tensor) -> "Random":
        """Returns a generator whose counter is advanced by its owner. Each draw takes the next stream instead."""
        random = cls.__new__(cls)
        random._seeds, random._counter, random._stream = seeds, counter, 0
        return random

    def uniform(self, shape: Sequence[int] | Tensor) -> Tensor:
        """Returns numbers in [0, 1). `shape` starts with the learners, or is a tensor whose shape to take."""
        return self._draw(shape, is_normal=False)

    def normal(self, shape: Sequence[int] | Tensor) -> Tensor:
        """Returns standard normal numbers, in a shape that is given as for `uniform`."""
        return self._draw(shape, is_normal=True)

    def _draw(self, shape: Sequence[int] | Tensor, *, is_normal: bool) -> Tensor:
        like = shape if isinstance(shape, Tensor) else _core.broadcast_to(self._seeds[:1], shape)
        if self._stream is not None:
            self._stream += 1
            return _core.draw(is_normal, like, self._seeds, self._counter, self._stream)
        drawn = _core.draw(is_normal, like, self._seeds, self._counter, 0)
        self._counter.assign(self._counter + 1)
        return drawn
