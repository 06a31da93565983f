"""The flags of the commands that apply a saved model to a file of new rows."""

import argparse
from pathlib import Path

from fastboot.cli.flags._table import FILE_HELP, add_event_and_start, add_exposure, add_format_arguments

AS_IN_TRAINING = " (default: as in training)"


def add_model(parser: argparse.ArgumentParser, otherwise: str = "") -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=f"a model file, or the folder that tune wrote{otherwise}")
    add("--threads", type=int, metavar="N", help="default: all that this job may use")


def add_model_and_rows(parser: argparse.ArgumentParser, otherwise: str = "") -> None:
    """Add what `load_model` and `NewRows` read."""
    add_model(parser, otherwise)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_format_arguments(parser)


def add_target_and_weights(parser: argparse._ActionsContainer) -> None:
    """Add what `NewRows.outcome_columns` and `NewRows.weight_column` read."""
    parser.add_argument("--target", metavar="COL", help="the column of outcomes (default: the model's own)")
    add_exposure(parser.add_argument, AS_IN_TRAINING)
    add_event_and_start(parser.add_argument, AS_IN_TRAINING)
    add_weights(parser)


def add_weights(parser: argparse._ActionsContainer) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--weights", metavar="COL", help="each row's weight (default: the column that weighted training)")
    add("--no-weights", action="store_true", help="count all rows alike, though training was weighted")


def add_groups(parser: argparse.ArgumentParser) -> None:
    """Add what `NewRows.design_columns` reads, beside the weights."""
    about = "names each row's subject, whose rows are not independent"
    parser.add_argument("--groups", metavar="COL", help=about + AS_IN_TRAINING)
