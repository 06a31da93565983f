"""Tell whether more rows would help, and of which class.

The network that the flags describe is trained on ever more of the rows, and judged on the same held-out ones.
"""

import argparse

from fastboot import plots
from fastboot.cli._study_options import add_study_arguments, run_study
from fastboot.cli._table_options import add_table_arguments
from fastboot.experiments import CURVE_FOLDS, learning_curve


def _sizes(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers with commas between, got {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser, judges=True)
    parser.add_argument(
        "--sizes",
        type=_sizes,
        metavar="N[,N]",
        help="numbers of rows to train on, or shares up to 1 (default: 1/32 of the rows to all)",
    )
    add_study_arguments(parser, CURVE_FOLDS, plots.learning_curve)


def run(args: argparse.Namespace) -> None:
    run_study(learning_curve, args, sizes=args.sizes)
