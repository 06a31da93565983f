"""Run the command `proportions`. Its help and its flags are in `flags/proportions.py`."""

import argparse
import re
from typing import Any

from fastboot.cli._labels import parse_costs, parse_shares
from fastboot.cli._output import Output
from fastboot.exceptions import InputError
from fastboot.plots import proportion_bars, proportion_bounds, proportion_curve
from fastboot.theory import optimal_proportions

_PLOTS = {"mix.png": proportion_bars, "optimum.png": proportion_curve, "bounds.png": proportion_bounds}


def _parse_counts(text: str) -> dict[Any, int]:
    items = [item.rpartition("=") for item in text.split(",")]
    # A leading zero is refused because "1,000,50" would otherwise be read as three classes.
    whole = all(re.fullmatch(r"0|[1-9][0-9]*", count.strip()) for _, _, count in items)
    labels = [label.strip() for label, equals, _ in items if equals]
    if not whole or len(labels) not in (0, len(items)) or "" in labels:
        raise InputError(
            f"--counts must be like 56,8 or good=700,bad=300, with no thousands separators, got {text!r}"
        )
    if len(set(labels)) < len(labels):
        raise InputError(f"--counts names a class twice, in {text!r}")
    keys: list[Any] = labels or list(range(len(items)))
    return {key: int(count) for key, (_, _, count) in zip(keys, items, strict=True)}


def run(args: argparse.Namespace) -> None:
    counts = _parse_counts(args.counts)
    classes = sorted(counts)
    output = Output(args)
    with output.noting_warnings():
        best = optimal_proportions(
            counts,
            args.size,
            parse_costs(args.cost, classes),
            prevalence=parse_shares("--prevalence", args.prevalence, classes),
            population=args.population,
            ability=parse_shares("--ability", args.ability, classes),
            time_limit=args.time_limit,
        )
    output.deliver(best, plots=_PLOTS)
