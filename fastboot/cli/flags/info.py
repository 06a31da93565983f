"""Show the version, the instruction set and the number of threads; or, given a FILE, how it is read."""

import argparse

from fastboot.cli.flags._output import add_json
from fastboot.cli.flags._problem import add_positive
from fastboot.cli.flags._table import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")
    add_json(parser)
    add_table_arguments(parser)
    add_positive(parser.add_argument)
