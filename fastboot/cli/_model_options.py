"""The arguments of the commands that apply a saved model to a file."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import name_key
from fastboot._faults import warn
from fastboot._text import counted
from fastboot.cli._labels import find_label
from fastboot.cli._output import MODEL_FILE
from fastboot.cli._table_options import format_options
from fastboot.engine import Model, load
from fastboot.exceptions import DataWarning
from fastboot.tables import (
    CATEGORICAL,
    NUMERIC,
    Format,
    checked_format,
    file_columns,
    model_columns,
    plain_file,
    read_for_model,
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
        raise ValueError(f"{path} holds the networks of fit_networks, and not a model; load it in Python")
    return model


def add_target(parser: argparse.ArgumentParser) -> None:
    """Add what `load_labelled` reads, beside the arguments of `add_input_arguments`."""
    parser.add_argument("--target", metavar="COL", help="the column of outcomes (default: the model's own)")


@contextmanager
def rereadable(args: argparse.Namespace) -> Iterator[argparse.Namespace]:
    """Give `args` with a file that can be read many times, as standard input cannot."""
    with plain_file(args.file) as path:
        yield argparse.Namespace(**vars(args) | {"file": path})


def column_named(args: argparse.Namespace, model: Model, flag: str, given: str) -> str:
    """The name of the column that `flag` gives by name or position, in the model's spelling if it has one.

    `args` must be `rereadable`.
    """
    position = {"first": "1", "last": "-1"}.get(given.casefold(), given)
    if re.fullmatch(r"-?[0-9]{1,9}", position) and given not in model.columns * model._coding.by_name:
        names, _ = file_columns(args.file, _format(args))
        if given not in names:
            if not 0 < abs(number := int(position)) <= len(names):
                raise ValueError(
                    f"{flag} {given} is no column: positions count from 1 to {len(names)}, or back from -1"
                )
            given = names[number - (number > 0)]
    known = [name for name in (*model.columns, model._coding.target) if name is not None]
    alike = [name for name in known if name_key(name) == name_key(given)]
    return alike[0] if len(alike) == 1 else given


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
            raise ValueError(
                "--target is needed, as this model was not made from a file: the column of outcomes"
            )
        if target in model.columns:
            raise ValueError(f"--target names {target!r}, which is one of the model's inputs")
        if target in (others or {}):
            raise ValueError(f"{target!r} is the target, so it cannot serve as anything else")
        kind = CATEGORICAL if len(model.classes) else NUMERIC
        rows = read_for_model(args.file, model, _format(args), {**(others or {}), target: kind}, target)
    if not (known := rows[target].notna()).any():
        raise ValueError(f"the target {target!r} has no values")
    if n_dropped := len(known) - known.sum():
        warn(f"dropped {counted(n_dropped, 'row')} in which the target {target!r} is missing", DataWarning)
    rows = rows[known].reset_index(drop=True)
    outcomes = rows.pop(target)
    if not len(model.classes):
        return rows, outcomes.to_numpy()
    words = outcomes.cat.remove_unused_categories().cat
    labels = [find_label(f"the target {target!r}", word, model.classes) for word in words.categories]
    return rows, np.array(labels)[words.codes]


def _format(args: argparse.Namespace) -> Format:
    """Only `predict` must give a row for each of the file's. In a score, totals would be one more case."""
    return replace(checked_format(**format_options(args)), every_row=getattr(args, "every_row", False))


def format_for(args: argparse.Namespace, model: Model) -> Format:
    return model_columns(model, _format(args))[1]
