"""Estimate how well a network, fitted to the whole table, will do on new rows.

Each measure gets a recommended estimate with a 95% interval, and the bootstrap's estimates beside it.
The network is the one that the flags describe; nothing is tuned.
"""

import argparse

from fastboot.cli.flags._learner import add_learner_arguments
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._problem import add_problem_arguments
from fastboot.cli.flags._run import add_run_arguments
from fastboot.cli.flags._table import add_table_arguments


def _add_scheme_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("resampling").add_argument
    add(
        "--scheme",
        choices=["default", "bootstrap", "kfold", "leave-one-out", "hold-out"],
        default="default",
        help="the default is 5 repeats of stratified 10-fold cross-validation, and the bootstrap",
    )
    add("--resamples", type=int, metavar="B", help="bootstrap resamples (default: 200)")
    add("--folds", type=int, metavar="K", help="for kfold (default: 10)")
    add("--repeats", type=int, metavar="R", help="for kfold and hold-out (default: 1)")
    add("--test", type=float, metavar="SHARE", help="for hold-out (default: 0.25)")
    add("--stratify", action="store_true", default=None, help="keep the classes' shares in every resample")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument(
        "--measure",
        action="append",
        metavar="M",
        help="such as auc, f1 or '0.7*auc + 0.3*f1' (repeatable; default: error, auc and any cost, or mse and r2)",
    )
    add_problem_arguments(parser)
    add_output(parser)
    add_learner_arguments(parser)
    _add_scheme_arguments(parser)
    add_run_arguments(parser)
