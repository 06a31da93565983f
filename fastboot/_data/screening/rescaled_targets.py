"""Leaks of a quantity on another scale: the rate where the target is a total, or the total where it is a mean.

A rate over a large exposure has little noise, so a true cause, such as age in a life table, may all but fix it. So a
column is left out only if it is that very number, and one that merely follows it closely is suspected.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._data.screening.leaks import EXACT, Leaks, find_leaks
from fastboot._data.screening.recodings import are_bands
from fastboot._data.screening.sample import Sample, ranks, standardised
from fastboot._data.screening.variables import TEXT, Variable

_FEWEST_ROWS, _SLIPS = 20, 0.01
# Shares of the ranks' variance that a column leaves: at most so much if it is cut in two, or only a little off.
_LEFT_BY_A_CUT, _LEFT_BY_ERRORS = 0.7, 0.002
# How far off a rate may be, as when it was worked out before the exposure was rounded.
_RELATIVE_ERROR = 0.03
# A gap between two levels is a valley if it is so many times those within them.
_VALLEY = 5


class Rescaled(NamedTuple):
    """(n_rows,) each: the `values` of the target times or over the `sizes`, which are exposures or weights."""

    values: Doubles
    sizes: Doubles


def rescaled_targets(targets: Array, exposures: Doubles | None, weights: Doubles) -> list[Rescaled]:
    """Weights may be what a mean was taken over, or stand in for an exposure, so they are tried both ways."""
    found = []
    for sizes in (exposures, weights):
        if sizes is not None and np.ptp(sizes[weights > 0]):
            found.append(Rescaled(targets / np.where(sizes > 0, sizes, 1), sizes))
    if np.ptp(weights[weights > 0]):
        found.append(Rescaled(targets * weights, weights))
    return found


def _correlation(first: Doubles, second: Doubles) -> float:
    """Spearman's."""
    return float(standardised(np.column_stack([ranks(first), ranks(second)])).prod(axis=1).mean())


def _is_rounded(values: Doubles, quantity: Doubles) -> bool:
    """Whether they rise with it in steps. A true cause that parts it as cleanly leaves valleys between the steps."""
    order = np.lexsort((values, quantity))
    values, quantity = values[order], quantity[order]
    if np.mean(values < np.maximum.accumulate(values)) > _SLIPS / 10:
        return False
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf))
    ends = np.append(starts[1:], len(values)) - 1
    widths, n_gaps = quantity[ends] - quantity[starts], ends - starts
    between, n_within = quantity[starts[1:]] - quantity[ends[:-1]], n_gaps[1:] + n_gaps[:-1]
    is_valley = between * n_within > _VALLEY * (widths[1:] + widths[:-1])
    return bool(n_within.any() and is_valley[n_within > 0].mean() < 0.3)


def _is_proportional(values: Doubles, quantity: Doubles) -> bool:
    ratios = values[quantity != 0] / quantity[quantity != 0]
    unit = np.median(ratios)
    return bool(np.mean(np.abs(ratios - unit) >= _RELATIVE_ERROR * abs(unit)) <= _SLIPS)


def _is_a_copy(values: Doubles, quantity: Doubles) -> bool:
    correlation = _correlation(values, quantity)
    if (left := 1 - correlation**2) > _LEFT_BY_A_CUT:
        return False
    if left < EXACT or (left <= _LEFT_BY_ERRORS and _is_proportional(values, quantity)):
        return True
    return _is_rounded(np.sign(correlation) * values, quantity)


def _follows_the_sizes(values: Doubles, quantity: Doubles, sizes: Doubles) -> bool:
    """Where the sizes vary far more than the target, any measure of size follows the total, and gives nothing away."""
    left_of_sizes = 1 - _correlation(values, sizes) ** 2
    return left_of_sizes <= 4 * (1 - _correlation(values, quantity) ** 2) + 1e-12 and left_of_sizes < 0.25


def _findings(
    variables: Sequence[Variable], sample: Sample, sizes: Doubles, is_array: bool
) -> Iterator[tuple[str, bool]]:
    """Yield the names of the columns that follow the sample's quantity, each with whether it is certainly a leak."""
    near = set[str]().union(*find_leaks(variables, sample, is_array))
    for variable, is_band in zip(variables, are_bands(variables, sample), strict=True):
        # This spares most columns the sorting.
        if variable.name not in near and not _has_a_bearing(variable, sample):
            continue
        filled = sample.filled(variable)
        values = filled.values(variable)
        if len(filled) < _FEWEST_ROWS or _follows_the_sizes(values, filled.y, sizes[filled.rows]):
            continue
        is_certain = bool(is_band) or (variable.kind != TEXT and _is_a_copy(values, filled.y))
        if is_certain or variable.name in near:
            yield variable.name, is_certain


def _has_a_bearing(variable: Variable, sample: Sample) -> bool:
    agreement = sample.agreement(variable)
    return agreement.tie_disagreement + agreement.step_disagreement < 0.8 * len(sample)


def find_leaks_of_rescaled(
    variables: Sequence[Variable], rescaled: Sequence[Rescaled], sample: Sample, is_array: bool
) -> Leaks:
    found = [
        finding
        for values, sizes in rescaled
        if variables and len(sample) >= _FEWEST_ROWS and np.ptp(values[sample.rows])
        for finding in _findings(variables, Sample(sample.rows, values[sample.rows], False), sizes, is_array)
    ]
    certain = list(dict.fromkeys(name for name, is_certain in found if is_certain))
    if len(certain) == len(variables):  # nothing would be left to learn from
        certain = []
    return Leaks(certain, list(dict.fromkeys(name for name, _ in found if name not in certain)))
