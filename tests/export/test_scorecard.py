"""The table, applied as its docstring tells a reader to, against the model."""

import calendar
import csv
import io
import json
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.deployment import scorecard
from tests.export.cases import as_numbers, blend, fitted, learner, new_rows, table, targets, tuned
from tests.models import test_version_1 as version_1

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
each_task = pytest.mark.parametrize("task", ["two", "three", "quantity"])
# Coefficients keep six digits, and a row has a dozen columns, each up to a few scales from its center.
ROUNDING = 1e-4


@pytest.fixture
def saved(tmp_path):
    def rows_of(card):
        card.save(tmp_path / "table.csv")
        return list(csv.DictReader(io.StringIO((tmp_path / "table.csv").read_text(encoding="utf-8"))))

    return rows_of


def by_the_manual(rows, X):
    """Return the totals (n_rows, n_totals) and the cutoff. Nothing here is from fastboot."""
    terms = defaultdict(list)
    for row in rows:
        points = np.array([float(cell or "nan") for name, cell in row.items() if name.startswith("points")])
        terms[row["column"], row["term"]].append((row["value"].removeprefix("'"), points))

    def value(column, term, default):
        return float(terms[column, term][0][0]) if terms[column, term] else default

    def points_of(name, cell):
        if pd.isna(cell) or any(
            word in (cell, f"{cell}", f"{cell}".removesuffix(".0"))
            for word, _ in terms["", "means_missing"] + terms[name, "means_missing"]
        ):
            return terms[name, "missing"][0][1]
        if any(cell == float(code) for codes, _ in terms[name, "other_codes"] for code in codes.split()[2:]):
            return terms[name, "missing"][0][1]
        for code, points in terms[name, "code"]:
            if cell == float(code):
                return points
        if cell in (levels := dict(terms[name, "level"])):
            return levels[cell]
        if terms[name, "other"]:
            return terms[name, "other"][0][1]
        if terms[name, "per_unit"]:
            held = min(max(cell, value(name, "lower", -np.inf)), value(name, "upper", np.inf))
            return held * terms[name, "per_unit"][0][1]
        knots, points = zip(*terms[name, "knot"], strict=True)
        return [np.interp(cell, list(map(float, knots)), total) for total in np.transpose(points)]

    totals = terms["", "intercept"][0][1]
    for name, [(source, _)] in [(name, found) for (name, term), found in terms.items() if term == "source"]:
        unit = terms[name, "unit"][0][0]
        zone = "UTC" if unit == "by the local clock" else unit.split()[-1]
        local = pd.to_datetime(X[source], utc=True).dt.tz_convert(zone).dt
        steps = {"h": local.strftime("%-H"), "w": local.day_name(), "m": local.strftime("%b")}[name[0]]
        order = {"h": [*map(str, range(24))], "w": [*calendar.day_name], "m": [*calendar.month_abbr]}[name[0]]
        ends = {level: [*map(order.index, level.split(" to "))] for level, _ in terms[name, "level"]}
        X = X.assign(
            **{
                name: steps.map(
                    {order[k]: level for level, e in ends.items() for k in range(e[0], e[-1] + 1)}
                )
            }
        )
    for name in filter(lambda name: terms[name, "missing"], X):
        cells = X[name] if terms[name, "level"] else as_numbers(X[name])
        totals = totals + np.array([points_of(name, cell) for cell in cells])
    return totals.clip(value("", "total_lower", -np.inf), value("", "total_upper", np.inf)), value(
        "", "cutoff", None
    )


def differences(rows, model, X):
    totals = by_the_manual(rows, X)[0]
    if not len(model.classes):
        return np.abs(totals[:, 0] - model.predict(X))
    if len(model.classes) == 2:
        positive = model.predict_proba(X)[:, model.classes.tolist().index(model.positive)]
        return np.abs(1 / (1 + np.exp(-totals[:, 0])) - positive)
    return np.abs(np.exp(totals) / np.exp(totals).sum(axis=1, keepdims=True) - model.predict_proba(X)).max(
        axis=1
    )


@each_task
@pytest.mark.parametrize("inputs", ["standard", "robust", "curves"])
def test_one_fit_is_reproduced(task, inputs, saved):
    model, X = fitted(task, (), inputs), new_rows(wild=inputs != "standard")
    card, scale = scorecard(model, tolerance=0), 50 if task == "quantity" else 1
    assert differences(saved(card), model, X).max() < ROUNDING * scale
    assert card.simulated
    assert card.max_difference < ROUNDING * scale


@pytest.mark.parametrize(
    ("task", "models"), [("two", "linear,additive"), ("three", "additive"), ("quantity", "linear")]
)
def test_an_average_is_as_close_as_stated(task, models, saved):
    model, X = tuned(task, models), new_rows()
    card = scorecard(model, X)
    gaps = differences(rows := saved(card), model, X)
    assert (card.n_rows, card.simulated) == (len(X), False)
    assert (card.mean_difference, card.max_difference) == pytest.approx(
        (gaps.mean(), gaps.max()), rel=1e-3, abs=1e-5
    )
    assert f"{card.max_difference:.2g} at most" in rows[-1]["value"]
    assert f"{card.max_difference:.2g} at most" in " ".join(str(card).split())
    if task == "three":
        assert list(rows[0])[3:] == ["points_0", "points_10", "points_20"]
        assert "total for 10 = " in str(card)
    if task == "two":
        totals, cutoff = by_the_manual(rows, X)
        assert card.same_decision == np.mean((totals[:, 0] > cutoff) == (model.predict(X) == "bad"))


def test_simulated_rows_tell_what_real_ones_would():
    """These columns are independent, so all that the simulation lacks is their shape between deciles."""
    model = tuned("two", "linear,additive")
    simulated, real = scorecard(model), scorecard(model, table(5000, seed=2)[0])
    assert 0.5 < simulated.mean_difference / real.mean_difference < 2
    assert simulated.to_dict()["terms"][:-1] == real.to_dict()["terms"][:-1]


def test_the_table_is_the_mean_of_the_fits_logits(saved):
    X, value = table()
    learners = {"linear": learner((), "robust"), "additive": learner((), "curves", proportions={"bad": 0.6})}
    model, rows = blend(X, targets(value, "two"), learners, positive="good"), X[X.amount < 3][:50]
    features = model._features(rows)
    logits = sum(
        share * (fits.ensemble.outputs(features) + fits.rule.offsets[:, None]).mean(axis=0)
        for _, share, fits in model._blend.members
    )
    np.testing.assert_allclose(
        by_the_manual(saved(scorecard(model, tolerance=0)), rows)[0], logits, 0, ROUNDING
    )


def test_a_wider_tolerance_has_fewer_knots_and_is_kept():
    def curves(tolerance):
        frame = scorecard(tuned("two", "linear,additive"), tolerance=tolerance).to_frame()
        knots = frame[frame.term == "knot"].astype({"value": float})
        return {name: (own.value, own.points) for name, own in knots.groupby("column")}

    exact, n_knots = curves(0), []
    for tolerance in (0.005, 0.02, 0.2):
        short = curves(tolerance)
        for name, (knots, points) in exact.items():
            # No column here is ever negative, and a count of days is whole.
            is_possible = (knots >= 0) & ((knots % 1 == 0) | (name != "stay"))
            assert np.abs(np.interp(knots, *short[name]) - points)[is_possible].max() <= tolerance + 1e-5
        n_knots.append(sum(len(knots) for knots, _ in short.values()))
    assert n_knots[0] > n_knots[1] > n_knots[2]


def test_a_linear_model_reads_as_the_equation_that_made_the_data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.uniform(20, 80, 300), "arm": rng.choice(["a", "b", "c"], 300, p=[0.2, 0.6, 0.2])}
    )
    y = 7 - 0.25 * X.age + X.arm.map({"a": 3, "b": 0, "c": -2})
    card = scorecard(fb.fit(X, y, fb.Learner(fb.Network((), decay=1e-6))))
    points = card.to_frame().fillna({"value": ""}).set_index(["term", "value"]).points.sort_index()
    found = [points["intercept"].item(), points["per_unit"].item(), *points["level"]]
    assert found == pytest.approx([7, -0.25, 3, 0, -2], abs=0.01)
    assert str(card).startswith(f"total = {found[0]:.7g}\n    - {-found[1]:.6g} * age")


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_the_cutoff_decides_as_the_model_does(positive, saved):
    X, value = table()
    settings = learner((), "robust", proportions={"bad": 0.5})
    model = fb.fit(X, targets(value, "two"), settings, costs={"bad": 5}, positive=positive)
    totals, cutoff = by_the_manual(saved(scorecard(model)), X)
    assert cutoff == pytest.approx(np.log(5) * (-1 if positive == "bad" else 1), abs=1e-6)
    assert ((totals[:, 0] > cutoff) == (model.predict(X) == positive)).all()


def test_a_rule_or_a_probability_that_the_table_lacks_is_not_claimed():
    X, value = table()
    card = scorecard(fb.fit(X, targets(value, "two"), learner((), "robust"), costs={"bad": "amount"}))
    assert card.same_decision is None
    assert "cutoff" not in set(card.to_frame().term)
    assert "not in this table" in " ".join(str(card).split())
    ranking = fb.fit(X, targets(value, "two"), learner((), "standard", objective="auc"))
    assert "The score of class 'bad'" in str(scorecard(ranking))


def test_text_stays_text_and_the_user_s_codes_are_kept(saved):
    model = fitted("two", (), "robust")._of_file("y", ("-999", "@none"))
    X = new_rows()
    X.loc[:3, "dose"], X.loc[2:5, "site"] = -999, "@none"
    rows = saved(card := scorecard(model))
    assert {"'=west", "'@none", "süd"} <= {row["value"] for row in rows}
    assert differences(rows, model, X).max() < ROUNDING
    assert len(json.loads(json.dumps(card.to_dict(), allow_nan=False))["terms"]) == len(rows)


def test_a_file_of_format_1(tmp_path, saved):
    """Each stored one has a hidden layer, which is cut out here."""
    with np.load(version_1.FOLDER / "regression.npz") as file:
        arrays = dict(file)
    description = json.loads(arrays["description"].tobytes()) | {"hidden": []}
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    arrays["weights_0"], arrays["biases_0"] = (
        arrays["weights_0"] @ arrays.pop("weights_1"),
        arrays.pop("biases_1"),
    )
    np.savez(tmp_path / "linear.npz", **arrays)
    model = fb.load(tmp_path / "linear.npz")
    card, scale = scorecard(model), arrays["target_scale"].mean()
    assert differences(saved(card), model, version_1.ROWS[model.columns]).max() < ROUNDING * scale
    assert card.max_difference < ROUNDING * scale
    assert scorecard(model, bins=6).measures["r2"]["card"] > 0.8


def test_many_levels_are_all_in_the_file_and_few_in_print(saved):
    cells = [f"once {i}" for i in range(1001)] + [f"often {i}" for i in range(50)] * 10
    X = pd.DataFrame({"shop": cells})
    model = fb.fit(X, np.random.default_rng(0).normal(size=len(X)), learner((), "robust"), keep="shop")
    card = scorecard(model)
    assert differences(saved(card), model, X[995:1060]).max() < ROUNDING
    assert "20 more levels" in str(card)


def test_many_curves_have_few_knots_at_possible_values():
    rng = np.random.default_rng(0)
    X = rng.lognormal(6, 1, (2000, 24)).round()
    y = rng.random(2000) < 1 / (1 + X[:, 0] / X[:, 1])
    model = fb.tune(X, y, models="additive", effort="quick", n_threads=1).model
    short, full = scorecard(model, X), scorecard(model, X, tolerance=0.02)
    knots = short.to_frame().query("term == 'knot'")["value"].astype(float)
    assert ((knots >= 0) & (knots % 1 == 0)).all()
    assert len(short.to_frame()) < len(full.to_frame())
    assert short.tolerance > 0.02
    assert short.mean_difference < 0.02


def test_refusals():
    X, value = table(60)
    with pytest.raises(ValueError, match=r"hidden layers.*--models linear"):
        scorecard(fitted("two", (4,), "robust"))
    with pytest.raises(ValueError, match="tolerance must be at least 0"):
        scorecard(fitted("two", (), "robust"), tolerance=-1)
    with pytest.raises(TypeError, match="must be a Model"):
        scorecard("model.npz")
    with pytest.raises(ValueError, match=r"boosted trees.*--models additive"):
        scorecard(blend(X, value, {"linear": learner((), "robust")}, with_trees=True))
