"""The commands on counts, amounts and censored times. Each must give what the Python call gives."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.cli import main
from tests.outcomes.files import patients, policies, saved, with_cell, with_dates

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
QUICK, LINEAR = {"effort": "quick", "models": "linear"}, fb.Learner(fb.Network(hidden=()))
QUICK_FLAGS = ("--effort", "quick", "--models", "linear")
POLICIES, NEW_POLICIES = policies().drop(columns=["cost", "tariff"]), policies(seed=1)
PATIENTS, NEW_PATIENTS = patients().drop(columns="cox"), patients(seed=1)
CLAIMS = ("--target", "claims", "--exposure", "years")
DEATHS = ("--target", "days", "--event", "died", "--horizon", "180")


def surv(rows):
    return fb.Surv(rows["days"], rows["died"])


def in_words(rows):
    return with_dates(rows).assign(died=np.take(["alive", "dead"], rows["died"]))


PROBLEMS = {
    "count": (POLICIES, CLAIMS, POLICIES.drop(columns="claims"), POLICIES["claims"], {"exposure": "years"}),
    "survival": (PATIENTS, DEATHS, PATIENTS[["age", "stage"]], surv(PATIENTS), {"horizon": 180}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Models from the command, and files of later rows. The page has tests of its own, and is slow to draw."""
    folder = tmp_path_factory.mktemp("outcomes")
    of_dates = (in_words(PATIENTS), (*DEATHS[:-1], "180d", "--start", "entry"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fastboot.report.page_bytes", lambda *_: b"")
        patch.setattr("fastboot.plots.png", lambda *_: b"")
        for name, (rows, flags, *_) in (PROBLEMS | {"dates": of_dates}).items():
            file = saved(rows, folder / "rows.csv")
            assert main(["tune", str(file), *flags, *QUICK_FLAGS, "--out", str(folder / name)]) == 0
    for name, rows in {
        "count": NEW_POLICIES,
        "survival": NEW_PATIENTS,
        "dates": in_words(NEW_PATIENTS),
    }.items():
        saved(rows, folder / f"{name}.csv")
    return folder


@pytest.fixture(scope="module")
def models():
    return {name: fb.tune(X, y, **keywords, **QUICK).model for name, (*_, X, y, keywords) in PROBLEMS.items()}


@pytest.fixture
def printed(cli):
    def run(*words):
        status, out, err = cli(*words)
        assert status == 0, err
        return json.loads(out) if "--json" in words else pd.read_csv(io.StringIO(out))

    return run


def same(content, result, *ignored):
    expected = json.loads(fb.cli._output.to_json(result.to_dict()))
    for key in expected.keys() - {"warnings", *ignored}:
        assert content[key] == expected[key], key


def test_predictions_are_totals_with_intervals_and_reasons(folder, models, printed):
    model, files = models["count"], (folder / "count", folder / "count.csv")
    found = printed("predict", *files, "--interval", 0.8, "--reasons", 1, "--copy", "years")
    assert list(found) == ["years", "prediction", "low", "high", "reason_1"]
    np.testing.assert_allclose(found["prediction"], model.predict(NEW_POLICIES))
    np.testing.assert_allclose(found[["low", "high"]], model.predict_interval(NEW_POLICIES, 0.8))
    assert printed("predict", *files, "--json")["predictions"] == model.predict(NEW_POLICIES).tolist()


def test_another_column_of_exposure_or_none(folder, models, printed, cli, tmp_path):
    file = saved(NEW_POLICIES.rename(columns={"years": "term"}), tmp_path / "new.csv", sep=";", decimal=",")
    models["count"].save(tmp_path / "python.npz")
    for model in (folder / "count", tmp_path / "python.npz"):
        assert "'years' is the exposure: --exposure COL" in cli("predict", model, file)[2]
        totals = printed("predict", model, file, "--exposure", 2)["prediction"]
        np.testing.assert_allclose(totals, models["count"].predict(NEW_POLICIES))
        np.testing.assert_allclose(
            printed("predict", model, file, "--rate")["prediction"] * NEW_POLICIES["years"], totals
        )


@pytest.mark.parametrize(("name", "times"), [("survival", "30,365.25"), ("dates", "30d,1y")])
def test_risks_at_the_horizon_and_at_other_times(folder, models, printed, name, times):
    model, files, typed = models["survival"], (folder / name, folder / f"{name}.csv"), times.split(",")
    found = printed("predict", *files, "--times", times, "--reasons", 1)
    curves = [f"{word}_{time}" for word in ("risk", "survival") for time in typed]
    assert list(found) == ["prediction", "probability_0", "probability_1", "risk", *curves, "reason_1"]
    np.testing.assert_array_equal(found["prediction"], model.predict(NEW_PATIENTS))
    np.testing.assert_allclose(found["risk"], model.predict_risk(NEW_PATIENTS))
    np.testing.assert_allclose(found[curves[2:]], model.predict_survival(NEW_PATIENTS, [30, 365.25]))
    content = printed("predict", *files, "--horizon", typed[0], "--times", times, "--json")
    assert (content["horizon"], content["times"], content["classes"]) == (30, [30, 365.25], [0, 1])
    for risks in (
        content["risks"],
        *(np.array(content[key])[:, at] for key, at in (("probabilities", 1), ("risks_at_times", 0))),
    ):
        np.testing.assert_allclose(risks, model.predict_risk(NEW_PATIENTS, 30))


def test_validate_against_a_tariff(folder, models, printed):
    found = printed(
        "validate", folder / "count", folder / "count.csv", "--against", "tariff", "--by", "area", "--json"
    )
    same(
        found, fb.validate(models["count"], NEW_POLICIES, NEW_POLICIES["claims"], against="tariff", by="area")
    )


@pytest.mark.parametrize("name", ["survival", "dates"])
def test_validate_against_risks_at_another_horizon(folder, models, printed, name):
    found = printed(
        "validate", folder / name, folder / f"{name}.csv", "--against", "cox", "--horizon", 90, "--json"
    )
    same(found, fb.validate(models["survival"], NEW_PATIENTS, surv(NEW_PATIENTS), against="cox", horizon=90))


@pytest.mark.parametrize("name", PROBLEMS)
def test_validate_against_another_model(folder, printed, name):
    found = printed("validate", folder / name, folder / f"{name}.csv", "--against", folder / name, "--json")
    for measure, score in found["against"].items():
        assert score["estimate"] == pytest.approx(found["measures"][measure]["estimate"])


def test_validate_a_column_with_no_model(folder, printed):
    found = printed("validate", "tariff", folder / "count.csv", *CLAIMS, "--by", "area", "--json")
    X = NEW_POLICIES.drop(columns="claims")
    same(found, fb.validate("tariff", X, NEW_POLICIES["claims"], exposure="years", by="area"))
    found = printed("validate", "cox", folder / "survival.csv", *DEATHS, "--json")
    same(found, fb.validate("cox", NEW_PATIENTS[["age", "stage", "cox"]], surv(NEW_PATIENTS), horizon=180))
    found = printed("validate", "cox", folder / "survival.csv", "--target", "died", "--cost", "1=3", "--json")
    same(found, fb.validate("cox", NEW_PATIENTS.drop(columns="died"), NEW_PATIENTS["died"], costs={1: 3}))


def test_explain_needs_no_flags(folder, models, printed):
    found = printed("explain", folder / "count", folder / "count.csv", "--json")
    same(found, fb.explain(models["count"], NEW_POLICIES, NEW_POLICIES["claims"]))
    found = printed("explain", folder / "dates", folder / "dates.csv", "--json")
    same(found, fb.explain(models["survival"], NEW_PATIENTS, surv(NEW_PATIENTS)))


def test_a_survival_model_from_python_is_told_its_columns(folder, models, printed, cli, tmp_path):
    models["survival"].save(model := tmp_path / "python.npz")
    assert "--event is needed" in cli("validate", model, folder / "dates.csv", "--target", "days")[2]
    assert "--start must name" in cli("validate", model, folder / "dates.csv", *DEATHS)[2]
    found = printed("validate", model, folder / "dates.csv", *DEATHS, "--start", "entry", "--json")
    same(found, fb.validate(models["survival"], NEW_PATIENTS, surv(NEW_PATIENTS)))


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_command_that_trains(printed, tmp_path, name):
    rows, flags, X, y, keywords = PROBLEMS[name]
    words = (saved(rows, tmp_path / "rows.csv"), *flags, "--hidden", 0, "--json")
    found = printed("assess", *words, "--scheme", "kfold", "--folds", 3)
    same(found, fb.assess(X, y, LINEAR, resampling=fb.resampling.KFold(3), **keywords))
    found = printed("learning-curve", *words, "--sizes", "0.5,1")
    same(found, fb.experiments.learning_curve(X, y, LINEAR, sizes=[0.5, 1], **keywords))
    found = printed("permutation-test", *words, "--permutations", 9)
    same(found, fb.experiments.permutation_test(X, y, LINEAR, n_permutations=9, **keywords))


@pytest.mark.parametrize("task", ["auto", "count"])
def test_only_an_inferred_count_loses_a_wild_value(printed, tmp_path, task):
    rows = with_cell(POLICIES, "claims", 54321).astype({"claims": int})
    found = printed(
        "tune",
        saved(rows, tmp_path / "rows.csv"),
        "--target",
        "claims",
        "--task",
        task,
        *QUICK_FLAGS,
        "--json",
    )
    tuned = fb.tune(rows.drop(columns="claims"), rows["claims"], task=task, **QUICK)
    assert (found["task"], found["estimate"]) == ("count", tuned.to_dict()["estimate"])


def test_costs_by_the_events_word_and_a_horizon_that_is_a_date(printed, tmp_path):
    rows = in_words(PATIENTS).drop(columns="entry")
    flags = (*DEATHS[:-1], "2020-12-31", "--cost", "dead=4", *QUICK_FLAGS, "--json")
    found = printed("tune", saved(rows, tmp_path / "rows.csv"), *flags)
    keywords = {"horizon": np.datetime64("2020-12-31"), "costs": {1: 4}}
    assert (
        found["estimate"]
        == fb.tune(rows[["age", "stage"]], surv(rows), **keywords, **QUICK).to_dict()["estimate"]
    )


def test_info_describes_a_table(folder, cli, printed):
    words = ("info", folder / "dates.csv", *DEATHS[:4], "--start", "entry")
    assert "days since entry" in cli(*words)[1]
    assert printed(*words, "--json")["events"]["event"] == NEW_PATIENTS["died"].sum()


@pytest.mark.parametrize(
    ("words", "rows", "message"),
    [
        (("tune", "FILE", *DEATHS[:-1], "9000"), PATIENTS, "beyond follow-up, as column 'days' ends"),
        (("tune", "FILE", *DEATHS[:-1], "90d"), PATIENTS, "numbers in a unit that is not known"),
        (("tune", "FILE", *DEATHS[:-1], "soon"), PATIENTS, "--horizon must be a number, a duration"),
        (("tune", "FILE", *DEATHS[:-1], "2021-01-01"), PATIENTS, "give a length of time"),
        (("tune", "FILE", "--target", "days", "--horizon", "9"), PATIENTS, "--horizon needs --event"),
        (
            ("predict", "count", "FILE"),
            with_cell(POLICIES, "years", None),
            "'years' is missing in 1 row, first on line 5",
        ),
        (
            ("predict", "count", "FILE"),
            with_cell(POLICIES, "years", -1),
            "'years' is negative in 1 row, first on line 5",
        ),
        (("predict", "count", "FILE", "--times", "3"), POLICIES, "--times is for a time to an event"),
        (("predict", "survival", "FILE", "--times", "9000"), PATIENTS, "--times reaches 9000"),
        (("predict", "survival", "FILE", "--rate"), PATIENTS, "--rate is for a count or an amount"),
        (
            ("validate", "count", "FILE"),
            with_cell(NEW_POLICIES, "claims", -1),
            "'claims' is negative (-1) on line 5",
        ),
        (
            ("explain", "count", "FILE"),
            with_cell(NEW_POLICIES, "claims", -1),
            "'claims' is negative (-1) on line 5",
        ),
        (("validate", "count", "FILE", "--event", "age"), POLICIES, "--event is for a time to an event"),
        (
            ("validate", "survival", "FILE"),
            with_cell(PATIENTS, "died", None),
            "'died' is missing in 1 row, first on line 5",
        ),
        (("validate", "survival", "FILE"), with_cell(NEW_PATIENTS, "died", 77), "'died' is 77 on line 5"),
        (
            ("validate", "survival", "FILE"),
            PATIENTS.drop(columns="died"),
            "'died' is the event, and --event COL",
        ),
        (
            ("validate", "survival", "FILE", "--against", "cox"),
            with_cell(NEW_PATIENTS, "cox", 1.2),
            "is 1.2 on line 5",
        ),
        (
            ("validate", "dates", "FILE", "--target", "t"),
            NEW_PATIENTS.assign(t="12 months"),
            "in training it was in days",
        ),
        (("validate", "cox", "FILE", *DEATHS[:4]), NEW_PATIENTS, "--horizon is needed"),
        (
            ("validate", "cocks", "FILE", *DEATHS),
            NEW_PATIENTS,
            "no model at cocks, and 'cocks' is not a column",
        ),
        (("validate", "cox", "FILE"), NEW_PATIENTS, "no model at cox; to judge a column"),
    ],
)
def test_bad_input(folder, cli, tmp_path, words, rows, message):
    paths = {name: folder / name for name in (*PROBLEMS, "dates")} | {
        "FILE": saved(rows, tmp_path / "rows.csv")
    }
    status, out, err = cli(*(paths.get(word, word) for word in words))
    assert (status, out) == (2, "")
    assert message in err
