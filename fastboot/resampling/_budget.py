"""Schemes that spend a budget of distinct rows as the theory of Dupret & Koda (2000) advises."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing, whole_number
from fastboot._data import MAX_ROWS, Costs, Proportions, Rows
from fastboot._faults import warn
from fastboot.exceptions import DataWarning
from fastboot.resampling._draws import Draws
from fastboot.resampling._scheme import Plan, Scheme
from fastboot.theory import best_mix, read_problem, read_size, taken_below


def _refuse_groups(scheme: str, rows: Rows) -> None:
    if rows.groups is not None:
        raise ValueError(
            f"{scheme} draws single rows, so it cannot keep groups whole; use Bootstrap or KFold"
        )


@dataclass(frozen=True)
class ClassBudget(Scheme):
    """Draw `size` distinct rows in the mix that `optimal_proportions` gives (the rule of section 4.4.2).

    `costs` and `prevalence` are passed to that function. They alone set the mix: the costs of a fit do not.

    The rows not drawn are held out. Their mix is not the natural one, and a class that runs out has none
    there, so this suits a population that is known in full. On a sample, use `Bootstrap` with
    `Learner(proportions=...)`.
    """

    size: int
    costs: Costs = None
    prevalence: Proportions | None = None
    n_resamples: int = 200

    def __post_init__(self) -> None:
        whole_number("size", self.size, 1, MAX_ROWS)
        whole_number("n_resamples", self.n_resamples, 1)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        rows.task.require_classes("ClassBudget")
        _refuse_groups("ClassBudget", rows)
        counts = dict(zip(rows.task.classes.tolist(), rows.class_counts.tolist(), strict=True))
        best = best_mix(read_problem(counts, self.size, self.costs, self.prevalence, None))
        if not best.proved:
            # A search that the clock ends could give two machines different rows for one seed.
            raise ValueError(
                f"costs give a problem in {len(counts)} classes whose optimum could not be proved; pass the "
                "mix that optimal_proportions finds to ClassProportions(..., replace=False)"
            )
        if not best.counts.all():
            warn(
                f"the optimal mix of {self.size} rows has none of class "
                f"{listing(rows.task.classes[best.counts == 0])}; raise size, or that class's cost",
                DataWarning,
            )
        return Draws.of(
            rows.targets,
            best.counts,
            n_resamples=int(self.n_resamples),
            replace=False,
            seed=seed,
            changes_mix=True,
        )


def _target_strata(targets: NDArray[np.generic], size: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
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
    """Draw `size` distinct rows over the range of the target, by `theory.regression_allocation` (section 5.1).

    In the centre, one of each two neighbouring rows is drawn. A budget over half the rows keeps both tails
    whole, so no extreme target is held out. **A budget under half drops both tails**, so none is trained on.
    Either way the held-out rows are no fair sample of new ones.
    """

    size: int
    n_resamples: int = 200

    def __post_init__(self) -> None:
        whole_number("size", self.size, 1, MAX_ROWS)
        whole_number("n_resamples", self.n_resamples, 1)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        # Whole numbers such as ratings may have been read as classes, which keep their order.
        if rows.task.classes.dtype.kind not in "iuf":
            raise ValueError(
                f"TargetBudget needs numbers in y, got the classes {listing(rows.task.classes)}; use ClassBudget"
            )
        _refuse_groups("TargetBudget", rows)
        return Draws.of(
            *_target_strata(rows.targets, read_size(self.size, np.array([rows.n_rows]))),
            n_resamples=int(self.n_resamples),
            replace=False,
            seed=seed,
            changes_mix=bool(rows.task.n_classes),
        )
