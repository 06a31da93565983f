"""`read_table` and `read_inputs` on counts, amounts and censored times."""

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import InputError
from fastboot.tables import read_inputs, read_table
from tests.outcomes.files import patients, policies, saved, with_cell, with_dates

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
POLICIES, PATIENTS = policies().drop(columns=["cost", "tariff"]), patients().drop(columns="cox")
CLAIMS, DEATHS = {"target": "claims", "exposure": "years"}, {"target": "days", "event": "died"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.csv"


def assert_is_of_patients(table):
    assert (table.task, list(table.X)) == ("survival", ["age", "stage"])
    assert isinstance(table.y, fb.Surv)
    np.testing.assert_array_equal(table.y.time, PATIENTS["days"])
    np.testing.assert_array_equal(table._events()[0], PATIENTS["died"])


def test_the_exposure_is_at_hand_and_is_no_input(path):
    table = read_table(saved(POLICIES, path), **CLAIMS)
    assert (table.task, table.exposure_column, list(table.X)) == ("count", "years", ["age", "area", "power"])
    np.testing.assert_array_equal(table.exposure, POLICIES["years"])
    assert "claims, a count from 0" in str(table)
    assert "years" in read_table(path, **CLAIMS, keep="years").X


def test_screening_leaves_the_exposure_and_a_named_count_alone(path):
    rows = POLICIES.assign(years=1.0, claims=np.where(POLICIES.index < 9, 999, POLICIES["claims"]))
    table = read_table(saved(rows, path), **CLAIMS)
    assert (table.n_rows, table.y.max(), table.left_out) == (400, 999, {})
    assert (table.exposure == 1).all()


def test_money_as_a_german_spreadsheet_saves_it(path):
    rows = policies().drop(columns=["claims", "tariff"])
    money = [f"{cost:,.2f} €".translate(str.maketrans(",.", ".,")) for cost in rows["cost"]]
    table = read_table(
        saved(rows.assign(cost=money), path, sep=";", decimal=","), target="cost", exposure="years"
    )
    assert table.task == "amount"
    np.testing.assert_allclose(np.c_[table.y, table.exposure], rows[["cost", "years"]])


@pytest.mark.parametrize(
    "labels", [(0, 1), (1, 2), (False, True), ("no", "yes"), ("Alive", "Dead"), ("0:LIVING", "1:DECEASED")]
)
def test_events_in_any_coding(path, labels):
    table = read_table(saved(PATIENTS.assign(died=np.take(labels, PATIENTS["died"])), path), **DEATHS)
    assert_is_of_patients(table)
    n_events = PATIENTS["died"].sum()
    assert table.to_dict()["events"] == {"event": n_events, "competing": 0, "censored": 300 - n_events}
    assert f"{labels[1]} is the event ({n_events})" in str(table)


def test_positive_names_the_event_where_words_leave_it_open(path):
    saved(PATIENTS.assign(died=np.take(["stayed", "moved"], PATIENTS["died"])), path)
    with pytest.raises(InputError, match="--positive"):
        read_table(path, **DEATHS)
    assert_is_of_patients(read_table(path, **DEATHS, positive="moved"))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y"])
def test_dates_count_from_their_start(path, form):
    assert_is_of_patients(
        read_table(saved(with_dates(PATIENTS), path, date_format=form), **DEATHS, start="entry")
    )


def test_durations_are_days(path):
    rows = PATIENTS.assign(days=pd.to_timedelta(PATIENTS["days"], "D"))
    assert_is_of_patients(read_table(saved(rows, path), **DEATHS))
    saved(
        with_cell(PATIENTS.assign(days=PATIENTS["days"].astype(str) + " days"), "days", "2 days 12:00:00"),
        path,
    )
    assert read_table(path, **DEATHS).y.time[3] == 2.5
    pytest.importorskip("pyarrow")
    rows.to_parquet(path)
    assert_is_of_patients(read_table(path, **DEATHS))


def test_a_workbook_of_dates(tmp_path):
    with_dates(PATIENTS).to_excel(tmp_path / "rows.xlsx", index=False)
    assert_is_of_patients(read_table(tmp_path / "rows.xlsx", **DEATHS, start="entry"))


@pytest.mark.parametrize(
    ("codes", "labels"),
    [((0, 1), ("alive", "dead")), ((2, 1), ("alive", "dead")), ((0, 1), ("zensiert", "Tod"))],
)
def test_value_labels_tell_the_event_or_else_their_codes_do(tmp_path, codes, labels):
    pytest.importorskip("pyreadstat")
    rows, path = PATIENTS.assign(died=np.take(codes, PATIENTS["died"])), tmp_path / "rows.dta"
    value_labels = {"died": dict(zip(codes, labels, strict=True)), "days": {0: "same day"}}
    rows.to_stata(path, write_index=False, value_labels=value_labels)
    assert_is_of_patients(table := read_table(path, **DEATHS))
    model = table._remembered_by(fb.fit(table.X, table.y, fb.Learner(fb.Network(hidden=()))))
    for later in (path, saved(rows, tmp_path / "codes.csv")):
        new = read_inputs(later, model, others=["days", "died"])
        targets = model._rule.outcome.encode(fb.Surv(new["days"], new["died"]), len(new))
        np.testing.assert_array_equal(targets["event"], PATIENTS["died"])


@pytest.mark.parametrize(
    ("rows", "keywords", "message"),
    [
        (with_cell(POLICIES, "claims", -1), CLAIMS, r"'claims' is negative \(-1\) on line 5"),
        (with_cell(POLICIES, "claims", -999), {"target": "claims", "task": "count"}, "negative .* on line 5"),
        (with_cell(POLICIES, "years", -1), CLAIMS, "'years' is negative in 1 row, first on line 5"),
        (with_cell(POLICIES, "years", None), CLAIMS, "'years' is missing in 1 row, first on line 5"),
        (with_cell(POLICIES, "years", "ask"), CLAIMS, "'years' has 1 word .* on line 5"),
        (
            with_cell(with_cell(POLICIES, "years", 0), "claims", 2),
            CLAIMS,
            "2 on line 5, where column 'years' is 0",
        ),
        (POLICIES.assign(claims=0), CLAIMS, "'claims' is 0 in every row"),
        (POLICIES, CLAIMS | {"exposure": "area"}, "'area' must hold numbers"),
        (POLICIES, CLAIMS | {"exposure": "claims"}, "both --target and --exposure"),
        (POLICIES, CLAIMS | {"task": "regression"}, "cannot go with --task regression"),
        (with_cell(PATIENTS, "days", -2), DEATHS, r"'days' is negative \(-2\) on line 5"),
        (
            with_cell(PATIENTS, "days", None),
            DEATHS,
            "'days' is missing in 1 row, first on line 5; a censored",
        ),
        (with_cell(PATIENTS, "died", None), DEATHS, "'died' is missing in 1 row, first on line 5"),
        (with_cell(PATIENTS, "died", 0.5), DEATHS, "'died' is 0.5 on line 5"),
        (PATIENTS.assign(died=0), DEATHS, "'died' has no events"),
        (PATIENTS, {"target": "died", "event": "days"}, "swapped"),
        (PATIENTS.assign(days=PATIENTS["days"] // 60), {"target": "died", "event": "days"}, "swapped"),
        (PATIENTS, {"target": "stage", "event": "died"}, "'stage' must hold numbers, durations, or dates"),
        (PATIENTS, DEATHS | {"start": "age"}, "'days' holds no dates"),
        (PATIENTS, DEATHS | {"keep": "died"}, "both --event and --keep"),
        (PATIENTS, {"target": "days", "task": "survival"}, "needs --event"),
        (
            with_cell(with_dates(PATIENTS), "days", pd.Timestamp("2019-01-01")),
            DEATHS | {"start": "entry"},
            "negative .* line 5",
        ),
    ],
)
def test_bad_outcomes_are_refused_by_column_and_line(path, rows, keywords, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(rows, path), **keywords)


def test_lines_are_the_files_own_after_rows_are_dropped(path):
    rows = with_cell(with_cell(POLICIES, "claims", None, row=0), "claims", -1)
    path.write_text("Motor claims\n\n" + rows.to_csv(index=False))
    with pytest.raises(InputError, match="on line 7"):
        read_table(path, **CLAIMS)


def test_new_rows_come_with_the_exposure_of_their_model(path):
    X = POLICIES.drop(columns="claims")
    model = fb.fit(X, POLICIES["claims"], fb.Learner(fb.Network(hidden=())), exposure="years")
    np.testing.assert_array_equal(model.predict(read_inputs(saved(POLICIES, path), model)), model.predict(X))
