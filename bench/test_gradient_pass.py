import numpy as np

import fastboot as fb
from bench.peers.work import Work
from fastboot import _kernels


def test_share_of_the_fma_peak(versus):
    """The peer does the same number of flops as bare multiply-adds, so the ratio is our share of the peak."""
    work, steps = Work(1000, 60, (16,), 1), 2000
    learner = fb.Learner(fb.Network(16), fb.trainers.Backprop(0.1, max_iter=steps))
    # tanh, exp, log and the update are in the time, but not in the count.
    flops = (4 * (60 + 1) + 6) * 16 * 1000 * steps
    n_rounds = flops // _kernels.active.peak_loop(1, 0.5)[0]
    assert np.isfinite(fb.fit(work.X, work.y, learner).predict_proba(work.X)).all()
    result = versus(
        lambda: fb.fit(work.X, work.y, learner, n_threads=1),
        {"FMA peak": lambda: _kernels.active.peak_loop(n_rounds, 0.5)},
        rounds=15,
        targets={"FMA peak": 0.7},
    )
    result["notes"]["GFLOP/s"] = round(flops / result["seconds"] / 1e9, 1)
