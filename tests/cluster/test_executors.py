import pickle
import sys
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import fastboot as fb
from fastboot._parallel import remote as _remote
from fastboot._parallel.dispatch import TaskQueue
from fastboot._parallel.execution import Execution
from fastboot.exceptions import FastbootWarning
from fastboot.measures import CustomMeasure
from fastboot.resampling import Bootstrap
from tests.cluster.jobs import JOBS, LEARNER, Powers, networks, table


class Wire(Executor):
    """One worker at the end of a pickle, which counts the bytes. It forgets all before each of the tasks given."""

    _max_workers = 1

    def __init__(self, forgets=()):
        self.sent, self.received, self.forgets = [], [], forgets

    def submit(self, function, *arguments):
        if len(self.sent) in self.forgets:
            _remote._kept.clear()
        message = pickle.dumps((function, arguments))
        function, arguments = pickle.loads(message)
        reply = pickle.dumps(self.answer(function(*arguments)))
        self.sent.append(len(message))
        self.received.append(len(reply))
        future = Future()
        future.set_result(pickle.loads(reply))
        return future

    def answer(self, reply):
        return reply


@pytest.fixture
def small_tasks(monkeypatch):
    """A lone worker would get so short a job all at once."""
    monkeypatch.setattr(TaskQueue, "size", lambda *_: 5)


@pytest.mark.parametrize("name", JOBS)
def test_threads_and_pools_give_the_same_bits(name, expected, pool):
    assert JOBS[name](n_threads=2) == expected(name)
    assert JOBS[name](executor=pool) == expected(name)
    with ThreadPoolExecutor(3) as threads:
        assert JOBS[name](executor=threads) == expected(name)
        assert threads.submit(int).result() == 0, "the caller's executor must stay open"


def test_several_threads_in_each_task_give_the_same_bits(expected, pool):
    assert networks(executor=pool, n_threads=2) == expected("fit_networks")


def test_jobs_of_one_run_get_their_own_results(pool):
    jobs = [Powers(n, power) for power, n in enumerate([1, 50, 7, 300])]
    for execution in (Execution(3), Execution(executor=pool)):
        for job, arrays in zip(jobs, execution.run(*jobs), strict=True):
            np.testing.assert_array_equal(arrays[0, "powers"], np.arange(job.n_resamples) ** job.power)


@pytest.mark.parametrize(("forgets", "most_copies"), [((), 1), ((4,), 3)])
def test_the_table_is_sent_once_and_again_only_after_a_miss(forgets, most_copies, small_tasks):
    X, y = table(1000)
    wire = Wire(forgets)
    fits = fb.fit_networks(X, y, LEARNER, resampling=Bootstrap(60), executor=wire)
    np.testing.assert_array_equal(fits.loss, fb.fit_networks(X, y, LEARNER, resampling=Bootstrap(60)).loss)
    large = [size for size in wire.sent if size > 1000]
    assert len(wire.sent) > 8
    # Both of the tasks that were out may have missed.
    assert 1 + len(forgets) <= len(large) <= most_copies
    assert X.nbytes < max(large) < 2 * X.nbytes
    assert sum(wire.received) < X.nbytes


@dataclass(frozen=True)
class Meeting(Powers):
    """From resample 200 on, no task finishes until eight run at once."""

    barrier = threading.Barrier(8)
    met = threading.Event()

    def __call__(self, span, flag):
        if span.start >= 200 and not self.met.is_set():
            self.barrier.wait(timeout=120)
            self.met.set()
        return super().__call__(span, flag)


def test_the_workers_of_an_executor_that_does_not_count_them_are_all_found(monkeypatch):
    class Unknown(Executor):
        def __init__(self):
            self.pools, self.n_tasks = [ThreadPoolExecutor(1) for _ in range(8)], 0

        def submit(self, *arguments):
            self.n_tasks += 1
            return self.pools[self.n_tasks % 8].submit(*arguments)

    monkeypatch.setenv("FASTBOOT_NUM_THREADS", "1")
    monkeypatch.setattr("fastboot._parallel.dispatch.TaskQueue.size", lambda *_: 1)
    executor = Unknown()
    Execution(executor=executor).run(Meeting(400, 1))
    for each in executor.pools:
        each.shutdown()
    assert Meeting.met.is_set()


def failing(y_true, y_score):
    raise KeyError("from the worker")


def test_a_workers_error_reaches_the_caller_and_the_pool_still_works(pool, expected):
    learner = fb.Learner(decision=CustomMeasure(failing, needs="decisions"))
    with pytest.raises(KeyError, match="from the worker"):
        fb.fit_networks(*table(), learner, executor=pool)
    assert networks(executor=pool) == expected("fit_networks")


def test_a_lambda_reaches_workers_with_cloudpickle_and_is_refused_clearly_without(pool, monkeypatch):
    learner = fb.Learner(decision=CustomMeasure(lambda y, decided: np.mean(y == decided), needs="decisions"))

    def decisions(**keywords):
        X, y = table(30)
        return fb.fit_networks(X, y, learner, resampling=Bootstrap(3), **keywords).predict(X)

    pytest.importorskip("cloudpickle")
    np.testing.assert_array_equal(decisions(executor=pool), decisions())
    monkeypatch.setitem(sys.modules, "cloudpickle", None)
    with pytest.raises(TypeError, match="top level of a module"):
        decisions(executor=pool)


def test_a_worker_with_another_version_is_refused(monkeypatch):
    class Older(Wire):
        def submit(self, *arguments):
            monkeypatch.setattr(_remote, "__version__", "0.0.1")
            return super().submit(*arguments)

    with pytest.raises(ValueError, match=r"a worker has fastboot 0\.0\.1"):
        networks(executor=Older())


def test_workers_on_different_instruction_sets_are_reported(small_tasks):
    class Mixed(Wire):
        def answer(self, reply):
            return reply._replace(instruction_set="ab"[len(self.sent) % 2])

    with pytest.warns(FastbootWarning, match=r"different instruction sets \(a, b\)"):
        networks(executor=Mixed())


def test_what_is_no_executor_is_refused():
    with pytest.raises(TypeError, match="executor must be"):
        networks(executor=4)
