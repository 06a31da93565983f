"""Estimates against figures worked by hand, published ones, scikit-learn and plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import fastboot as fb
from fastboot._inference import wilson
from fastboot.assessment._out_of_bag import point632_plus
from fastboot.resampling import Bootstrap, ClassProportions, HoldOut, LeaveOneOut
from tests.real_tables import table_path
from tests.simulated import counts_of, table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")


class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label, 0].mean() for label in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[np.abs(X - self.means_).argmin(axis=1)]


class Echo(ClassifierMixin, BaseEstimator):
    """Its one column is the probability of the later class."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.hstack([1 - X, X])

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0.5).astype(int)]


def test_nearest_class_mean_worked_by_hand():
    X, y = np.array([[0, 1, 3, 5, 8, 6, 10, 13]]).T, [0, 0, 0, 0, 0, 1, 1, 1]
    counts = ["01130021", "21100220", "10101302", "22002110"]
    draws = [np.repeat(range(8), [*map(int, line)]) for line in counts]
    found = fb.assess(X, y, NearestMean(), "error", resampling=draws)["error"]
    assert found.methods == pytest.approx(
        {
            "apparent": 0.25,
            "simple": 0.21875,
            "optimism": 0.28125,
            "out_of_bag": 0.291667,
            ".632": 0.276333,
            ".632+": 0.278318,
        },
        abs=1e-6,
    )
    assert found.chance == pytest.approx(0.46875)
    assert found.scores == pytest.approx([2 / 3, 2 / 3, 0, 0])
    assert found.delta_error == pytest.approx(0.423849, abs=1e-6)
    assert found.estimate == found.methods[".632+"]


def test_nearest_neighbour_worked_by_hand():
    X, y = np.array([[0, 1, 3, 7, 12, 20]]).T, [0, 0, 0, 1, 0, 1]
    draws = [
        [0, 0, 1, 2, 3, 3],
        [1, 2, 2, 4, 4, 5],
        [0, 3, 4, 5, 5, 5],
        [0, 1, 1, 2, 4, 4],
        [1, 1, 3, 3, 5, 5],
    ]
    result = fb.assess(X, y, KNeighborsClassifier(1), ["error", "accuracy"], resampling=draws)
    expected = {"apparent": 0, "optimism": 1 / 6, "out_of_bag": 5 / 12, ".632": 0.263333, ".632+": 0.402036}
    for method, value in expected.items():
        assert result["error"].methods[method] == pytest.approx(value, abs=1e-6)
        assert result["accuracy"].methods[method] == pytest.approx(1 - value, abs=1e-6)
    assert result["error"].chance == pytest.approx(4 / 9)


def test_hormone_table_of_efron_and_tibshirani():
    frame = pd.read_csv(table_path("hormone.csv"))
    X, y = frame[["lot", "hrs"]], frame["amount"]
    exact = fb.assess(X, y, LinearRegression(), "mse", resampling=LeaveOneOut())["mse"]
    assert exact.methods == pytest.approx({"apparent": 2.195218, "cv": 3.092669}, abs=1e-6)
    linear = fb.Learner(fb.Network(hidden=(), decay=0))
    found = fb.assess(X, y, linear, "mse", resampling=Bootstrap(20_000))["mse"]
    for method, value in {"optimism": 2.97, "out_of_bag": 3.64, ".632": 3.11}.items():
        # The reference is rounded, and has a Monte Carlo error like ours.
        assert found.methods[method] == pytest.approx(value, abs=0.005 + 4 * found.monte_carlo_errors[method])
        assert found.monte_carlo_errors[method] < 0.015


def test_point632_plus_keeps_to_its_range():
    assert point632_plus(0.3, 0.2, 0.5) == pytest.approx(0.2368)
    assert 0.10 <= point632_plus(0.09, 0.12, 0.10) <= 0.12
    assert point632_plus(0.2, 0.3, 0.2) == pytest.approx(0.2632)
    assert point632_plus(0, 0.6, 0.5) == pytest.approx(0.5632)
    assert point632_plus(0, 0.6, 0.5, capped=True) == pytest.approx(0.5)


def test_chance_levels():
    result = fb.assess([[0.8], [0.4], [0.2], [0.2]], [1, 0, 0, 0], Echo(), ["error", "brier", "auc"])
    assert [found.chance for found in result.values()] == pytest.approx([0.375, 0.27, 0.5])


@pytest.mark.parametrize(("cancer", "healthy"), [("cancer", "healthy"), (1, 0), (0, 1), (True, False)])
def test_the_positive_class_is_scored_under_any_coding(cancer, healthy):
    p_cancer = np.array([[0.9, 0.2, 0.6, 0.7]]).T
    X, y = (p_cancer if cancer > healthy else 1 - p_cancer), [cancer, healthy] * 2
    result = fb.assess(X, y, Echo(), ["auc", "brier"], positive=cancer, resampling=Bootstrap(3))
    assert [found.methods["apparent"] for found in result.values()] == pytest.approx([0.75, 0.175])
    assert result.positive == cancer


def test_bootstrap_estimates_against_numpy():
    X, y = table(80)
    scheme, learner = Bootstrap(25), fb.Learner(fb.Network(hidden=(3,)))
    result = fb.assess(X, y, learner, ["auc", "f1", "brier", "error"], resampling=scheme, positive=1)
    fits, counts = fb.fit_networks(X, y, learner, resampling=scheme), counts_of(scheme, y)
    scores, decided, out = fits.predict_proba(X)[..., 1], fits.predict(X), counts == 0

    def auc(weights):
        return np.mean(
            [metrics.roc_auc_score(y, s, sample_weight=w) for s, w in zip(scores, weights, strict=True)]
        )

    apparent = metrics.roc_auc_score(y, fb.fit(X, y, learner).predict_proba(X)[:, 1])
    simple, bagged = auc(np.ones_like(counts)), auc(out)
    weight = 0.632 / (1 - 0.368 * (apparent - bagged) / (apparent - 0.5))
    assert result["auc"].methods == pytest.approx(
        {
            "apparent": apparent,
            "simple": simple,
            "optimism": apparent - auc(counts) + simple,
            "out_of_bag": bagged,
            ".632": 0.368 * apparent + 0.632 * bagged,
            ".632+": (1 - weight) * apparent + weight * bagged,
        }
    )
    flagged = np.average(decided, axis=0, weights=out)
    assert result["f1"].methods["out_of_bag"] == pytest.approx(2 * (flagged @ y) / (flagged.sum() + y.sum()))
    assert result["brier"].methods["out_of_bag"] == pytest.approx(
        np.average((scores - y) ** 2, axis=0, weights=out).mean()
    )

    held_out, split = np.where(out, scores, np.nan), result.decomposition
    assert result.instability.mean == pytest.approx(np.nanmean(held_out, axis=0), abs=1e-6)
    assert result.instability.sd == pytest.approx(np.nanstd(held_out, axis=0, ddof=1), abs=1e-6)
    assert result.instability.disagreement == pytest.approx(np.minimum(flagged, 1 - flagged))
    assert split.loss == pytest.approx(result["error"].methods["out_of_bag"])
    assert split.bias == pytest.approx(np.mean((flagged > 0.5) != y))
    assert split.loss == pytest.approx(split.bias + split.variance_unbiased - split.variance_biased)


def test_squared_error_is_bias_plus_variance():
    X, y = table(60, n_classes=0)
    result = fb.assess(X, y, resampling=Bootstrap(30))
    assert list(result) == ["mse", "r2"]
    assert result.decomposition.variance > 0
    assert result.decomposition.loss == pytest.approx(result["mse"].methods["out_of_bag"])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_cross_validation_against_scikit_learn(n_classes):
    X, _ = table(90)
    y = np.argsort(np.argsort(X[:, 0] / X[:, 0].std() + np.sin(np.arange(90)))) * n_classes // 90
    model, folds = LogisticRegression(solver="newton-cholesky"), model_selection.StratifiedKFold(5)
    result = fb.assess(X, y, model, ["accuracy", "auc", "mcc", "log_loss", "auc + mcc"], resampling=folds)
    scores = model_selection.cross_validate(
        model, X, y, cv=folds, scoring=["accuracy", "roc_auc_ovr", "neg_log_loss"]
    )
    mcc = metrics.matthews_corrcoef(y, model_selection.cross_val_predict(model, X, y, cv=folds))
    auc = scores["test_roc_auc_ovr"].mean()
    expected = [scores["test_accuracy"].mean(), auc, mcc, -scores["test_neg_log_loss"].mean(), auc + mcc]
    assert [found.methods["cv"] for found in result.values()] == pytest.approx(expected)


def test_hold_out_scores_its_validation_and_test_parts():
    X, y = table(100, n_classes=0)
    scheme = HoldOut(test=0.3, validation=0.2)
    [(estimation, validation, test)] = scheme.parts(y)
    errors = np.abs(LinearRegression().fit(X[estimation], y[estimation]).predict(X) - y)
    found = fb.assess(X, y, LinearRegression(), "mae", resampling=scheme)["mae"]
    assert found.estimate == found.methods["hold_out"] == pytest.approx(errors[test].mean())
    assert found.methods["validation"] == pytest.approx(errors[validation].mean())
    assert found.standard_error == pytest.approx(errors[test].std(ddof=1) * np.sqrt(1.311 / 30), rel=0.1)


def test_equations_3_and_4():
    X, y = table(300)
    scheme = ClassProportions({1: 0.5}, size=40, n_resamples=20)
    found = fb.assess(X[:60], y[:60], measures="error", resampling=scheme, population=(X, y))["error"]
    fits = fb.fit_networks(X[:60], y[:60], resampling=scheme)
    assert found.methods["simple"] == pytest.approx(fits.errors(X[:60], y[:60]).mean())
    assert found.estimate == found.methods["population"] == pytest.approx(fits.errors(X, y).mean())
    assert found.interval is None
    assert "whole population" in found.reason
    assert ".632" not in found.methods


def test_a_forced_mix_is_undone_in_the_held_out_score():
    y = np.repeat([0, 1], [90, 10])
    scheme = ClassProportions({1: 0.3}, n_resamples=20)
    with pytest.warns(fb.exceptions.EstimateWarning, match="never held out"):
        result = fb.assess(
            np.zeros((100, 1)), y, DummyClassifier(), ["error", "average_precision"], resampling=scheme
        )
    assert result["error"].estimate == pytest.approx(0.1)
    assert "out_of_bag" not in result["average_precision"].methods


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_wilson_against_scipy(hits):
    assert wilson(hits / 20, 20, 1.959964) == pytest.approx(
        binomtest(hits, 20).proportion_ci(method="wilson"), abs=1e-6
    )
