"""Every job, and both a file and a frame, see the same columns."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fastboot as fb
from fastboot.estimators import NetworkClassifier, TunedClassifier
from fastboot.exceptions import DataWarning
from fastboot.resampling import KFold
from tests.screening.cases import days, events, normal, plain, read

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

LINEAR, FOLDS = fb.Learner(fb.Network(())), KFold(3)
rng = np.random.default_rng(5)
X, Y = plain(rng, 300)
AGES = rng.integers(18, 90, 300).astype(float)
CLEAN = X.assign(age=np.where(np.arange(300) % 9, AGES, np.nan), tenure=rng.choice(["own", "rent"], 300))
MESSY = pd.DataFrame({"n": range(300)}).join(CLEAN)
MESSY = MESSY.assign(
    x1=X.x1.map(repr),
    age=CLEAN.age.fillna(-999),
    tenure=CLEAN.tenure.mask(np.arange(300) % 8 == 0, " " + CLEAN.tenure.str.upper()),
    note=[f"spoke to them about claim {row}" for row in range(300)],
    written_off=Y * rng.integers(100, 9000, 300),
    seen=days(300).strftime("%Y-%m-%d")[rng.permutation(300)],
    branch="Leeds",
)
LEFT_OUT = {
    "n": "row number",
    "note": "free text",
    "written_off": "gives the outcome away",
    "seen": "date",
    "branch": "constant",
}
JOBS = {
    "tune": lambda X, **more: fb.tune(X, Y, LINEAR, resampling=FOLDS, **more),
    "assess": lambda X, **more: fb.assess(X, Y, LINEAR, resampling=FOLDS, **more),
    "compare": lambda X, **more: fb.compare(X, Y, {"a": LINEAR, "b": None}, resampling=FOLDS, **more)["a"],
    "curve": lambda X, **more: fb.experiments.learning_curve(X, Y, LINEAR, resampling=FOLDS, **more),
    "permutation": lambda X, **more: fb.experiments.permutation_test(X, Y, LINEAR, n_permutations=19, **more),
    "estimator": lambda X, **more: (
        TunedClassifier(hidden=(), decay=1, resampling=FOLDS, **more).fit(X, Y).result_
    ),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_messy_frame_gives_the_result_of_its_clean_twin(job):
    found, wanted = (JOBS[job](frame).to_dict() for frame in (MESSY, CLEAN))
    assert found.pop("left_out") == LEFT_OUT
    assert "'written_off'" in found.pop("warnings")[0]
    assert json.dumps(found, default=str) == json.dumps({key: wanted[key] for key in found}, default=str)
    assert "n" not in JOBS[job](MESSY, keep="n").left_out


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, lambda frame: frame.astype(str)])
def test_a_model_reads_new_rows_as_it_read_the_old(library, tmp_path):
    fb.fit(library(MESSY), Y, LINEAR).save(tmp_path / "model.npz")
    model, wanted = fb.load(tmp_path / "model.npz"), fb.fit(CLEAN, Y, LINEAR).predict_proba(CLEAN)
    assert model.columns == list(CLEAN)
    for rows in (library(MESSY), CLEAN, MESSY.to_numpy(object), CLEAN.to_numpy(object)):
        assert model.predict_proba(rows) == pytest.approx(wanted, abs=1e-5)
    assert model.predict_proba(MESSY.iloc[0].to_dict()) == pytest.approx(wanted[:1], abs=1e-5)


def test_the_command_sees_what_python_sees(cli, tmp_path):
    MESSY.assign(y=Y).to_csv(path := tmp_path / "t.csv", index=False)
    words = "tune", path, "--target", "y", "--models", "linear"
    result, tuned = json.loads(cli(*words, "--json")[1]), fb.tune(MESSY, Y, models="linear")
    assert result["left_out"] == tuned.left_out == LEFT_OUT
    assert result["scores"]["auc"]["estimate"] == pytest.approx(tuned.scores["auc"].estimate, abs=1e-4)
    summary = cli(*words, "--out", tmp_path / "out")[1]
    assert "'written_off' gives the outcome away" in summary.splitlines()[0]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert page.index("written_off") < page.index("How good is it?") < page.index("row number")
    assert "written_off" not in json.loads(cli(*words, "--json", "--keep", "written_off")[1])["left_out"]


def test_an_array_is_screened_to_be_judged_and_otherwise_trained_on_as_it_is():
    array = np.c_[X, np.arange(300), np.zeros(300), 3 * Y]
    tuned = JOBS["tune"](array)
    assert tuned.left_out == {"4": "row number", "6": "gives the outcome away"}
    assert np.array_equal(
        tuned.model.predict_proba(array), tuned.model.predict_proba(array[:, [0, 1, 2, 3, 5]])
    )
    assert JOBS["tune"](array, keep=[4, 6]).left_out == {}
    assert (
        len(fb.fit(array, Y, LINEAR).columns) == len(NetworkClassifier(()).fit(array, Y).model_.columns) == 7
    )


def test_a_simulations_cut_is_named_and_used():
    tuned = fb.tune(X.to_numpy(), X.x0 > 0.3, LINEAR, resampling=FOLDS)
    assert (tuned.left_out, tuned.estimate < 0.1) == ({}, True)
    assert "'0' all but gives the outcome away" in str(tuned).splitlines()[0]
    assert list(read(X, X.x0 > 0.3).left_out) == ["x0"]


@pytest.mark.parametrize("n_rows", [100, 150])
def test_irises_are_just_easy(n_rows):
    X, y = load_iris(return_X_y=True, as_frame=True)
    dataset = read(X[:n_rows], y[:n_rows])
    assert not dataset.left_out
    assert len(dataset.warnings) == (n_rows == 100)


def test_the_parts_of_a_total_give_it_away():
    frame = X.assign(casual=rng.poisson(np.exp(3 + X.x0)), members=rng.poisson(np.exp(4 - X.x1)), age=AGES)
    assert list(read(frame, frame.casual + frame.members).left_out) == ["casual", "members"]
    assert not read(frame, frame.casual + frame.members + rng.normal(0, 20, 300)).left_out


def test_keep_must_name_a_column():
    with pytest.raises(ValueError, match="keep names 'agee', which is not a column"):
        fb.fit(MESSY, Y, keep=["age", "agee"])


def test_what_another_argument_names_stays():
    steps = make_column_transformer((CountVectorizer(), "note"), ("passthrough", ["x0"]))
    assert "note" in fb.fit(MESSY, Y, make_pipeline(steps, LogisticRegression())).columns
    assert "n" in fb.fit(MESSY, Y, fb.Learner(fb.Network((), monotone={"n": 1}))).columns
    assert "n" in fb.fit(MESSY, Y, LINEAR, costs={1: "n"}).columns


def test_the_only_column_is_not_left_out():
    doses = pd.DataFrame({"dose": range(100)})
    assert fb.fit(doses, 3.0 * doses.dose, LINEAR).predict({"dose": 50}) == pytest.approx(150, abs=1)
    with pytest.raises(ValueError, match=r"no column to learn from; left out were 'note' \(free text\)"):
        fb.fit(MESSY[["note"]], Y)


def test_a_few_whole_numbers_held_as_text_stay_levels():
    frame = X.assign(
        ward=rng.choice(["1", "2", "7"], 300),
        postcode=np.resize([f"{code:05}" for code in range(900, 99_000, 3000)], 300),
    )
    assert [len(code.levels) for code in read(frame, Y).coding.columns[-2:]] == [3, 33]


def test_numbers_that_name_shops_are_levels_and_ages_are_not():
    shop, age = np.arange(2000) % 40, np.arange(2000) % 47 + 20
    y = events(np.random.default_rng(6), np.random.default_rng(7).normal(size=40)[shop] + (age - 43) / 10)
    for frame in ({"shop": shop.astype(str), "age": age.astype(str)}, {"shop_id": shop, "age": age}):
        assert [code.levels is None for code in read(pd.DataFrame(frame), y).coding.columns] == [False, True]


@pytest.mark.parametrize("codes", [(-1, -2), (-997, -999), (998, 999)])
def test_codes_that_differ_in_risk_each_get_their_own(codes):
    kind, months = np.arange(3000) % 5, np.random.default_rng(1).integers(0, 60, 3000)
    frame = pd.DataFrame({"months": np.select([kind == 0, kind == 1], codes, months)})
    y = events(np.random.default_rng(2), np.select([kind == 0, kind == 1], [2, -3], 1 - months / 20))
    risks = fb.fit(frame, y, LINEAR).predict_proba(pd.DataFrame({"months": [*codes, 0]}))[:, 1]
    assert risks == pytest.approx(1 / (1 + np.exp([-2, 3, -1])), abs=0.05)


@pytest.mark.parametrize(
    "cells",
    [
        np.resize([19, 49, 99], 300),
        np.resize([10, 15, 20, 25, 35, 99], 300),
        np.resize([-1, 0, 1], 300),
        np.random.default_rng(3).normal(10, 5, 300).round().clip(-3),
        np.minimum(np.random.default_rng(4).exponential(30, 300).round(), 99),
        np.resize(np.arange(10), 300),
    ],
)
def test_the_end_of_a_scale_is_no_code(cells):
    assert np.array_equal(read(X.assign(v=cells), Y).features.values[:, -1], cells)


@pytest.mark.parametrize(("code", "scale"), [(-999, 2000), (9999, 20_000), (-32_768, 50), (365_243, 3000)])
def test_a_heap_of_codes(code, scale):
    is_coded = np.arange(300) % 10 == 0
    values = read(X.assign(v=np.where(is_coded, code, (scale * X.x3).round(1))), Y).features.values
    assert np.isnan(values[:, -1]).tolist() == is_coded.tolist()


@pytest.mark.parametrize(
    ("y", "word", "n_classes"), [(Y, "?", 2), (np.where(Y, "yes", "no"), "NA", 2), (AGES, "-999", 0)]
)
def test_rows_whose_target_is_a_word_for_none_count_for_nothing(y, word, n_classes):
    is_coded = np.arange(300) % 15 == 0
    dataset = read(X, np.where(is_coded, word, y.astype(str)))
    assert (len(dataset.outcome.classes), (dataset.weights == 0).tolist()) == (n_classes, is_coded.tolist())


def test_only_rows_that_count_are_screened():
    counts = np.arange(300) < 150
    assert list(read(X.assign(c=np.where(counts, Y, Y[::-1])), Y, sample_weight=counts).left_out) == ["c"]


def test_rows_whose_target_is_a_code_count_for_nothing():
    is_coded = np.arange(300) % 15 == 0
    dataset = read(X, np.where(is_coded, -99, Y))
    assert (dataset.outcome.classes.tolist(), (dataset.weights == 0).tolist()) == ([0, 1], is_coded.tolist())
    assert len(read(X, np.where(is_coded, -99, Y), keep="y").outcome.classes) == 3
    weights = 70 + 10 * X.x0 + X.x1
    assert fb.fit(X, weights.mask(is_coded, 999), LINEAR).predict(X) == pytest.approx(weights, abs=0.5)


def test_a_constraint_is_held_against_the_data_given_the_other_columns():
    frame = normal(rng, 1500, 2).eval("x1 = x0 + 0.5 * x1")
    y = events(rng, 3 * frame.x0 - 1.5 * frame.x1)
    assert not read(frame, y, monotone={"x1": -1}).warnings
    with pytest.warns(DataWarning, match="never falls with 'x1'"):
        tuned = fb.tune(frame, y, LINEAR, monotone={"x1": 1}, resampling=FOLDS)
    assert "'x1'" in str(tuned).splitlines()[0]
