"""A second look at a file of new rows, for the columns that are not a model's inputs."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot.cli._model_options import load_rows
from fastboot.cli._table_options import format_options
from fastboot.engine import Model
from fastboot.exceptions import DataWarning
from fastboot.tables import CATEGORICAL, checked_format, has_values, plain_file, read_written

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def file_arguments(args: argparse.Namespace) -> Iterator[argparse.Namespace]:
    """Give `args` with a file that can be read twice, which standard input cannot."""
    with plain_file(args.file) as path:
        yield argparse.Namespace(**vars(args) | {"file": path})


def levels_told_once() -> AbstractContextManager[None]:
    """The reader has already told of levels never seen."""
    return warnings.catch_warnings(action="ignore", category=DataWarning)


def _as_read(args: argparse.Namespace, model: Model) -> tuple[Path, Any, list[str]]:
    """The file, its format and the names to expect, as `load_rows` has them."""
    options = format_options(args)
    options["missing"] = [*model._coding.missing, *args.missing]
    return args.file, checked_format(**options), model.columns if model._coding.by_name else []


def has_outcomes(args: argparse.Namespace, model: Model) -> bool:
    return model._coding.target is not None and has_values(*_as_read(args, model), model._coding.target)


def load_with_copies(args: argparse.Namespace, model: Model) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return the model's columns, and those of `--copy` as they are written."""
    if not args.copy:
        return load_rows(args, model), {}
    with file_arguments(args) as own:
        copies, width = read_written(*_as_read(own, model), "--copy", args.copy)
        # A model of an array takes all the columns that it is not told to pass over.
        passes_over = not model._coding.by_name and width > len(model.columns)
        X = load_rows(own, model, dict.fromkeys(copies, CATEGORICAL) if passes_over else None)
    if any(len(cells) != len(X) for cells in copies.values()):
        raise ValueError("--copy cannot tell where the file's rows begin; give --header or --no-header")
    return X[model.columns], copies
