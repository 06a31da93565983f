"""Read the table that a command's flags name."""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from dataclasses import replace
from typing import Any

from fastboot._faults import warn
from fastboot._outcomes import CLASSIFICATION, OUTCOMES, infer_task
from fastboot._quiet import ignoring
from fastboot._training import task_implied
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables import Table, example_table, read_table, write_csv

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
