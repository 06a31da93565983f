"""A quantity that piles up at 0, where predictions are held."""

import numpy as np
import pytest

import fastboot as fb

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def censored(n_rows, seed, sign=1, shift=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(shift, size=(n_rows, 3))
    return X, sign * np.maximum(0, 10 * X.sum(axis=1) + 3 * rng.normal(size=n_rows))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_blend_is_no_worse_than_its_recalibrated_line(sign):
    (X, y), (new, truth) = censored(400, 0, sign), censored(2000, 1, sign)
    line, blend = (
        np.mean((fb.tune(X, y, models=models, n_threads=1, rng=0).model.predict(new) - truth) ** 2)
        for models in ("linear", ["linear", "additive"])
    )
    assert blend < 1.05 * line


@pytest.mark.parametrize("sign", [1, -1])
def test_the_score_drifts_only_if_the_rows_do(sign):
    model = fb.tune(*censored(600, 2, sign), models="small", n_threads=1, rng=0).model
    assert fb.validate(model, *censored(2000, 3, sign), "mse").score_drift < 0.1
    assert fb.validate(model, *censored(2000, 3, sign, shift=0.5), "mse").score_drift > 0.25
