"""Target leakage: columns that give the outcome away, as one does that is filled in after the outcome is known.

bench/screening.py checks the limits on real tables.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data.screening.recodings import are_bands, are_parts_of_the_total, mark_the_event
from fastboot._data.screening.sample import Sample, ranks
from fastboot._data.screening.subjects import MOST_SERIAL_COLUMNS
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_ENOUGH_ROWS, _FEW_VALUES, _MANY_VALUES = 20, 10, 20
# The share of the target's variation that a column leaves unexplained: at most so much, for a leak and a near one.
_CATEGORICAL_LIMITS, _ORDERED_LIMITS = (0.03, 0.15), (0.002, 0.02)
# A copy of the classes with a few slips, where no other column comes near.
_OF_A_RECODING = 0.1
# A column that leaves more than this is no rival to one that leaves nearly nothing.
_RIVAL = 0.5
# A column that is a function of a quantity, but for rounding, leaves so little of its ranks' variance.
EXACT = 1e-4
_LEAST_FILLED, _MOST_OTHERS, _MOST_KEYS, _CLEAR_Z = 0.25, 30, 8, 4


class Leaks(NamedTuple):
    """The names of the columns that give the outcome away, and of those that nearly do."""

    certain: list[str]
    suspected: list[str]


def _is_continuous(variable: Variable, sample: Sample) -> bool:
    """Whether it has too many values to be the classes under other names."""
    n_distinct = sample.agreement(variable).n_distinct
    return variable.kind != TEXT and n_distinct > max(_MANY_VALUES, 2 * sample.n_classes)


def _unexplained(variable: Variable, sample: Sample) -> float:
    """How much rows that are neighbours in the column disagree in the target, where 1 is as random rows do."""
    n_ties, in_ties, n_steps, in_steps, _ = sample.agreement(variable)
    n_pairs, disagreement = n_ties, in_ties
    if is_continuous := _is_continuous(variable, sample):
        # Where one class ends and the next begins, neighbours must differ.
        in_steps = max(in_steps - (sample.n_classes - 1) / sample.chance_disagreement, 0)
        # Rows of equal value may merely be one subject's. Those of the next value show whether it is more.
        if in_steps > n_steps / 4 and n_ties > n_steps:
            return in_steps / n_steps
        n_pairs, disagreement = n_ties + n_steps, in_ties + in_steps
    # With a rare class, most pairs agree by chance, and tell nothing.
    n_informative = n_pairs * sample.chance_disagreement * (1 if is_continuous else 2)
    is_enough = n_pairs >= _ENOUGH_ROWS and (n_informative >= _ENOUGH_ROWS or not sample.is_categorical)
    return disagreement / n_pairs if is_enough else 1.0


def _without_duplicates(variables: Sequence[Variable], sample: Sample) -> Sample:
    """Duplicate rows agree in every column, but for a serial number or two, and would make a leak of any."""
    continuous = [variable for variable in variables if _is_continuous(variable, sample)]
    repeating = [variable for variable in continuous if sample.agreement(variable).n_ties > len(sample) / 10]
    if len(repeating) < max(2, len(continuous) - MOST_SERIAL_COLUMNS):
        return sample
    keys = np.column_stack([*map(sample.values, repeating[:_MOST_KEYS]), sample.y])
    return sample.one_row_each(np.nan_to_num(keys, nan=np.inf))


def _unexplained_despite_gaps(variable: Variable, sample: Sample, limit: float, near: float) -> float:
    """As `_unexplained`, but a few missing cells do not hide a leak."""
    if variable.is_date and not sample.is_categorical:
        # A quantity that follows the date closely has a trend.
        return 1
    share, missing = _unexplained(variable, sample), sample.agreement(variable).n_missing / len(sample)
    gaps_may_explain_it = 0 < missing <= 1 - _LEAST_FILLED and limit < share <= 1.5 * missing + near
    if gaps_may_explain_it and np.ptp((filled := sample.filled(variable)).y):
        return min(share, _unexplained(variable, filled))
    return share


def _is_exact(variable: Variable, sample: Sample) -> bool:
    """Whether it is the quantity again, in another unit, or looks like the classes' labels or their probabilities."""
    filled = sample.filled(variable)
    values = filled.values(variable)
    if not sample.is_categorical:
        return bool(1 - np.corrcoef(ranks(values), ranks(filled.y))[0, 1] ** 2 < EXACT)
    means = np.bincount(filled.y, values) / np.maximum(np.bincount(filled.y), 1)
    return bool(np.abs(means - np.arange(len(means))).max() < 0.25)


def _predict_too(others: Sequence[Variable], explained: Doubles, sample: Sample) -> bool:
    """Whether any of these predict the target, by a trend or by the share of it that each has `explained`."""
    if not others:
        return False
    by_levels = explained.max() * len(sample) ** 0.5 > _CLEAR_Z * sample.disagreement_sd
    return bool(by_levels or sample.largest_trend(others[:_MOST_OTHERS]) > _CLEAR_Z)


def find_leaks(variables: Sequence[Variable], sample: Sample, is_array: bool) -> Leaks:
    if not variables or len(sample) < _ENOUGH_ROWS or np.ptp(sample.y) == 0:
        return Leaks([], [])
    n_distinct = np.array([agreement.n_distinct for agreement in sample.agreements(variables)])
    limit, near = _CATEGORICAL_LIMITS if sample.is_categorical else _ORDERED_LIMITS
    unexplained = np.array([_unexplained_despite_gaps(column, sample, limit, near) for column in variables])
    originals = _without_duplicates(variables, sample) if (unexplained <= near).any() else sample
    if len(originals) < 0.95 * len(sample):
        return find_leaks(variables, originals, is_array)

    is_recoding = mark_the_event(variables, sample) | are_bands(variables, sample)
    is_number = np.array([variable.kind == NUMBER for variable in variables])
    is_measured = is_number & ~is_recoding & (n_distinct >= _FEW_VALUES)
    is_leak = is_recoding | are_parts_of_the_total(variables, sample) | (unexplained <= limit)
    is_near = is_leak | (unexplained <= near)
    rival = unexplained[~is_near].min(initial=1)
    is_suspect = is_leak | (is_near & ((rival > _RIVAL) | (3 * unexplained < rival)))

    # A precise measurement may be the outcome's true cause. It is then a leak only if it is the outcome exactly.
    may_be_cause = False
    if sample.is_categorical:
        if rival > _RIVAL:
            is_leak |= (n_distinct < _FEW_VALUES) & (unexplained <= _OF_A_RECODING)
        # Where several measurements separate the classes, the classes are just easy to tell apart.
        is_easy = bool(np.count_nonzero(is_measured & (unexplained <= _RIVAL / 2)) > 1)
        if is_easy:
            is_suspect &= ~is_measured | (unexplained <= limit)
        may_be_cause = is_array or is_easy
    elif (is_leak & is_measured).any():
        # If it had been made from the outcome, the outcome's causes would be among the other columns.
        others = list(compress(variables, ~is_near))
        may_be_cause = not _predict_too(others, 1 - unexplained[~is_near], sample)
    for index in np.flatnonzero(is_leak & is_measured & may_be_cause).tolist():
        is_leak[index] = _is_exact(variables[index], sample)
    if is_leak.all():  # nothing would be left to learn from
        is_leak[:] = False
    names = np.array([variable.name for variable in variables], object)
    return Leaks(names[is_leak].tolist(), names[is_suspect & ~is_leak].tolist())
