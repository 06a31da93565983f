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
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot.cli._model_options import add_model, add_threads, load_model, load_rows
from fastboot.cli._output import add_json
from fastboot.cli._table_options import add_input_arguments
from fastboot.engine import Model
from fastboot.exceptions import DataWarning
from fastboot.tables import (
    safe_cell,
)

_ROWS_PER_WRITE = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input_arguments(parser)
    add_threads(parser)
    add_json(parser)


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
    model = load_model(args.model, args.threads)
    X = load_rows(args, model)
    # The reader has already told of levels never seen.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        features = model._features(X)
    scores = model._scores(features)
    (_print_json if args.json else _print_csv)(model, model._answers(scores, features), scores)
