"""Say how much a saved model relies on each column, and how its prediction moves with each.

Permutation importance is how much worse the model does when a column is shuffled, so it needs the outcomes; use
rows that the model was not trained on. Effects (partial dependence) need none. For single rows, see predict --reasons.
"""

import argparse
from typing import Any

from fastboot._faults import warn
from fastboot.cli._new_rows import (
    NewRows,
    add_model_and_rows,
    add_target_and_weights,
    exposure_in,
    load_model,
    weights_in,
)
from fastboot.cli._output import Output, add_output
from fastboot.exceptions import DataWarning
from fastboot.explanation import MOST_ROWS, explain
from fastboot.tables import NUMERIC, naming_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_rows(parser)
    add_target_and_weights(parser)
    add = parser.add_argument
    add(
        "--measure",
        metavar="M",
        help="what importance is measured by, such as auc (default: cross_entropy, mse, deviance or integrated_brier)",
    )
    add(
        "--max-rows",
        type=int,
        default=MOST_ROWS,
        metavar="N",
        help=f"use a sample of a longer file (default: {MOST_ROWS})",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the sample and the shuffles (default: 0)")
    add_output(parser)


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
