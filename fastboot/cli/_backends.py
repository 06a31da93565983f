"""Executors for `--backend`, from mpi4py and Dask."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from fastboot._parallel import require_connected
from fastboot.exceptions import InputError

_GRACE_SECONDS = 5


def _missing(backend: str, package: str, error: Exception) -> ImportError:
    reason = str(error).partition("\n")[0]
    return ImportError(f"--backend {backend} needs {package} ({reason}): pip install {package}")


def _mpi_world() -> Any:
    try:
        from mpi4py import MPI
    except ModuleNotFoundError as error:
        raise _missing("mpi", "mpi4py", error) from error
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            "--backend mpi found mpi4py but no MPI library; load your site's, or on one machine: pip install mpich"
        ) from error
    require_connected()
    return MPI.COMM_WORLD


def run_on_ranks(command: Callable[[Executor | None], int], aborting: Collection[int]) -> int:
    """Of the processes that mpiexec started, rank 0 runs the `command`, and the others only its tasks.

    Return the exit status. One of those in `aborting` ends every rank at once, without the tasks under way.
    """
    world = _mpi_world()
    if world.size == 1:
        return command(None)
    from mpi4py.futures import MPICommExecutor

    is_worker = world.rank != 0
    if is_worker and hasattr(signal, "alarm"):
        # Signals reach every rank, and mpiexec kills all as soon as one ends. Rank 0 needs a moment to store.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: signal.alarm(_GRACE_SECONDS))
    pool: Any = MPICommExecutor(world)
    # A worker serves tasks on entering, until rank 0 leaves.
    with pool as executor:
        status = 0 if is_worker else command(executor)
        if status in aborting:
            sys.stderr.flush()
            world.Abort(status)
        return status


def local_cluster(n_workers: int) -> Any:
    """Dask worker processes on this machine, which only this machine can reach."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard the scheduler still serves HTTP, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        # Workers hold no results that Dask could spill, and a pause would only stall the job.
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def dask_executor(scheduler: str | None, n_workers: int) -> Iterator[Executor]:
    """Join the `scheduler`, which is left running, or else start a local cluster for the time being."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise _missing("dask", "distributed", error) from error
    with ExitStack() as stack:
        if scheduler is not None and os.path.isfile(scheduler):
            where = {"scheduler_file": scheduler}
        elif scheduler is None or ":" in scheduler:
            where = {"address": scheduler or stack.enter_context(local_cluster(n_workers))}
        else:
            raise InputError(
                f"--scheduler must be HOST:PORT or a scheduler file that exists, got {scheduler!r}"
            )
        client = stack.enter_context(Client(**where, set_as_default=False))
        if scheduler is None:
            # Ctrl-C reaches the local workers too, and each would print a traceback. The stack closes them.
            client.run(_ignore_ctrl_c)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise OSError("several Dask workers died on the same task; they may lack memory") from error
        except CancelledError as error:
            raise OSError("the Dask scheduler went away, or cancelled a task") from error
