"""How far the columns and the score have moved since training, by the population stability index."""

from typing import NamedTuple

import numpy as np

from fastboot._data import ColumnSummary, Doubles

# The customary marks of credit scoring.
MODERATE_DRIFT, STRONG_DRIFT = 0.1, 0.25
# An empty bin would make the index infinite, so each holds at least this share, and half a row.
_LEAST_SHARE = 1e-4
_NOISE_LEVEL = 0.99


class Drift(NamedTuple):
    """`noise` is the index that so few rows stay below 99 times in 100, if nothing has moved.

    `missing` is the share of missing cells, then and now. `outside` is the share of rows beyond the range of
    training, or with a level that it lacked.
    """

    psi: float
    noise: float
    missing: tuple[float, float]
    outside: float

    @property
    def is_clear(self) -> bool:
        return self.psi > max(MODERATE_DRIFT, self.noise)


def drift_of(
    summary: ColumnSummary, values: Doubles, weights: Doubles, n_observations: float, *, levels: bool
) -> Drift:
    """`values` (n_rows,) are coded as in `Features`. Missing cells are a bin, and so are the values never seen.

    `n_observations` is as many independent rows as would tell as much.
    """
    from scipy.special import chdtri

    absent, n_bins, shares = np.isnan(values), len(summary.shares), weights / weights.sum()
    if levels:
        outside = values < 0
        bins = np.where(outside | absent, n_bins, values).astype(np.intp)
    else:
        low, high = summary.span or (np.inf, -np.inf)
        outside = (values < low) | (values > high)
        # The outer bins are open, but a column that held one value has no order to place others in.
        bins = np.where(outside & (n_bins < 2), n_bins, np.searchsorted(summary.edges, values))
    now = np.bincount(np.where(absent, n_bins + 1, bins), shares, n_bins + 2)
    then = np.array([*summary.shares, 0, summary.missing])
    freedom = max(int(np.count_nonzero(now + then)) - 1, 1)
    after, before = np.maximum([now, then], max(_LEAST_SHARE, 0.5 / max(len(values), 2 * n_bins)))
    return Drift(
        float((after - before) @ np.log(after / before)),
        float(chdtri(freedom, 1 - _NOISE_LEVEL)) / n_observations,
        (summary.missing, float(now[-1])),
        float(shares[outside].sum()),
    )
