import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import log_softmax, logit
from sklearn.metrics import f1_score, root_mean_squared_log_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import fastboot as fb
from fastboot.exceptions import EstimateWarning, InputError
from tests.life.cases import LINEAR, SETTINGS, blend, columns, linear, moved, population


def risk(model, X):
    return model.predict_proba(X)[:, list(model.classes).index(model.positive)]


def outputs(model, X):
    return model.predict_proba(X) if len(model.classes) else model.predict(X)


def regression(kind, model, X, y, slope=True, **options):
    """statsmodels' regression of the outcome on the model's linear predictor."""
    families, offset = sm.families, np.zeros(len(X))
    if kind == "two":
        z, y, family = logit(risk(model, X)), y == "bad", families.Binomial()
    elif kind == "quantity":
        z, family = model.predict(X), families.Gaussian()
    elif kind == "count":
        z, family, offset = np.log(model.predict(X, exposure=1)), families.Poisson(), np.log(X["years"])
    else:
        z, family = np.log(model.predict(X)), families.Gamma(families.links.Log())
    design = sm.add_constant(z) if slope else np.ones((len(X), 1))
    return sm.GLM(
        np.asarray(y, float), design, family, offset=np.asarray(offset + z * (not slope)), **options
    ).fit()


@pytest.mark.parametrize("slope", [True, False])
@pytest.mark.parametrize("kind", ["two", "quantity", "count"])
def test_the_line_is_that_of_statsmodels(kind, slope):
    X, y = moved(kind)
    [record] = linear(kind).recalibrate(X, y, slope=slope).recalibrations
    expected = regression(kind, linear(kind), X, y, slope)
    # The fit stops within 0.0001 standard errors, and the networks compute in float32.
    assert record.intercept == pytest.approx(expected.params[0], abs=1e-4)
    assert record.slope == (pytest.approx(expected.params[1], abs=1e-4) if slope else 1)
    assert record.mean_after == pytest.approx(record.observed, rel=1e-5)
    if slope:
        # Counts and quantities get robust errors, which estimate the same thing here.
        assert record.slope_interval == pytest.approx(
            expected.conf_int()[1], abs=1e-3 if kind == "two" else 0.01
        )


def test_amounts_get_the_gamma_slope_and_add_up():
    X, y = moved("amount")
    new = linear("amount").recalibrate(X, y)
    assert new.recalibrations[0].slope == pytest.approx(
        regression("amount", linear("amount"), X, y).params[1], abs=1e-4
    )
    assert new.predict(X).sum() == pytest.approx(y.sum(), rel=1e-5)


def test_the_slopes_interval_holds_where_the_variance_is_not_poissons():
    X, model = moved("count", 4000)[0], linear("count")
    rng = np.random.default_rng(0)
    y = rng.poisson(model.predict(X) * rng.gamma(0.5, 2, len(X)))
    expected = regression("count", model, X, y)
    robust = expected.model.fit(cov_type="HC0")
    assert robust.bse[1] > 1.1 * expected.model.fit(scale="X2").bse[1]
    assert model.recalibrate(X, y).recalibrations[0].slope_interval == pytest.approx(
        robust.conf_int()[1], abs=1e-3
    )


def test_many_classes_against_brute_force():
    X, y = moved("many")
    logs, own = np.log(linear("many").predict_proba(X)), y[:, None] == linear("many").classes

    def logs_of(parameters):
        return log_softmax(parameters[0] * logs + np.append(0, parameters[1:]), axis=1)

    best = minimize(lambda parameters: -logs_of(parameters)[own].sum(), [1, 0, 0])
    assert linear("many").recalibrate(X, y).predict_proba(X) == pytest.approx(
        np.exp(logs_of(best.x)), abs=1e-4
    )


def test_hazards_get_the_slope_of_cox_and_the_risk_of_kaplan_and_meier():
    (X, y), model = moved("survival"), linear("survival")
    time, event = y["time"], y["event"].astype(bool)
    z = np.log(-np.log1p(-model.predict_risk(X)))
    cox = sm.PHReg(np.minimum(time, 1), z[:, None], event & (time <= 1)).fit()
    new, curve = model.recalibrate(X, y), sm.SurvfuncRight(time, event)
    # It stops once Cox's slope is within 0.5% of 1.
    assert new.recalibrations[0].slope == pytest.approx(cox.params[0], rel=0.005)
    observed = curve.surv_prob[curve.surv_times.searchsorted(1, "right") - 1]
    for each in (new, model.recalibrate(X, y, slope=False)):
        assert 1 - each.predict_risk(X).mean() == pytest.approx(observed, abs=1e-3)


def test_a_baseline_hazard_of_another_shape_is_followed():
    X, y = population("survival", 4000, 2)
    y, times = fb.Surv(y["time"] ** 1.4, y["event"]), [0.2, 3]
    curve = sm.SurvfuncRight(y["time"], y["event"])
    observed = curve.surv_prob[curve.surv_times.searchsorted(times, "right") - 1]
    errors = [
        np.abs(
            linear("survival").recalibrate(X, y, slope=slope).predict_survival(X, times).mean(axis=0)
            - observed
        )
        for slope in (False, True)
    ]
    assert (errors[1] < errors[0] / 2).all()


def test_competing_events_that_the_rows_lack_keep_their_level():
    X, y = population("survival", 1000, 0)
    model = fb.fit(X, fb.Surv(y["time"], y["event"] * (1 + (np.arange(1000) % 3 == 0))), LINEAR, horizon=1)
    X, y = moved("survival")
    with pytest.warns(fb.exceptions.FastbootWarning) as caught:
        new = model.recalibrate(X, y, slope=False)
    assert any("competing event has under 5" in str(each.message) for each in caught)
    assert new.predict_risk(X, cause=2).mean() > model.predict_risk(X, cause=2).mean() / 2


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_blend_is_calibrated_and_saved_and_the_old_one_is_unchanged(kind, tmp_path):
    (X, y), model = moved(kind), blend(kind)
    before = outputs(model, X)
    new = model.recalibrate(X, y)
    assert (outputs(model, X) == before).all()
    assert model.recalibrations == ()
    [record] = new.recalibrations
    assert record.mean_after == pytest.approx(record.observed, rel=1e-3)
    assert record.loss_after < record.loss_before
    if kind == "survival":
        z = np.log(-np.log1p(-new.predict_risk(X)))
        cox = sm.PHReg(np.minimum(y["time"], 1), z[:, None], y["event"] & (y["time"] <= 1)).fit()
        assert cox.params[0] == pytest.approx(1, abs=0.005)
    elif kind != "many":
        again = regression(kind, new, X, y)
        assert again.params[1] == pytest.approx(1, abs=again.bse[1] / 20)
    new.save(tmp_path / "m.npz")
    loaded = fb.load(tmp_path / "m.npz")
    assert (outputs(loaded, X) == outputs(new, X)).all()
    assert (loaded.recalibrations, repr(loaded)) == (new.recalibrations, repr(new))
    assert f"slope {record.slope:.3f}" in repr(new)
    assert (outputs(new, X.iloc[0].to_dict()) == outputs(new, X[:1])).all()


def test_contributions_and_the_scorecard_move_with_the_line():
    (X, y), model = moved("two"), linear("two")
    new = model.recalibrate(X, y)
    [record] = new.recalibrations
    assert new.baseline == pytest.approx(record.intercept + record.slope * model.baseline, abs=1e-4)
    assert new.contributions(X[:9]) == pytest.approx(record.slope * model.contributions(X[:9]), abs=1e-4)
    assert fb.deployment.scorecard(new).to_dict() != fb.deployment.scorecard(model).to_dict()


def test_two_recalibrations_end_where_the_second_alone_does():
    first, second = moved("two"), population("two", 1500, 2, level=-1, slope=1.3)
    twice, once = linear("two").recalibrate(*first).recalibrate(*second), linear("two").recalibrate(*second)
    assert risk(twice, first[0]) == pytest.approx(risk(once, first[0]), abs=1e-4)
    assert len(twice.recalibrations) == 2
    with pytest.warns(EstimateWarning, match="recalibrated on all these rows"):
        fb.validate(twice, *first, "auc")


def test_weights_and_a_prevalence_are_weighted_likelihood():
    (X, y), model = moved("two"), linear("two")
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    new = model.recalibrate(X.assign(w=weights), y, sample_weight="w")
    expected = regression("two", model, X, y, freq_weights=weights).params
    assert [new.recalibrations[0].intercept, new.recalibrations[0].slope] == pytest.approx(expected, abs=1e-4)
    rare = model.recalibrate(X, y, prevalence={"bad": 0.03})
    assert 0.03 * risk(rare, X[y == "bad"]).mean() + 0.97 * risk(rare, X[y != "bad"]).mean() == pytest.approx(
        0.03, 1e-4
    )
    with pytest.warns(EstimateWarning, match="stated prevalence"):
        assert risk(rare.recalibrate(X, y), X).mean() == pytest.approx(np.mean(y == "bad"), 1e-4)


def test_a_class_mix_and_a_stated_prevalence_give_way_to_the_new_rows():
    settings = {"proportions": {"bad": 0.7}, "prevalence": {"bad": 0.02}, "hidden": (), "decay": 1.0}
    model, (X, y) = fb.tune(*population("two", 400, 0), **settings).model, moved("two")
    with pytest.warns(EstimateWarning, match="stated prevalence"):
        assert regression("two", model.recalibrate(X, y), X, y).params == pytest.approx([0, 1], abs=2e-3)


def saved(model, folder):
    model.save(folder / "m.npz")
    return fb.load(folder / "m.npz")


def test_thresholds_stay_or_are_tuned_again_also_after_saving(tmp_path):
    rows, (X, y) = population("two", 1000, 0), population("two", 3000, 1, level=-1.5)
    with_costs = fb.fit(*rows, LINEAR, costs={"bad": 4})
    given, tuned = (
        fb.fit(*rows, fb.Learner(LINEAR.network, decision=each))
        for each in (0.3, fb.measures.get_measure("f1"))
    )
    for model, threshold in [(with_costs, 0.2), (given, 0.3)]:
        assert saved(model, tmp_path).recalibrate(X, y).threshold == pytest.approx(threshold)
    new = saved(tuned, tmp_path).recalibrate(X, y)
    assert new.threshold == tuned.recalibrate(X, y).threshold
    scores, is_bad = risk(new, X), y == "bad"
    best = max(f1_score(is_bad, scores > cut) for cut in np.quantile(scores, np.linspace(0.5, 0.99, 25)))
    # The threshold is smoothed, and so need not reach the very peak.
    assert f1_score(is_bad, new.predict(X) == "bad") > best - 0.01


def test_intervals_cover_the_new_population():
    new, (X, y) = blend("quantity").recalibrate(*moved("quantity")), moved("quantity", 4000, 2)
    low, high = new.predict_interval(X).T
    # Three standard errors, of 1,500 rows that set the interval and 4,000 that test it.
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.028)


def test_bounds_and_limits_give_way_to_the_new_targets(tmp_path):
    X, y = moved("quantity")
    new = saved(linear("quantity").recalibrate(X, y - 12), tmp_path)
    assert new.predict(X).mean() == pytest.approx(y.mean() - 12, abs=1e-4)
    X, y = moved("amount")
    y = 1e4 * y * (np.arange(len(y)) % 4 > 0)
    assert saved(linear("amount").recalibrate(X, y), tmp_path).predict(X).sum() == pytest.approx(
        y.sum(), rel=1e-5
    )


def test_estimators_are_recalibrated_again_and_again():
    rows, (X, y) = population("two", 600, 0), moved("two", 600)
    neighbours = fb.fit(*rows, KNeighborsClassifier(9))
    assert neighbours.predict_proba(X).min() < 1e-290
    new = neighbours.recalibrate(*population("two", 600, 3, level=-0.3)).recalibrate(X, y)
    assert regression("two", new, X, y).params == pytest.approx([0, 1], abs=2e-3)
    ranking = fb.fit(*rows, LinearSVC())
    new = ranking.recalibrate(X, y)
    assert regression("two", new, X, y).params == pytest.approx([0, 1], abs=2e-3)
    with pytest.raises(InputError, match="slope=False needs probabilities"):
        ranking.recalibrate(X, y, slope=False)


def test_validate_knows_the_rows_of_a_recalibration(tmp_path):
    X, y = moved("two", 3000)
    new = saved(blend("two").recalibrate(X[:1000], y[:1000]), tmp_path)
    with pytest.warns(EstimateWarning, match="right by construction"):
        assert "cannot tell whether it is calibrated" in fb.validate(new, X[:1000], y[:1000], "auc").verdict
    with pytest.warns(EstimateWarning, match="surely never saw"):
        assert fb.validate(new, X, y, "auc").n_scored < 2000
    checked = fb.validate(new, X[1000:], y[1000:], "auc")
    assert (checked.n_scored, checked.expected, checked.warnings) == (2000, None, ())
    assert "since recalibration" in checked.verdict


def test_rows_of_training_are_refused():
    X, y = population("two", 300, 0)
    with pytest.raises(InputError, match=r"trained on all these rows.*too extreme"):
        fb.fit(X, y, KNeighborsClassifier(2)).recalibrate(X, y)


def test_renewed_policies_are_told_how_to_count():
    (X, _), model = population("count", 400, 0), blend("count")
    y = np.random.default_rng(5).poisson(1.3 * model.predict(X))
    with pytest.raises(InputError, match="the same cases with later outcomes, give copies='apart'"):
        model.recalibrate(X, y, slope=False)
    [record] = model.recalibrate(X, y, slope=False, copies="apart").recalibrations
    assert record.factor == pytest.approx(y.sum() / model.predict(X).sum(), rel=1e-5)


def test_too_few_events_separation_and_a_negative_slope():
    (X, y), model = moved("two", 400), linear("two")
    scores = risk(model, X)
    with pytest.raises(InputError, match="4 rows of the class 'bad', where at least 5"):
        model.recalibrate(X, np.where(np.arange(400) < 4, "bad", "good"))
    with pytest.raises(InputError, match="0 rows of the class 'good'"):
        model.recalibrate(X, np.full(400, "bad"))
    for backwards in (
        np.where(y == "bad", "good", "bad"),
        np.where(scores < np.median(scores), "bad", "good"),
    ):
        with pytest.raises(InputError, match="slope is not positive"):
            model.recalibrate(X, backwards)
    for is_bad in (scores > np.median(scores), np.arange(400) < 7):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EstimateWarning)
            [record] = model.recalibrate(X, np.where(is_bad, "bad", "good")).recalibrations
        assert (record.slope, record.slope_interval) == (1, None)
        assert record.warnings[0].startswith("only the level was moved")
        assert record.mean_after == pytest.approx(is_bad.mean(), rel=1e-4)


def test_a_model_with_serious_warnings_is_saved_with_them(tmp_path):
    X, y = moved("quantity", 7)
    with pytest.warns(EstimateWarning):
        new = linear("quantity").recalibrate(X, y)
    assert saved(new, tmp_path).recalibrations[0].warnings[0].startswith("only the level")


def test_a_class_that_the_rows_lack_keeps_its_odds_against_the_commonest():
    (X, y), model = moved("many"), linear("many")
    with pytest.warns(EstimateWarning, match="under 5 rows of 'c'"):
        new = model.recalibrate(X[y != "c"], y[y != "c"], slope=False)
    before, after = (each.predict_proba(X) for each in (model, new))
    assert after[:, 2] / after[:, 0] == pytest.approx(before[:, 2] / before[:, 0], rel=1e-4)


def test_a_quantity_in_a_far_smaller_unit():
    X, y = moved("quantity")
    whole, small = (linear("quantity").recalibrate(X, unit * y).predict(X) for unit in (1, 1e-6))
    assert small == pytest.approx(1e-6 * whole, rel=1e-4)


def skewed(n_rows, seed, factor=1.0):
    """The median is under two thirds of the mean."""
    X, rng = columns(n_rows, seed), np.random.default_rng([seed, 1])
    return X, factor * (X["age"] - 10).clip(1).to_numpy() * rng.lognormal(size=n_rows)


@pytest.mark.parametrize("by_tune", [False, True])
def test_a_model_of_the_median_gets_the_line_of_quantile_regression(by_tune, tmp_path):
    rows, (X, y) = skewed(600, 0), skewed(1500, 1, 1.4)
    if by_tune:
        model = fb.tune(*rows, measure="mae", task="regression", models="linear").model
    else:
        model = fb.fit(*rows, fb.Learner(LINEAR.network, objective="mae"), task="regression")
    model = saved(model, tmp_path)
    old = model.predict(X)
    best = sm.QuantReg(y, sm.add_constant(old)).fit(0.5).predict()
    [record] = model.recalibrate(X, y).recalibrations
    assert (record.measure, record.warnings) == ("mae", ())
    assert record.loss_after == pytest.approx(np.abs(y - best.clip(0)).mean(), rel=1e-4)
    assert f"{record.slope:.3f} x the old one" in record.verdict
    [record] = model.recalibrate(X, y, slope=False).recalibrations
    assert (record.intercept, record.slope) == (pytest.approx(np.sort(y - old)[749]), 1)
    with pytest.raises(InputError, match="slope is not positive"):
        model.recalibrate(X, y / (1 + old) ** 2)
    with pytest.warns(EstimateWarning, match="cannot tell the slope"):
        assert model.recalibrate(X, np.full(len(y), 7.0)).recalibrations[0].slope == 1


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")
@pytest.mark.parametrize("task", ["regression", "amount"])
@pytest.mark.parametrize("factor", [0.5, 30])
def test_a_model_for_relative_errors_keeps_its_aim(task, factor):
    model = fb.tune(*skewed(600, 0), measure="rmsle", task=task, models="linear").model
    X, y = skewed(1500, 1, factor)
    old, level, line = model.predict(X), model.recalibrate(X, y, slope=False), model.recalibrate(X, y)
    least = min(root_mean_squared_log_error(y, each * old) for each in factor * np.linspace(0.7, 1.4, 200))
    assert root_mean_squared_log_error(y, level.predict(X)) == pytest.approx(least, rel=1e-4)
    assert level.predict(X) == pytest.approx(level.recalibrations[0].factor * old, rel=1e-4)
    # An amount's slope is that of the gamma deviance, which estimates the same thing less well.
    assert root_mean_squared_log_error(y, line.predict(X)) < least * (1.01 if task == "amount" else 1)


@pytest.mark.parametrize("kind", ["count", "amount"])
def test_rebasing_multiplies_every_rate_by_observed_over_expected(kind):
    (X, y), model = moved(kind), blend(kind)
    new, factor = model.recalibrate(X, y, slope=False), y.sum() / model.predict(X).sum()
    assert new.predict(X) == pytest.approx(factor * model.predict(X), rel=1e-4)
    assert new.recalibrations[0].factor == pytest.approx(factor, rel=1e-5)
    assert f"multiplied by {factor:.3f} ({factor - 1:+.1%})" in new.recalibrations[0].verdict
    groups = np.arange(len(y)) // 5
    by_group = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    poisson = sm.GLM(y, np.ones(len(y)), sm.families.Poisson(), offset=np.log(model.predict(X)))
    for given, options in ((None, {"cov_type": "HC0"}), (groups, by_group)):
        [record] = model.recalibrate(X, y, slope=False, groups=given).recalibrations
        assert record.factor_interval == pytest.approx(np.exp(poisson.fit(**options).conf_int()[0]), rel=1e-4)
