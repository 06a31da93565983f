"""The part of `export` that makes a card in bins: its table, its query, its report and its scores of new rows."""

from __future__ import annotations

import argparse
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot._checks import whole_number
from fastboot._files import write_together
from fastboot._model import Model
from fastboot._text import joined, printable
from fastboot.cli._backups import backed_up, next_folder
from fastboot.cli._labels import find_label
from fastboot.cli._new_rows import NewRows, exposure_in, model_file, weights_in
from fastboot.cli._output import noting_warnings
from fastboot.cli._text_exports import query_of
from fastboot.deployment import BinnedScorecard, scorecard
from fastboot.exceptions import InputError
from fastboot.tables import EXPOSURE, NUMERIC, csv_bytes, naming_lines

if TYPE_CHECKING:
    import pandas as pd

_OF_SCALE = ("points", "odds", "pdo", "bins")
_OF_ROWS = ("target", "exposure", "event", "start", "weights", "no_weights")
_OF_APPLY = ("copy", "reasons")


def _given(args: argparse.Namespace, *names: str) -> list[str]:
    values = ((name, getattr(args, name)) for name in names)
    return [
        f"--{name.replace('_', '-')}" for name, value in values if value is not None and value is not False
    ]


def card_flags(args: argparse.Namespace) -> list[str]:
    """Those that were given."""
    return _given(args, *_OF_SCALE, "good", "report", "apply", *_OF_APPLY, *_OF_ROWS)


def _paths(args: argparse.Namespace) -> dict[str, Path]:
    """{flag: file}, the card's own first. None may be a file that is read, or that another flag writes."""
    new, scores = args.apply or (None, None)
    read = {
        "the model": model_file(args.model),
        "the file of --rows": args.file,
        "the file that is scored": new,
    }
    taken = {what: Path(path) for what, path in read.items() if path is not None}
    given = {"--table": args.table, "--sql": args.sql, "--report": args.report, "--apply": scores}
    paths = {flag: path for flag, path in given.items() if path is not None}
    for flag, path in paths.items():
        if path.is_dir() or str(path) == "-":
            raise InputError(f"{flag} must name a file to write, got {path}")
        for what, other in taken.items():
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"{flag} names {path}, which is {what}; choose another name")
        taken[f"the file of {flag}"] = path
    return paths


def _rows(model: Model, args: argparse.Namespace) -> tuple[dict[str, Any], Any]:
    """The arguments of `scorecard` that come from the file of --rows, and each row's line in it."""
    with NewRows.of(args, model).rereadable() as file:
        weights = file.weight_column(args)
        kinds, y = {} if weights is None else {weights: NUMERIC}, None
        if args.target or args.event or file.has_outcomes():
            columns = file.outcome_columns(args)
            (rows, y), exposure = file.read_labelled(columns, kinds), columns.exposure
        else:
            exposure = _exposure_column(file, args.exposure)
            rows = file.read(kinds | ({} if exposure is None else {exposure: EXPOSURE}))
    keywords = {"X": rows[model.columns], "y": y, "exposure": exposure_in(rows, exposure)}
    return keywords | {"sample_weight": weights_in(rows, weights)}, rows.index.to_numpy()


def _exposure_column(file: NewRows, given: str | None) -> str | None:
    """A rate needs none, so a file may lack that of training."""
    if given is not None:
        return file.exposure_column(given)
    name = file.model._coding.exposure_column
    return name if name is not None and file.has_column(name) else None


def _card(model: Model, args: argparse.Namespace) -> BinnedScorecard:
    settings = {name: getattr(args, name) for name in _OF_SCALE}
    settings["points"] = 600 if args.points is None else args.points
    if args.good is not None:
        model._rule.outcome.require_decision("--good")
        settings["good"] = find_label("--good", args.good, model.classes)
    keywords, lines = ({}, None) if args.file is None else _rows(model, args)
    X, y = keywords.pop("X", None), keywords.pop("y", None)
    with naming_lines(lines) if lines is not None else nullcontext():
        return scorecard(model, X, y, **keywords, **settings)


def _scores(card: BinnedScorecard, model: Model, args: argparse.Namespace) -> pd.DataFrame:
    with replace(NewRows.of(args, model, every_row=True), path=args.apply[0]).rereadable() as file:
        name = _exposure_column(file, args.exposure)
        rows, copied = file.read_with_copied(args.copy or [], {} if name is None else {name: EXPOSURE})
    n_reasons = 3 if args.reasons is None else whole_number("--reasons", args.reasons, 0, 1000)
    scores = card.apply(rows[model.columns], n_reasons=n_reasons, exposure=exposure_in(rows, name))
    if shared := copied.keys() & set(scores.columns):
        raise InputError(
            f"--copy names {min(shared)!r}, as the output does one of its own columns; rename it"
        )
    return scores.assign(**copied)[[*copied, *scores.columns]]


def write_card(model: Model, args: argparse.Namespace) -> tuple[dict[str, Any], str]:
    """Nothing is written until all is worked out. The caller backs up the first file, and reports it."""
    for needed, value, names in (("--rows", args.file, _OF_ROWS), ("--apply", args.apply, _OF_APPLY)):
        stray = [flag for flag in _given(args, *names) if not (flag == "--exposure" and args.apply)]
        if value is None and stray:
            raise InputError(f"{stray[0]} goes with {needed}")
    if args.tolerance is not None:
        raise InputError(
            f"--tolerance is for the curves of an equation, but {card_flags(args)[0]} asks for bins"
        )
    paths, files, noted = _paths(args), dict[Path, bytes](), list[str]()
    with noting_warnings(noted):
        card = _card(model, args)
    facts, texts = card.to_dict(), [str(card)]
    if args.table:
        files[args.table] = csv_bytes(card.to_frame())
    if args.sql:
        files[args.sql], of_query, text = query_of(card, card._columns_read, args)
        facts, texts = facts | of_query, [*texts, text]
    if args.report:
        from fastboot.report import page_bytes

        files[args.report] = page_bytes(card, None, args.command_line, noted)
    if args.apply:
        files[paths["--apply"]] = csv_bytes(_scores(card, model, args))
    _, *others = files
    with ExitStack() as backups:
        for earlier in filter(Path.is_file, others):
            backups.enter_context(backed_up([earlier], next_folder(earlier.parent)))
        write_together(files)
    if others:
        texts.append(f"Wrote {joined(map(printable, others))}")
    return facts, "\n\n".join(texts)
