"""Tell how far a model's predictions depend on its sample, and give its odds, hazard or rate ratios.

It repeats all of tune on bootstrap resamples of the rows, which gives an interval for each row's risk and for each
column's ratio. With --models linear that takes seconds. With other families, a resample takes nearly as long as tune.
"""

import argparse

from fastboot import plots
from fastboot._checks import whole_number
from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import add_tuning_arguments, tuning_keywords
from fastboot.experiments import N_RESAMPLES, stability
from fastboot.tables import csv_bytes

_PLOTS = (
    plots.prediction_instability,
    plots.mape_instability,
    plots.classification_instability,
    plots.calibration_instability,
    plots.ratio_estimates,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tuning_arguments(parser)
    parser.add_argument(
        "--resamples",
        type=int,
        default=N_RESAMPLES,
        metavar="B",
        help="repeat the development on so many bootstrap resamples (default: %(default)s)",
    )
    add_output(
        parser, "report.html, result.json, model.npz, stability_rows.csv, stability_ratios.csv and the plots"
    )
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    n_resamples, table = whole_number("--resamples", args.resamples, 2), load_table(args)
    settings, output = tuning_keywords(args, table), Output(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = stability(table.X, table.y, n_resamples=n_resamples, **settings, **keywords)
    files = {}
    if args.out:
        # Rows with no target were dropped, so each is known by its line in the file.
        rows = result.to_frame()
        rows.insert(0, "line", table._lines if len(table._lines) else range(2, table.n_rows + 2))
        files = {"stability_rows.csv": csv_bytes(rows), "stability_ratios.csv": csv_bytes(result.ratios)}
    figures = {f"{plot.__name__}.png": plot for plot in _PLOTS}
    output.deliver(result, table, figures, table._remembered_by(result.model), files=files)
