"""Leaks that were made from the outcome: filled in only for an event, cut from a quantity, or adding up to it."""

from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Doubles, Flags
from fastboot._data.screening.sample import Sample
from fastboot._data.screening.variables import NUMBER, Variable

# Marked rows name an event if sensitivity and specificity add up to 1 and so much (Youden's index), or if they are so
# large a part of it and next to none is another's.
_YOUDEN, _PART, _PURITY = 0.85, 0.3, 0.995
_FEWEST_MARKED, _FEWEST_WITH_A_LEVEL, _MOST_CLASSES = 15, 30, 20
_VALUES_OF_AN_AMOUNT, _MOST_BANDS, _FEWEST_ROWS = 10, 20, 100
_ROWS_OF_A_SUM, _COLUMNS_OF_A_SUM = 1000, 100


def _events(sample: Sample) -> Flags:
    """(n_rows, n) what may be marked: each class, or that a quantity is 0, as an amount is without a claim."""
    if not sample.is_categorical:
        return np.column_stack([sample.y == 0, sample.y != 0])
    return sample.y[:, None] == np.argsort(-np.bincount(sample.y), kind="stable")[:_MOST_CLASSES]


def _mark_an_event(marks: Flags, events: Flags, must_be_pure: bool = False) -> Flags:
    """Whether the marks (n_variables, n_rows) all but name one of the `events`."""
    n_rows, n_events = len(events), events.sum(axis=0)
    hits, n_marked = marks.astype(np.float32) @ events.astype(np.float32), marks.sum(axis=1, keepdims=True)
    sensitivity, precision = hits / np.maximum(n_events, 1), hits / np.maximum(n_marked, 1)
    is_whole = sensitivity - (n_marked - hits) / np.maximum(n_rows - n_events, 1) >= _YOUDEN
    is_part = (precision >= _PURITY) & (sensitivity >= _PART) & (n_events <= 0.6 * n_rows)
    if must_be_pure:
        names_it = is_part & (hits >= _FEWEST_WITH_A_LEVEL)
    else:
        # Among many classes, a column may well not apply to one of them.
        names_it = is_whole & (precision >= 0.9) if events.shape[1] > 2 else is_whole | is_part
    return (names_it & (np.minimum(hits, n_rows - n_events) >= _FEWEST_MARKED)).any(axis=1)


def _commonest(values: Doubles) -> Doubles:
    """(n_variables, 1) the value of most rows, if there is one: the median of the first few."""
    first_rows = values[:, :101]
    return np.sort(first_rows, axis=1)[:, [first_rows.shape[1] // 2]]


def mark_the_event(variables: Sequence[Variable], sample: Sample) -> Flags:
    """Flag the columns that mark an event, as a fee that is charged on default is otherwise blank, 0 or "none"."""
    events, blocks = _events(sample), []
    for values in sample.blocks(variables):
        gaps, zeros = np.isnan(values), values == 0
        by_gaps = _mark_an_event(gaps, events) | _mark_an_event(~gaps, events)
        by_zeros = _mark_an_event(zeros, events) | _mark_an_event(~zeros, events)
        by_unusual = _mark_an_event(~gaps & (values != _commonest(values)), events, must_be_pure=True)
        blocks.append([by_gaps, by_zeros, by_unusual])
    by_gaps, by_zeros, by_unusual = np.hstack(blocks)
    is_amount = np.array([variable.kind == NUMBER for variable in variables])
    if sample.is_categorical:
        is_amount &= [found.n_distinct >= _VALUES_OF_AN_AMOUNT for found in sample.agreements(variables)]
    if sample.n_classes > 2:
        # Of many classes, one may well be alone in having feathers.
        return by_gaps | (by_zeros & by_unusual & is_amount)
    return by_gaps | (by_zeros & is_amount) | by_unusual


def _is_band(variable: Variable, sample: Sample) -> bool:
    agreement = sample.agreement(variable)
    if agreement.n_distinct > _MOST_BANDS or agreement.icc <= 0.1 or sample.n_classes == 2:
        return False
    filled = sample.filled(variable)
    order = np.argsort(filled.y, kind="stable")
    y, levels = filled.y[order], filled.values(variable)[order]
    borders, n_levels = 1 + np.flatnonzero(np.diff(levels)), len(np.unique(levels))
    n_slips = len(y) // 200 if n_levels > 2 else 0
    if len(y) < _FEWEST_ROWS or not 0 < len(borders) <= max(n_levels, filled.n_classes) - 1 + n_slips:
        return False
    if filled.is_categorical:
        return True
    # A level that truly moves the target far leaves a valley in it, where a cut leaves none.
    step = max(3, len(y) // 100)
    spans = np.diff(y[np.clip(borders[:, None] + step * np.array([-5, -1, 1, 5]), 0, len(y) - 1)], axis=1)
    return bool(np.median(spans[:, 1] - 0.8 * np.maximum(spans[:, 0], spans[:, 2])) <= 0)


def are_bands(variables: Sequence[Variable], sample: Sample) -> Flags:
    """Flag the columns whose levels are ranges of a quantity, or sets of classes, unless the table has many such."""
    found = np.array([_is_band(variable, sample) for variable in variables])
    return found & (not sample.is_categorical or np.count_nonzero(found) <= 2)


def are_parts_of_the_total(variables: Sequence[Variable], sample: Sample) -> Flags:
    """Flag the few amounts whose sum or difference is the target, as a bill's items add up to it."""
    rows, y = sample.rows[:_ROWS_OF_A_SUM], sample.y[:_ROWS_OF_A_SUM]
    indices = [i for i, variable in enumerate(variables) if variable.kind == NUMBER and variable.span[0] >= 0]
    indices, is_part = indices[: min(_COLUMNS_OF_A_SUM, len(rows) // 3)], np.zeros(len(variables), bool)
    if len(indices) > 1 and not sample.is_categorical:
        amounts = np.nan_to_num([variables[index].values[rows] for index in indices]).T
        sizes = np.maximum(amounts.max(axis=0), 1e-30)
        gram = (amounts / sizes).T @ (amounts / sizes)
        signs = np.rint(np.linalg.solve(gram + 1e-9 * np.eye(len(indices)), (amounts / sizes).T @ y) / sizes)
        is_exact = np.abs(amounts @ signs - y).max() <= 1e-3 * y.std()
        is_part[indices] = is_exact & (signs != 0) & (np.abs(signs).max() == 1)
    return is_part
