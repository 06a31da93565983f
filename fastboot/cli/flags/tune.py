"""Make a model of a table, and say how well it will do on new rows.

It blends linear and additive models, neural networks and boosted trees, and chooses the class mix and the decision
threshold. The score comes from out-of-fold predictions, so no test set needs to be kept aside.
The target may be classes, a quantity, a count or an amount (--exposure), or a censored time (--event, --horizon).
"""

import argparse

from fastboot._choices import FINAL_RESAMPLES
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._run import add_run_arguments
from fastboot.cli.flags._tuning import add_tuning_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_tuning_arguments(parser)
    add(
        "--resamples",
        type=int,
        metavar="B",
        help=f"score on so many bootstrap resamples (default: folds for a blend, else {FINAL_RESAMPLES})",
    )
    parser.add_argument(
        "--candidates",
        action="store_true",
        help="also print each class mix and decision rule that was compared",
    )
    add_output(parser, "report.html, result.json, model.npz and mix_curve.png")
    add_run_arguments(parser)
