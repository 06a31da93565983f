"""The schemes that draw single rows to a mix: one that is given, or the best by Dupret & Koda (2000)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_ROWS, Indices, VectorLike
from fastboot._checks import flag, listing, plain, whole_number
from fastboot._data import Rows
from fastboot._faults import warn
from fastboot._outcomes import CLASSIFICATION, Costs, Proportions, class_shares, read_targets, whole_counts
from fastboot.exceptions import DataWarning, InputError
from fastboot.resampling._draws import Draws
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import Scheme
from fastboot.theory import best_mix, read_problem, read_size, taken_below


def _refuse_groups(rows: Rows, scheme: str, instead: str = "Bootstrap or KFold") -> None:
    if rows.groups is not None:
        raise InputError(f"{scheme} draws single rows, so it cannot keep groups whole; use {instead}")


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
        _refuse_groups(rows, "ClassProportions", instead="Bootstrap with Learner(proportions=...)")
        draws, replace = self._draws(rows), bool(self.replace)
        return Draws.of(rows.targets, draws, self.n_resamples, replace=replace, seed=seed, changes_mix=True)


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
        _refuse_groups(rows, "ClassBudget")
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
        _refuse_groups(rows, "TargetBudget")
        strata, draws = _target_strata(rows.screened, read_size(self.size, np.array([rows.n_rows])))
        has_mix = rows.outcome.is_categorical
        return Draws.of(strata, draws, self.n_resamples, replace=False, seed=seed, changes_mix=has_mix)
