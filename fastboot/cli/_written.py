"""A second look at a file of new rows, for the columns that are not a model's inputs."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fastboot._model import Model
from fastboot.cli._model_options import format_for, load_rows, rereadable
from fastboot.exceptions import InputError
from fastboot.tables import CATEGORICAL, Format, read_written

if TYPE_CHECKING:
    import pandas as pd


def _as_read(args: argparse.Namespace, model: Model) -> tuple[Path, Format, list[str]]:
    """The file, its format and the names to expect, as `load_rows` has them."""
    return args.file, format_for(args, model), model.columns if model._coding.by_name else []


def has_outcomes(args: argparse.Namespace, model: Model) -> bool:
    if model._coding.target is None:
        return False
    path, form, inputs = _as_read(args, model)
    columns = read_written(path, form, inputs, None, [model._coding.target])[0]
    return any(not form.missing.in_text(cell) for cells in columns.values() for cell in set(cells))


def load_with_copies(args: argparse.Namespace, model: Model) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return the model's columns, and those of `--copy` as they are written."""
    if not args.copy:
        return load_rows(args, model), {}
    with rereadable(args) as own:
        copies, width = read_written(*_as_read(own, model), "--copy", args.copy)
        # A model of an array takes all the columns that it is not told to pass over.
        passes_over = not model._coding.by_name and width > len(model.columns)
        X = load_rows(own, model, dict.fromkeys(copies, CATEGORICAL) if passes_over else None)
    if any(len(cells) != len(X) for cells in copies.values()):
        raise InputError("--copy cannot tell where the file's rows begin; give --header or --no-header")
    return X[model.columns], copies
