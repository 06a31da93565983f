"""Columns that give the outcome away, as one does that is filled in after the outcome is known.

bench/screening.py checks the limits on real tables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data.screening.recodings import are_bands, are_parts_of_the_total, mark_the_event
from fastboot._data.screening.sample import Agreement, Sample, ranks
from fastboot._data.screening.subjects import MOST_STAMPS
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_ENOUGH_ROWS, _FEW_VALUES, _MANY_VALUES = 20, 10, 20
# The share of the target's variation that a column leaves unexplained: at most so much, for a leak and a near one.
_OF_CLASSES, _OF_A_QUANTITY = (0.03, 0.15), (0.002, 0.02)
# A copy of the classes with a few slips, where no other column comes near.
_OF_A_RECODING = 0.1
# A column that leaves more than this is no rival to one that leaves nearly nothing.
_RIVAL = 0.5
# A column that is a function of a quantity, but for rounding, leaves so little of its ranks' variance.
_EXACT = 1e-4
_LEAST_FILLED, _MOST_OTHERS, _MOST_KEYS, _CLEAR = 0.25, 30, 8, 4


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


def _without_copies(variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample) -> Sample:
    """Copies of a row agree in every column, and would make a leak of any. They may differ in a stamp or two."""
    fine = [pair for pair in zip(variables, agreements, strict=True) if _is_fine(*pair, sample)]
    repeating = [variable for variable, agreement in fine if agreement.n_ties > len(sample) / 10]
    if len(repeating) < max(2, len(fine) - MOST_STAMPS):
        return sample
    keys = np.column_stack([*(variable.values[sample.rows] for variable in repeating[:_MOST_KEYS]), sample.y])
    return sample.where(np.sort(np.unique(np.nan_to_num(keys, nan=np.inf), axis=0, return_index=True)[1]))


def _left_by(variable: Variable, agreement: Agreement, sample: Sample, limit: float, near: float) -> float:
    """As `_unexplained`, but a few gaps do not hide a leak."""
    if not sample.has_classes and variable.dates is not None:
        # A quantity that follows the date closely has a trend.
        return 1
    left, missing = _unexplained(variable, agreement, sample), agreement.n_missing / len(sample)
    if 0 < missing <= 1 - _LEAST_FILLED and limit < left <= 1.5 * missing + near:
        sample = sample.where(~np.isnan(variable.values[sample.rows]))
        [agreement] = sample.agreements([variable])
        left = min(left, _unexplained(variable, agreement, sample)) if np.ptp(sample.y) else left
    return left


def _is_exact(variable: Variable, sample: Sample) -> bool:
    """Whether it is the quantity again, in another unit, or looks like the classes' labels or their probabilities."""
    filled = sample.where(~np.isnan(variable.values[sample.rows]))
    values = variable.values[filled.rows]
    if not sample.has_classes:
        return bool(1 - np.corrcoef(ranks(values), ranks(filled.y))[0, 1] ** 2 < _EXACT)
    means = np.bincount(filled.y, values) / np.maximum(np.bincount(filled.y), 1)
    return bool(np.abs(means - np.arange(len(means))).max() < 0.25)


def _predict_too(others: Sequence[Variable], correlations: Doubles, sample: Sample) -> bool:
    """Whether any of these say something of the target, by its ranks or by their levels."""
    if not others:
        return False
    by_ranks = np.abs(sample.scores(others[:_MOST_OTHERS]).T @ sample.targets).max() / len(sample) ** 0.5
    return bool(by_ranks > _CLEAR or correlations.max() * len(sample) ** 0.5 > _CLEAR * sample.spread)


def find_leaks(
    variables: Sequence[Variable], agreements: Sequence[Agreement], sample: Sample, is_array: bool
) -> Leaks:
    if not variables or len(sample) < _ENOUGH_ROWS or np.ptp(sample.y) == 0:
        return Leaks([], [])
    limit, near = _OF_CLASSES if sample.has_classes else _OF_A_QUANTITY
    left = np.array(
        [_left_by(*pair, sample, limit, near) for pair in zip(variables, agreements, strict=True)]
    )
    if (left <= near).any() and len(originals := _without_copies(variables, agreements, sample)) < 0.95 * len(
        sample
    ):
        return find_leaks(variables, originals.agreements(variables), originals, is_array)
    n_distinct = np.array([agreement.n_distinct for agreement in agreements])
    is_recoding = mark_the_event(variables, agreements, sample) | are_bands(variables, agreements, sample)
    is_part = are_parts_of_the_total(variables, sample)
    is_measured = (
        ~is_recoding & (n_distinct >= _FEW_VALUES) & [variable.kind == NUMBER for variable in variables]
    )

    is_near, is_leak = is_recoding | is_part | (left <= near), is_recoding | is_part | (left <= limit)
    rival = left[~is_near].min(initial=1)
    is_suspect = is_leak | (is_near & ((rival > _RIVAL) | (3 * left < rival)))
    if sample.has_classes and rival > _RIVAL:
        is_leak |= (n_distinct < _FEW_VALUES) & (left <= _OF_A_RECODING)
    # Where several measurements part the classes, the classes are just easy to tell apart.
    is_easy = sample.has_classes and np.count_nonzero(is_measured & (left <= _RIVAL / 2)) > 1
    if is_easy:
        is_suspect &= ~is_measured | (left <= limit)

    if (is_leak & is_measured).any():
        # What was made from the outcome is predicted by the outcome's causes. A precise measurement may be the cause.
        others = [variable for variable, is_other in zip(variables, ~is_near, strict=True) if is_other]
        is_in_doubt = (
            is_array or is_easy
            if sample.has_classes
            else not _predict_too(others, 1 - left[~is_near], sample)
        )
        for place in np.flatnonzero(is_leak & is_measured & is_in_doubt).tolist():
            is_leak[place] = _is_exact(variables[place], sample)
    if is_leak.all():
        is_leak = ~is_leak
    names = np.array([variable.name for variable in variables], object)
    return Leaks(names[is_leak].tolist(), names[is_suspect & ~is_leak].tolist())
