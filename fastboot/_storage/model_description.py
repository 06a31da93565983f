"""The JSON in a model file. What a later version added has a default, which is what earlier ones meant."""

import json
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from fastboot._arrays import MAX_COLUMNS, MAX_LAYERS
from fastboot._cells import Spelling
from fastboot._data import MOST_RAMPS, ColumnSummary, ErrorSummary
from fastboot._storage.column_entry import ColumnEntry
from fastboot.exceptions import InputError

_Hidden = Annotated[tuple[Annotated[int, Meta(ge=1)], ...], Meta(max_length=MAX_LAYERS)]
_Activation = Literal["tanh", "logistic", "relu"]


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
    left_out: tuple[Annotated[int, Meta(ge=0)], ...] = ()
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

    def encode(self) -> bytes:
        # The standard library's JSON can hold any name of a column, even one that is not valid Unicode.
        return json.dumps(msgspec.to_builtins(self), allow_nan=False).encode()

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
