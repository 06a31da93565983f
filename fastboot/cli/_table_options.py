"""The arguments of the commands that read a table."""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from dataclasses import replace
from typing import Any

from fastboot._faults import warn
from fastboot._outcomes import CLASSIFICATION, OUTCOMES, TASKS, infer_task
from fastboot._training import task_implied
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import Table, example_table, read_table, write_csv

FILE_HELP = (
    "CSV or other text, ARFF, .xlsx, Parquet, SPSS, Stata or SAS, compressed or not; - is standard input"
)
_FORMAT_OPTIONS = ("header", "skip", "separator", "decimal", "encoding", "sheet", "missing", "not_missing")
_COLUMN_OPTIONS = ("target", "task", "groups", "weights", "time", "drop", "keep", "categorical")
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


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what `load_table` reads."""
    parser.add_argument("file", nargs="?", metavar="FILE", help=FILE_HELP)
    add = parser.add_argument_group("table", "COL is a name, a position from 1, first or last.").add_argument
    add("--example", action="store_true", help="use a simulated table of loans in place of FILE")
    add("--target", metavar="COL", help="the column to predict")
    add("--task", choices=TASKS, default="auto", help="the kind of outcome (default: told from its values)")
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
    columns = {name: getattr(args, name) for name in _COLUMN_OPTIONS}
    return read_table(source, **columns, **format_options(args))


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
    if args.task != "auto" or (task := infer_task(table.y, implied)) == table.task:
        return table
    return replace(table, task=task, y=table.y.astype(int if OUTCOMES[task].is_categorical else float))


def load_table(args: argparse.Namespace) -> Table:
    """Read the table, then say on stderr what was read and give its warnings."""
    if args.example == (args.file is not None):
        raise InputError("give either a FILE or --example")
    if args.target is None and not args.example:
        raise InputError("--target is needed: the column to predict, by name or position (or first, or last)")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            table = _with_task(_example(args) if args.example else _read(args.file, args), args)
        print(table, file=sys.stderr)
    finally:
        for warning in caught:
            warn(str(warning.message), warning.category)
    return table
