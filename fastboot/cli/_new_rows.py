"""For the commands that apply a saved model: that model, and the file of new rows."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._cells import name_key
from fastboot._faults import warn
from fastboot._model import Model, coded_outcomes, load
from fastboot._outcomes import Rate
from fastboot._text import counted
from fastboot.cli._labels import find_label
from fastboot.cli._output import MODEL_FILE
from fastboot.cli._table_options import (
    format_options,
)
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import (
    CATEGORICAL,
    EVENT,
    EXPOSURE,
    NUMERIC,
    START,
    Format,
    checked_exposure,
    checked_follow_up,
    checked_format,
    file_columns,
    model_columns,
    plain_file,
    read_for_model,
    read_written,
    target_kind,
)

if TYPE_CHECKING:
    import pandas as pd


def model_file(path: Path) -> Path:
    """A model may be named by the folder that `tune --out` wrote."""
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: Path, n_threads: int | None = None) -> Model:
    if not isinstance(model := load(model_file(path), n_threads=n_threads), Model):
        raise InputError(f"{path} holds the networks of fit_networks, and not a model; load it in Python")
    return model


def complete_column(rows: pd.DataFrame, option: str, name: str, advice: str = "; fill or drop them") -> Array:
    """The column that `option` names, in which no cell may be missing."""
    if len(lines := rows.index[rows[name].isna()]):
        raise InputError(
            f"{option} names {name!r}, which is missing in {len(lines):,} of {len(rows):,} rows{advice} "
            f"(the first is on line {lines[0]})"
        )
    return rows[name].to_numpy()


def weights_in(rows: pd.DataFrame, name: str | None) -> Array:
    """Equal ones if there is no `name`, or the model's own column would weight the rows despite --no-weights."""
    return np.ones(len(rows)) if name is None else complete_column(rows, "--weights", name)


def exposure_in(rows: pd.DataFrame, name: str | None) -> pd.Series | None:
    """A series, so that messages name its column."""
    import pandas as pd

    if name is None:
        return None
    return pd.Series(checked_exposure(rows.index.to_numpy(), rows[name]), rows.index, name=name)


class OutcomeColumns(NamedTuple):
    """The names of the columns that make up the outcome."""

    target: str
    exposure: str | None = None
    event: str | None = None
    start: str | None = None


class DesignColumns(NamedTuple):
    """The names of the columns that say how the rows were sampled."""

    weights: str | None
    groups: str | None

    @property
    def kinds(self) -> dict[str, str]:
        return {
            name: kind for name, kind in zip(self, (NUMERIC, CATEGORICAL), strict=True) if name is not None
        }

    def keywords(self, rows: pd.DataFrame) -> dict[str, Any]:
        groups = None if self.groups is None else complete_column(rows, "--groups", self.groups)
        return {"sample_weight": weights_in(rows, self.weights), "groups": groups}


@dataclass(frozen=True)
class NewRows:
    """A file, to be read as the `model` needs it. Only `read` and `read_with_copied` may precede `rereadable`.

    The index of each frame is its rows' lines in the file.
    """

    path: Path
    format: Format
    model: Model

    @classmethod
    def of(cls, args: argparse.Namespace, model: Model, every_row: bool = False) -> NewRows:
        """`every_row` keeps even a row of totals, which in a score would be one more case."""
        return cls(args.file, replace(checked_format(**format_options(args)), every_row=every_row), model)

    @contextmanager
    def rereadable(self) -> Iterator[NewRows]:
        """The same rows in a file that can be read many times, as standard input cannot."""
        with plain_file(self.path) as path:
            yield replace(self, path=path)

    @property
    def _named_inputs(self) -> list[str]:
        return self.model.columns if self.model._coding.by_name else []

    def _as_written(self, names: list[str], option: str | None = None) -> tuple[dict[str, list[str]], int]:
        """The cells of those columns, and the file's number of columns. Without an `option`, some may be absent."""
        form = model_columns(self.model, self.format)[1]
        return read_written(self.path, form, self._named_inputs, option, names)

    def has_column(self, name: str) -> bool:
        return bool(self._as_written([name])[0])

    def has_outcomes(self) -> bool:
        if (target := self.model._coding.target) is None:
            return False
        missing, columns = model_columns(self.model, self.format)[1].missing, self._as_written([target])[0]
        return any(not missing.in_text(cell) for cells in columns.values() for cell in set(cells))

    def column_named(self, option: str, given: str) -> str:
        """The name of the column that `option` gives by name or position, in the model's spelling if it has one."""
        position = {"first": "1", "last": "-1"}.get(given.casefold(), given)
        if re.fullmatch(r"-?[0-9]{1,9}", position) and given not in self._named_inputs:
            names, _ = file_columns(self.path, self.format)
            if given not in names:
                if not 0 < abs(number := int(position)) <= len(names):
                    raise InputError(
                        f"{option} {given} is no column: positions count from 1 to {len(names)}, or back from -1"
                    )
                given = names[number - 1 if number > 0 else number]
        known = [name for name in (*self.model.columns, self.model._coding.target) if name is not None]
        alike = [name for name in known if name_key(name) == name_key(given)]
        return alike[0] if len(alike) == 1 else given

    def exposure_column(self, given: str | None) -> str | None:
        """The one that `--exposure` names, or else that of training."""
        outcome = self.model._rule.outcome
        if not isinstance(outcome, Rate):
            self._refuse("--exposure", given, "a count or an amount")
            return None
        if given is not None:
            return self.column_named("--exposure", given)
        if outcome.has_exposure and self.model._coding.exposure_column is None:
            raise InputError(
                "--exposure is needed, as this model was trained with one but does not know its column; "
                "predict --rate needs none"
            )
        return self.model._coding.exposure_column

    def outcome_columns(self, args: argparse.Namespace) -> OutcomeColumns:
        """Those that the flags name, or else those of training."""
        coding = self.model._coding

        def named(option: str, given: str | None, in_training: str | None) -> str | None:
            return self.column_named(option, given) if given else in_training

        needed = "is needed, as this model was not made from a file: the column"
        if (target := named("--target", args.target, coding.target)) is None:
            raise InputError(f"--target {needed} of outcomes")
        exposure = self.exposure_column(args.exposure)
        if self.model.horizon is None:
            self._refuse("--event", args.event, "a time to an event")
            self._refuse("--start", args.start, "a time to an event")
            return OutcomeColumns(target, exposure)
        if (event := named("--event", args.event, coding.event_column)) is None:
            raise InputError(f"--event {needed} that says whether each row had the event")
        # Another column of times may hold lengths, which have no start.
        in_training = coding.start_column if target == coding.target else None
        return OutcomeColumns(target, exposure, event, named("--start", args.start, in_training))

    def _refuse(self, option: str, given: str | None, purpose: str) -> None:
        if given is not None:
            noun = self.model._rule.outcome.words.noun
            raise InputError(f"{option} is for {purpose}, but this model predicts {noun}")

    def weight_column(self, args: argparse.Namespace) -> str | None:
        if args.weights is not None:
            return self.column_named("--weights", args.weights)
        if args.no_weights or (name := self.model._coding.weight_column) is None:
            return None
        if not self.has_column(name):
            raise InputError(
                f"training was weighted by the column {name!r}, which this file lacks; give --weights COL for its "
                "weights, or --no-weights if all its rows count alike"
            )
        print(
            f"Rows are weighted by {name!r}, as in training; --no-weights counts them alike.", file=sys.stderr
        )
        return name

    def design_columns(self, args: argparse.Namespace) -> DesignColumns:
        """Those that the flags name, or else those of training."""
        if args.groups is not None:
            groups: str | None = self.column_named("--groups", args.groups)
        # A file without the subjects of training may well have one row for each.
        elif (groups := self.model._coding.group_column) and not self.has_column(groups):
            groups = None
        return DesignColumns(self.weight_column(args), groups)

    def read(self, others: Mapping[str, str] | None = None) -> pd.DataFrame:
        """The model's columns, and then `others`, each with its kind, that are not among them."""
        return read_for_model(self.path, self.model, self.format, others or {}, self.model._coding.target)

    def read_with_copied(
        self, names: list[str], others: Mapping[str, str]
    ) -> tuple[pd.DataFrame, dict[str, list[str]]]:
        """As `read`, and the columns that `--copy` names as they are written."""
        if not names:
            return self.read(others), {}
        with self.rereadable() as file:
            copied, width = file._as_written(names, "--copy")
            # A model of an array takes all the columns that it is not told to skip.
            skips = not self.model._coding.by_name and width > len(self.model.columns)
            X = file.read({**dict.fromkeys(copied if skips else (), CATEGORICAL), **others})
        if any(len(cells) != len(X) for cells in copied.values()):
            raise InputError("--copy cannot tell where the file's rows begin; give --header or --no-header")
        return X, copied

    def read_labelled(self, columns: OutcomeColumns, others: Mapping[str, str]) -> tuple[pd.DataFrame, Any]:
        """As `read`, with any exposure, and the outcomes. Rows that have none are dropped, as in training."""
        model, (target, exposure, event, start) = self.model, columns
        for option, name in (("--target", target), ("--event", event)):
            if name in model.columns:
                raise InputError(f"{option} names {name!r}, which is one of the model's inputs")
        if target in (*others, exposure, event, start):
            raise InputError(f"{target!r} is the target, so it cannot serve as anything else")
        roles = {name: role for name, role in ((exposure, EXPOSURE), (event, EVENT), (start, START)) if name}
        kinds = {**others, **roles, target: target_kind(model)}
        rows = read_for_model(self.path, model, self.format, kinds, target)
        if not (known := rows[[target, event] if event else [target]].notna().any(axis=1)).any():
            raise InputError(f"the target {target!r} has no values")
        if n_dropped := len(known) - known.sum():
            warn(
                f"dropped {counted(n_dropped, 'row')} in which the target {target!r} is missing", DataWarning
            )
        rows = rows[known]
        y = rows.pop(target)
        if event:
            starts = rows[start] if start else None
            if starts is None and y.dtype.kind == "M" and model._survival("--event").origin is None:
                raise InputError(
                    f"the time {target!r} holds dates, so --start must name the column that they count from"
                )
            return rows, checked_follow_up(rows.index.to_numpy(), y, rows[event].astype(object), starts)
        return rows, _as_labels(y, model) if model._rule.outcome.is_categorical else y


def _as_labels(y: pd.Series, model: Model) -> NDArray[np.str_]:
    """Spell each word as the model's class is spelt."""
    words = y.cat.remove_unused_categories().cat
    texts = np.array(words.categories, str)[words.codes]
    # Codes for no value stay, for the result to say that it left them out.
    codes = set(texts[coded_outcomes(model, texts)].tolist())
    labels = [
        word if word in codes else str(find_label(f"the target {y.name!r}", word, model.classes))
        for word in words.categories
    ]
    return np.array(labels)[words.codes]
