"""The bootstrap, of rows or of whole groups."""

from dataclasses import dataclass

import numpy as np

from fastboot._checks import flag, whole_number
from fastboot._data import Rows
from fastboot.resampling._draws import Draws
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import Scheme
from fastboot.resampling._units import unit_strata


@dataclass(frozen=True)
class Bootstrap(Scheme):
    """The bootstrap: draw as many rows as there are, with replacement, and hold out those never drawn.

    A resample holds about 63% of the distinct rows. Given `groups`, whole groups are drawn.

    Parameters
    ----------
    n_resamples : int, default 200
        The number of resamples.
    stratify : bool, default False
        Give each class, or each quartile of a quantity, exactly as many draws as it has rows or groups. A group counts
        towards the rarest class that it holds.

    Examples
    --------
    >>> from fastboot.resampling import Bootstrap
    >>> y = ["bad"] * 5 + ["good"] * 15
    >>> drawn = Bootstrap(3, stratify=True).indices(y)
    >>> drawn.shape
    (3, 20)
    >>> (drawn < 5).sum(axis=1)
    array([5, 5, 5])
    """

    n_resamples: int = 200
    stratify: bool = False

    def __post_init__(self) -> None:
        whole_number("n_resamples", self.n_resamples, 1)
        flag("stratify", self.stratify)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        strata = unit_strata(rows, self.stratify)
        sizes = np.bincount(strata)
        return Draws.of(strata, sizes, self.n_resamples, replace=True, seed=seed, groups=rows.groups)
