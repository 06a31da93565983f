"""Run the symmetry experiment of Dupret & Koda (2000).

Networks learn to tell symmetric bit patterns from the others, at each mix of the two, and are tested on
all patterns. The default is the paper's: 6 bits, 6 hidden units, and runs of 64 and of 128 draws.
"""

import argparse
from functools import partial

from fastboot import trainers
from fastboot.cli._numbers import whole_numbers
from fastboot.cli._output import Output, add_output
from fastboot.cli._run_options import add_run_arguments, run_keywords
from fastboot.experiments import symmetry
from fastboot.plots import symmetry_distinct, symmetry_errors

# First-order trainers need thousands of steps to fit every pattern.
TRAINERS = {
    "conjugate-gradient": trainers.ConjugateGradient(),
    "lbfgs": trainers.LBFGS(),
    "backprop": trainers.Backprop(max_iter=3000),
    "noise": trainers.NoiseReaction(),
}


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
    add("--trainer", choices=TRAINERS, default="conjugate-gradient", help="default: %(default)s")
    add_output(parser, "report.html, result.json and the figures")
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> None:
    output = Output(args)
    with run_keywords(args) as keywords, output.noting_warnings():
        result = symmetry(
            args.draws,
            n_resamples=args.resamples,
            bits=args.bits,
            hidden=args.hidden,
            trainer=TRAINERS[args.trainer],
            **keywords,
        )
    plots = {}
    for draws in (run.draws for run in result.runs):
        plots[f"errors_{draws}.png"] = partial(symmetry_errors, draws=draws)
        plots[f"distinct_{draws}.png"] = partial(symmetry_distinct, draws=draws)
    output.deliver(result, plots=plots)
