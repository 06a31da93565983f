import numpy as np
import pytest

import fastboot as fb


@pytest.mark.parametrize("n_rows", [64, 1000, 100_000])
def test_bootstrap_counts(n_rows, versus):
    """Counts are what the engine draws. NumPy gets the faster of one call for all and one for each resample."""
    n_resamples = 500_000 // n_rows
    plan = fb.resampling.Bootstrap(n_resamples)._plan_for(np.arange(n_rows) % 2, None, 0)
    rng = np.random.default_rng(0)

    def at_once():
        cells = rng.integers(n_rows, size=(n_resamples, n_rows)) + n_rows * np.arange(n_resamples)[:, None]
        return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)

    def in_turn():
        return [np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows) for _ in range(n_resamples)]

    assert (plan.counts(0, n_resamples).sum(axis=1) == at_once().sum(axis=1)).all()
    peer = at_once if n_rows < 10_000 else in_turn
    versus(lambda: plan.counts(0, n_resamples), {"numpy": peer}, rounds=51, targets={"numpy": 2})
