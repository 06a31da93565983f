"""`internal_external`: its pooling against metafor and statsmodels, and each site against `tune` and `validate`."""

import json
import pickle
import warnings
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import fastboot as fb
from fastboot._codes import stop_flag
from fastboot._inference import random_effects
from fastboot._parallel import Span
from fastboot.cli import main
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.experiments import _internal_external, _site_job, internal_external
from fastboot.plots import file_axes, forest_plot

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
QUICK = {"models": "linear", "effort": "quick"}
# Colditz et al. (1994): cases and others among the vaccinated, and among the controls, in 13 trials of BCG.
BCG = np.array([
    [4, 119, 11, 128], [6, 300, 29, 274], [3, 228, 11, 209], [62, 13536, 248, 12619], [33, 5036, 47, 5761],
    [180, 1361, 372, 1079], [8, 2537, 10, 619], [505, 87886, 499, 87892], [29, 7470, 45, 7232],
    [17, 1699, 65, 1600], [186, 50448, 141, 27197], [5, 2493, 3, 2338], [27, 16886, 29, 17825],
])  # fmt: skip


def cohort(sizes=(150, 120, 130, 100), shifts=0.0, seed=0):
    rng, n = np.random.default_rng(seed), sum(sizes)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    X["hospital"] = np.repeat(["Leeds", "York", "Hull", "Bath", "Ely", "Wells"][: len(sizes)], sizes)
    risks = expit(X["a"] - X["b"] / 2 - 0.5 + np.repeat(np.broadcast_to(shifts, len(sizes)), sizes))
    return X, pd.Series(np.where(rng.random(n) < risks, "died", "lived"), name="outcome")


@pytest.fixture(scope="module")
def sites():
    return internal_external(*cohort(), sites="hospital", measure="auc", **QUICK)


def figures(result):
    return result.to_frame().drop(columns="site").to_json()


def test_pooling_against_metafor_and_statsmodels():
    a, b, c, d = BCG.T
    estimates, variances = np.log(a / (a + b) / (c / (c + d))), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)
    found = random_effects(estimates, variances)
    # What metafor's rma(yi, vi) prints, to its four decimals.
    assert (found.mean, found.tau**2, found.i_squared) == pytest.approx((-0.7145, 0.3132, 0.9222), abs=6e-5)
    # Given tau, Hartung and Knapp's interval is that of weighted least squares.
    sm = pytest.importorskip("statsmodels.api")
    fit = sm.WLS(estimates, np.ones(13), 1 / (variances + found.tau**2)).fit()
    assert found.interval == pytest.approx(fit.conf_int()[0])
    # Higgins's interval, with t = 2.201 on 11 degrees of freedom. Allowing for an unknown tau adds little here.
    reach = 2.201 * np.hypot(found.tau, fit.bse[0])
    assert 1 - 1e-4 < np.ptp(found.prediction_interval) / (2 * reach) < 1.1


def test_sites_that_agree_by_chance_give_no_narrower_interval():
    found = random_effects(np.zeros(10), np.ones(10))
    assert (found.tau, found.i_squared) == (0, 0)
    assert found.interval[1] == pytest.approx(2.262 / np.sqrt(10), rel=1e-3)
    assert found.prediction_interval[1] > 2.306 / np.sqrt(10)


def test_a_site_is_judged_as_tune_and_validate_would_judge_it(sites):
    X, y = cohort()
    at, X = X.pop("hospital") == "Leeds", X
    by_hand = fb.validate(
        fb.tune(X[~at], y[~at], measure="auc", positive="died", **QUICK).model, X[at], y[at]
    )
    for name in ("auc", "calibration_slope", "observed_over_expected"):
        assert sites.by_site["Leeds"][name] == by_hand[name]
    assert sites.by_site["Leeds"]._model.columns == by_hand._model.columns


def test_the_pooled_auc_is_near_the_textbooks_on_the_logit_scale(sites):
    ends = logit([(site["auc"].estimate, *site["auc"].interval) for site in sites.by_site.values()])
    plain = random_effects(ends[:, 0], ((ends[:, 2] - ends[:, 1]) / 3.92) ** 2)
    pooled = sites.pooled["AUC"]
    # The smoothing of small sites' variances moves it by a small part of its standard error of 0.02.
    assert (pooled.estimate, *pooled.interval) == pytest.approx(
        expit([plain.mean, *plain.interval]), abs=0.01
    )
    assert (pooled.scale, sites.pooled["observed_over_expected"].scale) == ("logit", "log")
    assert sites.pooled["gini"].estimate == pytest.approx(2 * pooled.estimate - 1)
    assert pooled.prediction_interval[0] < pooled.interval[0]


def test_sites_at_other_levels_spread_the_calibration_and_not_the_ranking():
    result = internal_external(*cohort((300,) * 5, (-2, -1, 0, 1, 2)), sites="hospital", **QUICK)
    assert result.pooled["observed_over_expected"].i_squared > 0.9
    aucs = [site["auc"].estimate for site in result.by_site.values()]
    assert min(aucs) < result.pooled["auc"].estimate < max(aucs)
    assert "recalibrated" in result.verdict


def test_screening_is_repeated_without_each_site():
    X, y = cohort()
    # It gives the outcome away everywhere but in Leeds, so only Leeds's model can know that.
    X["code"] = np.where(X["hospital"] == "Leeds", np.resize([0, 1], len(y)), y == "died")
    result = internal_external(X, y, sites="hospital", **QUICK)
    assert ["code" in site._model.columns for site in result.by_site.values()] == [True, True, False, True]
    assert any("'code' was left out" in text and "'Leeds'" in text for text in result.warnings)


def test_awkward_sites():
    X, y = cohort((150, 120, 130, 30, 2, 8))
    y[X["hospital"] == "Bath"] = "lived"
    X["ward"] = np.where(X["hospital"] == "Hull", "own", np.resize(["p", "q"], len(y)))
    X.loc[:4, "hospital"], X.loc[5:9, "hospital"] = None, " leeds"
    with pytest.warns(EstimateWarning, match="site is missing in 5 rows"):
        result = internal_external(X, y, sites="hospital", positive="died", **QUICK)
    assert {site: each.n_rows for site, each in result.by_site.items()} == {
        "Bath": 30, "Hull": 130, "Leeds": 145, "Wells": 8, "York": 120,
    }  # fmt: skip
    # A site with no events has no c-statistic, but it is evidence on the level.
    assert "Bath" not in result.pooled["auc"].weights
    assert result.pooled["observed_over_expected"].weights["Bath"] > 0
    assert "values of 'ward' unlike any at the other sites" in str(result.warnings)
    assert "Ely" not in json.dumps(result.to_dict()) + str(result)
    assert forest_plot(result, file_axes(), measure="observed_over_expected").get_xscale() == "log"


def test_a_subject_at_two_sites_is_not_judged_by_a_model_of_its_own_rows(monkeypatch):
    X, y = cohort((80, 80, 80))
    X["patient"] = np.r_[0:80, 60:140, 140:220]
    seen, request = [], _site_job.Development.request
    monkeypatch.setattr(
        _site_job.Development, "request", lambda self, table: seen.append(table.X) or request(self, table)
    )
    result = internal_external(X, y, sites="hospital", groups="patient", n_threads=1, **QUICK)
    for site, trained in zip(result.by_site, seen[1:], strict=True):
        assert set(trained["patient"]) == set(X["patient"]) - set(X["patient"][X["hospital"] == site])
    assert "rows at several sites" in str(result.warnings)


def test_two_sites_keep_one_positive_class_and_predict_no_new_site():
    X, y = cohort((100, 300), (2, -1))
    result = internal_external(X, y.map({"died": "u", "lived": "v"}), sites=X["hospital"], **QUICK)
    assert [site.positive for site in result.by_site.values()] == ["u", "u"]
    assert "hospital" not in result.by_site["York"]._model.columns
    assert result.pooled["auc"].prediction_interval is None
    assert result.pooled["auc"].interval is not None


def test_one_horizon_serves_all_sites_and_one_that_ends_before_it_is_named():
    X, _ = cohort()
    times = np.random.default_rng(1).exponential(np.exp(-X["a"]))
    ends = np.where(X["hospital"] == "Bath", 0.05, 3)
    result = internal_external(X, fb.Surv(np.minimum(times, ends), times < ends), sites="hospital", **QUICK)
    assert {site.horizon for site in result.by_site.values()} == {result.horizon}
    assert "beyond follow-up" in result.not_judged["Bath"]
    assert result.pooled["c_index"].estimate > 0.65


def test_counts_with_exposure_in_an_array():
    X, _ = cohort((150,) * 3)
    rng, labels = np.random.default_rng(2), np.repeat([10, 2, 3], 150)
    years = rng.uniform(0.5, 2, len(X))
    y = rng.poisson(years * np.exp(X["a"] / 2) * np.where(labels == 10, 2, 1))
    result = internal_external(X[["a", "b"]].to_numpy(), list(y), sites=labels, exposure=years, **QUICK)
    assert list(result.by_site) == [2, 3, 10]
    assert result.by_site[10]["observed_over_expected"].interval[0] > 1.5


def test_a_site_with_no_claims_counts_towards_observed_over_expected():
    X, _ = cohort((150, 150, 150, 10))
    claims = np.random.default_rng(3).poisson(np.exp(X["a"] / 2 - 1)) * (X["hospital"] != "Bath")
    pooled = internal_external(X, claims, sites="hospital", task="count", **QUICK).pooled
    weights = pooled["observed_over_expected"].weights
    assert min(weights, key=weights.get) == "Bath"
    assert pooled["gini"].n_sites == 3


def test_sites_are_scored_at_the_prevalence_that_their_models_are_for():
    result = internal_external(*cohort(), sites="hospital", prevalence={"died": 0.05, "lived": 0.95}, **QUICK)
    assert result.pooled["observed_over_expected"]._side_of(1) == 0


def test_threads_executors_checkpoints_and_shuffled_series_give_the_same(sites, tmp_path, monkeypatch):
    X, y = cohort()
    settings = {"sites": "hospital", "measure": "auc", **QUICK}
    with ThreadPoolExecutor(2) as pool:
        first = internal_external(
            X, y.sample(frac=1, random_state=0), executor=pool, checkpoint=tmp_path, **settings
        )
    monkeypatch.setattr(_site_job, "develop", None)
    again = internal_external(X, y, checkpoint=tmp_path, **settings)
    assert figures(first) == figures(again) == figures(sites)
    with pytest.raises(InputError, match=r"data\.sites"):
        internal_external(
            X.assign(hospital=X["hospital"].to_numpy()[::-1]), y, checkpoint=tmp_path, **settings
        )


def test_the_job_pickles_and_its_inner_runs_heed_the_outer_flag(monkeypatch):
    jobs = []
    monkeypatch.setattr(_internal_external.Execution, "run", lambda self, job: jobs.append(job))
    with pytest.raises(TypeError):
        internal_external(*cohort(), sites="hospital", **QUICK)
    monkeypatch.undo()
    job, flag, develop = pickle.loads(pickle.dumps(jobs[0])), stop_flag(), _site_job.develop

    def interrupted(*arguments):
        flag[0] = 1
        return develop(*arguments)

    monkeypatch.setattr(_site_job, "develop", interrupted)
    with pytest.raises(CancelledError):
        job(Span(0, 0, 1, (0,)), flag)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sites": "clinic"}, "sites names 'clinic', which is not a column"),
        ({"sites": ["x", "y"]}, "a label for each of the 500 rows"),
        ({"sites": ["x"] * 500}, "only 'x' has"),
        ({"sites": range(500)}, "none has"),
        ({"sites": "hospital", "keep": ["hospital"]}, "both sites and keep"),
        ({"sites": "hospital", "groups": np.arange(500) % 5}, "every other row shares a group"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        internal_external(*cohort(), **arguments, **QUICK)


def test_the_command_gives_what_python_gives(sites, tmp_path, capsys):
    X, y = cohort()
    X.assign(outcome=y).to_csv(file := tmp_path / "cohort.csv", index=False)
    flags = "--target outcome --sites hospital --measure auc --models linear --effort quick --json --out"
    assert main(["internal-external", str(file), *flags.split(), str(tmp_path / "out")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["pooled"]["auc"]["interval"] == pytest.approx(sites.pooled["auc"].interval, abs=1e-4)
    assert printed["by_site"]["Leeds"]["n_rows"] == 150
    assert {"sites_forest_auc.png", "sites_scores.csv", "report.html"} <= {
        path.name for path in tmp_path.glob("out/*")
    }


def test_the_command_prints_a_warning_once(tmp_path, cli):
    X, y = cohort()
    X.assign(outcome=y)[::4].to_csv(file := tmp_path / "cohort.csv", index=False)
    flags = "--target outcome --sites hospital --hidden 0 --decay 1 --mix natural --quiet"
    with warnings.catch_warnings(action="default"):
        _, printed, error = cli("internal-external", file, *flags.split())
    assert "Pooled" in printed
    assert [text.count("sites there are under 10 rows") for text in (printed, error)] == [0, 1]
