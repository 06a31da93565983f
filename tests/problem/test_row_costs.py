import numpy as np
import pytest

import fastboot as fb
from fastboot.measures import Predictions, best_shifts, get_measure
from tests.problem.loans import loans

X, Y, _ = loans()
COSTS = {"bad": "amount", "good": 2}
LINEAR = fb.Learner(fb.Network(()))


def paid(decided, rows=X, y=Y):
    return np.where(decided == y, 0, np.where(y == "bad", rows["amount"], 2))


def least_risk(p_bad, rows=X):
    return np.where(p_bad * rows["amount"] >= (1 - p_bad) * 2, "bad", "good")


@pytest.fixture(scope="module")
def tuned():
    return fb.tune(X, Y, costs=COSTS, models="linear")


def test_a_saved_model_decides_each_row_at_its_own_cost(tuned, tmp_path):
    tuned.model.save(tmp_path / "model")
    model, new = fb.load(tmp_path / "model"), loans(seed=1)[0]
    decided = model.predict(new)
    assert decided.tolist() == least_risk(model.predict_proba(new)[:, 0], new).tolist()
    assert ((model.decision_function(new) > 0) == (decided == "good")).all()
    assert model.threshold is None
    assert "each row's own costs" in tuned.verdict


def test_the_score_is_the_mean_of_what_each_row_paid(tuned):
    each = paid(least_risk(tuned.held_out[:, 0]))
    assert tuned.chosen.estimate == pytest.approx(each.mean())
    assert tuned.estimate == pytest.approx(each.mean(), rel=0.03)


def test_rows_that_differ_only_in_cost_are_not_merged():
    """All are decided alike, so only their costs can show that one class's rows differ."""
    rng = np.random.default_rng(0)
    amounts, y = np.exp(rng.normal(0, 1.5, 2000)), rng.random(2000) < 0.5
    options = {"costs": {True: "0"}, "positive": True, "decision": 1.0, "proportions": "natural"}
    tuned = fb.tune(amounts[:, None], y, models="linear", **options)
    error = (amounts * y).std() / len(y) ** 0.5
    assert np.ptp(tuned.interval) == pytest.approx(2 * 1.96 * 1.5**0.5 * error, rel=0.2)


def test_assess_matches_a_loop_over_the_folds():
    folds = [(np.flatnonzero(np.arange(600) % 4 != k), np.arange(k, 600, 4)) for k in range(4)]
    decided = np.empty(600, object)
    for drawn, held_out in folds:
        decided[held_out] = fb.fit(X.iloc[drawn], Y[drawn], LINEAR, costs=COSTS).predict(X.iloc[held_out])
    result = fb.assess(X, Y, LINEAR, costs=COSTS, resampling=folds)
    assert result["cost"].estimate == pytest.approx(paid(decided).mean(), rel=0.01)
    fits = fb.fit_networks(X, Y, LINEAR, costs=COSTS, resampling=folds)
    assert fits.predict(X)[0].tolist() == least_risk(fits.predict_proba(X)[0, :, 0]).tolist()


def test_the_bootstrap_and_a_constraint_count_each_row_s_cost():
    measures = ["cost", "cost, recall>=0"]
    result = fb.assess(X, Y, LINEAR, measures, costs=COSTS, resampling=fb.resampling.Bootstrap(40))
    plain, constrained = (result[name].methods for name in measures)
    assert plain["apparent"] == pytest.approx(paid(fb.fit(X, Y, LINEAR, costs=COSTS).predict(X)).mean())
    assert constrained["out_of_bag"] == pytest.approx(plain["out_of_bag"], rel=0.05)


def test_many_classes_and_pairs():
    y = np.where(X["age"] > 1, "late", Y)
    costs = {"bad": "amount", ("bad", "late"): 0.5, ("good", "bad"): "income"}
    model = fb.fit(X, y, LINEAR, costs=costs)
    bad, good, late = model.predict_proba(X).T
    risks = [good * X["income"] + late, bad * X["amount"] + late, bad * 0.5 + good]
    assert model.predict(X).tolist() == model.classes[np.argmin(risks, axis=0)].tolist()


def test_chance_and_the_best_threshold_by_brute_force():
    rng = np.random.default_rng(0)
    y, p, costs = rng.integers(2, size=30), rng.random(30), rng.random((30, 2, 2))
    predictions, cost = Predictions(y, np.c_[1 - p, p][None], row_costs=costs), get_measure("cost")
    decided = predictions.decisions[0]
    assert cost.chance(predictions)[0] == pytest.approx(np.mean([costs[range(30), k, decided] for k in y]))
    least = min(costs[range(30), y, (p > cut).astype(int)].mean() for cut in [0, *p])
    assert cost(predictions.with_shifts(best_shifts(cost, predictions)))[0] == pytest.approx(least)


@pytest.mark.parametrize(
    ("amount", "message"), [(-3, r"negative \(-3\) in row 7"), (np.nan, "missing in row 7")]
)
def test_a_bad_amount_is_named_in_training_and_in_use(tuned, amount, message):
    rows = X.assign(amount=X["amount"].mask(X.index == 7, amount))
    for use in (lambda: fb.tune(rows, Y, costs=COSTS), lambda: tuned.model.predict(rows)):
        with pytest.raises(ValueError, match=f"'amount' holds costs, but is {message}"):
            use()
    assert np.isfinite(tuned.model.predict_proba(rows)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"bad": "amonut"}}, "'amonut', which is not a column"),
        ({"costs": {"bad": "region"}}, "'region' holds categories"),
        ({"costs": COSTS, "learner": fb.Learner(objective="cost")}, "costs names a column"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        fb.fit(X, Y, **options)
