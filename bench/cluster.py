"""Print its figures in docs/evidence.md: python bench/cluster.py [memory] [speedup] [overhead]

It needs the `test` extra and a quiet machine, on which it starts MPI ranks and Dask workers.
"""

import argparse
import json
import multiprocessing
import os
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from unittest import mock

import numpy as np

import fastboot as fb
from fastboot import _kernels
from fastboot._data import read_dataset
from fastboot._parallel.dispatch import TaskQueue
from fastboot._parallel.execution import Execution
from fastboot._parallel.jobs import Footprint
from fastboot._training import Training, make_recipe
from fastboot.cli._backends import dask_executor
from fastboot.resampling import make_plan

SYMMETRY = [sys.executable, "-m", "fastboot", "symmetry", "--draws", "64", "--json", "--quiet"]
N_MIXES = 15
N_TASKS = 2000
N_COLUMNS = 60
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
    itself = [sys.executable, __file__, "--as-process"]
    for n_workers in (1, 6):
        peak = float(on_ranks(n_workers, [*itself, "table"])[1])
        print(f"peak of rank 0 with a table of 100 MB and {n_workers} workers: {peak:.0f} MB")
    few, many = (float(subprocess.check_output([*itself, "threads", "--threads", str(n)])) for n in (8, 16))
    dataset = read_dataset(*long_table(300_000))
    plan = make_plan(fb.resampling.Bootstrap(), dataset, 0)
    counted = Training(dataset, [make_recipe(None, dataset)], plan, 0).footprint.thread / 1e6
    print(f"each thread at 300,000 x {N_COLUMNS}: {(many - few) / 8:.0f} MB, counted as {counted:.0f}")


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
    n_lanes = 1
    footprint = Footprint(0, 0, 0)

    def independent_parts(self, parts):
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
    with mock.patch.object(TaskQueue, "size", one_resample):
        execution.run(Nothing(N_TASKS // 10))
        began = time.perf_counter()
        execution.run(Nothing(N_TASKS))
    return (time.perf_counter() - began) / N_TASKS


def own_peak():
    return peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))


def long_table(n_rows):
    X = np.random.default_rng(0).random((n_rows, N_COLUMNS))
    return X, X[:, 0] > 0.5


def train_briefly(X, y, n_resamples, **keywords):
    learner = fb.Learner(trainer=fb.trainers.LBFGS(max_iter=3))
    return fb.fit_networks(X, y, learner, resampling=fb.resampling.Bootstrap(n_resamples), **keywords)


def as_process(args):
    """What is measured in a process of its own. Of MPI's ranks, only the first prints."""
    if args.as_process == "threads":
        train_briefly(*long_table(300_000), 4 * args.threads, n_threads=args.threads)
        return print(own_peak())
    from mpi4py.futures import MPICommExecutor

    with MPICommExecutor() as executor:
        if executor is not None and args.as_process == "tasks":
            print(seconds_per_task(executor))
        elif executor is not None:
            train_briefly(*long_table(args.megabytes * 10**6 // (8 * N_COLUMNS)), 6, executor=executor)
            print(own_peak())
    return None


def overhead(args):
    costs = {"threads": seconds_per_task(None)}
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        costs["process pool"] = seconds_per_task(pool)
    costs["MPI"] = json.loads(on_ranks(2, [sys.executable, __file__, "--as-process", "tasks"])[1])
    with dask_executor(None, 2) as executor:
        costs["Dask"] = seconds_per_task(executor)
    print(f"overhead per task, from {N_TASKS} empty tasks on two workers:")
    for name, seconds in costs.items():
        print(f"  {name:13} {1000 * seconds:.2f} ms")


def main():
    parts = {part.__name__: part for part in (memory, speedup, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument(
        "--networks", type=int, default=300_000, help="of the long job (default: %(default)s)"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of the long job (default: %(default)s)")
    parser.add_argument("--as-process", choices=["tasks", "table", "threads"], help=argparse.SUPPRESS)
    parser.add_argument("--megabytes", type=int, default=100, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_process:
        return as_process(args)
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    print(f"{os.cpu_count()} processors, instruction set {_kernels.variant}")
    for name in args.parts or parts:
        parts[name](args)
    return None


if __name__ == "__main__":
    main()
