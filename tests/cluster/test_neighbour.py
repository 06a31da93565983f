"""Threads, fork, logs, imports and memory on a machine that others use too."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
import threadpoolctl
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot._data import cgroups
from fastboot._parallel import progress as _progress
from fastboot._parallel.execution import Execution
from fastboot._parallel.threads import thread_count
from fastboot.exceptions import FastbootWarning
from fastboot.experiments import symmetry
from fastboot.resampling import Bootstrap
from tests.cluster.jobs import Powers, table
from tests.cluster.processes import output, posix_only
from tests.memory import peak_bytes

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A host of 64 processors, on which this process is in the control group job/step. Returns a setter."""
    for name in list(os.environ):
        if name.startswith(("FASTBOOT_NUM", "SLURM_", "OMP_", "OMPI_", "MPI_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_OWN", tmp_path / "own")
    (tmp_path / "own").write_text("4:cpu,cpuacct:/job/step\n0::/job/step\n")

    def set_up(settings):
        for name, text in settings.items():
            if name.isupper():
                monkeypatch.setenv(name, text)
            else:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(text + "\n")

    cgroups.cpu_quotas.cache_clear()
    yield set_up
    cgroups.cpu_quotas.cache_clear()


@pytest.mark.parametrize(
    ("settings", "n_threads"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "100000 100000"}, 1),
        ({"job/cpu.max": "250000 100000", "job/step/cpu.max": "800000 100000"}, 3),
        ({"cpu/job/cpu.cfs_quota_us": "200000", "cpu/job/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ({"SLURM_CPUS_PER_TASK": "1"}, 1),
        ({"SLURM_CPUS_PER_TASK": "100"}, 64),
        ({"SLURM_CPUS_PER_TASK": "0", "OMP_NUM_THREADS": "many"}, 64),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"MPI_LOCALNRANKS": "16"}, 4),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "100"}, 1),
        ({"MPI_LOCALNRANKS": "4", "cpu.max": "800000 100000"}, 2),
        ({"SLURM_STEP_TASKS_PER_NODE": "32(x2),7"}, 2),
        ({"SLURM_STEP_TASKS_PER_NODE": "32", "SLURM_CPUS_PER_TASK": "8"}, 8),
        ({"FASTBOOT_NUM_THREADS": "5", "SLURM_CPUS_PER_TASK": "1"}, 5),
    ],
)
def test_the_default_threads_are_the_jobs_and_not_the_hosts(host, settings, n_threads):
    host(settings)
    assert thread_count() == n_threads
    assert thread_count(7) == 7


@linux_only
def test_one_processor_of_affinity_means_one_thread():
    code = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from fastboot._parallel import thread_count
print(thread_count())
"""
    assert output(sys.executable, "-c", code, FASTBOOT_NUM_THREADS="") == "1\n"


def test_a_job_runs_on_no_more_threads_than_slurm_gave(host):
    threads = set()

    class Noting(Powers):
        def __call__(self, *arguments):
            threads.add(threading.get_ident())
            return super().__call__(*arguments)

    host({"SLURM_CPUS_PER_TASK": "1"})
    Execution().run(Noting(500, 1))
    assert len(threads) == 1


@pytest.mark.parametrize("own_pool", [False, True])
def test_blas_and_openmp_have_one_thread_inside_a_job_and_their_own_after(own_pool):
    inside = set()

    class Noting(LogisticRegression):
        def fit(self, X, y):
            inside.update(library["num_threads"] for library in threadpoolctl.threadpool_info())
            return super().fit(X, y)

    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before = threadpoolctl.threadpool_info(), pool.submit(threadpoolctl.threadpool_info).result()
        where = {"executor": pool} if own_pool else {"n_threads": 2}
        fb.fit_networks(*table(), Noting(), resampling=Bootstrap(4), **where)
        assert (
            threadpoolctl.threadpool_info(),
            pool.submit(threadpoolctl.threadpool_info).result(),
        ) == before
    assert inside == {1}


def test_calls_that_overlap_keep_the_limit_until_the_last_ends_and_then_lift_it():
    code = """
import threading
from concurrent.futures import ThreadPoolExecutor
import sklearn.linear_model, threadpoolctl
from fastboot._parallel import Execution
from tests.cluster.jobs import Powers

def counts():
    return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

begun, may_end, inside = *([threading.Event() for _ in "ab"] for _ in "ab"), set()

class Waiting(Powers):
    def __call__(self, *arguments):
        begun[self.power].set()
        may_end[self.power].wait()
        inside.update(counts())
        return super().__call__(*arguments)

before = counts()
with ThreadPoolExecutor(2) as callers, ThreadPoolExecutor(2) as pool:
    calls = []
    for i in range(2):
        calls.append(callers.submit(Execution(executor=pool).run, Waiting(1, i)))
        begun[i].wait()
    for i in range(2):
        may_end[i].set()
        calls[i].result()
    print(before, inside, counts(), callers.submit(counts).result(), sep="|")
"""
    found = (
        output(sys.executable, "-c", code, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2").strip().split("|")
    )
    assert found[1] == "{1}"
    assert found[0] == found[2] == found[3]


@posix_only
def test_a_forked_child_fits_again_to_the_same_bits():
    code = """
import multiprocessing, os
from concurrent.futures import ProcessPoolExecutor
from tests.cluster.jobs import networks

first = networks(n_threads=2)
if (child := os.fork()) == 0:
    os._exit(networks(n_threads=2) != first)
with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("fork")) as pool:
    print(os.waitpid(child, 0)[1], networks(executor=pool) == first)
"""
    assert output(sys.executable, "-c", code) == "0 True\n"


@posix_only
def test_the_import_loads_no_heavy_library():
    code = """
import sys, pkgutil, fastboot.cli.commands as commands
from fastboot import *
for command in pkgutil.iter_modules(commands.__path__):
    __import__(f"{commands.__name__}.{command.name}")
print(*{name.split(".")[0] for name in sys.modules})
"""
    loaded = set(output(sys.executable, "-c", code).split())
    assert "numpy" in loaded
    assert not loaded & {"pandas", "matplotlib", "sklearn", "scipy", "tqdm", "mpi4py", "distributed", "dask"}


def test_a_log_gets_a_few_plain_lines_however_long_the_job(capsys, monkeypatch):
    hours = count(step=3600)
    monkeypatch.setattr(_progress, "time", type("Clock", (), {"monotonic": lambda: next(hours)}))
    Execution(progress=True).run(*(Powers(100, power) for power in range(30)))
    out, err = capsys.readouterr()
    lines = err.split("\n")[:-1]
    assert out == ""
    assert 5 <= len(lines) <= 11
    assert all(line.isascii() and line.isprintable() for line in lines)
    assert lines[-1].startswith("powers: 3000 of 3000 resamples")


def test_memory_grows_only_by_the_result_asked_for():
    X, y = table(20_000)
    learner = fb.Learner(fb.Network(hidden=()), fb.trainers.ConjugateGradient(max_iter=1))
    few, many = (
        peak_bytes(lambda n=n: fb.fit_networks(X, y, learner, resampling=Bootstrap(n), n_threads=1))
        for n in (100, 1000)
    )
    # All the counts at once would take 80 MB. One batch's take 2 MB, and how full a batch gets depends on speed.
    assert many - few < 10e6


@pytest.mark.parametrize("limit", ["job/memory.max", "memory/job/step/memory.limit_in_bytes"])
def test_a_request_beyond_the_control_groups_memory_is_refused_before_the_work(host, trained, limit):
    host({limit: "200000000", "memory.max": "max"})
    with pytest.raises(ValueError, match=r"1,000,000 resamples would need \d+ MB of memory; there is 200 MB"):
        fb.fit_networks(*table(), resampling=Bootstrap(10**6))
    with pytest.raises(ValueError, match="there is 200 MB"):
        symmetry(n_resamples=10**6)
    assert not trained


def test_each_threads_resample_is_counted_before_the_work(host, trained):
    X, y = np.random.default_rng(0).normal(size=(40_000, 60)), np.arange(40_000) % 2
    call = {"learner": fb.Learner(trainer=fb.trainers.LBFGS(max_iter=1)), "resampling": Bootstrap(8)}
    expected = fb.fit_networks(X, y, n_threads=1, **call).loss
    # The table takes 19 MB, and a resample 8.
    host({"memory.max": "40000000"})
    with pytest.warns(FastbootWarning, match="memory for only 2 of the 64 threads"):
        assert np.array_equal(fb.fit_networks(X, y, **call).loss, expected)
    trained.clear()
    host({"memory.max": "24000000"})
    with pytest.raises(ValueError, match="one thread's resample would need 27 MB"):
        fb.fit_networks(X, y, **call)
    assert not trained


def test_any_job_whose_result_cannot_fit_is_refused_after_its_first_resamples(host):
    done = []

    @dataclass(frozen=True)
    class Large(Powers):
        def __call__(self, span, flag):
            done.append(span.stop)
            return {(0, "outputs"): np.zeros((len(span.numbers), 1000))}

    host({"memory.max": "200000000"})
    with pytest.raises(ValueError, match="100,000 resamples would need 800 MB"):
        Execution(1).run(Large(10**5, 1))
    assert max(done) <= 2
