"""The confidence level of every interval, and the quantiles that follow from it."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LEVEL = 0.95
# The significance level of the test that matches an interval. It is rounded, as 1 - 0.95 is not 0.05 in binary.
ALPHA = round(1 - LEVEL, 12)
# The probabilities at which a two-sided interval ends.
TAILS = ALPHA / 2, 1 - ALPHA / 2
# The normal quantile at the upper end, to the six decimals of a table.
Z = round(NormalDist().inv_cdf(TAILS[1]), 6)

LEVEL_TEXT = f"{100 * LEVEL:g}%"
INTERVAL_LABEL = f"{LEVEL_TEXT} interval"

# A spread cannot be estimated from fewer independent rows or groups.
FEWEST_UNITS = 3


def t_quantile(n_units: ArrayLike) -> Any:
    """Student's counterpart of `Z`, for a mean of so many independent rows or groups: a number or an array."""
    from scipy.special import stdtrit

    return stdtrit(np.maximum(np.subtract(n_units, 1), 1), TAILS[1])
