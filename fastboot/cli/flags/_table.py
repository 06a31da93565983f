"""The flags that name a table, its columns and the format of its file."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._choices import TASKS

FILE_HELP = (
    "CSV or other text, ARFF, .xlsx, Parquet, SPSS, Stata or SAS, compressed or not; - is standard input"
)
_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "file format", "Worked out from the file; a message says when one is needed."
    ).add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether the table has a row of names")
    add("--skip", type=int, default=0, metavar="N", help="skip the first N lines")
    add("--separator", metavar="S", help="comma, semicolon, tab, space, pipe or one symbol")
    add("--decimal", metavar="MARK", help="point or comma")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--sheet", metavar="SHEET", help="a workbook's sheet, by name or position")
    add("--missing", metavar="WORD", help="also means a missing cell, such as -999 (repeatable)", **_REPEATED)
    add("--not-missing", metavar="WORD", help="is a value here, such as NA (repeatable)", **_REPEATED)


def add_task(add: Callable[..., Any]) -> None:
    about = "the kind of outcome; a count or an amount, such as claims or their cost, gets a log link"
    add("--task", choices=TASKS, default="auto", help=f"{about} (default: told from its values)")


def add_exposure(add: Callable[..., Any], default: str = "") -> None:
    about = "what each count or amount is in proportion to, such as years at risk; its log is an offset"
    add("--exposure", metavar="COL", help=about + default)


def add_event_and_start(add: Callable[..., Any], default: str = "") -> None:
    about = (
        "for a survival model: 0 if censored, 1 for the event, 2 and up for competing events; "
        "or 1 and 2 as in R, or words such as alive and dead"
    )
    add("--event", metavar="COL", help=about + default)
    add(
        "--start",
        metavar="COL",
        help=f"the date on which follow-up began, if the target holds dates{default}",
    )


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what `load_table` reads."""
    parser.add_argument("file", nargs="?", metavar="FILE", help=FILE_HELP)
    add = parser.add_argument_group("table", "COL is a name, a position from 1, first or last.").add_argument
    add("--example", action="store_true", help="use a simulated table of loans in place of FILE")
    add(
        "--target",
        metavar="COL",
        help="the column to predict; with --event, the time to the event or to censoring",
    )
    add_task(add)
    add_exposure(add)
    add_event_and_start(add)
    add("--groups", metavar="COL", help="names each row's subject, whose rows are resampled together")
    add("--weights", metavar="COL", help="how much each row counts, in training and in every score")
    add("--time", metavar="COL", help="dates or numbers: score on later rows than are trained on")
    add("--drop", metavar="COL", help="leave a column out (repeatable)", **_REPEATED)
    add(
        "--keep",
        metavar="COL",
        help="use a column as is, even if it looks like an identifier or a leak, or has codes like -999 (repeatable)",
        **_REPEATED,
    )
    add(
        "--categorical",
        metavar="COL",
        help="read a column of numbers or dates as categories (repeatable)",
        **_REPEATED,
    )
    add_format_arguments(parser)
