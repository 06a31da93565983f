"""Release 0.1.0 as a peer. It is built from git into build/, and runs in a process of its own."""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

NAME, COMMIT = "fastboot 0.1.0", "ce0f76f"
ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build" / COMMIT


class Seconds(float):
    """A time that a peer took of itself, so that the wait for its process is not held against it."""


def build():
    """Return whether it is there, which needs a clone with its history."""
    if not FOLDER.exists():
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "source.tar")
            if subprocess.run(
                ["git", "archive", "--prefix=source/", "-o", source, COMMIT], cwd=ROOT
            ).returncode:
                return False
            install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", FOLDER, source]
            subprocess.run(install, check=True)
    return True


def _import_it():
    sys.path.insert(0, str(FOLDER))
    import fastboot

    assert Path(fastboot.__file__).is_relative_to(FOLDER)


def _timed(function):
    began = time.perf_counter()
    function()
    return Seconds(time.perf_counter() - began)


@contextmanager
def process():
    """Give `as_peer(function)`, which returns a peer that calls the function with that release as `fastboot`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _import_it) as pool:

        def as_peer(function):
            def peer():
                return pool.submit(_timed, function).result()

            peer()
            return peer

        yield as_peer
