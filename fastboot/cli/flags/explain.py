"""Say how much a saved model relies on each column, and how its prediction moves with each.

Permutation importance is how much worse the model does when a column is shuffled, so it needs the outcomes; use
rows that the model was not trained on. Effects (partial dependence) need none. For single rows, see predict --reasons.
"""

import argparse

from fastboot._choices import MOST_EXPLAINED_ROWS
from fastboot.cli.flags._model import add_model_and_rows, add_target_and_weights
from fastboot.cli.flags._output import add_output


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
        default=MOST_EXPLAINED_ROWS,
        metavar="N",
        help=f"use a sample of a longer file (default: {MOST_EXPLAINED_ROWS})",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the sample and the shuffles (default: 0)")
    add_output(parser)
