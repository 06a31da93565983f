"""Schemes that spend a budget of distinct rows as the theory of Dupret & Koda (2000) advises."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_ROWS, Indices
from fastboot._checks import listing, whole_number
from fastboot._data import Rows
from fastboot._faults import warn
from fastboot._outcomes import Costs, Proportions
from fastboot.exceptions import DataWarning, InputError
from fastboot.resampling._draws import Draws
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import Scheme
from fastboot.resampling._units import refuse_groups
from fastboot.theory import best_mix, read_problem, read_size, taken_below


@dataclass(frozen=True)
class ClassBudget(Scheme):
    """Draw a fixed number of distinct rows, in the class mix that is optimal for that number.

    The mix is that of `fastboot.optimal_proportions`, the rule of Dupret and Koda (2000, section 4.4.2). The rows not
    drawn are held out. Their mix is not the natural one, and a class that runs out has no rows among them, so this
    scheme suits a population that is known in full. On a sample, use `Bootstrap` with ``Learner(proportions=...)``. It
    draws single rows, and so refuses `groups`.

    Parameters
    ----------
    size : int
        The budget: the number of distinct rows in each resample.
    costs : dict or array of shape (n_classes, n_classes), optional
        ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
        rows, in sorted order. Mistakes that a dict leaves out cost 1. These set the mix; the `costs` of the function
        that trains do not.
    prevalence : dict, optional
        ``{label: share}`` where the model will be used, if that differs from these rows.
    n_resamples : int, default 200
        The number of resamples.

    Notes
    -----
    When the scheme is used, a `DataWarning` says if the optimal mix has no row of some class. If the optimum of a
    problem in many classes cannot be proved, it raises `ValueError`; pass the mix that `fastboot.optimal_proportions`
    finds to `ClassProportions` with ``replace=False`` instead.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    >>> from fastboot.resampling import ClassBudget
    >>> y = ["bad"] * 20 + ["good"] * 80
    >>> ClassBudget(40, costs={"bad": 5}, n_resamples=3).indices(y).shape
    (3, 40)
    """

    size: int
    costs: Costs = None
    prevalence: Proportions | None = None
    n_resamples: int = 200

    def __post_init__(self) -> None:
        whole_number("size", self.size, 1, MAX_ROWS)
        whole_number("n_resamples", self.n_resamples, 1)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        decision = rows.outcome.require_decision("ClassBudget")
        refuse_groups(rows, "ClassBudget")
        counts = decision.by_label(rows.class_counts)
        best = best_mix(read_problem(counts, self.size, self.costs, self.prevalence, None))
        if not best.proved:
            # A search that stops at a time limit could give two machines different rows for one seed.
            raise InputError(
                f"costs give a problem in {len(counts)} classes whose optimum could not be proved; pass the "
                "mix that optimal_proportions finds to ClassProportions(..., replace=False)"
            )
        if not best.counts.all():
            warn(
                f"the optimal mix of {self.size} rows has none of class "
                f"{listing(decision.classes[best.counts == 0])}; raise size, or that class's cost",
                DataWarning,
            )
        return Draws.of(
            rows.targets, best.counts, self.n_resamples, replace=False, seed=seed, changes_mix=True
        )


def _target_strata(targets: NDArray[np.generic], size: int) -> tuple[Indices, NDArray[np.int64]]:
    """Return each row's stratum and each stratum's draws. Equal targets always share a stratum."""
    _, ranks, ties = np.unique(targets, return_inverse=True, return_counts=True)
    # With an odd number of rows the rule asks for quarters; in halves, every second row ends on a whole draw.
    halves = np.floor(2 * taken_below(np.cumsum(ties), len(targets), size)).astype(np.int64)
    rates = np.diff(halves, prepend=0) / ties
    # A stratum ends as soon as its draws are whole, or where the rate changes, which may round by half a row.
    ends = (halves % 2 == 0) | (np.diff(rates, append=0) != 0)
    return (np.cumsum(ends) - ends)[ranks], np.diff(halves[ends] // 2, prepend=0)


@dataclass(frozen=True)
class TargetBudget(Scheme):
    """Draw a fixed number of distinct rows, spread over the range of a numeric target.

    The spread is that of `fastboot.theory.regression_allocation`, after Dupret and Koda (2000, section 5.1). In the
    centre of the range, one of each two neighbouring rows is drawn. A budget of over half the rows keeps both tails
    whole, so no extreme target is held out. **A budget of under half drops both tails**, so no extreme target is
    trained on. Either way the held-out rows are no fair sample of new ones, so this scheme suits a population that is
    known in full. It draws single rows, and so refuses `groups`.

    Parameters
    ----------
    size : int
        The budget: the number of distinct rows in each resample.
    n_resamples : int, default 200
        The number of resamples.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    With a budget of 60 rows in 100, every resample holds the lowest target and the highest:

    >>> import numpy as np
    >>> from fastboot.resampling import TargetBudget
    >>> drawn = TargetBudget(60, n_resamples=3).indices(np.linspace(0, 1, 100))
    >>> drawn.shape, drawn.min(axis=1).tolist(), drawn.max(axis=1).tolist()
    ((3, 60), [0, 0, 0], [99, 99, 99])
    """

    size: int
    n_resamples: int = 200

    def __post_init__(self) -> None:
        whole_number("size", self.size, 1, MAX_ROWS)
        whole_number("n_resamples", self.n_resamples, 1)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        # Whole numbers such as ratings may have been read as classes, which keep their order.
        if rows.outcome.classes.dtype.kind not in "iuf":
            raise InputError(
                f"TargetBudget needs numbers in y, got the classes {listing(rows.outcome.classes)}; use ClassBudget"
            )
        refuse_groups(rows, "TargetBudget")
        strata, draws = _target_strata(rows.targets, read_size(self.size, np.array([rows.n_rows])))
        has_mix = rows.outcome.decision is not None
        return Draws.of(strata, draws, self.n_resamples, replace=False, seed=seed, changes_mix=has_mix)
