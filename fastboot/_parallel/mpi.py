"""What differs under mpi4py: ranks that may not be connected, and a table too large to send to each in turn."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, wait
from typing import Any

from fastboot._parallel.threads import POLL_SECONDS, counts_in_environment
from fastboot.exceptions import InputError

# Far below the 2 GiB of one message in Open MPI, and all that the caller holds for the sending.
_PIECE_BYTES = 2**25
# Two calls that share an executor must not mix their rounds.
_ONE_AT_A_TIME = threading.Lock()
_arriving: dict[str, bytearray] = {}


def is_mpi(executor: Executor) -> bool:
    """Whether its workers are ranks: mpi4py has a pool of threads as well."""
    kinds = {kind.__name__ for kind in type(executor).__mro__ if kind.__module__.startswith("mpi4py.")}
    return bool(kinds) and "ThreadPoolExecutor" not in kinds


def tasks_of_srun() -> int:
    """How many processes `srun` started together with this one. A batch script's own is none of them."""
    return max(counts_in_environment("SLURM_STEP_NUM_TASKS"), default=1)


def require_connected() -> None:
    """Each of several ranks that think themselves alone would do the whole job, and write the same files."""
    from mpi4py import MPI

    # mpiexec may itself be one of srun's tasks, and then its word counts.
    by_mpiexec = counts_in_environment("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
    n_started = max(by_mpiexec, default=tasks_of_srun())
    if MPI.COMM_WORLD.size == 1 and n_started > 1:
        remedy = "use the mpiexec of the MPI library that mpi4py loads"
        if tasks_of_srun() > 1:
            remedy = f"give srun --mpi=pmix or --mpi=pmi2 (`srun --mpi=list` shows your site's), or {remedy}"
        raise InputError(f"{n_started} ranks were started, but they cannot see each other; {remedy}")


def broadcast(executor: Any, payload: bytes, keep: Callable[[bytearray], object]) -> None:
    """Have every worker call `keep(payload)`.

    mpi4py holds a copy of each task until it is done, so the payload is sent once, a piece in each round, and the
    workers pass it on. A task cannot be addressed to a worker. But each of a round waits for the others, so no worker
    takes two.
    """
    n_workers = executor.num_workers
    with _ONE_AT_A_TIME:
        for start in range(0, len(payload), _PIECE_BYTES):
            pieces, futures = [payload[start : start + _PIECE_BYTES], *[None] * (n_workers - 1)], []
            try:
                for piece in pieces:
                    futures.append(executor.submit(_pass_on, piece, start, len(payload), keep))
            finally:
                # Even after Ctrl-C, as a round that lacks a worker would never end.
                for piece in pieces[len(futures) :] if futures else ():
                    executor.submit(_pass_on, piece, start, len(payload), keep)
            while wait(futures, POLL_SECONDS).not_done:
                pass
            for future in futures:
                future.result()


def _pass_on(piece: bytes | None, start: int, size: int, keep: Callable[[bytearray], object]) -> None:
    from mpi4py.futures import get_comm_workers

    workers = get_comm_workers()
    holder = workers.allgather(piece is not None).index(True)
    received = bytearray(min(_PIECE_BYTES, size - start) if piece is None else piece)
    workers.Bcast(received, root=holder)
    # Only now may anything fail, when no other worker waits for this one.
    if not start:
        _arriving["payload"] = bytearray(size)
    _arriving["payload"][start : start + len(received)] = received
    if start + len(received) == size:
        keep(_arriving.pop("payload"))
