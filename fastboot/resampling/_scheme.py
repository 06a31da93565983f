"""A scheme is settings. Applied to some rows with a seed, it is a plan, which gives any resample by number."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import VectorLike, as_vector, group_numbers
from fastboot._checks import Seed, choice, seed_from
from fastboot._data import APART, COPIES, IF_INDEPENDENT, Coding, Dataset, Rows, TableLike, require_memory
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import REGRESSION, read_targets
from fastboot._primitives import find_copies
from fastboot._quiet import ignoring
from fastboot.exceptions import DataWarning, InputError
from fastboot.resampling._in_use import UNSTATED_SEED, check_agreement

Indices = NDArray[np.int32] | list[NDArray[np.int32]]


class Splitter(Protocol):
    """A scheme, or a scikit-learn splitter."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


# The row numbers of each resample may also be listed: those drawn, or those drawn and those held out.
ResamplingLike = Splitter | Iterable[ArrayLike | tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, eq=False)
class Plan(ABC):
    """The resamples of one table. Each depends only on the seed and its own number.

    changes_mix: whether classes are drawn out of proportion on purpose, so that probabilities need correcting.
    n_folds: the resamples come in runs of this many, within which no row is held out twice.
    """

    n_resamples: int
    n_rows: int
    changes_mix: bool = field(default=False, kw_only=True)
    n_folds: int = field(default=1, kw_only=True)

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What, beside the data and the seed, decides its resamples: a checkpoint knows it by these."""

    @abstractmethod
    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        """How often each row is drawn: (stop - start, n_rows), in C order."""

    def held_out(self, start: int, stop: int) -> NDArray[np.bool_]:
        """Which rows test each resample: (stop - start, n_rows). A row may be neither drawn nor held out."""
        return self.counts(start, stop) == 0

    def unmixed(self, start: int, stop: int) -> NDArray[np.int32]:
        """If it `changes_mix`, counts (stop - start or 1, n_rows) with the mix that probabilities are corrected to."""
        return np.ones((1, self.n_rows), dtype=np.int32)

    def split(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        for b in range(self.n_resamples):
            drawn = np.repeat(np.arange(self.n_rows), self.counts(b, b + 1)[0])
            yield drawn, np.flatnonzero(self.held_out(b, b + 1)[0])

    def indices(self) -> Indices:
        require_memory(
            4 * self.n_resamples * self.n_rows, f"the row numbers of {self.n_resamples:,} resamples"
        )
        rows = np.arange(self.n_rows, dtype=np.int32)
        drawn = [np.repeat(rows, self.counts(b, b + 1)[0]) for b in range(self.n_resamples)]
        return np.stack(drawn) if len(set(map(len, drawn))) == 1 else drawn


@dataclass(frozen=True, eq=False)
class AllRows(Plan):
    """Every row once, and none held out."""

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "all rows"}

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return np.ones((stop - start, self.n_rows), dtype=np.int32)


class Scheme(ABC):
    """The base class of all resampling schemes, each of which also serves as scikit-learn's ``cv=``.

    As ``cv=``, a scheme gives the resamples of ``rng=0``. For another seed, pass
    ``cv=scheme.split(X, y, groups, rng=7)``. Under scikit-learn's `enable_metadata_routing`, a scheme asks for `groups`
    by itself.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> from fastboot.resampling import Bootstrap
    >>> X = np.random.default_rng(0).normal(size=(50, 2))
    >>> cross_val_score(LinearRegression(), X, X.sum(axis=1), cv=Bootstrap(5)).shape
    (5,)
    """

    @abstractmethod
    def _plan(self, rows: Rows, seed: int) -> Plan: ...

    def _plan_for(self, y: VectorLike, groups: VectorLike | None, rng: Seed, task: str = "auto") -> Plan:
        rows = _rows_of(y, groups, task)
        check_agreement(self, plan := self._plan(rows, seed_from(rng)), rows, rng)
        return plan

    @shared_parameters()
    def indices(
        self,
        y: VectorLike,
        groups: VectorLike | None = None,
        rng: Seed = UNSTATED_SEED,
        *,
        task: str = "auto",
    ) -> Indices:
        """Return the numbers of the rows that each resample trains on.

        They are the rows that `fastboot.fit_networks` trains on if it is given the same arguments, unless it keeps
        copies of rows together. Having no `X`, this method cannot see copies; `split` can.

        Parameters
        ----------
        y, groups
        rng : int, numpy.random.Generator or None, default 0
            The seed. None takes a fresh one.
        task

        Returns
        -------
        ndarray of int32, of shape (n_resamples, n_draws), or list of ndarray
            A row that is drawn twice comes twice. It is a list if the resamples differ in length.

        Warns
        -----
        FastbootWarning
            If `rng` is left out, and this scheme made other resamples of these rows for fits that are still in use.
        """
        return self._plan_for(y, groups, rng, task).indices()

    @shared_parameters()
    def split(
        self,
        X: TableLike,
        y: VectorLike | None = None,
        groups: VectorLike | None = None,
        rng: Seed = UNSTATED_SEED,
        *,
        task: str = "auto",
        copies: str = "auto",
    ) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Yield the numbers of the training rows and of the held-out rows of each resample.

        They are the resamples of `fastboot.fit_networks`, if it is given the same arguments.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The table. It is read only to count the rows and to find copies among them.
        y : array of shape (n_rows,), optional
            Each row's class label or quantity. Give it to a scheme that stratifies or draws by the target, and for
            copies to be found.
        groups
        rng : int, numpy.random.Generator or None, default 0
            The seed. None takes a fresh one.
        task
        copies : {"auto", "together", "apart"}, default "auto"
            Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them
            together, with a warning, if there are more than the coarseness of the columns explains.

        Yields
        ------
        drawn : ndarray of int
            The training rows, in rising order. A row that is drawn twice comes twice.
        held_out : ndarray of int
            The rows to test on, in rising order.

        Warns
        -----
        DataWarning
            If rows look like copies. It says whether this scheme can keep them together.
        FastbootWarning
            If `rng` is left out, and this scheme made other resamples of these rows for fits that are still in use.
        """
        from fastboot.resampling._duplicates import check_copies

        rows = _with_copies(_rows_of(_targets_or_numbers(X, y), groups, task), X, copies)
        plan = _own_plan(self, rows, seed_from(rng))
        check_copies(rows, [plan])
        check_agreement(self, plan, rows, rng, y is not None)
        yield from plan.split()

    def get_metadata_routing(self) -> Any:
        """Ask scikit-learn's metadata routing for the `groups`, which a scheme keeps whole or else refuses.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            A request that `groups` be passed to `split`.
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def get_n_splits(
        self, X: TableLike | None = None, y: VectorLike | None = None, groups: VectorLike | None = None
    ) -> int:
        """Return the number of resamples.

        Only `LeaveOneOut` reads the arguments, and it needs `X` or `y`.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns), optional
            The table.
        y : array of shape (n_rows,), optional
            Each row's class label or quantity.
        groups : array of shape (n_rows,), optional
            Each row's subject, such as a patient with several visits.

        Returns
        -------
        int
            How many pairs `split` yields.
        """
        if hasattr(self, "n_resamples"):
            return int(self.n_resamples)
        rows = _with_copies(_rows_of(_targets_or_numbers(X, y), groups, "auto"), X, "auto")
        return _own_plan(self, rows, 0).n_resamples


def _rows_of(y: VectorLike, groups: VectorLike | None, task: str) -> Rows:
    values = as_vector("y", y)
    if task == "auto" and (values == values[0]).all():
        # A constant y only says how many rows there are.
        values, task = np.zeros(len(values)), REGRESSION
    settled, targets = read_targets(values, task=task)
    return Rows(settled, targets, group_numbers(groups, len(targets)))


def _with_copies(rows: Rows, X: Any, copies: str) -> Rows:
    """scikit-learn may split an X that is no table of ours, such as a sparse matrix or a list of texts."""
    if choice("copies", copies, COPIES) == APART:
        return rows
    try:
        with ignoring(DataWarning):
            values = Coding.learn(X).encode(X)
    except (TypeError, ValueError):
        if copies == "auto":
            return rows
        raise
    if len(values) != rows.n_rows:
        raise InputError(f"y has {rows.n_rows} values, but there are {len(values)} rows")
    return rows.with_copies(copies, values, find_copies(values, rows.targets), np.ones(rows.n_rows))


def make_plan(resampling: ResamplingLike, dataset: Dataset, seed: int) -> Plan:
    """Apply the `resampling` argument of a public function: a scheme, a splitter or listed row numbers."""
    # They build on this module.
    from fastboot.resampling._listed import listed_plan
    from fastboot.resampling._regrouped import regrouped

    rows = dataset.rows
    if isinstance(resampling, Scheme):
        plan = _own_plan(resampling, rows, seed)
    else:
        # The user chose these resamples without knowing of any groups that screening found.
        unaware = replace(dataset, rows=Rows(rows.task, rows.targets)) if rows.related else dataset
        plan = listed_plan(resampling, unaware, seed)
        plan = regrouped(plan, rows) if dataset.is_judged and rows.times is None else plan
    if dataset.rows.times is not None:
        _require_forward(plan, dataset.rows.times)
    return plan


def _own_plan(scheme: Scheme, rows: Rows, seed: int) -> Plan:
    """Copies are kept together only by a scheme that can do so; `check_copies` tells the user of any other."""
    if rows.duplicates:
        with suppress(ValueError):
            return scheme._plan(rows, seed)
    try:
        return scheme._plan(rows.as_given, seed)
    except ValueError as error:
        if rows.related:
            raise InputError(f"{rows.related}, and so are groups, but {error}; {IF_INDEPENDENT}") from None
        raise


def _require_forward(plan: Plan, times: NDArray[np.int32]) -> None:
    for number in range(plan.n_resamples):
        drawn, held_out = plan.counts(number, number + 1)[0] > 0, plan.held_out(number, number + 1)[0]
        if held_out.any() and times[held_out].min() <= times[drawn].max():
            raise InputError(
                f"time asks to be judged on later rows than are trained on, but the resampling does not do so in "
                f"resample {number}; leave out the resampling, or the time"
            )


def _targets_or_numbers(X: Any, y: VectorLike | None) -> Any:
    if X is None and y is None:
        raise InputError("X or y is needed to tell the number of rows")
    return np.arange(np.shape(X)[0]) + 0.5 if y is None else y
