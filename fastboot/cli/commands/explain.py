"""Say how much a saved model relies on each column, and how its answer moves with each.

Importance is how much worse the model does when a column is shuffled, so it needs the outcomes; use rows that
the model was not trained on. Effects need no outcomes. For single rows, see predict --reasons.
"""

import argparse

from fastboot._faults import warn
from fastboot.cli._model_options import (
    add_model,
    add_target,
    add_threads,
    add_weights,
    load_model,
    load_rows,
    load_weighted,
    rereadable,
)
from fastboot.cli._output import add_json, add_out, deliver, noted_warnings, prepare_folder
from fastboot.cli._table_options import add_input_arguments
from fastboot.cli._written import has_outcomes
from fastboot.exceptions import DataWarning
from fastboot.explanation import MOST_ROWS, explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input_arguments(parser)
    add_target(parser)
    add_weights(parser)
    add = parser.add_argument
    add(
        "--measure",
        metavar="M",
        help="what importance is measured by, such as auc (default: cross_entropy or mse)",
    )
    add(
        "--max-rows",
        type=int,
        default=MOST_ROWS,
        metavar="N",
        help=f"use a sample of a longer file (default: {MOST_ROWS})",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the sample and the shuffles (default: 0)")
    add_threads(parser)
    add_json(parser)
    add_out(parser, "report.html and result.json")


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model, args.threads)
    prepare_folder(args.out)
    with noted_warnings() as noted:
        with rereadable(args) as own:
            if args.target or args.measure or args.weights or has_outcomes(own, model):
                X, y, weights = load_weighted(own, model)
            else:
                X, y, weights, target = load_rows(own, model), None, None, model._coding.target
                why = (
                    f"the file has no outcomes in a column {target!r}"
                    if target
                    else "the model names no target"
                )
                warn(f"there is no importance, as {why}; --target names the column of outcomes", DataWarning)
        explained = explain(
            model, X, y, measure=args.measure, sample_weight=weights, max_rows=args.max_rows, rng=args.seed
        )
    told = list(dict.fromkeys([*noted, *explained.warnings]))
    deliver(explained, args, noted, content=lambda: explained.to_dict() | {"warnings": told})
