"""Conformal prediction intervals (Lei et al. 2018), from the held-out (out-of-fold) errors of training."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._data.dataset import Dataset
from fastboot._data.training_record.error_scale import ErrorScale, ScaleFactor, fit_error_scales
from fastboot._data.training_record.summary import floats
from fastboot.exceptions import InputError

# Fewer rows show neither where errors are larger nor how they are skewed.
_FEWEST_MODELLED_ROWS, _MOST_MODELLED_ROWS = 50, 10_000
_N_FOLDS = 5
_MOST_LEVELS = 400
# Two ends that are estimated separately are noisier, which only a significant skew repays.
_Z_OF_SKEW = 2.5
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
        predictions, targets = predictions[rows], dataset.rows.screened[rows]
        shares = weights[rows] / weights[rows].sum()
        scale, row_scales = _cross_fitted_scales(dataset, rows, predictions, shares)
        errors, bounds = (targets - predictions) / row_scales, dataset.outcome.bounds
        is_at_bound = (targets == 0) & (0 in bounds)
        is_asymmetric = shares[is_at_bound].sum() > _MANY_AT_A_BOUND or _is_skewed(errors, shares)
        if _effective_rows(shares) < _FEWEST_MODELLED_ROWS or not is_asymmetric:
            ends = _symmetric_ends(errors, shares)
        elif bounds[1] == 0:
            mirrored = _equal_tailed_ends(-errors, shares, -predictions, is_at_bound)
            ends = mirrored._replace(multiples=mirrored.lower_multiples, lower_multiples=mirrored.multiples)
        else:
            ends = _equal_tailed_ends(errors, shares, predictions, is_at_bound)
        fields: dict[str, Any] = {name: floats(values) for name, values in ends._asdict().items()}
        if len(scale.scales) == 1:
            scale = scale._replace(predictions=(float(predictions.max()),))
        return cls(**scale._asdict(), **fields, extrapolates=True)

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
            low[is_near], high[is_near] = np.minimum(low[is_near], 0), np.maximum(high[is_near], 0)
        return np.column_stack([low, high])


class _Ends(NamedTuple):
    """The fields of an `ErrorSummary` that place the ends of each interval."""

    levels: Doubles
    multiples: Doubles
    lower_multiples: Doubles
    reaches: Doubles


def _effective_rows(shares: Doubles) -> float:
    """Kish's effective sample size."""
    return 1 / np.square(shares).sum()


def _cross_fitted_scales(
    dataset: Dataset, rows: Indices, predictions: Doubles, shares: Doubles
) -> tuple[ErrorScale, Doubles]:
    """Return the scale for new rows, and each of `rows`' own from a fit that did not see its error."""
    errors, values = np.abs(dataset.rows.screened[rows] - predictions), dataset.features.values
    generator = np.random.default_rng(0)
    sampled = np.sort(generator.permutation(len(rows))[:_MOST_MODELLED_ROWS])
    units = sampled if dataset.rows.units is None else dataset.rows.units[rows[sampled]]
    units = np.unique(units, return_inverse=True)[1]
    folds = generator.permutation(units.max() + 1)[units] % _N_FOLDS
    weights = shares[sampled] * (folds != np.arange(-1, _N_FOLDS)[:, None])
    if _effective_rows(shares) < _FEWEST_MODELLED_ROWS or not (weights * errors[sampled]).any(axis=1).all():
        constant = float((errors * shares).sum()) or 1.0
        return ErrorScale((0.0,), (constant,)), np.full(len(rows), constant)

    modelled = values[rows[sampled]]
    scale, *of_folds = fit_error_scales(
        errors[sampled], predictions[sampled], modelled, dataset.coding, weights, units
    )
    everywhere = np.zeros(dataset.n_rows)
    everywhere[rows] = predictions
    row_scales = scale.of(everywhere, values)[rows]
    # A constant scale is no model of the errors, and cancels out.
    if len(scale.scales) > 1 or scale.factors:
        for fold, of_fold in enumerate(of_folds):
            in_fold = folds == fold
            row_scales[sampled[in_fold]] = of_fold.of(predictions[sampled[in_fold]], modelled[in_fold])
    return scale, row_scales


def _is_skewed(errors: Doubles, shares: Doubles) -> bool:
    """By the third moment of the scaled errors, which are capped so that a heavy tail does not hide its own skew."""
    terms = shares * errors.clip(-3, 3) ** 3
    return bool(abs(terms.sum()) > _Z_OF_SKEW * np.square(terms).sum() ** 0.5)


def _left_out(n_rows: int) -> Indices:
    """How many of the rows each stored interval leaves out, from the narrowest interval to the widest."""
    if n_rows <= _MOST_LEVELS:
        return np.arange(n_rows)[::-1]
    even, tail = (space(1, n_rows, _MOST_LEVELS // 2) for space in (np.linspace, np.geomspace))
    return np.unique(np.rint([*even, *tail]).astype(np.intp))[::-1] - 1


def _symmetric_ends(errors: Doubles, shares: Doubles) -> _Ends:
    sizes, n_effective = np.abs(errors), _effective_rows(shares)
    order, kept = np.argsort(sizes, kind="stable"), len(errors) - 1 - _left_out(len(errors))
    # The new row counts as one more, and may be the worst of all.
    levels = shares[order].cumsum() * n_effective / (n_effective + 1)
    return _Ends(levels[kept], sizes[order][kept], np.empty(0), np.empty(0))


def _equal_tailed_ends(errors: Doubles, shares: Doubles, predictions: Doubles, is_at_bound: Flags) -> _Ends:
    """Any bound must be a lower one. Each interval's level is what it covers of these rows."""
    n_rows, n_effective = len(errors), _effective_rows(shares)
    order, tails = np.argsort(errors, kind="stable"), (_left_out(n_rows) + 0.5) / (2 * n_rows)

    def tail_quantiles(sizes: Doubles, ordered_shares: Doubles, tails: Doubles) -> Doubles:
        # An interval always holds its own prediction.
        return np.maximum(sizes[ordered_shares.cumsum().searchsorted(tails).clip(max=n_rows - 1)], 0)

    # The two ends give up their rows in turn.
    upper = tail_quantiles(errors[order[::-1]], shares[order[::-1]], tails + 0.5 / n_rows)
    lower = tail_quantiles(-errors[order], shares[order], tails)
    first_below, reaches = lower.searchsorted(-errors), np.empty(0)
    if is_at_bound.any():
        reaches = _reaches(predictions, shares, is_at_bound, tails)
        first_below = np.minimum(first_below, reaches.searchsorted(predictions))
        reaches = np.append(reaches, reaches[-1])
    first_covering = np.maximum(upper.searchsorted(errors), first_below)
    covered = np.bincount(first_covering, shares, len(tails) + 1)[:-1].cumsum()
    # The new row may fall beyond either end. The widest interval is symmetric, and so has one such place less.
    levels = np.append(covered * n_effective - 1, n_effective) / (n_effective + 1)
    widest = np.abs(errors).max()
    return _Ends(levels.clip(0), np.append(upper, widest), np.append(lower, widest), reaches)


def _reaches(predictions: Doubles, shares: Doubles, is_at_bound: Flags, tails: Doubles) -> Doubles:
    """For each tail, the prediction up to which more than that share of the targets is at the bound; -1 for none.

    It is where the isotonic regression of being at the bound crosses that share.
    """
    order = np.argsort(predictions, kind="stable")
    ends = np.unique(np.linspace(0, len(order) - 1, _MOST_LEVELS).astype(np.intp))
    at_bound = np.append(0, (shares * is_at_bound)[order].cumsum()[ends])
    passed = np.append(0, shares[order].cumsum()[ends])
    return np.append(-1, predictions[order[ends]])[(at_bound - tails[:, None] * passed).argmax(axis=1)]
