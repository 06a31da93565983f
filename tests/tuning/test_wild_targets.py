import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._data import Coding
from fastboot._data.outliers import outlying_rows
from fastboot.exceptions import DataWarning

TAILS = {
    "normal": lambda rng, n: rng.normal(80, 15, n),
    "prices": lambda rng, n: rng.lognormal(12, 0.4, n),
    "claims": lambda rng, n: (rng.random(n) < 0.1) * rng.lognormal(7, 1.8, n),
    "pareto": lambda rng, n: rng.pareto(1.3, n),
    "counts": lambda rng, n: rng.negative_binomial(0.5, 0.2, n).astype(float),
}


def wild(y, X=None):
    X = np.random.default_rng(0).normal(size=(len(y), 2)) if X is None else X
    coding = Coding.learn(X)
    return outlying_rows(y, np.ones(len(y)), coding.encode(X), coding).tolist()


@pytest.mark.parametrize("tail", TAILS)
def test_a_tail_however_heavy_is_seldom_taken_for_wild(tail):
    rng = np.random.default_rng(0)
    assert sum(bool(wild(TAILS[tail](rng, n_rows))) for n_rows in (40, 300, 2000) * 60) <= 3


@pytest.mark.parametrize(
    ("tail", "slips"),
    [
        ("normal", [82_000]),
        ("normal", [-7000, 9000, 61_000]),
        ("prices", [2e8, 1e8]),
        ("claims", [-999, -999]),
        ("counts", [999] * 25),
    ],
)
def test_slips_and_codes_are_found(tail, slips):
    y = TAILS[tail](np.random.default_rng(0), 400)
    y[: len(slips)] = slips
    assert wild(y) == list(range(len(slips)))


def test_a_slip_within_reach_of_the_tail_stands_out_against_its_columns():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(500, 3)), rng.normal(size=500)
    for y, factor in ((np.exp(X[:, 0] + 0.2 * noise), 100), (100 + 30 * X[:, 0] + noise, 4)):
        assert wild(y, X) == []
        y[typical := int(np.abs(X[:, 0]).argmin())] *= factor
        assert (wild(y, X), wild(y)) == ([typical], [])


def test_values_that_a_column_explains_are_kept():
    rng = np.random.default_rng(0)
    size = np.r_[4000, rng.uniform(1, 20, 299)]
    assert wild(3 * size + rng.normal(size=300), pd.DataFrame({"size": size})) == []
    kind = np.where(np.arange(300) < 4, "works", "home")
    assert wild(rng.normal(10, 1, 300) * np.where(kind == "works", 90, 1), pd.DataFrame({"kind": kind})) == []


def test_a_slip_of_units_is_named_and_harms_neither_model_nor_score():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    truth = 70 + 9 * X.a
    y = (truth + rng.normal(size=300)) * np.where(X.index == 41, 1000, 1)
    with pytest.warns(DataWarning, match="in row 41 "):
        tuned = fb.tune(X, y, models="linear", n_threads=1)
    with pytest.warns(DataWarning, match="in row 41 "):
        fitted = fb.fit(X, y)
    assert tuned.interval[0] < 1 < tuned.interval[1] < 1.5
    assert max(np.abs(model.predict(X) - truth).mean() for model in (tuned.model, fitted)) < 0.5
    assert np.ptp(tuned.model.predict_interval(X), axis=1).mean() < 4
