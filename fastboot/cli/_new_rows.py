"""For the commands that apply a saved model: their arguments, and the file of new rows."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._cells import name_key
from fastboot._faults import warn
from fastboot._model import Model, coded_outcomes, load
from fastboot._text import counted
from fastboot.cli._labels import find_label
from fastboot.cli._output import MODEL_FILE
from fastboot.cli._table_options import FILE_HELP, add_format_arguments, format_options
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import (
    CATEGORICAL,
    Format,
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


def add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file, or the folder that tune wrote")
    add("--threads", type=int, metavar="N", help="default: all that this job may use")


def add_model_and_rows(parser: argparse.ArgumentParser) -> None:
    """Add what `load_model` and `NewRows` read."""
    add_model(parser)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_format_arguments(parser)


def model_file(path: Path) -> Path:
    """A model may be named by the folder that `tune --out` wrote."""
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: Path, n_threads: int | None = None) -> Model:
    if not isinstance(model := load(model_file(path), n_threads=n_threads), Model):
        raise InputError(f"{path} holds the networks of fit_networks, and not a model; load it in Python")
    return model


def add_target_and_weights(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COL", help="the column of outcomes (default: the model's own)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--weights", metavar="COL", help="each row's weight (default: the column that weighted training)")
    add("--no-weights", action="store_true", help="count all rows alike, though training was weighted")


def complete_column(rows: pd.DataFrame, option: str, name: str, advice: str = "; fill or drop them") -> Array:
    """The column that `option` names, in which no cell may be missing."""
    if n_missing := int(rows[name].isna().sum()):
        raise InputError(
            f"{option} names {name!r}, which is missing in {n_missing:,} of {len(rows):,} rows{advice}"
        )
    return rows[name].to_numpy()


def weights_in(rows: pd.DataFrame, name: str | None) -> Array:
    """Equal ones if there is no `name`, or the model's own column would weight the rows despite --no-weights."""
    return np.ones(len(rows)) if name is None else complete_column(rows, "--weights", name)


@dataclass(frozen=True)
class NewRows:
    """A file, to be read as the `model` needs it. Only `read` and `read_with_copied` may precede `rereadable`."""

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

    def read(self, others: Mapping[str, str] | None = None) -> pd.DataFrame:
        """The model's columns, and then `others`, each with its kind, that are not among them."""
        return read_for_model(self.path, self.model, self.format, others or {}, self.model._coding.target)

    def read_with_copied(self, names: list[str]) -> tuple[pd.DataFrame, dict[str, list[str]]]:
        """The model's columns, and those that `--copy` names as they are written."""
        if not names:
            return self.read(), {}
        with self.rereadable() as file:
            copied, width = file._as_written(names, "--copy")
            # A model of an array takes all the columns that it is not told to skip.
            skips = not self.model._coding.by_name and width > len(self.model.columns)
            X = file.read(dict.fromkeys(copied, CATEGORICAL) if skips else None)
        if any(len(cells) != len(X) for cells in copied.values()):
            raise InputError("--copy cannot tell where the file's rows begin; give --header or --no-header")
        return X[self.model.columns], copied

    def read_labelled(self, given: str | None, others: Mapping[str, str]) -> tuple[pd.DataFrame, Array]:
        """As `read`, with the outcomes in the column `given`. Rows that have none are dropped, as in training."""
        model = self.model
        target = self.column_named("--target", given) if given else model._coding.target
        if target is None:
            raise InputError(
                "--target is needed, as this model was not made from a file: the column of outcomes"
            )
        if target in model.columns:
            raise InputError(f"--target names {target!r}, which is one of the model's inputs")
        if target in others:
            raise InputError(f"{target!r} is the target, so it cannot serve as anything else")
        rows = read_for_model(self.path, model, self.format, {**others, target: target_kind(model)}, target)
        if not (known := rows[target].notna()).any():
            raise InputError(f"the target {target!r} has no values")
        if n_dropped := len(known) - known.sum():
            warn(
                f"dropped {counted(n_dropped, 'row')} in which the target {target!r} is missing", DataWarning
            )
        rows = rows[known].reset_index(drop=True)
        y = rows.pop(target)
        return rows, _as_labels(y, model) if model._rule.outcome.is_categorical else y.to_numpy()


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
