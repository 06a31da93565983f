"""How counts, exposures, times and events are read, and what is refused."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

import fastboot as fb
from fastboot._outcomes import read_targets
from fastboot.exceptions import DataWarning
from tests.outcomes.cases import LINEAR, table

X, Y, _ = table("survival", 200)
POLICIES, CLAIMS, _ = table("count", 200)
DAYS, START = np.ceil(100 * Y.time), pd.Timestamp("2020-01-01")
ENTRIES = START + pd.to_timedelta(np.arange(200), "D")


def risks(y, horizon=150, **options):
    return fb.fit(X, y, LINEAR, horizon=horizon, **options).predict_risk(X)


def changed(values, name, row, value):
    column = pd.Series(values, name=name, dtype=object if isinstance(value, str) else float)
    column[row] = value
    return column


@pytest.mark.filterwarnings("ignore:the events are coded 1 and 2")
@pytest.mark.parametrize(
    ("censored", "event", "positive"),
    [
        (False, True, None),
        (1, 2, None),
        ("1", "2", None),
        ("alive", "dead", None),
        ("No", "Yes", None),
        ("FALSCH", "WAHR", None),
        ("0:LIVING", "1:DECEASED", None),
        ("censored", "transplant", None),
        ("stayed", "died", None),
        ("A", "B", "B"),
        (1, 0, 0),
    ],
)
def test_events_in_any_coding(censored, event, positive):
    y = fb.Surv(DAYS, np.where(Y.event, event, censored))
    np.testing.assert_array_equal(risks(y, positive=positive), risks(fb.Surv(DAYS, Y.event)))


def test_new_rows_are_read_by_the_coding_of_training():
    with pytest.warns(DataWarning, match="as in R"):
        outcome = fb.fit(X, fb.Surv(DAYS, Y.event + 1), LINEAR)._rule.outcome
    assert outcome.encode(fb.Surv([1, 2], [1, 1]), 2)["event"].tolist() == [0, 0]
    assert outcome.encode(fb.Surv([1, 2], [0, 1]), 2)["event"].tolist() == [0, 1]
    competing = read_targets(fb.Surv([1, 2, 3], [0, 1, 2]))[0]
    assert competing.encode(fb.Surv([1, 2], [1, 2]), 2)["event"].tolist() == [1, 2]


def test_competing_events_in_words_need_the_event_named():
    y = fb.Surv([1, 2, 3, 4], ["alive", "relapse", "dead", "relapse"])
    assert read_targets(y, positive="relapse")[1]["event"].tolist() == [0, 1, 2, 1]
    with pytest.raises(ValueError, match="name the event with positive"):
        read_targets(y)


@pytest.mark.parametrize(
    ("y", "horizon"),
    [
        (fb.Surv(pd.to_timedelta(DAYS, "D"), Y.event), pd.Timedelta(days=150)),
        (fb.Surv([datetime.timedelta(day) for day in DAYS], Y.event), np.timedelta64(150, "D")),
        (fb.Surv(DAYS.astype(int).astype(str), Y.event), 150),
        (fb.Surv(ENTRIES + pd.to_timedelta(DAYS, "D"), Y.event, start=ENTRIES), 150),
        (fb.Surv((ENTRIES + pd.to_timedelta(DAYS, "D")).strftime("%Y-%m-%d"), Y.event, ENTRIES.date), 150),
        (fb.Surv(START + pd.to_timedelta(DAYS, "D"), Y.event, start=START), 150),
        (np.rec.fromarrays([Y.event == 1, DAYS], names=["died", "days"]), 150),
        (pickle.loads(pickle.dumps(fb.Surv(DAYS, Y.event))), 150),
    ],
)
def test_times_of_any_kind(y, horizon):
    np.testing.assert_array_equal(risks(y, horizon), risks(fb.Surv(DAYS, Y.event)))


def test_dates_without_a_start_count_from_the_first():
    days = DAYS - DAYS.min()
    with pytest.warns(DataWarning, match="counted in days from the first, 2020-01-01"):
        found = risks(fb.Surv(START + pd.to_timedelta(days, "D"), Y.event), datetime.date(2020, 5, 30))
    np.testing.assert_array_equal(found, risks(fb.Surv(days, Y.event)))


def test_a_surv_is_paired_by_its_index_and_can_be_split():
    shuffled = pd.DataFrame({"days": DAYS, "died": Y.event}).sample(frac=1, random_state=0)
    np.testing.assert_array_equal(risks(fb.Surv(shuffled.days, shuffled.died)), risks(fb.Surv(DAYS, Y.event)))
    rows, _, part, _ = train_test_split(np.arange(200), Y, random_state=0)
    np.testing.assert_array_equal(part.time, Y.time[rows])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: fb.Surv(changed(DAYS, "days", 7, -2), Y.event),
            r"column 'days' is negative \(-2\) in row 7",
        ),
        (
            lambda: fb.Surv(changed(DAYS, "days", 7, np.nan), Y.event),
            r"column 'days' is missing \(NaN\) in row 7",
        ),
        (
            lambda: fb.Surv(DAYS, changed(Y.event, "died", 3, np.nan)),
            r"column 'died' is missing \(NaN\) in row 3",
        ),
        (lambda: fb.Surv(DAYS, Y.event[1:]), "has 199 values, but there are 200 rows"),
        (lambda: fb.Surv(ENTRIES, Y.event, start=ENTRIES[5]), r"is negative \(-5\) in row 0"),
        (lambda: risks(fb.Surv(DAYS, changed(Y.event, "died", 3, -1))), "column 'died' is -1 in row 3"),
        (lambda: risks(fb.Surv(Y.event, Y.time)), "swapped"),
        (lambda: risks(fb.Surv(DAYS, pd.Series(0 * Y.event, name="died"))), "column 'died' has no events"),
        (lambda: risks(fb.Surv(DAYS, np.where(Y.event, "A", "B"))), "which is the event"),
        (
            lambda: risks(fb.Surv(pd.Series(DAYS, name="days"), Y.event), 999),
            "beyond follow-up, as column 'days'",
        ),
        (lambda: risks(fb.Surv(DAYS + 5, Y.event), 2), "no events by the horizon"),
        (lambda: risks(Y, -1), "horizon"),
        (lambda: risks(Y.event), "horizon is for a survival model"),
        (lambda: risks(Y, 1, task="regression"), "leave task out"),
        (lambda: risks(Y, 1, exposure="a"), "exposure is for a count or an amount"),
        (lambda: fb.tune(X, Y, horizon=1, proportions={1: 0.5}), "needs classes"),
        (lambda: fb.fit(X, Y, fb.Learner(objective="auc")), "trained by its likelihood"),
        (lambda: fb.fit(X, Y, LINEAR).predict_survival(X, [1, 99]), "beyond follow-up"),
        (lambda: fb.fit(X, Y, LINEAR).predict_risk(X, cause=2), "cause"),
        (lambda: fb.fit(X, Y.event, LINEAR).predict_risk(X), "needs a survival model"),
        (lambda: fb.validate(Y.time, X, Y, horizon=1), "must hold risks by the horizon"),
        (lambda: fb.validate(Y.time / 9, X, Y), "horizon must say"),
        (
            lambda: fb.validate(fb.fit(X, Y, LINEAR, horizon=2), X, fb.Surv(Y.time / 9, Y.event)),
            "beyond follow-up",
        ),
    ],
)
def test_bad_times_and_events(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    ("claims", "years", "message"),
    [
        (changed(CLAIMS, "claims", 4, -1), POLICIES.years, r"column 'claims' is negative \(-1\) in row 4"),
        (
            changed(CLAIMS, "claims", 4, -999),
            POLICIES.years,
            r"column 'claims' is negative \(-999\) in row 4",
        ),
        (CLAIMS, changed(POLICIES.years, "years", 9, -0.5), r"column 'years' is negative \(-0.5\) in row 9"),
        (CLAIMS, changed(POLICIES.years, "years", 9, np.nan), r"column 'years' is missing \(NaN\) in row 9"),
        (
            changed(CLAIMS, "claims", 9, 2),
            changed(POLICIES.years, "years", 9, 0),
            "column 'claims' is 2 in row 9 .* where column 'years' is 0",
        ),
        (0 * CLAIMS, POLICIES.years, "is 0 in every row"),
    ],
)
def test_bad_counts_and_exposures(claims, years, message):
    with pytest.raises(ValueError, match=message):
        fb.tune(POLICIES.assign(years=years), claims, task="count", exposure="years")


@pytest.mark.parametrize("kind", ["count", "amount"])
def test_rows_without_exposure_count_for_nothing(kind):
    X, y, options = table(kind, 200)
    X, options = X.assign(years=np.where(np.arange(200) < 20, 0, 1.5)), options | {"exposure": "years"}
    y[:20] = 0
    model, without = (fb.fit(X[first:], y[first:], LINEAR, **options) for first in (0, 20))
    np.testing.assert_allclose(model.predict(X), without.predict(X), rtol=0.01)
    assert not model.predict(X)[:20].any()
    assert np.isfinite(fb.tune(X, y, models="linear", **options).interval).all()


def test_the_exposure_of_new_rows():
    model = fb.fit(POLICIES, CLAIMS, LINEAR, exposure=POLICIES["years"])
    rates = model.predict(POLICIES.drop(columns="years"), exposure=1)
    assert (model.task, "years" in model.columns) == ("count", False)
    np.testing.assert_array_equal(model.predict(POLICIES), rates * POLICIES["years"])
    assert model.predict(POLICIES.iloc[3].to_dict()) == model.predict(POLICIES)[3]
    with pytest.raises(ValueError, match="lacks the column 'years'"):
        model.predict(POLICIES.drop(columns="years"))
    unnamed = fb.fit(POLICIES.drop(columns="years"), CLAIMS, LINEAR, exposure=POLICIES["years"].to_numpy())
    with pytest.raises(ValueError, match="give each row's as exposure="):
        unnamed.predict(POLICIES)


@pytest.mark.parametrize(
    ("draw", "task"),
    [
        (lambda rng: rng.negative_binomial(0.5, 0.5, 2000), "count"),
        (lambda rng: rng.negative_binomial(1, 0.02, 2000), "count"),
        (lambda rng: rng.poisson(0.3, 2000), "count"),
        (lambda rng: rng.poisson(30, 2000), "regression"),
        (lambda rng: rng.integers(100, size=2000), "regression"),
        (lambda rng: rng.lognormal(8, 1, 2000).round(), "regression"),
        (lambda rng: rng.integers(5, size=2000), "classification"),
    ],
)
def test_counts_with_a_long_tail_are_counts_by_default(draw, task):
    assert read_targets(draw(np.random.default_rng(0)))[0].task == task


def test_a_loss_of_the_users_own_takes_counts_as_a_quantity():
    def squares(y, output, weight):
        return weight @ (output - y) ** 2, 2 * weight * (output - y)

    learner = fb.Learner(fb.Network(()), objective=fb.objectives.CustomObjective(squares))
    assert [fb.fit(POLICIES, CLAIMS, each).task for each in (LINEAR, learner)] == ["count", "regression"]


def test_the_time_and_the_event_are_no_inputs():
    with pytest.warns(DataWarning, match="outcome away"):
        model = fb.fit(X.assign(months=12 * Y.time, status=np.where(Y.event, "dead", "alive")), Y, LINEAR)
    assert model.columns == list(X)
