"""Outliers among the values of a quantity to be predicted, such as a code of 999999 or a slip of units.

A large value is an outlier only if the tail of the others cannot account for it, so claims and other heavy tails keep
theirs.
"""

import re

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.transform import column_means

# The tail is measured on so many of the next largest values.
_FEWEST_IN_TAIL, _MOST_IN_TAIL = 10, 30
# How often a Pareto tail leaves a gap that passes for an outlier's, at each rank.
_FALSE_ALARMS = 0.002
# An outlier is at least so many times as far from the median as any other; a code of nines need not be so far.
_LEAST_GAP, _LEAST_GAP_OF_A_CODE = 5, 2
# A value that is less far out can still be an outlier for its row, which a line on so many rows and columns tells.
_LEAST_GAP_OF_A_SUSPECT, _FEWEST_FITTED, _MOST_FITTED, _MOST_INPUTS, _MOST_LEVELS = 1.5, 50, 5000, 30, 10
# Such a line is heeded only if it leaves less than this share of the variance.
_MOST_UNEXPLAINED = 0.5
_BY_CHANCE = 0.02
_NINES, _MOST_CODED = re.compile(r"-?9{3,}(\.9+)?"), 0.1


def outlying_rows(targets: Doubles, weights: Doubles, values: Doubles, coding: Coding) -> Indices:
    """The rows whose target is an outlier. The coded columns, `values` (n_rows, n_columns), may explain one."""
    rows = np.flatnonzero(weights)
    coded = _coded(targets[rows])
    others = np.delete(rows, coded)
    far = others[_beyond_the_tail(targets[others])]
    is_lone_and_clear = len(far) == 1
    if not len(far):
        far = _far_from_a_line(others, targets, values, coding)
    if len(far) and _are_explained(values[others], np.isin(others, far), coding, not is_lone_and_clear):
        far = far[:0]
    return np.union1d(rows[coded], far)


def _coded(targets: Doubles) -> Indices:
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


def _beyond_the_tail(targets: Doubles) -> Indices:
    """The few values beyond a gap that is too wide for the tail below it.

    In a Pareto tail, each gap between the logarithms of ranked values, times its rank, is an exponential draw whose
    mean is Hill's estimate of the tail index. Lighter tails leave narrower gaps.
    """
    if len(targets) <= _FEWEST_IN_TAIL:
        return np.empty(0, np.intp)
    distances = np.abs(targets - np.median(targets))
    most = _most_outliers(len(targets))
    n_ranked = min(most + _MOST_IN_TAIL + 1, len(targets) * 2 // 3, int(np.count_nonzero(distances)))
    farthest = np.argpartition(-distances, n_ranked)[:n_ranked]
    farthest = farthest[np.argsort(-distances[farthest], kind="stable")]
    gaps = -np.diff(np.log(distances[farthest]))
    spacings = gaps * np.arange(1, len(gaps) + 1)
    for n_outliers in np.flatnonzero(gaps[:most] > np.log(_LEAST_GAP))[::-1] + 1:
        tail = spacings[n_outliers : n_outliers + _MOST_IN_TAIL]
        if len(tail) < _FEWEST_IN_TAIL:
            continue
        if spacings[n_outliers - 1] > tail.sum() * (_FALSE_ALARMS ** (-1 / len(tail)) - 1):
            return farthest[:n_outliers]
    return farthest[:0]


def _most_outliers(n_rows: int) -> int:
    """More than so many are a kind of case, and no slips."""
    return max(3, int(n_rows**0.5 / 3))


def _far_from_a_line(rows: Indices, targets: Doubles, values: Doubles, coding: Coding) -> Indices:
    """Those of the farthest `rows` whose errors lie beyond the tail of the others' errors, as differences or ratios.

    Where the columns account for most of the targets' spread, a slip stands out far more among the errors.
    """
    if len(rows) < _FEWEST_FITTED:
        return rows[:0]
    distances, most = np.abs(targets[rows] - np.median(targets[rows])), _most_outliers(len(rows))
    farthest = np.argpartition(-distances, most)[: most + 1]
    farthest = farthest[np.argsort(-distances[farthest], kind="stable")]
    ranked = distances[farthest]
    gaps = np.flatnonzero((ranked[:-1] > _LEAST_GAP_OF_A_SUSPECT * ranked[1:]) & (ranked[1:] > 0))
    if not len(gaps):
        return rows[:0]
    suspects = farthest[: gaps[-1] + 1]
    # The tail to hold them against is that of all the rows, so a long table's largest values are all kept.
    is_largest = distances > np.quantile(distances, max(1 - _MOST_FITTED / 10 / len(rows), 0))
    is_fitted = is_largest | (np.arange(len(rows)) % (1 + len(rows) // _MOST_FITTED) == 0)
    is_fitted[suspects] = False
    taken = rows[np.r_[suspects, np.flatnonzero(is_fitted)]]
    taken_targets, n_suspects = targets[taken], len(suspects)
    for as_ratios in (True, False) if taken_targets.min() > 0 else (False,):
        scaled = np.log(taken_targets) if as_ratios else taken_targets
        errors = _errors_of_a_line(scaled, values[taken], coding, n_suspects)
        if errors[n_suspects:].var() < _MOST_UNEXPLAINED * scaled[n_suspects:].var():
            far = _beyond_the_tail(np.exp(errors.clip(max=700)) if as_ratios else errors)
            # An error that has another sign, or is far larger than the target is odd, is of an outlying cell in X.
            odd = scaled[far] - np.median(scaled)
            is_of_target = (errors[far] * odd > 0) & (np.abs(errors[far]) < 2 * np.abs(odd))
            return taken[far[is_of_target & (far < n_suspects)]]
    return rows[:0]


def _errors_of_a_line(targets: Doubles, values: Doubles, coding: Coding, n_suspects: int) -> Doubles:
    """Each row's error under a ridge regression that saw neither that row nor the first `n_suspects`."""
    fitted, parts = slice(n_suspects, None), []
    for code, cells in zip(coding.columns, values.T, strict=True):
        if code.levels is None:
            parts.append(cells[:, None])
        else:
            levels, counts = np.unique(cells, return_counts=True)
            parts.append(cells[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
    inputs, targets = np.hstack(parts, dtype=float), targets - targets[fitted].mean()
    inputs = np.nan_to_num(inputs - column_means(inputs[fitted]))
    inputs /= np.maximum(np.abs(inputs[fitted]).max(axis=0), 1e-100)
    inputs /= np.maximum(np.linalg.norm(inputs[fitted], axis=0), 1)
    strongest = np.argsort(-np.abs(targets[fitted] @ inputs[fitted]), kind="stable")
    inputs = inputs[:, strongest[: min(_MOST_INPUTS, len(targets) // 10)]]
    gram = inputs[fitted].T @ inputs[fitted] + 1e-3 * np.eye(inputs.shape[1])
    projection = np.linalg.solve(gram, inputs[fitted].T)
    errors = targets - inputs @ (projection @ targets[fitted])
    errors[fitted] /= 1 - (inputs[fitted] * projection.T).sum(axis=1)
    return errors


def _are_explained(values: Doubles, is_far: Flags, coding: Coding, by_rank: bool) -> bool:
    """Whether one column sets the same rows apart, as a size does the largest firms, or a level a kind of case.

    With `by_rank`, it is enough that they are nearer to one end of a column than chance would put them.
    """
    n_far = np.count_nonzero(is_far)
    for code, column in zip(coding.columns, values.T, strict=True):
        far_values, others = column[is_far], column[~is_far & ~np.isnan(column)]
        if np.isnan(far_values).any() or not len(others):
            continue
        if n_far > 1 and np.ptp(far_values) == 0 and np.count_nonzero(others == far_values[0]) <= n_far:
            return True
        if code.levels is None:
            middle = np.median(others)
            if np.abs(far_values - middle).min() > 2 * np.abs(others - middle).max():
                return True
            n_beyond = min(
                np.count_nonzero(others >= far_values.min()), np.count_nonzero(others <= far_values.max())
            )
            chance = 2 * len(coding.columns) * ((n_far + n_beyond) / len(column)) ** n_far
            if by_rank and (not n_beyond or chance < _BY_CHANCE):
                return True
    return False
