"""What the commands `learning-curve` and `permutation-test` share."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._checks import whole_number
from fastboot.cli._learner_options import (
    parse_learner,
    problem_keywords,
    refuse_with_time,
)
from fastboot.cli._output import Output
from fastboot.cli._run_options import run_keywords
from fastboot.cli._table_options import load_table
from fastboot.resampling import KFold


def _resampling(args: argparse.Namespace) -> KFold | None:
    if args.folds is None and args.repeats is None:
        return None
    refuse_with_time(args, "folds", "repeats")
    default = KFold(*args.default_folds)
    n_splits = default.n_splits if args.folds is None else whole_number("--folds", args.folds, 2)
    n_repeats = default.n_repeats if args.repeats is None else whole_number("--repeats", args.repeats, 1)
    return KFold(n_splits, n_repeats, stratify=True)


def run_study(
    study: Callable[..., Any], plot: Callable[..., Any], args: argparse.Namespace, **settings: Any
) -> None:
    output = Output(args)
    table = load_table(args)
    learner, problem = parse_learner(args, table), problem_keywords(args, table)
    # Not every study takes every keyword: `permutation_test` has no `time`.
    settings |= {name: value for name, value in problem.items() if value is not None}
    settings["resampling"] = _resampling(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = study(table.X, table.y, learner, args.measure, **settings, **keywords)
    output.deliver(result, table, {args.figure: plot})
