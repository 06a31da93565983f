"""The graph and the scorecard read text, dates and codes as the model does."""

import csv
import io
import itertools

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._cells import FileSpellings, Spelling
from fastboot.deployment import scorecard
from tests.export.cases import blend, learner
from tests.export.test_onnx import assert_agrees, session_of
from tests.export.test_scorecard import differences
from tests.models.test_derived import times, with_codes

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
LINEAR = fb.Learner(fb.Network(()))
CHANGES = [
    *(
        str,
        str.upper,
        str.lower,
        str.swapcase,
        " {}".format,
        "{:12}".format,
        "\t{}\r\n".format,
        "\ufeff{}\xa0".format,
    ),
    *("{}.".format, "{}.0".format, "{},00".format, "0{}".format, "'{}'".format, "{}x".format),
    *(
        lambda word: word.replace(" ", "  "),
        lambda word: word.replace(".", ","),
        lambda word: word.lstrip("0"),
    ),
    lambda word: word.replace("é", "e\u0301"),
]
OTHERS = [
    "",
    " ",
    "NA",
    "n/a ",
    "#DIV/0!",
    "null",
    "?",
    "None",
    "TRUE",
    "y",
    "1",
    "0.0",
    "False",
    "No ",
    "new",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def model_of(levels, rare=(), **notes):
    X = pd.DataFrame({"c": [*levels * 4, *rare]}, dtype="category")
    FileSpellings(**notes).attach(X)
    return fb.fit(
        X,
        np.array([*range(len(levels))] * 4 + [-5] * len(rare), float) + 0.5,
        LINEAR,
        task="regression",
        keep="c",
    )


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (["Own home", "Rent", "a+b (c)", "[x]|\\d*", "St. Gallen", "etc."], {}),
        (["Café", "Straße", "ΟΔΟΣ", "Москва", "東京"], {"rare": ["lone"]}),
        (["7", "012", "-3", "2.5", "0"], {}),
        (["a", "A", "b c", "B C", "7", "07", "x", "x "], {}),
        (["no", "yes"], {}),
        (["0", "1"], {}),
        (["False", "True"], {"rare": ["maybe"]}),
        (["NA", "EU", "None"], {"missing": ("new", "1")}),
        (["NB", "NS"], {"not_missing": ("NA",)}),
        ([f"shop {k}" for k in range(150)], {}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_text_is_read_as_the_model_reads_it(levels, options, path):
    words = [change(level) for level, change in itertools.product(levels, CHANGES)]
    assert_agrees(model_of(levels, **options), pd.DataFrame({"c": words + OTHERS}), path, scale=len(levels))


def test_the_codes_of_value_labels(path):
    labels = (("1", "low"), ("2", "high"), ("9", ""))
    model = model_of(["low", "high"], spellings={"c": Spelling(labels=labels)})
    X = pd.DataFrame({"c": ["1", "2.0", "9", "low"]})
    np.testing.assert_array_equal(
        model.predict(X), model.predict(pd.DataFrame({"c": ["low", "high", None, "low"]}))
    )
    assert_agrees(model, X, path, scale=1)


def dated(n_rows, zone="Europe/Rome"):
    X, y, _ = with_codes(n_rows)
    X["when"] = times(n_rows, 900).dt.tz_localize("UTC").dt.tz_convert(zone)
    return X, y + (X.when.dt.hour > 11) + X.when.dt.month / 4 + (X.when.dt.day_of_week == 0)


def far_rows():
    X = with_codes(3000)[0].assign(when=times(3000, 40_000, "1990-01-01", "h").dt.tz_localize("UTC"))
    X.loc[:2, "when"] = pd.NaT
    return X[X.when.isna() | (X.when.dt.year < 2037)]


@pytest.mark.parametrize("n_rows", [130, 600])
def test_cycles_and_codes(n_rows, path):
    X, y = dated(n_rows)
    model = blend(X, y, {"a": learner((3,), "curves"), "b": learner((), "standard")}, with_trees=True)
    assert_agrees(model, far_rows(), path, scale=5)


def test_every_month_of_four_centuries(path):
    X = pd.DataFrame({"t": times(600, 900, unit="D")})
    model = fb.fit(X, X.t.dt.month + X.t.dt.day_of_week / 7, fb.Learner(fb.Network((), inputs="robust")))
    firsts = np.arange("1890-01", "2290-01", dtype="M8[M]").astype("M8[D]")
    days = np.concatenate([firsts, firsts - 1, np.array(["9999-12-31", "1753-01-01"], "M8[D]")])
    found = session_of(model, path).run(None, {"t": days.astype(float)})[0]
    np.testing.assert_allclose(found, model.predict(days[:, None]), atol=1e-4)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_dates_in_another_unit_are_converted_or_refused(unit, path):
    def run(start):
        dates = times(300, 9000, start).to_numpy(f"M8[{unit}]", copy=True)
        model = fb.fit(pd.DataFrame({"born": dates}), np.arange(300.0), LINEAR)
        dates[:2] = "NaT", "NaT" if unit == "ns" else "9999-12-31"
        found = session_of(model, path).run(None, {"born": dates.astype(float)})[0]
        np.testing.assert_allclose(found, model.predict(dates[:, None]), atol=1e-3)

    run("2000-01-01")
    with pytest.raises(Exception, match="column 'born' takes a date as days"):
        run("1960-01-01")


@pytest.mark.parametrize(("inputs", "n_rows"), [("standard", 130), ("robust", 600), ("curves", 600)])
def test_a_scorecard_applied_by_hand(inputs, n_rows, tmp_path):
    model, X = fb.fit(*dated(n_rows), learner((), inputs)), far_rows()
    (card := scorecard(model, tolerance=0)).save(tmp_path / "card.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "card.csv").read_text())))
    assert max(differences(rows, model, X).max(), card.max_difference) < 1e-3
    assert "Europe/Rome" in str(card)
    assert ("-8 (a code)" if inputs == "curves" else "if -8, add") in str(card)


def test_a_scorecard_keeps_the_floor_at_0():
    X = pd.DataFrame({"x": np.linspace(-2, 2, 100)})
    card = scorecard(fb.fit(X, X.x.clip(lower=0), LINEAR), X)
    assert card.max_difference < 1e-4
