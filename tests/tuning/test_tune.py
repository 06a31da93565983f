import json

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import fastboot as fb
from fastboot._families import PLAIN_TRAINER
from fastboot._parallel import execution as _execution
from fastboot.exceptions import EstimateWarning
from fastboot.resampling import Bootstrap, KFold
from fastboot.tuning import _split
from tests.simulated import counts_of, table

FEW = Bootstrap(25, stratify=True)
QUICK = {"hidden": 4, "decay": 1.0, "resampling": FEW}


def ring(n_rows, seed=0):
    """Rare rows outside a circle, which no line separates; with each row's true probability."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    truth = 1 / (1 + np.exp(4.5 - 1.1 * (X[:, :2] ** 2).sum(axis=1)))
    return X, np.where(rng.random(n_rows) < truth, "bad", "good"), truth


def named(tuned, text):
    return next(candidate for candidate in tuned.candidates if text in candidate.name)


@pytest.fixture(scope="module")
def tuned():
    return fb.tune(*ring(600)[:2], costs={"bad": 5})


def test_the_model_is_near_the_bayes_rule_and_its_estimate_is_honest(tuned):
    X, _, truth = ring(50_000, seed=1)
    cost = np.where(tuned.model.predict(X) == "bad", 1 - truth, 5 * truth).mean()
    assert cost < 1.15 * np.minimum(1 - truth, 5 * truth).mean()
    assert tuned.interval[0] < cost < tuned.interval[1]
    assert np.abs(tuned.model.predict_proba(X)[:, 0] - truth).mean() < np.abs(truth - truth.mean()).mean() / 2


def test_do_not_resample_is_the_answer_when_moving_the_threshold_ties(tuned):
    assert (tuned.measure, tuned.resample, tuned.n_resamples) == ("cost", False, 8)
    assert tuned.verdict.startswith("Do not resample")
    assert (tuned.chosen.kind, tuned.chosen.decision) == ("natural", "min_risk")
    assert tuned.model.threshold == tuned.chosen.threshold == pytest.approx(1 / 6)
    assert (
        tuned.tied_proportions[0]
        <= named(tuned, "cost-matched").proportions["bad"]
        <= tuned.tied_proportions[1]
    )
    assert tuned.tied_proportions[0] < tuned.tied_proportions[1]
    assert not named(tuned, "linear").tied


def test_every_promised_candidate_is_compared(tuned):
    bad, good = tuned.classes["bad"], tuned.classes["good"]
    assert named(tuned, "threshold 0.5").threshold == 0.5
    assert named(tuned, "natural mix, best threshold").decision == "tuned"
    assert named(tuned, "equal classes").proportions["bad"] == 0.5
    assert named(tuned, "cost-matched").proportions["bad"] == pytest.approx(5 * bad / (5 * bad + good))
    eq_22 = 0.5 + (5 * bad - good) / (2 * 300 * 6)
    assert tuned.optimum["bad"] == pytest.approx(min(eq_22, bad / 300))
    assert tuned.optimum_bounds[0] <= tuned.optimum["bad"] + 1e-12 <= tuned.optimum_bounds[1] + 2e-12
    assert named(tuned, "paper's optimum").proportions["bad"] == pytest.approx(tuned.optimum["bad"])
    assert max(c.proportions["bad"] for c in tuned.candidates if c.kind == "mix") >= 0.9
    assert named(tuned, "trained for cost").kind == "measure"
    assert named(tuned, "always").estimate == pytest.approx(min(5 * bad, good) / 600)


def test_results_print_and_convert(tuned):
    assert f"above {tuned.model.threshold:.3f}, as the costs imply" in str(tuned)
    assert tuned.to_frame()["chosen"].sum() == 1
    assert json.loads(json.dumps(tuned.to_dict()))["chosen"]["name"] == tuned.chosen.name


def test_a_score_is_that_of_each_rows_averaged_out_of_bag_output():
    X, y = table(300)
    fits = fb.fit_networks(X, y, fb.Learner(fb.Network(4), PLAIN_TRAINER), resampling=FEW)
    held_out, scores = counts_of(FEW, y) == 0, fits.predict_proba(X)[..., 1]
    tuned = fb.tune(X, y, measure="auc", proportions="natural", **QUICK)
    # One line on the logits leads from each network to the model's own.
    before, after = (each.layers[-1] for each in (fits, tuned.model))
    slope = np.median(after[0] / before[0])
    scores = expit(slope * logit(scores) + np.median(after[1] - slope * before[1]))
    averaged = np.average(scores, axis=0, weights=held_out)
    assert tuned.estimate == pytest.approx(roc_auc_score(y, averaged), abs=1e-3)
    np.testing.assert_allclose(tuned.model.predict_proba(X)[:, 1], scores.mean(axis=0), atol=1e-5)


def test_resampling_is_advised_where_it_does_help():
    # A stump splits where most rows are, and sees the costly cluster only if that is made common.
    rng = np.random.default_rng(0)
    X = rng.random((1500, 2))
    y = np.where(X[:, 0] > 0.8, 2 * (rng.random(1500) < 0.2), 0)
    y[(y == 0) & (X[:, 1] > 0.5)] = 1
    tuned = fb.tune(X, y, DecisionTreeClassifier(max_depth=1), costs={2: 100}, resampling=FEW)
    assert tuned.resample
    assert tuned.verdict.startswith("Resample")
    assert not named(tuned, "natural mix, least expected cost").tied
    assert len(tuned.model.estimators) == 25


@pytest.mark.parametrize(("measure", "chance"), [("auc", 0.5), ("balanced_accuracy", 0.5)])
def test_the_winner_on_noise_is_reported_near_chance(measure, chance):
    rng, found = np.random.default_rng(0), []
    for _ in range(8):
        tuned = fb.tune(rng.normal(size=(100, 20)), np.arange(100) < 30, measure=measure, **QUICK)
        found.append(tuned.estimate)
    # One table's score has a standard error of 0.065, so this is three of the mean's.
    assert np.mean(found) == pytest.approx(chance, abs=0.07)


def test_groups_are_kept_whole():
    rng = np.random.default_rng(0)
    X, y, groups = (
        np.repeat(a, 5, axis=0) for a in (rng.normal(size=(40, 30)), np.arange(40) % 2, np.arange(40))
    )
    assert fb.tune(X, y, measure="auc", copies="apart", **QUICK).estimate > 0.95
    grouped = fb.tune(X, y, measure="auc", groups=groups, **QUICK)
    assert grouped.interval[0] < 0.5 < grouped.interval[1]


def test_a_prevalence_corrects_the_model_and_reweights_the_score():
    X, y, _ = ring(1500)
    tuned = fb.tune(X, y, prevalence={"bad": 0.02}, costs={"bad": 20}, proportions="natural", **QUICK)
    X, y, _ = ring(50_000, seed=1)
    bad, flagged = y == "bad", tuned.model.predict(X) == "bad"
    weights = np.where(bad, 0.02 / bad.mean(), 0.98 / (1 - bad.mean()))
    assert np.average(tuned.model.predict_proba(X)[:, 0], weights=weights) == pytest.approx(0.02, abs=0.005)
    assert (
        tuned.interval[0]
        < np.average(20 * (bad & ~flagged) + (~bad & flagged), weights=weights)
        < tuned.interval[1]
    )
    assert named(tuned, "always").estimate == pytest.approx(0.4)


def test_a_budget_limits_the_mixes_to_those_that_the_rows_can_give():
    X, y = table(400)[0], np.arange(400) < 40
    tuned = fb.tune(X, y, size=100, measure="auc", **QUICK)
    shares = [c.proportions[True] for c in tuned.candidates if c.kind == "mix"]
    assert 0.22 < max(shares) < 0.28  # 63% of 40 rows, among 100
    assert len(set(np.round(shares, 2))) == len(shares)


def test_fixed_axes_are_delivered():
    X, y = table()
    tuned = fb.tune(
        X, y, hidden=(3, 2), decay=0.5, proportions={1: 0.6}, decision=0.3, positive=1, resampling=FEW
    )
    chosen = tuned.chosen
    assert (chosen.hidden, chosen.decay, chosen.proportions[1]) == ((3, 2), 0.5, 0.6)
    np.testing.assert_array_equal(tuned.model.predict(X), tuned.model.predict_proba(X)[:, 1] > 0.3)


def test_a_learner_fixes_the_network_and_any_scheme_serves():
    tuned = fb.tune(*table(), fb.Learner(fb.Network(3, "relu", 2.0)), resampling=KFold(5, 2))
    assert (tuned.chosen.hidden, tuned.chosen.decay, tuned.n_resamples) == ((3,), 2.0, 10)


def test_an_estimator_without_probabilities_is_given_some():
    X, y = table()
    tuned = fb.tune(X, y, LinearSVC(), measure="f1", proportions="natural", resampling=FEW)
    assert (tuned.model.predict(X) == y).mean() > 0.7
    risks = tuned.model.predict_proba(X)[:, 1]
    np.testing.assert_array_equal(tuned.model.predict(X), risks > tuned.chosen.threshold)
    assert risks.mean() == pytest.approx(y.mean(), abs=0.02)


def test_many_classes_use_the_solver_and_the_cost_matrix():
    X, y = table(400, n_classes=3)
    costs = [[0, 1, 1], [4, 0, 1], [9, 2, 0]]
    tuned = fb.tune(X, y, costs=costs, **QUICK)
    np.testing.assert_allclose(
        list(tuned.optimum.values()), fb.optimal_proportions(np.bincount(y), 200, costs).proportions
    )
    assert tuned.chosen.decision == "min_risk"
    np.testing.assert_array_equal(
        tuned.model.predict(X), (tuned.model.predict_proba(X) @ costs).argmin(axis=1)
    )
    assert sum(candidate.kind == "mix" for candidate in tuned.candidates) >= 6


@pytest.mark.parametrize("measure", [None, "mae"])
def test_regression(measure):
    X, y = table(2400, n_classes=0)
    tuned = fb.tune(X[:400], y[:400], measure=measure, resampling=FEW)
    gaps = np.abs(tuned.model.predict(X[400:]) - y[400:])
    assert (tuned.task, tuned.classes) == ("regression", {})
    assert not named(tuned, "linear").tied
    assert tuned.estimate == pytest.approx((gaps if measure else gaps**2).mean(), rel=0.25)


def test_a_constraint_is_kept_and_its_parts_are_shown():
    tuned = fb.tune(*ring(600)[:2], measure="precision, recall>=0.8", **QUICK)
    assert set(tuned.parts) == {"precision", "recall"}
    assert tuned.parts["recall"] >= 0.8


@pytest.mark.parametrize("measure", ["auc - 0.001*size", lambda y, score: -np.mean((y - score) ** 2)])
def test_other_kinds_of_measure(measure):
    tuned = fb.tune(*table(100), measure=measure, hidden=2, decay=1, proportions="natural", resampling=FEW)
    assert tuned.interval[0] < tuned.estimate < tuned.interval[1]


@pytest.mark.parametrize(("measure", "perfect"), [("error", 0), ("auc", 1)])
def test_a_perfect_score_still_has_an_interval(measure, perfect):
    y = np.arange(60) % 2
    tuned = fb.tune(y[:, None] * 10 + table(60)[0][:, :1] / 100, y, measure=measure, **QUICK)
    assert tuned.estimate == perfect
    assert 0.02 < tuned.interval[1] - tuned.interval[0] < 0.15  # about 4 / n, as Wilson's is


def test_the_stored_seed_reproduces_everything_on_any_threads(monkeypatch):
    X, y = table(150)
    first = fb.tune(X, y, measure="f1", rng=None, n_threads=1, **QUICK)
    monkeypatch.setattr(_execution, "_CELLS_PER_BATCH", 3000)
    again = fb.tune(X, y, measure="f1", rng=first.seed, n_threads=3, **QUICK)
    assert json.dumps(again.to_dict()) == json.dumps(first.to_dict())
    assert again.model.threshold == first.model.threshold


@pytest.mark.parametrize("measure", ["auc", "f1"])
def test_a_long_table_is_compared_on_a_subsample_and_says_so(monkeypatch, measure):
    monkeypatch.setattr(_split, "COMPARED_ROWS", 500)
    monkeypatch.setattr(_split, "_RARE_ROWS", 10)
    X, y, _ = ring(4000)
    with pytest.warns(EstimateWarning, match="subsample of 500 of the 4,000"):
        tuned = fb.tune(X, y, measure=measure, **QUICK)
    X, y, _ = ring(30_000, seed=1)
    true = fb.measures.score(measure, y, tuned.model.predict_proba(X), y_pred=tuned.model.predict(X))
    assert (tuned.n_rows, tuned.n_compared) == (4000, 500)
    assert tuned.chosen.threshold == tuned.model.threshold
    assert tuned.estimate == pytest.approx(true, abs=0.04)


def test_the_comparators_of_a_long_table_are_shown_as_on_all_its_rows(monkeypatch):
    monkeypatch.setattr(_split, "COMPARED_ROWS", 500)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    y = X[:, 0] + X[:, 1] ** 2 + rng.standard_t(4, 6000)
    with pytest.warns(EstimateWarning, match="subsample"):
        tuned = fb.tune(X, y, effort="quick")
    assert tuned._evidence.comparators["constant"]["mse"] == pytest.approx(y.var(), rel=0.01)
    assert tuned._evidence.comparators["linear"]["mse"] > tuned.estimate


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"measure": "recall"}, "add a constraint"),
        ({"measure": "r2"}, "is for regression"),
        ({"prevalence": {1: 0}}, "no share for the class 1"),
        ({"size": 10**6}, "only 200 rows"),
        ({"decay": -1}, "decay must be at least 0"),
        ({"decision": "best"}, "decision must be one of"),
        ({"learner": LinearSVC(), "hidden": 3}, "hidden cannot be set"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        fb.tune(*table(), **settings)


def shifted(n_rows, n_positive, gap, seed=0):
    y = np.arange(n_rows) < n_positive
    return np.random.default_rng(seed).normal(size=(n_rows, 2)) + gap * y[:, None], y


LINEAR = {"hidden": 0, "decay": 1, "proportions": "natural", "resampling": FEW}


def test_a_dear_miss_that_did_not_happen_widens_the_interval():
    tuned = fb.tune(*shifted(400, 20, 3), costs={True: 50}, decision=0.005, **LINEAR)
    assert tuned._predictions.confusion[0, 1, 0] == 0
    # No miss in 20 leaves room for about three, by the rule of three.
    assert tuned.interval[1] > tuned.estimate + 3 * 50 / 400


def test_a_measure_of_the_networks_themselves_has_no_constant_rival():
    X = np.random.default_rng(0).normal(size=(60, 2))
    tuned = fb.tune(X, X[:, 0] + 0.1 * X[:, 1] ** 2, measure="mse + 0.001*size", resampling=FEW)
    assert "constant" not in {candidate.kind for candidate in tuned.candidates}
    assert tuned.parts["size"] == np.mean(fb.structure.sizes(tuned.model).weights)


def test_a_class_that_is_never_held_out_is_refused_or_named():
    X, y = shifted(100, 20, 1)
    with pytest.raises(ValueError, match="no row of class True is ever held out"):
        fb.tune(X, y, groups=np.where(y, -1, np.arange(100) % 10), **LINEAR)
    with pytest.warns(EstimateWarning) as caught:
        fb.tune(X, np.r_[2, y[1:]], **LINEAR)
    assert any("no score counts mistakes on 2" in str(warning.message) for warning in caught)


def test_a_constrained_score_is_that_of_the_measure_itself():
    X, y = shifted(2000, 400, 1.5)
    with pytest.warns(EstimateWarning, match="just meets"):
        tuned = fb.tune(X, y, measure="precision, recall>=0.9", **LINEAR)
    assert tuned.interval[0] < tuned.parts["precision"] < tuned.interval[1] < tuned.interval[0] + 0.25
    assert "constant" not in tuned.verdict
    with pytest.warns(EstimateWarning, match="no candidate meets"):
        fb.tune(X, y, measure="f1, recall>=0.99, precision>=0.99", **LINEAR)


@pytest.mark.parametrize("scale", [1e-9, 1e99])
def test_the_scale_of_a_quantity_changes_no_verdict(scale):
    X, y = table(n_classes=0)
    plain, scaled = (fb.tune(X, target, **QUICK) for target in (y, y * scale))
    assert [c.tied for c in scaled.candidates] == [c.tied for c in plain.candidates]
    np.testing.assert_allclose(np.divide(scaled.interval, scale**2), plain.interval, rtol=0.01)
