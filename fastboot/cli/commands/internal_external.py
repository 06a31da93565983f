"""Run the command `internal-external`. Its help and its flags are in `flags/internal_external.py`."""

import argparse
from functools import partial

from fastboot.cli._output import Output
from fastboot.cli._run_options import run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import tuning_keywords
from fastboot.experiments import internal_external
from fastboot.plots import forest_plot
from fastboot.tables import csv_bytes


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    assert table.sites is not None
    settings, output = tuning_keywords(args, table), Output(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = internal_external(table.X, table.y, sites=table.sites, **settings, **keywords)
    # A measure's name may hold any character, so only the usual ones name a file.
    names = [name for name in result._headline if name.isidentifier()]
    figures = {f"sites_forest_{name}.png": partial(forest_plot, measure=name) for name in names}
    files = {"sites_scores.csv": csv_bytes(result.to_frame())} if args.out else {}
    output.deliver(result, table, figures, files=files)
