"""Starting processes that reach nothing beyond this machine, and that never outlive their test."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import fastboot

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "fastboot"]
STALLING = [sys.executable, "-m", "tests.cluster.stalling"]
# No test passes by being quick. This only keeps a hang from holding up the suite.
PATIENCE = 180

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and processes")


def environment(**variables):
    paths = os.pathsep.join(map(str, [Path(fastboot.__file__).parents[1], ROOT]))
    # MPI then talks through shared memory.
    local = {
        "UCX_TLS": "self,sm",
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": "lo" if sys.platform == "linux" else "lo0",
    }
    return {**os.environ, "PYTHONPATH": paths, **local, **variables}


def mpiexec(n_ranks):
    """MPICH's launcher for one machine which, unlike its default, opens no port."""
    pytest.importorskip("mpi4py")
    launcher = shutil.which("mpiexec.gforker", path=sysconfig.get_path("scripts"))
    return [launcher or pytest.skip("needs the mpich wheel"), "-n", n_ranks]


@contextmanager
def started(*words, cwd=None, **variables):
    with subprocess.Popen(
        [str(word) for word in words],
        env=environment(**variables),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def finish(process):
    """Return (exit status, stdout, stderr)."""
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def run(*words, **keywords):
    with started(*words, **keywords) as process:
        return finish(process)


def output(*words, **keywords):
    status, out, err = run(*words, **keywords)
    assert status == 0, err
    return out


def wait_until(condition, process=None):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process is None or process.poll() is None, finish(process)
        assert time.monotonic() < deadline
        time.sleep(0.02)
