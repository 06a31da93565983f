"""What `tune` tells of its held-out rows, beside the measure that it was tuned for."""

import json

import numpy as np
import pytest
from sklearn import metrics

import fastboot as fb
from tests.simulated import table


def test_the_usual_scores_are_those_of_the_held_out_probabilities():
    X, y = table(400)
    tuned = fb.tune(X, y, models="linear", costs={1: 3}, positive=1)
    p, scores = tuned.held_out[:, 1], tuned.scores
    assert scores["auc"].estimate == pytest.approx(metrics.roc_auc_score(y, p))
    assert scores["brier"].estimate == pytest.approx(metrics.brier_score_loss(y, p))
    assert scores["brier"].constant == pytest.approx(y.mean() * (1 - y.mean()))
    assert scores["sensitivity"].estimate == pytest.approx(metrics.recall_score(y, p > tuned.model.threshold))
    assert (scores["cost"].estimate, scores["cost"].interval) == (tuned.estimate, tuned.interval)
    assert all(each.interval[0] < each.estimate < each.interval[1] for each in scores.values())
    assert json.loads(json.dumps(tuned.to_dict()))["scores"]["auc"]["estimate"] == scores["auc"].estimate
    assert list(scores.to_frame().index) == list(scores)


def test_one_measure_in_several_forms_agrees_with_itself():
    X, y = table(300, n_classes=0)
    tuned = fb.tune(X, y, models="additive")
    assert tuned.scores["rmse"].estimate ** 2 == pytest.approx(tuned.estimate)
    assert tuned.scores["r2"].estimate == pytest.approx(1 - tuned.estimate / y.var())
    assert tuned.scores["mae"].estimate == pytest.approx(np.abs(tuned.held_out - y).mean())


def test_r2_of_no_skill_is_that_of_the_mean():
    X, y = table()
    result = fb.assess(X, X[:, 1] + 5 * y, measures="r2", resampling=fb.resampling.KFold(3))
    assert result["r2"].chance < result["r2"].constant == 0


def test_assess_shows_the_loss_of_the_prevalence_and_keeps_chance():
    X, y = table()
    result = fb.assess(X, y, measures="brier", resampling=fb.resampling.KFold(3))
    assert result["brier"].chance > result["brier"].constant == pytest.approx(y.var())
    assert f"{y.var():.4f}" in str(result)
    assert f"{result['brier'].chance:.4f}" not in str(result)


def widening(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, (n_rows, 1))
    return x, x[:, 0] * (3 + rng.standard_t(4, n_rows) / 2)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_conformal_intervals_cover_new_rows_and_widen_with_the_errors(level, tmp_path):
    fb.tune(*widening(3000, 0), models="linear").model.save(tmp_path / "model")
    X, y = widening(20_000, 1)
    low, high = fb.load(tmp_path / "model").predict_interval(X, level).T
    covered = (low <= y) & (y <= high)
    assert covered.mean() == pytest.approx(level, abs=3 * (level * (1 - level) / 2500) ** 0.5)
    assert (high - low)[X[:, 0] > 8].min() > 2 * (high - low)[X[:, 0] < 3].max()


def test_a_short_table_s_interval_is_the_conformal_order_statistic():
    X, y = widening(39, 0)
    tuned = fb.tune(X, y, models="linear")
    half = np.ptp(tuned.model.predict_interval(X[:1], 0.9)) / 2
    assert half == pytest.approx(np.sort(np.abs(tuned.held_out - y))[35])
    with pytest.raises(ValueError, match=r"enough only for 0\.97"):
        tuned.model.predict_interval(X, 0.99)


def test_an_interval_needs_held_out_errors_of_a_quantity():
    for (X, y), message in ((table(), "is for regression"), (widening(50, 0), "needs held-out errors")):
        with pytest.raises(ValueError, match=message):
            fb.fit(X, y).predict_interval(X)
