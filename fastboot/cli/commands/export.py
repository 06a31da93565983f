"""Run the command `export`. Its help and its flags are in `flags/export.py`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from fastboot._model import Model
from fastboot._text import printable, serious_first
from fastboot.cli import _text_exports
from fastboot.cli._backups import keep_earlier
from fastboot.cli._new_rows import NewRows, load_model, model_file
from fastboot.cli._output import noting_warnings, to_json
from fastboot.cli._scorecard import card_flags, write_card
from fastboot.deployment import scorecard
from fastboot.exceptions import InputError

_KINDS = ("onnx", "table", "sql", "calculator")


def _check_destination(flag: str, path: Path, args: argparse.Namespace) -> None:
    if path.is_dir() or str(path) == "-":
        given = f"the folder {path}" if path.is_dir() else path
        raise InputError(f"{flag} must name a file to write, got {given}")
    sources = {"the model itself": model_file(args.model)}
    sources |= {"the file of --rows": Path(args.file)} if args.file else {}
    for what, source in sources.items():
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"{flag} names {path}, which is {what}; choose another name")


def _write_graph(model: Model, path: Path) -> tuple[dict[str, Any], str]:
    facts = model._write_onnx(path)
    inputs = [(printable(column["name"]), column["takes"]) for column in facts["inputs"]]
    width = max(len(name) for name, _ in inputs)
    lines = ["Inputs, each of shape (n,), as float64 or text:"]
    lines += [f"  {name:{width}}  {takes}" for name, takes in inputs]
    outputs = " and ".join(facts["outputs"])
    if facts["classes"]:
        outputs += f", of the classes {', '.join(map(printable, facts['classes']))}"
    return facts, "\n".join([*lines, f"Outputs: {outputs}"])


def _write_table(model: Model, path: Path, args: argparse.Namespace) -> tuple[dict[str, Any], str]:
    X = None if args.file is None else NewRows.of(args, model).read()
    card = scorecard(model, X, tolerance=args.tolerance)
    card.save(path)
    return card.to_dict(), str(card)


def _kind(args: argparse.Namespace) -> str:
    """The first of those that were asked for."""
    if not (kinds := [kind for kind in _KINDS if getattr(args, kind)]):
        raise InputError("one of the arguments --onnx --table --sql --calculator is required")
    kind, flags = kinds[0], card_flags(args)
    if flags and not set(kinds) <= {"table", "sql"}:
        raise InputError(f"{flags[0]} goes with --table or --sql")
    if kinds[1:] and not flags:
        unless = ", except for a card of --points or --bins" * (kind == "table")
        raise InputError(f"--{kinds[1]} is not allowed with --{kind}{unless}")
    if not (args.table or flags) and (args.file is not None or args.tolerance is not None):
        raise InputError(f"--rows and --tolerance go with --table or --points, and not with --{kind} alone")
    _text_exports.check_arguments(args, kind)
    return kind


def run(args: argparse.Namespace) -> None:
    path = getattr(args, kind := _kind(args))
    _check_destination(f"--{kind}", path, args)
    model = load_model(args.model, args.threads)
    noted: list[str] = []
    with noting_warnings(noted), keep_earlier(path):
        if card_flags(args):
            facts, text = write_card(model, args)
        elif args.sql or args.calculator:
            facts, text = _text_exports.write(model, args)
        else:
            facts, text = _write_graph(model, path) if args.onnx else _write_table(model, path, args)
    if args.json:
        warnings = serious_first([*noted, *facts.get("warnings", ())])
        print(to_json({"file": str(path), "format": kind, **facts, "warnings": warnings}))
    else:
        print(f"{text}\n\nWrote {printable(path)}")
