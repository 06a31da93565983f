"""Find the class mix that costs least for a budget of distinct rows.

This is the theory of Dupret & Koda (2000), for a learner that knows its training rows and guesses the rest.
It needs no table and trains nothing.
"""

import argparse

from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._problem import add_costs, add_prevalence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--counts",
        required=True,
        metavar="N,N,...",
        help="the rows of each class: 56,8 (the classes are then 0, 1, ...) or good=700,bad=300",
    )
    parser.add_argument(
        "--size", required=True, type=int, metavar="M", help="how many distinct rows to train on"
    )
    add_costs(parser)
    add_prevalence(parser)
    parser.add_argument(
        "--population",
        type=int,
        metavar="N",
        help="how many rows the learner will meet (default: the sum of the counts)",
    )
    parser.add_argument(
        "--ability",
        action="append",
        metavar="LABEL=SHARE",
        help="for two classes: by how much the learner lowers the chance of mistaking a row for that class",
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=10,
        metavar="SECONDS",
        help="how long to search when there are more than 12 classes (default: %(default)s)",
    )
    add_output(parser, "report.html, result.json and the figures")
