"""The numbers behind the plots of counts, amounts and censored times, against brute force; and their pages."""

import json
import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_curve

import fastboot as fb
from fastboot import plots
from fastboot._inference import ScoredSample
from fastboot.measures import RatePredictions
from fastboot.plots._curves import OneVsRest
from fastboot.validation._totals import RowTotals
from tests.report.cases import Read

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
LINEAR, FOLDS = fb.Learner(fb.Network(hidden=())), fb.resampling.KFold(3, 2)
ODD = "<b>$x$ & $y$"


@cache
def policies(n_rows=1500):
    """The columns, the counts, and their expectations without the effect of the region."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=n_rows), "noise": rng.normal(size=n_rows)})
    X = X.assign(region=rng.choice(["north", "south", ODD], n_rows), years=rng.uniform(0.2, 2, n_rows))
    expected = (X.years * np.exp(X.age.round(1) / 2)).to_numpy()
    X.loc[::25, "noise"] = np.nan
    return X, rng.poisson(expected * np.where(X.region == ODD, 1.6, 0.7)), expected


@cache
def tariff():
    X, y, expected = policies()
    weights, against = np.arange(len(y)) % 4, (X.years * np.exp(X.noise.fillna(0) / 5)).to_numpy()
    about = {"task": "count", "exposure": "years", "sample_weight": weights, "against": against}
    rows = X.assign(y=y, model=expected, against=against, w=weights)[weights > 0]
    return fb.validate(expected, X, y, ["gini"], **about), rows


@cache
def patients(n_causes=1, n_rows=600):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    ends = rng.exponential([np.full(n_rows, 3), np.exp(-X.a), np.full(n_rows, 2)][: n_causes + 1])
    return X, fb.Surv(ends.min(axis=0).round(1) + 0.1, ends.argmin(axis=0))


@cache
def tuned(task):
    if task == "survival":
        return fb.tune(*patients(), horizon=1, models="linear", n_threads=1)
    X, y, _ = policies()
    return fb.tune(X, y, task=task, exposure="years", models="linear", n_threads=1)


def line(ax, label):
    return next(drawn for drawn in ax.lines if drawn.get_label().startswith(label))


def total(rows, name):
    return rows.w @ rows[name]


def test_the_lorenz_curve_is_that_of_brute_force_and_has_the_area_of_gini():
    checked, rows = tariff()
    curve = checked.lorenz_curve
    for name, scores in (("model", checked), ("against", checked.against)):
        rates = rows[name] / rows.years
        below = [rows[rates <= rate] for rate in [0, *np.unique(rates)]]
        x, y = ([total(part, of) / total(rows, of) for part in below] for of in ("years", "y"))
        assert_allclose(curve[name], np.interp(curve.exposure, x, y), atol=1e-12)
        # The frame has 200 steps.
        assert 1 - 2 * np.trapezoid(curve[name], curve.exposure) == pytest.approx(
            scores["gini"].estimate, abs=1e-3
        )
    ax = plots.lorenz_curve(checked, plots.file_axes())
    assert_allclose(line(ax, f"the model, Gini {checked['gini'].estimate:.3f}").get_ydata(), curve.model)


@pytest.mark.parametrize("name", ["lift", "double_lift"])
def test_lift_is_by_tenths_of_weighted_exposure(name):
    checked, rows = tariff()
    table, by = getattr(checked, name), rows.model / (rows.years if name == "lift" else rows.against)
    rows = rows.loc[by.sort_values().index]
    parts = [rows.iloc[stop - n : stop] for n, stop in zip(table.n_rows, table.n_rows.cumsum(), strict=True)]
    assert_allclose(table.exposure, [total(part, "years") for part in parts])
    assert_allclose(table.exposure / table.exposure.sum(), 0.1, atol=0.04)
    for column, of in [("observed", "y"), ("model", "model"), ("against", "against")][: 2 + (name != "lift")]:
        assert_allclose(table[column], [total(part, of) / total(part, "years") for part in parts])
    assert ((table.low < table.observed) & (table.observed < table.high)).all()


def test_observed_over_expected_by_level_finds_the_column_that_was_left_out():
    checked, rows = tariff()
    table = checked.observed_over_expected
    assert table.column[0] == "region"
    for level in table[table.column == "region"].itertuples():
        part = rows[rows.region == level.level]
        assert level.ratio == pytest.approx(total(part, "y") / total(part, "model"))
        assert (level.n_rows, level.exposure) == pytest.approx((len(part), total(part, "years")))
    bands = table[table.column == "noise"]
    assert (len(bands), bands.level.iloc[-1]) == (11, "(missing)")
    assert bands.observed.iloc[-1] == total(rows[rows.noise.isna()], "y")
    assert_allclose(table.groupby("column")["observed"].sum(), total(rows, "y"))
    with pytest.raises(ValueError, match="column must be one of"):
        plots.observed_over_expected(checked, plots.file_axes(), column="height")


@pytest.mark.parametrize("kind", ["rare", "overdispersed", "grouped", "weighted", "skewed amounts"])
def test_the_interval_of_a_total_covers_its_expectation(kind):
    rng, n_rows, n_covered = np.random.default_rng(2), 2000, 0
    bins, groups = np.arange(n_rows) // 200, np.arange(n_rows) // 8 if kind == "grouped" else None
    means = rng.uniform(0.5, 1.5, n_rows) * (0.015 if kind == "rare" else 1)
    weights = rng.exponential(size=n_rows) if kind == "weighted" else np.ones(n_rows)
    for _ in range(100):
        frailty = rng.gamma(1, size=n_rows)[groups if kind == "grouped" else slice(None)]
        y = rng.poisson(means * (1 if kind in ("rare", "weighted") else frailty))
        y, power = (means * rng.lognormal(-0.72, 1.2, n_rows), 2) if kind == "skewed amounts" else (y, 1)
        targets = np.rec.fromarrays([y * 1.0, np.ones(n_rows)], names="total,exposure")
        predictions = RatePredictions("amount", power, targets, means[None], weights=weights)
        totals = RowTotals(ScoredSample((predictions,), groups, None)).by_bin(bins)
        low, high = totals.interval
        n_covered += np.sum((low <= totals.expected) & (totals.expected <= high))
    # Of 1,000 intervals, with a standard error of 7. The greater of two variances errs on the safe side.
    assert 935 < n_covered < 998


def aalen_johansen(y, weights, time):
    risk, survival = 0, 1
    for end in np.unique(y.time[y.time <= time]):
        at_risk, now = weights[y.time >= end].sum(), y.time == end
        risk += survival * weights[now & (y.event == 1)].sum() / at_risk
        survival *= 1 - weights[now & (y.event > 0)].sum() / at_risk
    return risk


@pytest.mark.parametrize("n_causes", [1, 2])
def test_risk_groups_against_brute_force(n_causes):
    X, y = patients(n_causes)
    model, weights = fb.fit(X, y, LINEAR, horizon=1), 1.0 + np.arange(len(y)) % 3
    checked = fb.validate(model, X, y, ["brier"], sample_weight=weights, horizon=0.8, copies="apart")
    table, order = checked.kaplan_meier, model.predict_risk(X, 0.8).argsort()
    sizes = table.at_risk[table.time == 0].to_numpy()
    for number, rows in enumerate(np.split(order, sizes.cumsum()[:-1]), 1):
        assert weights[rows].sum() == pytest.approx(weights.sum() / 4, abs=3)
        for at in table[(table.group == number) & (table.at_risk > 0)][::9].itertuples():
            assert at.at_risk == np.sum(y.time[rows] >= at.time)
            assert at.observed == pytest.approx(aalen_johansen(y[rows], weights[rows], at.time))
            risks = model.predict_risk(X.iloc[rows], at.time)
            assert at.predicted == pytest.approx(np.average(risks, weights=weights[rows]))
    ax = plots.kaplan_meier(checked, plots.file_axes())
    first = table.observed[table.group == 1]
    assert_allclose(ax.lines[0].get_ydata(), 1 - first if n_causes == 1 else first)
    assert ax.get_title().startswith("Kaplan-Meier" if n_causes == 1 else "Aalen-Johansen")
    assert [text.get_text() for text in ax.texts[:3]] == ["At risk", "lowest risk", str(sizes[0])]


def test_curves_at_the_horizon_allow_for_censoring():
    rng = np.random.default_rng(3)
    rates = rng.lognormal(size=8000)
    time, dropout, risks = rng.exponential(1 / rates), rng.exponential(1.5, 8000), 1 - np.exp(-rates)
    y = fb.Surv(np.minimum(time, dropout), time < dropout)
    checked = fb.validate(risks, np.ones((8000, 1)), y, ["brier"], horizon=1)
    uncensored = stats.ecdf(stats.CensoredData.right_censored(y.time, y.event)).sf
    has_event = y.event & (y.time <= 1)
    weights = (has_event | (y.time > 1)) / uncensored.evaluate(np.minimum(y.time, 1))
    false, true, thresholds = roc_curve(has_event, risks, sample_weight=weights, drop_intermediate=False)
    roc = checked.roc_curve
    at = np.searchsorted(-thresholds, -roc.threshold - 1e-12)
    assert_allclose([roc.sensitivity, roc.specificity], [true[at], 1 - false[at]], atol=1e-9)
    for row in checked.decision_curve[::20].itertuples():
        gains = np.where(has_event, 1, -row.threshold / (1 - row.threshold)) * (risks >= row.threshold)
        assert row.model == pytest.approx(np.average(gains, weights=weights))
    # The risks are the true ones. Without the censored rows, they would seem too low by up to 0.1.
    assert_allclose(checked.calibration_curve.observed, checked.calibration_curve.predicted, atol=0.04)
    assert checked.kaplan_meier.dropna(subset="predicted").time.unique().tolist() == [1]


@pytest.mark.parametrize("risk", [0.1, 0.8])
def test_a_bin_s_interval_has_the_spread_of_its_censored_estimate(risk):
    rng, estimates, widths = np.random.default_rng(4), [], []
    for _ in range(400):
        time, dropout = rng.exponential(-1 / np.log1p(-risk), 1000), rng.exponential(0.7, 1000)
        end = np.minimum(time, 1)[np.minimum(time, 1) < dropout]
        curve = OneVsRest("", np.full(len(end), risk), end < 1, end < 0, np.exp(end / 0.7), is_censored=True)
        _, [observed], [low], [high] = curve.calibration()
        estimates.append(observed)
        widths.append(high - low)
    # Three standard errors of a deviation from 400 values.
    assert np.mean(widths) / 3.92 == pytest.approx(np.std(estimates), rel=0.11)


def test_the_smooth_curve_of_tune_keeps_the_censored_rows():
    result, (X, y) = tuned("survival"), patients()
    given = fb.validate(result.held_out[:, 1], X, y, ["brier"], horizon=1).calibration_curve
    drawn = line(plots.calibration_curve(result, plots.file_axes()), "smooth curve")
    assert_allclose(drawn.get_ydata(), given.observed, atol=1e-6)


def test_tune_keeps_the_totals_by_level_but_no_rows():
    result, (X, y, _) = tuned("count"), policies()
    content = pickle.dumps(result)
    assert X.age[:1].to_numpy().tobytes() not in content
    table = pickle.loads(content)._by_level["region"]
    assert_allclose(table["expected"], [result.held_out[X.region == level].sum() for level in table["level"]])
    assert_allclose(table["observed"], [y[X.region == level].sum() for level in table["level"]])


def page(result, folder):
    fb.report.write_report(result, folder / "page.html")
    read = Read(folder / "page.html")
    return " ".join([*read.text.partition("@page")[2].split(), *read.figures])


@pytest.mark.parametrize("task", ["count", "amount", "survival"])
def test_every_page_speaks_the_outcome_s_words(task, tmp_path):
    X, y, *_ = patients() if task == "survival" else policies()
    about = {"horizon": 1} if task == "survival" else {"task": task, "exposure": "years"}
    model = tuned(task).model
    given = model.predict_risk(X) if task == "survival" else model.predict(X)
    checked = [fb.validate(model, X, y, against=given**2), fb.validate(given, X, y, **about)]
    others = [
        fb.assess(X, y, LINEAR, resampling=FOLDS, **about),
        fb.compare(X, y, {"a": LINEAR, "b": LINEAR}, resampling=FOLDS, **about),
        fb.explain(model, X, y),
        fb.experiments.learning_curve(X, y, LINEAR, resampling=FOLDS, **about),
        fb.experiments.permutation_test(X, y, LINEAR, n_permutations=3, **about),
    ]
    texts = [page(result, tmp_path) for result in [tuned(task), *checked, *others]]
    assert not [found for text in texts for found in re.findall(r".{20}\b(?:[Cc]lass|mix|Confusion)", text)]
    expected = (
        ["Kaplan-Meier curves", "c-statistic"] if task == "survival" else ["Ordered Lorenz", "Lift", ODD]
    )
    assert all(words in text for words in expected for text in texts[:3])
    assert ("Its hazard ratios" if task == "survival" else "relativities") in texts[0]
    assert ("Double lift" in texts[1]) == (task != "survival")
    for result in checked:
        content = result.to_dict()
        names = ["kaplan_meier", "roc_curve"] if task == "survival" else ["lift", "observed_over_expected"]
        assert all(json.dumps(content[name], allow_nan=False) != "null" for name in names)


@pytest.mark.parametrize("task", ["count", "survival"])
def test_a_plot_draws_or_says_that_it_does_not_apply(task):
    names = {"lorenz_curve", "lift_chart", "observed_over_expected", "predicted_against_actual"}
    of_risks = {"kaplan_meier", "roc_curve", "calibration_curve", "decision_curve"}
    never = {"confusion_matrix", "precision_recall_curve", "mix_curve", "double_lift_chart"}
    for name in names | of_risks | never:
        if name in (of_risks if task == "survival" else names):
            assert getattr(plots, name)(tuned(task), plots.file_axes()).has_data()
            continue
        with pytest.raises(ValueError, match=f"{name} needs "):
            getattr(plots, name)(tuned(task), plots.file_axes())


@pytest.mark.parametrize(
    ("kind", "shown", "hidden"),
    [
        ("probabilities", "Predicted probability", "Not shown"),
        ("scores", "AUC 0.", "the model's rule"),
        ("labels", "only labels were given", "Predicted probability"),
        ("many classes", "Predicted probability", "Not shown"),
        ("values", "Predicted against actual", "Not shown"),
    ],
)
def test_the_page_of_given_predictions_shows_only_what_they_can_tell(kind, shown, hidden, tmp_path):
    X, counts, expected = policies()
    y, chance = np.where(counts > 0, "claim", "safe"), 1 - np.exp(-expected)
    given, y = {
        "probabilities": (chance, y),
        "scores": (100 * expected, y),
        "labels": (np.where(chance > 0.5, "claim", "safe"), y),
        "many classes": (np.c_[1 - chance, chance / 2, chance / 2], counts.clip(0, 2)),
        "values": (expected, counts + X.noise.fillna(0)),
    }[kind]
    about = {"positive": "claim"} if y.dtype.kind == "U" else {}
    text = page(fb.validate(given, X, y, **about), tmp_path)
    assert shown in text
    assert hidden not in text
    assert "Drift" not in text


def test_pages_of_rows_with_nothing_to_rank(tmp_path):
    X, y, _ = policies()
    checked = fb.validate(
        tuned("count").model, X[y == 0], y[y == 0], against=0 * y[y == 0] + 0.5, copies="apart"
    )
    assert "needs a total above 0" in page(checked, tmp_path)
    assert (checked.lift.high > 0).all()
    flat = fb.validate(np.ones(len(y)), np.ones((len(y), 1)), y, task="count")
    assert (len(flat.lift), flat.observed_over_expected) == (1, None)
    assert "needs a column that varies" in page(flat, tmp_path)
    X, y = patients()
    assert "all rows" in page(fb.validate(np.full(len(y), 0.3), X, y, horizon=1), tmp_path)
    late = (y.time > 1) | (y.event == 0)
    assert "all of one kind" in page(
        fb.validate(tuned("survival").model, X[late], y[late], copies="apart"), tmp_path
    )
