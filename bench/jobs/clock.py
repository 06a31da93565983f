"""The CPU time and the memory of a call or a command. Import this first, so that no library starts threads."""

import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

# Work is repeated until it has taken so long in all, and its least time counts.
ENOUGH_SECONDS, MOST_ROUNDS = 2.0, 7


def _now():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _once(work):
    began = _now()
    work()
    return _now() - began


def seconds(*works, enough=ENOUGH_SECONDS):
    """The least time of each. They take turns, so that all meet the same machine."""
    rounds = []
    while len(rounds) < MOST_ROUNDS and sum(map(sum, rounds)) < enough * len(works):
        rounds.append([_once(work) for work in works])
    return [min(times) for times in zip(*rounds, strict=True)]


def python(*words):
    """Work that runs Python with these arguments."""

    def run():
        done = subprocess.run(
            [sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert done.returncode == 0, done.stderr.decode()

    return run


def command(*words):
    return python("-m", "fastboot", *words)


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def peak_megabytes(work):
    """Beyond what the process held before, with the kernels' memory, which `tracemalloc` does not see."""
    import ctypes

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    work()
    return _megabytes("VmHWM") - before
