"""The Kullback-Leibler divergence between two Bernoulli distributions."""

import numpy as np

from fastboot._arrays import Doubles


def divergence(share: Doubles | float, other: Doubles | float) -> Doubles:
    """Times the number of trials, it bounds minus the log of a binomial's tail (Chernoff)."""
    p, q = (np.maximum(np.array([rate, 1 - rate]), 1e-300) for rate in (share, other))
    return np.sum(p * np.log(p / q), axis=0)
