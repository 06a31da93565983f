"""Prediction intervals: what a regression remembers of its held-out errors. They are conformal (Lei et al. 2018)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles, Flags, Places
from fastboot._data.dataset import Dataset
from fastboot._data.error_scale import ErrorScale, ScaleFactor, fit_error_scales
from fastboot.exceptions import InputError

# Fewer rows show neither where errors are larger nor how they are skewed.
_FEWEST_MODELLED_ROWS, _MOST_MODELLED_ROWS = 50, 10_000
_N_FOLDS = 5
_MOST_LEVELS = 400
# In standard errors. Ends that are found apart are noisier, which only a clear skew repays.
_CLEAR_SKEW = 2.5
_MANY_AT_A_BOUND = 0.02


@dataclass(frozen=True)
class ErrorSummary:
    """A row's typical error is given by `predictions`, `scales` and `factors`, as in `ErrorScale`.

    With a probability of at least `levels[i]`, its target is at most `multiples[i]` times that above its prediction,
    and `lower_multiples[i]` below, or as many if there are none of those. Where targets gather at a bound of 0,
    the interval of a prediction that is within `reaches[i]` of 0 goes all the way there.
    `extrapolates` says whether intervals also widen beyond the training rows, as those of release 0.2.0 do not.
    """

    predictions: tuple[float, ...]
    scales: tuple[float, ...]
    levels: tuple[float, ...]
    multiples: tuple[float, ...]
    lower_multiples: tuple[float, ...] = ()
    reaches: tuple[float, ...] = ()
    factors: tuple[ScaleFactor, ...] = ()
    extrapolates: bool = False

    def __post_init__(self) -> None:
        if not (
            0 < len(self.predictions) == len(self.scales)
            and 0 < len(self.levels) == len(self.multiples)
            and {len(self.lower_multiples), len(self.reaches)} <= {0, len(self.levels)}
        ):
            raise InputError("the lists of its errors differ in length")

    @classmethod
    def of(cls, dataset: Dataset, predictions: Doubles, weights: Doubles) -> ErrorSummary:
        """`predictions` are held out. Rows with no weight never were."""
        rows = np.flatnonzero(weights)
        predictions, targets, shares = (
            predictions[rows],
            dataset.targets[rows],
            weights[rows] / weights[rows].sum(),
        )
        scale, row_scales = _cross_fitted_scales(dataset, rows, predictions, shares)
        errors, bounds = (targets - predictions) / row_scales, dataset.outcome.bounds
        is_at_bound = (targets == 0) & (0 in bounds)
        if 1 / np.square(shares).sum() < _FEWEST_MODELLED_ROWS or not (
            shares[is_at_bound].sum() > _MANY_AT_A_BOUND or _is_skewed(errors, shares)
        ):
            ends = _symmetric_ends(errors, shares)
        elif bounds[1] == 0:
            levels, lower, upper, reaches = _equal_tailed_ends(-errors, shares, -predictions, is_at_bound)
            ends = levels, upper, lower, reaches
        else:
            ends = _equal_tailed_ends(errors, shares, predictions, is_at_bound)
        levels_, multiples, lower_multiples, reaches_ = (tuple(values.tolist()) for values in ends)
        return cls(
            scale.predictions,
            scale.scales,
            levels_,
            multiples,
            lower_multiples,
            reaches_,
            scale.factors,
            True,
        )

    def interval(self, predictions: Doubles, values: Doubles, level: float) -> Doubles:
        """(n_rows, 2) for rows with the coded `values`, before any bound or widening."""
        at = int(np.searchsorted(self.levels, level - 1e-12))
        if at == len(self.levels):
            highest = math.floor(self.levels[-1] * 1e4) / 1e4
            raise InputError(f"level is {level:g}, but the held-out rows are enough only for {highest:g}")
        scales = ErrorScale(self.predictions, self.scales, self.factors).of(predictions, values)
        low = predictions - (self.lower_multiples or self.multiples)[at] * scales
        high = predictions + self.multiples[at] * scales
        if self.reaches:
            is_near = np.abs(predictions) <= self.reaches[at]
            low, high = (
                np.where(is_near, np.minimum(low, 0), low),
                np.where(is_near, np.maximum(high, 0), high),
            )
        return np.column_stack([low, high])


def _cross_fitted_scales(
    dataset: Dataset, rows: Places, predictions: Doubles, shares: Doubles
) -> tuple[ErrorScale, Doubles]:
    """Return the scale for new rows, and each of `rows`' own from a fit that did not see its error."""
    errors, values = np.abs(dataset.targets[rows] - predictions), dataset.features.values
    generator = np.random.default_rng(0)
    some = np.sort(generator.permutation(len(rows))[:_MOST_MODELLED_ROWS])
    units = np.unique(
        some if dataset.rows.units is None else dataset.rows.units[rows[some]], return_inverse=True
    )[1]
    folds = generator.permutation(units.max() + 1)[units] % _N_FOLDS
    weights = shares[some] * (folds != np.arange(-1, _N_FOLDS)[:, None])
    if 1 / np.square(shares).sum() < _FEWEST_MODELLED_ROWS or not (weights * errors[some]).any(axis=1).all():
        constant = float((errors * shares).sum()) or 1.0
        return ErrorScale((0.0,), (constant,)), np.full(len(rows), constant)

    modelled = values[rows[some]]
    scale, *of_folds = fit_error_scales(
        errors[some], predictions[some], modelled, dataset.coding, weights, units
    )
    everywhere = np.zeros(dataset.n_rows)
    everywhere[rows] = predictions
    row_scales = scale.of(everywhere, values)[rows]
    # A constant scale is no model of the errors, and cancels out.
    if len(scale.scales) > 1 or scale.factors:
        for fold, of_fold in enumerate(of_folds):
            in_fold = folds == fold
            row_scales[some[in_fold]] = of_fold.of(predictions[some[in_fold]], modelled[in_fold])
    return scale, row_scales


def _is_skewed(errors: Doubles, shares: Doubles) -> bool:
    """By the third moment of the scaled errors, which are capped so that a heavy tail does not hide its own skew."""
    terms = shares * errors.clip(-3, 3) ** 3
    return bool(abs(terms.sum()) > _CLEAR_SKEW * np.square(terms).sum() ** 0.5)


def _left_out(n_rows: int) -> Places:
    """How many of the rows each stored interval leaves out, from the narrowest interval to the widest."""
    if n_rows <= _MOST_LEVELS:
        return np.arange(n_rows)[::-1]
    even, tail = (space(1, n_rows, _MOST_LEVELS // 2) for space in (np.linspace, np.geomspace))
    return np.unique(np.rint([*even, *tail]).astype(np.intp))[::-1] - 1


def _symmetric_ends(errors: Doubles, shares: Doubles) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """The `levels`, `multiples`, `lower_multiples` and `reaches` of an `ErrorSummary`."""
    sizes, n_effective = np.abs(errors), 1 / np.square(shares).sum()
    order, kept = np.argsort(sizes, kind="stable"), len(errors) - 1 - _left_out(len(errors))
    # The new row counts as one more, and may be the worst of all.
    levels = shares[order].cumsum() * n_effective / (n_effective + 1)
    return levels[kept], sizes[order][kept], np.empty(0), np.empty(0)


def _equal_tailed_ends(
    errors: Doubles, shares: Doubles, predictions: Doubles, is_at_bound: Flags
) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """As `_symmetric_ends`, where any bound is a lower one. Each interval's level is what it covers of these rows."""
    n_rows, n_effective = len(errors), 1 / np.square(shares).sum()
    order, tails = np.argsort(errors, kind="stable"), (_left_out(n_rows) + 0.5) / (2 * n_rows)

    def reach(sizes: Doubles, own_shares: Doubles, tails: Doubles) -> Doubles:
        # An interval always holds its own prediction.
        return np.maximum(sizes[own_shares.cumsum().searchsorted(tails).clip(max=n_rows - 1)], 0)

    # The two ends give up their rows in turn.
    upper = reach(errors[order[::-1]], shares[order[::-1]], tails + 0.5 / n_rows)
    lower = reach(-errors[order], shares[order], tails)
    first_below, reaches = lower.searchsorted(-errors), np.empty(0)
    if is_at_bound.any():
        reaches = _reaches(predictions, shares, is_at_bound, tails)
        first_below = np.minimum(first_below, reaches.searchsorted(predictions))
        reaches = np.append(reaches, reaches[-1])
    first_covering = np.maximum(upper.searchsorted(errors), first_below)
    covered = np.bincount(first_covering, shares, len(tails) + 1)[:-1].cumsum()
    # The new row may fall beyond either end. The widest interval is symmetric, and so has one such place less.
    levels, widest = (
        np.append(covered * n_effective - 1, n_effective) / (n_effective + 1),
        np.abs(errors).max(),
    )
    return levels.clip(0), np.append(upper, widest), np.append(lower, widest), reaches


def _reaches(predictions: Doubles, shares: Doubles, is_at_bound: Flags, tails: Doubles) -> Doubles:
    """For each tail, the prediction up to which more than that share of the targets is at the bound; -1 for none.

    It is where the isotonic regression of being at the bound crosses that share.
    """
    order = np.argsort(predictions, kind="stable")
    ends = np.unique(np.linspace(0, len(order) - 1, _MOST_LEVELS).astype(np.intp))
    at_bound, passed = (
        np.append(0, weights[order].cumsum()[ends]) for weights in (shares * is_at_bound, shares)
    )
    return np.append(-1, predictions[order[ends]])[(at_bound - tails[:, None] * passed).argmax(axis=1)]
