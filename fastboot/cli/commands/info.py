"""Run the command `info`. Its help and its flags are in `flags/info.py`."""

import argparse
import platform

import numpy as np

from fastboot import __version__, _primitives
from fastboot._parallel import thread_count
from fastboot.cli._output import to_json
from fastboot.cli._table_options import load_table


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
