from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fastboot as fb
from fastboot._data import ErrorSummary, read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")


def columns(rng, n_rows):
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X.assign(d=X.d.mask(rng.random(n_rows) < 0.2), kind=rng.choice(list("pqrst"), n_rows))


def intervals(X, y, predictions, n_held_out, level=0.9):
    """Of the later rows, from the errors of the earlier ones."""
    dataset = read_dataset(X, y, task="regression")
    errors = ErrorSummary.of(dataset, np.asarray(predictions), 1.0 * (np.arange(len(X)) < n_held_out))
    ends = errors.interval(np.asarray(predictions), dataset.features.values, level).clip(
        *dataset.outcome.bounds
    )
    return errors, ends[n_held_out:], ((ends[:, 0] <= y) & (y <= ends[:, 1]))[n_held_out:]


NOISIER = {
    "level": lambda X: X.kind == "q",
    "missing": lambda X: X.d.isna(),
    "step": lambda X: X.b > 0.7,
    "both ends": lambda X: X.c.abs() > 1.2,
    "prediction": lambda X: X.a < -0.7,
}


@pytest.mark.parametrize("where", NOISIER)
def test_noisier_rows_and_the_others_are_both_covered(where):
    shares = []
    for rng in map(np.random.default_rng, range(4)):
        X = columns(rng, 4000)
        is_noisier = NOISIER[where](X).to_numpy()
        y = (X.a + np.where(is_noisier, 4, 1) * rng.normal(size=len(X))).to_numpy()
        inside = intervals(X, y, X.a, 1500)[2]
        shares.append([inside.mean(), inside[is_noisier[1500:]].mean(), inside[~is_noisier[1500:]].mean()])
    # One width for all would cover 57% of the noisier rows. A curve rounds off a step, and so falls a little short.
    assert np.mean(shares, axis=0) == pytest.approx(0.9, abs=0.07)
    assert np.mean(shares, axis=0)[0] == pytest.approx(0.9, abs=0.015)


def test_even_errors_get_one_width_and_exact_coverage():
    found = []
    for rng in map(np.random.default_rng, range(60)):
        X = columns(rng, 700)
        errors, ends, inside = intervals(X, (X.a + rng.normal(size=700)).to_numpy(), X.a, 200)
        found.append(
            [len(errors.scales) > 1 or len(errors.factors) > 0, np.ptp(ends, axis=1).mean(), inside.mean()]
        )
    is_modelled, width, covered = np.mean(found, axis=0)
    assert is_modelled < 0.2
    assert width == pytest.approx(2 * 1.645, rel=0.03)
    assert covered == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("level", [0.6, 0.9])
def test_skewed_errors_leave_out_as_many_on_each_side(level):
    rng = np.random.default_rng(0)
    X = columns(rng, 12_000)
    y = (X.a + rng.exponential(size=len(X)) - 1).to_numpy()
    low, high = intervals(X, y, X.a, 4000, level)[1].T
    assert [np.mean(y[4000:] < low), np.mean(y[4000:] > high)] == pytest.approx(
        [(1 - level) / 2] * 2, abs=0.02
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_where_zeros_are_common_the_interval_holds_zero(sign):
    rng = np.random.default_rng(0)
    X = columns(rng, 9000)
    rate = np.exp(0.5 * X.a - 1.2).to_numpy()
    y = sign * rng.gamma(2.0 * rng.poisson(rate), 50)
    _, ends, inside = intervals(X, y, sign * 100 * rate, 3000)
    assert np.mean(ends[:, int(sign < 0)] == 0) > 0.99
    assert inside.mean() == pytest.approx(0.9, abs=0.02)


@pytest.fixture(scope="module")
def wages():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 10, (400, 2)), columns=["years", "idle"]).assign(
        job=rng.choice(list("abcd"), 400)
    )
    return X, 50 + 2 * X.years + X.job.map({"a": 0, "b": 10, "c": 20, "d": 30}) + rng.normal(size=400)


@pytest.mark.parametrize("by_pipeline", [False, True])
def test_intervals_widen_beyond_the_columns_that_matter(wages, by_pipeline):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job"]), remainder="passthrough"
    )
    settings = (
        {"learner": make_pipeline(encoder, LinearRegression())} if by_pipeline else {"models": "additive"}
    )
    model = fb.tune(*wages, resampling=fb.resampling.KFold(4), n_threads=1, **settings).model
    usual = {"years": 5.0, "idle": 5.0, "job": "b"}
    changes = [{}, {"idle": 15}, {"years": 15}, {"years": 40}, {"years": -10}, {"job": "new"}]
    ends = model.predict_interval(pd.DataFrame([usual | change for change in changes]))
    within, idle, near, far, _, unseen = np.ptp(ends, axis=1)
    assert idle < 2 * within < near < far / 3
    for (low, high), truth in zip(ends[2:5], [90, 140, 40], strict=True):
        assert low < truth < high
    assert unseen > 30
    np.testing.assert_allclose(model.predict_interval(usual | changes[3])[0], ends[3], rtol=1e-12)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("make", ["fit", "linear", "trees"])
def test_no_answer_crosses_zero_if_no_target_did(make, sign, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y, far = sign * np.maximum(X.a + X.b + rng.normal(size=300), 0), 2 * X
    if make == "fit":
        model = fb.fit(X, y, fb.Learner(fb.Network(())))
    else:
        tuned = fb.tune(X, y, models=make, resampling=fb.resampling.KFold(3), n_threads=1)
        model = tuned.model
        assert (sign * tuned.held_out).min() >= 0
        assert (sign * model.predict_interval(far)).min() == 0
    predictions = model.predict(far)
    assert (sign * predictions).min() >= 0
    lowest = int((sign * predictions).argmin())
    assert model.predict(far.iloc[lowest].to_dict()) == predictions[lowest]
    np.testing.assert_allclose(model.baseline + model.contributions(far).sum(axis=1), predictions, atol=1e-6)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(fb.load(tmp_path / "model").predict(far), predictions)
    model.to_onnx(tmp_path / "graph")
    session = onnxruntime.InferenceSession(str(tmp_path / "graph"))
    np.testing.assert_allclose(
        session.run(None, {name: far[name].to_numpy() for name in far})[0], predictions, atol=1e-4
    )


def test_a_file_keeps_the_intervals_and_an_older_one_its_own(tmp_path):
    rng = np.random.default_rng(0)
    X = columns(rng, 600)
    y = X.a + np.where(X.kind == "p", 5, 1) * rng.exponential(size=600)
    model = fb.tune(X, y, models="linear", n_threads=1).model
    assert model._errors.factors
    model.save(tmp_path / "model")
    far = X.assign(a=3 * X.a)
    np.testing.assert_array_equal(
        fb.load(tmp_path / "model").predict_interval(far), model.predict_interval(far)
    )
    older = ErrorSummary((0.0,), (2.0,), (0.95,), (1.5,))
    model = replace(model, _provenance=model._provenance._replace(errors=older))
    np.testing.assert_allclose(model.predict_interval(far), model.predict(far)[:, None] + [-3, 3])
