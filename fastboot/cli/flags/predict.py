"""Apply a saved model to a file of new rows.

Prints CSV with one row for each row of FILE, in order: the prediction and, for classes, the probability
of each. A count or an amount is the expected total for the row's own exposure. A survival model adds the risk
by its horizon. Columns are found by name, and those that the model does not use are ignored.
"""

import argparse

from fastboot._choices import HIGHER, LOWER
from fastboot.cli.flags._model import AS_IN_TRAINING, add_model_and_rows
from fastboot.cli.flags._output import add_json
from fastboot.cli.flags._problem import add_horizon
from fastboot.cli.flags._table import add_exposure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_rows(parser)
    parser.add_argument(
        "--reasons",
        type=int,
        metavar="K",
        help="add the K columns that most raise each row's risk of the unwelcome outcome, compared with the training "
        "rows; a column that lowers it is never listed. Of two classes, that is one whose label or column plainly "
        "says so, such as default, bad or died, or else the costly or the positive one; of more, the costly ones or "
        "else the predicted one. For a quantity, they are the columns that move the row away from the "
        "average. --json names the outcome for each row",
    )
    parser.add_argument(
        "--towards",
        metavar="OUTCOME",
        help=f"give the reasons for this class instead, or for a {HIGHER} or a {LOWER} quantity",
    )
    parser.add_argument(
        "--copy",
        action="append",
        default=[],
        metavar="COL",
        help="carry a column of FILE through as it is written, such as an identifier (repeatable)",
    )
    parser.add_argument(
        "--interval",
        type=float,
        metavar="LEVEL",
        help="for a quantity, add the ends of a prediction interval that holds this share of new targets, such as 0.9",
    )
    exposure = parser.add_mutually_exclusive_group()
    add_exposure(exposure.add_argument, AS_IN_TRAINING)
    exposure.add_argument(
        "--rate",
        action="store_true",
        help="predict a count or an amount for one unit of exposure, whatever the row's",
    )
    add_horizon(parser, "the time by which the risk is given and decided on", "the model's own")
    parser.add_argument(
        "--times",
        metavar="T[,T]",
        help="for a time to an event, add the risk by each of these times, and the survival free of any event",
    )
    add_json(parser)
