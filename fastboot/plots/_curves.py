"""Predictions, reduced to the few hundred points that a plot can show."""

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices, Integers
from fastboot._inference import FEWEST_UNITS, Z, t_quantile, wilson
from fastboot.validation import positives_by_threshold, spaced_points

_MOST_POINTS = 500
_BINS, _FEWEST_BINS, _ROWS_PER_BIN = 10, 3, 20


@dataclass(frozen=True, eq=False)
class OneVsRest:
    """One class against the rest. Arrays are (n_rows,): whether a row is of it, and whether it was decided.

    `units` numbers the groups or periods whose rows are not independent, if there are any. If `is_censored`, the
    class is the event by a horizon, and the weights are inverse probabilities of being uncensored.
    """

    name: str
    scores: Doubles
    actual: Flags
    decided: Flags
    weights: Doubles
    units: Integers | None = None
    is_censored: bool = False

    @property
    def prevalence(self) -> float:
        return float(np.average(self.actual, weights=self.weights))

    def operating_point(self) -> tuple[float, float, float]:
        """The false positive rate, recall and precision of the decisions; NaN precision if it is never decided."""
        true_positives = self.weights[self.decided & self.actual].sum()
        flagged = self.weights[self.decided].sum()
        return (
            (flagged - true_positives) / self.weights[~self.actual].sum(),
            true_positives / self.weights[self.actual].sum(),
            true_positives / flagged if flagged else np.nan,
        )

    def at_each_threshold(self) -> tuple[Doubles, Doubles, Doubles]:
        """The same three at each distinct score, from the highest down."""
        _, true_positives, false_positives = positives_by_threshold(self.scores, self.actual, self.weights)
        precision = true_positives / (true_positives + false_positives)
        return false_positives / false_positives[-1], true_positives / true_positives[-1], precision

    def calibration(self) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """For each bin of scores: their mean, the share of the class, and Wilson's interval for that share."""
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
        share, n_effective = cases / total, total**2 / squares
        bins = np.unique(bins, return_inverse=True)[1]
        if self.is_censored:
            # Early events weigh less than rows that are followed to the end, which Kish's number overlooks. This one
            # gives the sandwich variance.
            of_events, of_others = (self._typical_weights(bins, side) for side in (self.actual, ~self.actual))
            n_effective = total / ((1 - share) * of_events + share * of_others)
        if self.units is not None:
            n_effective /= self._design_effects(bins, share, squares)
        return scores / total, share, *wilson(np.clip(share, 0, 1), n_effective, Z)

    def _typical_weights(self, bins: Indices, is_counted: Flags) -> Doubles:
        """(n_bins,) those of the counted rows. A bin without any has that of all bins."""
        totals, squares = (np.bincount(bins, is_counted * self.weights**power) for power in (1, 2))
        return np.divide(
            squares, totals, out=np.full(len(totals), squares.sum() / totals.sum()), where=totals > 0
        )

    def _correlation(self, bins: Indices, shares: Doubles) -> tuple[float, Doubles]:
        """The intraclass correlation within a unit and bin, and each bin's sum of squared unit weights."""
        assert self.units is not None
        pairs, pair_of_row = np.unique(self.units.astype(np.int64) * len(shares) + bins, return_inverse=True)
        squares = np.bincount(pairs % len(shares), np.bincount(pair_of_row, self.weights) ** 2).astype(
            np.float64
        )
        residuals, variances = self.weights * (self.actual - shares[bins]), shares * (1 - shares)
        # Residuals about a share that so few units gave are too small, as in Bessel's correction.
        n_units = np.maximum(np.bincount(bins, self.weights) ** 2 / squares, FEWEST_UNITS)
        bessel = (n_units / (n_units - 1))[pairs % len(shares)]
        products = bessel @ np.bincount(pair_of_row, residuals) ** 2 - residuals @ residuals
        if_identical = variances @ (squares - np.bincount(bins, self.weights**2))
        if if_identical <= 1e-9 * squares.sum():
            return 1.0, squares
        return float(np.clip(products / if_identical, 0, 1)), squares

    def _design_effect(self) -> float:
        one_bin = np.zeros(len(self.scores), np.intp)
        correlation, [squares] = self._correlation(one_bin, np.array([self.prevalence]))
        return 1 + correlation * (squares / (self.weights @ self.weights) - 1)

    def _design_effects(self, bins: Indices, shares: Doubles, of_rows: Doubles) -> Doubles:
        """How many times each bin's variance exceeds that of independent rows, with Student's allowance for few units.

        One correlation serves all bins, as a bin with no case, or few, could not show its own.
        """
        correlation, of_units = self._correlation(bins, shares)
        n_units = np.maximum(np.bincount(bins, self.weights) ** 2 / of_units, FEWEST_UNITS)
        effects = 1 + correlation * (of_units / of_rows - 1)
        # Only the part of the variance that the units add rests on their number.
        return 1 + (effects - 1) * (t_quantile(n_units) / Z) ** 2


def shown_rows(n_rows: int, most: int) -> Indices:
    """All the rows, or always the same random few."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False)


def fewer_points(x: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
    kept = spaced_points(x, y, _MOST_POINTS)
    return x[kept], y[kept]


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
