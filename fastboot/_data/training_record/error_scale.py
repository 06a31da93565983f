"""How large a row's error tends to be, given its prediction and its columns.

It is an additive gamma regression of the absolute held-out errors, with a log link, fitted by backfitting. Each term is
a ridge regression whose strength is chosen by marginal likelihood, and is left out unless the evidence for it is clear.
So errors that are even get one constant scale.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.column_code import ColumnCode
from fastboot.exceptions import InputError

_PREDICTION = -1
_QUANTILES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
_MOST_LEVELS, _MOST_TERMS = 60, 24
# The prior variances that are tried, of a coefficient on the logarithm of the scale.
_VARIANCES = np.square([0.03, 0.06, 0.12, 0.25, 0.5, 1.0])[:, None, None]
# Logarithms of a Bayes factor. A column must also stand out among all the columns, and one within the slack of that
# gets its chance beside the other terms.
_LEAST_EVIDENCE, _SLACK = 1.0, 1.5
# An error counts for at most so many typical ones, so that a few do not decide.
_LARGEST_RATIO = 8.0
_MOST_SWEEPS, _TOLERANCE = 10, 0.03
# Rows that happen to have no error must not divide the others' by 0.
_LEAST_SCALE = 0.02


@dataclass(frozen=True)
class ScaleFactor:
    """What one coded column multiplies the typical error by.

    For a number it is `factors` at the `knots`, a line between them and level beyond. A category has no knots, and one
    of `factors` for each level; any other level has 1.
    """

    column: int
    knots: tuple[float, ...]
    factors: tuple[float, ...]
    missing: float

    def __post_init__(self) -> None:
        is_positive = all(0 < factor < np.inf for factor in (*self.factors, self.missing))
        if not (is_positive and len(self.knots) in (0, len(self.factors)) and self.column >= 0):
            raise InputError("a factor of its errors is not valid")

    def of(self, values: Doubles) -> Doubles:
        """(n_rows,) for the coded `values` (n_rows, n_columns)."""
        cells = values[:, self.column]
        if self.knots:
            factors = np.interp(cells, self.knots, self.factors)
        else:
            is_known = (cells >= 0) & (cells < len(self.factors))
            factors = np.append(self.factors, 1.0)[np.where(is_known, cells, -1).astype(np.intp)]
        return np.where(np.isnan(cells), self.missing, factors)


class ErrorScale(NamedTuple):
    """The typical error is `scales` at the `predictions`, a line between them and level beyond, times the `factors`."""

    predictions: tuple[float, ...]
    scales: tuple[float, ...]
    factors: tuple[ScaleFactor, ...] = ()

    def of(self, predictions: Doubles, values: Doubles) -> Doubles:
        scales = np.interp(predictions, self.predictions, self.scales)
        for factor in self.factors:
            scales = scales * factor.of(values)
        return scales


class _Term(NamedTuple):
    """`basis` (n_heights, n_coefficients) gives the height at each knot or level, and last at a missing cell.

    `design` (n_coefficients, n_rows) gives each row's. `threshold` is the evidence that the term needs.
    """

    column: int
    knots: Doubles
    basis: Doubles
    design: Doubles
    threshold: float


def fit_error_scales(
    errors: Doubles, predictions: Doubles, values: Doubles, coding: Coding, weights: Doubles, units: Indices
) -> list[ErrorScale]:
    """Make a fit for each row of `weights` (n_fits, n_rows), of which the first counts every row.

    `errors` are absolute, and not all 0. `units` numbers the rows' groups.
    """
    terms = list(_number_terms(_PREDICTION, predictions, (0, *_QUANTILES, 1), _LEAST_EVIDENCE))
    first = _Backfit(errors, weights[:1], units, terms)
    threshold = _LEAST_EVIDENCE + np.log(len(coding.columns))
    promising = [
        (evidence, term)
        for column, code in enumerate(coding.columns)
        for term in _column_terms(column, code, np.ascontiguousarray(values[:, column]), threshold)
        if (evidence := first.evidence(term)) > threshold - _SLACK
    ]
    terms += [term for _, term in sorted(promising, key=lambda pair: -pair[0])[:_MOST_TERMS]]
    fit = _Backfit(errors, weights, units, terms)
    return [fit.error_scale(number) for number in range(len(weights))]


def _column_terms(column: int, code: ColumnCode, cells: Doubles, threshold: float) -> Iterator[_Term]:
    if code.levels is None:
        yield from _number_terms(column, cells, _QUANTILES, threshold)
        return
    n_levels = len(code.levels) + code.pooled
    levels = np.where(cells >= 0, cells, n_levels).astype(np.intp)
    counts = np.bincount(levels, minlength=n_levels + 1)
    common = np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts))]
    basis = (np.arange(n_levels + 1)[:, None] == common).astype(float)
    yield _Term(column, np.empty(0), basis, basis.T[:, levels], threshold)


def _number_terms(
    column: int, cells: Doubles, quantiles: Sequence[float], threshold: float
) -> Iterator[_Term]:
    """A trend in the normal score of the rank, a random walk about it, and a step for missing cells."""
    is_missing = np.isnan(cells)
    if not len(ordered := np.sort(cells[~is_missing])):
        return
    knots = np.unique(ordered[(np.multiply(quantiles, len(ordered) - 1) + 0.5).astype(np.intp)])
    ranks = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * len(ordered))
    scores = np.array([NormalDist().inv_cdf(rank) for rank in ranks.tolist()])
    if len(knots) > 1:
        steps, climbed = np.diff(scores)[:, None], np.tri(len(knots), len(knots) - 1, -1)
        ramps = ((cells - knots[:-1, None]) / np.diff(knots)[:, None]).clip(0, 1)
        # A missing cell stands at the average.
        average = ramps[:, ~is_missing].mean(axis=1)
        ramps[:, is_missing], climbed = average[:, None], np.vstack([climbed, average])
        yield _Term(column, knots, climbed @ steps, (ramps * steps).sum(axis=0, keepdims=True), threshold)
        if len(knots) > 2:
            yield _Term(column, knots, climbed * np.sqrt(steps.T), ramps * np.sqrt(steps), threshold)
    if is_missing.any():
        yield _Term(column, knots, np.eye(len(knots) + 1)[:, -1:], is_missing[None].astype(float), threshold)


class _Ridge:
    """One term, ready to be fitted under each row of `weights`, which sum to 1. The constant is not penalised."""

    def __init__(self, term: _Term, weights: Doubles) -> None:
        self.term, self.coefficients = term, np.zeros((len(weights), len(term.design)))
        self.means = weights @ term.design.T
        products = np.array([(term.design * of_fit) @ term.design.T for of_fit in weights])
        self._covariances = products - self.means[:, :, None] * self.means[:, None]
        self._sizes, self._axes = np.linalg.eigh(self._covariances)

    def refitted(self, residuals: Doubles, precisions: Doubles) -> tuple[Doubles, Doubles]:
        """Return each fit's new coefficients, and the evidence for them. `residuals` are weighted, and sum to 0."""
        of_current_fit = np.einsum("fij,fj->fi", self._covariances, self.coefficients)
        gradients = residuals @ self.term.design.T + of_current_fit
        gradients = precisions[:, None] * np.einsum("fij,fi->fj", self._axes, gradients)
        signals = _VARIANCES * precisions[:, None] * np.maximum(self._sizes, 0)
        posteriors = _VARIANCES * gradients / (1 + signals)
        evidence = (posteriors * gradients - np.log1p(signals)).sum(axis=2) / 2
        best = evidence.argmax(axis=0), np.arange(len(precisions))
        return np.einsum("fij,fj->fi", self._axes, posteriors[best]), evidence[best]


class _Backfit:
    def __init__(self, errors: Doubles, weights: Doubles, units: Indices, terms: Sequence[_Term]) -> None:
        self._weights, self._units = weights / weights.sum(axis=1, keepdims=True), units
        self._errors, self._logs = errors, np.zeros(weights.shape)
        self._ridges = [_Ridge(term, self._weights) for term in terms]
        self._update_residuals()
        for _ in range(_MOST_SWEEPS):
            if max(map(self._step, self._ridges), default=0) < _TOLERANCE:
                break

    def evidence(self, term: _Term) -> float:
        """For adding `term` to the first fit."""
        return float(_Ridge(term, self._weights).refitted(self._residuals, self._precisions(term))[1][0])

    def _update_residuals(self) -> None:
        ratios = self._errors * np.exp(-self._logs)
        self._constants = np.maximum((self._weights * ratios).sum(axis=1, keepdims=True), 1e-300)
        ratios = np.minimum(ratios / self._constants, _LARGEST_RATIO)
        means = np.maximum((self._weights * ratios).sum(axis=1, keepdims=True), 1e-300)
        self._residuals = self._weights * (ratios / means - 1)

    def _precisions(self, term: _Term) -> Doubles:
        """The effective number of rows over the dispersion. Rows of a group count for less where they err together."""
        squares = np.square(self._residuals).sum(axis=1)
        if self._units.max() + 1 < len(self._units):
            centred = term.design - term.design.mean(axis=1, keepdims=True)
            gradients = centred * self._residuals[0]
            together = sum(np.square(np.bincount(self._units, gradient)).sum() for gradient in gradients)
            squares *= max(together / max(np.square(gradients).sum(), 1e-300), 1)
        return 1 / np.maximum(squares, 1e-9)

    def _step(self, ridge: _Ridge) -> float:
        """Return the largest change in the logarithm of a row's scale."""
        coefficients, evidence = ridge.refitted(self._residuals, self._precisions(ridge.term))
        steps = coefficients * (evidence > ridge.term.threshold)[:, None] - ridge.coefficients
        if not steps.any():
            return 0.0
        changes = steps @ ridge.term.design - (steps * ridge.means).sum(axis=1, keepdims=True)
        # Fisher scoring overshoots where errors are many times their scale.
        sizes = np.abs(changes).max(axis=1, keepdims=True)
        ridge.coefficients += steps / np.maximum(sizes, 1)
        self._logs += changes / np.maximum(sizes, 1)
        self._update_residuals()
        return float(sizes.max())

    def error_scale(self, number: int) -> ErrorScale:
        logs: dict[int, Doubles] = {}
        knots = {ridge.term.column: tuple(ridge.term.knots.tolist()) for ridge in self._ridges}
        for ridge in self._ridges:
            if (coefficients := ridge.coefficients[number]).any():
                heights = (ridge.term.basis - ridge.means[number]) @ coefficients
                logs[ridge.term.column] = logs.get(ridge.term.column, 0) + heights
        scale = ErrorScale((0.0,), (constant := float(self._constants[number, 0]),))
        for column, heights in logs.items():
            *factors, if_missing = np.maximum(np.exp(heights), _LEAST_SCALE).tolist()
            if column == _PREDICTION:
                scale = ErrorScale(knots[column], tuple(constant * f for f in factors), scale.factors)
            else:
                factor = ScaleFactor(column, knots[column], tuple(factors), if_missing)
                scale = scale._replace(factors=(*scale.factors, factor))
        return scale
