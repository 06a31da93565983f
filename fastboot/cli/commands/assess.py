"""Run the command `assess`. Its help and its flags are in `flags/assess.py`."""

import argparse
import sys
from typing import Any

from fastboot._checks import whole_number
from fastboot.assessment import Assessment, assess, default_schemes
from fastboot.cli._learner_options import (
    parse_learner,
    problem_keywords,
    refuse_with_time,
)
from fastboot.cli._output import Output
from fastboot.cli._run_options import run_keywords
from fastboot.cli._table_options import load_table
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
