"""The jackknife, which leaves out one block at a time: of resamples for a Monte Carlo error, or of rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import Doubles, Flags
from fastboot._confidence import t_quantile
from fastboot._text import Interval

_MOST_BLOCKS = 10


def jackknife_interval(estimate: float, replicates: Sequence[float]) -> Interval:
    """Student's interval. `replicates` are the estimate without each block of rows in turn."""
    half = float(t_quantile(len(replicates)) * np.std(replicates) * (len(replicates) - 1) ** 0.5)
    return estimate - half, estimate + half


def defined_mean(values: ArrayLike) -> float:
    """The mean of the values that are not NaN; NaN if there are none."""
    values = np.asarray(values, dtype=np.float64)
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def block_count(n_resamples: int) -> int:
    """Resample b belongs to block b % this number."""
    return min(n_resamples, _MOST_BLOCKS)


def mean_of_blocks(scores: Doubles, kept: Flags) -> float:
    """The mean of the (n_resamples,) `scores` that are in the (n_blocks,) blocks `kept`."""
    return defined_mean(scores[np.resize(kept, len(scores))])


@dataclass(frozen=True, eq=False)
class Jackknifed:
    """A statistic of the resamples, with what it takes to tell its Monte Carlo error.

    replicates: (n_blocks,) the value without each block of resamples.
    n_undefined: the number of resamples that had no value, and were left out.
    """

    value: float
    replicates: Doubles
    n_undefined: int = 0

    @classmethod
    def of(cls, statistic: Callable[[Flags], float], n_resamples: int, n_undefined: int) -> Jackknifed:
        """`statistic` is told which blocks to use."""
        n_blocks = block_count(n_resamples)
        all_but_one = ~np.eye(n_blocks, dtype=bool) if n_blocks > 1 else ()
        value = statistic(np.ones(n_blocks, dtype=bool))
        return cls(value, np.array([statistic(kept) for kept in all_but_one]), n_undefined)

    @classmethod
    def mean_of(cls, scores: Doubles, n_undefined: int | None = None) -> Jackknifed:
        undefined = int(np.isnan(scores).sum()) if n_undefined is None else n_undefined
        return cls.of(lambda kept: mean_of_blocks(scores, kept), len(scores), undefined)

    def map(self, function: Callable[[float], float]) -> Jackknifed:
        return Jackknifed(function(self.value), np.array([*map(function, self.replicates)]), self.n_undefined)

    def __sub__(self, other: Jackknifed) -> Jackknifed:
        return Jackknifed(self.value - other.value, self.replicates - other.replicates)

    @property
    def monte_carlo_error(self) -> float:
        """The standard deviation of the value over seeds; NaN with a single block."""
        replicates = self.replicates[~np.isnan(self.replicates)]
        return float(np.sqrt((len(replicates) - 1) * replicates.var())) if len(replicates) > 1 else np.nan
