"""Real MPICH ranks on this machine."""

import json
import os
import signal
import sys

import pytest

from tests.cluster.jobs import JOBS
from tests.cluster.processes import (
    COMMAND,
    STALLING,
    finish,
    mpiexec,
    output,
    posix_only,
    run,
    started,
    wait_until,
)

pytestmark = posix_only
SYMMETRY = ["symmetry", "--draws", 64, "--resamples", 40, "--json"]
SCRIPT = """
import json
from mpi4py.futures import MPICommExecutor
from tests.cluster.jobs import JOBS

with MPICommExecutor() as executor:
    if executor is not None:
        print(json.dumps({name: job(executor=executor) for name, job in JOBS.items()}))
"""


def test_three_ranks_give_the_same_bits(expected):
    answers = json.loads(output(*mpiexec(3), sys.executable, "-c", SCRIPT))
    assert answers == {name: expected(name) for name in JOBS}


@pytest.mark.parametrize("n_ranks", [1, 3])
def test_the_command_prints_once(cli, n_ranks):
    status, out, err = run(*mpiexec(n_ranks), *COMMAND, *SYMMETRY, "--backend", "mpi")
    assert (status, out) == cli(*SYMMETRY)[:2]
    assert err.count("600 of 600") == 1


@pytest.mark.parametrize(("words", "message"), [(["--resamples", 0], "at least 1"), (["--bogus"], "--bogus")])
def test_bad_input_is_reported_once_and_ends_every_rank(words, message):
    status, out, err = run(*mpiexec(3), *COMMAND, "symmetry", "--backend=mpi", *words)
    assert (status, out) == (2, "")
    assert err.count(message) == 1
    assert "Traceback" not in err


def test_sigterm_to_every_rank_keeps_the_finished_work(cli, tmp_path, trained):
    psutil = pytest.importorskip("psutil")
    marker, words = tmp_path / "stalled", [*SYMMETRY, "--checkpoint", tmp_path / "work"]
    with started(*mpiexec(3), *STALLING, marker, *words, "--backend", "mpi", HOLD="1") as launcher:
        wait_until(marker.exists, launcher)
        ranks = psutil.Process(launcher.pid).children()
        for rank in ranks:
            os.kill(rank.pid, signal.SIGTERM)
        status, out, err = finish(launcher)
    assert status != 0
    assert (out, err.count("terminated")) == ("", 1)
    wait_until(lambda: not any(rank.is_running() and rank.status() != "zombie" for rank in ranks))
    resumed = cli(*words)
    assert len(trained) < 600
    assert resumed[:2] == cli(*SYMMETRY)[:2]


def test_ranks_that_cannot_see_each_other_are_refused():
    mpiexec(1)
    status, out, err = run(*COMMAND, *SYMMETRY, "--backend", "mpi", OMPI_COMM_WORLD_SIZE="4")
    assert (status, out) == (2, "")
    assert "cannot see each other" in err


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    status, _, err = cli(*SYMMETRY, "--backend", "mpi")
    assert status == 2
    assert "pip install mpi4py" in err
