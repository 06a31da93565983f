"""What the commands `learning-curve` and `permutation-test` share."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._checks import whole_number
from fastboot.cli._learner_options import (
    add_learner_arguments,
    add_problem_arguments,
    parse_learner,
    problem_keywords,
    refuse_with_time,
)
from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import load_table
from fastboot.resampling import KFold


def add_study_arguments(parser: argparse.ArgumentParser, folds: KFold, plot: Callable[..., Any]) -> None:
    """`folds` is the default scheme, and `plot` draws the result into a file of its own name."""
    parser.add_argument("--measure", metavar="M", help="such as auc, brier or f1 (default: auc, cost or r2)")
    add_problem_arguments(parser)
    add_output(parser, f"report.html, result.json and {plot.__name__}.png")
    add_learner_arguments(parser)
    add = parser.add_argument_group("resampling").add_argument
    add("--folds", type=int, metavar="K", help=f"stratified folds (default: {folds.n_splits})")
    add(
        "--repeats",
        type=int,
        metavar="R",
        help=f"repeats of the cross-validation (default: {folds.n_repeats})",
    )
    add_run_arguments(parser)
    parser.set_defaults(default_folds=folds, plot=plot)


def _resampling(args: argparse.Namespace) -> KFold | None:
    if args.folds is None and args.repeats is None:
        return None
    refuse_with_time(args, "folds", "repeats")
    default = args.default_folds
    n_splits = default.n_splits if args.folds is None else whole_number("--folds", args.folds, 2)
    n_repeats = default.n_repeats if args.repeats is None else whole_number("--repeats", args.repeats, 1)
    return KFold(n_splits, n_repeats, stratify=True)


def run_study(study: Callable[..., Any], args: argparse.Namespace, **settings: Any) -> None:
    output = Output(args)
    table = load_table(args)
    learner, problem = parse_learner(args, table), problem_keywords(args, table)
    # Not every study takes every keyword: `permutation_test` has no `time`.
    settings |= {name: value for name, value in problem.items() if value is not None}
    settings["resampling"] = _resampling(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = study(table.X, table.y, learner, args.measure, **settings, **keywords)
    output.deliver(result, table, {f"{args.plot.__name__}.png": args.plot})
