"""The share of each subgroup's rows that have some mark, and the ratio and difference of two such shares.

A share's interval is Wilson's, for as many independent rows as its weights and groups are worth. Two are compared by
the method of variance estimates recovery (MOVER), which for a difference is Newcombe's. bench/decision_rates.py checks
the coverage.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices, Integers
from fastboot._confidence import Z, t_quantile
from fastboot._inference.sample import ScoredSample
from fastboot._inference.score_interval import wilson
from fastboot._text import Interval


class Share(NamedTuple):
    """With the ends of its interval. `influences` are what each of its `units`, rows or groups, adds to its error."""

    estimate: float
    low: float
    high: float
    units: Integers
    influences: Doubles


def _intraclass_correlation(sample: ScoredSample, marks: Flags, subgroups: Sequence[Indices]) -> float:
    """Of two marks in one group and subgroup. Where no mark varies, a group's rows are taken to go together."""
    found = if_identical = 0.0
    for rows in subgroups:
        weights, units = sample.weights[rows], np.unique(sample.units[rows], return_inverse=True)[1]
        share = np.average(marks[rows], weights=weights)
        residuals, spreads = weights * (marks[rows] - share), weights * math.sqrt(max(share * (1 - share), 0))
        found += np.square(np.bincount(units, residuals)).sum() - np.square(residuals).sum()
        if_identical += np.square(np.bincount(units, spreads)).sum() - np.square(spreads).sum()
    return float(np.clip(found / if_identical, 0, 1)) if if_identical > 0 else 1.0


def subgroup_shares(sample: ScoredSample, marks: Flags, subgroups: Sequence[Indices]) -> list[Share]:
    """Of `marks` (n_rows,), in each of the `subgroups`, which are lists of rows.

    The variance is the greater of two. A subgroup's own sandwich estimate is too small where it has few marks, and is 0
    with none. The other is that of its weights, and of the correlation within groups of all the subgroups.
    """
    correlation = 0.0 if sample.groups is None else _intraclass_correlation(sample, marks, subgroups)

    def share_of(rows: Indices) -> Share:
        weights, (units, places) = sample.weights[rows], np.unique(sample.units[rows], return_inverse=True)
        share, weights = float(np.average(marks[rows], weights=weights)), weights / weights.sum()
        influences = np.bincount(places, weights * (marks[rows] - share)).astype(np.float64)
        of_groups = float(np.square(np.bincount(places, weights)).sum())
        # Each is a variance over share x (1 - share), and so the inverse of a number of independent rows.
        usual = correlation * of_groups + (1 - correlation) * (weights @ weights)
        own = influences @ influences / (share * (1 - share)) if 0 < share < 1 else 0
        is_clustered = len(units) < len(rows)
        quantile = float(t_quantile(max(1 / of_groups, 3))) if is_clustered else Z
        low, high = wilson(share, 1 / max(usual, own), quantile)
        return Share(share, float(np.clip(low, 0, share)), float(np.clip(high, share, 1)), units, influences)

    return [*map(share_of, subgroups)]


def _correlation(first: Share, second: Share) -> float:
    """Of their errors, which only groups with rows in both can tie."""
    _, in_first, in_second = np.intersect1d(
        first.units, second.units, assume_unique=True, return_indices=True
    )
    scale = np.linalg.norm(first.influences) * np.linalg.norm(second.influences)
    covariance = first.influences[in_first] @ second.influences[in_second]
    # It is shrunk by its degrees of freedom, since that of two groups is 1 or -1 whatever the truth.
    return float(covariance / scale) * max(1 - 2 / max(len(in_first), 1), 0) if scale else 0.0


def share_difference(share: Share, reference: Share) -> tuple[float, Interval]:
    correlation, difference = _correlation(share, reference), share.estimate - reference.estimate

    def margin(falling: Share, rising: Share) -> float:
        down, up = falling.estimate - falling.low, rising.high - rising.estimate
        return math.sqrt(max(down**2 + up**2 - 2 * correlation * down * up, 0))

    return difference, (difference - margin(share, reference), difference + margin(reference, share))


def share_ratio(share: Share, reference: Share) -> tuple[float, Interval | None]:
    """Each end is the ratio R at which the interval of `share` - R x `reference` just reaches 0, as in Fieller's."""
    if not (share.estimate or reference.estimate):
        return math.nan, None
    correlation = _correlation(share, reference)

    def lower_end(top: Share, bottom: Share) -> float:
        down, up = top.estimate - top.low, bottom.high - bottom.estimate
        # The smaller root of a R^2 - 2 b R + c, in the form that holds where a is 0 or less.
        a, c = bottom.estimate**2 - up**2, top.estimate**2 - down**2
        b = top.estimate * bottom.estimate - correlation * down * up
        return c / (b + math.sqrt(max(b**2 - a * c, 0))) if c > 0 else 0.0

    inverse = lower_end(reference, share)
    ratio = share.estimate / reference.estimate if reference.estimate else math.inf
    return ratio, (lower_end(share, reference), 1 / inverse if inverse else math.inf)
