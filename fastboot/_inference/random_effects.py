"""Random-effects meta-analysis of independent estimates, with a prediction interval for one more.

The variance between them is by restricted maximum likelihood (REML), and the mean's interval is Hartung and Knapp's.
"""

import math
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._confidence import TAILS, t_quantile
from fastboot._text import Interval

_GRID_SIZE = 400


class RandomEffects(NamedTuple):
    """`tau` is the standard deviation of the true values, and `weights` (n,) are the estimates' shares in the `mean`.

    With two estimates there is no `prediction_interval`.
    """

    mean: float
    interval: Interval
    prediction_interval: Interval | None
    tau: float
    i_squared: float
    weights: Doubles


class _Profile(NamedTuple):
    """At each of some values of tau: the pooled mean, its variance, and the restricted deviance."""

    taus: Doubles
    means: Doubles
    variances: Doubles
    deviances: Doubles

    @classmethod
    def at(cls, taus: Doubles, estimates: Doubles, variances: Doubles) -> "_Profile":
        weights = 1 / (variances + taus[:, None] ** 2)
        totals = weights.sum(axis=1)
        means = weights @ estimates / totals
        misfits = weights * (estimates - means[:, None]) ** 2 - np.log(weights)
        return cls(taus, means, 1 / totals, np.log(totals) + misfits.sum(axis=1))


def _reml(grid: _Profile, estimates: Doubles, variances: Doubles) -> float:
    """Tau squared. The likelihood may have two peaks, so the `grid` finds the higher first."""
    from scipy.optimize import minimize_scalar

    def deviance(tau: float) -> float:
        return float(_Profile.at(np.array([tau]), estimates, variances).deviances[0])

    if not (best := int(grid.deviances.argmin())):
        return 0.0
    bounds = grid.taus[best - 1], grid.taus[min(best + 1, _GRID_SIZE - 1)]
    return float(minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-9 * bounds[1]}).x ** 2)


def _posterior_prediction(grid: _Profile, variances: Doubles) -> Interval:
    """The interval of a new true value, averaged over tau under Jeffreys's prior. The `grid` is even in log tau."""
    from scipy.optimize import brentq
    from scipy.special import ndtr

    prior = grid.taus * np.linalg.norm(1 / (variances + grid.taus[:, None] ** 2), axis=1)
    posterior = grid.taus * prior * np.exp((grid.deviances.min() - grid.deviances) / 2)
    spreads = np.sqrt(grid.taus**2 + grid.variances)

    def past(value: float, share: float) -> float:
        return float(np.average(ndtr((value - grid.means) / spreads), weights=posterior) - share)

    bounds = (grid.means - 3 * spreads).min(), (grid.means + 3 * spreads).max()
    low, high = (brentq(past, *bounds, args=(share,), xtol=1e-6 * spreads[0]) for share in TAILS)
    return low, high


def random_effects(estimates: Doubles, variances: Doubles) -> RandomEffects:
    """Pool two or more `estimates`, whose sampling `variances` are above 0."""
    least, most = math.sqrt(variances.min()), max(np.ptp(estimates), math.sqrt(variances.max()))
    grid = _Profile.at(np.geomspace(least / 100, 30 * most, _GRID_SIZE), estimates, variances)
    n, between = len(estimates), _reml(grid, estimates, variances)
    weights, precisions = 1 / (variances + between), 1 / variances
    mean = float(np.average(estimates, weights=weights))
    # Estimates that agree by chance must not make the interval narrower than their own variances allow.
    variance = max(weights @ (estimates - mean) ** 2 / (n - 1), 1) / weights.sum()
    typical = (n - 1) / (precisions.sum() - precisions @ precisions / precisions.sum())

    margin, new = float(t_quantile(n)) * math.sqrt(variance), None
    if n > 2:
        # Higgins's interval, on n - 2 degrees of freedom, is far too narrow where tau came out near 0 by chance.
        reach = float(t_quantile(n - 1)) * math.sqrt(between + variance)
        low, high = _posterior_prediction(grid, variances)
        new = min(mean - reach, low), max(mean + reach, high)
    tau, i_squared = math.sqrt(between), float(between / (between + typical))
    return RandomEffects(mean, (mean - margin, mean + margin), new, tau, i_squared, weights / weights.sum())
