"""The flags that state the problem: its horizon, costs, classes and related rows."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._choices import COPIES


def add_horizon(parser: argparse.ArgumentParser, purpose: str, default: str) -> None:
    parser.add_argument(
        "--horizon",
        metavar="T",
        help=f"for a time to an event, {purpose}: a number in the unit of the times or, where those are durations or "
        f"dates, such as 90d, 6mo, 5y or 2024-12-31 (default: {default})",
    )


def add_costs(parser: argparse._ActionsContainer, *, by_row: bool = False) -> None:
    """Declare `--cost`; pass `args.cost` to `parse_costs`."""
    about = (
        "the cost of misclassifying a row of that class, or TRUE:PREDICTED=C for one kind of mistake; "
        "repeat as needed (other mistakes cost 1)"
    )
    if by_row:
        about += ". C may name a column, such as each loan's amount"
    parser.add_argument("--cost", action="append", metavar="LABEL=C", help=about)


def add_prevalence(parser: argparse.ArgumentParser) -> None:
    """Declare `--prevalence`; pass `args.prevalence` to `parse_shares`."""
    parser.add_argument(
        "--prevalence",
        action="append",
        metavar="LABEL=SHARE",
        help="a class's share where the model will be used, if it differs from the rows at hand; "
        "repeat as needed (other classes divide the rest)",
    )


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare `--horizon`, `--cost`, `--positive`, `--monotone` and `--copies`."""
    add_horizon(
        parser, "the time by which the risk is given and judged", "about the median time of the events"
    )
    add_costs(parser, by_row=True)
    parser.add_argument(
        "--monotone",
        action="append",
        default=[],
        metavar="COL=up|down",
        help="the positive class's probability, or the prediction, only rises or only falls with COL (repeatable)",
    )
    add_positive(parser.add_argument)
    add_copies(parser)


def add_positive(add: Callable[..., Any]) -> None:
    about = "the positive class (default: 1 or yes; else the rarer), or the label of the event in --event"
    add("--positive", metavar="LABEL", help=about)


def add_copies(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--copies",
        choices=COPIES,
        default="auto",
        help="auto allows for duplicates, repeated subjects and time series; apart takes all rows as independent",
    )
