"""Estimate how well a network, fitted to the whole table, will do on new rows.

Each measure gets a recommended estimate with a 95% interval, and the bootstrap's estimates beside it.
The network is the one that the flags describe; nothing is tuned.
"""

import argparse
import sys
from typing import Any

from fastboot._checks import whole_number
from fastboot.assessment import Assessment, assess, default_schemes
from fastboot.cli._learner_options import (
    add_learner_arguments,
    add_problem_arguments,
    parse_learner,
    problem_keywords,
    refuse_with_time,
)
from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import add_table_arguments, load_table
from fastboot.exceptions import InputError
from fastboot.measures import get_measure
from fastboot.resampling import Bootstrap, HoldOut, KFold, LeaveOneOut
from fastboot.tables import Table

# Each scheme, with {flag: argument} for the flags that it takes.
_SCHEMES: dict[str, tuple[Any, dict[str, str]]] = {
    "default": (default_schemes, {"resamples": "n_resamples"}),
    "bootstrap": (Bootstrap, {"resamples": "n_resamples", "stratify": "stratify"}),
    "kfold": (KFold, {"folds": "n_splits", "repeats": "n_repeats", "stratify": "stratify"}),
    "leave-one-out": (LeaveOneOut, {}),
    "hold-out": (HoldOut, {"test": "test", "repeats": "n_repeats", "stratify": "stratify"}),
}
_LEAST = {"resamples": 1, "folds": 2, "repeats": 1}
# An apparent score this many standard errors better than the estimate is worth a word of advice.
_OVERFIT_ERRORS = 5


def _add_scheme_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("resampling").add_argument
    add(
        "--scheme",
        choices=_SCHEMES,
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


def _resampling(args: argparse.Namespace, table: Table) -> Any:
    make, takes = _SCHEMES[args.scheme]
    flags = sorted({flag for _, others in _SCHEMES.values() for flag in others})
    given = {flag: value for flag in flags if (value := getattr(args, flag)) is not None}
    if table.time is not None:
        refuse_with_time(args, *flags)
        if args.scheme != "default":
            refuse_with_time(args, "scheme")
        return None
    for flag, value in given.items():
        if flag not in takes:
            schemes = " or ".join(name for name, (_, others) in _SCHEMES.items() if flag in others)
            raise InputError(f"--{flag} needs --scheme {schemes}, but the scheme is {args.scheme}")
        if flag in _LEAST:
            whole_number(f"--{flag}", value, _LEAST[flag])
    settings = {takes[flag]: value for flag, value in given.items()}
    if make is default_schemes:
        settings["n_units"] = table.n_rows if table.groups is None else len(set(table.groups))
    return make(**settings)


def _overfits(result: Assessment) -> bool:
    for name, score in result.items():
        apparent, estimate = get_measure(name).merit_of([score.methods["apparent"], score.estimate])
        if score.standard_error and apparent - estimate > _OVERFIT_ERRORS * score.standard_error:
            return True
    return False


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    table = load_table(args)
    learner = parse_learner(args, table)
    options = {"resampling": _resampling(args, table), **problem_keywords(args, table)}
    with run_keywords(args) as keywords, output.noting_warnings():
        result = assess(table.X, table.y, learner, args.measure, **options, **keywords)
    output.deliver(result, table)
    if _overfits(result):
        print(
            f"note: with --decay {args.decay:g} this network scores far better on its own rows than on new ones; "
            "a higher --decay may do better on new ones",
            file=sys.stderr,
        )
