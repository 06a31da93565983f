"""The arguments of the commands that read a table."""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastboot._faults import warn
from fastboot._outcomes import CLASSIFICATION, OUTCOMES, TASKS, infer_task
from fastboot._quiet import ignoring
from fastboot._training import task_implied
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import Table, example_table, read_table, write_csv

FILE_HELP = (
    "CSV or other text, ARFF, .xlsx, Parquet, SPSS, Stata or SAS, compressed or not; - is standard input"
)
_FORMAT_OPTIONS = ("header", "skip", "separator", "decimal", "encoding", "sheet", "missing", "not_missing")
_COLUMN_OPTIONS = (
    "target",
    "task",
    "groups",
    "weights",
    "time",
    "exposure",
    "event",
    "start",
    "sites",
    "drop",
    "keep",
    "categorical",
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


def format_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _FORMAT_OPTIONS}


def _read(source: Any, args: argparse.Namespace) -> Table:
    columns = {name: getattr(args, name) for name in _COLUMN_OPTIONS if name in args}
    # Of classes, the positive one is no matter of reading.
    positive = None if args.event is None else getattr(args, "positive", None)
    return read_table(source, positive=positive, **columns, **format_options(args))


def _example(args: argparse.Namespace) -> Table:
    """The example goes through the reader, so that every flag acts on it as on a file."""
    example, text = example_table(), io.StringIO()
    write_csv(example.X.assign(**{example.target: example.y}), text)
    text.seek(0)
    return replace(_read(text, args), source=example.source)


def _with_task(table: Table, args: argparse.Namespace) -> Table:
    """Whole numbers are classes or a quantity as the measure implies, as they are in Python."""
    names_a_class = getattr(args, "cost", None) or getattr(args, "positive", None)
    implied = CLASSIFICATION if names_a_class else task_implied([], getattr(args, "measure", None))
    is_settled = args.task != "auto" or table.exposure_column or table.event_column
    if is_settled or (task := infer_task(table.y, implied)) == table.task:
        return table
    return replace(table, task=task, y=table.y.astype(int if OUTCOMES[task].is_categorical else float))


def load_table(args: argparse.Namespace, describe: bool = True) -> Table:
    """Read the table, then say on stderr what was read, if asked to `describe` it, and give its warnings."""
    if args.example == (args.file is not None):
        raise InputError("give either a FILE or --example")
    if args.target is None and not args.example:
        raise InputError("--target is needed: the column to predict, by name or position (or first, or last)")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            table = _with_task(_example(args) if args.example else _read(args.file, args), args)
        if describe:
            print(table, file=sys.stderr)
    finally:
        for warning in caught:
            warn(str(warning.message), warning.category)
    return table


def load_judged_table(args: argparse.Namespace, named: list[str]) -> Table:
    """For a command that trains nothing, and so warns only of the outcome and of the columns that are `named`."""
    with ignoring(DataWarning):
        table = _with_task(_read(args.file, argparse.Namespace(**vars(args), keep=named)), args)
    names = table._names.names
    used = {table.target, table.event_column, table.exposure_column}
    used |= {names[table._names.find("COL", name)] for name in named}
    others = tuple(f"column {name!r}" for name in names if name not in used)
    for message in table.warnings:
        if not message.startswith(others):
            warn(message, DataWarning)
    return table
