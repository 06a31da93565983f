"""Here the peer is fastboot itself, on one thread or on a tenth of the work."""

import pytest

import fastboot as fb
from bench.peers.work import Work
from bench.test_equal_work import SHAPES
from bench.test_tuned import TABLES, read


@pytest.mark.parametrize("shape", ["64x6-6", "11183x6-8"])
def test_two_threads(shape, versus, all_cores):
    work = Work(*SHAPES[shape])
    assert (work.ours(n_threads=2).loss == work.ours().loss).all()
    versus(lambda: work.ours(n_threads=2), {"one thread": work.ours}, rounds=15, targets={"one thread": 1.8})


@pytest.mark.parametrize("name", TABLES)
def test_two_threads_in_tune(name, versus, all_cores):
    X, y, _ = read(name)
    one_thread = {"one thread": lambda: fb.tune(X, y, n_threads=1)}
    versus(lambda: fb.tune(X, y, n_threads=2), one_thread, targets={"one thread": 1.8})


@pytest.mark.parametrize(
    ("small", "large"),
    [
        pytest.param((1000, 20, (8,), 50), (10_000, 20, (8,), 50), id="1000 rows"),
        pytest.param((10_000, 20, (8,), 8), (100_000, 20, (8,), 8), id="10000 rows"),
        pytest.param((100_000, 20, (8,), 2), (1_000_000, 20, (8,), 2), id="100000 rows"),
        pytest.param((1_000_000, 20, (8,), 1), (10_000_000, 20, (8,), 1), id="1000000 rows"),
        pytest.param((1000, 20, (8,), 50), (1000, 20, (8,), 500), id="50 networks"),
    ],
)
def test_ten_times_the_work(small, large, versus):
    peer = "12 times the smaller job"
    versus(Work(*large).ours, {peer: Work(*small).ours}, scale={peer: 12}, targets={peer: 1})
