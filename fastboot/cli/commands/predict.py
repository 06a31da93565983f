"""Apply a saved model to a file of new rows.

Prints CSV with one row for each row of FILE, in order: the prediction and, for classes, the probability
of each. Columns are found by name, and those that the model does not use are ignored.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Coding
from fastboot.cli._output import add_json
from fastboot.cli._table_options import add_input_arguments, format_options, load_inputs
from fastboot.engine import Model, load
from fastboot.exceptions import DataWarning
from fastboot.tables import (
    CATEGORICAL,
    NUMERIC,
    checked_format,
    column_names,
    open_grid,
    plain_file,
    safe_cell,
)

if TYPE_CHECKING:
    import pandas as pd

_BOOLEAN_WORDS = ("False", "True", "0", "1")
_ROWS_PER_WRITE = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a model file, or the folder that tune wrote"
    )
    add_input_arguments(parser)
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")
    add_json(parser)


def _read(args: argparse.Namespace, coding: Coding, names: Sequence[str]) -> pd.DataFrame:
    """Read the columns that the file calls `names`."""
    codes = dict(zip(names, coding.columns, strict=True))
    levels = {
        name: _BOOLEAN_WORDS if code.boolean else code.levels or ()
        for name, code in codes.items()
        if code.boolean or code.levels is not None
    }
    kinds = {name: CATEGORICAL if name in levels else code.time or NUMERIC for name, code in codes.items()}
    pooled = [name for name, code in codes.items() if code.pooled]
    return load_inputs(args, kinds, levels, target=coding.target, missing=coding.missing, pooled=pooled)


def _read_in_order(args: argparse.Namespace, coding: Coding, numbers: list[str]) -> pd.DataFrame:
    """Read for a model that was fitted to an array, whose columns have only `numbers` for names."""
    form = checked_format(**format_options(args))
    # Standard input can be read only once, and its header must be seen first.
    with plain_file(args.file) as path:
        with open_grid(path, form, (), []) as grid:
            names, has_header = column_names(grid), grid.header is not None
        if set(numbers) <= set(names):
            names = numbers
        elif len(names) != len(numbers):
            raise ValueError(
                f"the model was fitted to an array, so its columns have no names; the file must hold just "
                f"those {len(numbers)}, in their order, but it has {len(names)}"
            )
        return _read(argparse.Namespace(**vars(args) | {"file": path, "header": has_header}), coding, names)


def _print_csv(model: Model, predictions: NDArray[Any], scores: NDArray[Any]) -> None:
    """Not by `write_csv`, which looks at every cell: here only the few labels can be text."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The locale's encoding may not hold every label.
        sys.stdout.reconfigure(encoding="utf-8")
    word = "probability" if model._rule.probabilistic else "score"
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["prediction", *(safe_cell(f"{word}_{label}") for label in model.classes)])
    columns = [predictions]
    if len(model.classes):
        cells = np.array([safe_cell(str(label)) for label in model.classes], dtype=object)
        columns = [cells[np.searchsorted(model.classes, predictions)], *scores.T]
    for start in range(0, len(predictions), _ROWS_PER_WRITE):
        block = [column[start : start + _ROWS_PER_WRITE].tolist() for column in columns]
        writer.writerows(zip(*block, strict=True))


def _print_json(model: Model, predictions: NDArray[Any], scores: NDArray[Any]) -> None:
    content = {"n_rows": len(predictions), "task": model.task, "predictions": predictions.tolist()}
    if len(model.classes):
        content["classes"] = model.classes.tolist()
        content["probabilities" if model._rule.probabilistic else "scores"] = scores.tolist()
    # Every value is finite, and indenting would take the encoder off its compiled path.
    print(json.dumps(content, allow_nan=False))


def run(args: argparse.Namespace) -> None:
    model = load(args.model / "model.npz" if args.model.is_dir() else args.model, n_threads=args.threads)
    coding = model._coding
    X = (_read if coding.by_name else _read_in_order)(args, coding, model.columns)
    # The reader has already told of levels never seen.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        scores = model._scores(X)
    (_print_json if args.json else _print_csv)(model, model._answers(scores), scores)
