"""Dates that stand for no date: a database's "no end", or its zero. As days since 1970, they would drown the rest."""

import numpy as np

from fastboot._arrays import Array, Doubles, Flags


def _days(*dates: str) -> Doubles:
    return np.array(dates, "datetime64[D]").astype(np.float64)


FIRST_DAY, LAST_DAY = _days("1001-01-01", "2499-01-01").tolist()
# The zeros of SPSS and Windows, the least of SQL Server, and both ends of pandas' nanoseconds.
LIMIT_DAYS = frozenset(
    _days("1582-10-14", "1601-01-01", "1753-01-01", "1677-09-21", "1677-09-22", "2262-04-11").tolist()
)
# These may be true dates too. The early ones are the zeros of spreadsheets, databases, SAS, Stata and Unix.
_CUSTOMARY = _days(
    *("1111-11-11", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1904-01-01"),
    *("1960-01-01", "1969-12-31", "1970-01-01", "2038-01-19", "2049-12-31", "2050-01-01", "2050-12-31"),
    *("2079-06-06", "2099-01-01", "2099-12-31", "2100-01-01", "2100-12-31", "2199-12-31", "2200-01-01"),
    *("2222-02-22", "2222-12-31", "2299-12-31"),
)
_LEAST_GAP = 10 * 365


def are_placeholders(days: Doubles, others: tuple[float, ...] = ()) -> Flags:
    """Say which days since 1970 mean no date in any column, as 9999-12-31 and 0001-01-01 do, or are the `others`."""
    found, whole = (days < FIRST_DAY) | (days >= LAST_DAY), np.floor(days)
    first, last = np.fmin.reduce(whole, None, initial=np.inf), np.fmax.reduce(whole, None, initial=-np.inf)
    within = [day for day in (*LIMIT_DAYS, *others) if first <= day <= last]
    return found | np.isin(whole, within) if within else found


def placeholders_among(days: Doubles) -> tuple[float, ...]:
    """Return the whole days, such as 1900-01-01, that mean no date in this column of training.

    They are customary ones that lie farther from the other dates than those do from each other, and by ten years.
    """
    days = np.floor(days[~(np.isnan(days) | are_placeholders(days))])
    is_customary = np.isin(days, _CUSTOMARY)
    if not is_customary.any() or is_customary.all():
        return ()
    first, last = days[~is_customary].min(), days[~is_customary].max()
    found, counts = np.unique(days[is_customary], return_counts=True)
    gaps = np.maximum(first - found, found - last)
    # Dates of birth span so long that 1900-01-01 is near. It shows by its many rows.
    is_heaped = counts > max(2, np.unique(days[~is_customary], return_counts=True)[1].max())
    return tuple(found[(gaps > _LEAST_GAP) & (is_heaped | (gaps > last - first))].tolist())


def without_placeholders(dates: Array) -> Array:
    """Return datetime64 `dates` with NaT for each that means no date in any column."""
    days = dates.astype("datetime64[D]").astype(np.float64)
    return np.where(are_placeholders(days), np.datetime64("NaT", "us"), dates)
