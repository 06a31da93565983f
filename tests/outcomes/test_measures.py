"""The measures of counts and censored times, against brute force, peers and published figures."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import d2_tweedie_score, mean_tweedie_deviance

import fastboot as fb
from fastboot.measures import score
from tests.outcomes.cases import log_effect, table, tuned
from tests.real_tables import table_path

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


@pytest.mark.parametrize(("kind", "power"), [("count", 1), ("amount", 2), ("zeros", 1.5)])
def test_measures_of_rates(kind, power):
    X, y, _ = table(kind, 300, seed=1)
    model, weights = tuned(kind).model, np.random.default_rng(0).uniform(0.5, 2, 300)
    checked, expected = fb.validate(model, X, y, sample_weight=weights), model.predict(X)
    years = np.asarray(X.get("years", np.ones(300)))
    order = np.argsort(expected / years)
    shares, totals = (np.r_[0, np.cumsum((weights * each)[order])] / (weights @ each) for each in (years, y))
    wanted = {
        "deviance": mean_tweedie_deviance(y, expected, sample_weight=weights, power=power),
        "deviance_explained": d2_tweedie_score(
            y / years, expected / years, sample_weight=weights * years ** (2 - power), power=power
        ),
        "gini": 1 - 2 * np.trapezoid(totals, shares),
        "observed_over_expected": (weights @ y) / (weights @ expected),
        "mse": np.average((y - expected) ** 2, weights=weights),
    }
    given = fb.validate(expected, X, y, sample_weight=weights, task=model.task, exposure=years)
    for name, value in wanted.items():
        assert checked[name].estimate == pytest.approx(value)
        assert given[name].estimate == pytest.approx(value)
        assert checked[name].interval[0] < value < checked[name].interval[1]
    assert score(f"deviance({power})", y, expected, sample_weight=weights) == pytest.approx(
        wanted["deviance"]
    )


def test_the_chance_level_of_deviance_pairs_every_total_with_every_rate():
    X, y, options = table("zeros", 80)
    result = fb.assess(
        X, y, fb.Learner(fb.Network(())), "deviance", resampling=fb.resampling.KFold(2), **options
    )
    rates = fb.fit(X, y, fb.Learner(fb.Network(())), **options).predict(X, exposure=1)
    pairs = [mean_tweedie_deviance(y, rate * X["years"], power=1.5) for rate in rates]
    assert result["deviance"].chance == pytest.approx(np.mean(pairs), rel=1e-3)


def test_zeros_among_new_amounts_are_judged_by_tweedie_deviance():
    X, y, _ = table("amount", 200, seed=1)
    model, y[0] = tuned("amount").model, 0
    checked = fb.validate(model, X, y)
    assert checked["deviance"].estimate == pytest.approx(
        mean_tweedie_deviance(y, model.predict(X), power=1.5)
    )
    assert checked.expected is None


def uncensored_before(times, events, weights, at):
    """Kaplan-Meier's chance, with events before any censoring at the same time."""
    chance = 1
    for time in np.unique(times[(events == 0) & (times < at)]):
        ending = weights[(times == time) & (events == 0)].sum()
        chance *= 1 - ending / (ending + weights[times > time].sum())
    return chance


def brute_force(times, events, weights, risks, horizon):
    own = np.array([uncensored_before(times, events, weights, min(time, horizon)) for time in times])
    is_case = (events == 1) & (times <= horizon)
    known = weights * ((events > 0) | (times >= horizon)) / own
    order = (np.sign(risks[:, None] - risks) + 1) / 2
    is_later = (times > times[:, None]) | ((times == times[:, None]) & (events != 1))
    harrell = (weights * is_case)[:, None] * weights * (is_later | (events > 1))
    uno = harrell / own[:, None] / np.where(is_later, own[:, None], own)
    pairs = (known * is_case)[:, None] * (known * ~is_case)
    return {
        "c_index": np.average(order, weights=harrell),
        "uno_c": np.average(order, weights=uno),
        "auc": np.average(order, weights=pairs),
        "brier": known @ (is_case - risks) ** 2 / weights.sum(),
        "observed_over_expected": (known @ is_case) / (weights @ risks),
        "net_benefit(0.3)": known @ ((risks >= 0.3) * np.where(is_case, 1, -3 / 7)) / weights.sum(),
    }


@pytest.mark.parametrize("kind", ["survival", "competing"])
@pytest.mark.parametrize("decimals", [1, 8])
def test_measures_of_censored_times_against_brute_force(kind, decimals):
    X, y, _ = table(kind, 250)
    times, weights = y.time.round(decimals), np.random.default_rng(0).choice([0, 0.5, 1, 3], 250)
    risks = (1 / (1 + np.exp(0.5 - log_effect(X)))).round(decimals)
    for name, value in brute_force(times, y.event, weights, risks, 1.5).items():
        assert score(
            name, fb.Surv(times, y.event), risks, horizon=1.5, sample_weight=weights
        ) == pytest.approx(value)


@pytest.mark.parametrize("kind", ["survival", "competing"])
def test_the_integrated_brier_score_is_the_mean_of_those_at_each_time(kind):
    (X, y, _), model = table(kind, 120, seed=1), tuned(kind).model
    grid = np.linspace(0, 1.5, 41)
    briers = [
        brute_force(y.time, y.event, np.ones(120), model.predict_risk(X, t), t)["brier"] if t > 0.3 else None
        for t in grid
    ]
    for step, time in enumerate(grid[grid <= 0.3]):
        own = [uncensored_before(y.time, y.event, np.ones(120), min(end, time)) for end in y.time]
        errors = ((y.event == 1) & (y.time <= time)) - model.predict_risk(X, time)
        briers[step] = np.mean(errors**2 * ((y.event > 0) | (y.time >= time)) / own)
    assert fb.validate(model, X, y)["integrated_brier"].estimate == pytest.approx(
        np.trapezoid(briers, grid) / 1.5
    )


def test_against_scikit_survival():
    metrics, util = (pytest.importorskip(f"sksurv.{name}") for name in ("metrics", "util"))
    (X, y, _), model = table("survival", 400, seed=1), tuned("survival").model
    theirs, risks = util.Surv.from_arrays(y.event == 1, y.time), model.predict_risk(X)
    grid = np.linspace(y.time.min(), 1.5, 200)
    checked = fb.validate(model, X, theirs)
    wanted = {
        "c_index": metrics.concordance_index_censored((y.event == 1) & (y.time <= 1.5), y.time, risks)[0],
        "uno_c": metrics.concordance_index_ipcw(theirs, theirs, risks, tau=1.5)[0],
        "auc": metrics.cumulative_dynamic_auc(theirs, theirs, risks, [1.5])[1],
        "brier": metrics.brier_score(theirs, theirs, 1 - risks, [1.5])[1][0],
    }
    assert {name: checked[name].estimate for name in wanted} == pytest.approx(wanted)
    integrated = metrics.integrated_brier_score(theirs, theirs, model.predict_survival(X, grid), grid)
    assert checked["integrated_brier"].estimate == pytest.approx(integrated, abs=2e-3)


def test_the_rotterdam_model_scores_as_published():
    """McLernon et al. (2023) give these coefficients. The baseline is Breslow's."""
    rotterdam, gbsg = (pd.read_csv(table_path(f"survival/{name}.csv.gz")) for name in ("rotterdam", "gbsg"))

    def hazard_ratios(rows):
        effects = [
            rotterdam.groupby(name)["event"].mean().rank().astype(int) - 1
            for name in ("size", "nodes", "grade")
        ]
        steps = [0, 0.38342, 0.66355], [0, 0.35998, 1.06278], [0, 0.37477]
        return np.exp(
            sum(
                np.take(step, rows[rank.index.name].map(rank))
                for step, rank in zip(steps, effects, strict=True)
            )
        )

    ratios, times = hazard_ratios(rotterdam), rotterdam["time"].to_numpy()
    baseline = sum(
        1 / ratios[times >= time].sum() for time in times[(rotterdam["event"] == 1) & (times <= 5)]
    )
    checked = fb.validate(
        1 - np.exp(-baseline * hazard_ratios(gbsg)), gbsg, fb.Surv(gbsg.time, gbsg.event), horizon=5
    )
    published = {"c_index": 0.6517, "uno_c": 0.6388, "auc": 0.6877, "brier": 0.2242}
    published |= {"observed_over_expected": 1.0446, "calibration_slope": 1.0703}
    assert {name: checked[name].estimate for name in published} == pytest.approx(published, abs=6e-4)


def test_the_calibration_slope_is_coxs_coefficient():
    X, y, _ = table("survival", 300)
    predictor, order = 1.6 * log_effect(X) - 1, np.argsort(-y.time)
    z, is_case = predictor[order], ((y.event == 1) & (y.time <= 1.5))[order]
    wanted = minimize(lambda b: -(z * b - np.logaddexp.accumulate(z * b))[is_case].sum(), [0.0]).x[0]
    assert score("calibration_slope", y, -np.expm1(-np.exp(predictor)), horizon=1.5) == pytest.approx(
        wanted, abs=1e-4
    )


def test_censoring_that_goes_with_the_risk_biases_no_score():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    times, dropouts = rng.exponential(np.exp(-X[:, 0])), rng.exponential(1.2 * np.exp(-0.8 * X[:, 0]))
    risks, y = -np.expm1(-0.7 * np.exp(X[:, 0])), fb.Surv(np.minimum(times, dropouts), times < dropouts)
    checked = fb.validate(risks, X, y, horizon=0.7)
    assert score("observed_over_expected", y, risks, horizon=0.7) < 0.93, "Kaplan-Meier's estimate is far off"
    assert "strata" in checked.verdict
    for name in ("observed_over_expected", "brier", "auc", "uno_c"):
        uncensored = score(name, fb.Surv(times, np.ones(len(X))), risks, horizon=0.7)
        assert checked[name].estimate == pytest.approx(uncensored, rel=0.02)
