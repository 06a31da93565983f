"""The flags that `learning-curve` and `permutation-test` share."""

import argparse

from fastboot.cli.flags._learner import add_learner_arguments
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._problem import add_problem_arguments
from fastboot.cli.flags._run import add_run_arguments


def add_study_arguments(parser: argparse.ArgumentParser, folds: tuple[int, int], figure: str) -> None:
    """`folds` are the default numbers of folds and of repeats, and `figure` is the file of the plot."""
    parser.add_argument("--measure", metavar="M", help="such as auc, brier or f1 (default: auc, cost or r2)")
    add_problem_arguments(parser)
    add_output(parser, f"report.html, result.json and {figure}")
    add_learner_arguments(parser)
    add = parser.add_argument_group("resampling").add_argument
    add("--folds", type=int, metavar="K", help=f"stratified folds (default: {folds[0]})")
    add(
        "--repeats",
        type=int,
        metavar="R",
        help=f"repeats of the cross-validation (default: {folds[1]})",
    )
    add_run_arguments(parser)
    parser.set_defaults(default_folds=folds, figure=figure)
