"""The arguments of the commands that apply a saved model to a file."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import name_key
from fastboot._faults import warn
from fastboot._model import Model, coded_outcomes, load
from fastboot._text import counted
from fastboot.cli._labels import find_label
from fastboot.cli._output import MODEL_FILE
from fastboot.cli._table_options import format_options
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import (
    NUMERIC,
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
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a model file, or the folder that tune wrote"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")


def model_file(path: Path) -> Path:
    """A model may be named by the folder that `tune --out` wrote."""
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: Path, n_threads: int | None = None) -> Model:
    if not isinstance(model := load(model_file(path), n_threads=n_threads), Model):
        raise InputError(f"{path} holds the networks of fit_networks, and not a model; load it in Python")
    return model


def add_target(parser: argparse.ArgumentParser) -> None:
    """Add what `load_labelled` reads, beside the arguments of `add_input_arguments`."""
    parser.add_argument("--target", metavar="COL", help="the column of outcomes (default: the model's own)")


def add_weights(parser: argparse.ArgumentParser) -> None:
    """Add what `weight_column` reads."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("--weights", metavar="COL", help="each row's weight (default: the column that weighted training)")
    add("--no-weights", action="store_true", help="count all rows alike, though training was weighted")


@contextmanager
def rereadable(args: argparse.Namespace) -> Iterator[argparse.Namespace]:
    """Give `args` with a file that can be read many times, as standard input cannot."""
    with plain_file(args.file) as path:
        yield argparse.Namespace(**vars(args) | {"file": path})


def column_named(args: argparse.Namespace, model: Model, option: str, given: str) -> str:
    """The name of the column that `option` gives by name or position, in the model's spelling if it has one.

    `args` must be `rereadable`.
    """
    position = {"first": "1", "last": "-1"}.get(given.casefold(), given)
    if re.fullmatch(r"-?[0-9]{1,9}", position) and given not in model.columns * model._coding.by_name:
        names, _ = file_columns(args.file, _format(args))
        if given not in names:
            if not 0 < abs(number := int(position)) <= len(names):
                raise InputError(
                    f"{option} {given} is no column: positions count from 1 to {len(names)}, or back from -1"
                )
            given = names[number - (number > 0)]
    known = [name for name in (*model.columns, model._coding.target) if name is not None]
    alike = [name for name in known if name_key(name) == name_key(given)]
    return alike[0] if len(alike) == 1 else given


def has_column(args: argparse.Namespace, model: Model, name: str) -> bool:
    """Say whether the file has it. `args` must be `rereadable`."""
    inputs = model.columns if model._coding.by_name else []
    return bool(read_written(args.file, format_for(args, model), inputs, None, [name])[0])


def weight_column(args: argparse.Namespace, model: Model) -> str | None:
    """The column that weights the new rows. `args` must be `rereadable`."""
    if args.weights is not None:
        return column_named(args, model, "--weights", args.weights)
    if args.no_weights or (name := model._coding.weight_column) is None:
        return None
    if not has_column(args, model, name):
        raise InputError(
            f"training was weighted by the column {name!r}, which this file lacks; give --weights COL for its "
            "weights, or --no-weights if all its rows count alike"
        )
    print(f"Rows are weighted by {name!r}, as in training; --no-weights counts them alike.", file=sys.stderr)
    return name


def filled(rows: pd.DataFrame, option: str, name: str | None) -> Any:
    """The column that `option` names, if any, in which no cell may be missing."""
    if name is None:
        return None
    if n_missing := int(rows[name].isna().sum()):
        raise InputError(
            f"{option} names {name!r}, which is missing in {n_missing:,} of {len(rows):,} rows; fill or drop them"
        )
    return rows[name].to_numpy()


def weights_in(rows: pd.DataFrame, name: str | None) -> Any:
    """Equal ones if there is no `name`, or the model's own column would weight the rows despite --no-weights."""
    return np.ones(len(rows)) if name is None else filled(rows, "--weights", name)


def load_weighted(args: argparse.Namespace, model: Model) -> tuple[pd.DataFrame, NDArray[Any], Any]:
    """As `load_labelled`, with each row's weight. `args` must be `rereadable`."""
    name = weight_column(args, model)
    rows, y = load_labelled(args, model, {} if name is None else {name: NUMERIC})
    return rows[model.columns], y, weights_in(rows, name)


def load_rows(
    args: argparse.Namespace, model: Model, others: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read the model's columns from the file, and then `others`, each with its kind, that are not among them."""
    return read_for_model(args.file, model, _format(args), others or {}, model._coding.target)


def load_labelled(
    args: argparse.Namespace, model: Model, others: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, NDArray[Any]]:
    """As `load_rows`, with each row's outcome. Rows that have none are dropped, as they are in training."""
    with rereadable(args) as args:
        target = column_named(args, model, "--target", args.target) if args.target else model._coding.target
        if target is None:
            raise InputError(
                "--target is needed, as this model was not made from a file: the column of outcomes"
            )
        if target in model.columns:
            raise InputError(f"--target names {target!r}, which is one of the model's inputs")
        if target in (others or {}):
            raise InputError(f"{target!r} is the target, so it cannot serve as anything else")
        rows = read_for_model(
            args.file, model, _format(args), {**(others or {}), target: target_kind(model)}, target
        )
    if not (known := rows[target].notna()).any():
        raise InputError(f"the target {target!r} has no values")
    if n_dropped := len(known) - known.sum():
        warn(f"dropped {counted(n_dropped, 'row')} in which the target {target!r} is missing", DataWarning)
    rows = rows[known].reset_index(drop=True)
    outcomes = rows.pop(target)
    if not len(model.classes):
        return rows, outcomes.to_numpy()
    words = outcomes.cat.remove_unused_categories().cat
    texts = np.array(words.categories, str)[words.codes]
    # Codes for no value stay, for the result to say that it left them out.
    codes = set(texts[coded_outcomes(model, texts)].tolist())
    labels = [
        word if word in codes else str(find_label(f"the target {target!r}", word, model.classes))
        for word in words.categories
    ]
    return rows, np.array(labels)[words.codes]


def _format(args: argparse.Namespace) -> Format:
    """Only `predict` must give a row for each of the file's. In a score, totals would be one more case."""
    return replace(checked_format(**format_options(args)), every_row=getattr(args, "every_row", False))


def format_for(args: argparse.Namespace, model: Model) -> Format:
    return model_columns(model, _format(args))[1]
