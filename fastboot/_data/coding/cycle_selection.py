"""Drop the cycles of a date that the target does not follow. On a short table their many levels only add noise."""

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.transform import column_means
from fastboot._outcomes import Outcome

# With so many rows to a level a cycle costs little, and may matter only together with another column.
_ROWS_TO_SPARE = 3_000
# The normal quantile of a test at 1%. So strict a choice, though made on all rows, hardly biases a held-out score.
_Z = 2.326
_MOST_ADJUSTED_FOR = 100


def without_unrelated_cycles(
    coding: Coding, values: Doubles, targets: Array, outcome: Outcome, weights: Doubles
) -> tuple[Coding, Doubles]:
    """Return the coding and the `values` of its training rows, without those cycles.

    A cycle stays if its levels differ in the residuals of a regression of the target on the other columns.
    """
    codes, n_rows = coding.columns, len(values)
    cycles = [index for index, code in enumerate(codes) if code.is_cycle]
    unrelated = [index for index in cycles if n_rows < _ROWS_TO_SPARE * len(codes[index].levels or ())]
    if not unrelated:
        return coding, values
    # The columns with the fewest inputs are adjusted for first.
    others = sorted(set(range(len(codes))) - set(unrelated), key=lambda at: (codes[at].n_inputs, at))
    n_inputs = np.cumsum([codes[index].n_inputs for index in others])
    others = others[: n_inputs.searchsorted(min(n_rows // 5, _MOST_ADJUSTED_FOR), "right")]
    inputs, responses = coding.select(others).expand(values[:, others]), _responses(targets, outcome)
    while unrelated:
        residuals = _residuals(inputs, responses, weights)
        if not (found := [at for at in unrelated if _levels_differ(values[:, at], residuals, weights)]):
            break
        # A strong cycle may hide a weaker one, so it joins the inputs and the rest are tested again.
        inputs = np.hstack([inputs, *(values[:, [at]] == np.unique(values[:, at]) for at in found)])
        unrelated = [index for index in unrelated if index not in found]
    kept = [index for index in range(len(codes)) if index not in unrelated]
    return coding.select(kept), np.ascontiguousarray(values[:, kept])


def _responses(targets: Array, outcome: Outcome) -> Doubles:
    """(n_rows, n) indicators of the classes, or the quantity, winsorised so that no outlier drowns a cycle."""
    if outcome.is_categorical:
        return (targets[:, None] == np.arange(1, len(outcome.classes))).astype(np.float64)
    low, high = np.quantile(targets, [0.01, 0.99])
    clipped = targets.clip(2 * low - high, 2 * high - low) if low < high else targets
    return (clipped - clipped.mean())[:, None] / (np.ptp(clipped) or 1.0)


def _residuals(others: Doubles, responses: Doubles, weights: Doubles) -> Doubles:
    """Of weighted least squares, made uncorrelated and of unit variance."""
    centered = np.where(np.isnan(others), 0, others - column_means(others))
    spans = np.abs(centered).max(axis=0, initial=0)
    design = np.column_stack([np.ones(len(others)), centered[:, spans > 0] / spans[spans > 0]])
    roots = np.sqrt(weights)[:, None]
    residuals = responses - design @ np.linalg.lstsq(design * roots, responses * roots, rcond=None)[0]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    varies = variances > 1e-20
    return residuals @ (axes[:, varies] / np.sqrt(variances[varies]))


def _levels_differ(cells: Doubles, residuals: Doubles, weights: Doubles) -> bool:
    """A score test, held against Wilson and Hilferty's quantile of chi-squared."""
    levels, scores = np.nan_to_num(cells + 1).astype(np.intp), residuals * weights[:, None]
    shares = np.bincount(levels, weights**2) / (weights @ weights)
    variances = np.outer(shares, (scores**2).sum(axis=0))
    sums = np.zeros(variances.shape)
    np.add.at(sums, levels, scores)
    statistic = (sums**2 / variances.clip(1e-300)).sum()
    if (df := (np.count_nonzero(shares) - 1) * scores.shape[1]) < 1:
        return False
    return bool(statistic > df * (1 - 2 / (9 * df) + _Z * (2 / (9 * df)) ** 0.5) ** 3)
