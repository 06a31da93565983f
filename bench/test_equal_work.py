"""100 full-batch momentum steps for each network, on the same bootstrap counts."""

from importlib.util import find_spec

import numpy as np
import pytest

from bench.peers import with_sklearn
from bench.peers.work import Work

SHAPES = {
    "64x6-6": (64, 6, (6,), 1500),
    "1000x20-8": (1000, 20, (8,), 200),
    "1000x60-16": (1000, 60, (16,), 100),
    "11183x6-8": (11183, 6, (8,), 50),
}
TASKS = {
    "two hidden layers": (1000, 20, (16, 16), 50),
    "10 classes": (1000, 20, (16,), 50, 10),
    "regression": (1000, 20, (16,), 100, 0),
}


def compare(work, versus, target):
    losses, notes = work.ours().loss, {}
    few = max(5, work.n_networks // 25)
    peers = {"scikit-learn": with_sklearn.prepare(work, few)}
    # From other starting weights, it can only come near.
    assert peers["scikit-learn"]().mean() == pytest.approx(losses[:few].mean(), rel=0.1)
    if find_spec("jax"):
        from bench.peers import with_jax

        peers["jax"], compile_seconds = with_jax.prepare(work)
        notes["jax_compiles_in"] = f"{compile_seconds:.1f} s"
    if find_spec("torch"):
        from bench.peers import with_torch

        peers["torch"] = with_torch.prepare(work)
    for name in peers.keys() - {"scikit-learn"}:
        np.testing.assert_allclose(peers[name](), losses, rtol=1e-3)
    versus(work.ours, peers, scale={"scikit-learn": work.n_networks / few}, targets={"jax": target}, **notes)


@pytest.mark.parametrize("shape", SHAPES)
def test_four_shapes(shape, versus):
    compare(Work(*SHAPES[shape]), versus, 3)


@pytest.mark.parametrize("task", TASKS)
def test_other_tasks(task, versus):
    compare(Work(*TASKS[task]), versus, 2)
