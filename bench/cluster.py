"""Print the figures of docs/clusters.md: python bench/cluster.py [memory] [speedup] [overhead]

It needs the `test` extra and a quiet machine, on which it starts MPI ranks and Dask workers.
"""

import argparse
import heapq
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import numpy as np

from fastboot import _kernels
from fastboot._parallel import remote as _remote
from fastboot._parallel.dispatch import Cutter
from fastboot._parallel.execution import Execution
from fastboot._parallel.jobs import Span
from fastboot._storage.batch_files import Batch
from fastboot.cli._backends import dask_executor

SYMMETRY = [sys.executable, "-m", "fastboot", "symmetry", "--draws", "64", "--json", "--quiet"]
N_MIXES = 15
N_TASKS = 2000
PROJECTED_CORES = 1000
# MPICH's launcher for one machine, which opens no port; its ranks then talk through shared memory.
MPIEXEC = shutil.which("mpiexec.gforker", path=sysconfig.get_path("scripts")) or "mpiexec"
MPI_ENVIRONMENT = {"UCX_TLS": "self,sm", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo", **os.environ}


def symmetry(n_networks):
    return [*SYMMETRY, "--resamples", str(-(-n_networks // N_MIXES))]


def on_ranks(n_workers, words):
    """Return the seconds, start-up included, and the output."""
    began = time.perf_counter()
    command = [MPIEXEC, "-n", str(n_workers + 1), *words]
    done = subprocess.run(command, env=MPI_ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - began, done.stdout


def peak_megabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def memory(args):
    process = subprocess.Popen(symmetry(10**6), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = peak_megabytes(usage)
    print(f"peak memory of a symmetry run of a million networks: {megabytes:.0f} MB (target: under 500)")


def speedup(args):
    words = [*symmetry(args.networks), "--backend", "mpi"]
    pairs = [(on_ranks(1, words), on_ranks(2, words)) for _ in range(args.repeats)]
    assert len({out for pair in pairs for _, out in pair}) == 1, "the results differ"
    one, two = (statistics.median(pair[i][0] for pair in pairs) for i in (0, 1))
    print(f"{args.networks:,} symmetry networks under MPI, median of {args.repeats}, start-up included:")
    print(f"  one worker {one:.1f} s, two workers {two:.1f} s: {one / two:.2f} times (target: 1.7)")


@dataclass(frozen=True)
class Nothing:
    n_resamples: int
    label: str = "nothing"
    batch_limit: int = 1
    grain = 1

    def strands(self, parts):
        return [parts]

    @property
    def shape(self):
        return self.n_resamples, 1

    def __call__(self, span, flag):
        return {(0, "zeros"): np.zeros((len(span.numbers), 100))}


def one_resample(*_):
    return 1


def seconds_per_task(executor):
    """Tasks that do nothing, one resample each, so that all the time is ours and the engine's."""
    execution = Execution(None if executor else 2, executor)
    with mock.patch.object(Cutter, "size", one_resample):
        execution.run(Nothing(N_TASKS // 10))
        began = time.perf_counter()
        execution.run(Nothing(N_TASKS))
    return (time.perf_counter() - began) / N_TASKS


def as_rank():
    from mpi4py.futures import MPICommExecutor

    with MPICommExecutor() as executor:
        if executor is not None:
            print(seconds_per_task(executor))


def projected_seconds(n_resamples, each, n_workers, overhead, assumed):
    """Replay the real cutting of a job. One process spends `overhead` on every task, and so can fall behind."""
    cutter = Cutter([Span(0, 0, n_resamples, (0,))])
    workers = SimpleNamespace(
        count=n_workers, overhead=assumed, limit=lambda _: n_resamples, grain=lambda _: 1
    )
    free, running, now = [0.0] * n_workers, [], 0.0
    while cutter.left or running:
        while cutter.left and len(running) < 2 * n_workers:
            size, now = len(cutter.cut(workers).numbers), now + overhead
            end = max(now, heapq.heappop(free)) + size * each
            heapq.heappush(free, end)
            heapq.heappush(running, (end, size))
        end, size = heapq.heappop(running)
        now = max(now, end)
        cutter.learn(Batch(0, range(size), {}, ""), size * each)
    return now


def overhead(args):
    costs = {"threads": seconds_per_task(None)}
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        costs["process pool"] = seconds_per_task(pool)
    costs["MPI"] = json.loads(on_ranks(2, [sys.executable, __file__, "--as-rank"])[1])
    with dask_executor(None, 2) as executor:
        costs["Dask"] = seconds_per_task(executor)
    print(f"overhead per task, from {N_TASKS} empty tasks on two workers:")
    for name, seconds in costs.items():
        print(f"  {name:13} {1000 * seconds:.2f} ms")

    start_up = on_ranks(2, [*symmetry(N_MIXES), "--backend", "mpi"])[0]
    print(f"PROJECTION to {PROJECTED_CORES} cores, one of which hands out the tasks, for 100,000 resamples.")
    print(
        f"It adds the start-up measured here, {start_up:.1f} s, and leaves out the network and the scoring."
    )
    for each in (0.036, 0.36, 3.6):
        alone = 100_000 * each
        times = {
            name: start_up + projected_seconds(100_000, each, PROJECTED_CORES - 1, costs[name], assumed)
            for name, assumed in (("MPI", _remote._OVERHEAD), ("Dask", _remote._DASK_OVERHEAD))
        }
        cells = [f"{name} {seconds:.0f} s ({alone / seconds:.0f} times)" for name, seconds in times.items()]
        print(f"  {alone / 3600:3.0f} h on one core: {', '.join(cells)}")


def main():
    parts = {part.__name__: part for part in (memory, speedup, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument(
        "--networks", type=int, default=300_000, help="of the long job (default: %(default)s)"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of the long job (default: %(default)s)")
    parser.add_argument("--as-rank", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_rank:
        return as_rank()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    print(f"{os.cpu_count()} processors, instruction set {_kernels.variant}")
    for name in args.parts or parts:
        parts[name](args)
    return None


if __name__ == "__main__":
    main()
