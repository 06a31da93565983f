"""The flags that say what to tune, which `tune` shares with the commands that repeat it."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._families import EFFORTS
from fastboot.cli._labels import add_prevalence, parse_shares
from fastboot.cli._learner_options import (
    NATURAL,
    add_decision,
    add_hidden,
    add_mix,
    add_problem_arguments,
    parse_mix,
    problem_keywords,
    table_classes,
)
from fastboot.cli._table_options import add_table_arguments
from fastboot.tables import Table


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
        choices=list(EFFORTS),
        help="how much work goes into a blend: quick takes about a fifth of the time, and thorough about four "
        "times as long (default: normal)",
    )
    add_hidden(add)
    add("--decay", type=float, metavar="D", help="weight decay, a ridge penalty")
    add_mix(add)
    add_decision(add)
    return add


def tuning_keywords(args: argparse.Namespace, table: Table) -> dict[str, Any]:
    classes = table_classes(args, table)
    return {
        "measure": args.measure,
        **problem_keywords(args, table),
        "prevalence": parse_shares("--prevalence", args.prevalence, classes),
        "proportions": parse_mix(args, table, natural=NATURAL),
        "decision": args.decision,
        "models": args.models,
        "effort": args.effort,
        "size": args.size,
        "hidden": args.hidden,
        "decay": args.decay,
    }
