"""An estimate with its Monte Carlo error, which comes from leaving out one block of resamples at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Doubles, Flags

_MOST_BLOCKS = 10


def defined_mean(values: ArrayLike) -> float:
    """The mean of the values that are not NaN; NaN if there are none."""
    values = np.asarray(values, dtype=np.float64)
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def block_count(n_resamples: int) -> int:
    """Resample b belongs to block b % this number."""
    return min(n_resamples, _MOST_BLOCKS)


def block_masks(n_blocks: int) -> list[Flags]:
    """Which blocks to keep: all, and then all but each in turn."""
    return [np.ones(n_blocks, dtype=bool), *(~np.eye(n_blocks, dtype=bool) if n_blocks > 1 else ())]


def in_blocks(values: NDArray[Any], kept: Flags) -> NDArray[Any]:
    return values[np.resize(kept, len(values))]


@dataclass(frozen=True, eq=False)
class Figure:
    """`replicates` is (n_blocks,): the value without each block. `n_undefined` counts resamples left out."""

    value: float
    replicates: Doubles
    n_undefined: int = 0

    @classmethod
    def of(cls, estimate: Callable[[Flags], float], n_resamples: int, n_undefined: int) -> Figure:
        value, *replicates = map(estimate, block_masks(block_count(n_resamples)))
        return cls(value, np.array(replicates), n_undefined)

    @classmethod
    def mean_of(cls, scores: Doubles, n_undefined: int | None = None) -> Figure:
        undefined = int(np.isnan(scores).sum()) if n_undefined is None else n_undefined
        return cls.of(lambda kept: defined_mean(in_blocks(scores, kept)), len(scores), undefined)

    def __sub__(self, other: Figure) -> Figure:
        return Figure(self.value - other.value, self.replicates - other.replicates)

    @property
    def monte_carlo_error(self) -> float:
        """The jackknife's standard deviation of the value over seeds; NaN with a single block."""
        replicates = self.replicates[~np.isnan(self.replicates)]
        return float(np.sqrt((len(replicates) - 1) * replicates.var())) if len(replicates) > 1 else np.nan
