import io
import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from tests.validation.cases import COLUMNS, LINEAR, model, patients

ROWS = patients(300)
AUC = ("--measure", "auc")


@pytest.fixture
def files(tmp_path):
    model(cost=4)._of_file("two", ()).save(tmp_path / "model.npz")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "model.npz", tmp_path / "rows.csv"


@pytest.fixture
def content(cli):
    def run(*words):
        status, out, err = cli("validate", *words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")
def test_it_gives_what_the_function_does(files, content):
    groups = ROWS.index // 2 + 1000
    ROWS.assign(id=groups, w=ROWS["amount"] / 3).to_csv(files[1], index=False)
    flags = ("--by", "Sex", "--by", "site", "--against", "risk", "--weights", "w", "--groups", "id")
    found = content(*files, "--measure", "ROC AUC", *flags, "--threads", 1)
    keywords = {
        "by": ["sex", "site"],
        "against": ROWS["risk"],
        "sample_weight": ROWS["amount"] / 3,
        "groups": groups,
    }
    expected = fb.validate(model(cost=4), ROWS, ROWS["two"], "auc", **keywords)
    assert (found["n_rows"], found["n_groups"]) == (300, 150)
    assert found["measures"]["ROC AUC"]["interval"] == pytest.approx(expected["auc"].interval)
    assert found["differences"]["ROC AUC"]["p_value"] == pytest.approx(expected.difference().p_value)
    west = found["subgroups"]["site"]["west"]["measures"]["ROC AUC"]
    assert west["estimate"] == pytest.approx(expected.subgroups["site"]["west"]["auc"].estimate)
    assert found["drift"] == pytest.approx(expected.drift)


def test_another_model_with_other_columns_from_standard_input(files, content, monkeypatch, tmp_path):
    other = model(columns=("dose", "site"))
    other.save(tmp_path / "other.npz")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(files[1].read_bytes())))
    found = content(files[0], "-", *AUC, "--against", tmp_path / "other.npz")
    auc = fb.measures.score("auc", ROWS["two"], other.predict_proba(ROWS))
    assert found["against"]["auc"]["estimate"] == pytest.approx(auc)


def test_a_score_on_which_higher_is_safer(files, content):
    ROWS.assign(bureau=800 - 400 * ROWS["risk"]).to_csv(files[1], index=False)
    backwards, mended = (content(*files, *AUC, f"--against={name}") for name in ("bureau", "-bureau"))
    assert any("backwards" in text for text in backwards["warnings"])
    assert mended["against"]["auc"]["estimate"] == pytest.approx(1 - backwards["against"]["auc"]["estimate"])


def test_spellings_and_missing_targets(files, content):
    days = pd.date_range("2020-01-01", periods=300)
    messy = ROWS.assign(
        two=ROWS["two"].str.upper().where(ROWS.index >= 10), day=days, grade=ROWS.index % 2 / 2
    )
    messy.loc[::2, "site"] = messy["site"].str.title()
    messy.to_csv(files[1], index=False, sep=";", decimal=",")
    found = content(*files, *AUC, "--by", "site", "--by", "day", "--by", "last")
    auc = fb.measures.score("auc", ROWS["two"][10:], model(cost=4).predict_proba(ROWS[10:]))
    assert (found["n_rows"], found["measures"]["auc"]["estimate"]) == (290, pytest.approx(auc))
    assert "dropped 10 rows" in found["warnings"][0]
    assert [len(found["subgroups"][name]) for name in ("site", "day")] == [3, 4]
    assert list(found["subgroups"]["grade"]) == ["0", "0.5"]


@pytest.mark.parametrize("header", [True, False])
def test_a_model_of_an_array(files, content, header):
    X = ROWS[["age", "dose"]]
    plain = fb.fit(X.to_numpy(), ROWS["value"], LINEAR)
    plain.save(files[0])
    ROWS[["value", "age", "site", "dose"]].to_csv(files[1], index=False, header=header)
    found = content(*files, "--target", "first", "--by", 3, "--measure", "mae")
    assert found["measures"]["mae"]["estimate"] == pytest.approx(
        np.abs(plain.predict(X) - ROWS["value"]).mean()
    )


def test_without_a_header_no_input_is_taken_for_the_target(files, cli, content):
    ROWS[["value", "age", "dose"]].to_csv(files[1], index=False, header=False)
    table = fb.tables.read_table(files[1], target="first")
    fb.fit(table.X, table.y, LINEAR)._of_file(table.target, ()).save(files[0])
    assert content(*files, "--measure", "r2")["measures"]["r2"]["estimate"] > 0.5
    ROWS[["age", "dose"]].to_csv(files[1], index=False, header=False)
    status, _, err = cli("validate", *files)
    assert (status, "the target among them" in err) == (2, True)


def test_a_class_that_looks_like_a_missing_cell(files, content):
    y = ROWS["two"].replace("dead", "NA")
    fb.fit(ROWS[COLUMNS], y, LINEAR).save(files[0])
    ROWS.assign(two=y).to_csv(files[1], index=False)
    assert content(*files, *AUC, "--target", "two")["classes"] == y.value_counts().to_dict()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--target", "many"), "the target 'many' names '"),
        (("--target", "Age"), "one of the model's inputs"),
        (("--by", "colour"), "lacks 1 column: 'colour'"),
        (("--by", "two"), "is the target"),
        (("--by", "99"), "--by 99 is no column"),
        (("--weights", "dose"), "must not be negative"),
        (("--against", "gone.npz"), "gone.npz"),
        (("--against=-site",), "can reverse 'site' only"),
    ],
)
def test_bad_input_is_named(files, cli, flags, message):
    status, out, err = cli("validate", *files, *flags)
    assert (status, out) == (2, "")
    assert message in err
