"""The flags that describe a learner."""

import argparse
from collections.abc import Callable
from typing import Any

from fastboot._choices import ACTIVATIONS, DECISIONS, DEFAULT_ACTIVATION, DEFAULT_DECAY, DEFAULT_HIDDEN
from fastboot.cli.flags._numbers import layer_sizes

NATURAL = "natural"


def add_hidden(add: Callable[..., Any], default: tuple[int, ...] | None = None) -> None:
    shown = f" (default: {','.join(map(str, default))})" if default else ""
    text = f"units in each hidden layer; 0 is a linear model{shown}"
    add("--hidden", type=layer_sizes, default=default, metavar="N[,N]", help=text)


def add_mix(add: Callable[..., Any], default: str = "") -> None:
    text = f"a class's share in training, by over- or under-sampling (repeatable), or {NATURAL} for neither{default}"
    add("--mix", action="append", metavar="LABEL=SHARE", help=text)


def _decision(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def add_learner_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("learner").add_argument
    add_hidden(add, DEFAULT_HIDDEN)
    add(
        "--decay",
        type=float,
        default=DEFAULT_DECAY,
        metavar="D",
        help="weight decay, a ridge penalty; try 10 or more for many noisy columns (default: %(default)s)",
    )
    add("--activation", choices=ACTIVATIONS, default=DEFAULT_ACTIVATION, help="default: %(default)s")
    add(
        "--objective",
        default="auto",
        metavar="M",
        help="a measure to train for (default: cross-entropy, or squared error)",
    )
    add_mix(add, " (the default)")
    add_decision(add)


def add_decision(add: Callable[..., Any]) -> None:
    add(
        "--decision",
        type=_decision,
        default="auto",
        metavar="RULE",
        help=f"{', '.join(DECISIONS)}, or a threshold on the positive class's probability, or on the risk",
    )
