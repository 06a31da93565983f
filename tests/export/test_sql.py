"""The query, run by real databases, against the model's own answers."""

import itertools
import json
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._export.sql import query, steps
from fastboot.exceptions import InputError
from tests.export import cases
from tests.export.answers import NAMES, NASTY, assert_answers, case, nasty
from tests.export.databases import connected
from tests.export.test_readings import LINEAR, OTHERS, model_of

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def assert_agrees(database, model, X, stored=None, types=None):
    database.store(X if stored is None else stored, types=types)
    found = database.read(model.to_sql("new"))
    assert list(found) == ["prediction", "probability"][: 1 + (model.positive is not None)]
    assert_answers(model, X, found.prediction, found.get("probability"))


@pytest.mark.parametrize("name", NAMES)
def test_every_outcome_and_family(name, database):
    assert_agrees(database, *case(name))


def test_rows_far_from_training_neither_overflow_nor_underflow(database):
    X = pd.DataFrame({"x": np.linspace(-2, 2, 90)})
    far = pd.DataFrame({"x": [1e4, -1e4, 1e30, -1e100, 1e-300]})
    for y in (X.x > 0, np.digitize(X.x, [-1, 1])):
        assert_agrees(database, fb.fit(X, y, cases.learner((), "standard")), far)


def test_names_levels_and_labels_stay_text(database):
    model, X = nasty()
    for table in (NASTY[1], "a.b", "Step1"):
        database.store(X.assign(**{"the id": range(len(X))}), table)
        found = database.read(model.to_sql(table, keys=["the id", NASTY[2]]))
        assert found["the id"].tolist() == list(range(len(X)))
        assert found[NASTY[2]].tolist() == X[NASTY[2]].tolist()
        assert_answers(model, X, found.prediction, found.probability)


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (["Own home", "Rent", "Café", "Москва", "IT"], {"rare": ["lone"]}),
        (["a", "A", "b c", "7", "07"], {}),
        (["no", "yes"], {}),
        (["NA", "EU", "None"], {"missing": ("new", "1")}),
    ],
)
def test_other_spellings_of_levels(levels, options, database):
    changes = [
        str,
        str.upper,
        str.lower,
        " {}\t\r\n".format,
        "{}x".format,
        lambda word: word.replace(" ", "  "),
    ]
    words = [change(level) for level, change in itertools.product(levels, changes)]
    assert_agrees(database, model_of(levels, **options), pd.DataFrame({"c": [*words, *OTHERS, None]}))


@pytest.mark.parametrize("kind", ["INTEGER", "REAL", "NUMERIC", "BOOLEAN", "TEXT"])
def test_any_type_of_column(kind, database):
    rng = np.random.default_rng(0)
    stored = pd.DataFrame(rng.integers(0, 2, (60, 4)), columns=["number", "flag", "level", "word"])
    X = stored.astype({"flag": bool, "level": "category"}).assign(word=np.where(stored.word, "yes", "no"))
    model = fb.fit(X, stored @ [1, 2, 4, 8.5], LINEAR, task="regression")
    stored = stored.astype({"BOOLEAN": bool, "TEXT": str}.get(kind, int))
    assert_agrees(database, model, X, stored, dict.fromkeys(X, kind))


@pytest.mark.parametrize("zone", [None, "UTC", "America/St_Johns"])
def test_times_as_text_in_any_zone(zone, database):
    when = pd.Series(pd.date_range("2020-01-01", periods=600, freq="31h"))
    y = when.dt.hour // 6 + when.dt.month + when.index / 50
    model = fb.fit(pd.DataFrame({"t": when.dt.tz_localize("UTC").dt.tz_convert(zone)}), y, LINEAR, keep="t")
    texts = ["2021-03-04", "2021-06-30 23:30", "2021-06-30T23:30:15.25", "20210731", "9999-12-31", "NA", None]
    texts += [f"2021-01-31T23:45:00{offset}" for offset in ("Z", "+01:00", "-03:30", "+0545", "-08")]
    database.store(pd.DataFrame({"t": texts}), types={"t": "TEXT"})
    expected = [model.predict(pd.DataFrame({"t": [text]}))[0] for text in texts]
    np.testing.assert_allclose(database.read(model.to_sql("new")).prediction, expected, atol=1e-4)


def test_dates_and_intervals_in_their_own_types(database):
    days = np.arange(-30, 30) * 1.3
    X = pd.DataFrame(
        {"on": pd.date_range("1969-11-01", periods=60, freq="3D")[::-1], "for": days**3 / 99 * cases.DAY}
    )
    X["for"] = X["for"].dt.round("s")
    model = fb.fit(X, days + days**3 / 99, LINEAR, keep=list(X))
    stored = X.assign(on=X.on.dt.strftime("%Y-%m-%d"))
    if database.kind == "sqlite":
        stored["for"] = X["for"].astype(str)
    assert_agrees(database, model, X, stored, {"on": "DATE"})


def test_a_row_that_cannot_be_read_gets_null(database):
    when = pd.date_range("2020-01-01", periods=60)
    X = pd.DataFrame({"x": np.arange(60.0) % 7, "t": when, "years": np.linspace(1, 2, 60)})
    model = fb.fit(X, np.arange(60) % 7, LINEAR, task="count", exposure="years", keep=["x", "t"])
    bad = {
        "x": ["many", "1,5", "inf", "1e200"],
        "t": ["31/01/2020", "2020-02-30", "18262"],
        "years": ["-1", None],
    }
    good = {"x": " 3 ", "t": "2020-01-05", "years": "1.5"}
    rows = [good, good | {"x": "N/A"}, *(good | {name: cell} for name in bad for cell in bad[name])]
    database.store(pd.DataFrame(rows), types=dict.fromkeys(good, "TEXT"))
    found = database.read(model.to_sql("new")).prediction
    expected = model.predict(pd.DataFrame({"x": [3, np.nan], "t": when[4], "years": 1.5}))
    np.testing.assert_allclose(found[:2], expected, 1e-5)
    assert found[2:].isna().all()


def test_an_absent_column_is_an_error(database):
    model, X = case("costs")
    database.store(X.drop(columns="ward"))
    with pytest.raises(Exception, match="ward"):
        database.read(model.to_sql("new"))


def test_a_schema_and_a_view(database):
    (model, X), schema = case("costs"), "public" if database.kind == "postgres" else "main"
    database.store(X, "viewed")
    database.connection.execute(f"CREATE VIEW scored AS {model.to_sql('viewed', schema=schema)}")
    assert_answers(model, X, *database.read("SELECT * FROM scored").to_dict("list").values())


def test_a_level_is_looked_up_only_once():
    """DuckDB would copy one lookup into each branch of another, which for 1,500 levels takes 18 GB."""
    assert set(re.findall(r"CASE ([^\s\d]+)", case("quantity")[0].to_sql("new"))) == {"WHEN", "v"}


def test_scores_that_only_rank_are_not_called_probabilities(database):
    X = case("costs")[1][["a", "b"]]
    model = fb.fit(X, X.a + X.b**2 > 1, cases.learner((2,), "standard", objective="auc"))
    database.store(X)
    found = database.read(model.to_sql("new"))
    assert list(found) == ["prediction", "score"]
    assert found.prediction.tolist() == model.predict(X).tolist()
    assert found.score.argsort().tolist() == model.decision_function(X).argsort().tolist()


def test_more_columns_than_a_step_may_have(monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=[*"abcd"])
    model = cases.blend(X, X.a * X.b, {"deep": cases.learner((2,), "curves")})
    monkeypatch.setattr(query, "MOST_COLUMNS", 200)
    with pytest.raises(InputError, match="a step needs"):
        model.to_sql("new")
    monkeypatch.setattr(steps, "_BATCH", 50)
    with connected("sqlite") as database:
        assert_agrees(database, model, X)


def test_a_model_too_large_is_refused_with_the_way_to_a_smaller_one(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    model = fb.fit(X, y, fb.Learner(fb.Network((700, 700)), fb.trainers.AdamW(0.01, 1)))
    with pytest.raises(InputError, match=r'too large for SQL.*models="additive"'):
        model.to_sql("new")
    monkeypatch.setattr(query, "_MOST_CHARACTERS", 1_000)
    with pytest.raises(InputError, match=r"too large for SQL: its query has [\d,]+ characters"):
        case("costs")[0].to_sql("new")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": ""}, "empty name"),
        ({"table": "a\0"}, "NUL"),
        ({"table": None}, "table must be given by its name"),
        ({"table": "a", "keys": 3}, "key must be given by its name"),
        ({"table": "a", "keys": "Prediction"}, "keys must differ"),
    ],
)
def test_bad_names(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        case("costs")[0].to_sql(**options)


def test_the_command(cli, tmp_path):
    (model, X), path = case("costs"), tmp_path / "score.sql"
    model.save(saved := tmp_path / "model.npz")
    assert "'new_rows'" in cli("export", saved, "--sql", path)[1]
    content = json.loads(
        cli("export", saved, "--sql", path, "--from", "loans", "--key", "index", "--json")[1]
    )
    assert (content["format"], content["table"], content["keys"]) == ("sql", "loans", ["index"])
    X.to_sql("loans", connection := sqlite3.connect(":memory:"))
    found = pd.read_sql(path.read_text(encoding="utf-8"), connection, index_col="index")
    connection.close()
    assert_answers(model, X, found.prediction, found.probability)
    assert "--key goes with --sql" in cli("export", saved, "--calculator", path, "--key", "a")[2]
