"""Whether the target depends on a date, and whether it is autocorrelated: alike in rows that are close in time."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._data.screening.identifiers import ROW_NUMBER, is_named_as_time
from fastboot._data.screening.sample import Sample, polynomials, standardised
from fastboot._data.screening.variables import TEXT, Variable

_FEWEST_ROWS, _FEWEST_DATES, _MOST_UNDATED = 40, 8, 0.3
_MOST_INPUTS, _MOST_PANELS = 30, 2
# Neighbours that share this much of the target's variance make a score optimistic. The limit is lower for classes,
# most of whose variance is chance.
_LEAST_CATEGORICAL_ICC, _LEAST_ORDERED_ICC = 0.03, 0.07
# The z statistic needed to treat the rows as a series, for which several run lengths are tried; and to use a date.
_Z_OF_A_SERIES, _Z_OF_AN_EFFECT = 4.5, 3.3
# A number is taken for a time only if the target and most inputs follow it this closely.
_ICC_OF_A_SERIES = 0.5
_YEAR, _ROWS_CHECKED = 365.25, 20_000


def _cycle_terms(days: Doubles) -> Doubles:
    """(n_rows, n) terms for the hour, weekday and season, of those that come round at least twice."""
    span = np.ptp(days)
    terms = [np.floor(days) % 7 == weekday for weekday in range(6) if span >= 14]
    has_hours = (days % 1).any() and (span >= 2 or days.max() <= 1)
    periods = [1 / harmonic for harmonic in (1, 2, 3, 4) if has_hours]
    periods += [_YEAR / harmonic for harmonic in (1, 2, 3) if span >= 1.5 * _YEAR]
    waves = [wave(2 * np.pi * days / period) for period in periods for wave in (np.sin, np.cos)]
    return np.array([*terms, *waves], np.float64).reshape(-1, len(days)).T


def _run_icc(sample: Sample, order: Indices, scores: Doubles) -> float:
    """The largest intraclass correlation within runs of rows in this order, among those that are beyond chance."""
    lengths = [length for length in (2, 8, 32, 128, 512, 2048) if _FEWEST_DATES * length <= len(order)]
    tests = (sample.anova(np.arange(len(order)) // length, scores[order]) for length in lengths)
    return max((icc for icc, z in tests if z > _Z_OF_A_SERIES), default=0.0)


def affects_target(date: Variable, sample: Sample) -> bool:
    """Whether the target has a trend or a cycle in the `date`, drifts with it, or differs where it is missing."""
    if len(sample) < _FEWEST_ROWS:
        return False
    if sample.anova(np.isnan(sample.values(date))).z > _Z_OF_AN_EFFECT:
        return True
    if len(sample := sample.filled(date)) < _FEWEST_ROWS:
        return False
    days = sample.values(date)
    terms = standardised(np.column_stack([polynomials(days, 3), _cycle_terms(days)]))
    largest_z = np.sqrt(((terms.T @ sample.y_scores) ** 2).sum(axis=1).max() / len(sample))
    has_trend_or_cycle = largest_z > _Z_OF_AN_EFFECT + 0.3
    return bool(has_trend_or_cycle or _run_icc(sample, days.argsort(kind="stable"), sample.y_scores))


def _can_order(time: Variable, sample: Sample) -> bool:
    dates = sample.values(time)
    is_enough = len(sample) >= _FEWEST_ROWS and len(np.unique(dates)) >= _FEWEST_DATES
    return bool(is_enough and np.isnan(dates).mean() <= _MOST_UNDATED)


def _panels(days: Doubles, inputs: Sequence[Variable], sample: Sample) -> Iterator[Doubles]:
    """Yield the sampled values of any column that has about one row for each of its values and each date."""
    dates = np.unique(days, return_inverse=True)[1]
    if 2 * dates.max() > len(days):
        return
    labels = (variable for variable in inputs[:_MOST_INPUTS] if variable.kind == TEXT or variable.is_whole)
    for values in map(sample.values, labels):
        distinct, numbers = np.unique(values, return_inverse=True)
        n_pairs = 1 + np.count_nonzero(np.diff(np.sort(numbers * len(days) + dates)))
        if 10 * len(distinct) <= len(days) and n_pairs > 0.98 * len(days):
            yield values


def _shared_variance(order: Indices, labels: Doubles, residuals: Doubles, sample: Sample) -> float:
    """The variance of the `residuals` that neighbours in this `order` share, after removing each label's mean."""
    numbers = np.unique(labels, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(numbers, column) for column in residuals.T])
    residuals = residuals - (sums / np.bincount(numbers)[:, None])[numbers]
    return _run_icc(sample, order, residuals) * float((residuals**2).sum(axis=1).mean())


def _autocorrelation(date: Variable, inputs: Sequence[Variable], sample: Sample) -> float:
    """How much of the target's variance neighbours in time share, beyond what inputs and cycles explain; or 0.

    In a panel, such as of shops and weeks, they are also sought within each shop. A steady trend counts if the rows are
    in the order of the date, as a series' are. Otherwise the date may be one of birth, whose trend holds for new rows.
    """
    if not _can_order(date, sample):
        return 0
    is_series, sample = is_sorted(date.values), sample.filled(date)
    days = sample.values(date)
    least, most = _LEAST_CATEGORICAL_ICC if sample.is_categorical else _LEAST_ORDERED_ICC, 0.0
    for labels in (np.zeros(len(days)), *islice(_panels(days, inputs, sample), _MOST_PANELS)):
        order = np.lexsort((days, labels))
        if _shared_variance(order, labels, sample.y_scores, sample) >= least:
            terms = [_cycle_terms(days)] if is_series else [_cycle_terms(days), polynomials(days, 3)]
            residuals = sample.residuals(inputs[: min(_MOST_INPUTS, len(sample) // 20)], *terms)
            most = max(most, _shared_variance(order, labels, residuals, sample))
    return most if most >= least else 0


def is_sorted(values: Doubles) -> bool:
    """Whether they nearly always rise, or nearly always fall. Ties and gaps count for neither."""
    steps = np.diff(values[:_ROWS_CHECKED][~np.isnan(values[:_ROWS_CHECKED])])
    n_rises, n_falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(n_rises, n_falls) < 0.1 * max(n_rises, n_falls))


def _is_series_index(number: Variable, inputs: Sequence[Variable], sample: Sample) -> bool:
    """Whether a number counts the steps of a series, and is not just what the table was sorted by."""
    ordered = [other for other in inputs if other.kind != TEXT and other is not number][:_MOST_INPUTS]
    if not ordered or not _can_order(number, sample):
        return False
    sample = sample.filled(number)
    numbers = sample.values(number)
    order = numbers.argsort(kind="stable")
    changes = np.diff(sample.y[order])
    if min(np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)) < 4:
        return False
    if _run_icc(sample, order, sample.y_scores) < _ICC_OF_A_SERIES:
        return False
    trend = polynomials(numbers, 3)
    # The inputs of a series are autocorrelated too. Those that merely grow with a size are not, beyond that trend.
    detrended = standardised(sample.residuals([], trend, of=sample.rank_scores(ordered)))
    if np.median((np.diff(detrended[order], axis=0) ** 2).mean(axis=0) / 2) > 1 - _ICC_OF_A_SERIES:
        return False
    return _run_icc(sample, order, sample.residuals(ordered, trend)) >= _ICC_OF_A_SERIES


def find_time_order(
    variables: Sequence[Variable], left_out: dict[str, str], sample: Sample
) -> Variable | None:
    """The date along which the target is most autocorrelated, or else a number that counts the steps of a series."""
    inputs = [variable for variable in variables if variable.name not in left_out and not variable.is_date]
    dates = [variable for variable in variables if variable.is_date]
    if any(shared := [_autocorrelation(date, inputs, sample) for date in dates]):
        return dates[int(np.argmax(shared))]
    for number in variables:
        reason = left_out.get(number.name)
        if number.kind == TEXT or number.is_date or reason not in (None, ROW_NUMBER):
            continue
        may_count = reason == ROW_NUMBER or is_named_as_time(number) or is_sorted(number.values)
        if may_count and _is_series_index(number, inputs, sample):
            return number
    return None
