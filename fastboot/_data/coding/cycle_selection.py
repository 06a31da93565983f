"""Which of a date's cycles the target does not follow. On a short table their many levels would only add noise."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles

# With so many rows to a level a cycle costs little, and may matter only together with another column.
_ROWS_TO_SPARE = 3_000
# The normal quantile of a test at 1%. So strict a choice on all rows does not flatter a held-out score.
_Z = 2.326
_MOST_ADJUSTED_FOR = 100


def to_be_tested(n_rows: int, n_levels: int) -> bool:
    return n_rows < _ROWS_TO_SPARE * n_levels


def most_adjusted_for(n_rows: int) -> int:
    """How many other inputs the test may allow for."""
    return min(n_rows // 5, _MOST_ADJUSTED_FOR)


def idle_cycles(
    cycles: Mapping[int, Doubles], others: Doubles, targets: NDArray[Any], n_classes: int, weights: Doubles
) -> list[int]:
    """The keys of those `cycles`, each (n_rows,) places, whose levels do not differ in what `others` leave unexplained.

    `others` is (n_rows, n_inputs), with NaN for missing.
    """
    outcomes, idle = _outcomes(targets, n_classes), list(cycles)
    while idle:
        residuals = _residuals(others, outcomes, weights)
        if not (found := [key for key in idle if _levels_differ(cycles[key], residuals, weights)]):
            break
        # A strong cycle may hide a weaker one, so it joins the others and the rest are tried again.
        others = np.hstack([others, *(cycles[key][:, None] == np.unique(cycles[key]) for key in found)])
        idle = [key for key in idle if key not in found]
    return idle


def _outcomes(targets: NDArray[Any], n_classes: int) -> Doubles:
    """(n_rows, n_outcomes). A wild value must not drown a cycle."""
    if n_classes:
        return (targets[:, None] == np.arange(1, n_classes)).astype(np.float64)
    low, high = np.quantile(targets, [0.01, 0.99])
    held = targets.clip(2 * low - high, 2 * high - low) if low < high else targets
    return (held - held.mean())[:, None] / (np.ptp(held) or 1.0)


def _residuals(others: Doubles, outcomes: Doubles, weights: Doubles) -> Doubles:
    """Of weighted least squares, made uncorrelated and of unit variance."""
    is_known = ~np.isnan(others)
    means = np.nansum(others, axis=0) / np.maximum(is_known.sum(axis=0), 1)
    centered = np.where(is_known, others - means, 0)
    spans = np.abs(centered).max(axis=0, initial=0)
    design = np.column_stack([np.ones(len(others)), centered[:, spans > 0] / spans[spans > 0]])
    roots = np.sqrt(weights)[:, None]
    residuals = outcomes - design @ np.linalg.lstsq(design * roots, outcomes * roots, rcond=None)[0]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    varies = variances > 1e-20
    return residuals @ (axes[:, varies] / np.sqrt(variances[varies]))


def _levels_differ(places: Doubles, residuals: Doubles, weights: Doubles) -> bool:
    """A score test, held against Wilson and Hilferty's quantile of chi-squared."""
    levels, scores = np.nan_to_num(places + 1).astype(np.intp), residuals * weights[:, None]
    shares = np.bincount(levels, weights**2) / (weights @ weights)
    variances = np.outer(shares, (scores**2).sum(axis=0))
    sums = np.zeros(variances.shape)
    np.add.at(sums, levels, scores)
    statistic = (sums**2 / variances.clip(1e-300)).sum()
    if (freedom := (np.count_nonzero(shares) - 1) * scores.shape[1]) < 1:
        return False
    return bool(statistic > freedom * (1 - 2 / (9 * freedom) + _Z * (2 / (9 * freedom)) ** 0.5) ** 3)
