"""Run the command `monitor`. Its help and its flags are in `flags/monitor.py`."""

import argparse

from fastboot._cells import name_key
from fastboot._choices import PERIODS
from fastboot.cli._new_rows import NewRows, load_model
from fastboot.cli._output import Output
from fastboot.cli._run_options import shows_progress
from fastboot.tables import AUTO, file_columns, naming_lines
from fastboot.validation import monitor


def _period_columns(file: NewRows, by: str | None) -> list[str]:
    """The one that `by` names. If it is only a length of period, any column may hold the dates."""
    if by is None:
        return []
    if by in PERIODS:
        names, _ = file_columns(file.path, file.format)
        if name_key(by) not in map(name_key, names):
            return [file.column_named("--by", name) for name in names if name and names.count(name) == 1]
    return [by]


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    with output.noting_warnings():
        model = load_model(args.model, args.threads)
        with NewRows.of(args, model).rereadable() as file:
            by = None if args.by is None else file.column_named("--by", args.by)
            design = file.design_columns(args)
            rows = file.read(dict.fromkeys(_period_columns(file, by), AUTO) | design.kinds)
        with naming_lines(rows.index.to_numpy()):
            keywords = design.keywords(rows) | {"progress": shows_progress()}
            unused = [name for name in design.kinds if name not in (*model.columns, by)]
            watched = monitor(model, rows.drop(columns=unused), by=by, period=args.period, **keywords)
    output.deliver(watched)
