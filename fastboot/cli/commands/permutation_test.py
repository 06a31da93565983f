"""Test whether the columns predict the target at all.

The network that the flags describe is cross-validated on the true target, and on many shuffles of it.
"""

import argparse

from fastboot import plots
from fastboot._checks import whole_number
from fastboot.cli._study import add_study_arguments, run_study
from fastboot.cli._table_options import add_table_arguments
from fastboot.exceptions import InputError
from fastboot.experiments import PERMUTATION_FOLDS, PERMUTE, permutation_test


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
    add_study_arguments(parser, PERMUTATION_FOLDS, plots.null_scores)


def run(args: argparse.Namespace) -> None:
    if args.time is not None:
        raise InputError(
            "--time says that the rows' order matters, and such rows cannot be shuffled; use assess"
        )
    n_permutations = whole_number("--permutations", args.permutations, 1)
    run_study(permutation_test, args, n_permutations=n_permutations, permute=args.permute)
