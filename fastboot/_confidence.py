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

# Fisher's series for Student's quantile in powers of 1 / degrees of freedom (Abramowitz and Stegun, 26.7.5). From so
# many it is right to nine decimals, which spares a command the tenth of a second that importing SciPy takes.
_MANY_DEGREES, _NORMAL = 100, NormalDist().inv_cdf(TAILS[1])
_SERIES = [
    _NORMAL * np.polyval(in_squares, _NORMAL**2) / divisor
    for in_squares, divisor in (
        ([79, 776, 1482, -1920, -945], 92160),
        ([3, 19, 17, -15], 384),
        ([5, 16, 3], 96),
        ([1, 1], 4),
        ([1], 1),
    )
]


def t_quantile(n_units: ArrayLike) -> Any:
    """Student's counterpart of `Z`, for a mean of so many independent rows or groups: a number or an array."""
    freedom = np.maximum(np.subtract(n_units, 1), 1)
    by_series = np.polyval(_SERIES, 1 / freedom)
    if not (are_few := freedom < _MANY_DEGREES).any():
        return by_series
    from scipy.special import stdtrit

    return np.where(are_few, stdtrit(freedom, TAILS[1]), by_series)[()]
