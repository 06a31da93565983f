"""Held-out scoring counts each row by its weight. The oracles are scikit-learn and the fits' own predictions."""

import numpy as np
import pytest
from sklearn import metrics

import fastboot as fb
from fastboot.resampling import Bootstrap, KFold
from fastboot.tuning import _tune
from tests.simulated import counts_of, table

X, Y = table(150)
WEIGHTS = np.random.default_rng(0).choice([0, 1, 2, 12], 150)
LINEAR = fb.Learner(fb.Network(()))


def assessed(measures, scheme, X=X, y=Y, weights=WEIGHTS):
    return fb.assess(X, y, LINEAR, measures, resampling=scheme, sample_weight=weights)


def out_of_fold(scheme, y=Y):
    fits = fb.fit_networks(X, y, LINEAR, resampling=scheme, sample_weight=WEIGHTS)
    return fits.predict_proba(X)[..., 1] if len(fits.classes) else fits.predict(X), counts_of(scheme, y) == 0


def test_folds():
    p, held_out = out_of_fold(KFold(5))
    joined, result = (p * held_out).sum(axis=0), assessed(["cross_entropy", "accuracy", "auc"], KFold(5))
    assert result["cross_entropy"].estimate == pytest.approx(
        metrics.log_loss(Y, joined, sample_weight=WEIGHTS)
    )
    assert result["accuracy"].estimate == pytest.approx(
        metrics.accuracy_score(Y, joined > 0.5, sample_weight=WEIGHTS)
    )
    aucs = [metrics.roc_auc_score(Y[rows], joined[rows], sample_weight=WEIGHTS[rows]) for rows in held_out]
    pairs = [np.prod(np.bincount(Y[rows], WEIGHTS[rows])) for rows in held_out]
    assert result["auc"].estimate == pytest.approx(np.average(aucs, weights=pairs))


def test_the_bootstrap():
    scheme = Bootstrap(40)
    p, held_out = out_of_fold(scheme)
    wrong, result = (p > 0.5) != Y, assessed(["error", "auc"], scheme)
    by_row = np.average(wrong, axis=0, weights=held_out)
    assert result["error"].methods["out_of_bag"] == pytest.approx(np.average(by_row, weights=WEIGHTS))
    assert result["error"].methods["simple"] == pytest.approx(np.average(wrong.mean(axis=0), weights=WEIGHTS))
    assert result.decomposition.loss == pytest.approx(result["error"].methods["out_of_bag"])
    aucs = [
        metrics.roc_auc_score(Y, of_fit, sample_weight=WEIGHTS * rows)
        for of_fit, rows in zip(p, held_out, strict=True)
    ]
    assert result["auc"].methods["out_of_bag"] == pytest.approx(np.mean(aucs))
    assert result["error"].delta_error is None


def test_replicates_feel_the_weights():
    """With a fifth of the rows counting, the error of a mean is the root of five times as large."""
    X, y = table(3000)
    errors = [
        assessed(["brier"], KFold(5), X, y, weights)["brier"].standard_error
        for weights in (None, np.arange(3000) % 5 == 0)
    ]
    assert errors[1] / errors[0] == pytest.approx(5**0.5, rel=0.2)  # 500 replicates, and 600 rows' own spread


@pytest.mark.parametrize("regression", [False, True])
def test_tunes_candidates(regression, monkeypatch):
    y, scheme = X[:, 0] ** 2 + X[:, 1] if regression else Y, Bootstrap(40)
    measure, prevalence = ("mae", None) if regression else ("cross_entropy", {1: 0.5})
    monkeypatch.setattr(_tune, "recalibrate", lambda request, cv, models, execution: models)
    settings = {"measure": measure, "prevalence": prevalence, "proportions": "natural", "resampling": scheme}
    candidates = fb.tune(X, y, LINEAR, sample_weight=WEIGHTS, **settings).candidates
    model, constant = candidates[0], candidates[-1]
    scores, rows = out_of_fold(scheme, y)
    if regression:
        average = np.average(scores, axis=0, weights=rows)
        assert model.estimate == pytest.approx(metrics.mean_absolute_error(y, average, sample_weight=WEIGHTS))
        assert constant.estimate == pytest.approx(min(np.average(abs(y - c), weights=WEIGHTS) for c in y))
    else:
        totals = np.bincount(y, WEIGHTS)
        odds = scores / (1 - scores) * totals[0] / totals[1]
        average = np.average(odds / (1 + odds), axis=0, weights=rows)
        assert model.estimate == pytest.approx(
            metrics.log_loss(y, average, sample_weight=WEIGHTS / totals[y])
        )
        assert constant.estimate == pytest.approx(np.log(2))
