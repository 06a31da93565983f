"""How well predicted rates rank counts or amounts: the ordered Lorenz curve, lift, and double lift."""

from __future__ import annotations

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._inference import ScoredSample
from fastboot.validation._bins import quantile_bins
from fastboot.validation._totals import BinTotals, RowTotals, quotient, rate_predictions

_N_STEPS, _N_BINS = 200, 10


def lorenz_table(sample: ScoredSample) -> dict[str, Array] | None:
    """The share of the total in each lowest-rated share of exposure, for each model. None if the total is 0."""
    rows = RowTotals(sample)
    if not rows.observed.any():
        return None
    table = {"exposure": np.linspace(0, 1, _N_STEPS + 1)}
    for model, name in enumerate(["model", "against"][: len(sample.by_model)]):
        # Rows of one rate are in no order, so the curve runs straight across them.
        ranks = np.unique(rate_predictions(sample, model).rates[0], return_inverse=True)[1]
        exposure, observed = (
            np.append(0, np.bincount(ranks, values).cumsum()) for values in (rows.exposure, rows.observed)
        )
        table[name] = np.interp(table["exposure"], exposure / exposure[-1], observed / observed[-1])
    return table


def _rates(totals: BinTotals) -> dict[str, Array]:
    low, high = totals.interval
    rates = {"observed": totals.observed, "low": low, "high": high, "model": totals.expected}
    sizes = {"bin": np.arange(1, len(low) + 1), "n_rows": totals.n_rows, "exposure": totals.exposure}
    return sizes | {name: quotient(values, totals.exposure) for name, values in rates.items()}


def lift_table(sample: ScoredSample) -> dict[str, Array]:
    """The observed and predicted rates in each tenth of exposure, by rising predicted rate."""
    rows = RowTotals(sample)
    return _rates(rows.by_bin(quantile_bins(rate_predictions(sample).rates[0], rows.exposure, _N_BINS)))


def double_lift_table(sample: ScoredSample) -> dict[str, Array] | None:
    """The same by the rising ratio of the model's rate to the comparator's. None without a comparator."""
    if len(sample.by_model) < 2:
        return None
    rows, ours, theirs = RowTotals(sample), rate_predictions(sample), rate_predictions(sample, 1)
    # In single precision, so that rounding cannot order rows whose ratios are equal.
    with np.errstate(over="ignore"):
        ratios: Doubles = (
            quotient(ours.rates[0], theirs.rates[0], np.inf).astype(np.float32).astype(np.float64)
        )
    bins = quantile_bins(ratios, rows.exposure, _N_BINS)
    table = _rates(rows.by_bin(bins))
    return table | {"against": np.bincount(bins, sample.weights * theirs.scores[0]) / table["exposure"]}
