"""Columns that give the outcome away, as one does that is filled in after the outcome is known.

bench/screening.py checks the limits on real tables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._data.arrays import Doubles, Flags
from fastboot._data.screening.sample import Agreement, Sample
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_ENOUGH_ROWS, _FEW_VALUES, _MANY_VALUES = 20, 10, 20
# The share of the target's variation that a column leaves unexplained: at most so much, for a leak and a near one.
_OF_CLASSES, _OF_A_QUANTITY = (0.03, 0.15), (0.002, 0.02)
# A copy of the classes with a few slips, where no other column comes near.
_OF_A_RECODING = 0.1
# A column that leaves more than this is no rival to one that leaves nearly nothing.
_RIVAL = 0.5
# Gaps give a class away if sensitivity and specificity add up to 1 and so much (Youden's index), or if they mark so
# large a part of it and next to no other row.
_YOUDEN, _PART, _PURITY = 0.85, 0.3, 0.995
_MOST_CLASSES = 20
# A value that so many rows hold, as a fee's 0, is no copy.
_HEAP = 0.3


class Leaks(NamedTuple):
    """The names of the columns that give the outcome away, and of those that nearly do."""

    certain: list[str]
    suspected: list[str]


def _n_classes(sample: Sample) -> int:
    return int(np.count_nonzero(np.bincount(sample.y))) if sample.has_classes else 1


def _is_fine(variable: Variable, agreement: Agreement, sample: Sample) -> bool:
    """Whether it has too many values to be the classes under other names."""
    return variable.kind != TEXT and agreement.n_distinct > max(_MANY_VALUES, 2 * _n_classes(sample))


def _unexplained(variable: Variable, agreement: Agreement, sample: Sample) -> float:
    """How much rows that are neighbours in the column disagree in the target, where 1 is as random rows do."""
    n_pairs, in_pairs = agreement.n_ties, agreement.in_ties
    if is_fine := _is_fine(variable, agreement, sample):
        # Where one class ends and the next begins, neighbours must differ.
        in_steps = max(agreement.in_steps - (_n_classes(sample) - 1) / sample.by_chance, 0)
        # Rows of equal value may merely be one subject's. Those of the next value show whether it is more.
        if in_steps > agreement.n_steps / 4 and agreement.n_ties > agreement.n_steps:
            return in_steps / agreement.n_steps
        n_pairs, in_pairs = n_pairs + agreement.n_steps, in_pairs + in_steps
    n_telling = n_pairs * sample.by_chance * (1 if is_fine else 2) if sample.has_classes else n_pairs
    return in_pairs / n_pairs if min(n_pairs, n_telling) >= _ENOUGH_ROWS else 1.0


def _without_copies(variable: Variable, sample: Sample) -> float:
    """As `_unexplained`, with one row of each value but for any heap, since copies of a row agree by nature."""
    values = variable.values[sample.rows]
    _, firsts, numbers, sizes = np.unique(values, return_index=True, return_inverse=True, return_counts=True)
    some = sample.where(np.union1d(firsts, np.flatnonzero(sizes[numbers] > _HEAP * len(values))))
    return _unexplained(variable, some.agreements([variable])[0], some)


def _events(sample: Sample) -> Flags:
    """(n_rows, n) what gaps may mark: each class, or that a quantity is 0, as an amount is without a claim."""
    if not sample.has_classes:
        return np.column_stack([sample.y == 0, sample.y != 0])
    return sample.y[:, None] == np.argsort(-np.bincount(sample.y), kind="stable")[:_MOST_CLASSES]


def _mark_an_event(marks: Flags, events: Flags) -> Flags:
    """Whether the marks (n_variables, n_rows), or their absence, all but name one of the `events`."""
    n_rows, n_events = len(events), events.sum(axis=0)
    both = marks.astype(np.float32) @ events.astype(np.float32)
    n_marked = marks.sum(axis=1, keepdims=True)
    found = np.zeros(len(marks), bool)
    for hits, n_flagged in ((both, n_marked), (n_events - both, n_rows - n_marked)):
        sensitivity, precision = hits / np.maximum(n_events, 1), hits / np.maximum(n_flagged, 1)
        youden = sensitivity - (n_flagged - hits) / np.maximum(n_rows - n_events, 1)
        if events.shape[1] > 2:
            # Among many classes, a column may well not apply to one of them.
            names_it = (youden >= _YOUDEN) & (precision >= 0.9)
        else:
            is_part = (precision >= _PURITY) & (sensitivity >= _PART) & (n_events <= 0.6 * n_rows)
            names_it = (youden >= _YOUDEN) | is_part
        found |= (names_it & (np.minimum(hits, n_rows - n_events) >= _ENOUGH_ROWS * 0.75)).any(axis=1)
    return found


def _given_away_by_gaps(variables: Sequence[Variable], n_distinct: Doubles, sample: Sample) -> Flags:
    """A fee that is charged only on default is blank, or 0, in the other rows."""
    events, by_gaps, by_zeros = _events(sample), [], []
    for values in sample.blocks(variables):
        by_gaps.append(_mark_an_event(np.isnan(values), events))
        by_zeros.append(_mark_an_event(values == 0, events))
    is_amount = np.array([variable.kind == NUMBER for variable in variables])
    if sample.has_classes:
        is_amount &= (n_distinct >= _FEW_VALUES) & (events.shape[1] == 2)
    return np.concatenate(by_gaps) | (np.concatenate(by_zeros) & is_amount)


def find_leaks(variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample) -> Leaks:
    if not variables or len(sample) < _ENOUGH_ROWS or np.ptp(sample.y) == 0:
        return Leaks([], [])
    limit, near = _OF_CLASSES if sample.has_classes else _OF_A_QUANTITY
    left = np.array([_unexplained(*pair, sample) for pair in zip(variables, agreements, strict=True)])
    for place in np.flatnonzero(left <= near).tolist():
        if (
            _is_fine(variables[place], agreements[place], sample)
            and agreements[place].n_ties > len(sample) / 10
        ):
            left[place] = max(left[place], _without_copies(variables[place], sample) - limit)
    if not sample.has_classes:
        # A quantity that follows the date so closely has a trend.
        left[[variable.dates is not None for variable in variables]] = 1
    n_distinct = np.array([agreement.n_distinct for agreement in agreements], np.float64)
    by_gaps = _given_away_by_gaps(variables, n_distinct, sample)
    is_measured = ~by_gaps & (n_distinct >= _FEW_VALUES) & [variable.kind == NUMBER for variable in variables]

    is_near = by_gaps | (left <= near)
    stands_out = left[~is_near].min(initial=1) > _RIVAL
    is_leak = by_gaps | (left <= limit)
    if sample.has_classes and stands_out:
        is_leak |= (n_distinct < _FEW_VALUES) & (left <= _OF_A_RECODING)
    # Where several measurements part the classes, and others come near, the classes are just easy to tell apart.
    if sample.has_classes and np.count_nonzero(is_measured & is_near) > 1:
        is_leak &= ~is_measured | stands_out
        stands_out = False
    is_suspect = is_near & ~is_leak & (stands_out or left <= limit)
    if is_leak.all():
        is_leak, is_suspect = is_suspect, is_leak
    names = np.array([variable.name for variable in variables], object)
    return Leaks(names[is_leak].tolist(), names[is_suspect].tolist())
