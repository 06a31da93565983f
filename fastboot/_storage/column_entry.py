"""A column's code, as the JSON of a model file holds it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Literal

from msgspec import Meta, Struct

from fastboot._cells import Spelling
from fastboot._data import DATE, MOST_LEVELS, Clock, ColumnCode
from fastboot._families import require


class ColumnEntry(Struct):
    name: str
    levels: Annotated[tuple[str, ...], Meta(max_length=MOST_LEVELS)] | None
    marks_missing: bool
    boolean: bool
    pooled: bool = False
    time: Literal["date", "duration"] | None = None
    spelling: Spelling = Spelling()
    source: str | None = None
    part: Literal["hour", "weekday", "month", "special code"] | None = None
    clock: Clock = Clock()
    has_placeholders: bool = False
    checksum: int | None = None
    other_codes: tuple[float, ...] = ()


def codes_from(entries: Sequence[ColumnEntry]) -> tuple[ColumnCode, ...]:
    codes = tuple(
        ColumnCode(**{name: getattr(entry, name) for name in entry.__struct_fields__}) for entry in entries
    )
    require(len({code.name for code in codes}) == len(codes), "two of its columns have one name")
    for code in codes:
        levels = code.levels or ()
        require(len(set(levels)) == len(levels), f"the levels of its column {code.name!r} are not valid")
        require(
            code.spelling.decimal in (".", ","), f"the decimal mark of its column {code.name!r} is not valid"
        )
        require(_is_valid(code.clock), f"the time zone of its column {code.name!r} is not valid")
    given = {code.name: code for code in takewhile(lambda code: code.source is code.part is None, codes)}
    for code in codes[len(given) :]:
        require(
            code.source in given and _can_derive(code, given[code.source]),
            f"its column {code.name!r} cannot be derived from {code.source!r}",
        )
    return codes


def _is_valid(clock: Clock) -> bool:
    return (
        len(clock.offsets) == len(clock.changes) + 1
        and list(clock.changes) == sorted(clock.changes)
        and all(abs(seconds) < 2**53 for seconds in (*clock.changes, *clock.offsets))
    )


def _can_derive(code: ColumnCode, source: ColumnCode) -> bool:
    if code.part is None or source.levels is not None:
        return False
    if code.is_cycle:
        return bool(code.levels) and source.time == DATE
    return len(code.levels or ()) == 1 + len(source.spelling.special_codes) > 1
