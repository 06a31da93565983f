"""Resamples that were listed row by row, mended so that they divide no related rows."""

from dataclasses import replace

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
    """Each group that screening found, or that copies make, goes wherever one of its rows was to go."""
    if rows.groups is None or not (rows.related or rows.duplicates) or _goes_forward(plan):
        return plan
    groups = rows.groups
    if not any(np.isin(groups[tested], groups[drawn]).any() for drawn, tested in plan.split()):
        return plan
    # Not each group's first row, which would put most groups into the first of folds that are not shuffled.
    shuffled = np.random.default_rng(0).permutation(rows.n_rows)
    leaders = shuffled[np.unique(groups[shuffled], return_index=True)[1]][groups]
    numbers, all_drawn, all_tested = np.arange(rows.n_rows, dtype=np.int32), [], []
    for number, was_drawn in enumerate(plan.drawn):
        counts, held_out = (whole(number, number + 1)[0][leaders] for whole in (plan.counts, plan.held_out))
        if counts.any() and held_out.any():
            all_drawn.append(None if was_drawn is None else numbers.repeat(counts))
            all_tested.append(numbers[held_out])
    if not all_tested:
        related = rows.related or "some rows are copies of others"
        raise InputError(f"{related}, and the resampling cannot keep them together; {IF_INDEPENDENT}")
    n_folds = plan.n_folds if len(all_tested) == plan.n_resamples else 1
    return replace(
        plan, n_resamples=len(all_tested), drawn=tuple(all_drawn), tested=tuple(all_tested), n_folds=n_folds
    )
