"""Events and horizons that could be read in more ways than one."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._outcomes import read_targets
from fastboot.exceptions import DataWarning, FastbootWarning, InputError
from tests.outcomes.cases import LINEAR, table

X, Y, _ = table("survival", 200)
NEW_X, NEW_Y, _ = table("survival", 400, seed=1)
QUICK = {"effort": "quick", "models": "linear"}


def fitted(events, **options):
    return fb.fit(X, fb.Surv(Y.time, events), LINEAR, horizon=1.5, **options)


def c_index(model, events, **options):
    return fb.validate(model, NEW_X, fb.Surv(NEW_Y.time, events), "c_index", **options)["c_index"].estimate


def codes(labels, positive=None):
    return read_targets(fb.Surv(1 + np.arange(len(labels)), labels), positive=positive)[1]["event"].tolist()


def new_codes(labels, new_labels, positive=None):
    outcome = read_targets(fb.Surv([1, 2], labels), positive=positive)[0]
    return outcome.encode(fb.Surv(np.ones(len(new_labels)), new_labels), len(new_labels))["event"].tolist()


MODEL = fitted(Y.event)
RISKS, C_INDEX = MODEL.predict_risk(X), c_index(MODEL, NEW_Y.event)


@pytest.mark.parametrize(
    "word",
    [
        "LTFU", "lost", "Lost to follow-up", "loss to followup", "withdrawn", "Withdrew consent", "drop-out",
        "WITHDRAWAL BY SUBJECT", "dropped out", "moved away", "emigrated", "End of study", "completed", "study_ended",
        "ongoing", "alive at last contact", "alive, no relapse", "withdrawn (adverse event)", "Censored: other",
    ],
)  # fmt: skip
def test_loss_to_follow_up_is_censoring(word):
    assert codes(["dead", "alive", word]) == codes(["dead", "alive", word], "dead") == [1, 0, 0]


@pytest.mark.parametrize("word", ["died after withdrawal", "not alive", "graft lost function", "transplant"])
def test_other_words_compete(word):
    assert codes(["relapse", "alive", word], "relapse") == [1, 0, 2]


@pytest.mark.parametrize("other", ["active", "enrolled"])
def test_leaving_may_be_the_event(other):
    assert codes(["dropout", other], "dropout") == [1, 0]
    with pytest.raises(InputError, match="positive="):
        codes(["dropout", other])


def test_words_that_compete_are_named():
    y = fb.Surv(Y.time, np.where(Y.event, "dead", np.resize(["alive", "LTFU", "transplant"], 200)))
    with pytest.warns(DataWarning, match="competing events.*: 'transplant'\\."):
        tuned = fb.tune(X, y, horizon=1.5, positive="dead", **QUICK)
    assert "competing events ('transplant')" in " ".join(str(tuned).split())


@pytest.mark.parametrize(
    ("labels", "positive", "new_labels", "expected"),
    [
        ([1, 2], None, [True, True], [1, 1]),
        ([1, 2], None, [False, True], [0, 1]),
        ([0, 1], 0, [False, True], [0, 1]),
        ([False, True], False, [False, True], [1, 0]),
        ([False, True], None, [0, 1, 2], [0, 1, 2]),
        ([0, 1], None, [1, 3], [1, 3]),
        ([0, 1], None, ["alive", "withdrawn", "dead"], [0, 0, 1]),
        (["A", "B"], "B", ["A", "B", "LTFU"], [0, 1, 0]),
        (["alive", "dead"], None, ["living", "died"], [0, 1]),
        (["alive", "dead"], None, [0, 1], [0, 1]),
        (["no", "yes"], None, [0, 1], [0, 1]),
    ],
)
def test_new_rows_keep_the_known_codes(labels, positive, new_labels, expected):
    assert new_codes(labels, new_labels, positive) == expected


@pytest.mark.parametrize(
    ("labels", "positive", "new_labels"),
    [
        ([1, 2], None, [1, 2, 3]),
        ([1, 2], None, [1, 2, 0]),
        ([0, 1], 0, [0, 1, 2]),
        ([0, 1], 0, [1, 1, 2]),
        ([0, 1], None, [1, 1, 2, 3]),
        (["alive", "dead"], None, ["alive", "dead", "died"]),
        (["alive", "dead"], None, ["alive", "alive", "transplant"]),
        (["no", "yes"], "no", ["no", "yes", "n"]),
    ],
)
def test_an_unseen_code_that_could_mean_anything(labels, positive, new_labels):
    with pytest.raises(InputError, match=r"in row 2 \(counting from 0\), which training did not have"):
        new_codes(labels, new_labels, positive)


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [("CNSR", 1, 0), ("censored", "yes", "no"), ("isCensored", True, False), ("cens", 0, 1), ("alive", 1, 0)],
)
def test_a_flag_named_for_censoring_needs_positive(name, censored, event, tmp_path):
    flag, new_flag = (pd.Series(np.where(y.event, event, censored), name=name) for y in (Y, NEW_Y))
    y, records = fb.Surv(Y.time, flag), np.rec.fromarrays([Y.time, flag], names=["time", name])
    for given in (y, np.concatenate([y[:50], y[50:]]), pickle.loads(pickle.dumps(y)), records):
        with pytest.raises(InputError, match=f"column '{name}' .* positive="):
            fb.fit(X, given, LINEAR)
    fitted(flag, positive=event).save(tmp_path / "model.npz")
    model = fb.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(model.predict_risk(X), RISKS)
    assert c_index(model, new_flag) == c_index(MODEL, new_flag, positive=event) == C_INDEX
    with pytest.raises(InputError, match="positive="):
        c_index(MODEL, new_flag)


def test_a_flag_of_events_after_one_of_censoring():
    model, died = fitted(pd.Series(1 - Y.event, name="CNSR"), positive=0), pd.Series(NEW_Y.event, name="died")
    assert c_index(model, died, positive=1) == C_INDEX
    with pytest.raises(InputError, match="trained on a flag of censoring"):
        c_index(model, died)


def test_names_that_leave_no_doubt():
    assert codes(pd.Series([0, 1, 2], name="CNSR"), 0) == [1, 0, 0]
    assert codes(pd.Series(["event", "censored"], name="censoring")) == [1, 0]
    assert codes(pd.Series([1, 0], name="uncensored")) == [1, 0]
    gbsg2 = np.rec.fromarrays([[True, False], [1, 2]], names=["cens", "time"])
    assert read_targets(gbsg2)[1]["event"].tolist() == [1, 0]


def test_new_rows_coded_1_and_2():
    with pytest.warns(FastbootWarning, match="as in R.*positive=1"):
        assert c_index(MODEL, NEW_Y.event + 1) == C_INDEX
    assert (
        c_index(MODEL, 2 - NEW_Y.event, positive=1) == c_index(MODEL, NEW_Y.event + 1, positive=2) == C_INDEX
    )


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_the_commands_read_events_alike(cli, tmp_path):
    def validated(model, events, *flags, name="status"):
        NEW_X.assign(time=NEW_Y.time, **{name: events}).to_csv(tmp_path / "new.csv", index=False)
        model.save(tmp_path / "model.npz")
        words = ("--target", "time", "--event", name, "--measure", "c_index", *flags)
        return "".join(cli("validate", tmp_path / "model.npz", tmp_path / "new.csv", *words)[1:])

    right, of_r = f"{C_INDEX:.3f}", fitted(Y.event + 1)
    assert "as in R" in validated(MODEL, NEW_Y.event + 1)
    assert right in validated(MODEL, 2 - NEW_Y.event, "--positive", "1")
    for model in (MODEL, of_r, fitted(1 - Y.event, positive=0), fitted(Y.event == 1)):
        assert right in validated(model, NEW_Y.event == 1)
    assert right in validated(fitted(Y.event == 1), NEW_Y.event)
    assert "is 3 on line 2" in validated(of_r, np.r_[3, NEW_Y.event[1:] + 1])
    assert "a unit that is not known" in validated(MODEL, NEW_Y.event, "--horizon", "1d")
    assert "--positive" in validated(MODEL, 1 - NEW_Y.event, name="CNSR")
    assert right in validated(MODEL, 1 - NEW_Y.event, "--positive", "0", name="CNSR")
    words = ("assess", tmp_path / "new.csv", "--target", "time", "--event", "CNSR", "--hidden", "0")
    assert "--positive" in cli(*words)[2]
    assert cli(*words, "--positive", "0")[0] == 0


@pytest.mark.parametrize("duration", [pd.Timedelta(days=2), datetime.timedelta(2), np.timedelta64(2, "D")])
def test_plain_times_have_no_unit(duration):
    for call in (
        lambda: MODEL.predict_risk(X, duration),
        lambda: MODEL.predict_survival(X, [duration]),
        lambda: fb.tune(X, Y, horizon=duration),
    ):
        with pytest.raises(InputError, match="a unit that is not known"):
            call()
    with pytest.warns(FastbootWarning, match="If those were not days"):
        fb.validate(MODEL, NEW_X, fb.Surv(pd.to_timedelta(NEW_Y.time, "D"), NEW_Y.event), "c_index")


def test_a_horizon_in_years_or_months(tmp_path):
    y = fb.Surv(np.ceil(12 * Y.time).astype("m8[M]"), Y.event)[np.arange(200)]
    fb.fit(X, y, LINEAR, horizon=np.timedelta64(1, "Y")).save(tmp_path / "model.npz")
    model = fb.load(tmp_path / "model.npz")
    assert model.horizon == 365.2425
    np.testing.assert_array_equal(
        model.predict_survival(X, [np.timedelta64(6, "M"), np.timedelta64(9, "D")]),
        model.predict_survival(X, [365.2425 / 2, 9]),
    )


def staggered(shape=1):
    rng = np.random.default_rng(0)
    X, entry = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"]), rng.uniform(0, 8, 1500)
    time = 6 * np.exp(-0.7 * X["a"].to_numpy() / shape) * rng.weibull(shape, 1500)
    return X, fb.Surv(np.minimum(time, 8 - entry), time < 8 - entry), entry


@pytest.mark.parametrize(
    "estimate",
    [
        lambda *given, **options: fb.tune(*given, **options, **QUICK).estimate,
        lambda *given, **options: fb.assess(*given, LINEAR, "brier", **options)["brier"].estimate,
    ],
)
def test_later_rows_must_be_followed_to_the_horizon(estimate):
    X, y, entry = staggered()
    with pytest.raises(InputError, match="later rows, which are held out, are not followed") as error:
        estimate(X, y, horizon=5, time=entry)
    longest = float(str(error.value).partition("works is ")[2].partition(". ")[0])
    assert longest == pytest.approx(y.time[entry > np.median(entry)].max(), rel=1e-3)
    with pytest.warns(DataWarning, match="of the later rows"):
        assert np.isfinite(estimate(X, y, horizon=longest, time=entry))
    X, y, entry = staggered(shape=5)
    assert np.median(y.time[y.event]) > y.time[entry > np.median(entry)].max()
    assert np.isfinite(estimate(X, y, time=entry))


def test_every_row_has_the_event_by_the_horizon():
    with pytest.raises(InputError, match=r"every row has the event by the horizon.*give an earlier one"):
        fb.tune(X, fb.Surv(Y.time, np.ones(200)), horizon=Y.time.max())
    with pytest.raises(InputError, match=r"every row has the event by the horizon.*is 5 in every row"):
        fb.tune(X, fb.Surv(np.full(200, 5), np.ones(200)))
    assert read_targets(fb.Surv([1, 2, 2, 2], np.ones(4)))[0].horizon == 1
