"""Benchmarks are ratios to peers that run in between our own rounds, so that both meet the same machine.

pytest bench --benchmark-json run.json     measure, and save the run
pytest bench --against run.json            measure, and fail if a case has fallen since that run
"""

import json
import os
import statistics
import time
from pathlib import Path

import pytest

from bench.peers import released

# Before any peer starts its thread pool: "one core" must hold for all of them.
ALL_CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
if ALL_CORES:
    os.sched_setaffinity(0, {max(ALL_CORES)})
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu")

TOLERATED_FALL = 0.15
RESULTS = {}


def pytest_addoption(parser):
    parser.addoption("--against", type=Path, help="a run saved by --benchmark-json, to flag regressions from")


def seconds(function):
    began = time.perf_counter()
    timed = function()
    return timed if isinstance(timed, released.Seconds) else time.perf_counter() - began


@pytest.fixture(scope="session")
def as_released():
    """as_released(function) gives {name: a peer that calls it in release 0.1.0}, or nothing if that cannot be built."""
    if not released.build():
        yield lambda function: {}
        return
    with released.process() as as_peer:
        yield lambda function: {released.NAME: as_peer(function)}


@pytest.fixture
def all_cores():
    if len(ALL_CORES) < 2:
        pytest.skip("needs two cores")
    os.sched_setaffinity(0, ALL_CORES)
    yield len(ALL_CORES)
    os.sched_setaffinity(0, {max(ALL_CORES)})


@pytest.fixture
def versus(benchmark, request):
    """versus(ours, {peer: function}) times them in turn, and records each peer's time over ours.

    `scale[peer]` multiplies the time of a peer that does only a part of the work. `targets[peer]` is the
    ratio aimed at. Further keywords are shown beside the ratios.
    """

    def run(ours, peers, *, rounds=5, scale=None, targets=None, **notes):
        times = {name: [] for name in peers}

        def time_peers():
            for name, peer in peers.items():
                times[name].append(seconds(peer) * (scale or {}).get(name, 1))

        ours()
        benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        our_times = benchmark.stats.stats.data
        ratios = {
            name: statistics.median(a / b for a, b in zip(t, our_times, strict=True))
            for name, t in times.items()
        }
        benchmark.extra_info.update(ratios=ratios, targets=targets or {}, notes=notes)
        RESULTS[request.node.name] = {"seconds": statistics.median(our_times), **benchmark.extra_info}
        return RESULTS[request.node.name]

    return run


def regressions(config):
    """The cases that have fallen against every peer: a fall against only one is that peer's noise."""
    if not config.getoption("--against"):
        return []
    lines = []
    for case in json.loads(config.getoption("--against").read_text())["benchmarks"]:
        before, now = case["extra_info"].get("ratios", {}), RESULTS.get(case["name"], {}).get("ratios", {})
        peers = [peer for peer in now if peer in before]
        if peers and all(now[peer] < (1 - TOLERATED_FALL) * before[peer] for peer in peers):
            changes = ", ".join(f"{peer} {now[peer]:.2f}, was {before[peer]:.2f}" for peer in peers)
            lines.append(f"REGRESSION {case['name']}: {changes}")
    return lines


def pytest_sessionfinish(session):
    if regressions(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    import cpuinfo

    from fastboot import _kernels

    write = terminalreporter.write_line
    terminalreporter.section("the peer's time over ours")
    write(
        f"{cpuinfo.get_cpu_info().get('brand_raw')}, {_kernels.variant}; one thread unless the case says otherwise"
    )
    for name, result in RESULTS.items():
        notes = "".join(f", {key.replace('_', ' ')} {value}" for key, value in result["notes"].items())
        write(f"{name}: {result['seconds']:.3g} s{notes}")
        for peer, ratio in result["ratios"].items():
            target = result["targets"].get(peer)
            write(
                f"    {peer:<28}{ratio:9.2f}"
                + (f"  target {target:g}{' MISSED' * (ratio < target)}" if target else "")
            )
    four = [
        r["ratios"]["jax"] for name, r in RESULTS.items() if "four_shapes" in name and "jax" in r["ratios"]
    ]
    if len(four) == 4:
        write(
            f"geometric mean of the four shapes against jax: {statistics.geometric_mean(four):.2f}  target 5"
        )
    for line in regressions(config):
        write(line, red=True)
