"""Find the columns that should not be inputs, and those that give the answer away."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import Numbers, Texts, shown
from fastboot.tables._columns import Column
from fastboot.tables._names import is_unnamed

_IDENTIFIER_NAME = re.compile(
    r"(.*[ _.-])?(id|uuid|identifier)|id[ _.-].*|row[ _.-]?(names?|no|number)?|index|mrn"
    r"|(subject|patient|participant|person|customer|client|account|member|user|case|sample|record|serial)"
    r"[ _.-]?(id|no\.?|nr|nbr|num|number|code|name|#)?",
    re.IGNORECASE,
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\2(\d{4}|\d\d)|(19|20)\d\d-(0\d|1[0-2])"
    rf"|(\d\d?\.?[ -]?)?{_MONTH}\.?[ -]?(\d\d?,? )?(\d{{4}}|\d\d))([ T]\d\d?:\d\d.*)?|\d\d?:\d\d:\d\d",
    re.IGNORECASE,
)
_DATE_OR_CLOCK = re.compile(rf"{_DATE.pattern}|\d+:[0-5]\d", re.IGNORECASE)
_ENOUGH_ROWS = 20  # fewer distinct values than this arise by chance
_ENOUGH_SUBJECTS = 10
_SAMPLED_ROWS = 20_000
# Largest share of the target's variation that a column may leave unexplained and still be suspected.
_LEFT_OF_CLASSES, _LEFT_OF_QUANTITY = 0.03, 0.002


def _filled_values(column: Column) -> NDArray[Any]:
    return (
        column.codes[column.filled] if isinstance(column, Texts) else column.values[~np.isnan(column.values)]
    )


def is_date(column: Column, share: float = 0.9) -> bool:
    """Say whether a column that is not empty looks like dates or times of day: of text, this `share` of its words."""
    if isinstance(column, Texts):
        words = column.words[:: len(column.words) // 500 + 1]
        # A few such as 09:00 are the levels of a shift.
        form = _DATE_OR_CLOCK if len(column.words) > _ENOUGH_ROWS else _DATE
        return sum(bool(form.fullmatch(word)) for word in words) >= share * len(words)
    values = _filled_values(column)
    if not (
        len(values)
        and values.min() >= 1900_01_01
        and values.max() <= 2100_12_31
        and len(values) >= _ENOUGH_ROWS
    ):
        return False
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (day % 1 == 0)).all())


def _is_row_number(values: NDArray[np.float64], n_distinct: int, first: bool) -> bool:
    """Whole numbers without a repeat that nearly fill their range, or that rise down the first column."""
    if n_distinct < len(values):
        return False
    if len(values) < _ENOUGH_ROWS:
        return first and len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return bool(np.ptp(values) < 1.5 * len(values) or (first and (np.diff(values) > 0).all()))


@lru_cache(1)
def _shuffled(n_rows: int) -> NDArray[np.int64]:
    """It breaks ties, which in a sorted file would otherwise follow the target."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLED_ROWS), replace=False)


def gives_away(column: Column, y: NDArray[Any]) -> bool:
    """Say whether rows that are neighbours in `column` nearly always agree in `y`.

    `y` holds class numbers (ints) or a quantity's ranks (floats). Neighbours are rows of equal value
    where most rows have one, and otherwise rows adjacent in value.
    """
    rows = _shuffled(len(y))
    x = column.codes[rows] if isinstance(column, Texts) else np.fmin(column.values[rows], np.inf)
    order = x.argsort(kind="stable")
    x, y = x[order], y[rows][order]
    pairs = x[1:] == x[:-1]
    adjacent = isinstance(column, Numbers) and np.count_nonzero(pairs) < 0.9 * len(pairs)
    if len(steps := (y[1:] - y[:-1])[pairs | adjacent]) < _ENOUGH_ROWS:
        return False
    if y.dtype.kind == "f":
        return bool(np.mean(steps**2) < _LEFT_OF_QUANTITY * 2 * y.var())
    shares = np.bincount(y) / len(y)
    by_chance = len(steps) * (1 - shares @ shares)
    borders = np.count_nonzero(shares) - 1 if adjacent else 0
    return bool(
        by_chance >= _ENOUGH_ROWS / 2 and np.count_nonzero(steps) - borders <= _LEFT_OF_CLASSES * by_chance
    )


def _identifier(name: str, column: Column, values: NDArray[Any], first: bool, y: NDArray[Any]) -> str | None:
    text = isinstance(column, Texts)
    if not text and (values != np.floor(values)).any():
        return None
    n_distinct, n_rows = len(np.unique(values)), len(values)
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
        return "subject" if gives_away(column, y) else None
    long_codes = first and is_unnamed(name) and n_distinct > 0.9 * n_rows and np.median(values) >= 1e5
    return "identifier" if long_codes else None


def unfit_as_input(name: str, column: Column, first: bool, y: NDArray[Any]) -> tuple[str, str] | None:
    """Return (kind, warning) if the column should be left out. `first` marks the file's first column."""
    values = _filled_values(column)
    if not len(values):
        return "empty", f"column {name!r} is empty and was left out"
    keep = f"--keep {name!r} uses it"
    # One value and blanks, such as a tick, does tell rows apart.
    if len(values) == len(y) and values.min() == values.max():
        return "constant", f"column {name!r} is constant and was left out; {keep}"
    if is_date(column):
        example = shown(column.words[0]) if isinstance(column, Texts) else f"{values[0]:.0f}"
        return "date", (
            f"column {name!r} holds dates ({example}) and was left out; make it a number such as an age, "
            f"or {keep} as a number of days"
        )
    kind = _identifier(name, column, values, first, y)
    if kind is None:
        return None
    if kind == "row number":
        return kind, (
            f"column {name!r} looks like a row number or identifier and was left out, "
            f"as in a sorted file it gives the answer away; {keep}"
        )
    n_distinct = len(np.unique(values))
    what = "a repeated subject" if kind == "subject" and n_distinct <= len(values) / 2 else "an identifier"
    groups = f"--groups {name!r} keeps rows that share a value together when resampling, and "
    return what.partition(" ")[2], (
        f"column {name!r} looks like {what} ({n_distinct:,} values in {len(values):,} rows) "
        f"and was left out; {groups if n_distinct < len(values) else ''}{keep} as an input"
    )
