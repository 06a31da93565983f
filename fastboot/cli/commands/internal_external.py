"""Tell how well a model will do at a new site, by leaving out each site in turn.

It repeats all of tune without each site, and judges that model at the site. The scores are pooled by random effects,
with a prediction interval for a new site. Each site takes as long as tune; --models linear takes a fraction of that.
"""

import argparse
from functools import partial

from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.cli._table_options import load_table
from fastboot.cli._tuning_options import add_tuning_arguments, tuning_keywords
from fastboot.experiments import internal_external
from fastboot.plots import forest_plot
from fastboot.tables import csv_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sites",
        required=True,
        metavar="COL",
        help="names each row's hospital, study, region or period, and is no input",
    )
    add_tuning_arguments(parser)
    add_output(parser, "report.html, result.json, sites_scores.csv and the forest plots")
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    assert table.sites is not None
    settings, output = tuning_keywords(args, table), Output(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = internal_external(table.X, table.y, sites=table.sites, **settings, **keywords)
    # A measure's name may hold any character, so only the usual ones name a file.
    names = [name for name in result._headline if name.isidentifier()]
    figures = {f"sites_forest_{name}.png": partial(forest_plot, measure=name) for name in names}
    output.deliver(
        result, table, figures, files={"sites_scores.csv": csv_bytes(result.to_frame())} if args.out else {}
    )
