"""One model on many threads at once. Free-threaded Python runs these with no GIL: see `.ci/kernels no-gil`."""

import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastboot as fb


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_no_kernel_turns_the_gil_back_on():
    code = """
import sys, fastboot._backend.terms
from fastboot import _kernels
for name in _kernels.available():
    _kernels.load(name)
sys.exit(sys._is_gil_enabled())
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", code], check=True)


def test_threads_that_share_a_model_and_a_table_get_the_same_bits():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(120, 4))
    y = X[:, 0] * X[:, 1] + generator.normal(size=120) > 0
    learner = fb.Learner(fb.Network(3, inputs="curves"))

    def answers(model):
        fits = fb.fit_networks(X, y, resampling=fb.resampling.Bootstrap(20), n_threads=2)
        singly = [model.predict_proba(X[i : i + 1]) for i in range(40)]
        parts = [*singly, model.predict_proba(X), model.contributions(X), fits.score("auc", X, y)]
        return b"".join(part.tobytes() for part in parts)

    expected, fresh = answers(fb.fit(X, y, learner)), fb.fit(X, y, learner)
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(answers, [fresh] * 12)) == {expected}
