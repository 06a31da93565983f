"""From the flags that describe the problem and the learner, to a job's keywords."""

import argparse
from typing import Any

from fastboot._training import Learner
from fastboot.cli._horizon import table_horizon
from fastboot.cli._labels import find_label, parse_costs, parse_shares
from fastboot.cli.flags import NATURAL
from fastboot.exceptions import InputError
from fastboot.network import Network
from fastboot.tables import Table

_DIRECTIONS = {"up": 1, "down": -1}


def table_classes(args: argparse.Namespace, table: Table) -> list[Any]:
    if table.event_column is not None:
        # Whether the event has happened by the horizon, for which its own words may stand.
        return [0, 1, *(label for label in table._events()[1] if not label.isdigit())]
    for flag in ("cost", "positive", "prevalence", "mix"):
        if table.classes is None and getattr(args, flag, None) is not None:
            raise InputError(
                f"--{flag} needs classes, but {table.target!r} was read as a quantity; "
                "if it holds classes, give --task classification"
            )
    return list(table.classes or ())


def _monotone(texts: list[str], table: Table) -> dict[str, int] | None:
    directions: dict[str, int] = {}
    for text in texts:
        column, equals, word = text.rpartition("=")
        if not equals or (direction := _DIRECTIONS.get(word.strip().lower())) is None:
            raise InputError(f"--monotone must be COL=up or COL=down, got {text!r}")
        if directions.setdefault(name := table._input("--monotone", column), direction) != direction:
            raise InputError(f"--monotone gives {name!r} both directions")
    return directions or None


def outcome_keywords(args: argparse.Namespace, table: Table) -> dict[str, Any]:
    """Return the arguments that say how to read `y`, and refuse any flag that names a class if the table has none."""
    classes, positive = table_classes(args, table), args.positive
    if positive is not None and table.classes:
        positive = find_label("--positive", positive, classes)
    return {
        # A job that is told of a count keeps wild values, so a kind of quantity that was only inferred is left to it.
        "task": table.task if table.classes else args.task,
        "exposure": table.exposure,
        "horizon": table_horizon(args.horizon, table),
        "costs": parse_costs(args.cost, classes, table),
        "positive": positive,
    }


def problem_keywords(args: argparse.Namespace, table: Table) -> dict[str, Any]:
    """Return the arguments that state the problem."""
    return outcome_keywords(args, table) | {
        "groups": table.groups,
        "copies": args.copies,
        "sample_weight": table.sample_weight,
        "time": table.time,
        "monotone": _monotone(args.monotone, table),
    }


def parse_mix(args: argparse.Namespace, table: Table, natural: Any = None) -> Any:
    """Return `--mix` as `proportions`: `natural` for that word, and None if the flag is absent."""
    classes = table_classes(args, table)
    return natural if args.mix == [NATURAL] else parse_shares("--mix", args.mix, classes)


def parse_learner(args: argparse.Namespace, table: Table) -> Learner:
    """Of the flags of `add_learner_arguments`."""
    network = Network(args.hidden, args.activation, args.decay)
    return Learner(
        network, objective=args.objective, proportions=parse_mix(args, table), decision=args.decision
    )


def refuse_with_time(args: argparse.Namespace, *flags: str) -> None:
    """`flags` choose a resampling scheme."""
    for flag in flags:
        if args.time is not None and getattr(args, flag) is not None:
            raise InputError(f"--time settles which rows are held out, so it cannot go with --{flag}")
