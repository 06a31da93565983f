"""A scheme holds only settings. Applied to some rows with a seed, it gives a `Plan`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Array, VectorLike, VectorOrName, as_vector, group_numbers, target_keys
from fastboot._checks import Seed, choice, seed_from
from fastboot._data import (
    APART,
    COPIES,
    IF_INDEPENDENT,
    Coding,
    Dataset,
    NamedColumns,
    Rows,
    TableLike,
    require_later_follow_up,
)
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import REGRESSION, is_censored, read_targets
from fastboot._primitives import find_copies
from fastboot._quiet import ignoring
from fastboot.exceptions import DataWarning, InputError
from fastboot.resampling._duplicates import warn_of_duplicates
from fastboot.resampling._listed import listed_plan, regrouped
from fastboot.resampling._live_plans import DEFAULT_SEED, warn_if_fits_differ
from fastboot.resampling._plan import Plan, RowLists

SEED_PARAMETER = """
rng : int, numpy.random.Generator or None, default 0
    The seed. None takes a fresh one.
"""


class Splitter(Protocol):
    """A scheme, or a scikit-learn splitter."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


# The row numbers of each resample may also be listed: those drawn, or those drawn and those held out.
ResamplingLike = Splitter | Iterable[ArrayLike | tuple[ArrayLike, ArrayLike]]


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
        plan = self._plan(rows, seed_from(rng))
        warn_if_fits_differ(self, plan, rows.targets, rng)
        return plan

    @shared_parameters(SEED_PARAMETER)
    def indices(
        self, y: VectorLike, groups: VectorLike | None = None, rng: Seed = DEFAULT_SEED, *, task: str = "auto"
    ) -> RowLists:
        """Return the numbers of the rows that each resample trains on.

        They are the rows that `fastboot.fit_networks` trains on if it is given the same arguments, unless it keeps
        duplicate rows together. Having no `X`, this method cannot see duplicates; `split` can.

        Parameters
        ----------
        y
        groups : array of shape (n_rows,), optional
            Each row's subject, such as a patient with several visits. No split divides a group.
        rng, task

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

    @shared_parameters(SEED_PARAMETER)
    def split(
        self,
        X: TableLike,
        y: VectorLike | None = None,
        groups: VectorOrName | None = None,
        rng: Seed = DEFAULT_SEED,
        *,
        task: str = "auto",
        copies: str = "auto",
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the numbers of the training rows and of the held-out rows of each resample.

        They are the resamples of `fastboot.fit_networks`, if it is given the same arguments, unless its screening
        finds related rows other than duplicates, such as repeated subjects. Give those as `groups`.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The table. It is read only to count the rows, to find duplicates among them, and for any column of `groups`.
        y : array of shape (n_rows,), optional
            Each row's class label or quantity. Give it to a scheme that stratifies or draws by the target, and for
            duplicates to be found.
        groups, rng, task
        copies : {"auto", "together", "apart"}, default "auto"
            Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them
            together, with a warning, if there are more than would match by chance on such columns.

        Yields
        ------
        drawn : ndarray of int
            The training rows, in rising order. A row that is drawn twice comes twice.
        held_out : ndarray of int
            The rows to test on, in rising order.

        Warns
        -----
        DataWarning
            If rows look like duplicates. It says whether this scheme can keep them together.
        FastbootWarning
            If `rng` is left out, and this scheme made other resamples of these rows for fits that are still in use.
        """
        rows = _rows_of_table(X, y, groups, task, copies)
        plan = _scheme_plan(self, rows, seed_from(rng))
        warn_of_duplicates(rows, [plan])
        warn_if_fits_differ(self, plan, None if y is None else rows.targets, rng)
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
        self, X: TableLike | None = None, y: VectorLike | None = None, groups: VectorOrName | None = None
    ) -> int:
        """Return the number of resamples.

        Only `LeaveOneOut` reads the arguments, and it needs `X` or `y`.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns), optional
            The table.
        y : array of shape (n_rows,), optional
            Each row's class label or quantity.
        groups : array of shape (n_rows,) or str, optional
            Each row's subject, such as a patient with several visits, or the name of that column of `X`.

        Returns
        -------
        int
            How many pairs `split` yields.
        """
        if hasattr(self, "n_resamples"):
            return int(self.n_resamples)
        return _scheme_plan(self, _rows_of_table(X, y, groups, "auto", "auto"), 0).n_resamples


def _rows_of(y: VectorLike, groups: VectorLike | None, task: str) -> Rows:
    values = np.asanyarray(y) if is_censored(y) else as_vector("y", y)
    if task == "auto" and (values == values[0]).all():
        # A constant y only says how many rows there are.
        values, task = np.zeros(len(values)), REGRESSION
    outcome, targets = read_targets(values, task=task)
    return Rows(outcome, targets, group_numbers(groups, len(targets)))


def _rows_of_table(X: Any, y: VectorLike | None, groups: VectorOrName | None, task: str, copies: str) -> Rows:
    """The rows, with their exact duplicates. A splitter does not screen the table for other related rows."""
    if X is None and y is None:
        raise InputError("X or y is needed to tell the number of rows")
    if X is not None and isinstance(groups, str):
        named = NamedColumns(X, groups=groups)
        groups = named.vectors["groups"]
        # Without y no duplicates are sought, and X may well be just that column.
        X = X if y is None else named.inputs()
    # Without y, distinct fractions stand in: they are never taken for classes, nor their rows for duplicates.
    rows = _rows_of(np.arange(np.shape(X)[0]) + 0.5 if y is None else y, groups, task)
    if choice("copies", copies, COPIES) == APART:
        return rows
    try:
        with ignoring(DataWarning):
            values = Coding.learn(X).encode(X)
    except (TypeError, ValueError):
        # scikit-learn may split an X that fastboot cannot read, such as a sparse matrix or a list of texts.
        if copies == "auto":
            return rows
        raise
    if len(values) != rows.n_rows:
        raise InputError(f"y has {rows.n_rows} values, but there are {len(values)} rows")
    return rows.with_copies(
        copies, values, find_copies(values, target_keys(rows.targets)), np.ones(rows.n_rows)
    )


def make_plan(resampling: ResamplingLike, dataset: Dataset, seed: int) -> Plan:
    """Apply the `resampling` argument of a public function: a scheme, a splitter or listed row numbers."""
    rows = dataset.rows
    if isinstance(resampling, Scheme):
        plan = _scheme_plan(resampling, rows, seed)
    else:
        plan = listed_plan(resampling, dataset, seed)
        if dataset.is_judged and rows.times is None:
            plan = regrouped(plan, rows)
    if rows.times is not None:
        _require_forward(plan, rows.times)
        is_held_out = plan.held_out(0, plan.n_resamples).any(axis=0)
        require_later_follow_up(rows.outcome, rows.targets, is_held_out & (dataset.weights > 0))
    return plan


def _scheme_plan(scheme: Scheme, rows: Rows, seed: int) -> Plan:
    """Keep duplicates together if the scheme can. If it cannot, `warn_of_duplicates` tells the user."""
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
