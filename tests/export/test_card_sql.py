"""A card's query, run by real databases, against `apply`."""

import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.deployment import scorecard
from tests.export.answers import NAMES, NASTY, case, nasty
from tests.export.test_binned import LINEAR, lender, lenders_card, loans

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def assert_agrees(server, card, X, stored=None):
    server.store((X if stored is None else stored).assign(id=range(len(X))))
    found, expected = server.read(card.to_sql("new", keys="id")).set_index("id"), card.apply(X, n_reasons=0)
    assert list(found) == (["rate"] if "rate" in expected else list(expected))
    for name, column in found.sort_index().items():
        if expected[name].dtype.kind == "f":
            np.testing.assert_allclose(column, expected[name], 1e-12)
        else:
            assert column.tolist() == expected[name].tolist()
    return found


@pytest.mark.parametrize("name", [name for name in NAMES if name != "three"])
def test_every_outcome_and_kind_of_column(name, database):
    model, X = case(name)
    assert_agrees(database, scorecard(model, bins=8), X)


def test_cells_at_each_cut_special_codes_and_new_levels(database):
    card, X = lenders_card(), loans()[0][:300].astype({"months": float, "late": float})
    terms = card.to_frame()
    assert (terms.term == "code").any()
    for row, (name, cut) in enumerate(terms.dropna(subset="lower")[["column", "lower"]].to_numpy()):
        X.loc[[2 * row, 2 * row + 1], name] = cut, cut - 1e-9
    X.loc[:3, "home"] = ["boat", None, " OWN ", "(any other)"]
    assert card.unused
    found = assert_agrees(database, card, X, X.drop(columns=card.unused))
    assert (found.score.dtype.kind, found.prediction.nunique()) == ("i", 2)


def test_a_cell_of_float32_that_reads_as_a_cut_is_not_under_it(database):
    X = pd.DataFrame({"ratio": np.arange(1100) % 11 / 10})
    card = scorecard(fb.fit(X, np.random.default_rng(0).random(len(X)) < X.ratio, LINEAR), X, bins=12)
    assert 0.7 in card.to_frame().lower.tolist()
    singles, expected = X[:11].astype(np.float32), card.apply(X[:11]).score.tolist()
    assert card.apply(singles).score.tolist() == expected
    database.store(singles, types={"ratio": "REAL"})
    assert database.read(card.to_sql("new")).score.tolist() == expected


def test_names_levels_and_labels_stay_text(database):
    model, X = nasty()
    assert_agrees(database, scorecard(model, X, points=-5, odds=0.3, pdo=12.5), X)
    assert NASTY[2].replace("'", "''") in scorecard(model, X, points=600).to_sql("new")


def test_an_amount_exactly_at_its_cutoff_is_accepted_and_a_bad_cell_gets_null(database):
    X, y = loans(800)
    X = X[["debt", "late"]].assign(amount=np.random.default_rng(0).integers(1000, 20_000, len(X)) * 1.0)
    card = scorecard(fb.fit(X, y, LINEAR, costs={"default": "amount", "repaid": 2000}), X, points=600, pdo=2)
    assert "amount" in card.unused
    scores = card.apply(X).score
    X = X[scores % 2 == 0][:40].assign(amount=2000 * 50 * 2 ** ((scores - 600) / 2))
    assert set(assert_agrees(database, card, X).prediction) == {"repaid"}
    assert set(assert_agrees(database, card, X.assign(amount=X.amount + 1)).prediction) == {"default"}
    bad = pd.DataFrame({"debt": ["0.2", "0.2", "0.2", "lots"], "late": "0", "amount": ["5", "-5", None, "5"]})
    database.store(bad, types=dict.fromkeys(bad, "TEXT"))
    assert database.read(card.to_sql("new")).isna().sum(axis=1).tolist() == [0, 3, 3, 3]


def test_an_estimators_card_and_one_with_no_column(database):
    X, y = loans(400)
    X = X[["debt"]]
    assert_agrees(database, scorecard(fb.fit(X, y, LogisticRegression()), X, points=600), X)
    empty = scorecard(fb.fit(X, y, LogisticRegression(C=1e-9)), X, points=600)
    assert empty.unused == ["debt"]
    assert database.read(empty.to_sql("new")).score.tolist() == [empty.base] * len(X)


@pytest.mark.parametrize("table", [[], ["--table", "card.csv"]])
def test_the_command(table, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lender().save("model.npz")
    X = loans()[0]
    X.to_csv("book.csv", index=False)
    words = "--sql card.sql --from loans --key index --points 600 --rows book.csv --json"
    content = json.loads(cli("export", "model.npz", *table, *words.split())[1])
    assert (content["table"], content["cutoff"], (tmp_path / "card.csv").exists()) == (
        "loans",
        528,
        bool(table),
    )
    X[content["columns"]].to_sql("loans", connection := sqlite3.connect(":memory:"))
    found = pd.read_sql((tmp_path / "card.sql").read_text(encoding="utf-8"), connection, index_col="index")
    connection.close()
    assert found.score.tolist() == lenders_card().apply(X).score.tolist()
