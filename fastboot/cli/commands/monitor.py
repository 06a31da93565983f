"""Tell how far new rows have drifted from a saved model's training rows, by period. It needs no outcomes.

It gives the population stability index (PSI) of each column and of the score, with new levels and new gaps.
COL is a name, a position from 1, first or last.
"""

import argparse

from fastboot._cells import name_key
from fastboot.cli._new_rows import NewRows, add_groups, add_model_and_rows, add_weights, load_model
from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import shows_progress
from fastboot.tables import AUTO, file_columns, naming_lines
from fastboot.validation import PERIODS, monitor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_rows(parser)
    parser.add_argument(
        "--by",
        metavar="COL",
        help="the column of periods or of dates; or month, quarter and so on, to cut the file's one column of dates "
        "(default: all rows are one period)",
    )
    parser.add_argument(
        "--period",
        choices=PERIODS,
        help="the length of the periods of dates (default: months, if that gives 3 to 36)",
    )
    add_weights(parser)
    add_groups(parser)
    add_output(parser)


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
