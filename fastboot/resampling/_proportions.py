"""The scheme that draws to a given class mix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from fastboot._arrays import MAX_ROWS, VectorLike
from fastboot._checks import flag, plain, whole_number
from fastboot._data import Rows
from fastboot._outcomes import CLASSIFICATION, Proportions, class_shares, read_targets, whole_counts
from fastboot.exceptions import InputError
from fastboot.resampling._draws import Draws
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import Scheme
from fastboot.resampling._units import refuse_groups


@dataclass(frozen=True)
class ClassProportions(Scheme):
    """Draw an exact number of rows from each class, and hold out those never drawn.

    It draws to a class mix directly, as Dupret and Koda (2000, section 3.3) do. Use it only when the table is the whole
    population: on a sample, a high share leaves no row of a rare class to test on, so use `Bootstrap` with
    ``Learner(proportions=...)`` there. It draws single rows, and so refuses `groups`.

    Parameters
    ----------
    proportions : dict or list of float
        ``{label: share}``, where the classes left out divide the rest in the ratio of their counts; or a share for each
        class, in sorted order, that sum to 1.
    size : int, optional
        The number of draws in each resample. By default it is the number of rows.
    replace : bool, default True
        Whether a row can be drawn again. If not, asking for more rows of a class than it has is an error.
    n_resamples : int, default 200
        The number of resamples.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    >>> from fastboot.resampling import ClassProportions
    >>> y = ["bad"] * 10 + ["good"] * 90
    >>> ClassProportions({"bad": 0.4}, size=50).class_counts(y)
    {'bad': 20, 'good': 30}

    Score the fits on a population that is known in full:

    >>> import fastboot as fb
    >>> patterns, labels = fb.experiments.symmetry_table()
    >>> scheme = ClassProportions([0.8, 0.2], n_resamples=50)
    >>> learner = fb.Learner(fb.Network(hidden=(6,), decay=0), decision="uncorrected")
    >>> result = fb.assess(patterns, labels, learner, "error", resampling=scheme, population=(patterns, labels))
    >>> result["error"].method
    'population'
    """

    proportions: Proportions
    size: int | None = None
    replace: bool = True
    n_resamples: int = 200

    def __post_init__(self) -> None:
        if self.size is not None:
            whole_number("size", self.size, 1, MAX_ROWS)
        flag("replace", self.replace)
        whole_number("n_resamples", self.n_resamples, 1)

    def class_counts(self, y: VectorLike) -> dict[Any, int]:
        """Return the number of rows that each resample draws from each class.

        Parameters
        ----------
        y : array of shape (n_rows,)
            Each row's class label.

        Returns
        -------
        dict
            ``{label: draws}``. Each is the class's share of `size`, rounded so that they add up to it.
        """
        rows = Rows(*read_targets(y, task=CLASSIFICATION))
        return dict(zip(rows.outcome.classes.tolist(), self._draws(rows), strict=True))

    def _draws(self, rows: Rows) -> list[int]:
        shares = class_shares("proportions", self.proportions, rows.outcome.classes, rows.class_counts)
        draws: list[int] = whole_counts(shares, int(self.size or rows.n_rows)).tolist()
        for label, wanted, n_rows in zip(rows.outcome.classes, draws, rows.class_counts, strict=True):
            if wanted > n_rows and not self.replace:
                raise InputError(
                    f"proportions and size ask for {wanted} rows of class {plain(label)!r}, which has {n_rows}; "
                    "lower them, or give replace=True"
                )
        return draws

    def _plan(self, rows: Rows, seed: int) -> Plan:
        rows.outcome.require_decision("ClassProportions")
        refuse_groups(rows, "ClassProportions", instead="Bootstrap with Learner(proportions=...)")
        draws, replace = self._draws(rows), bool(self.replace)
        return Draws.of(rows.targets, draws, self.n_resamples, replace=replace, seed=seed, changes_mix=True)
