"""Means over seeds, with bootstrap intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 4000


class Interval(NamedTuple):
    """A mean and its confidence interval. The bounds are NaN with fewer than two seeds, and the mean with none."""

    mean: float
    low: float
    high: float

    def text(self, digits: int = 2) -> str:
        if np.isnan(self.mean):
            return "none"
        mean, low, high = (f"{number:z.{digits}f}".replace("-", "\N{MINUS SIGN}") for number in self)
        return mean if np.isnan(self.low) else f"{mean} ({low} to {high})"


def interval(seeds: ArrayLike, minus: ArrayLike | None = None, *, percent: float = 95) -> Interval:
    """Returns the mean of `seeds`, less the mean of `minus` if given, with a percentile bootstrap interval.

    The two samples are resampled independently, and the same input always gives the same interval.
    """
    sides = [np.asarray(side, np.float64) for side in (seeds, minus) if side is not None]
    fewest = min(map(len, sides))
    if fewest == 0:
        return Interval(np.nan, np.nan, np.nan)
    random = np.random.default_rng(0)

    def means(side: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the sample's mean, followed by the means of its resamples."""
        return np.append(side.mean(), random.choice(side, (RESAMPLES, len(side))).mean(1))

    estimates = np.subtract.reduce([means(side) for side in sides])
    low, high = np.percentile(estimates[1:], [50 - percent / 2, 50 + percent / 2]) if fewest > 1 else (np.nan, np.nan)
    return Interval(float(estimates[0]), float(low), float(high))
