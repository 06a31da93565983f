"""From the flags that say where a job runs, to that job's keywords."""

import argparse
import re
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from fastboot._checkpoints import Checkpoint
from fastboot._checks import whole_number
from fastboot._faults import warn
from fastboot._parallel import MAX_THREADS, tasks_of_srun, thread_count
from fastboot.cli._backends import dask_executor
from fastboot.exceptions import FastbootWarning, InputError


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
