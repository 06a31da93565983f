"""The flags that say where a job runs, and with which seed."""

import argparse
from collections.abc import Sequence
from itertools import pairwise


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of every draw (default: 0)")
    group.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="default: all that this job may use; with mpi or dask, one for each worker",
    )
    group.add_argument("--quiet", action="store_true", help="show no progress")
    group.add_argument(
        "--backend",
        choices=["threads", "mpi", "dask"],
        default="threads",
        help="what runs the resamples; start mpi with mpiexec (default: %(default)s)",
    )
    group.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="the Dask scheduler to join, or its file (default: a local cluster)",
    )
    group.add_argument("--workers", type=int, metavar="N", help="the processes of that local cluster")
    group.add_argument(
        "--checkpoint", metavar="DIR", help="store finished work in DIR, and do only what is not there yet"
    )
    group.add_argument(
        "--shard",
        metavar="I/N",
        help="do only part I of N, counting from 0, into the checkpoint; a last run without this gives the result",
    )


def asks_for_mpi(words: Sequence[str]) -> bool:
    """Known before the flags are parsed, so that only rank 0 complains of a bad one."""
    spelt_apart = [
        part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    return [value for name, value in pairwise(spelt_apart) if name == "--backend"][-1:] == ["mpi"]
