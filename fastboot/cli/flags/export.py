"""Write a saved model as an ONNX graph, a table of points, a SQL query or a calculator.

--onnx holds any model whole, from the columns to the decision. --table writes a linear or additive model as one
equation or scorecard in the columns' own units, and says how closely that follows the model. With --points or
--bins, it writes any model as a scorecard or a rating table with a few round bins for each column.
--sql writes one SELECT for SQLite, DuckDB and PostgreSQL: of the model or, with --points or --bins, of that card.
It may go with --table, so that both are of one card. --calculator writes one HTML page that needs no network.
"""

import argparse
from pathlib import Path

from fastboot.cli.flags._model import add_model, add_target_and_weights
from fastboot.cli.flags._output import add_json
from fastboot.cli.flags._table import add_format_arguments

DEFAULT_TABLE = "new_rows"


def _add_text_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("with --sql").add_argument
    add("--from", metavar="TABLE", help=f"the table or view to score (default: {DEFAULT_TABLE})")
    add("--schema", metavar="NAME", help="the schema that holds it")
    add("--key", action="append", metavar="COL", help="a column to carry through; may be repeated")
    parser.add_argument_group("with --calculator").add_argument(
        "--title", metavar="TEXT", help="the page's heading"
    )


def _add_card_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "with --table or --sql, for a card in bins",
        "Any of these asks for one. If the file of --rows has the outcomes, each bin gets its observed rate.",
    )
    add = group.add_argument
    add("--points", type=float, metavar="P", help="the score at the odds of --odds (default: 600)")
    add("--odds", type=float, metavar="O", help="the odds of the good outcome at that score (default: 50)")
    add("--pdo", type=float, metavar="D", help="the points to double the odds (default: 20)")
    add("--bins", type=int, metavar="N", help="the most bins for a column (default: 6)")
    add(
        "--good",
        metavar="LABEL",
        help="the outcome of a high score (default: the one whose label says so, else the one that is "
        "not the costly or the positive outcome)",
    )
    add("--report", type=Path, metavar="FILE", help="also write the card as an HTML page, with plots")
    add(
        "--apply",
        nargs=2,
        type=Path,
        metavar=("NEW", "OUT"),
        help="work the card for the rows of NEW, and write each one's score, decision and reasons, or its rate, to OUT",
    )
    add("--copy", action="append", metavar="COL", help="carry a column of NEW through to OUT (repeatable)")
    add("--reasons", type=int, metavar="K", help="the most reasons for a row of NEW (default: 3)")
    add_target_and_weights(group)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--onnx", type=Path, metavar="FILE", help="write an ONNX graph; needs the extra onnx")
    add("--table", type=Path, metavar="FILE", help="write a scorecard, a rating table or an equation as CSV")
    add("--calculator", type=Path, metavar="FILE", help="write a page with a field for each input")
    parser.add_argument(
        "--sql", type=Path, metavar="FILE", help="write a SELECT that scores a table in a database"
    )
    _add_text_arguments(parser)
    add = parser.add_argument_group("with --table").add_argument
    add(
        "--rows",
        dest="file",
        metavar="FILE",
        help="compare the table with the model on these rows, and fit any bins on them (default: on simulated ones)",
    )
    add(
        "--tolerance",
        type=float,
        metavar="POINTS",
        help="how far a curve may move to spare knots (default: 0.02, or 2%% of a quantity's standard deviation)",
    )
    _add_card_arguments(parser)
    add_json(parser)
    add_format_arguments(parser)
