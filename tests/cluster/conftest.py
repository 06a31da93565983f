import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import pytest

from fastboot._training.training import Training
from tests.cluster.jobs import JOBS


@pytest.fixture(scope="session")
def expected():
    """A job's answer on one thread."""
    return cache(lambda name: JOBS[name](n_threads=1))


@pytest.fixture(scope="package")
def pool():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def trained(monkeypatch):
    """The numbers of the resamples that this process trains from now on."""
    numbers, fit = [], Training.fit

    def counting_fit(self, span, flag):
        numbers.extend(span.numbers)
        return fit(self, span, flag)

    monkeypatch.setattr(Training, "fit", counting_fit)
    return numbers
