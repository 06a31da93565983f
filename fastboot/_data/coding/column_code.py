"""How one of the user's columns is coded, and what is derived from it."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta, timezone

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import (
    FileSpellings,
    MissingWords,
    NumberReader,
    Spelling,
    Texts,
    Where,
    are_placeholders,
    codes_beyond,
    iso_date,
    masked,
    placeholders_among,
)
from fastboot._data.coding.cycles import cycles_shown
from fastboot._data.coding.levels import POOLED_PAST, level_counts, named_levels, respelt
from fastboot._data.frames.clock import Clock, offsets_in
from fastboot._data.frames.columns import Columns, level_name
from fastboot._data.frames.times import DATE, Times, days_in, time_array, zone_of
from fastboot._faults import warn
from fastboot.exceptions import DataWarning, InputError

SPECIAL_CODE, _NO_CODE = "special code", "none"


@dataclass(frozen=True)
class ColumnCode:
    """How one column becomes inputs. A model file stores these fields under their names.

    levels: None for a numeric column.
    marks_missing: whether it has a last input that indicates a missing cell, as it does if training had any.
    boolean: whether it is numeric, and a file may spell its cells True and False.
    pooled: whether it had levels too rare to name, and takes any other than its `levels` as one more.
    checksum: of a pooled column's values in training, by which those rows get no warning of new levels. None if it
        had over 1,000 levels.
    time: "date" for days since 1970 or "duration" for days, if that is what a numeric column was made from.
    has_placeholders: whether dates that stand for none, such as 9999-12-31, are missing. Until format 3 none were.
    clock: the time zone in which a date's cycles are counted.
    spelling: how its cells were written, if they came from a file or were screened.
    other_codes: customary missing-value codes that training lacked, in a column that had some. They are missing.
    source: the name of the user's column that it is derived from, as a weekday is from a date.
    part: what it is of that column: a cycle, or the special code. The levels of the latter are one for a cell that
        holds none, and then the `special_codes` of the source's spelling.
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
    def dummies(self) -> tuple[str, ...]:
        """The levels that have an input: of two levels, the first is the reference."""
        levels = self.levels or ()
        return levels[1:] if len(levels) == 2 and not self.pooled else levels

    @property
    def n_inputs(self) -> int:
        return (1 if self.levels is None else len(self.dummies)) + self.marks_missing

    @property
    def input_names(self) -> list[str]:
        names = [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.dummies]
        return [*names, f"{self.name} is missing"] if self.marks_missing else names

    def values(self, column: Doubles | Texts) -> Doubles:
        """A level becomes its position in `levels`. Any other is one past the last if they are pooled, and else -1."""
        if not isinstance(column, Texts):
            return masked(column, self.other_codes)
        known = {level: number for number, level in enumerate(self.levels or ())}
        other = len(known) if self.pooled else -1
        return np.array([*(known.get(level, other) for level in column.words), np.nan])[column.codes]

    def has_new_levels(self, values: Doubles) -> bool:
        """Whether to warn of what `values` gave. Where levels are thousands, or all rare, new ones are expected."""
        if not self.pooled:
            return bool((values < 0).any())
        if not self.levels or self.checksum is None:
            return False
        return bool((values == len(self.levels)).any()) and self.checksum != _checksum(values)

    def read(self, columns: Columns, position: int) -> Doubles | Texts:
        """Read new rows of a column that held no times in training."""
        column = columns.read(position, categorical=self.levels is not None)
        if not isinstance(column, Times):
            return column
        if any("-" in level and iso_date(level) for level in self.levels or ()):
            return columns.dates_as_levels(position)
        if not np.isnan(column.days).all():
            was = "numeric" if self.levels is None else "categorical"
            raise InputError(f"{columns.describe(position)} was {was} in training, but holds {column.kind}s")
        return column.days

    def read_days(self, columns: Columns, position: int, missing: MissingWords, in_file: Spelling) -> Doubles:
        """Read its times. `in_file` is their spelling in any file that the frame was read from."""
        column, day_first = columns.column(position), self.spelling.day_first
        what, where = columns.describe(position), Where(columns.names[position])
        cells = columns.text(position) or time_array(column)
        days, offsets = days_in(what, where, cells, str(self.time), missing, day_first)
        if (zone := zone_of(column)) is not None and np.isnan(offsets).all():
            # A zone's offsets take time to find, and only a wall clock reads them.
            offsets = offsets_in(zone, days) if self.clock.is_wall else np.zeros(len(days))
        days = self.without_placeholders(days)
        if self.clock == Clock():
            return days
        if in_file.utc_offset is not None:
            offsets = np.nan_to_num(offsets, nan=in_file.utc_offset)
        shifted = self.clock.read(days, offsets)
        return days if shifted is days else self.without_placeholders(shifted)

    def without_placeholders(self, days: Doubles) -> Doubles:
        """A date's `missing_codes` are whole days."""
        if not self.has_placeholders:
            return days
        return np.where(are_placeholders(days, self.spelling.missing_codes), np.nan, days)

    def write(self, values: Doubles, inputs: Doubles) -> None:
        """Fill this column's standard `inputs`. NaN stands for the training mean, as does a level never seen."""
        if self.levels is None:
            inputs[:, 0] = values
        else:
            n_levels, dummies = len(self.levels), inputs[:, : len(self.dummies)]
            dummies[...] = values[:, None] == np.arange(n_levels - len(self.dummies), n_levels)
            dummies[~(values >= 0)] = np.nan
        if self.marks_missing:
            inputs[:, -1] = np.isnan(values)


def learn_codes(
    columns: Columns, position: int, written: FileSpellings, *, is_bound: bool, is_count_table: bool
) -> Iterator[ColumnCode]:
    """A column's own code, and then those derived from it. Only its own marks a missing cell."""
    name, column = columns.names[position], columns.read(position)
    code = ColumnCode(name, None, False, spelling=written.spellings.get(name, Spelling()))
    if isinstance(column, Texts):
        missing = MissingWords((), written.not_missing)
        yield _with_levels(code, column, missing, is_count_table, columns.describe(position))
    elif not isinstance(column, Times):
        column = NumberReader(code.spelling, MissingWords()).without_codes(column)
        code = replace(code, marks_missing=_has_missing(column), boolean=columns.is_boolean(position))
        yield replace(code, other_codes=_other_codes(column, code.spelling))
        if special := code.spelling.special_codes:
            yield _derived(columns, name, SPECIAL_CODE, (_NO_CODE, *map(level_name, special)))
    elif column.kind != DATE:
        yield replace(code, marks_missing=_has_missing(column.days), time=column.kind)
    else:
        spelling = replace(code.spelling, missing_codes=placeholders_among(column.days))
        code = replace(code, time=DATE, spelling=spelling, has_placeholders=True)
        days = code.without_placeholders(column.days)
        offset = None if spelling.utc_offset is None else timezone(timedelta(seconds=spelling.utc_offset))
        clock = Clock.of(zone_of(columns.column(position)) or offset, days)
        cycles = {} if is_bound else cycles_shown(clock.seconds(days))
        yield replace(code, marks_missing=_has_missing(days), clock=clock if cycles else Clock())
        yield from (_derived(columns, name, *cycle) for cycle in cycles.items())


def _other_codes(column: Doubles, spelling: Spelling) -> tuple[float, ...]:
    if not (known := (*spelling.missing_codes, *spelling.special_codes)):
        return ()
    uncoded = column[~np.isnan(masked(column, known))]
    return codes_beyond(float(uncoded.min()), float(uncoded.max()), known) if len(uncoded) else ()


def _derived(columns: Columns, source: str, part: str, levels: tuple[str, ...]) -> ColumnCode:
    name = f"{part} of {source}"
    while name in columns.names:
        name += "_"
    return ColumnCode(name, levels, False, source=source, part=part)


def _with_levels(
    code: ColumnCode, column: Texts, missing: MissingWords, is_count_table: bool, what: str
) -> ColumnCode:
    counts = level_counts(column)
    levels = named_levels(counts, len(column.codes), is_count_table)
    named = {"", *levels}
    spelling = replace(code.spelling, labels=tuple(pair for pair in code.spelling.labels if pair[1] in named))
    code = replace(code, levels=levels, pooled=True, spelling=spelling)
    # What is left out may only be another spelling of a level, or of a missing cell.
    values = code.values(respelt(column, levels, spelling.labels, missing))
    code = replace(code, marks_missing=_has_missing(values), pooled=len(levels) in values)
    if len(counts) <= POOLED_PAST:
        return replace(code, checksum=_checksum(values)) if code.pooled else code
    warn(
        f"{what} has {len(counts):,} different levels, and all but the {len(levels):,} "
        "commonest are taken as one; drop it if it is an identifier, or convert it if it holds numbers or dates",
        DataWarning,
    )
    return code


def _checksum(values: Doubles) -> int:
    return zlib.crc32(np.fmax(values, -1).astype("<i4").tobytes())


def _has_missing(values: Doubles) -> bool:
    return bool(np.isnan(values).any())
