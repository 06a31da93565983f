"""Run the command `symmetry`. Its help and its flags are in `flags/symmetry.py`."""

import argparse
from functools import partial

from fastboot import trainers
from fastboot.cli._output import Output
from fastboot.cli._run_options import run_keywords
from fastboot.experiments import symmetry
from fastboot.plots import symmetry_distinct, symmetry_errors

# First-order trainers need thousands of steps to fit every pattern.
TRAINERS = {
    "conjugate-gradient": trainers.ConjugateGradient(),
    "lbfgs": trainers.LBFGS(),
    "backprop": trainers.Backprop(max_iter=3000),
    "noise": trainers.NoiseReaction(),
}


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
