"""`export --sql` and `export --calculator`: what they check, and what they write."""

from __future__ import annotations

import argparse
from typing import Any

from fastboot._checks import listing
from fastboot._files import atomic_write
from fastboot._model import Model
from fastboot._text import counted
from fastboot.cli.flags.export import DEFAULT_TABLE
from fastboot.deployment import BinnedScorecard
from fastboot.exceptions import InputError

_OWN_FLAGS = {"sql": ("from", "schema", "key"), "calculator": ("title",)}


def check_arguments(args: argparse.Namespace, kind: str) -> None:
    for owner, flags in _OWN_FLAGS.items():
        for flag in flags:
            if not getattr(args, owner) and getattr(args, flag) is not None:
                raise InputError(f"--{flag} goes with --{owner}, and not with --{kind}")


def write(model: Model, args: argparse.Namespace) -> tuple[dict[str, Any], str]:
    """Return the facts for --json, and the text for the terminal."""
    if args.calculator:
        model.to_calculator(args.calculator, title=args.title)
        return {
            "columns": model.columns
        }, "The page holds the whole model, and opens in a browser with no network."
    query, facts, text = query_of(model, model.columns, args)
    atomic_write(args.sql, query)
    return facts, text


def query_of(
    scorer: Model | BinnedScorecard, columns: list[str], args: argparse.Namespace
) -> tuple[bytes, dict[str, Any], str]:
    """The file of --sql, with its facts and its text. `columns` are those that it reads."""
    table, keys = DEFAULT_TABLE if (given := getattr(args, "from")) is None else given, args.key or []
    query = f"{scorer.to_sql(table, keys=keys, schema=args.schema)}\n".encode()
    text = f"The query reads {counted(len(columns), 'input')} from the table {table!r}"
    text += " (--from names another)" if given is None else ""
    text += f", and carries {listing(keys)} through." if keys else ". --key COL carries a column through."
    return query, {"table": table, "schema": args.schema, "keys": keys, "columns": columns}, text
