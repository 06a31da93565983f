"""A column's code, as the JSON of a model file holds it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from fastboot._cells import Spelling
from fastboot._data import MOST_LEVELS, ColumnCode
from fastboot._storage.model_arrays import require


class ColumnEntry(Struct):
    name: str
    levels: Annotated[tuple[str, ...], Meta(max_length=MOST_LEVELS)] | None
    marks_missing: bool
    boolean: bool
    pooled: bool = False
    time: Literal["date", "duration"] | None = None
    spelling: Spelling = Spelling()
    source: str | None = None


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
    return codes
