"""A table's columns as screening sees them, whether they came from a frame, an array or a file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._cells import (
    MissingWords,
    Numbers,
    Spelling,
    Texts,
    Where,
    are_durations,
    lack_centuries,
    look_like_dates,
    read_dates,
    read_durations,
    time_texts,
    usual_offset,
    without_placeholders,
)
from fastboot._data.frames.columns import level_name
from fastboot._data.frames.times import DATE, Times, times_in

NUMBER, TEXT = "number", "text"
# Of a column's different words, so many must be dates. If it was asked for, half are enough, so that a few dates with
# a slip among them get an error and do not become levels.
_DATES, _DATES_IF_KEPT = 0.9, 0.5


@dataclass(frozen=True, eq=False)
class Variable:
    """`values` (n_rows,) are numbers, days, or positions in `levels`, with NaN for missing.

    kind: NUMBER, TEXT, DATE or DURATION.
    cells: the column as a model is to read it, or None if that is just `values` and `levels`.
    is_parsed_date: whether it holds dates or times of day that were recognised in text or numbers, and not stored as
        such. They are used only if the target depends on them. Its `kind` is TEXT if they could not be read.
    was_text: whether a frame held these numbers as text.
    """

    name: str
    kind: str
    values: Doubles
    levels: list[str] = field(default_factory=list)
    spelling: Spelling = Spelling()  # noqa: RUF009
    cells: Any = None
    is_parsed_date: bool = False
    was_text: bool = False

    @classmethod
    def of(cls, name: str, column: Array | Texts | Times, **others: Any) -> Variable:
        """An array holds float64, datetime64 or timedelta64."""
        if isinstance(column, Texts):
            return cls(name, TEXT, np.where(column.filled, column.codes, np.nan), column.words, **others)
        if isinstance(column, Times):
            return cls(name, column.kind, column.days, **others)
        if times := times_in(name, column):
            return cls.of(name, times, cells=column, **others)
        return cls(name, NUMBER, column, **others)

    @property
    def texts(self) -> Texts:
        return Texts(np.fmax(self.values, -1).astype(np.int32), self.levels)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value; NaN if it has none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def varies(self) -> bool:
        """Whether it tells rows apart, as even one value and blanks do."""
        low, high = self.span
        return low < high or (low == high and bool(np.isnan(self.values).any()))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers, as an identifier may."""
        if self.kind != NUMBER or self.span[0] % 1 or self.span[1] % 1:
            return False
        return not (self.values > np.floor(self.values)).any()

    @property
    def is_unreadable_date(self) -> bool:
        return self.is_parsed_date and self.kind == TEXT

    @property
    def is_date(self) -> bool:
        return self.kind == DATE

    def as_levels(self) -> Variable:
        """Take each distinct number as a level."""
        filled = ~np.isnan(self.values)
        distinct = np.unique(self.values[filled])
        codes, levels = np.where(filled, distinct.searchsorted(self.values), -1), [*map(level_name, distinct)]
        return Variable.of(self.name, Texts(codes, levels).renamed(levels))

    def with_codes(self, missing: tuple[float, ...] = (), special: tuple[float, ...] = ()) -> Variable:
        """Screening sees both kinds as missing. A model gets the `special` ones, and gives each its own effect."""
        missing_codes = tuple(sorted({*self.spelling.missing_codes, *missing}))
        spelling = replace(self.spelling, missing_codes=missing_codes, special_codes=special)
        cells = np.where(np.isin(self.values, missing), np.nan, self.values)
        values = np.where(np.isin(cells, special), np.nan, cells)
        return replace(self, values=values, cells=cells, spelling=spelling)


def _read_times(where: Where, texts: Texts, is_duration: bool, advice: str) -> tuple[Array, Spelling]:
    # A time of day is the duration since midnight.
    if is_duration or re.match(r"\d+:", texts.words[texts.counts().argmax()]):
        return read_durations(where, texts, advice), Spelling()
    dates, day_first = read_dates(where, texts, advice=advice)
    return without_placeholders(dates), Spelling(day_first=day_first, utc_offset=usual_offset(texts))


def parse_times(
    where: Where, column: Numbers | Texts, missing: MissingWords, is_kept: bool, advice: str = ""
) -> Variable | None:
    """Read it as dates, times of day or durations, if it holds those.

    Dates that cannot be read without a guess stay text, to be left out. If the column `is_kept` they are an error,
    to whose message `advice` is added.
    """
    words = column.words if isinstance(column, Texts) else []
    cells = words if isinstance(column, Texts) else column.values[~np.isnan(column.values)]
    is_duration = are_durations(words)
    if not is_duration and not (len(cells) and look_like_dates(cells, _DATES_IF_KEPT if is_kept else _DATES)):
        return None
    if is_kept and lack_centuries(words):
        return None
    try:
        times, spelling = _read_times(where, time_texts(where, column, missing), is_duration, advice)
        return Variable.of(where.name, times, spelling=spelling, is_parsed_date=not is_duration)
    except ValueError:
        if is_kept or is_duration:
            raise
    texts = column if isinstance(column, Texts) else column.as_compact_dates()
    return Variable.of(where.name, texts, is_parsed_date=True)
