"""Move a saved model to a new population, by refitting its calibration intercept and slope on labelled rows.

It writes a new model, and says what it changed. The old model is left as it is. COL is a name, a position from 1,
first or last.
"""

import argparse

from fastboot.cli.flags._model import add_groups, add_model_and_rows, add_target_and_weights
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._problem import add_copies, add_prevalence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_rows(parser)
    add_target_and_weights(parser)
    parser.add_argument(
        "--no-slope", action="store_true", help="move only the level, and keep the slope at 1"
    )
    add_prevalence(parser)
    parser.add_argument(
        "--positive",
        metavar="LABEL",
        help="for a survival model, the event, if it is not coded as in training",
    )
    add_groups(parser)
    add_copies(parser)
    add_output(parser, "the new model.npz, report.html and result.json", required=True)
