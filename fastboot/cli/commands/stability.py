"""Run the command `stability`. Its help and its flags are in `flags/stability.py`."""

import argparse

from fastboot import plots
from fastboot._checks import whole_number
from fastboot.cli._output import Output
from fastboot.cli._run_options import run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import tuning_keywords
from fastboot.experiments import stability
from fastboot.tables import csv_bytes

_PLOTS = (
    plots.prediction_instability,
    plots.mape_instability,
    plots.classification_instability,
    plots.calibration_instability,
    plots.ratio_estimates,
)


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
