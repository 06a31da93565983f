"""The figures of `validate`, against scikit-learn and arithmetic, for every kind of model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.exceptions import EstimateWarning
from tests.models.cases import table as blended_table
from tests.validation.cases import COLUMNS, LINEAR, checked, model, patients, quiet

pytestmark = quiet
ROWS = patients()
DEAD = (ROWS["two"] == "dead").to_numpy()
STORED = Path(__file__).parents[1] / "models"


def test_two_classes_against_sklearn_at_the_models_own_threshold():
    p = model(cost=4).predict_proba(ROWS)[:, 0]
    flagged = p > 0.2
    hits, alarms, misses = np.mean(flagged & DEAD), np.mean(flagged & ~DEAD), np.mean(~flagged & DEAD)
    expected = {
        "auc": metrics.roc_auc_score(DEAD, p),
        "ks": ks_2samp(p[DEAD], p[~DEAD]).statistic,
        "brier": metrics.brier_score_loss(DEAD, p),
        "sensitivity": metrics.recall_score(DEAD, flagged),
        "cost": 4 * misses + alarms,
        "net_benefit": hits - alarms * 0.2 / 0.8,
        "observed_over_expected": DEAD.sum() / p.sum(),
        "calibration_slope": LogisticRegression(C=1e9, tol=1e-10).fit(logit(p)[:, None], DEAD).coef_[0, 0],
    }
    assert_allclose([checked()[name].estimate for name in expected], list(expected.values()), rtol=1e-5)
    assert all(score.interval[0] < score.estimate < score.interval[1] for score in checked().values())
    assert checked()["brier"].constant == pytest.approx(DEAD.mean() * (1 - DEAD.mean()))
    assert checked()["ROC AUC"] is checked()["auc"]


def test_without_costs_the_threshold_weighs_a_false_alarm():
    at_a_tenth = model(learner=fb.Learner(LINEAR.network, decision=0.1))
    flagged = at_a_tenth.predict(ROWS) == "dead"
    found = fb.validate(at_a_tenth, ROWS, ROWS["two"], "net_benefit")["net_benefit"]
    assert found.estimate == pytest.approx(np.mean(flagged & DEAD) - np.mean(flagged & ~DEAD) / 9)


def test_costs_from_a_column_with_weights():
    by_amount, weights = model(cost="amount"), np.arange(len(ROWS)) % 3 * 0.7
    flagged = by_amount.predict(ROWS) == "dead"
    found = fb.validate(by_amount, ROWS, ROWS["two"], ["cost", "auc"], sample_weight=weights)
    paid = np.where(DEAD, ~flagged * ROWS["amount"], flagged)
    auc = metrics.roc_auc_score(DEAD, by_amount.predict_proba(ROWS)[:, 0], sample_weight=weights)
    assert_allclose([score.estimate for score in found.values()], [np.average(paid, weights=weights), auc])
    assert (found.threshold, found.n_rows, sum(found.classes.values())) == (None, 600, 400)
    with pytest.raises(ValueError, match="'amount' holds costs, but is negative"):
        fb.validate(by_amount, ROWS.assign(amount=-1), ROWS["two"])


def test_many_classes_and_regression():
    p = model("many").predict_proba(ROWS)
    found = fb.validate(model("many"), ROWS, ROWS["many"], against=np.full(p.shape, 1 / 3))
    assert found["auc"].estimate == pytest.approx(metrics.roc_auc_score(ROWS["many"], p, multi_class="ovr"))
    assert found.difference("cross_entropy").estimate == pytest.approx(
        metrics.log_loss(ROWS["many"], p) - np.log(3)
    )
    assert found.calibration_curve is found.decision_curve is None
    predicted = model("value").predict(ROWS)
    found = fb.validate(model("value"), ROWS, ROWS["value"] - 1, against=predicted - 1)
    assert found["r2"].estimate == pytest.approx(metrics.r2_score(ROWS["value"] - 1, predicted))
    assert found.difference("mse").interval[0] > 0
    assert "predictions are too high" in found.verdict
    assert "is worse than the comparator" in found.verdict


def test_scores_that_only_rank_and_sklearn_learners():
    ranker = model(learner=fb.Learner(LINEAR.network, objective="auc"))
    found = fb.validate(ranker, ROWS, ROWS["two"], against=ROWS["risk"])
    assert found["auc"].estimate == pytest.approx(
        metrics.roc_auc_score(DEAD, -ranker.decision_function(ROWS))
    )
    assert found.against["error"].estimate == pytest.approx(np.mean((ROWS["risk"] > 0.5) != DEAD))
    assert "brier" not in found
    with pytest.raises(ValueError, match="needs probabilities"):
        fb.validate(ranker, ROWS, ROWS["two"], "brier")
    X = ROWS[["age", "dose"]].to_numpy()
    outside = fb.fit(X, DEAD, LogisticRegression(), n_threads=1)
    found = fb.validate(outside, np.column_stack([X, X[:, 1] > 0]), DEAD, "brier", by=2, against=model_of(X))
    assert found["brier"].estimate == pytest.approx(
        metrics.brier_score_loss(DEAD, outside.predict_proba(X)[:, 1])
    )
    assert found.subgroups[2][1].n_rows == np.sum(X[:, 1] > 0)


def model_of(X):
    return fb.fit(X, DEAD, LINEAR, n_threads=1)


@pytest.mark.parametrize("name", ["version_1/two", "version_1/costs", "version_1/regression"])
@pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
def test_models_of_format_1(name):
    stored = fb.load(STORED / f"{name}.npz")
    rows = pd.DataFrame(json.loads((STORED / "version_1" / "expected.json").read_text("utf-8"))["rows"])
    y = np.roll(stored.predict(rows), 1)
    with pytest.warns(EstimateWarning):
        found = fb.validate(stored, rows, y, ["error", "cost"] if len(stored.classes) else "mae")
    assert any("format 1" in text for text in found.warnings)
    assert (found.drift, found.score_drift) == ({}, None)
    if len(stored.classes):
        assert found["error"].estimate == pytest.approx(np.mean(y != stored.predict(rows)))
        assert np.isnan(found["cost"].estimate) == (name == "version_1/two")
        assert name != "version_1/two" or "did not store its costs" in found["cost"].reason
    else:
        assert found["mae"].estimate == pytest.approx(np.abs(y - stored.predict(rows)).mean())


def test_a_blend_and_its_members():
    blend = fb.load(STORED / "version_2" / "blend.npz")
    rows, values = blended_table(200, seed=1)
    y = blend.classes[np.digitize(values, [-0.5, 0.5])]
    for fitted in (blend, blend.members[0][1]):
        found = fb.validate(fitted, rows, y, "cross_entropy")["cross_entropy"]
        assert found.estimate == pytest.approx(metrics.log_loss(y, fitted.predict_proba(rows)))


def test_what_it_is_held_against():
    fitted, p = model(cost=4), ROWS["risk"].round(6).to_numpy()
    names, auc = ["auc", "brier", "cost"], metrics.roc_auc_score(DEAD, p)
    single, both, points, labels = (
        fb.validate(fitted, ROWS, ROWS["two"], names, against=other)
        for other in (
            p,
            np.column_stack([p, 1 - p]),
            600 + 20 * logit(p),
            np.where(p > 0.2, "dead", "living"),
        )
    )
    assert single.to_dict() == both.to_dict()
    assert single.difference().estimate == pytest.approx(single["auc"].estimate - auc)
    assert points.difference("auc") == single.difference("auc")
    assert "only rank" in points.difference("brier").reason
    assert "against" in single.decision_curve
    assert "against" not in points.decision_curve
    assert labels.against["cost"].estimate == single.against["cost"].estimate
    assert labels.difference("auc").interval is None
    other = model(columns=("age",)).predict(ROWS) == "dead"
    assert checked().against["cost"].estimate == pytest.approx(np.mean(4 * (DEAD & ~other) + (other & ~DEAD)))
    with pytest.warns(EstimateWarning, match="backwards"):
        fb.validate(fitted, ROWS, ROWS["two"], "auc", against=-p)
    same = fb.validate(fitted, ROWS, ROWS["two"], "auc", against=fitted).difference()
    assert (same.estimate, same.interval, same.p_value) == (0, (0, 0), 1)


def test_subgroups_of_each_kind_of_column():
    rows = ROWS.assign(
        lab=ROWS["dose"].where(ROWS.index >= 50),
        grade=ROWS.index % 3,
        ward=pd.Categorical(ROWS.index % 2 * 8 + 2),
        old=ROWS["age"] > 60,
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(ROWS.index, "D"),
        outcome=ROWS["two"],
    )
    by = ["site", "lab", "grade", "ward", "old", "day", "outcome"]
    found = fb.validate(model(), rows, rows["two"], ["auc", "error"], by=by).subgroups
    north, p = rows["site"] == "north", model().predict_proba(rows)[:, 0]
    assert found["site"]["north"]["auc"].estimate == pytest.approx(
        metrics.roc_auc_score(DEAD[north], p[north])
    )
    assert [list(found[name]) for name in ("grade", "ward", "old")] == [[0, 1, 2], [2, 10], [False, True]]
    assert next(iter(found["day"])) == "up to 2020-05-29"
    lowest, *_, missing = found["lab"].items()
    assert lowest[1].n_rows == np.sum(rows["lab"] <= float(lowest[0].removeprefix("up to ")))
    assert (missing[0], missing[1].n_rows) == ("(missing)", 50)
    assert all(sum(subgroup.n_rows for subgroup in found[name].values()) == 600 for name in by)
    assert found["outcome"]["living"]["auc"].reason == "no row is of the class 'dead'"
    assert found["outcome"]["living"]["error"].interval is not None


def test_drift_against_the_formula():
    before, after = (
        patients(1000, seed=0),
        ROWS.assign(age=ROWS["age"] + 8, sex=ROWS["sex"].where(ROWS.index >= 60)),
    )
    found = fb.validate(model(), after, after["two"], "auc")

    def psi(old, new):
        edges = np.quantile(old, np.arange(1, 10) / 10, method="inverted_cdf")
        then, now = (np.bincount(np.searchsorted(edges, values)) / len(values) for values in (old, new))
        by_chance = 9 * (1 / len(old) + 1 / len(new))
        return max(np.sum((now - then) * np.log(now / then)) - by_chance, 0)

    assert_allclose(
        [found.drift["age"], found.drift["dose"]],
        [psi(before[c], after[c]) for c in ("age", "dose")],
        atol=0.003,
    )
    assert found.score_drift == pytest.approx(
        psi(*(model().predict_proba(part)[:, 0] for part in (before, after))), abs=0.003
    )
    assert found.drift["sex"] > 0.25
    assert "drifted since training: age" in found.verdict
    assert "No column has clearly drifted" in checked().verdict
    with pytest.warns(fb.exceptions.DataWarning), pytest.warns(EstimateWarning, match="'sex' unlike any"):
        assert fb.validate(model(), ROWS.assign(sex="other"), ROWS["two"], "auc").drift["sex"] > 5


def test_the_curves_recover_a_known_fault():
    rows = patients(20_000)
    p = model().predict_proba(rows)[:, 0]
    dead = np.random.default_rng(0).random(len(p)) < expit(0.5 * logit(p) - 1)
    found = fb.validate(model(), rows, np.where(dead, "dead", "living"), "auc")
    curve, benefit = found.calibration_curve, found.decision_curve
    # Each end of the band is two standard errors away, so a miss by its whole width would be four.
    assert (
        np.abs(curve["observed"] - expit(0.5 * logit(curve["predicted"]) - 1)) < curve["high"] - curve["low"]
    ).all()
    assert (curve["high"] - curve["low"]).median() < 0.03
    assert "too high on average and too extreme" in found.verdict
    for t, of_model, of_all in benefit[["threshold", "model", "treat_all"]].to_numpy()[::7]:
        gains = np.where(dead, 1, -t / (1 - t))
        assert_allclose([of_model, of_all], [np.mean(gains * (p >= t)), gains.mean()], atol=1e-12)


def test_it_says_when_there_are_too_few_events():
    with pytest.warns(EstimateWarning, match=f"too few events.* {DEAD[:80].sum()} rows of the class 'dead'"):
        assert "too few events to tell" in fb.validate(model(), ROWS[:80], ROWS["two"][:80], "auc").verdict
    assert checked().warnings == ()


@pytest.mark.parametrize(
    "rows", [ROWS[:1], ROWS[:3], ROWS[~DEAD][:40], ROWS.iloc[[0] * 9 + [DEAD.argmax()] * 2]]
)
def test_degenerate_rows_give_reasons(rows):
    for target in ("two", "many", "value"):
        found = fb.validate(model(target), rows, rows[target], against=model(target, ("age",)))
        assert all((score.interval is None) != (score.reason is None) for score in found.values())
        assert "Warning: too few" in repr(found)
        assert found.to_dict()["n_rows"] == len(rows)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"y": ROWS["two"].replace("dead", "died")}, ValueError, "'died', which is not a class"),
        ({"y": ROWS["two"][:5]}, ValueError, "y has 5 values"),
        ({"X": ROWS[COLUMNS[1:]]}, ValueError, "lacks columns.*'age'"),
        ({"model": LINEAR}, TypeError, "model must be a Model"),
        ({"by": "colour"}, ValueError, "by names 'colour'"),
        ({"by": ROWS["sex"]}, TypeError, "by must be the name"),
        ({"by": "id", "X": ROWS.assign(id=ROWS.index.astype(str))}, ValueError, "600 different values"),
        ({"measures": "r2"}, ValueError, "is for regression"),
        ({"against": "tariff"}, ValueError, "against names 'tariff'"),
        ({"against": 0.5}, TypeError, "against must be a Model"),
        ({"against": ROWS["risk"].where(ROWS.index != 7)}, ValueError, "against is missing .* row 7"),
        ({"against": np.full((600, 2), 0.4)}, ValueError, "sum to 1"),
        ({"against": ROWS["site"]}, ValueError, "against must hold numbers or labels"),
        ({"against": model("value")}, ValueError, "against predicts a quantity"),
        ({"sample_weight": -ROWS["amount"]}, ValueError, "must not be negative"),
        ({"groups": np.zeros(600)}, ValueError, "at least two groups"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        fb.validate(**{"model": model(), "X": ROWS, "y": ROWS["two"]} | change)
