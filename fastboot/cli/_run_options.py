"""Flags that say where a job runs, and with which seed."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of every draw (default: 0)")
    group.add_argument("--threads", type=int, metavar="N", help="default: all that this job may use")
    group.add_argument("--quiet", action="store_true", help="show no progress")


@contextmanager
def run_keywords(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Give the keywords that those flags stand for, for as long as the job runs."""
    yield {"rng": args.seed, "n_threads": args.threads, "progress": not args.quiet}
