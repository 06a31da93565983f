"""Held-out answers, reduced to the few hundred points that a plot can show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles

_MOST_POINTS = 500
_BINS, _FEWEST_BINS, _ROWS_PER_BIN = 10, 3, 20
_Z_95, _FEWEST_UNITS = 1.959964, 3


@dataclass(frozen=True, eq=False)
class OneClass:
    """One class against the rest. Arrays are (n_judged,): whether a row is of it, and whether it was decided.

    `units` numbers the groups or periods whose rows are not independent, if there are any.
    """

    name: str
    scores: Doubles
    actual: NDArray[np.bool_]
    decided: NDArray[np.bool_]
    weights: Doubles
    units: NDArray[np.integer] | None = None

    @property
    def prevalence(self) -> float:
        return float(np.average(self.actual, weights=self.weights))

    def operating_point(self) -> tuple[float, float, float]:
        """The false positive rate, recall and precision of the decisions; NaN precision if it is never decided."""
        hits, answered = self.weights[self.decided & self.actual].sum(), self.weights[self.decided].sum()
        return (
            (answered - hits) / self.weights[~self.actual].sum(),
            hits / self.weights[self.actual].sum(),
            hits / answered if answered else np.nan,
        )

    def at_each_threshold(self) -> tuple[Doubles, Doubles, Doubles]:
        """The same three at each distinct score, from the highest down."""
        order = np.argsort(-self.scores)
        ends = np.append(np.flatnonzero(np.diff(self.scores[order])), len(order) - 1)
        hits = np.cumsum((self.weights * self.actual)[order])[ends]
        alarms = np.cumsum((self.weights * ~self.actual)[order])[ends]
        return alarms / alarms[-1], hits / hits[-1], hits / (hits + alarms)

    def calibration(self) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """For each bin of scores: their mean, the share of the class, and Wilson's 95% interval for that share."""
        # Bins of equal rows would put all of a rare class in the last one, so expected cases count as much.
        order = np.argsort(self.scores)
        mass = np.cumsum((self.weights * (self.scores + self.prevalence))[order])
        n_rows = len(order) / (1 if self.units is None else self._design_effect())
        n_bins = int(np.clip(n_rows // _ROWS_PER_BIN, _FEWEST_BINS, _BINS))
        edges = self.scores[order[np.searchsorted(mass, mass[-1] * np.arange(1, n_bins) / n_bins)]]
        bins = np.searchsorted(edges, self.scores)
        sums = np.array(
            [np.bincount(bins, self.weights * x) for x in (1, self.scores, self.actual, self.weights)]
        )
        total, scores, cases, squares = sums[:, sums[0] > 0]
        # Kish's effective number of rows, since a prevalence weights them unequally.
        share, pull = cases / total, _Z_95**2 * squares / total**2
        if self.units is not None:
            pull *= self._design_effects(np.unique(bins, return_inverse=True)[1], share, squares)
        centre = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
        return scores / total, share, centre - half, centre + half

    def _correlation(self, bins: NDArray[np.intp], shares: Doubles) -> tuple[float, Doubles]:
        """Of two outcomes in one unit and bin, about the bins' `shares`; and each bin's sum of squared unit weights."""
        assert self.units is not None
        pairs, places = np.unique(self.units.astype(np.int64) * len(shares) + bins, return_inverse=True)
        squares = np.bincount(pairs % len(shares), np.bincount(places, self.weights) ** 2).astype(np.float64)
        residuals, variances = self.weights * (self.actual - shares[bins]), shares * (1 - shares)
        # Residuals about a share that so few units gave are too small, as in Bessel's correction.
        n_units = np.maximum(np.bincount(bins, self.weights) ** 2 / squares, _FEWEST_UNITS)
        bessel = (n_units / (n_units - 1))[pairs % len(shares)]
        products = bessel @ np.bincount(places, residuals) ** 2 - residuals @ residuals
        most = variances @ (squares - np.bincount(bins, self.weights**2))
        return float(np.clip(products / most, 0, 1)) if most > 1e-9 * squares.sum() else 1.0, squares

    def _design_effect(self) -> float:
        correlation, [squares] = self._correlation(
            np.zeros(len(self.scores), np.intp), np.array([self.prevalence])
        )
        return 1 + correlation * (squares / (self.weights @ self.weights) - 1)

    def _design_effects(self, bins: NDArray[np.intp], shares: Doubles, of_rows: Doubles) -> Doubles:
        """How many times each bin's variance exceeds that of independent rows, with Student's allowance for few units.

        One correlation serves all bins, as a bin with no case, or few, could not show its own.
        """
        from scipy.special import stdtrit

        correlation, of_units = self._correlation(bins, shares)
        n_units = np.maximum(np.bincount(bins, self.weights) ** 2 / of_units, _FEWEST_UNITS)
        effects = 1 + correlation * (of_units / of_rows - 1)
        # Only the part of the variance that the units add rests on their number.
        return 1 + (effects - 1) * (stdtrit(n_units - 1, 0.975) / _Z_95) ** 2


def fewer_points(x: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
    """Keep points evenly spaced along a curve, and both ends of every longer step."""
    if len(x) <= 2 * _MOST_POINTS:
        return x, y
    travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
    marks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _MOST_POINTS)[1:-1])
    kept = np.unique(np.concatenate([[0, len(x) - 1], marks, np.maximum(marks - 1, 0)]))
    return x[kept], y[kept]


def sample_rows(n_rows: int) -> NDArray[np.intp]:
    """The rows that a scatter shows: all, or always the same random few."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, 2 * _MOST_POINTS), replace=False)


def binned_quantiles(x: Doubles, y: Doubles, quantiles: list[float]) -> tuple[Doubles, Doubles]:
    """The (n_bins,) median of `x` and (n_quantiles, n_bins) quantiles of `y`, in bins along `x`.

    Half of the edges follow the rows and half are evenly spaced, so that a thin tail has bins too.
    """
    steps = np.linspace(0, 1, _BINS + 1)[1:-1]
    edges = np.unique([np.quantile(x, steps), x.min() + steps * np.ptp(x)])
    ordered, kept, start = np.sort(x), [], 0
    for edge, stop in zip(edges, np.searchsorted(ordered, edges, side="right"), strict=True):
        if min(stop - start, len(x) - stop) >= _ROWS_PER_BIN:
            kept.append(edge)
            start = stop
    bins = np.searchsorted(kept, x)
    members = [np.flatnonzero(bins == number) for number in range(len(kept) + 1)]
    centres = np.array([np.median(x[rows]) for rows in members])
    return centres, np.transpose([np.quantile(y[rows], quantiles) for rows in members])
