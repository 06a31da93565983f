"""Score a saved model, or a column of anyone's predictions, on labelled rows that it was not trained on.

Each measure gets a 95% interval, at the model's own costs and threshold. It also checks the calibration, and how
far each column has drifted since training (PSI). COL is a name, a position from 1, first or last.
"""

import argparse

from fastboot.cli.flags._model import add_groups, add_model_and_rows, add_target_and_weights
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._problem import add_copies, add_costs, add_horizon, add_positive
from fastboot.cli.flags._table import add_task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_and_rows(
        parser, "; or the name of a column of FILE with anyone's probabilities, risks or predictions"
    )
    add_target_and_weights(parser)
    add_horizon(parser, "the time by which risks are judged", "the model's own")
    add(
        "--measure",
        action="append",
        metavar="M",
        help="such as auc, ks or 'net_benefit(0.1)' (repeatable; default: the usual ones for the task)",
    )
    add(
        "--by",
        action="append",
        default=[],
        metavar="COL",
        help="also score each of its subgroups (repeatable)",
    )
    add(
        "--favourable",
        metavar="LABEL",
        help="the decision, such as approval, whose rate is given for each subgroup (default: of two classes, the one "
        "whose label says so, else the one that is not the costly or the positive outcome)",
    )
    add(
        "--reference",
        action="append",
        metavar="[COL=]LEVEL",
        help="the subgroup with whose rate the others' are compared (repeatable; default: the largest)",
    )
    add(
        "--against",
        metavar="MODEL_OR_COL",
        help="compare with another model, or with a column of the positive class's probabilities, of scores, of "
        "risks by the horizon, or of predictions, such as a tariff's total for each row's own exposure; "
        "--against=-COL reverses a score on which higher is safer",
    )
    add_groups(parser)
    add_copies(parser)
    add_output(parser)
    group = parser.add_argument_group(
        "predictions",
        "Only for a column in the place of MODEL, as a model has its own. A survival model takes --positive, "
        "for events that are not coded as in training.",
    )
    add_task(group.add_argument)
    add_costs(group)
    add_positive(group.add_argument)
