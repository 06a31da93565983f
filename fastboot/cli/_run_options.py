"""Flags that say where a job runs, and with which seed."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import pairwise
from typing import Any

from fastboot._checkpoints import Checkpoint
from fastboot._checks import whole_number
from fastboot._faults import warn
from fastboot._parallel import MAX_THREADS, tasks_of_srun, thread_count
from fastboot.cli._backends import dask_executor
from fastboot.exceptions import FastbootWarning, InputError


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


def _checkpoint(args: argparse.Namespace) -> Checkpoint | None:
    if args.shard is None:
        return None if args.checkpoint is None else Checkpoint(args.checkpoint)
    if not (match := re.fullmatch(r"([0-9]+)/([0-9]+)", args.shard.strip())):
        raise InputError(f"--shard must be I/N, such as 0/4, got {args.shard!r}")
    if args.checkpoint is None:
        raise InputError("--shard needs --checkpoint DIR, where the shards store their parts")
    return Checkpoint(args.checkpoint, shard=(int(match[1]), int(match[2])))


def _executor(args: argparse.Namespace) -> AbstractContextManager[Executor | None]:
    if args.backend != "dask":
        if args.scheduler is not None or args.workers is not None:
            raise InputError(
                f"--scheduler and --workers need --backend dask, but the backend is {args.backend}"
            )
        return nullcontext(args.mpi_executor if args.backend == "mpi" else None)
    if args.workers is None:
        return dask_executor(args.scheduler, max(1, thread_count() // (args.threads or 1)))
    if args.scheduler is not None:
        raise InputError("--workers sizes a local cluster, so it cannot go with --scheduler")
    return dask_executor(None, whole_number("--workers", args.workers, 1, MAX_THREADS))


@contextmanager
def run_keywords(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Give the keywords that those flags stand for, for as long as the job runs."""
    if args.threads is not None:
        whole_number("--threads", args.threads, 1, MAX_THREADS)
    checkpoint = _checkpoint(args)
    if args.backend != "mpi" and args.shard is None and (n_tasks := tasks_of_srun()) > 1:
        # No refusal, since each task may have been given a job of its own.
        warn(
            f"srun started {n_tasks} tasks, and each that runs this command does all of it; to share one job among "
            "them give --backend mpi, or else start one task with --cpus-per-task",
            FastbootWarning,
        )
    with _executor(args) as executor:
        yield {
            "rng": args.seed,
            "n_threads": args.threads,
            "progress": not args.quiet,
            "executor": executor,
            "checkpoint": checkpoint,
        }


def shows_progress() -> bool:
    """For a command that is usually quick: a terminal gets a bar that vanishes, and a log gets nothing."""
    return sys.stderr.isatty()
