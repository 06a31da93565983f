"""How one of the user's columns is coded, and what is derived from it."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta, timezone

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import (
    MissingWords,
    Notes,
    NumberReader,
    Spelling,
    are_among,
    are_placeholders,
    codes_beyond,
    iso_date,
    placeholders_among,
)
from fastboot._data.coding.cycles import cycles_shown
from fastboot._data.coding.levels import POOLED_PAST, level_counts, named_levels, respelt
from fastboot._data.frames.clock import Clock
from fastboot._data.frames.columns import Categories, Columns, level_name
from fastboot._data.frames.times import DATE, Times
from fastboot._faults import warn
from fastboot.exceptions import DataWarning

SPECIAL_CODE, _NO_CODE = "special code", "none"


@dataclass(frozen=True)
class ColumnCode:
    """How one column becomes inputs. `levels` is None for a numeric column.

    A column that had missing cells in training gets a last input that marks them.
    A `boolean` column is numeric, and a file may spell its cells True and False.
    A `pooled` column had levels too rare to name, and takes any other than its `levels` as one more. It cannot tell
    them from new ones, but knows its training rows by the `checksum` of their places. With over 1,000 it has none.
    `time` is "date" for days since 1970 or "duration" for days, if that is what a numeric column was made from.
    A date `has_placeholders` if those that stand for none, such as 9999-12-31, are missing. Until format 3 none were.
    `spelling` is how its cells were written, if they came from a file or were screened.
    `source` names the user's column that it is derived from, as a weekday is from a date. Such codes come last.
    `part` says what it is of that column: a cycle, as the column's `clock` tells it, or its special code, whose
    levels are first one for a cell that holds none, and then the `special_codes` of the column's spelling.
    `other_codes` are customary ones that training lacked, in a column that had some. They are missing.
    """

    name: str
    levels: tuple[str, ...] | None
    marks_missing: bool
    boolean: bool = False
    pooled: bool = False
    time: str | None = None
    spelling: Spelling = Spelling()  # noqa: RUF009
    source: str | None = None
    part: str | None = None
    clock: Clock = Clock()  # noqa: RUF009
    has_placeholders: bool = False
    checksum: int | None = None
    other_codes: tuple[float, ...] = ()

    @property
    def is_cycle(self) -> bool:
        return self.part not in (None, SPECIAL_CODE)

    @property
    def has_dates_as_levels(self) -> bool:
        return any("-" in level and iso_date(level) for level in self.levels or ())

    @property
    def dummies(self) -> tuple[str, ...]:
        """The levels that have an input: of two levels, one says it all."""
        levels = self.levels or ()
        return levels[1:] if len(levels) == 2 and not self.pooled else levels

    @property
    def n_inputs(self) -> int:
        return (1 if self.levels is None else len(self.dummies)) + self.marks_missing

    @property
    def input_names(self) -> list[str]:
        names = [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.dummies]
        return [*names, f"{self.name} is missing"] if self.marks_missing else names

    def values(self, column: NDArray[np.float64] | Categories) -> NDArray[np.float64]:
        """A level becomes its place in `levels`. Any other is one past the last if they are pooled, and else -1."""
        if not isinstance(column, Categories):
            return (
                np.where(are_among(column, self.other_codes), np.nan, column) if self.other_codes else column
            )
        place = {level: number for number, level in enumerate(self.levels or ())}
        other = len(place) if self.pooled else -1
        return np.array([*(place.get(level, other) for level in column.levels), np.nan])[column.numbers]

    def has_new_levels(self, places: NDArray[np.float64]) -> bool:
        """Whether to warn of what `values` gave. Where levels are thousands, or all rare, new ones are no news."""
        if not self.pooled:
            return bool((places < 0).any())
        if not self.levels or self.checksum is None:
            return False
        return bool((places == len(self.levels)).any()) and self.checksum != _checksum(places)

    def days(
        self, columns: Columns, position: int, missing: MissingWords, noted: Spelling
    ) -> NDArray[np.float64]:
        """Read its times. `noted` is their spelling in any file that the frame was read from."""
        days, offsets = columns.read_days(
            position, str(self.time), missing, self.spelling, with_offsets=self.clock.is_wall
        )
        days = self.without_placeholders(days)
        if self.clock == Clock():
            return days
        if noted.utc_offset is not None:
            offsets = np.nan_to_num(offsets, nan=noted.utc_offset)
        return self.without_placeholders(self.clock.read(days, offsets))

    def without_placeholders(self, days: NDArray[np.float64]) -> NDArray[np.float64]:
        """A date's `missing_codes` are whole days."""
        if not self.has_placeholders:
            return days
        is_none = are_placeholders(days) | np.isin(np.floor(days), self.spelling.missing_codes)
        return np.where(is_none, np.nan, days)

    def write(self, values: NDArray[np.float64], inputs: NDArray[np.float64]) -> None:
        """Fill this column's standard `inputs`. NaN stands for the training mean, as does a level never seen."""
        if self.levels is None:
            inputs[:, 0] = values
        else:
            dummies = inputs[:, : len(self.dummies)]
            dummies[...] = values[:, None] == np.arange(
                len(self.levels) - len(self.dummies), len(self.levels)
            )
            dummies[~(values >= 0)] = np.nan
        if self.marks_missing:
            inputs[:, -1] = np.isnan(values)


def learn_codes(
    columns: Columns, position: int, notes: Notes, *, is_bound: bool, is_crossed: bool
) -> Iterator[ColumnCode]:
    """A column's own code, and then those derived from it. Only its own marks a missing cell."""
    name, column = columns.names[position], columns.read(position)
    code = ColumnCode(name, None, False, spelling=notes.spellings.get(name, Spelling()))
    if isinstance(column, Categories):
        missing = MissingWords((), notes.not_missing)
        yield _with_levels(code, column, missing, is_crossed, columns.describe(position))
    elif not isinstance(column, Times):
        column = NumberReader(code.spelling, MissingWords()).without_codes(column)
        yield replace(
            code,
            marks_missing=bool(np.isnan(column).any()),
            boolean=columns.is_boolean(position),
            other_codes=_other_codes(column, code.spelling),
        )
        if special := code.spelling.special_codes:
            yield _derived(columns, name, SPECIAL_CODE, (_NO_CODE, *map(level_name, special)))
    elif column.kind != DATE:
        yield replace(code, marks_missing=bool(np.isnan(column.days).any()), time=column.kind)
    else:
        spelling = replace(code.spelling, missing_codes=placeholders_among(column.days))
        code = replace(code, time=DATE, spelling=spelling, has_placeholders=True)
        days = code.without_placeholders(column.days)
        written = None if spelling.utc_offset is None else timezone(timedelta(seconds=spelling.utc_offset))
        clock = Clock.of(columns.zone(position) or written, days)
        cycles = {} if is_bound else cycles_shown(clock.seconds(days))
        yield replace(code, marks_missing=bool(np.isnan(days).any()), clock=clock if cycles else Clock())
        yield from (_derived(columns, name, *cycle) for cycle in cycles.items())


def _other_codes(column: NDArray[np.float64], spelling: Spelling) -> tuple[float, ...]:
    if not (known := (*spelling.missing_codes, *spelling.special_codes)):
        return ()
    true = column[~(np.isnan(column) | are_among(column, known))]
    return codes_beyond(float(true.min()), float(true.max()), known) if len(true) else ()


def _derived(columns: Columns, source: str, part: str, levels: tuple[str, ...]) -> ColumnCode:
    name = f"{part} of {source}"
    while name in columns.names:
        name += "_"
    return ColumnCode(name, levels, False, source=source, part=part)


def _with_levels(
    code: ColumnCode, column: Categories, missing: MissingWords, is_crossed: bool, what: str
) -> ColumnCode:
    counts = level_counts(column)
    levels = named_levels(counts, len(column.numbers), is_crossed)
    named = {"", *levels}
    spelling = replace(code.spelling, labels=tuple(pair for pair in code.spelling.labels if pair[1] in named))
    code = replace(code, levels=levels, pooled=True, spelling=spelling)
    # What is left out may only be another spelling of a level, or of a missing cell.
    places = code.values(respelt(column, levels, missing, True, spelling.labels))
    code = replace(
        code, marks_missing=bool(np.isnan(places).any()), pooled=bool((places == len(levels)).any())
    )
    if len(counts) <= POOLED_PAST:
        return replace(code, checksum=_checksum(places)) if code.pooled else code
    warn(
        f"{what} has {len(counts):,} different levels, and all but the {len(levels):,} "
        "commonest are taken as one; drop it if it is an identifier, or convert it if it holds numbers or dates",
        DataWarning,
    )
    return code


def _checksum(places: NDArray[np.float64]) -> int:
    return zlib.crc32(np.nan_to_num(places, nan=-1).astype("<i4").tobytes())
