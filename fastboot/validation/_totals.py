"""Observed and expected totals of counts or amounts in bins of rows, with an interval for each observed one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._inference import ALPHA, FEWEST_UNITS, ScoredSample, Z, t_quantile
from fastboot.measures import RatePredictions


class BinTotals(NamedTuple):
    """Each is (n_bins,), and all but `n_rows` are weighted. `dispersion` is a total's variance over its mean."""

    n_rows: Indices
    exposure: Doubles
    observed: Doubles
    expected: Doubles
    dispersion: Doubles

    @property
    def interval(self) -> tuple[Doubles, Doubles]:
        """Garwood's exact interval for a Poisson count, of the total in units of its dispersion.

        Unlike a normal one it is skewed as the totals are, and has an upper end where nothing was observed.
        """
        from scipy.special import gammaincinv

        counts = self.observed / self.dispersion
        low = np.where(counts > 0, gammaincinv(np.maximum(counts, 1e-9), ALPHA / 2), 0)
        return self.dispersion * low, self.dispersion * gammaincinv(counts + 1, 1 - ALPHA / 2)


def quotient(top: Doubles, bottom: Doubles, default: float = np.nan) -> Doubles:
    return np.divide(top, bottom, out=np.full(len(top), float(default)), where=bottom > 0)


def rate_predictions(sample: ScoredSample, model: int = 0) -> RatePredictions:
    predictions = sample.by_model[model]
    assert isinstance(predictions, RatePredictions)
    return predictions


class RowTotals:
    """Each row's weighted exposure and totals, and how much they scatter.

    A bin's variance is the greater of two. The sandwich estimate from its own rows assumes nothing, but is too small
    in a bin that happens to lack large claims. The other is that of the variance function, with the dispersion and
    the correlation within groups of all rows.
    """

    def __init__(self, sample: ScoredSample) -> None:
        predictions, weights = rate_predictions(sample), sample.weights
        self.exposure, self.observed = weights * predictions.exposure, weights * predictions.y
        self.expected, self._groups = weights * predictions.scores[0], sample.groups
        self.overall_ratio = float(self.observed.sum() / (self.expected.sum() or 1))
        residuals = self.observed - self.overall_ratio * self.expected
        spreads = weights * np.maximum(predictions.scores[0], 0) ** (predictions.power / 2)
        squares = residuals @ residuals
        self._spreads, self._correlation = spreads * np.sqrt(squares / (spreads @ spreads or 1)), 0.0
        if self._groups is not None:
            found, if_identical = (
                np.square(np.bincount(self._groups, values)).sum() - squares
                for values in (residuals, self._spreads)
            )
            if if_identical > 1e-9 * squares:
                self._correlation = float(np.clip(found / if_identical, 0, 1))
        # Where nothing at all was observed, there is no scatter to go by but a Poisson count's.
        self._usual = float(squares / self.observed.sum() if squares else weights.mean())

    def by_bin(self, bins: Indices) -> BinTotals:
        """`bins` (n_rows,) are numbered from 0 without gaps."""
        exposure, observed, expected = (
            np.bincount(bins, values).astype(np.float64)
            for values in (self.exposure, self.observed, self.expected)
        )
        # A cell holds one group's rows in one bin.
        cells, bin_of_cell = None, bins
        if self._groups is not None:
            pairs, cells = np.unique(
                self._groups.astype(np.int64) * len(exposure) + bins, return_inverse=True
            )
            bin_of_cell = pairs % len(exposure)

        def squares(values: Doubles) -> Doubles:
            of_cells = values if cells is None else np.bincount(cells, values)
            return np.bincount(bin_of_cell, of_cells**2).astype(np.float64)

        n_units = np.maximum(np.bincount(bin_of_cell), FEWEST_UNITS)
        sandwich = squares(self.observed - quotient(observed, expected, 0)[bins] * self.expected)
        sandwich *= n_units / (n_units - 1) * (t_quantile(n_units) / Z) ** 2
        pooled = self._correlation * squares(self._spreads)
        pooled += (1 - self._correlation) * np.bincount(bins, self._spreads**2)
        dispersion = np.maximum(
            quotient(sandwich, observed, 0), quotient(pooled, self.overall_ratio * expected, 0)
        )
        dispersion[dispersion <= 0] = self._usual
        return BinTotals(np.bincount(bins), exposure, observed, expected, dispersion)
