"""One equation from those of a model's fits: their weighted mean, with few knots and few digits."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import LevelTerm, NumberTerm, column_terms
from fastboot._data import ColumnCode, ColumnSummary
from fastboot._families import Ensemble, NetworkEnsemble
from fastboot._model import Model
from fastboot._outcomes import Rate
from fastboot.deployment._equation import (
    ColumnPoints,
    Curve,
    Equation,
    LevelPoints,
    Limits,
    Line,
    interpolated,
)
from fastboot.exceptions import InputError

# About what a float32 weight holds, so that rounding costs next to nothing.
_DIGITS = 6


class FitAverage:
    """The weighted mean of the fits of all members. `unit` is 1, or a quantity's standard deviation."""

    def __init__(self, model: Model) -> None:
        outcome, coding, blend = model._rule.outcome, model._coding, model._blend
        members = [_additive_networks(member.fitted.ensemble) for member in blend.members]
        n_fits = [len(networks.weights) for networks in members]
        self._shares = np.repeat(np.divide([member.share for member in blend.members], n_fits), n_fits)
        self._terms = list(zip(*(column_terms(networks, coding) for networks in members), strict=True))
        self._codes, self._bounds = coding.columns, outcome.bounds
        if isinstance(outcome, Rate):
            low, high = rounded(np.log(outcome.limits), 1).tolist()
            self._bounds = low, high
        self._has_limits = all(networks.layout.inputs is not None for networks in members)
        biases = np.vstack([fits.layout.layers(fits.weights)[0][1] for fits in members], dtype=np.float64)
        self._limits: Limits | None = None
        # A fit's output counts in the total by its factor: its share, and what turns it into the total's units.
        if not outcome.is_standardised:
            offsets = np.vstack([member.fitted.rule.offsets for member in blend.members])
            self.unit, self._factors = 1.0, self._shares * outcome.output_sign
            self._intercept = self._factors @ (biases + offsets)
            return
        transforms = [networks.transform for networks in members]
        spreads = np.concatenate([transform.spread[:, -1] for transform in transforms])
        centers = np.concatenate([transform.center[:, -1] for transform in transforms])
        self.unit, self._factors = float(self._shares @ spreads) or 1.0, self._shares * spreads
        self._intercept = self._factors @ biases + self._shares @ centers
        if self._has_limits:
            knots = [transform.knots for transform in transforms]
            limits = np.vstack([of_fits[:, -2:] for of_fits in knots if of_fits is not None])
            self._limits = self._median_limits(limits[:, 0], limits[:, 1], self.unit)

    def equation(self, summaries: Sequence[ColumnSummary], tolerance: float) -> Equation:
        """No curve strays by more than `tolerance` from the mean of the fits' curves."""
        columns: list[ColumnPoints] = []
        intercept, limits = self._intercept, self._limits
        for code, terms, summary in zip(self._codes, self._terms, summaries, strict=True):
            numbers = [term for term in terms if isinstance(term, NumberTerm)]
            if not numbers:
                points, rest = self._levels(terms, reference_level(code, summary))
            elif any(term.rises.size for term in numbers):
                points, rest = self._curve(numbers, summary, tolerance)
            else:
                points, rest = self._line(numbers)
            columns.append(points)
            intercept = intercept + rest
        if np.isfinite(self._bounds).any():
            low, high = np.clip(limits or self._bounds, *self._bounds).tolist()
            limits = low, high
        return Equation(rounded(intercept, self.unit), tuple(columns), limits)

    def _mean(self, terms: Sequence[NumberTerm | LevelTerm], name: str) -> Doubles:
        return np.tensordot(self._factors, _joined(terms, name), 1)

    def _median_limits(self, lows: Doubles, highs: Doubles, unit: float) -> Limits:
        """Medians, since a fit that saw an extreme row has a limit far from the others'."""

        def median(values: Doubles) -> float:
            order = values.argsort()
            return float(rounded(values[order[self._shares[order].cumsum().searchsorted(0.5)]], unit))

        return median(lows), median(highs)

    # Each of these returns a column's points, and what it leaves for the intercept.

    def _levels(self, terms: Sequence[NumberTerm | LevelTerm], level: int) -> tuple[ColumnPoints, Doubles]:
        """That `level` has no points, as the reference of a regression has none."""
        points = self._mean(terms, "entries")
        reference = points[level]
        return LevelPoints(rounded(points - reference, self.unit)), reference

    def _line(self, terms: list[NumberTerm]) -> tuple[ColumnPoints, Doubles]:
        centers, scales = _joined(terms, "center"), _joined(terms, "scale")
        slopes, center = _joined(terms, "weights") / scales[:, None], self._shares @ centers
        per_unit = np.array([float(f"{slope:.{_DIGITS}g}") + 0.0 for slope in self._factors @ slopes])
        # The rounded line still passes through the center, however far that is from 0.
        at_center = self._mean(terms, "base") + self._factors @ (slopes * (center - centers)[:, None])
        rest, limits = at_center - per_unit * center, None
        if self._has_limits and per_unit.any():
            limits = self._median_limits(_joined(terms, "low"), _joined(terms, "high"), scales.min())
        return Line(per_unit, limits, rounded(self._mean(terms, "missing") - rest, self.unit)), rest

    def _curve(
        self, terms: list[NumberTerm], summary: ColumnSummary, tolerance: float
    ) -> tuple[ColumnPoints, Doubles]:
        fits = [_curve_of_fit(NumberTerm(*parts)) for term in terms for parts in zip(*term, strict=True)]
        knots = np.unique(np.concatenate([knots for knots, _ in fits]))
        if tolerance:
            knots = _possible_knots(knots, summary)
        weighted = (
            factor * interpolated(knots, *fit) for factor, fit in zip(self._factors, fits, strict=True)
        )
        points = sum(weighted, np.zeros(()))
        kept = _fewer_knots(knots, points, max(tolerance, self.unit * 10.0**-_DIGITS))
        missing = rounded(self._mean(terms, "missing"), self.unit)
        return Curve(knots[kept], rounded(points[kept], self.unit), missing), np.zeros(())


def reference_level(code: ColumnCode, summary: ColumnSummary) -> int:
    """The commonest. Among special codes it is the first, which is that of a cell with none."""
    are_special_codes = code.source is not None and not code.is_cycle
    return 0 if are_special_codes else int(np.argmax(summary.shares or [0]))


def _additive_networks(ensemble: Ensemble) -> NetworkEnsemble:
    ensemble.require_storable("exported")
    networks = ensemble.networks
    if networks is None or len(networks.layout.sizes) > 2:
        parts = ensemble.noun if networks is None else "hidden layers"
        raise InputError(
            f"this model has {parts}, whose columns interact, so no equation can stand for it. For the nearest card in "
            "bins, give --points 600 or --bins 6 (in Python, points=600 or bins=6). For an equation, tune with "
            "--models linear or --models additive (models='linear' or 'additive'). ONNX holds this model whole"
        )
    return networks


def _joined(terms: Sequence[NumberTerm | LevelTerm], name: str) -> Doubles:
    return np.concatenate([getattr(term, name) for term in terms])


def rounded(values: Doubles, unit: float) -> Doubles:
    """To a millionth of `unit` or finer. Python's rounding gives the shortest decimal, and NumPy's may not."""
    decimals = _DIGITS - math.floor(math.log10(unit))
    return np.reshape([round(value, decimals) + 0.0 for value in np.ravel(values).tolist()], np.shape(values))


def _curve_of_fit(fit: NumberTerm) -> tuple[Doubles, Doubles]:
    """One fit's knots, and its points at them."""
    # The limits are computed, and would fill the table with digits; the other knots are values of the column.
    limits = rounded(np.array([fit.low, fit.high]), float(fit.scale) if np.isfinite(fit.scale) else 1.0)
    knots = np.unique([*limits, *(fit.ends if fit.rises.size else ())])
    standardised = (knots.clip(fit.low, fit.high) - fit.center) / fit.scale
    ramps = ((knots[:, None] - fit.ends[:-1]) / fit.widths).clip(0, 1)
    return knots, fit.base + standardised[:, None] * fit.weights + ramps @ fit.rises


def _possible_knots(knots: Doubles, summary: ColumnSummary) -> Doubles:
    """Values that the column could hold, at all of which the curve through them is the same as that through `knots`."""
    if summary.span is None:
        return knots
    low, high = summary.span
    knots = knots.clip(0 if low >= 0 else -np.inf, 0 if high <= 0 else np.inf)
    seen = np.array([low, high, *summary.edges])
    if (seen == seen.round()).all() and summary.edges:
        knots = np.concatenate([np.floor(knots), np.ceil(knots)])
    return np.unique(knots) + 0.0


def _fewer_knots(knots: Doubles, points: Doubles, tolerance: float) -> list[int]:
    """Douglas and Peucker's method: add the knot that is missed by most, until none is by more than `tolerance`.

    What is kept lies on the curve, so a monotone one stays so.
    """
    kept, spans = {0, len(knots) - 1}, [(0, len(knots) - 1)]
    while spans:
        first, last = spans.pop()
        chord = interpolated(knots[first : last + 1], knots[[first, last]], points[[first, last]])
        gaps = np.abs(chord - points[first : last + 1]).max(axis=1)
        if gaps.max() > tolerance:
            kept.add(worst := first + int(gaps.argmax()))
            spans += [(first, worst), (worst, last)]
    return sorted(kept)
