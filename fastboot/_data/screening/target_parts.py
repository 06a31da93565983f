"""Leaks of one part of a target that has several: the time or the event of a survival outcome."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._data.screening.follow_up import find_follow_up
from fastboot._data.screening.follow_up_names import ColumnName, Target, column_name
from fastboot._data.screening.leaks import find_leaks
from fastboot._data.screening.sample import Sample
from fastboot._data.screening.variables import TEXT, Variable

# The (n_rows,) values of each part, and whether they are class numbers.
TargetParts = Sequence[tuple[Array, bool]]

_FEWEST_ROWS, _MOST_COMPARED, _YEARS = 20, 200, (1700, 2100)
# A difference of two columns may leave so much of the time's variance, since ages and years are rounded.
_LEFT_BY_ROUNDING = 0.05


def _samples(parts: TargetParts, sample: Sample) -> Iterator[Sample]:
    """Yield the sampled rows with each part as their target. Each of several events is a target by itself too."""
    for values, is_categorical in parts:
        y = values[sample.rows]
        yield Sample(sample.rows, y, is_categorical)
        if is_categorical and len(classes := np.unique(y)) > 2:
            yield from (Sample(sample.rows, (y == label).astype(np.int32), True) for label in classes)


def _rank_correlation(variable: Variable, time: Sample) -> float:
    return float(time.rank_scores([variable])[:, 0] @ time.y_scores[:, 0] / len(time))


def _is_rounded(variable: Variable, time: Sample) -> bool:
    """Whether it never falls as the time rises, as when one of them is the other rounded or capped."""
    if len(time := time.filled(variable)) < _FEWEST_ROWS:
        return False
    values = time.values(variable)
    in_order = values[np.lexsort((values, time.y))]
    n_falls = int((in_order < np.maximum.accumulate(in_order)).sum())
    return n_falls <= len(time) // 100 and _rank_correlation(variable, time) > 0.7


def _is_calendar_time_of_entry(variable: Variable, time: Sample) -> bool:
    """A late entry cuts the follow-up short. Where events are rare it all but fixes the time, and is still no leak."""
    is_calendar = variable.is_date or _YEARS[0] <= variable.span[0] < variable.span[1] <= _YEARS[1]
    time = time.filled(variable) if is_calendar else time
    is_filled = np.isnan(variable.values).mean() < 0.1
    return is_calendar and is_filled and len(time) > 0 and _rank_correlation(variable, time) < 0


def _exits_and_entries(variables: Sequence[Variable], time: Sample) -> tuple[set[str], set[str]]:
    """The columns, such as two dates or two ages, of which one less the other is the time in some unit."""
    variables = [column for column in variables if np.isnan(time.values(column)).mean() < 0.1][
        :_MOST_COMPARED
    ]
    if len(variables) < 2:
        return set(), set()
    values: Doubles = np.column_stack([*map(time.values, variables), time.y])
    # Each pair is compared on the rows that it has, by sums over those rows.
    is_filled = (~np.isnan(values[:, :-1])).astype(np.float64)
    x, y = np.nan_to_num(values[:, :-1] - np.nanmean(values[:, :-1], axis=0)), time.y - time.y.mean()
    counts = np.maximum(is_filled.T @ is_filled, 1)
    sums, squares, products = x.T @ is_filled, (x**2).T @ is_filled, (x.T * y) @ is_filled
    y_sums, y_squares = (is_filled.T * y) @ is_filled, (is_filled.T * y**2) @ is_filled
    covariances = products - products.T - (sums - sums.T) * y_sums / counts
    variances = squares + squares.T - 2 * x.T @ x - (sums - sums.T) ** 2 / counts
    scales = np.sqrt(np.maximum(variances * (y_squares - y_sums**2 / counts), 0))
    left = 1 - (covariances.clip(min=0) / np.where(scales > 0, scales, np.inf)) ** 2
    # A column that is the time by itself would pair with any that is small beside it.
    alone = 1 - products.diagonal() ** 2 / np.maximum(squares.diagonal() * y_squares.diagonal(), 1e-300)
    pairs = np.argwhere((left <= _LEFT_BY_ROUNDING) & (alone[:, None] > np.maximum(2 * left, 1e-3)))
    found = [
        (variables[later].name, variables[earlier].name)
        for later, earlier in pairs.tolist()
        if variables[later].kind == variables[earlier].kind
        and np.mean(values[:, later] < values[:, earlier]) <= 0.01
    ]
    return {later for later, _ in found}, {earlier for _, earlier in found}


def find_leaks_of_parts(
    variables: Sequence[Variable], parts: TargetParts, sample: Sample, is_array: bool
) -> tuple[set[str], set[str]]:
    """Return the columns that certainly give a part away, and those that mark the entry, which are never leaks."""
    leaks, entries = set[str](), set[str]()
    ordered = [variable for variable in variables if variable.kind != TEXT]
    for part in _samples(parts, sample):
        if len(part) < _FEWEST_ROWS or np.ptp(part.y) == 0:
            continue
        leaks.update(find_leaks(variables, part, is_array).certain)
        if part.is_categorical:
            continue
        exits, starts = _exits_and_entries(ordered, part)
        copies = {variable.name for variable in ordered if _is_rounded(variable, part)}
        entries |= starts - copies
        entries.update(variable.name for variable in ordered if _is_calendar_time_of_entry(variable, part))
        leaks |= exits | copies
    for values, is_categorical in parts:
        if is_categorical:
            # Without the date of entry, that of exit is known only as `find_follow_up` knows it.
            flag = Target.of("event", range(int(values.max()) + 1))
            named = [
                column
                for column in ordered
                if column.is_date or column_name(column, flag) == ColumnName.FOLLOW_UP
            ]
            leaks.update(find_follow_up(named, Sample(sample.rows, values[sample.rows], True), flag))
    return leaks - entries, entries
