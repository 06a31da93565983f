import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import fastboot as fb
from fastboot._parallel import execution as _execution
from fastboot.resampling import Bootstrap
from tests.simulated import table

LEARNERS = [
    fb.Learner(proportions={1: 0.4}, decision="tuned"),
    fb.Learner(trainer=fb.trainers.ConjugateGradient(30), size=60),
    fb.Learner(trainer=fb.trainers.Backprop(0.05, max_iter=5, batch_size=9)),
]


@pytest.mark.parametrize("learner", LEARNERS)
def test_threads_batches_and_the_number_of_resamples_change_no_bit(variant, learner, monkeypatch):
    X, y = table(150)

    def answers(n_resamples, n_threads):
        fits = fb.fit_networks(
            X,
            y,
            learner,
            resampling=Bootstrap(n_resamples),
            n_threads=n_threads,
            sample_weight=np.linspace(1, 2, 150),
        )
        return fits.predict_proba(X)[:17].tobytes(), fits.errors(X, y, "held_out")[:17].tobytes()

    expected = answers(17, 1)
    assert answers(17, 2) == answers(17, 3) == answers(100, 1) == expected
    monkeypatch.setattr(_execution, "_CELLS_PER_BATCH", 1)
    assert answers(17, 2) == expected


def test_a_fresh_seed_is_kept_and_reproduces_the_fit():
    X, y = table()
    first = fb.fit(X, y, LEARNERS[0], rng=None)
    again = fb.fit(X, y, LEARNERS[0], rng=first.seed)
    assert first.seed != fb.fit(X, y, rng=None).seed
    assert again.threshold == first.threshold
    np.testing.assert_array_equal(again.predict_proba(X), first.predict_proba(X))


def test_ctrl_c_ends_a_long_fit_and_the_next_one_works():
    X, y = table(5000)
    expected = fb.fit(X, y).predict_proba(X)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    # Unheard, the signal would leave this running for days.
    with pytest.raises(KeyboardInterrupt):
        fb.fit(X, y, fb.Learner(trainer=fb.trainers.Backprop(max_iter=2**31 - 1)))
    while any(thread.name.startswith("fastboot") for thread in threading.enumerate()):
        time.sleep(0.01)
    np.testing.assert_array_equal(fb.fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize(("name", "works"), [("baseline", True), ("sse9", False)])
def test_the_environment_forces_a_variant(name, works):
    code = "from fastboot import _kernels; print(_kernels.active.__name__)"
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, "FASTBOOT_VARIANT": name},
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == works
    assert f"_kernels._{name}" in done.stdout if works else "FASTBOOT_VARIANT is 'sse9'" in done.stderr
