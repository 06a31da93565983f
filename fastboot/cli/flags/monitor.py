"""Tell how far new rows have drifted from a saved model's training rows, by period. It needs no outcomes.

It gives the population stability index (PSI) of each column and of the score, with new levels and new gaps.
COL is a name, a position from 1, first or last.
"""

import argparse

from fastboot._choices import PERIODS
from fastboot.cli.flags._model import add_groups, add_model_and_rows, add_weights
from fastboot.cli.flags._output import add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_rows(parser)
    parser.add_argument(
        "--by",
        metavar="COL",
        help="the column of periods or of dates; or month, quarter and so on, to cut the file's one column of dates "
        "(default: all rows are one period)",
    )
    parser.add_argument(
        "--period",
        choices=PERIODS,
        help="the length of the periods of dates (default: months, if that gives 3 to 36)",
    )
    add_weights(parser)
    add_groups(parser)
    add_output(parser)
