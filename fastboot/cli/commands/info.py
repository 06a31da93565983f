"""Show the version, the instruction set and the number of threads; or, given a FILE, how it is read."""

import argparse
import platform

import numpy as np

from fastboot import __version__, _primitives
from fastboot._parallel import thread_count
from fastboot.cli._learner_options import add_positive
from fastboot.cli._output import add_json, to_json
from fastboot.cli._table_options import add_table_arguments, load_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")
    add_json(parser)
    add_table_arguments(parser)
    add_positive(parser.add_argument)


def run(args: argparse.Namespace) -> None:
    if args.file is not None or args.example or args.target is not None:
        table = load_table(args, describe=False)
        print(to_json(table.to_dict()) if args.json else table)
        return
    facts = {
        "version": __version__,
        "instruction_set": _primitives.variant,
        "available": _primitives.available(),
        "threads": thread_count(args.threads),
        "machine": platform.machine(),
        "python": platform.python_version(),
        "numpy": np.__version__,
    }
    if args.json:
        print(to_json(facts))
        return
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):<17}{', '.join(value) if isinstance(value, list) else value}")
