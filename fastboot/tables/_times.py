"""Read a column that holds a time of follow-up, its start or an exposure: numbers, durations or dates."""

from dataclasses import replace

from fastboot._arrays import Array
from fastboot._cells import (
    Numbers,
    Spelling,
    Texts,
    Where,
    are_durations,
    look_like_dates,
    read_dates,
    shown,
    spells_number,
    time_texts,
    unit_key,
    without_placeholders,
)
from fastboot._data import parse_times
from fastboot.exceptions import InputError
from fastboot.tables._columns import Column, check_finite, read_columns, spelling_of
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import Grid

# The unit of a `Spelling` whose column held durations or dates.
DAYS = "days"


def time_unit(unit: str) -> str:
    """One key for the spellings of a unit, such as "d", "day" and "Days"."""
    return DAYS if unit.casefold() in ("d", "day", DAYS) else unit_key(unit)


def with_durations_as_text(grid: Grid, form: Format, position: int, column: Column) -> Column:
    """Among many cells such as "3 days", one such as "2 days 12:00:00" has been taken for a stray word."""
    if isinstance(column, Texts) or not (len(column.stray_rows) and any(column.units)):
        return column
    texts = read_columns(grid, form, (), {position})[1][position]
    assert isinstance(texts, Texts)
    return texts if are_durations(texts.without_missing(form.missing).words) else column


def read_times(
    grid: Grid, form: Format, position: int, where: Where, column: Column, day_first: bool | None = None
) -> tuple[Array, Spelling]:
    """Return (n_rows,) float64, timedelta64 or datetime64, and how they were written.

    `day_first` is what training, or another column, has shown of the dates.
    """
    if isinstance(column, Numbers) and position in grid.durations:
        return column.values.astype(grid.durations[position]), Spelling(unit=DAYS)
    if isinstance(column, Texts):
        column = time_texts(where, column, form.missing)
        if day_first is not None and look_like_dates(column.words, 1):
            dates = without_placeholders(read_dates(where, column, day_first)[0])
            return dates, Spelling(unit=DAYS, day_first=day_first)
    if column.filled.any() and (times := parse_times(where, column, form.missing, is_kept=True)):
        return times.cells, replace(times.spelling, unit=DAYS)
    numbers = column if isinstance(column, Numbers) else _numbers(where, column, grid.decimal, form)
    if len(numbers.stray_rows):
        raise InputError(
            f"{where} has {numbers.strays(where)}; if that means no value, name it with --missing"
        )
    check_finite(where, numbers.values)
    return numbers.values, spelling_of(grid, position, numbers)


def _numbers(where: Where, column: Texts, mark: str, form: Format) -> Numbers:
    if column.words and not any(map(spells_number, column.words)):
        row = int(column.filled.argmax())
        raise InputError(
            f"{where} must hold numbers, durations, or dates with years of four digits, but has "
            f"{shown(column.words[column.codes[row]])} {where.row(row)}; is it the right column?"
        )
    return Numbers.parsed(column, mark, form.missing, is_sure=form.decimal is not None)
