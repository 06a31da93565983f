"""Tell whether more rows would help, and of which class.

The network that the flags describe is trained on ever more of the rows, and scored on the same out-of-fold ones.
"""

import argparse

from fastboot._choices import CURVE_FOLDS
from fastboot.cli.flags._numbers import real_numbers
from fastboot.cli.flags._study import add_study_arguments
from fastboot.cli.flags._table import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument(
        "--sizes",
        type=real_numbers,
        metavar="N[,N]",
        help="numbers of rows to train on, or shares up to 1 (default: 1/32 of the rows to all)",
    )
    add_study_arguments(parser, CURVE_FOLDS, "learning_curve.png")
