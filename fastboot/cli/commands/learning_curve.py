"""Run the command `learning-curve`. Its help and its flags are in `flags/learning_curve.py`."""

import argparse

from fastboot import plots
from fastboot.cli._study import run_study
from fastboot.experiments import learning_curve


def run(args: argparse.Namespace) -> None:
    run_study(learning_curve, plots.learning_curve, args, sizes=args.sizes)
