"""Schemes that shuffle the units and deal them into parts. A unit is a row or, with groups, a group."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import Seed, flag, real_number, whole_number
from fastboot._data import Places, Rows, VectorLike
from fastboot.resampling._draws import Draws, unit_strata
from fastboot.resampling._in_use import UNSTATED_SEED
from fastboot.resampling._scheme import Plan, Scheme

ESTIMATION, VALIDATION, TEST = range(3)
_SHARE_STEPS = 4


def _strata(rows: Rows, stratify: bool) -> NDArray[np.intp]:
    strata = unit_strata(rows, stratify)
    if not stratify or rows.groups is None or not rows.task.n_classes:
        return strata
    # Groups that hold one row of their class are dealt apart from those that hold nothing else.
    shares = np.bincount(rows.groups, rows.targets == strata[rows.groups]) / np.bincount(rows.groups)
    return strata * (_SHARE_STEPS + 1) + np.rint(shares * _SHARE_STEPS).astype(np.intp)


def _unit_word(rows: Rows) -> str:
    return "rows" if rows.groups is None else "groups"


@dataclass(frozen=True, eq=False)
class Dealt(Plan):
    """Each repeat shuffles the units within their strata, and the unit at place i goes to `pattern[i]`."""

    shuffles: Draws
    pattern: NDArray[np.intp]

    @classmethod
    def of(
        cls, rows: Rows, stratify: bool, seed: int, n_resamples: int, pattern: Places, n_folds: int = 1
    ) -> Self:
        strata = _strata(rows, stratify)
        shuffles = Draws.of(strata, np.bincount(strata), replace=False, seed=seed, groups=rows.groups)
        return cls(n_resamples, rows.n_rows, shuffles, pattern, n_folds=n_folds)

    @property
    def settings(self) -> dict[str, Any]:
        kind, shuffles = "folds" if self.n_folds > 1 else "hold-out", self.shuffles
        dealt = {"units": shuffles.members, "strata": shuffles.sizes, "parts": self.pattern}
        return {"kind": kind, **dealt, "changes_mix": self.changes_mix or None}

    def parts(self, start: int, stop: int) -> NDArray[np.intp]:
        """The part of each row in repeats `start` to `stop`: (stop - start, n_rows)."""
        order = self.shuffles.orders(start, stop)
        parts = np.empty(order.shape, dtype=np.intp)
        np.put_along_axis(parts, order, self.pattern, axis=1)
        return parts if self.shuffles.groups is None else parts.take(self.shuffles.groups, axis=1)


class Folds(Dealt):
    """Resample b holds out fold b % n_folds of repeat b // n_folds."""

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        repeats, folds = np.divmod(np.arange(start, stop), self.n_folds)
        first = start // self.n_folds
        parts = self.parts(first, -(-stop // self.n_folds))
        return (parts[repeats - first] != folds[:, None]).astype(np.int32)


class ThreeParts(Dealt):
    """Each resample is a repeat, with the parts ESTIMATION, VALIDATION and TEST."""

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return (self.parts(start, stop) == ESTIMATION).astype(np.int32)

    def held_out(self, start: int, stop: int) -> NDArray[np.bool_]:
        return np.equal(self.parts(start, stop), TEST)


@dataclass(frozen=True, eq=False)
class EachUnit(Plan):
    """Resample b holds out the rows whose `units` (n_rows,) are b."""

    units: NDArray[np.int32]

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "leave-one-out"}

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return (self.units != np.arange(start, stop)[:, None]).astype(np.int32)


def unit_numbers(rows: Rows) -> NDArray[np.int32]:
    """Each row's unit, from 0. Where rows are in order of time, that is its period."""
    return np.arange(rows.n_rows, dtype=np.int32) if rows.units is None else rows.units


def units_of_classes(rows: Rows) -> NDArray[np.int64]:
    """(n_classes,) the units that hold a row of each class."""
    if rows.groups is None:
        return rows.class_counts
    pairs = np.unique(rows.groups.astype(np.int64) * rows.task.n_classes + rows.targets)
    return np.bincount(pairs % rows.task.n_classes, minlength=rows.task.n_classes)


def unit_count(rows: Rows) -> int:
    return rows.n_rows if rows.groups is None else int(rows.groups.max()) + 1


@dataclass(frozen=True)
class KFold(Scheme):
    """Shuffle the rows into `n_splits` folds and hold out each in turn; do so `n_repeats` times.

    Given groups, each fold gets whole groups, equally many. With `stratify`, each class (or each quartile
    of a quantity) is spread evenly over the folds.
    """

    n_splits: int = 10
    n_repeats: int = 1
    stratify: bool = False

    def __post_init__(self) -> None:
        n_splits = whole_number("n_splits", self.n_splits, 2)
        whole_number("n_repeats", self.n_repeats, 1, (2**31 - 1) // n_splits)
        flag("stratify", self.stratify)

    @property
    def n_resamples(self) -> int:
        return int(self.n_splits) * int(self.n_repeats)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        n_units = unit_count(rows)
        if self.n_splits > n_units:
            raise ValueError(f"n_splits is {self.n_splits}, but there are only {n_units} {_unit_word(rows)}")
        n_folds = int(self.n_splits)
        return Folds.of(rows, self.stratify, seed, self.n_resamples, np.arange(n_units) % n_folds, n_folds)


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    """Hold out each row in turn or, given groups, each group."""

    def _plan(self, rows: Rows, seed: int) -> Plan:
        return EachUnit(unit_count(rows), rows.n_rows, unit_numbers(rows), n_folds=unit_count(rows))


def _spread(count: int, places: NDArray[np.intp]) -> NDArray[np.intp]:
    """`count` evenly spaced `places`, so that each stratum gives its share of them."""
    return places[(2 * np.arange(count) + 1) * len(places) // max(2 * count, 1)]


@dataclass(frozen=True)
class HoldOut(Scheme):
    """Split the rows at random into an estimation, a validation and a test part; do so `n_repeats` times.

    test: the share of the rows (or groups) that is held out.
    validation: a share that is neither trained nor tested on, and so can choose among learners.
    stratify: whether each class (or each quartile of a quantity) gives its share to each part.
    """

    test: float = 0.25
    validation: float = 0.0
    n_repeats: int = 1
    stratify: bool = False

    def __post_init__(self) -> None:
        test = real_number("test", self.test, above=0, below=1)
        if test + real_number("validation", self.validation, at_least=0) >= 1:
            raise ValueError(f"test={self.test} and validation={self.validation} leave no rows to train on")
        whole_number("n_repeats", self.n_repeats, 1)
        flag("stratify", self.stratify)

    @property
    def n_resamples(self) -> int:
        return int(self.n_repeats)

    def parts(
        self,
        y: VectorLike,
        groups: VectorLike | None = None,
        rng: Seed = UNSTATED_SEED,
        *,
        task: str = "auto",
    ) -> list[tuple[NDArray[np.intp], ...]]:
        """Return the row numbers of the (estimation, validation, test) parts of each repeat."""
        plan = self._plan_for(y, groups, rng, task)
        assert isinstance(plan, ThreeParts)
        repeats = (plan.parts(b, b + 1)[0] for b in range(plan.n_resamples))
        return [
            tuple(np.flatnonzero(row == part) for part in (ESTIMATION, VALIDATION, TEST)) for row in repeats
        ]

    def _plan(self, rows: Rows, seed: int) -> Plan:
        n_units = unit_count(rows)
        pattern = np.full(n_units, ESTIMATION)
        for part, share in ((TEST, self.test), (VALIDATION, self.validation)):
            count, left = round(share * n_units), np.flatnonzero(pattern == ESTIMATION)
            if share and not 0 < count < len(left):
                raise ValueError(f"{self!r} leaves a part empty, with only {n_units} {_unit_word(rows)}")
            pattern[_spread(count, left)] = part
        return ThreeParts.of(rows, self.stratify, seed, self.n_resamples, pattern)
