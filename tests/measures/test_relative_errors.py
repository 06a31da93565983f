"""RMSLE and MAPE: their values, the targets that they refuse, and the models that `tune` makes for them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import fastboot as fb
from fastboot.cli import main
from fastboot.exceptions import InputError
from fastboot.measures import Predictions, get_measure, score

ORACLES = {"rmsle": metrics.root_mean_squared_log_error, "mape": metrics.mean_absolute_percentage_error}
UNDEFINED = [("rmsle", -1.0), ("mape", 0.0)]
LINEAR = fb.Learner(fb.Network(hidden=()))
each_measure = pytest.mark.parametrize("name", ORACLES)


def skewed(n_rows, seed=0):
    """Log-normal about a line."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_rows, 2))
    return X, (20 + 100 * X[:, 0]) * rng.lognormal(0, 0.8, n_rows)


X, Y = skewed(400)
NEW_X, NEW_Y = skewed(5000, 1)


@each_measure
@pytest.mark.parametrize("lowest", [0.0, -0.9])
def test_values_and_chance_levels_are_scikit_learn_s(name, lowest):
    rng = np.random.default_rng(0)
    y, weights = lowest + rng.lognormal(size=30), rng.integers(0, 4, (3, 30)) / 2
    scores = y.min() + rng.lognormal(size=(3, 30))
    predictions, measure, oracle = Predictions(y, scores, weights=weights), get_measure(name), ORACLES[name]
    for network, (row, w) in enumerate(zip(scores, weights, strict=True)):
        assert_allclose(measure(predictions)[network], oracle(y, row, sample_weight=w))
        all_pairs = oracle(y.repeat(30), np.tile(row, 30), sample_weight=np.outer(w, w).ravel())
        assert_allclose(measure.chance(predictions)[network], all_pairs)


def test_a_prediction_without_a_logarithm_is_raised_to_zero_or_the_lowest_target():
    assert score("rmsle", [1, 3], [-5, -0.5]) == pytest.approx(ORACLES["rmsle"]([1, 3], [0, 0]))
    assert score("rmsle", [-0.5, 3], [1, -5]) == pytest.approx(ORACLES["rmsle"]([-0.5, 3], [1, -0.5]))


@pytest.mark.parametrize(("name", "bad"), UNDEFINED)
def test_a_row_without_weight_may_have_any_target(name, bad):
    found = score(name, [bad, 2, 4], [1, -3, 3], sample_weight=[0, 1, 1])
    assert found == pytest.approx(score(name, [2, 4], [-3, 3]))


@pytest.mark.parametrize(("name", "bad"), UNDEFINED)
def test_undefined_targets_are_refused_before_training(name, bad, monkeypatch):
    y, model = np.where(np.arange(len(Y)) == 7, bad, Y), fb.fit(X, Y, LINEAR)
    monkeypatch.delattr("fastboot._training.Training.fit")
    for call in (
        lambda: score(name, y, Y),
        lambda: fb.tune(X, y, measure=f"mae + 2*{name}"),
        lambda: fb.assess(X, y, LINEAR, measures=["mae", name]),
        lambda: fb.fit(X, y, fb.Learner(objective=name)),
        lambda: fb.validate(model, X, y, name),
        lambda: fb.explain(model, X, y, measure=name),
    ):
        with pytest.raises(InputError, match=f"'{name}' is undefined where y is .* 1 row, first in row 7"):
            call()


@each_measure
def test_classes_are_refused_for_what_they_are(name):
    model = fb.fit(X, Y > 60, LINEAR)
    with pytest.raises(InputError, match="is for regression"):
        fb.validate(model, NEW_X, NEW_Y > 60, name)


@each_measure
def test_tune_scales_its_model_for_the_measure(name):
    tuned, oracle = fb.tune(X, Y, measure=name, models="linear"), ORACLES[name]
    for_the_mean = fb.tune(X, Y, models="linear").model.predict(NEW_X)
    fraction = {"rmsle": 1, "mape": np.exp(-(0.8**2))}[name]
    best = oracle(NEW_Y, fraction * (20 + 100 * NEW_X[:, 0]))
    found = oracle(NEW_Y, tuned.model.predict(NEW_X))
    assert found < 1.03 * best < oracle(NEW_Y, for_the_mean)
    assert tuned.interval[0] < found < tuned.interval[1]
    assert not tuned.warnings
    constants = [oracle(Y, np.full(len(Y), constant)) for constant in np.linspace(5, 100, 200)]
    assert tuned.scores[name].constant == pytest.approx(min(constants), rel=1e-3)


def test_assess_holds_each_against_its_own_best_constant():
    result = fb.assess(X, Y, LINEAR, measures=["rmsle", "2*rmsle"], resampling=fb.resampling.KFold(3))
    assert result["rmsle"].constant == pytest.approx(np.log1p(Y).std())
    assert result["2*rmsle"].constant == pytest.approx(2 * np.log1p(Y).std())
    assert "for rmsle, the best constant" in " ".join(str(result).split())


def test_a_target_that_spans_orders_of_magnitude_gets_a_log_link():
    wide = Y * np.exp(4 * X[:, 1])
    with pytest.warns(fb.exceptions.EstimateWarning, match="task='amount' trains on a log link"):
        plain = fb.tune(X, wide, measure="rmsle", models="additive", task="regression")
    tuned, of_logs = (
        fb.tune(X, wide, measure="rmsle", models="additive"),
        fb.tune(X, np.log1p(wide), measure="rmse"),
    )
    assert tuned.task == "amount"
    assert tuned.estimate < min(plain.estimate, 1.05 * of_logs.estimate)


@each_measure
def test_validate_s_interval_is_as_wide_as_a_bootstrap_s(name):
    """The model is far too high for some small targets, so a pseudo-row's target must not be moved beyond them."""
    model = fb.fit(X, Y, LINEAR)
    predicted = model.predict(NEW_X) + 1000 * (np.arange(len(NEW_Y)) == NEW_Y.argmin())
    checked = fb.validate(model, NEW_X, NEW_Y, name, against=predicted)
    ours, rng = model.predict(NEW_X), np.random.default_rng(0)
    draws = [ORACLES[name](NEW_Y[rows], ours[rows]) for rows in rng.integers(5000, size=(200, 5000))]
    assert checked[name].estimate == pytest.approx(ORACLES[name](NEW_Y, ours))
    assert np.ptp(checked[name].interval) == pytest.approx(2 * 1.96 * np.std(draws), rel=0.25)
    assert checked.difference(name).estimate < 0


def test_new_rows_with_a_zero_still_get_the_other_default_measures():
    model = fb.tune(X, Y, LINEAR, measure="mape", resampling=fb.resampling.KFold(3)).model
    checked = fb.validate(model, NEW_X[:300], np.r_[0, NEW_Y[1:300]])
    assert "undefined where y is 0" in checked["mape"].reason
    assert "undefined where y is 0" in str(checked)
    assert checked["rmse"].interval


@each_measure
def test_the_commands(name, tmp_path, capsys):
    for file, rows, y in (("old.csv", X, Y), ("new.csv", NEW_X[:300], NEW_Y[:300])):
        pd.DataFrame(rows, columns=["a", "b"]).assign(y=y).to_csv(tmp_path / file, index=False)
    options = ["--target", "y", "--measure", name, "--models", "linear", "--out", str(tmp_path / "out")]
    assert main(["tune", str(tmp_path / "old.csv"), *options]) == 0
    assert "Its null model is the best constant" in (tmp_path / "out" / "report.html").read_text("utf-8")
    capsys.readouterr()
    model = tmp_path / "out" / "model.npz"
    assert main(["validate", str(model), str(tmp_path / "new.csv"), "--json"]) == 0
    expected = ORACLES[name](NEW_Y[:300], fb.load(model).predict(NEW_X[:300]))
    assert json.loads(capsys.readouterr().out)["measures"][name]["estimate"] == pytest.approx(expected)
