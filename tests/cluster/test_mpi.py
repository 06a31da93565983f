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


@pytest.mark.parametrize(
    ("variable", "remedy"),
    [("OMPI_COMM_WORLD_SIZE", "use the mpiexec"), ("SLURM_STEP_NUM_TASKS", "--mpi=pmix")],
)
def test_ranks_that_cannot_see_each_other_are_refused(variable, remedy):
    mpiexec(1)
    status, out, err = run(*COMMAND, *SYMMETRY, "--backend", "mpi", **{variable: "4"})
    assert (status, out) == (2, "")
    assert "cannot see each other" in err
    assert remedy in err
    assert "cannot see each other" in run(sys.executable, "-c", SCRIPT, **{variable: "4"})[2]


def test_one_rank_in_a_larger_allocation_runs():
    mpiexec(1)
    assert output(*COMMAND, *SYMMETRY, "--backend", "mpi", SLURM_NTASKS="4")


def test_sruns_tasks_are_told_that_each_does_the_whole_job(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "srun started 4 tasks" in cli(*SYMMETRY)[2]
    assert "srun" not in cli(*SYMMETRY, "--checkpoint", tmp_path, "--shard", "1/4")[2]


def test_a_table_is_sent_once_in_pieces_however_many_ranks_there_are():
    code = """
import pickle
from mpi4py.futures import MPICommExecutor
import fastboot as fb
from fastboot._parallel import mpi
from tests.cluster.jobs import table

mpi._PIECE_BYTES = 100_000
with MPICommExecutor() as executor:
    if executor is not None:
        sizes, submit = [], executor.submit
        executor.submit = lambda *task: sizes.append(len(pickle.dumps(task))) or submit(*task)
        (X, y), scheme = table(20_000), fb.resampling.Bootstrap(12)
        linear = fb.Learner(fb.Network(hidden=()))
        one, other = (fb.fit_networks(X, y, linear, resampling=scheme, executor=on).loss for on in (None, executor))
        print((one == other).all(), max(sizes), sum(sizes) / X.nbytes)
"""
    same, largest, n_tables = output(*mpiexec(5), sys.executable, "-c", code).split()
    assert same == "True"
    assert int(largest) < 101_000
    # The rows' targets, weights and strata come to three quarters of a table that has only four columns.
    assert 1 < float(n_tables) < 2


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    status, _, err = cli(*SYMMETRY, "--backend", "mpi")
    assert status == 2
    assert "pip install mpi4py" in err
