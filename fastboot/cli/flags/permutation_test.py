"""Test whether the columns predict the target at all.

The network that the flags describe is cross-validated on the true target, and on many shuffles of it.
"""

import argparse

from fastboot._choices import PERMUTATION_FOLDS, PERMUTE
from fastboot.cli.flags._study import add_study_arguments
from fastboot.cli.flags._table import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument(
        "--permutations", type=int, default=1000, metavar="N", help="how many (default: %(default)s)"
    )
    parser.add_argument(
        "--permute",
        choices=PERMUTE,
        default="auto",
        help="with --groups, shuffle within each or between them; auto is between if each group has one target",
    )
    add_study_arguments(parser, PERMUTATION_FOLDS, "null_scores.png")
