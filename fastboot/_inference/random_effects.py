"""Random-effects meta-analysis of independent estimates, with a prediction interval for one more.

The variance between them is by restricted maximum likelihood (REML), and the mean's interval is Hartung and Knapp's.
"""

import math
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._inference.level import t_quantile
from fastboot._text import Interval

_GRID_SIZE = 60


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


def _reml(estimates: Doubles, variances: Doubles) -> float:
    """Tau squared. The likelihood may have two peaks, so a grid finds the higher first."""
    from scipy.optimize import minimize_scalar

    def deviance(tau: float) -> float:
        weights = 1 / (variances + tau**2)
        residuals = estimates - np.average(estimates, weights=weights)
        return float(np.log(weights.sum()) - np.log(weights).sum() + weights @ residuals**2)

    least = math.sqrt(variances.min()) / 100
    grid = np.append(0, np.geomspace(least, 2 * max(np.ptp(estimates), least), _GRID_SIZE))
    if not (best := int(np.argmin([*map(deviance, grid)]))):
        return 0.0
    bounds = grid[best - 1], grid[min(best + 1, _GRID_SIZE)]
    return float(minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-9 * bounds[1]}).x ** 2)


def random_effects(estimates: Doubles, variances: Doubles) -> RandomEffects:
    """Pool two or more `estimates`, whose sampling `variances` are above 0."""
    n, between = len(estimates), _reml(estimates, variances)
    weights, precisions = 1 / (variances + between), 1 / variances
    mean = float(np.average(estimates, weights=weights))
    # Estimates that agree by chance must not make the interval narrower than their own variances allow.
    variance = max(weights @ (estimates - mean) ** 2 / (n - 1), 1) / weights.sum()
    typical = (n - 1) / (precisions.sum() - precisions @ precisions / precisions.sum())

    def around(margin: float) -> Interval:
        return mean - float(margin), mean + float(margin)

    return RandomEffects(
        mean,
        around(t_quantile(n) * math.sqrt(variance)),
        # On n - 2 degrees of freedom, as tau is estimated too.
        around(t_quantile(n - 1) * math.sqrt(between + variance)) if n > 2 else None,
        math.sqrt(between),
        float(between / (between + typical)),
        weights / weights.sum(),
    )
