import io
import json

import numpy as np
import pytest

import fastboot as fb
from tests.models.cases import model_of, table
from tests.report.test_pages import Read

X, VALUE = table(300, seed=3)
ROWS = X.assign(outcome=np.where(VALUE > 1, "bad", "good"))


@pytest.fixture
def explain(cli, tmp_path):
    def run(rows, *flags):
        model_of("average")._of_file("outcome", ()).save(tmp_path / "model.npz")
        rows.to_csv(tmp_path / "new.csv", index=False)
        return cli("explain", tmp_path, tmp_path / "new.csv", *flags)

    return run


def test_it_prints_and_writes_what_the_library_finds(explain, tmp_path):
    expected = fb.explain(model_of("average"), X, ROWS.outcome, measure="auc", max_rows=280, rng=3)
    flags = "--measure", "auc", "--max-rows", 280, "--seed", 3
    assert explain(ROWS, *flags, "--out", tmp_path / "out") == (0, f"{expected}\n", "")
    content = json.loads(explain(ROWS.rename(columns={"outcome": "y"}), *flags, "--target", "y", "--json")[1])
    assert content == json.loads(json.dumps(expected.to_dict()))
    assert content == json.loads((tmp_path / "out" / "result.json").read_text("utf-8"))
    assert len(Read(tmp_path / "out" / "report.html").figures) == 1 + len(expected.effects)


@pytest.mark.parametrize("rows", [X, ROWS.assign(outcome=np.nan)], ids=["absent", "empty"])
def test_without_outcomes_it_gives_effects_and_says_why_no_importance(rows, explain):
    status, out, err = explain(rows, "--json")
    content = json.loads(out)
    assert (status, content["importance"], list(content["effects"])) == (
        0,
        {},
        list(X.drop(columns="constant")),
    )
    assert "no outcomes in a column 'outcome'" in content["warnings"][0]
    assert content["warnings"][0] in err


def test_outcomes_that_were_asked_for_or_are_wrong_are_an_error(explain):
    for rows, flags, named in [
        (X, ("--target", "status"), "'status'"),
        (X, ("--measure", "auc"), "'outcome'"),
        (ROWS.replace("good", "fine"), (), "'fine'"),
    ]:
        status, out, err = explain(rows, *flags)
        assert (status, out) == (2, "")
        assert named in err


def test_it_reads_standard_input(explain, cli, tmp_path, monkeypatch):
    expected = explain(ROWS)
    monkeypatch.setattr("sys.stdin", io.StringIO(ROWS.to_csv(index=False)))
    assert cli("explain", tmp_path, "-") == expected


def test_rows_count_by_the_column_that_weighted_training(cli, tmp_path):
    model, weights = model_of("average"), np.where(X.age > 50, 5, 1)
    model._of_file("outcome", (), weight_column="n").save(tmp_path / "model.npz")
    ROWS.assign(n=weights).to_csv(tmp_path / "new.csv", index=False)
    for flags, own in [((), weights), (("--no-weights",), None)]:
        expected = fb.explain(model, X, ROWS.outcome, sample_weight=own)
        assert cli("explain", tmp_path, tmp_path / "new.csv", *flags)[1] == f"{expected}\n"
