"""Converts array-like arguments to the typed, contiguous NumPy arrays that the C++ extension takes."""

import re
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab._core import Tensor

T = TypeVar("T", bound=np.generic)


def _converted(name: str, values: ArrayLike, kinds: str, wanted: str, dtype: type[T]) -> NDArray[T]:
    array = np.asarray(values)
    if array.dtype.kind not in kinds and array.size > 0:
        raise TypeError(f"{name} cannot hold {array.dtype}; give {wanted}")
    return np.asarray(array, dtype, order="C")


def floats(name: str, values: ArrayLike) -> NDArray[np.float32]:
    return _converted(name, values, "biuf", "real numbers", np.float32)


def integers(name: str, values: ArrayLike) -> NDArray[np.int64]:
    return _converted(name, values, "iu", "whole numbers", np.int64)


def bools(name: str, values: ArrayLike) -> NDArray[np.bool_]:
    array = np.asarray(values)
    if array.dtype.kind in "iuf" and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"{name} can hold only 0 and 1, or False and True")
    return _converted(name, array, "biuf", "True and False", np.bool_)


def gpu_of(device: str) -> int:
    """Returns the GPU's index, or -1 for the CPU."""
    if not (found := re.fullmatch(r"cpu|cuda(?::([0-9]{1,4}))?", device)):
        raise ValueError(f"the device cannot be {device!r}; give cpu, cuda or cuda:N")
    return -1 if device == "cpu" else int(found[1] or 0)


def place_of(device: str | Tensor) -> int | Tensor:
    """Returns where `_core.upload` should put an array: beside a tensor, or on the device with that index."""
    return device if isinstance(device, Tensor) else gpu_of(device)
