import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastboot as fb
from tests.simulated import table

X, Y = table(500)
WEIGHTS = np.random.default_rng(0).lognormal(size=500)


@pytest.mark.parametrize("family", ["linear", "additive", "small", "deep", "trees"])
def test_every_family_trains_on_the_weights(family):
    """Half the rows say the opposite, and count for almost nothing."""
    flipped = np.arange(500) % 2 == 0
    weights = np.where(flipped, 1e-3, 1)
    tuned = fb.tune(X, Y ^ flipped, sample_weight=weights, models=family, proportions="natural")
    assert roc_auc_score(Y, tuned.model.predict_proba(X)[:, 1]) > 0.8
    assert tuned.scores["auc"].estimate > 0.75


def test_scores_are_weighted_and_the_unit_of_weight_changes_nothing():
    tuned, scaled = (fb.tune(X, Y, sample_weight=WEIGHTS * unit, models="linear") for unit in (1, 4096))
    p = tuned.held_out[:, 1]
    assert tuned.scores["auc"].estimate == pytest.approx(roc_auc_score(Y, p, sample_weight=WEIGHTS))
    assert tuned.scores["brier"].estimate == pytest.approx(brier_score_loss(Y, p, sample_weight=WEIGHTS))
    assert (scaled.estimate, scaled.interval) == (tuned.estimate, tuned.interval)


def test_uneven_weights_widen_an_interval():
    learner, scheme = fb.Learner(fb.Network(())), fb.resampling.KFold(5)
    even, uneven = (
        fb.assess(X, Y, learner, "brier", resampling=scheme, sample_weight=w) for w in (None, WEIGHTS)
    )
    expected = (np.mean(WEIGHTS**2) / WEIGHTS.mean() ** 2) ** 0.5
    assert uneven["brier"].standard_error / even["brier"].standard_error == pytest.approx(expected, rel=0.3)


def test_an_estimator_gets_the_weights():
    rows, y = table(200, n_classes=0)
    fits = {"plain": LinearRegression(), "piped": make_pipeline(StandardScaler(), LinearRegression())}
    split, weights = [(np.arange(100), np.arange(100, 200))], WEIGHTS[:200]
    errors = LinearRegression().fit(rows[:100], y[:100], weights[:100]).predict(rows[100:]) - y[100:]
    for result in fb.compare(rows, y, fits, "mse", resampling=split, sample_weight=weights).values():
        assert result["mse"].estimate == pytest.approx(np.average(errors**2, weights=weights[100:]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": -WEIGHTS}, "must not be negative"),
        ({"sample_weight": Y}, "is 0 for every row of the class 0"),
        (
            {"sample_weight": WEIGHTS, "learner": KNeighborsClassifier()},
            "KNeighborsClassifier.fit does not take",
        ),
        ({"sample_weight": WEIGHTS[1:], "learner": LogisticRegression()}, "499 values"),
    ],
)
def test_refusals(options, message):
    for job in (fb.tune, fb.assess):
        with pytest.raises(ValueError, match=message):
            job(X, Y, **options)
