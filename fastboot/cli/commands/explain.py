"""Run the command `explain`. Its help and its flags are in `flags/explain.py`."""

import argparse
from typing import Any

from fastboot._faults import warn
from fastboot.cli._new_rows import (
    NewRows,
    exposure_in,
    load_model,
    weights_in,
)
from fastboot.cli._output import Output
from fastboot.exceptions import DataWarning
from fastboot.explanation import explain
from fastboot.tables import NUMERIC, naming_lines


def _read(args: argparse.Namespace, file: NewRows) -> tuple[Any, dict[str, Any]]:
    """X and, if there are outcomes, the keywords of `explain` that go with them."""
    if args.target or args.event or args.exposure or args.measure or args.weights or file.has_outcomes():
        name, columns = file.weight_column(args), file.outcome_columns(args)
        rows, y = file.read_labelled(columns, {} if name is None else {name: NUMERIC})
        exposure = exposure_in(rows, columns.exposure)
        return rows[file.model.columns], {
            "y": y,
            "sample_weight": weights_in(rows, name),
            "exposure": exposure,
        }
    X, target = file.read(), file.model._coding.target
    reason = f"the file has no outcomes in a column {target!r}" if target else "the model names no target"
    warn(f"there is no importance, as {reason}; --target names the column of outcomes", DataWarning)
    return X, {}


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    model = load_model(args.model, args.threads)
    with output.noting_warnings():
        with NewRows.of(args, model).rereadable() as file:
            X, labelled = _read(args, file)
        with naming_lines(X.index.to_numpy()):
            explained = explain(
                model, X, measure=args.measure, max_rows=args.max_rows, rng=args.seed, **labelled
            )
    output.deliver(explained)
