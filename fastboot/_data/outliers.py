"""Wild values of a quantity to be predicted, such as a code of 999999 or a slip of units.

A large value is wild only if the tail of the others cannot account for it, so claims and other heavy tails keep theirs.
"""

import re

import numpy as np

from fastboot._checks import listing
from fastboot._data.arrays import Doubles, Flags, Places
from fastboot._data.coding import Coding
from fastboot._text import counted

# The tail is measured on so many of the next largest values.
_FEWEST_IN_TAIL, _MOST_IN_TAIL = 10, 30
# How often a Pareto tail leaves a gap that passes for wild, at each rank.
_FALSE_ALARMS = 0.002
# A wild value is at least so many times as far from the median as any other; a code of nines need not be so far.
_LEAST_GAP, _LEAST_GAP_OF_A_CODE = 5, 2
_NINES, _MOST_CODED = re.compile(r"-?9{3,}(\.9+)?"), 0.1


def wild_rows(targets: Doubles, weights: Doubles, values: Doubles, coding: Coding) -> Places:
    """The rows whose target is wild. `values` (n_rows, n_columns) are the coded columns, which may explain one."""
    rows = np.flatnonzero(weights)
    coded = _coded(targets[rows])
    others = np.delete(rows, coded)
    far = others[_beyond_the_tail(targets[others])]
    if len(far) and _are_explained(values[others], np.isin(others, far), coding):
        far = far[:0]
    return np.union1d(rows[coded], far)


def wild_remark(targets: Doubles, rows: Places) -> str:
    """What to tell the user of the `rows` that were left out."""
    others = np.delete(targets, rows)
    return (
        f"y is wild in {counted(len(rows), 'row')}, left out of training and of every score: "
        f"{listing(targets[rows].tolist())} in {'row' if len(rows) == 1 else 'rows'} {listing(rows.tolist())} "
        f"(counting from 0), where the others lie from {others.min():.6g} to {others.max():.6g}"
    )


def _coded(targets: Doubles) -> Places:
    """Where the least or the greatest value is all nines, and stands apart from the rest or alone has its sign."""
    is_code = np.zeros(len(targets), bool)
    for end in (np.max, np.min):
        if len(targets) and _NINES.fullmatch(f"{(code := end(targets)):.15g}"):
            is_code |= targets == code
    others = targets[~is_code]
    if not 0 < is_code.sum() <= _MOST_CODED * len(targets):
        return np.empty(0, np.intp)
    middle = np.median(others)
    is_apart = np.abs(targets - middle) > _LEAST_GAP_OF_A_CODE * np.abs(others - middle).max()
    return np.flatnonzero(is_code & (is_apart | ((targets < 0) & (others.min() >= 0))))


def _beyond_the_tail(targets: Doubles) -> Places:
    """The few values beyond a gap that is too wide for the tail below it.

    In a Pareto tail, each gap between the logarithms of ranked values, times its rank, is an exponential draw whose
    mean is Hill's estimate of the tail index. Lighter tails leave narrower gaps.
    """
    if len(targets) <= _FEWEST_IN_TAIL:
        return np.empty(0, np.intp)
    distances = np.abs(targets - np.median(targets))
    most = max(3, int(len(targets) ** 0.5 / 3))
    n_ranked = min(most + _MOST_IN_TAIL + 1, len(targets) * 2 // 3, np.count_nonzero(distances))
    farthest = np.argpartition(-distances, n_ranked)[:n_ranked]
    farthest = farthest[np.argsort(-distances[farthest], kind="stable")]
    gaps = -np.diff(np.log(distances[farthest]))
    spacings = gaps * np.arange(1, len(gaps) + 1)
    for n_wild in np.flatnonzero(gaps[:most] > np.log(_LEAST_GAP))[::-1] + 1:
        tail = spacings[n_wild : n_wild + _MOST_IN_TAIL]
        if len(tail) < _FEWEST_IN_TAIL:
            continue
        if spacings[n_wild - 1] > tail.sum() * (_FALSE_ALARMS ** (-1 / len(tail)) - 1):
            return farthest[:n_wild]
    return farthest[:0]


def _are_explained(values: Doubles, is_far: Flags, coding: Coding) -> bool:
    """Whether one column sets the same rows apart, as a size does the largest firms, or a level a kind of case."""
    n_far = np.count_nonzero(is_far)
    for code, column in zip(coding.columns, values.T, strict=True):
        own, others = column[is_far], column[~is_far & ~np.isnan(column)]
        if np.isnan(own).any() or not len(others):
            continue
        if n_far > 1 and np.ptp(own) == 0 and np.count_nonzero(others == own[0]) <= n_far:
            return True
        if code.levels is None:
            middle = np.median(others)
            if np.abs(own - middle).min() > 2 * np.abs(others - middle).max():
                return True
    return False
