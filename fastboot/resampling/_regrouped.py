"""Adjust the resamples that a user listed, so that they divide no related rows."""

import numpy as np

from fastboot._data import IF_INDEPENDENT, Rows
from fastboot.exceptions import InputError
from fastboot.resampling._listed import Listed


def _goes_forward(plan: Listed) -> bool:
    """Whether each of several resamples holds out only rows that follow all that it draws, as for a time series."""
    return plan.n_resamples > 1 and all(
        len(tested) and drawn[-1] < tested[0] for drawn, tested in plan.split()
    )


def regrouped(plan: Listed, rows: Rows) -> Listed:
    """Each group that screening found, or that duplicates make, goes wherever one of its rows was to go."""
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
