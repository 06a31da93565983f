"""How the columns of a table go together, in a few numbers for each column and none for any row."""

import numpy as np

from fastboot._arrays import Doubles

_N_FACTORS, _N_ROWS, _N_PASSES = 8, 1000, 4
# So few that the order of a sum, which BLAS takes from its threads, does not show.
_DECIMALS = 2


def factor_loadings(values: Doubles, shares: Doubles) -> list[tuple[float, ...]]:
    """Each column's loadings on a few factors, whose products come near the columns' rank correlations.

    `shares` (n_rows,) sum to 1. A missing cell ranks last. The factors are probabilistic principal components (Tipping
    and Bishop 1999), which unlike plain ones make up no correlation between independent columns.
    """
    ranks = _standard_ranks(values, shares)
    n_factors = min(_N_FACTORS, *ranks.shape)
    axes = np.linalg.qr(ranks[:: len(ranks) // n_factors][:n_factors].T)[0]
    for _ in range(_N_PASSES if n_factors < ranks.shape[1] else 0):
        axes = np.linalg.qr(ranks.T @ (ranks @ axes))[0]
    scores = ranks @ axes
    variances, rotation = np.linalg.eigh(scores.T @ scores)
    n_varying = int(ranks.any(axis=0).sum())
    noise = max(n_varying - variances.sum(), 0) / max(n_varying - n_factors, 1)
    loadings = (axes @ rotation) * np.sqrt(np.maximum(variances - noise, 0))
    return [tuple(row) for row in (loadings.round(_DECIMALS) + 0.0).tolist()]


def _standard_ranks(values: Doubles, shares: Doubles) -> Doubles:
    """Of rows spaced evenly by their weight. Each column has a mean of 0, and a length of 1 unless constant."""
    n_rows = min(_N_ROWS, len(values) if np.ptp(shares) == 0 else 4 * len(values))
    passed = np.cumsum(shares)
    columns = values[passed.searchsorted((np.arange(n_rows) + 0.5) / n_rows * passed[-1])].T
    columns = np.where(np.isnan(columns), np.inf, columns)
    ranks = np.empty(columns.shape)
    for column_ranks, cells in zip(ranks, columns, strict=True):
        order = cells.argsort()
        rising = cells[order]
        column_ranks[order] = rising.searchsorted(rising) + rising.searchsorted(rising, side="right") - n_rows
    return ranks.T / np.maximum(np.sqrt((ranks**2).sum(axis=1)), 1)
