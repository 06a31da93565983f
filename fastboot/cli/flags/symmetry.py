"""Run the symmetry experiment of Dupret & Koda (2000).

Networks learn to tell symmetric bit patterns from the others, at each mix of the two, and are tested on
all patterns. The default is the paper's: 6 bits, 6 hidden units, and runs of 64 and of 128 draws.
"""

import argparse

from fastboot._choices import SYMMETRY_TRAINERS
from fastboot.cli.flags._numbers import whole_numbers
from fastboot.cli.flags._output import add_output
from fastboot.cli.flags._run import add_run_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--draws",
        type=whole_numbers,
        metavar="N[,N]",
        help="patterns drawn for each network (default: 64,128)",
    )
    add("--resamples", type=int, default=100, metavar="B", help="networks at each mix (default: %(default)s)")
    add("--bits", type=int, default=6, metavar="N", help="bits in a pattern (default: %(default)s)")
    add(
        "--hidden",
        type=whole_numbers,
        default=(6,),
        metavar="N[,N]",
        help="units in each hidden layer (default: 6)",
    )
    add("--trainer", choices=SYMMETRY_TRAINERS, default="conjugate-gradient", help="default: %(default)s")
    add_output(parser, "report.html, result.json and the figures")
    add_run_arguments(parser)
