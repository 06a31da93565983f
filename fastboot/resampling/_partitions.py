"""Cross-validation and hold-out: the schemes that partition the rows, or their groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Flags, Indices, VectorLike
from fastboot._checks import Seed, flag, real_number, whole_number
from fastboot._data import Rows
from fastboot._docstrings import shared_parameters
from fastboot.exceptions import InputError
from fastboot.resampling._draws import Draws
from fastboot.resampling._live_plans import DEFAULT_SEED
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import SEED_PARAMETER, Scheme
from fastboot.resampling._units import unit_count, unit_numbers, unit_strata

TRAINING, VALIDATION, TEST = range(3)
_SHARE_STEPS = 4


def _strata(rows: Rows, stratify: bool) -> Indices:
    strata = unit_strata(rows, stratify)
    if not stratify or rows.groups is None or not rows.outcome.is_categorical:
        return strata
    # Groups that hold one row of their class are stratified apart from those that hold nothing else.
    shares = np.bincount(rows.groups, rows.targets == strata[rows.groups]) / np.bincount(rows.groups)
    return strata * (_SHARE_STEPS + 1) + np.rint(shares * _SHARE_STEPS).astype(np.intp)


def _unit_word(rows: Rows) -> str:
    return "rows" if rows.groups is None else "groups"


@dataclass(frozen=True, eq=False)
class Partition(Plan):
    """Each repeat shuffles the units within their strata, and the unit at position i goes to the part `pattern[i]`."""

    shuffles: Draws
    pattern: Indices

    @classmethod
    def of(
        cls, rows: Rows, stratify: bool, seed: int, n_resamples: int, pattern: Indices, n_folds: int = 1
    ) -> Self:
        shuffles = Draws.permutations(_strata(rows, stratify), seed, rows.groups)
        return cls(n_resamples, rows.n_rows, shuffles, pattern, n_folds=n_folds)

    @property
    def settings(self) -> dict[str, Any]:
        kind = "folds" if self.n_folds > 1 else "hold-out"
        partition = {"units": self.shuffles.members, "strata": self.shuffles.sizes, "parts": self.pattern}
        return {"kind": kind, **partition, "changes_mix": self.changes_mix or None}

    def parts(self, start: int, stop: int) -> Indices:
        """The part of each row in repeats `start` to `stop`: (stop - start, n_rows)."""
        order = self.shuffles.orders(start, stop)
        parts = np.empty(order.shape, dtype=np.intp)
        np.put_along_axis(parts, order, self.pattern, axis=1)
        return parts if self.shuffles.groups is None else parts.take(self.shuffles.groups, axis=1)


class Folds(Partition):
    """Resample b holds out fold b % n_folds of repeat b // n_folds."""

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        repeats, folds = np.divmod(np.arange(start, stop), self.n_folds)
        first = start // self.n_folds
        parts = self._first_repeat if stop <= self.n_folds else self.parts(first, -(-stop // self.n_folds))
        return (parts[repeats - first] != folds[:, None]).astype(np.int32)

    @cached_property
    def _first_repeat(self) -> Array:
        """A search asks for these folds again for every setting."""
        return self.parts(0, 1).astype(np.min_scalar_type(self.n_folds))


class HoldOutParts(Partition):
    """Each resample is a repeat, with the parts TRAINING, VALIDATION and TEST."""

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return (self.parts(start, stop) == TRAINING).astype(np.int32)

    def held_out(self, start: int, stop: int) -> Flags:
        return np.equal(self.parts(start, stop), TEST)


@dataclass(frozen=True, eq=False)
class LeaveOneOutFolds(Plan):
    """Resample b holds out the rows whose `units` (n_rows,) are b."""

    units: NDArray[np.int32]

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "leave-one-out"}

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return (self.units != np.arange(start, stop)[:, None]).astype(np.int32)


@dataclass(frozen=True)
class KFold(Scheme):
    """Repeated k-fold cross-validation: shuffle the rows into folds, and hold out each fold in turn.

    Unlike scikit-learn's `KFold`, it always shuffles. Given `groups`, each fold gets whole groups, as nearly as can be
    the same number of them.

    Parameters
    ----------
    n_splits : int, default 10
        The number of folds, from 2 up to the number of rows or groups.
    n_repeats : int, default 1
        How many times to do so, each with a new shuffle.
    stratify : bool, default False
        Spread each class, or each quartile of a quantity, evenly over the folds.

    Examples
    --------
    >>> import numpy as np
    >>> from fastboot.resampling import KFold
    >>> X, y = np.arange(12).reshape(-1, 1), np.repeat(["bad", "good"], [3, 9])
    >>> [y[held_out].tolist() for _, held_out in KFold(3, stratify=True).split(X, y)]
    [['bad', 'good', 'good', 'good'], ['bad', 'good', 'good', 'good'], ['bad', 'good', 'good', 'good']]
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
        """The number of resamples, which is `n_splits` times `n_repeats`."""
        return int(self.n_splits) * int(self.n_repeats)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        n_units = unit_count(rows)
        if self.n_splits > n_units:
            raise InputError(f"n_splits is {self.n_splits}, but there are only {n_units} {_unit_word(rows)}")
        n_folds = int(self.n_splits)
        return Folds.of(rows, self.stratify, seed, self.n_resamples, np.arange(n_units) % n_folds, n_folds)


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    """Leave-one-out cross-validation: hold out each row in turn or, given `groups`, each group.

    It has no settings. A ranking measure such as AUC must then rank the scores of different fits against each other,
    which biases it downwards, so prefer `KFold` for those.

    Examples
    --------
    >>> from fastboot.resampling import LeaveOneOut
    >>> X, patients = [[1.0], [2.0], [3.0], [4.0]], ["a", "a", "b", "c"]
    >>> [held_out.tolist() for _, held_out in LeaveOneOut().split(X, groups=patients)]
    [[0, 1], [2], [3]]
    """

    def _plan(self, rows: Rows, seed: int) -> Plan:
        return LeaveOneOutFolds(unit_count(rows), rows.n_rows, unit_numbers(rows), n_folds=unit_count(rows))


def _spread(count: int, positions: Indices) -> Indices:
    """`count` evenly spaced `positions`, so that each stratum gives its share of them."""
    return positions[(2 * np.arange(count) + 1) * len(positions) // max(2 * count, 1)]


@dataclass(frozen=True)
class HoldOut(Scheme):
    """Split the rows at random into a training part, a test part and, if asked for, a validation part.

    Choose among learners on the validation part, and report the test part. `parts` gives the rows of all three, while
    `split` yields only the training and the test rows. Given `groups`, each part gets whole groups.

    Parameters
    ----------
    test : float, default 0.25
        The share of the rows, or of the groups, that is held out for testing.
    validation : float, default 0
        A share that is neither trained nor tested on. With `test`, it must sum to less than 1.
    n_repeats : int, default 1
        How many times to split, each with a new shuffle.
    stratify : bool, default False
        Make each class, or each quartile of a quantity, give its share to each part.

    Examples
    --------
    >>> from fastboot.resampling import HoldOut
    >>> y = ["bad"] * 20 + ["good"] * 80
    >>> [(training, validation, test)] = HoldOut(test=0.25, validation=0.15).parts(y)
    >>> len(training), len(validation), len(test)
    (60, 15, 25)
    """

    test: float = 0.25
    validation: float = 0.0
    n_repeats: int = 1
    stratify: bool = False

    def __post_init__(self) -> None:
        test = real_number("test", self.test, above=0, below=1)
        if test + real_number("validation", self.validation, at_least=0) >= 1:
            raise InputError(f"test={self.test} and validation={self.validation} leave no rows to train on")
        whole_number("n_repeats", self.n_repeats, 1)
        flag("stratify", self.stratify)

    @property
    def n_resamples(self) -> int:
        """The number of resamples, which is `n_repeats`."""
        return int(self.n_repeats)

    @shared_parameters(SEED_PARAMETER)
    def parts(
        self, y: VectorLike, groups: VectorLike | None = None, rng: Seed = DEFAULT_SEED, *, task: str = "auto"
    ) -> list[tuple[Indices, ...]]:
        """Return the numbers of the rows in the training, validation and test parts of each repeat.

        Having no `X`, this method cannot see duplicate rows, so its parts differ from those of fits that keep them
        together.

        Parameters
        ----------
        y, groups, rng, task

        Returns
        -------
        list of tuple of ndarray
            One ``(training, validation, test)`` for each repeat, each part in rising order.

        Warns
        -----
        FastbootWarning
            If `rng` is left out, and this scheme made other resamples of these rows for fits that are still in use.
        """
        plan = self._plan_for(y, groups, rng, task)
        assert isinstance(plan, HoldOutParts)
        repeats = (plan.parts(b, b + 1)[0] for b in range(plan.n_resamples))
        return [
            tuple(np.flatnonzero(row == part) for part in (TRAINING, VALIDATION, TEST)) for row in repeats
        ]

    def _plan(self, rows: Rows, seed: int) -> Plan:
        n_units = unit_count(rows)
        pattern = np.full(n_units, TRAINING)
        for part, share in ((TEST, self.test), (VALIDATION, self.validation)):
            count, left = round(share * n_units), np.flatnonzero(pattern == TRAINING)
            if share and not 0 < count < len(left):
                raise InputError(f"{self!r} leaves a part empty, with only {n_units} {_unit_word(rows)}")
            pattern[_spread(count, left)] = part
        return HoldOutParts.of(rows, self.stratify, seed, self.n_resamples, pattern)
