"""Tell how far a model's predictions depend on its sample, and give its odds, hazard or rate ratios.

It repeats all of tune on bootstrap resamples of the rows, which gives an interval for each row's risk and for each
column's ratio. With --models linear that takes seconds. With other families, a resample takes nearly as long as tune.
"""

import argparse

from fastboot._choices import STABILITY_RESAMPLES
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._run import add_run_arguments
from fastboot.cli.flags._tuning import add_tuning_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tuning_arguments(parser)
    parser.add_argument(
        "--resamples",
        type=int,
        default=STABILITY_RESAMPLES,
        metavar="B",
        help="repeat the development on so many bootstrap resamples (default: %(default)s)",
    )
    add_output(
        parser, "report.html, result.json, model.npz, stability_rows.csv, stability_ratios.csv and the plots"
    )
    add_run_arguments(parser)
