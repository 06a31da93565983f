"""The JSON in a model file. What a later version added has a default, which is what earlier ones meant."""

import json
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from fastboot._arrays import MAX_COLUMNS, MAX_LAYERS
from fastboot._cells import Spelling
from fastboot._data import (
    DATE,
    MOST_LEVELS,
    MOST_RAMPS,
    Clock,
    ColumnCode,
    ColumnSummary,
    ErrorSummary,
    RecalibrationRecord,
)
from fastboot._npz import require
from fastboot.exceptions import InputError

_Hidden = Annotated[tuple[Annotated[int, Meta(ge=1)], ...], Meta(max_length=MAX_LAYERS)]
_Activation = Literal["tanh", "logistic", "relu"]


class ColumnEntry(Struct):
    """A `ColumnCode`."""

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


class ShapeEntry(Struct, kw_only=True):
    """Of networks. `hidden` is None for trees, and for a blend as a whole."""

    family: str | None = None
    hidden: _Hidden | None = None
    activation: _Activation | None = None
    inputs: Literal["standard", "robust", "curves"] = "standard"
    ramps: tuple[Annotated[int, Meta(ge=0, le=16 * MOST_RAMPS)], ...] = ()
    monotone: bool = False


class MemberEntry(ShapeEntry):
    share: Annotated[float, Meta(gt=0, le=1)]


class ModelEntry(ShapeEntry):
    seed: Annotated[int, Meta(ge=0)]
    task: str
    match_by_name: bool
    target: str | None
    missing: tuple[str, ...]
    columns: Annotated[tuple[ColumnEntry, ...], Meta(min_length=1, max_length=MAX_COLUMNS)]
    not_missing: tuple[str, ...] = ()
    spellings: bool = False
    target_spelling: Spelling = Spelling()
    weight_column: str | None = None
    group_column: str | None = None
    exposure_column: str | None = None
    event_column: str | None = None
    start_column: str | None = None
    event_spelling: Spelling = Spelling()
    exposure_spelling: Spelling = Spelling()
    left_out: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    y_name: str | None = None
    written_by: str = ""
    members: tuple[MemberEntry, ...] = ()
    positive: Annotated[int, Meta(ge=0)] | None = None
    probabilities: bool | None = None
    decision: Literal["largest", "least_cost"] | None = None
    measure: str | None = None
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    summaries: tuple[ColumnSummary, ...] = ()
    score_summary: ColumnSummary | None = None
    sign: Literal["never_negative", "never_positive"] | None = None
    errors: ErrorSummary | None = None
    has_digest: bool = False
    power: float | None = None
    limits: tuple[float, float] | None = None
    has_exposure: bool = False
    horizon: float | None = None
    event_codes: dict[str, int] = {}
    origin: float | None = None
    in_days: bool = False
    is_named_for_censoring: bool = False
    rule: Literal["min_risk", "uncorrected", "threshold", "tuned", "constant"] | None = None
    tuned_for: str | None = None
    trained_for: str | None = None
    has_prevalence: bool = False
    recalibrations: tuple[RecalibrationRecord, ...] = ()
    reference: tuple[ColumnSummary, ...] = ()

    def encode(self) -> bytes:
        # The standard library's JSON can hold any name of a column, even one that is not valid Unicode.
        # The hook makes plain text of a warning that is `Serious`.
        return json.dumps(msgspec.to_builtins(self, enc_hook=str.__str__), allow_nan=False).encode()

    @classmethod
    def decode(cls, text: bytes) -> "ModelEntry":
        try:
            content = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError("its description is not JSON") from None
        try:
            return msgspec.convert(content, cls)
        except (msgspec.ValidationError, UnicodeError) as fault:
            raise InputError(f"its description is not valid: {fault}") from None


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
