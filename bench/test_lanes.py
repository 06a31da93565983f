"""A network in each lane against one across them all. The limits in `fastboot._backend.lanes` come from here."""

import pytest

import fastboot as fb
from bench.peers.work import Work
from fastboot import _kernels
from fastboot._backend import training
from fastboot.trainers import LBFGS, Backprop, ConjugateGradient

CASES = {
    **{f"L-BFGS, {n} x 7": (n, 7, 8, LBFGS(max_iter=100)) for n in (64, 200, 500, 1000)},
    "L-BFGS, 100 x 20": (100, 20, 16, LBFGS(max_iter=100)),
    "L-BFGS, 100 x 60": (100, 60, 16, LBFGS(max_iter=100)),
    "conjugate gradient, 64 x 7": (64, 7, 8, ConjugateGradient(max_iter=100)),
    **{f"batches of {n}": (1000, 7, 8, Backprop(0.01, batch_size=n, max_iter=5)) for n in (1, 8, 32)},
}


@pytest.mark.parametrize("case", CASES)
def test_lanes(case, versus, monkeypatch):
    n_rows, n_inputs, hidden, trainer = CASES[case]
    work, learner = Work(n_rows, n_inputs, (hidden,), 128), fb.Learner(fb.Network(hidden), trainer)

    def train(n_lanes):
        monkeypatch.setattr(training, "n_lanes", lambda *_: n_lanes)
        fb.fit_networks(work.X, work.y, learner, resampling=work.scheme, n_threads=1)

    versus(lambda: train(_kernels.active.N_LANES), {"one network at a time": lambda: train(1)}, rounds=15)
