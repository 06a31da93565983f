"""Read a file of new rows for a model: say what it expects of each column, from what it remembers of training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fastboot._cells import NumberReader, Spelling
from fastboot._model import Model
from fastboot._outcomes import SURVIVAL
from fastboot.tables._matching import array_columns, file_columns, has_numbers_for_header
from fastboot.tables._new_rows import TIMES, ColumnSpec, read_new_rows
from fastboot.tables._options import Format
from fastboot.tables._readers.source import Source, plain_file
from fastboot.tables._table import CATEGORICAL, NUMERIC
from fastboot.tables._times import DAYS, time_unit

if TYPE_CHECKING:
    import pandas as pd

EXPOSURE, EVENT, START = "exposure", "event", "start"
_BOOLEAN_LEVELS = ("False", "True", "0", "1")


def read_for_model(
    source: Source, model: Model, form: Format, others: Mapping[str, str], target: str | None
) -> pd.DataFrame:
    """Read the model's columns, and then those of the `others`, {name: kind}, that are not among them.

    A kind may be EXPOSURE, EVENT or START. The frame's index is each row's line in the file.
    """
    columns, left_out = model._coding.names, model._coding.left_out
    others = {name: kind for name, kind in others.items() if name not in columns}

    def read(source: Source, form: Format, names: Sequence[str]) -> pd.DataFrame:
        inputs, form = model_columns(model, form)
        specs = dict(zip(names, inputs.values(), strict=True))
        for name, kind in others.items():
            specs[name] = (
                _target_spec(model, kind, form) if name == target else _spec(model, name, kind, form)
            )
        return read_new_rows(source, specs, form, target, left_out, _training_mark(model))

    if model._coding.by_name:
        return read(source, form, columns)
    # An array's columns have only numbers for names, so a search for them could take any row for the header.
    with plain_file(source) as path:
        if form.header is None:
            form = replace(form, header=has_numbers_for_header(path, form, columns))
        names, has_header = file_columns(path, form)
        rows = read(path, replace(form, header=has_header), array_columns(columns, names, others, left_out))
    return rows.set_axis([*columns, *others], axis="columns")


def model_columns(model: Model, form: Format) -> tuple[dict[str, ColumnSpec], Format]:
    """Return what a model knows of its columns, and `form` with what it knows of its file."""
    coding, specs = model._coding, {}
    missing, every_row = coding.missing_words | form.missing, form.every_row and coding.spellings
    form = replace(form, missing=missing, as_format_1=not coding.spellings, every_row=every_row)
    for position, code in enumerate(coding.given):
        if code.levels is not None or (code.boolean and form.as_format_1):
            levels = _BOOLEAN_LEVELS if code.boolean else code.levels or ()
            spec = ColumnSpec(CATEGORICAL, levels, labels=code.spelling.labels)
        elif code.time or form.as_format_1:
            spec = ColumnSpec(code.time or NUMERIC, day_first=code.spelling.day_first, clock=code.clock)
        else:
            reader = coding.number_reader(position, model._provenance.summaries)
            spec = ColumnSpec(NUMERIC, reader=replace(reader, missing=missing, decimal=form.decimal))
        specs[code.name] = spec
    return specs, form


def target_kind(model: Model) -> str:
    if model.task == SURVIVAL:
        return TIMES
    return CATEGORICAL if model._rule.outcome.is_categorical else NUMERIC


def _training_mark(model: Model) -> str | None:
    """The decimal mark of most of its numbers, if it had any."""
    coding = model._coding
    marks = [code.spelling.decimal for code in coding.given if code.levels is None and not code.time]
    if coding.target_spelling.decimal == ",":
        marks.insert(0, ",")
    return max(marks, key=marks.count) if marks and coding.spellings else None


def _spec(model: Model, name: str, kind: str, form: Format) -> ColumnSpec:
    """Of a column that is neither an input nor the target."""
    coding = model._coding
    if kind == START:
        role = f"{name!r} is the start of follow-up, and --start COL names another column"
        return ColumnSpec(TIMES, day_first=coding.target_spelling.day_first, role=role)
    if kind == EVENT:
        role = f"{name!r} is the event, and --event COL names another column"
        levels = tuple(model._survival("--event").event_codes)
        # True is the event even where training's 1 was censored.
        return ColumnSpec(
            CATEGORICAL, levels, labels=coding.event_spelling.labels, role=role, matches_booleans=False
        )
    if kind != EXPOSURE:
        return ColumnSpec(kind)
    role = f"{name!r} is the exposure: --exposure COL names another column, and predict --rate needs none"
    if not coding.target or time_unit(coding.exposure_spelling.unit) == DAYS:
        return ColumnSpec(TIMES, unit=DAYS if coding.target else None, role=role)
    reader = NumberReader(coding.exposure_spelling, form.missing, decimal=form.decimal)
    return ColumnSpec(NUMERIC, reader=reader, role=role)


def _target_spec(model: Model, kind: str, form: Format) -> ColumnSpec:
    spelling = model._coding.target_spelling
    if kind == TIMES:
        return ColumnSpec(
            kind, day_first=spelling.day_first, unit=spelling.unit if model._coding.target else None
        )
    if kind != NUMERIC:
        # A class such as "NA" is then not taken for a missing cell. An unknown one is for the caller to refuse.
        return ColumnSpec(kind, tuple(map(str, model.classes)), labels=spelling.labels)
    if form.as_format_1:
        return ColumnSpec(kind)
    if spelling == Spelling():  # as a model that was made in Python has it, whatever its file
        spelling = Spelling(_training_mark(model) or ".")
    reader = NumberReader(spelling, form.missing, decimal=form.decimal)
    # Its predictions in training show whether 57% is 57 or 0.57.
    if (scores := model._provenance.score_summary) and scores.span:
        span = scores.span if spelling.unit == "%" else None
        # They are rates, though, if there is an exposure, and its totals may be far larger.
        usual = np.inf if model._coding.exposure_column else max(map(abs, scores.edges or scores.span))
        reader = replace(reader, span=span, usual=usual)
    return ColumnSpec(kind, reader=reader)
