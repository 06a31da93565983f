"""The flags that say what to tune, which `tune` shares with the commands that repeat it."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._choices import EFFORT_NAMES
from fastboot.cli.flags._learner import add_decision, add_hidden, add_mix
from fastboot.cli.flags._problem import add_prevalence, add_problem_arguments
from fastboot.cli.flags._table import add_table_arguments


def add_tuning_arguments(parser: argparse.ArgumentParser) -> Callable[..., Any]:
    """Return the function that adds a flag to the group "search"."""
    add_table_arguments(parser)
    parser.add_argument(
        "--measure",
        metavar="M",
        help="the measure to optimise, such as auc, f1 or 'precision, recall>=0.9' "
        "(default: cost, error, mse, deviance or brier)",
    )
    add_problem_arguments(parser)
    add_prevalence(parser)
    parser.add_argument(
        "--size", type=int, metavar="M", help="train each network on at most so many distinct rows"
    )
    add = parser.add_argument_group("search", "Each is chosen from the data unless it is given.").add_argument
    add(
        "--models",
        default="auto",
        metavar="NAMES",
        help="the families to blend, with commas: linear, additive, small, deep, trees, or auto for all. "
        "--hidden or --decay trains one plain network instead (default: auto)",
    )
    add(
        "--effort",
        default="normal",
        choices=EFFORT_NAMES,
        help="how much work goes into a blend: quick takes about a fifth of the time, and thorough about four "
        "times as long (default: normal)",
    )
    add_hidden(add)
    add("--decay", type=float, metavar="D", help="weight decay, a ridge penalty")
    add_mix(add)
    add_decision(add)
    return add
