import os
import signal

import pytest
from hypothesis import settings

from fastboot import _kernels
from fastboot.cli import main

os.environ["MPLBACKEND"] = "agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=_kernels.available())
def variant(request, monkeypatch):
    """Run the test on each variant of the kernels that this processor has."""
    monkeypatch.setattr(_kernels, "variant", request.param)
    monkeypatch.setattr(_kernels, "active", _kernels.load(request.param))
    return _kernels.active


@pytest.fixture
def cli(capsys):
    """Run the command in this process, and return (exit status, stdout, stderr)."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell's background job, as the suite may be, ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
