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
# A cut through uniform values explains three quarters of their variance, and one through normal values less.
_OF_ONE_CLOUD = 0.8
_ROWS_OF_A_SUM, _COLUMNS_OF_A_SUM = 1000, 100


class Leaks(NamedTuple):
    """The names of the columns that give the outcome away, and of those that nearly do."""

    certain: list[str]
    suspected: list[str]


def _is_fine(variable: Variable, agreement: Agreement, sample: Sample) -> bool:
    """Whether it has too many values to be the classes under other names."""
    return variable.kind != TEXT and agreement.n_distinct > max(_MANY_VALUES, 2 * sample.n_classes)


def _unexplained(variable: Variable, agreement: Agreement, sample: Sample) -> float:
    """How much rows that are neighbours in the column disagree in the target, where 1 is as random rows do."""
    n_pairs, in_pairs = agreement.n_ties, agreement.in_ties
    if is_fine := _is_fine(variable, agreement, sample):
        # Where one class ends and the next begins, neighbours must differ.
        in_steps = max(agreement.in_steps - (sample.n_classes - 1) / sample.by_chance, 0)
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


def _parts_of_the_total(variables: Sequence[Variable], sample: Sample) -> Flags:
    """Mark the few amounts whose sum or difference is the target, as a bill's items add up to it."""
    rows, y = sample.rows[:_ROWS_OF_A_SUM], sample.y[:_ROWS_OF_A_SUM]
    places = [i for i, variable in enumerate(variables) if variable.kind == NUMBER and variable.span[0] >= 0]
    places, is_part = places[: min(_COLUMNS_OF_A_SUM, len(rows) // 3)], np.zeros(len(variables), bool)
    if len(places) > 1:
        amounts = np.nan_to_num([variables[place].values[rows] for place in places]).T
        sizes = np.maximum(amounts.max(axis=0), 1e-300)
        gram = (amounts / sizes).T @ (amounts / sizes)
        signs = np.rint(np.linalg.solve(gram + 1e-9 * np.eye(len(places)), (amounts / sizes).T @ y) / sizes)
        is_exact = np.abs(amounts @ signs - y).max() <= 1e-3 * y.std()
        is_part[places] = is_exact & (signs != 0) & (np.abs(signs).max() == 1)
    return is_part


def _is_a_plain_cut(variable: Variable, sample: Sample) -> bool:
    """Whether two classes are the two sides of a cut through one cloud of values, and not two clouds."""
    values = variable.values[sample.rows]
    return sample.n_classes == 2 and bool(np.corrcoef(values, sample.y)[0, 1] ** 2 < _OF_ONE_CLOUD)


def _left_by_each(variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample) -> Doubles:
    limit, near = _OF_CLASSES if sample.has_classes else _OF_A_QUANTITY
    left = np.ones(len(variables))
    for place, (variable, agreement) in enumerate(zip(variables, agreements, strict=True)):
        # A quantity that follows the date closely has a trend.
        if sample.has_classes or variable.dates is None:
            left[place] = _unexplained(variable, agreement, sample)
        if (
            left[place] <= near
            and _is_fine(variable, agreement, sample)
            and agreement.n_ties > len(sample) / 10
        ):
            left[place] = max(left[place], _without_copies(variable, sample) - limit)
    return left


def find_leaks(
    variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample, is_array: bool
) -> Leaks:
    if not variables or len(sample) < _ENOUGH_ROWS or np.ptp(sample.y) == 0:
        return Leaks([], [])
    limit, near = _OF_CLASSES if sample.has_classes else _OF_A_QUANTITY
    left = _left_by_each(variables, agreements, sample)
    n_distinct = np.array([agreement.n_distinct for agreement in agreements], np.float64)
    is_sure = _given_away_by_gaps(variables, n_distinct, sample)
    if not sample.has_classes and not is_array:
        is_sure |= _parts_of_the_total(variables, sample)
    is_measured = ~is_sure & (n_distinct >= _FEW_VALUES) & [variable.kind == NUMBER for variable in variables]

    is_near, is_leak = is_sure | (left <= near), is_sure | (left <= limit)
    rival = left[~is_near].min(initial=1)
    is_suspect = is_near & ((rival > _RIVAL) | (3 * left < rival))
    if sample.has_classes and rival > _RIVAL:
        is_leak |= (n_distinct < _FEW_VALUES) & (left <= _OF_A_RECODING)
    # Where several measurements part the classes, and others come near, the classes are just easy to tell apart.
    if sample.has_classes and np.count_nonzero(is_measured & is_near) > 1:
        is_leak &= ~is_measured | (rival > _RIVAL)
        is_suspect &= ~is_measured | (left <= limit)
    # In an array, such a cut is how a simulation makes its classes.
    for place in np.flatnonzero(is_leak & is_measured & is_array).tolist():
        is_leak[place] = not _is_a_plain_cut(variables[place], sample)
    if is_leak.all():
        is_leak, is_suspect = ~is_leak, is_leak
    names = np.array([variable.name for variable in variables], object)
    return Leaks(names[is_leak].tolist(), names[is_suspect & ~is_leak].tolist())
