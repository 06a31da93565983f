"""How far one share lies from another."""

import numpy as np

from fastboot._arrays import Doubles


def divergence(share: Doubles | float, other: Doubles | float) -> Doubles:
    """Kullback and Leibler's. Times the trials, it bounds minus the log of a binomial's tail (Chernoff)."""
    sides, others = (np.maximum(np.array([one, 1 - one]), 1e-300) for one in (share, other))
    return np.sum(sides * np.log(sides / others), axis=0)
