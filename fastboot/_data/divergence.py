"""The Kullback-Leibler divergence between two Bernoulli distributions."""

import numpy as np

from fastboot._arrays import Doubles


def divergence(share: Doubles | float, other: Doubles | float) -> Doubles:
    """Times the number of trials, it bounds minus the log of a binomial's tail (Chernoff)."""
    p, q = (np.maximum(np.array([rate, 1 - rate]), 1e-300) for rate in (share, other))
    return np.sum(p * np.log(p / q), axis=0)


def deviance_between(
    then: Doubles | float, n_then: Doubles | float, now: Doubles | float, n_now: float
) -> Doubles:
    """The likelihood-ratio statistic of two shares, of so many rows. If they agree it is chi-square on one degree."""
    pooled = (then * n_then + now * n_now) / (n_then + n_now)
    return 2 * (n_then * divergence(then, pooled) + n_now * divergence(now, pooled))
