"""Threads that ignore warnings leave the filters, and each other's warnings, alone."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import fastboot as fb
from fastboot._quiet import ignoring


def test_only_the_thread_itself_is_silenced():
    with warnings.catch_warnings(record=True, action="always") as caught, ThreadPoolExecutor(1) as pool:
        with ignoring(UserWarning, message="mine"):
            for text in ("mine", "another"):
                warnings.warn(text, stacklevel=1)
            pool.submit(warnings.warn, "mine, elsewhere").result()
        warnings.warn("mine, later", stacklevel=1)
    assert [str(warning.message) for warning in caught] == ["another", "mine, elsewhere", "mine, later"]


def test_threads_leave_the_filters_as_they_were(tmp_path):
    fb.fit(np.arange(40.0)[:, None], np.arange(40) % 2).save(path := tmp_path / "model.npz")

    def work(_):
        with ignoring():
            fb.load(path)

    work(0)
    before, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(100)))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == before
