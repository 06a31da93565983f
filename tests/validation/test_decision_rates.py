"""Rates of decision by subgroup, against statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.cli import main
from fastboot.exceptions import InputError
from fastboot.plots import file_axes, impact_ratios

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def applicants(**counts):
    """{subgroup: (approved, all)}, as a table with a risk of default that decides so."""
    approved = np.concatenate([np.arange(n) < k for k, n in counts.values()])
    sex = np.repeat([*counts], [n for _, n in counts.values()])
    X = pd.DataFrame({"sex": sex, "risk": np.where(approved, 0.2, 0.8)})
    return X, np.resize(["repaid", "repaid", "default"], len(X))


def rates_of(X, y, **arguments):
    return fb.validate("risk", X, y, "error", by="sex", copies="apart", **arguments).decision_rates["sex"]


@pytest.mark.parametrize("counts", [(60, 120), (0, 25), (1, 25), (25, 25)])
def test_against_statsmodels(counts):
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    rates = rates_of(*applicants(f=counts, m=(210, 300)))
    rate = rates["f"]
    assert (rates.favourable, rates.reference, rate.n_favourable, rate.n_rows) == ("repaid", "m", *counts)
    assert rate.ratio == pytest.approx(counts[0] / counts[1] / 0.7)
    assert rate.interval == pytest.approx(proportion.proportion_confint(*counts, method="wilson"), abs=1e-6)
    newcombe = proportion.confint_proportions_2indep(*counts, 210, 300, method="newcomb")
    assert rate.difference_interval == pytest.approx(newcombe, abs=1e-6)
    # By another method, the score test of each end should be just at its limit.
    for end in filter(None, rate.ratio_interval):
        test = proportion.score_test_proportions_2indep(*counts, 210, 300, end, "ratio", correction=False)
        assert abs(test.statistic) == pytest.approx(1.96, abs=0.1)


def test_a_reference_with_no_approvals():
    rates = rates_of(*applicants(f=(5, 20), m=(0, 40), x=(0, 10)))
    assert rates["f"].ratio == rates["f"].ratio_interval[1] == np.inf
    assert rates["f"].ratio_interval[0] > 1
    assert np.isnan(rates["x"].ratio)
    assert rates["x"].ratio_interval is None
    assert "infinity" in str(rates)


def test_groups_of_identical_decisions_count_once_and_the_unit_of_weights_not_at_all():
    X, y = applicants(f=(60, 120), m=(210, 300))
    once, rows = rates_of(X, y)["f"], np.repeat(np.arange(len(y)), 4)
    grouped = rates_of(X.iloc[rows], y[rows], groups=rows, sample_weight=np.full(len(rows), 250.0))["f"]
    # They differ only by Student's t for the normal quantile.
    assert grouped.ratio_interval == pytest.approx(once.ratio_interval, abs=0.003)


def test_weights_and_groups_that_span_subgroups_against_a_cluster_robust_regression():
    sm = pytest.importorskip("statsmodels.api")
    rng, n = np.random.default_rng(0), 6000
    groups, is_f, weights = rng.integers(400, size=n), rng.random(n) < 0.4, rng.uniform(0.2, 3, n)
    approved = rng.normal(size=400)[groups] + rng.normal(size=n) > 0.5 * is_f
    X = pd.DataFrame({"sex": np.where(is_f, "f", "m"), "risk": np.where(approved, 0.2, 0.8)})
    rate = rates_of(X, rng.integers(2, size=n), groups=groups, sample_weight=weights)["f"]
    fit = sm.WLS(1.0 * approved, sm.add_constant(1.0 * is_f), weights).fit(
        cov_type="cluster", cov_kwds={"groups": groups}
    )
    assert rate.difference == pytest.approx(fit.params[1])
    # Ours is never below the variance that the common correlation implies, so it may be a little wider.
    assert 0.98 < np.ptp(rate.difference_interval) / np.ptp(fit.conf_int()[1]) < 1.1


def test_which_decision_is_favourable():
    X, y = applicants(f=(60, 120), m=(210, 300))
    assert rates_of(X, y, costs={"repaid": 2}).favourable == "repaid"
    assert rates_of(X, 1 * (y == "default")).favourable == 0
    assert rates_of(X, pd.Series(1 * (y == "repaid"), name="approved")).favourable == 1
    assert rates_of(X, y, favourable="Default")["m"].estimate == pytest.approx(0.3)


def test_the_verdict_holds_each_rate_against_the_highest_too():
    X, y = applicants(f=(56, 100), m=(195, 300), x=(75, 100))
    assert "highest rate, that of 'x': 'f' at 0.75" in rates_of(X, y).verdict
    rates = rates_of(X, y, reference="x")
    assert "the rate of 'x': 'f' at 0.75 (" in rates.verdict
    repaid = (y == "repaid") & (X["sex"] == "f")
    assert rates.to_frame().loc["f", "true_positive_rate"] == pytest.approx((X["risk"][repaid] < 0.5).mean())


def test_censored_times_many_classes_and_quantities():
    X, y = applicants(f=(60, 120), m=(210, 300))
    times = fb.Surv(np.arange(1, len(y) + 1) % 50 + 1, y == "default")
    assert rates_of(X, times, horizon=30)["f"].estimate == 0.5
    grades, decided = np.resize(["a", "b", "c"], len(y)), np.where(X["risk"] < 0.5, "a", "c")
    assert fb.validate(decided, X, grades, by="sex").decision_rates == {}
    assert (
        fb.validate(decided, X, grades, by="sex", favourable="a").decision_rates["sex"]["f"].estimate == 0.5
    )
    assert fb.validate("risk", X, np.linspace(0, 1, len(y)), by="sex").decision_rates == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "sex", "reference": "z"}, "the subgroups of 'sex' are 'f', 'm'"),
        ({"by": "sex", "reference": {"age": 1}}, "names the column 'age'"),
        ({"by": ["sex", "risk"], "reference": "f"}, "several columns"),
        ({"by": "sex", "favourable": "maybe"}, "not a class"),
        ({"reference": "f"}, "need by"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        fb.validate("risk", *applicants(f=(6, 12), m=(21, 30)), **arguments)


def test_the_command_and_the_plot(tmp_path, capsys):
    X, y = applicants(f=(0, 120), m=(210, 300))
    X.assign(loan=y).to_csv(file := tmp_path / "loans.csv", index=False)
    flags = "--target loan --by sex --reference sex=f --copies apart --json"
    assert main(["validate", "risk", str(file), *flags.split()]) == 0
    printed = json.loads(capsys.readouterr().out)["decision_rates"]["sex"]
    assert (printed["favourable"], printed["reference"]) == ("repaid", "f")
    assert (printed["rates"]["m"]["estimate"], printed["rates"]["m"]["ratio"]) == (pytest.approx(0.7), None)
    ax = impact_ratios(fb.validate("risk", X, y, "error", by="sex"), file_axes())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["sex: f", "sex: m"]
