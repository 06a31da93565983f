import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastboot as fb
from fastboot._data import summarise_scores, with_thinner_tails
from fastboot._outcomes import Regression
from fastboot.exceptions import InputError
from tests.life.cases import LINEAR, SETTINGS, columns, linear, population

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")


def dated(n_rows=1200, n_days=120):
    days = pd.to_timedelta(np.arange(n_rows) * n_days // n_rows, "D")
    return columns(n_rows, 4).assign(opened=pd.Timestamp("2023-11-01") + days)


def periods(X, **options):
    return list(fb.monitor(linear("two"), X, **options).periods)


@pytest.mark.parametrize("kind", SETTINGS)
def test_drift_is_that_of_validate(kind):
    X, y = population(kind, 900, 1)
    X["age"] += 6
    watched = fb.monitor(linear(kind), X.drop(columns="years", errors="ignore"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)
        checked = fb.validate(
            linear(kind), X, y, "mse" if kind in ("quantity", "count", "amount") else "brier"
        )
    assert watched.drift == pytest.approx(checked.drift)
    assert watched.score_drift == pytest.approx(checked.score_drift)
    assert (watched.drifted, list(watched.periods)) == (("age",), ["all"])


@pytest.mark.parametrize("as_dates", [False, True])
def test_an_input_that_makes_the_periods_does_not_drift_within_them(as_dates, tmp_path):
    (X, y), (new, _) = population("two", 1000, 0), population("two", 1200, 1)
    for table in (X, new):
        months = np.random.default_rng(0).integers(1, 7, len(table))
        table["when"] = pd.to_datetime([f"2024-{month}-15" for month in months]) if as_dates else months
    watched = fb.monitor(fb.fit(X, y, LINEAR, keep="when"), new, by="when")
    assert watched.drift["when"] < 0.01
    assert [period.drifted for period in watched.periods.values()] == [()] * 6
    assert watched.to_frame()["when"].isna().all()
    fb.report.write_report(watched, tmp_path / "page.html")
    assert "nan" not in str(watched)
    assert ">nan<" not in (tmp_path / "page.html").read_text("utf-8")


def test_each_period_has_the_textbook_index():
    X = dated(4000)
    X.loc[X["opened"] >= "2024-02", "age"] += 7
    watched, trained = fb.monitor(linear("two"), X, by="month"), population("two", 1000, 0)[0]["age"]
    edges = np.quantile(trained, np.arange(1, 10) / 10, method="inverted_cdf")
    for name, rows in X.groupby(X["opened"].dt.strftime("%Y-%m")):
        now = np.bincount(edges.searchsorted(rows["age"])) / len(rows)
        index, period = np.sum((now - 0.1) * np.log(now / 0.1)), watched.periods[name]
        assert period.to_dict()["uncorrected"]["age"] == pytest.approx(index)
        # What chance adds is found by 400 permutations.
        assert period.drift["age"] == pytest.approx(max(index - 9 / 1000 - 9 / len(rows), 0), abs=3e-3)
        assert period.drifted == (("age",) if name == "2024-02" else ())
        assert period.mean_score == pytest.approx(linear("two").predict_proba(rows)[:, 0].mean())
    assert watched.to_frame().loc["2024-02", "age"] == period.drift["age"]
    assert "first in 2024-02" in watched.verdict


@pytest.mark.parametrize("size", [1, 5, 30])
def test_small_periods_raise_no_alarm(size):
    watched = fb.monitor(
        linear("two"), columns(40 * size, 5).assign(week=np.arange(40 * size) // size), by="week"
    )
    assert not any(each.drifted or each.score_drifted or each.new_gaps for each in watched.periods.values())
    assert "too few rows" in str(watched)


def test_a_subjects_rows_count_as_one():
    X = columns(25, 6).loc[np.arange(1000) % 25].assign(person=np.arange(1000) % 25)
    assert fb.monitor(linear("two"), X).drifted
    assert not fb.monitor(linear("two"), X, groups="person").drifted


def test_new_levels_and_gaps_and_no_rare_text():
    X = dated()
    X.loc[700:739, "region"], X.loc[3, "region"], X.loc[1100:1130, "income"] = "east", "Jo Bloggs", np.nan
    watched = fb.monitor(linear("two"), X, by="opened")
    assert watched.new_levels == {"region": {"east": 40, "(others)": 1}}
    assert watched.periods["2024-01"].new_levels == {"region": {"east": 40}}
    assert [name for name, each in watched.periods.items() if each.new_gaps] == ["2024-02"]
    assert watched.missing["income"] == pytest.approx(31 / 1200)
    assert "Bloggs" not in json.dumps(watched.to_dict()) + str(watched)


def test_beside_pooled_levels_only_a_common_one_is_new():
    X, y = population("two", 1000, 0)
    X.loc[:1, "region"] = "islands"
    later = columns(3000, 1)
    later.loc[:7, "region"], later.loc[100:299, "region"] = "islands", "east"
    assert fb.monitor(fb.fit(X, y, LINEAR), later).new_levels == {"region": {"east": 200}}


def test_dates_are_cut_into_periods():
    X, months = dated(), ["2023-11", "2023-12", "2024-01", "2024-02"]
    written = X.assign(opened=X["opened"].dt.strftime("%d/%m/%Y"))
    compact = X.assign(opened=X["opened"].dt.strftime("%Y%m%d").astype(int))
    zoned = X.assign(opened=X["opened"].dt.tz_localize("Asia/Tokyo"))
    for table in (X, X[::-1], written, compact, zoned, pl.from_pandas(X)):
        assert periods(table, by="month") == periods(table, by="opened") == months
    mondays = X["opened"].dt.to_period("W").dt.start_time
    assert len(periods(X.assign(opened=mondays), by="opened")) == mondays.nunique()
    assert periods(X.assign(opened=X["opened"].dt.strftime("%Y-%m")), by="opened") == months
    assert periods(X, by="quarter") == ["2023-Q4", "2024-Q1"]
    assert periods(X, by="opened", period="year") == ["2023", "2024"]
    assert periods(dated(90, 21), by="opened") == ["2023-W44", "2023-W45", "2023-W46", "2023-W47"]
    assert periods(dated(90, 1500), by="opened")[0] == "2023-Q4"
    assert periods(X.assign(opened=X["opened"].mask(X.index < 5)), by="month") == [*months, "(missing)"]


@pytest.mark.parametrize(
    "labels",
    [["Jan", "Feb", "Apr"], ["Q4 2023", "Q1 2024"], ["week 2", "week 10"], [202312, 202401], [*range(1, 15)]],
)
def test_labels_come_in_the_order_of_time(labels):
    assert periods(columns(90, 1).assign(month=np.resize(labels[::-1], 90)), by="month") == labels


def test_other_labels_keep_their_own_order():
    X, labels = columns(90, 1), np.resize(["before", "after"], 90)
    assert periods(X.assign(stage=labels), by="stage") == ["before", "after"]
    declared = pd.Categorical(labels, ["after", "before"], ordered=True)
    assert periods(X.assign(stage=declared), by="stage") == ["after", "before"]


def test_an_array_may_hold_its_periods():
    X, y = population("two", 400, 0)
    cells = X[["age", "income"]].to_numpy()
    watched = fb.monitor(fb.fit(cells, y, LINEAR), np.column_stack([cells, np.arange(400) // 200]), by=2)
    assert (list(watched.periods), list(watched.drift)) == ([0, 1], ["0", "1"])


def test_a_recalibrated_model_is_compared_with_its_new_rows():
    X, y = population("two", 3000, 1)
    X["age"] += 8
    X.loc[::5, "region"] = "east"
    assert fb.monitor(linear("two"), X[1500:]).score_drifted
    watched = fb.monitor(linear("two").recalibrate(X[:1500], y[:1500]), X[1500:])
    assert (watched.drifted, watched.score_drifted, watched.reference) == ((), False, "recalibration")


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        ({}, {"by": "month"}, "no column of that name, and none of dates"),
        ({}, {"by": "cohort"}, "by names 'cohort', but the columns"),
        ({}, {"by": "age"}, "500 different values; the limit is 400"),
        ({}, {"by": "region", "period": "month"}, "period is for a column of dates"),
        ({}, {"period": "month"}, "period needs by"),
        ({"month": np.nan}, {"by": "month"}, "missing in every row"),
        (
            dict.fromkeys("ab", pd.Timestamp("2024-01-01")),
            {"by": "year"},
            "several columns of dates: 'a', 'b'",
        ),
    ],
)
def test_bad_periods_are_refused(extra, options, message):
    with pytest.raises(InputError, match=message):
        periods(columns(500, 1).assign(**extra), **options)


def test_the_reference_of_the_score_loses_wide_tails_but_gains_none():
    rng, weights = np.random.default_rng(0), np.ones(4000)
    own = rng.normal(size=4000)
    held_out = own + rng.normal(scale=0.7, size=4000)
    summary = summarise_scores(held_out, weights, Regression())
    expected = np.bincount(np.searchsorted(summary.edges, own)) / 4000
    # At the median, neither side is a tail.
    assert with_thinner_tails(summary, held_out, own, weights).shares[:4] == pytest.approx(expected[:4])
    assert with_thinner_tails(summary, held_out, 3 * own, weights).shares[:4] == pytest.approx([0.1] * 4)
