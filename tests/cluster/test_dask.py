"""A real Dask cluster of processes, on loopback."""

import json
import os
import signal
import sys
from unittest import mock

import pytest

from fastboot._training.training import Training
from fastboot.cli._backends import local_cluster
from tests.cluster.jobs import JOBS, networks
from tests.cluster.processes import COMMAND, ROOT, finish, output, posix_only, run, started, wait_until

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
pytestmark = posix_only
SYMMETRY = ["symmetry", "--draws", 64, "--resamples", 40, "--json"]


@pytest.fixture(scope="module", autouse=True)
def _own_environment():
    """Dask sets OMP_NUM_THREADS here for its workers, which would hold every later test to one thread."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("name", JOBS)
def test_dask_gives_the_same_bits(name, client, expected, trained):
    answer = expected(name)
    trained.clear()
    assert JOBS[name](executor=client.get_executor()) == answer
    assert not trained


def test_the_client_itself_serves_as_an_executor(client, expected):
    assert networks(executor=client) == expected("fit_networks")


def test_the_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in [os.getpid(), *client.run(os.getpid).values()]]
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}


def test_the_command_joins_a_scheduler_and_leaves_it_running(cli, client, tmp_path, trained):
    answer = cli(*SYMMETRY)[:2]
    trained.clear()
    address, file = client.scheduler.address, tmp_path / "scheduler.json"
    file.write_text(json.dumps({"address": address}))
    for scheduler in (address, file):
        assert cli(*SYMMETRY, "--backend", "dask", "--scheduler", scheduler)[:2] == answer
    assert not trained
    assert client.submit(abs, -1).result() == 1


def test_the_command_starts_a_local_cluster(cli):
    status, out, err = run(*COMMAND, *SYMMETRY, "--backend", "dask", "--workers", 2, "--quiet")
    assert (status, out, err) == (0, cli(*SYMMETRY)[1], "")


def test_ctrl_c_ends_a_local_cluster_quietly(tmp_path):
    words = ["symmetry", "--resamples", 10**6, "--backend", "dask", "--workers", 1, "--quiet"]
    with started(*COMMAND, *words, "--checkpoint", tmp_path) as process:
        wait_until(lambda: any(tmp_path.glob("*.npz")), process)
        os.killpg(process.pid, signal.SIGINT)
        assert finish(process) == (130, "", "fastboot-nn: interrupted\n")


def test_the_example_runs(client, tmp_path):
    out = output(sys.executable, ROOT / "examples" / "with_dask.py", client.scheduler.address, cwd=tmp_path)
    assert "auc" in out


def die_once_at_resample_60(marker):
    fit = Training.fit

    def fit_or_die(self, span, flag):
        if 60 in span.numbers and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return fit(self, span, flag)

    Training.fit = fit_or_die


def test_killing_a_worker_mid_run_loses_nothing(client, expected, tmp_path):
    marker = tmp_path / "died"
    client.run(die_once_at_resample_60, marker)
    assert networks(executor=client.get_executor(pure=False)) == expected("fit_networks")
    assert marker.exists()
    client.wait_for_workers(2)


def test_a_result_whose_worker_dies_as_it_is_fetched_is_kept(client, expected, monkeypatch):
    gather = distributed.Client._gather

    async def gather_then_lose(self, futures, *arguments, **keywords):
        results = await gather(self, futures, *arguments, **keywords)
        futures[0]._state.lose()
        return results

    monkeypatch.setattr(distributed.Client, "_gather", gather_then_lose)
    assert networks(executor=client.get_executor()) == expected("fit_networks")


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = cli(*SYMMETRY, "--backend", "dask")
    assert status == 2
    assert "pip install distributed" in err
