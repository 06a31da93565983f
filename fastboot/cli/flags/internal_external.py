"""Tell how well a model will do at a new site, by leaving out each site in turn.

It repeats all of tune without each site, and judges that model at the site. The scores are pooled by random effects,
with a prediction interval for a new site. Each site takes as long as tune; --models linear takes a fraction of that.
"""

import argparse

from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._run import add_run_arguments
from fastboot.cli.flags._tuning import add_tuning_arguments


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
