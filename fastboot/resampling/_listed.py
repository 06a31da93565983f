"""Resamples that come from outside: a scikit-learn splitter, or row numbers written out."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Flags
from fastboot._data import IF_INDEPENDENT, Dataset, Rows
from fastboot.exceptions import InputError, InputTypeError
from fastboot.resampling._plan import Plan

RowNumbers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Listed(Plan):
    """`drawn[b]` is None where it is every other row once, which keeps leave-one-out from taking n x n cells."""

    drawn: tuple[RowNumbers | None, ...]
    tested: tuple[RowNumbers, ...]
    is_bootstrap: bool

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "listed", "drawn": self.drawn, "held_out": self.tested}

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        counts = (~self.held_out(start, stop)).astype(np.int32)
        for out, drawn in zip(counts, self.drawn[start:stop], strict=True):
            if drawn is not None:
                out[:] = np.bincount(drawn, minlength=self.n_rows)
        return counts

    def held_out(self, start: int, stop: int) -> Flags:
        held_out = np.zeros((stop - start, self.n_rows), dtype=bool)
        for out, tested in zip(held_out, self.tested[start:stop], strict=True):
            out[tested] = True
        return held_out


def _row_numbers(given: Any, n_rows: int, number: int) -> RowNumbers:
    rows = np.asarray(given)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputTypeError(
            f"resampling must list whole row numbers, but resample {number} has {given!r:.60}"
        )
    if (outside := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise InputError(
            f"resampling names row {outside[0]} in resample {number}; rows are 0 to {n_rows - 1}"
        )
    return rows.astype(np.int32)


def _read_resample(item: Any, rows: Rows, number: int) -> tuple[RowNumbers, RowNumbers]:
    """Return the drawn and the held-out rows of a pair, or of a draw alone."""
    is_pair = isinstance(item, Sequence | np.ndarray) and len(item) == 2 and np.ndim(item[0]) > 0
    drawn = _row_numbers(item[0] if is_pair else item, rows.n_rows, number)
    if not drawn.size:
        raise InputError(f"resampling draws no rows in resample {number}")
    undrawn = np.bincount(drawn, minlength=rows.n_rows) == 0
    tested = np.unique(_row_numbers(item[1], rows.n_rows, number)) if is_pair else np.flatnonzero(undrawn)
    if (both := tested[~undrawn[tested]]).size:
        raise InputError(f"resampling both draws and holds out row {both[0]} in resample {number}")
    if rows.groups is not None and (split := tested[np.isin(rows.groups[tested], rows.groups[drawn])]).size:
        raise InputError(
            f"resampling divides the group of row {split[0]} in resample {number}; "
            "use a splitter that knows groups, or resampling.KFold"
        )
    return drawn, tested.astype(np.int32)


def _fold_count(tested: Sequence[RowNumbers], n_rows: int) -> int:
    """The k for which each run of k resamples holds out no row twice; 1 if there is none."""
    seen, runs = np.zeros(n_rows, dtype=bool), [0]
    for rows in tested:
        if seen[rows].any():
            seen[:] = False
            runs.append(0)
        seen[rows] = True
        runs[-1] += 1
    return runs[0] if len(set(runs)) == 1 else 1


def _splits_of(splitter: Any, X: Any, rows: Rows, seed: int) -> Iterable[Any]:
    if getattr(splitter, "random_state", 0) is None:
        # Left alone, it would shuffle by NumPy's global state, which `rng` could not reproduce.
        splitter = copy.copy(splitter)
        splitter.random_state = seed % 2**32
    return splitter.split(X, rows.outcome.decode(rows.targets), rows.groups)


def listed_plan(resampling: Any, dataset: Dataset, seed: int) -> Listed:
    """Read a splitter, a list of draws, or a list of (drawn, held-out) pairs."""
    is_splitter = hasattr(resampling, "split")
    if isinstance(resampling, str | bytes | type) or not (is_splitter or isinstance(resampling, Iterable)):
        raise InputTypeError(
            "resampling must be a scheme, such as resampling.Bootstrap(200), a scikit-learn splitter, "
            f"or a list of the row numbers of each resample, got {resampling!r}"
        )
    # The user chose these resamples without knowing of the groups that screening or duplicates made.
    rows = Rows(dataset.outcome, dataset.targets) if dataset.rows.related else dataset.rows.as_given
    items = _splits_of(resampling, dataset.features.source, rows, seed) if is_splitter else resampling
    n_rows, all_drawn, all_tested = rows.n_rows, [], []
    repeats_rows, like_bootstrap = False, True
    for number, item in enumerate(items):
        drawn, tested = _read_resample(item, rows, number)
        n_distinct = len(np.unique(drawn))
        has_repeats, uses_every_row = n_distinct < len(drawn), n_distinct + len(tested) == n_rows
        repeats_rows |= has_repeats
        like_bootstrap &= uses_every_row and (len(drawn) == n_rows or rows.groups is not None)
        all_drawn.append(None if uses_every_row and not has_repeats else drawn)
        all_tested.append(tested)
    if not all_tested:
        raise InputError(f"resampling gives no resamples, got {resampling!r}")
    is_bootstrap = like_bootstrap and repeats_rows
    folds = 1 if is_bootstrap else _fold_count(all_tested, n_rows)
    return Listed(len(all_tested), n_rows, tuple(all_drawn), tuple(all_tested), is_bootstrap, n_folds=folds)


def _goes_forward(plan: Listed) -> bool:
    """Whether each of several resamples holds out only rows that follow all that it draws, as for a time series."""
    return plan.n_resamples > 1 and all(
        len(tested) and drawn[-1] < tested[0] for drawn, tested in plan.split()
    )


def regrouped(plan: Listed, rows: Rows) -> Listed:
    """Divide no related rows: each group that screening or duplicates made goes where one of its rows was to go."""
    if rows.groups is None or not (rows.related or rows.duplicates) or _goes_forward(plan):
        return plan
    groups = rows.groups
    if not any(np.isin(groups[tested], groups[drawn]).any() for drawn, tested in plan.split()):
        return plan
    # Not each group's first row, which would put most groups into the first of folds that are not shuffled.
    shuffled = np.random.default_rng(0).permutation(rows.n_rows)
    representatives = shuffled[np.unique(groups[shuffled], return_index=True)[1]][groups]
    numbers, all_drawn, all_tested = np.arange(rows.n_rows, dtype=np.int32), [], []
    for number, was_drawn in enumerate(plan.drawn):
        counts = plan.counts(number, number + 1)[0][representatives]
        held_out = plan.held_out(number, number + 1)[0][representatives]
        if counts.any() and held_out.any():
            all_drawn.append(None if was_drawn is None else numbers.repeat(counts))
            all_tested.append(numbers[held_out])
    if not all_tested:
        related = rows.related or "some rows are duplicates of others"
        raise InputError(f"{related}, and the resampling cannot keep them together; {IF_INDEPENDENT}")
    n_folds = plan.n_folds if len(all_tested) == plan.n_resamples else 1
    shape = len(all_tested), rows.n_rows
    return Listed(*shape, tuple(all_drawn), tuple(all_tested), plan.is_bootstrap, n_folds=n_folds)
