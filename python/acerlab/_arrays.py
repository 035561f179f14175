"""Converts array-like arguments to the typed, contiguous NumPy arrays that the C++ extension takes."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
