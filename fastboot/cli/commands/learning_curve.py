"""Tell whether more rows would help, and of which class.

The network that the flags describe is trained on ever more of the rows, and scored on the same out-of-fold ones.
"""

import argparse

from fastboot import plots
from fastboot.cli._numbers import real_numbers
from fastboot.cli._study import add_study_arguments, run_study
from fastboot.cli._table_options import add_table_arguments
from fastboot.experiments import CURVE_FOLDS, learning_curve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument(
        "--sizes",
        type=real_numbers,
        metavar="N[,N]",
        help="numbers of rows to train on, or shares up to 1 (default: 1/32 of the rows to all)",
    )
    add_study_arguments(parser, CURVE_FOLDS, plots.learning_curve)


def run(args: argparse.Namespace) -> None:
    run_study(learning_curve, args, sizes=args.sizes)
