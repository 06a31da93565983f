"""Run the command `permutation-test`. Its help and its flags are in `flags/permutation_test.py`."""

import argparse

from fastboot import plots
from fastboot._checks import whole_number
from fastboot.cli._study import run_study
from fastboot.exceptions import InputError
from fastboot.experiments import permutation_test


def run(args: argparse.Namespace) -> None:
    if args.time is not None:
        raise InputError(
            "--time says that the rows' order matters, and such rows cannot be shuffled; use assess"
        )
    n_permutations = whole_number("--permutations", args.permutations, 1)
    run_study(permutation_test, plots.null_scores, args, n_permutations=n_permutations, permute=args.permute)
