"""Find the columns that should not be inputs, and those that give the answer away."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import Numbers, Texts, look_like_dates
from fastboot._text import flag
from fastboot.tables._columns import Column
from fastboot.tables._names import is_unnamed

_IDENTIFIER_NAME = re.compile(
    r"(.*[ _.-])?(id|uuid|identifier)|id[ _.-].*|row[ _.-]?(names?|no|number)?|index|mrn"
    r"|(subject|patient|participant|person|customer|client|account|member|user|case|sample|record|serial)"
    r"[ _.-]?(id|no\.?|nr|nbr|num|number|code|name|#)?",
    re.IGNORECASE,
)
_ENOUGH_ROWS = 20  # fewer distinct values than this arise by chance
_ENOUGH_SUBJECTS = 10
_SAMPLED_ROWS, _CELLS_AT_ONCE = 20_000, 2**14
# Largest share of the target's variation that a column may leave unexplained and still be suspected.
_LEFT_OF_CLASSES, _LEFT_OF_QUANTITY = 0.03, 0.002


def _filled_values(column: Column) -> NDArray[Any]:
    return (
        column.codes[column.filled] if isinstance(column, Texts) else column.values[~np.isnan(column.values)]
    )


def is_date(column: Column, share: float = 0.9) -> bool:
    return look_like_dates(column.words if isinstance(column, Texts) else _filled_values(column), share)


def _is_row_number(values: NDArray[np.float64], n_distinct: int, first: bool) -> bool:
    """Whole numbers without a repeat that nearly fill their range, or that rise down the first column."""
    if n_distinct < len(values):
        return False
    if len(values) < _ENOUGH_ROWS:
        return first and len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return bool(np.ptp(values) < 1.5 * len(values) or (first and (np.diff(values) > 0).all()))


def _gives_away(columns: Sequence[Column], rows: NDArray[np.int64], y: NDArray[Any]) -> NDArray[np.bool_]:
    x = np.array([(one.codes if isinstance(one, Texts) else one.values)[rows] for one in columns], np.float64)
    order = np.fmin(x, np.inf, out=x).argsort(kind="stable")
    x, y = np.take_along_axis(x, order, 1), y[rows]
    pairs = x[:, 1:] == x[:, :-1]
    adjacent = np.array([isinstance(one, Numbers) for one in columns]) & (pairs.mean(axis=1) < 0.9)
    pairs[adjacent] = True
    steps, n_pairs = np.diff(y[order]) * pairs, pairs.sum(axis=1)
    if y.dtype.kind == "f":
        return (n_pairs >= _ENOUGH_ROWS) & (
            (steps**2).sum(axis=1) < _LEFT_OF_QUANTITY * 2 * y.var() * n_pairs
        )
    shares = np.bincount(y) / len(y)
    by_chance, borders = n_pairs * (1 - shares @ shares), adjacent * (np.count_nonzero(shares) - 1)
    is_enough = (n_pairs >= _ENOUGH_ROWS) & (by_chance >= _ENOUGH_ROWS / 2)
    return is_enough & (np.count_nonzero(steps, axis=1) - borders <= _LEFT_OF_CLASSES * by_chance)


def gives_away(columns: Sequence[Column], y: NDArray[Any]) -> NDArray[np.bool_]:
    """Say for each column whether rows that are neighbours in it nearly always agree in `y`.

    `y` holds class numbers (ints) or a quantity's ranks (floats). Neighbours are rows of equal value
    where most rows have one, and otherwise rows adjacent in value.
    """
    # The fixed shuffle breaks ties, which in a sorted file would otherwise follow the target.
    rows = np.random.default_rng(0).choice(len(y), min(len(y), _SAMPLED_ROWS), replace=False)
    step = 1 + _CELLS_AT_ONCE // len(rows)
    return np.concatenate(
        [_gives_away(columns[at : at + step], rows, y) for at in range(0, len(columns), step)]
    )


def _identifier(name: str, column: Column, values: NDArray[Any], first: bool, y: NDArray[Any]) -> str | None:
    text = isinstance(column, Texts)
    if not text and (values[0] % 1 or (values != np.floor(values)).any()):
        return None
    ordered, n_rows = np.sort(values), len(values)
    n_distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    if n_distinct < min(n_rows, _ENOUGH_SUBJECTS):
        return None
    named = bool(_IDENTIFIER_NAME.fullmatch(name) or re.search(r"[a-z](ID|Id)$", name))
    if not text and _is_row_number(values, n_distinct, first):
        return "row number"
    if n_distinct == n_rows > 3 and (named or (text and n_rows >= _ENOUGH_SUBJECTS)):
        return "identifier"
    if named and n_distinct >= _ENOUGH_SUBJECTS:
        return "subject"
    if n_distinct < _ENOUGH_ROWS:
        return None
    if text:
        if n_distinct > n_rows / 2:
            return "identifier"
        return "subject" if gives_away([column], y)[0] else None
    long_codes = first and is_unnamed(name) and n_distinct > 0.9 * n_rows and np.median(values) >= 1e5
    return "identifier" if long_codes else None


def unfit_as_input(name: str, column: Column, first: bool, y: NDArray[Any]) -> tuple[str, str] | None:
    """Return (kind, warning) if the column should be left out. `first` marks the file's first column."""
    values = _filled_values(column)
    if not len(values):
        return "empty", f"column {name!r} is empty and was left out"
    keep = f"{flag('--keep', name)} uses it"
    # One value and blanks, such as a tick, does tell rows apart.
    if len(values) == len(y) and values[0] == values[-1] and not np.count_nonzero(values != values[0]):
        return "constant", f"column {name!r} is constant and was left out; {keep}"
    if is_date(column):
        what = "times" if isinstance(column, Texts) and re.match(r"\d+:", column.words[0]) else "dates"
        return "date", (
            f"column {name!r} holds {what} and was left out; make it a number such as an age, "
            f"or {keep} as a number of days"
        )
    if (kind := _identifier(name, column, values, first, y)) is None:
        return None
    if kind == "row number":
        return kind, (
            f"column {name!r} looks like a row number or identifier and was left out, "
            f"as in a sorted file it gives the answer away; {keep}"
        )
    n_distinct = len(np.unique(values))
    what = "a repeated subject" if kind == "subject" and n_distinct <= len(values) / 2 else "an identifier"
    groups = f"{flag('--groups', name)} keeps rows that share a value together when resampling, and "
    return what.partition(" ")[2], (
        f"column {name!r} looks like {what} ({n_distinct:,} values in {len(values):,} rows) "
        f"and was left out; {groups if n_distinct < len(values) else ''}{keep} as an input"
    )
