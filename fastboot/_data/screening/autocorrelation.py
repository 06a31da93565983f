"""What a date has to do with the target: whether it predicts it, and whether neighbours in time resemble each other."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from fastboot._arrays import Doubles, Places
from fastboot._data.screening.sample import Sample, polynomials, standardised
from fastboot._data.screening.variables import TEXT, Variable

_FEWEST_ROWS, _FEWEST_DATES, _MOST_UNDATED = 40, 8, 0.3
_MOST_INPUTS, _MOST_PANELS = 30, 2
# Neighbours that share so much of the target's variance flatter a score. Of a class, most is chance in any case.
_OF_CLASSES, _OF_A_QUANTITY = 0.03, 0.07
# Standard errors: to change how rows are judged, as runs of several lengths are tried; and to use a date as an input.
_CLEAR, _PLAIN = 4.5, 3.3
# A number is taken for a time only if the target and most inputs follow it this closely.
_SERIES = 0.5
_YEAR, _ROWS_TO_TELL = 365.25, 20_000


def _cycles(days: Doubles) -> Doubles:
    """(n_rows, n) terms for the hour, weekday and season, of those that come round at least twice."""
    span = np.ptp(days)
    terms = [np.floor(days) % 7 == weekday for weekday in range(6) if span >= 14]
    periods = [
        1 / harmonic for harmonic in (1, 2, 3, 4) if (days % 1).any() and (span >= 2 or days.max() <= 1)
    ]
    periods += [_YEAR / harmonic for harmonic in (1, 2, 3) if span >= 1.5 * _YEAR]
    waves = [wave(2 * np.pi * days / period) for period in periods for wave in (np.sin, np.cos)]
    return np.array([*terms, *waves], np.float64).reshape(-1, len(days)).T


def _among_neighbours(sample: Sample, order: Places, targets: Doubles) -> float:
    """The largest intraclass correlation within runs of rows in this order, among those that are beyond chance."""
    lengths = [length for length in (2, 8, 32, 128, 512, 2048) if _FEWEST_DATES * length <= len(order)]
    tests = (sample.variance_between(np.arange(len(order)) // length, targets[order]) for length in lengths)
    return max((correlation for correlation, z in tests if z > _CLEAR), default=0.0)


def _dated(days: Doubles, sample: Sample) -> tuple[Sample, Doubles]:
    sample = sample.where(~np.isnan(days[sample.rows]))
    return sample, days[sample.rows]


def bears_on_target(days: Doubles, sample: Sample) -> bool:
    """Whether the target has a trend or a cycle in (n_rows,) `days`, changes with them, or differs in their gaps."""
    if len(sample) < _FEWEST_ROWS:
        return False
    if sample.variance_between(np.isnan(days[sample.rows]))[1] > _PLAIN:
        return True
    sample, days = _dated(days, sample)
    if len(sample) < _FEWEST_ROWS:
        return False
    terms = standardised(np.column_stack([polynomials(days, 3), _cycles(days)]))
    largest = np.sqrt(((terms.T @ sample.targets) ** 2).sum(axis=1).max() / len(sample))
    return bool(
        largest > _PLAIN + 0.3 or _among_neighbours(sample, days.argsort(kind="stable"), sample.targets)
    )


def _can_order(days: Doubles, sample: Sample) -> bool:
    dates = days[sample.rows]
    is_enough = len(sample) >= _FEWEST_ROWS and len(np.unique(dates)) >= _FEWEST_DATES
    return bool(is_enough and np.isnan(dates).mean() <= _MOST_UNDATED)


def _panels(days: Doubles, inputs: Sequence[Variable], sample: Sample) -> Iterator[Doubles]:
    """Yield the sampled values of any column that has about one row for each of its values and each date."""
    dates = np.unique(days, return_inverse=True)[1]
    if 2 * dates.max() > len(days):
        return
    labels = (
        variable.values[sample.rows]
        for variable in inputs[:_MOST_INPUTS]
        if variable.kind == TEXT or variable.is_whole
    )
    for values in labels:
        distinct, numbers = np.unique(values, return_inverse=True)
        n_pairs = len(np.unique(numbers * len(days) + dates)) if 10 * len(distinct) <= len(days) else 0
        if n_pairs > 0.98 * len(days):
            yield values


def _shared(order: Places, labels: Doubles, residuals: Doubles, sample: Sample) -> float:
    """The variance of the `residuals` that neighbours share, once each of the `labels` has its own level."""
    numbers = np.unique(labels, return_inverse=True)[1]
    levels = (
        np.column_stack([np.bincount(numbers, column) for column in residuals.T])
        / np.bincount(numbers)[:, None]
    )
    residuals = residuals - levels[numbers]
    return _among_neighbours(sample, order, residuals) * float((residuals**2).sum(axis=1).mean())


def autocorrelation(days: Doubles, inputs: Sequence[Variable], sample: Sample) -> float:
    """How much of the target's variance neighbours in time share, beyond what inputs and cycles explain; or 0.

    In a panel, such as of shops and weeks, they are also sought within each shop. A steady trend counts if the rows are
    in the order of the date, as a series' are. Otherwise the date may be one of birth, whose trend holds for new rows.
    """
    if not _can_order(days, sample):
        return 0
    is_series = is_sorted(days)
    sample, days = _dated(days, sample)
    matters, most = _OF_CLASSES if sample.has_classes else _OF_A_QUANTITY, 0.0
    for labels in (np.zeros(len(days)), *islice(_panels(days, inputs, sample), _MOST_PANELS)):
        order = np.lexsort((days, labels))
        if _shared(order, labels, sample.targets, sample) >= matters:
            terms = [_cycles(days), *[polynomials(days, 3)] * (not is_series)]
            residuals = sample.residuals(inputs[: min(_MOST_INPUTS, len(sample) // 20)], *terms)
            most = max(most, _shared(order, labels, residuals, sample))
    return most if most >= matters else 0


def is_sorted(values: Doubles) -> bool:
    """Whether they nearly always rise, or nearly always fall. Ties and gaps count for neither."""
    steps = np.diff(values[:_ROWS_TO_TELL][~np.isnan(values[:_ROWS_TO_TELL])])
    n_rises, n_falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(n_rises, n_falls) < 0.1 * max(n_rises, n_falls))


def numbers_a_series(number: Variable, inputs: Sequence[Variable], sample: Sample) -> bool:
    """Whether a number counts the steps of a series, and is not just what the table was sorted by."""
    ordered = [variable for variable in inputs if variable.kind != TEXT and variable is not number][
        :_MOST_INPUTS
    ]
    if not ordered or not _can_order(number.values, sample):
        return False
    sample, numbers = _dated(number.values, sample)
    order = numbers.argsort(kind="stable")
    changes = np.diff(sample.y[order])
    if min(np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)) < 4:
        return False
    if _among_neighbours(sample, order, sample.targets) < _SERIES:
        return False
    trend = polynomials(numbers, 3)
    # Inputs that merely grow with it, as others do with a size, do not wander.
    wandering = standardised(sample.residuals([], trend, of=sample.scores(ordered)))
    if np.median((np.diff(wandering[order], axis=0) ** 2).mean(axis=0) / 2) > 1 - _SERIES:
        return False
    return _among_neighbours(sample, order, sample.residuals(ordered, trend)) >= _SERIES
