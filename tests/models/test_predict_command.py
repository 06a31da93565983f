import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.cli.commands.predict import _json, _spelt
from fastboot.tables import read_table
from tests.models.cases import KINDS, model_of, table

NEW, VALUE = table(40, seed=1)
# Older pandas needs the argument to read floats exactly.
pytestmark = pytest.mark.filterwarnings("ignore:The .float_precision. argument")


@pytest.fixture
def predict(cli, tmp_path):
    def run(model, rows, *flags):
        model.save(tmp_path / "model.npz")
        text = rows if isinstance(rows, str) else rows.to_csv(index=False)
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        return cli("predict", tmp_path / "model.npz", tmp_path / "new.csv", *flags)

    return run


def frame_of(out):
    return pd.read_csv(io.StringIO(out), float_precision="round_trip")


@pytest.mark.parametrize("kind", KINDS)
def test_csv_and_json_hold_what_the_library_predicts(kind, predict):
    model = model_of(kind)
    rows = NEW[NEW.columns[::-1]].rename(columns=str.upper).assign(note="unused")
    status, out, err = predict(model, rows)
    assert (status, err) == (0, "")
    printed, content = frame_of(out), json.loads(predict(model, rows, "--json")[1])
    word = "score" if kind == "scores" else "probability"
    assert list(printed) == ["prediction", *(f"{word}_{label}" for label in model.classes)]
    assert printed.prediction.tolist() == content["predictions"] == model.predict(NEW).tolist()
    assert content["n_rows"] == len(NEW)
    if kind == "scores":
        assert content["scores"] == printed.iloc[:, 1:].to_numpy().tolist()
        assert "probabilities" not in content
    elif len(model.classes):
        assert content["classes"] == model.classes.tolist()
        assert content["probabilities"] == model.predict_proba(NEW).tolist()
        np.testing.assert_array_equal(printed.iloc[:, 1:], model.predict_proba(NEW))


def test_every_missing_column_is_named(predict):
    status, out, err = predict(model_of("two"), NEW.drop(columns=["age", "site"]))
    assert (status, out) == (2, "")
    assert "'age', 'site'" in err


def test_a_level_never_seen_gets_one_warning_and_a_prediction(predict):
    status, out, err = predict(model_of("two"), NEW.replace("west", "east"))
    assert status == 0
    assert err.count("warning:") == err.count("'east'") == 1
    assert frame_of(out).notna().to_numpy().sum() == 3 * len(NEW)


def test_one_row_and_a_row_of_missing_cells(predict):
    assert len(frame_of(predict(model_of("two"), NEW[:1])[1])) == 1
    _, out, _ = predict(model_of("two"), NEW.mask(NEW.age == NEW.age[3]))
    assert len(frame_of(out)) == len(NEW)


def test_labels_stay_text_in_a_spreadsheet(predict):
    labels = np.array(["=1+1", '@a,"b"', "-1"])
    model = fb.fit(NEW, labels[np.digitize(VALUE, [0, 1])])
    header, *rows = csv.reader(io.StringIO(predict(model, NEW)[1]))
    assert header == ["prediction", "probability_-1", "probability_=1+1", 'probability_@a,"b"']
    assert {row[0] for row in rows} == {"'=1+1", '\'@a,"b"', "-1"}


def test_boolean_columns_may_be_spelt_as_words_or_digits(predict):
    X = NEW.assign(smoker=NEW.smoker == "yes")
    model = fb.fit(X, VALUE)
    for smoker in (X.smoker, X.smoker.astype(str).str.upper(), X.smoker.astype(int)):
        _, out, err = predict(model, X.assign(smoker=smoker))
        assert (frame_of(out).prediction.tolist(), err) == (model.predict(X).tolist(), "")


@pytest.mark.parametrize("header", [False, ["a", "b"], ["0", "1"]])
def test_a_model_of_an_array_takes_columns_in_order(header, predict):
    X = NEW[["age", "dose"]]
    model = fb.fit(X.to_numpy(), VALUE)
    _, out, _ = predict(model, X.to_csv(index=False, header=header), *["--header"] * (header == ["0", "1"]))
    assert frame_of(out).prediction.tolist() == model.predict(X).tolist()
    status, _, err = predict(model, NEW)
    assert status == 2
    assert "just those 2, in their order, but it has 5" in err


def test_new_rows_are_read_as_the_training_file_was(predict, tmp_path):
    rows = NEW[["age", "dose"]].fillna(-999)
    text = rows.assign(value=VALUE)[["age", "value", "dose"]].to_csv(index=False, header=False)
    read = read_table(io.StringIO(text), target=2, missing=-999)
    model = fb.fit(read.X, read.y)._of_file(read.target, read.missing)
    expected = model.predict(read.X).tolist()
    for new in (text, rows.to_csv(index=False, header=False)):
        assert frame_of(predict(model, new)[1]).prediction.tolist() == expected
    assert fb.load(tmp_path / "model.npz").predict(rows.to_numpy()).tolist() == expected


def test_a_file_that_is_no_model_exits_2(cli, tmp_path):
    NEW.to_csv(tmp_path / "new.csv")
    status, out, err = cli("predict", tmp_path / "new.csv", tmp_path / "new.csv")
    assert (status, out) == (2, "")
    assert "new.csv is not a fastboot model" in err


def test_a_folder_and_standard_input_give_utf8_in_any_locale(tmp_path):
    model = fb.fit(NEW, np.where(VALUE > 0, "良", "悪"))
    model.save(tmp_path / "model.npz")
    done = subprocess.run(
        [sys.executable, "-m", "fastboot", "predict", tmp_path, "-"],
        input=NEW.to_csv().encode(),
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert frame_of(done.stdout.decode()).prediction.tolist() == model.predict(NEW).tolist()


def dated(n_rows=60):
    days = np.random.default_rng(0).integers(0, 20_000, n_rows)
    return pd.DataFrame({"seen": days.astype("M8[D]"), "wait": (days * 977).astype("m8[s]")}), days > 9000


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%Y%m%d"])
def test_dates_and_durations_are_read_as_the_library_takes_them(form, predict):
    X, y = dated()
    model = fb.fit(X, y)
    status, out, err = predict(model, X.assign(seen=X.seen.dt.strftime(form)))
    assert (status, err.count("warning"), "the day first" in err) == (0, "/" in form, "/" in form)
    np.testing.assert_array_equal(frame_of(out).iloc[:, 1:], model.predict_proba(X))


def test_a_date_that_would_take_a_guess_gets_no_prediction(predict):
    status, out, err = predict(fb.fit(*dated()), "seen,wait\n01/02/2020,3 days\n")
    assert (status, out) == (2, "")
    assert "'seen' holds '01/02/2020' on line 2" in err


def test_dates_that_were_levels_or_numbers_in_training_still_are(predict):
    # January has no 32nd, so these are no dates in training; the later rows alone would pass for some.
    X = pd.DataFrame({"text": ["01/02/2020", "03/04/2020"] * 30, "number": np.arange(60) + 20200101})
    model = fb.fit(X.astype({"text": "category"}), ["a", "b"] * 30, keep=list(X))
    X = X[:30]
    np.testing.assert_array_equal(frame_of(predict(model, X)[1]).iloc[:, 1:], model.predict_proba(X))


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
def test_rare_and_new_levels_of_a_pooled_column_get_no_warning(predict):
    towns = [f"T{row % 12_000}" for row in range(24_000)] + ["Rome", "Oslo"] * 500
    y = np.random.default_rng(0).random(len(towns)) < 0.5
    read = read_table(io.StringIO(pd.DataFrame({"town": towns, "y": y}).to_csv(index=False)))
    assert read.X.town.tolist() == towns
    assert "12,002 levels" in read.warnings[0]
    model = fb.fit(read.X, read.y)
    status, out, err = predict(model, "town\nROME\nT5\nAtlantis\n")
    assert (status, err) == (0, "")
    expected = model.predict_proba(pd.DataFrame({"town": ["Rome", "T6", "T7"]}))
    np.testing.assert_array_equal(frame_of(out).iloc[:, 1:], expected)


def rows_of(out):
    return list(csv.DictReader(io.StringIO(out)))


@pytest.mark.parametrize("kind", ["two", "three", "regression"])
def test_reasons_are_the_strongest_pushes_towards_the_answer_and_never_the_other_way(kind, predict):
    model = model_of(kind)
    pushes = pd.DataFrame(model.contributions(NEW), columns=model.columns)
    if kind == "regression":
        pushes = pushes.mul(np.sign(model.predict(NEW) - model.baseline), axis=0)
    expected = [list(row[row > 0].nlargest(3).index) for _, row in pushes.iterrows()]
    assert len(set(map(len, expected))) > 1
    assert json.loads(predict(model, NEW, "--reasons", 3, "--json")[1])["reasons"] == expected
    printed, plain = rows_of(predict(model, NEW, "--reasons", 3)[1]), rows_of(predict(model, NEW)[1])
    assert [[row.pop(f"reason_{n}") for n in (1, 2, 3)] for row in printed] == [
        [*one, "", "", ""][:3] for one in expected
    ]
    assert printed == plain


def test_a_reason_is_the_user_s_own_name_and_stays_text(predict):
    rows = NEW[["age"]].rename(columns={"age": "=age, years"})
    model = fb.fit(rows, VALUE > 1)
    printed = rows_of(predict(model, rows, "--reasons", 9)[1])
    assert {row["reason_1"] for row in printed} == {"'=age, years", ""}
    assert "reason_2" not in printed[0]


IDS = ["007", "12345678901234567890123", "NA", "", "1.50", "=1+1", 'a,"b"', "-5", "ü"]


@pytest.mark.parametrize("form", ["csv", "stdin", "xlsx", "parquet"])
def test_copied_columns_are_as_written(form, cli, tmp_path, monkeypatch):
    model, path = model_of("two"), tmp_path / f"new.{form}"
    model.save(tmp_path / "model.npz")
    # A workbook would hold the formula, and no value for it.
    ids = [one.lstrip("=") for one in IDS] if form == "xlsx" else IDS
    rows = NEW[: len(ids)].assign(ID=ids, age=[f"0{age:.2f}" for age in NEW.age[: len(ids)]])
    if form == "parquet":
        pytest.importorskip("pyarrow")
    {"xlsx": rows.to_excel, "parquet": rows.to_parquet}.get(form, rows.to_csv)(path, index=False)

    def run(*flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(rows.to_csv(index=False)))
        status, out, err = cli(
            "predict", tmp_path, "-" if form == "stdin" else path, "--copy", "id", "--copy", "age", *flags
        )
        assert (status, err) == (0, "")
        return out

    content, printed = json.loads(run("--json")), rows_of(run())
    assert content["copied"] == {"ID": ids, "age": rows.age.tolist()}
    assert content["probabilities"] == model.predict_proba(NEW[: len(ids)]).tolist()
    assert list(printed[0])[:3] == ["ID", "age", "prediction"]
    assert [row["ID"] for row in printed] == [one.replace("=", "'=") for one in ids]


def test_a_model_of_an_array_passes_over_copied_columns(predict):
    numbers = NEW[["age", "dose"]]
    model = fb.fit(numbers.to_numpy(), VALUE)
    for rows, name in [(numbers.assign(ID=range(40))[["age", "ID", "dose"]], "ID"), (numbers, "age")]:
        content = json.loads(predict(model, rows, "--copy", name, "--json")[1])
        assert content["copied"] == {name: rows[name].astype(str).tolist()}
        assert content["predictions"] == model.predict(numbers.to_numpy()).tolist()


def test_an_interval_is_the_library_s(predict):
    model = fb.tune(*table(), models="linear").model
    expected = model.predict_interval(NEW, 0.8).tolist()
    assert json.loads(predict(model, NEW, "--interval", 0.8, "--json")[1])["intervals"] == expected
    assert (
        frame_of(predict(model, NEW, "--interval", 0.8)[1])[["low", "high"]].to_numpy().tolist() == expected
    )


@pytest.mark.parametrize(
    ("kind", "flags", "message"),
    [
        ("two", ("--reasons", 0), "--reasons must be at least 1"),
        ("two", ("--copy", "sight"), "did you mean 'site'"),
        ("two", ("--copy", "prediction"), "one of its own columns"),
        ("two", ("--interval", 0.9), "this model predicts classes"),
        ("regression", ("--interval", 90), "--interval must be below 1"),
        ("regression", ("--interval", 0.9), "held-out errors"),
    ],
)
def test_a_flag_that_cannot_be_met_prints_nothing(kind, flags, message, predict):
    status, out, err = predict(model_of(kind), NEW.assign(prediction=1), *flags)
    assert (status, out) == (2, "")
    assert message in err


def test_numbers_of_any_size_are_written_exactly():
    numbers = np.random.default_rng(0).normal(size=(40, 5)) * 10.0 ** np.arange(-20, 20)[:, None]
    column = np.r_[numbers.ravel(), 0, -0.0, 1e-4, 1e15, 1e16, 5, np.inf]
    assert _spelt(column) == list(map(repr, column.tolist()))
    assert json.loads(_json(numbers)) == numbers.tolist()
