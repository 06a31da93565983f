"""The time of follow-up is left out where the target is the event flag, and honest times are not."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._text import Serious
from tests.real_tables import table_path
from tests.screening.cases import days, events, normal, read

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

FOLLOW_UP = "time of follow-up"


def cohort(censoring=lambda rng, n_rows: rng.uniform(1, 2500, n_rows), n_rows=800):
    """Return the inputs, the whole days of follow-up and the event flag."""
    rng = np.random.default_rng(1)
    X = normal(rng, n_rows, 3)
    lifetime, end = rng.exponential(1500 * np.exp(-0.6 * X.x0)), censoring(rng, n_rows)
    return X, np.ceil(np.minimum(lifetime, end)), pd.Series((lifetime < end).astype(int), name="event")


X, TIME, EVENT = cohort()


@pytest.mark.parametrize("target", ["event", "status", None])
@pytest.mark.parametrize(
    "name",
    [
        *("time", "futime", "follow_up_days", "os_months", "survival_time", "lenfol", "rfstime", "days"),
        *("duration", "t", "week", "time_to_event", "TimeToDeath", "Overall Survival (Months)", "N_Days"),
        *("days_to_last_follow_up", "fu_yrs", "followup", "t2death", "person_years"),
    ],
)
def test_the_usual_names_are_left_out(name, target):
    assert read(X.assign(**{name: TIME}), EVENT.rename(target)).left_out == {name: FOLLOW_UP}


@pytest.mark.parametrize(
    "y",
    [
        EVENT.to_numpy() + 1,
        EVENT.to_numpy() == 1,
        np.where(EVENT, "Dead", "Alive"),
        np.where(EVENT, "1:DECEASED", "0:LIVING"),
        (1 - EVENT).rename("censored"),
        EVENT * (1 + np.arange(len(X)) % 2),
        EVENT.rename("DEATH_EVENT"),
    ],
)
def test_the_flag_may_be_coded_in_any_way(y):
    assert read(X.assign(time=TIME), y).left_out == {"time": FOLLOW_UP}


def test_a_time_may_be_named_after_the_target():
    table = X.assign(days_to_default=TIME)
    assert read(table, EVENT.rename("default")).left_out == {"days_to_default": FOLLOW_UP}


def test_durations_and_copies_in_other_units_are_left_out():
    spans = pd.to_timedelta(TIME, "D")
    assert read(X.assign(x9=spans), EVENT).left_out == {"x9": FOLLOW_UP}
    assert list(read(X.assign(time=spans, z=np.log(TIME / 365)), EVENT).left_out) == ["time", "z"]


@pytest.mark.parametrize("name", ["last_contact", "exit_date", "date_of_last_follow_up"])
@pytest.mark.parametrize("as_text", [False, True])
def test_the_date_of_exit_is_left_out_and_that_of_entry_is_not(name, as_text):
    entry = pd.Series(days(len(X)))
    end = entry + pd.to_timedelta(TIME, "D")
    dataset = read(X.assign(entry=entry, **{name: end.astype(str) if as_text else end}), EVENT)
    assert dataset.left_out == {name: FOLLOW_UP}
    assert dataset.rows.times is None


@pytest.mark.parametrize(
    "censoring",
    [
        lambda rng, n_rows: np.full(n_rows, 1000),
        lambda rng, n_rows: np.minimum(rng.exponential(4000, n_rows), 1000),
        lambda rng, n_rows: rng.uniform(1200, 2000, n_rows),
    ],
)
def test_the_end_of_a_study_shows_without_any_name(censoring):
    X, time, event = cohort(censoring)
    assert read(np.c_[X, time], event.to_numpy()).left_out == {"3": FOLLOW_UP}


@pytest.mark.parametrize("target", ["event", "status", "default", None])
@pytest.mark.parametrize(
    ("name", "draw", "slope"),
    [
        ("duration", lambda rng, n: 6 * rng.integers(1, 13, n), 1),
        ("term", lambda rng, n: 6 * rng.integers(1, 13, n), -1),
        ("tenure", lambda rng, n: rng.integers(0, 90, n).clip(max=72), -1.5),
        ("months_employed", lambda rng, n: rng.integers(0, 120, n), -1),
        ("time_in_hospital", lambda rng, n: 1 + rng.poisson(4, n), -1),
        ("years_at_company", lambda rng, n: rng.gamma(2, 3, n).round(), -1),
        ("days_since_last_event", lambda rng, n: rng.exponential(90, n).round(), -1),
        ("age", lambda rng, n: rng.integers(0, 90, n), -2),
        ("year", lambda rng, n: rng.integers(1995, 2020, n), -2),
        ("month", lambda rng, n: rng.integers(1, 13, n), -0.5),
        ("x9", lambda rng, n: rng.normal(size=n), -4),
        ("x9", lambda rng, n: rng.uniform(0, 10, n), -4),
        ("x9", lambda rng, n: rng.exponential(5, n), -4),
        ("x9", lambda rng, n: 100 * rng.beta(1, 2, n), -4),
    ],
)
def test_honest_predictors_stay(name, draw, slope, target):
    rng = np.random.default_rng(2)
    values = draw(rng, len(X))
    y = events(rng, slope * (values - values.mean()) / values.std() + 0.5 * X.x0 - 0.5)
    assert not read(X.assign(**{name: values}), pd.Series(y, name=target)).left_out


def test_the_clock_of_a_series_is_no_follow_up():
    assert FOLLOW_UP not in read(X.assign(time=np.arange(len(X)) / 10), EVENT).left_out.values()


def test_the_warning_is_serious_and_keep_overrules_it():
    warning = read(X.assign(time=TIME), EVENT).warnings[0]
    assert isinstance(warning, Serious)
    assert all(words in warning for words in ("'time'", "y=fb.Surv(time, event)", "horizon=", "keep='time'"))
    kept = read(X.assign(time=TIME), EVENT, keep="time")
    assert not kept.left_out
    assert "the scores are too good" in kept.warnings[0]


def test_the_name_of_the_target_is_evidence():
    table, options = X.assign(stime=TIME), {"models": "linear"}
    assert fb.tune(table, EVENT, **options).left_out == {"stime": FOLLOW_UP}
    assert read(table, EVENT.to_frame()).left_out == {"stime": FOLLOW_UP}
    assert not fb.tune(table, EVENT.rename("bought"), **options).left_out


def test_the_command_scores_as_if_the_time_were_not_there(cli, tmp_path):
    X.assign(stime=TIME, died=EVENT).to_csv(path := tmp_path / "t.csv", index=False)
    words = "tune", path, "--target", "died", "--models", "linear", "--json"
    result = json.loads(cli(*words)[1])
    assert result["left_out"] == {"stime": FOLLOW_UP}
    assert "--target TIME --event died --horizon T" in result["warnings"][0]
    assert "--keep stime" in result["warnings"][0]
    wanted = fb.tune(X, EVENT, models="linear").scores["auc"].estimate
    assert result["scores"]["auc"]["estimate"] == pytest.approx(wanted, abs=1e-4)
    assert not json.loads(cli(*words, "--keep", "stime")[1]).get("left_out")


@pytest.mark.parametrize(
    "name", ["actg320", "colon", "gbsg", "mgus2", "pbc", "rotterdam", "unemployment", "whas", "wilms"]
)
def test_public_survival_tables_lose_their_time_and_nothing_else(name):
    table = pd.read_csv(table_path(f"survival/{name}.csv.gz"))
    event = table.pop("event")
    for y in (event, event.to_numpy()):
        assert read(table, y).left_out == {"time": FOLLOW_UP}


@pytest.mark.parametrize("target", ["status", None])
def test_the_terms_of_public_loans_stay_however_the_outcome_is_coded(target):
    table = pd.read_csv(table_path("arena/credit_spain.csv.gz"))
    is_good = (table.pop("Status") == "good").rename(target)
    for y in (is_good, ~is_good, 1 + is_good):
        assert not read(table, y).left_out


def suspicions(dataset):
    return [warning for warning in dataset.warnings if "may be the time of follow-up" in warning]


@pytest.mark.parametrize(
    ("name", "target"), [("edrel", "rel"), ("ttdeath", "death"), ("ttlapse", "lapse"), ("dthdy", "dth")]
)
def test_a_time_may_be_the_flags_name_with_a_letter_or_two(name, target):
    assert read(X.assign(**{name: TIME}), EVENT.rename(target)).left_out == {name: FOLLOW_UP}


@pytest.mark.parametrize("name", ["days_since_relapse", "prior_relapse", "n_relapse", "p_relapse"])
def test_the_history_of_the_event_stays(name):
    rng = np.random.default_rng(2)
    values = rng.exponential(90, len(X)).round()
    dataset = read(X.assign(**{name: values}), pd.Series(events(rng, 1 - values / 50), name="relapse"))
    assert not dataset.left_out
    assert not suspicions(dataset)


@pytest.mark.parametrize(
    "name", ["actg320", "colon", "gbsg", "mgus2", "pbc", "rotterdam", "unemployment", "whas", "wilms"]
)
def test_public_times_do_not_pass_in_silence_under_other_names(name):
    table = pd.read_csv(table_path(f"survival/{name}.csv.gz"))
    event = table.pop("event")
    assert read(table.rename(columns={"time": "edrel"}), event.rename("rel")).left_out == {"edrel": FOLLOW_UP}
    time = table.pop("time")
    values = np.c_[time, pd.get_dummies(table).astype(float)]
    dataset = read(values, event.to_numpy())
    assert dataset.left_out == {"0": FOLLOW_UP} or "column '0'" in suspicions(dataset)[0]


def test_a_suspected_time_is_used_with_a_warning_that_keep_silences():
    rng = np.random.default_rng(3)
    relapse = np.where(rng.random(len(X)) < 0.3, rng.exponential(400, len(X)), np.inf)
    end = rng.uniform(0, 4000, len(X))
    table, y = X.assign(x9=np.minimum(relapse, end)), relapse < end
    dataset = read(table, y)
    assert not dataset.left_out
    [warning] = suspicions(dataset)
    assert isinstance(warning, Serious)
    assert all(words in warning for words in ("'x9'", "fb.Surv", "keep='x9'"))
    assert not suspicions(read(table, y, keep="x9"))
    assert not suspicions(read(table.rename(columns={"x9": "income"}), y))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.uniform(0, 10, n),
        lambda rng, n: rng.gamma(2, 3, n),
        lambda rng, n: np.abs(rng.normal(0, 5, n)),
        lambda rng, n: rng.lognormal(1, 1, n),
    ],
)
def test_a_nameless_cause_is_not_suspected(draw):
    rng = np.random.default_rng(2)
    values = draw(rng, len(X))
    y = events(rng, -2 * (values - values.mean()) / values.std() + 0.5 * X.x0 - 0.5)
    assert not suspicions(read(X.assign(x9=values), y))
