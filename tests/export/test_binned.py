"""A card in bins, worked by hand from its file, against its model and against independent figures."""

import csv
import functools
import itertools
import json
import math
import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.isotonic import isotonic_regression
from sklearn.metrics import roc_auc_score

import fastboot as fb
from fastboot.deployment import scorecard
from fastboot.deployment._binning import _roundest
from fastboot.deployment._distillation import _monotone, best_runs
from fastboot.exceptions import EstimateWarning
from fastboot.explanation import reasons_of
from tests.export.cases import as_numbers, fitted, new_rows, table, targets
from tests.outcomes import cases
from tests.report.cases import Read

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
LINEAR = fb.Learner(fb.Network(hidden=()))


def loans(n_rows=3000, seed=0):
    """`twin` follows `debt` and has no effect. Of the two codes in `months`, -999 is risky."""
    rng = np.random.default_rng(seed)
    debt, income = rng.beta(2, 4, n_rows).round(3), rng.lognormal(10.5, 0.5, n_rows).round()
    months, has_none = rng.integers(0, 200, n_rows), rng.random(n_rows) < 0.1
    X = pd.DataFrame({"debt": debt, "twin": (debt + rng.normal(0, 0.05, n_rows)).round(3), "income": income})
    X = X.assign(
        months=np.where(has_none, -999, np.where(rng.random(n_rows) < 0.05, -998, months)),
        late=rng.poisson(0.6, n_rows),
    )
    X["home"] = rng.choice(["own", "=rent", "parents"], n_rows)
    logits = 4 * debt - np.log(income / 36_000) + np.where(has_none, 1.5, -months / 150) + 0.5 * X.late - 2.8
    logits += 0.7 * (X.home == "=rent")
    X.loc[rng.random(n_rows) < 0.08, "income"] = np.nan
    return X, np.where(rng.random(n_rows) < 1 / (1 + np.exp(-logits)), "default", "repaid")


@functools.cache
def lender():
    monotone = {"debt": 1, "twin": -1, "income": -1}
    return fb.tune(*loans(), costs={"default": 4}, monotone=monotone, effort="quick", n_threads=1).model


@functools.cache
def lenders_card():
    return scorecard(lender(), *loans(), points=600, odds=50, pdo=20)


def by_hand(card, X, folder):
    """Each column's figure for each row, and the terms of the file. Nothing here is from fastboot."""
    card.save(folder / "card.csv")
    terms = defaultdict(list)
    with open(folder / "card.csv", encoding="utf-8", newline="") as file:
        for line in csv.DictReader(file):
            line["figure"] = float(line.get("points") or line.get("relativity") or "nan")
            terms[line["column"], line["term"]].append(line | {"value": line["value"].removeprefix("'")})

    def figure(name, cell):
        if pd.isna(cell) or any(cell == float(line["value"]) for line in terms[name, "means_missing"]):
            return terms[name, "missing"][0]["figure"]
        lines = [line for line in terms[name, "code"] if cell == float(line["value"])]
        lines += [line for line in terms[name, "level"] if cell == line["value"]]
        for line in terms[name, "range"]:
            lines += [line] * bool(float(line["lower"] or "-inf") <= cell < float(line["upper"] or "inf"))
        return (lines or terms[name, "other"])[0]["figure"]

    names = [name for name, term in list(terms) if term == "missing"]
    cells = {name: as_numbers(X[name]) if terms[name, "range"] else X[name] for name in names}
    return pd.DataFrame({name: [figure(name, cell) for cell in cells[name]] for name in names}), terms


def test_score_decision_and_reasons_follow_from_the_file(tmp_path):
    X = loans(400, seed=1)[0]
    X.loc[0, "home"], X.loc[1, "home"], X.loc[2, "debt"] = "boat", None, np.nan
    points, terms = by_hand(lenders_card(), X, tmp_path)
    scores, found = points.sum(axis=1) + terms["", "intercept"][0]["figure"], lenders_card().apply(X)
    assert found["score"].tolist() == scores.tolist()
    np.testing.assert_allclose(found["probability"], 1 / (1 + 50 * 2 ** ((scores - 600) / 20)))
    # A default costs 4, so loans are refused at odds below 4 to 1.
    assert int(terms["", "cutoff"][0]["value"]) == math.ceil(600 + 20 * math.log2(4 / 50)) == 528
    assert found["prediction"].tolist() == np.where(scores >= 528, "repaid", "default").tolist()
    shortfalls = (
        pd.Series({name: float(terms[name, "mean"][0]["value"]) for name in points}) - points
    ).round(1)
    for row, reasons in zip(shortfalls.iterrows(), found.filter(like="reason").to_numpy(), strict=True):
        below = row[1][row[1] > 0].sort_values(ascending=False, kind="stable")
        assert [reason for reason in reasons if pd.notna(reason)] == below.index[:3].tolist()
    assert "'=rent" in (tmp_path / "card.csv").read_text()
    assert lenders_card().apply(X.iloc[5].to_dict())["score"].tolist() == [scores[5]]


def test_shares_rates_and_means_are_those_of_the_rows(tmp_path):
    (X, y), frame = loans(), lenders_card().to_frame()
    points, terms = by_hand(lenders_card(), X, tmp_path)
    risks = lender().predict_proba(X)[:, 0]
    for line in (
        frame.query("column == 'income' and share > 0")
        .fillna({"lower": -np.inf, "upper": np.inf})
        .itertuples()
    ):
        rows = X.income.isna() if line.term == "missing" else X.income.between(line.lower, line.upper, "left")
        expected = rows.mean(), np.mean(y[rows] == "default"), risks[rows].mean()
        assert (line.share, line.event_rate, line.expected_event_rate) == pytest.approx(expected)
    for name in points:
        assert float(terms[name, "mean"][0]["value"]) == pytest.approx(points[name].mean(), abs=0.05)
    np.testing.assert_allclose(frame.groupby("column")["share"].sum(), 1)
    auc = roc_auc_score(y == "repaid", lenders_card().apply(X)["score"])
    assert lenders_card().measures["auc"] == pytest.approx(
        {"card": auc, "model": roc_auc_score(y == "default", risks)}
    )


@pytest.mark.parametrize("has_rows", [True, False])
def test_bins_are_few_round_and_monotone_and_lose_little(has_rows, tmp_path):
    lender().save(tmp_path / "model.npz")
    card = lenders_card() if has_rows else scorecard(fb.load(tmp_path / "model.npz"), pdo=20)
    frame = card.to_frame()
    ranges = dict(list(frame[frame.term == "range"].groupby("column")))
    assert max(map(len, ranges.values())) <= 6
    assert (ranges["income"].lower.dropna() % 1000 == 0).all()
    assert ranges["late"].lower.dropna().tolist()[:2] == [1, 2]
    assert ranges["debt"].points.is_monotonic_decreasing
    assert ranges["income"].points.is_monotonic_increasing
    assert "twin" not in ranges or ranges["twin"].points.is_monotonic_increasing
    [code] = frame[(frame.term == "code") & (frame.value == -999)].itertuples()
    assert code.points == 0 < ranges["months"].points.min()
    assert ("event_rate" in frame) == has_rows == ("None is observed" not in " ".join(str(card).split()))
    X, y = loans(10_000, seed=2)
    of_model = roc_auc_score(y == "repaid", lender().predict_proba(X)[:, 1])
    assert roc_auc_score(y == "repaid", card.apply(X)["score"]) > of_model - 0.01


def test_outcomes_change_no_point_and_pair_by_label():
    X, y = loans()
    shuffled = scorecard(lender(), X, pd.Series(y).sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.to_frame(), lenders_card().to_frame())
    assert scorecard(lender(), X, points=600).apply(X).equals(lenders_card().apply(X))


def test_weights_count_as_repeated_rows():
    X, y = loans(600)
    weights = np.where(y == "repaid", 3, 1)
    card = scorecard(lender(), X, y, sample_weight=weights)
    bins = card.to_frame().query("column == 'debt' and share > 0")
    assert bins.share @ bins.event_rate == pytest.approx(np.average(y == "default", weights=weights))


@pytest.mark.parametrize(
    ("labels", "good", "bad"), [((0, 1), None, 1), ((0, 1), 1, 0), (("b", "a"), "b", "a")]
)
def test_a_high_score_is_the_good_outcome(labels, good, bad):
    X, y = loans(800)
    model = fb.fit(X, np.where(y == "default", labels[1], labels[0]), LINEAR)
    card = scorecard(model, X, points=500, odds=10, pdo=40, good=good)
    found, risks = card.apply(X), model.predict_proba(X)[:, model.classes.tolist().index(bad)]
    assert np.abs(found["score"] - (500 + 40 * np.log2((1 - risks) / risks / 10))).mean() < 15
    assert card.to_dict()["scaling"]["bad"] == bad
    assert card.same_decision == np.mean(found["prediction"] == model.predict(X)) > 0.9


def test_a_cost_from_a_column_gives_each_row_its_cutoff():
    X, y = loans(800)
    X["amount"] = np.random.default_rng(0).integers(1000, 20_000, len(X))
    card = scorecard(fb.fit(X, y, LINEAR, costs={"default": "amount", "repaid": 2000}), X, points=600)
    assert card.cutoff is None
    assert "at least 600 + 20 * log2(amount / 2000 / 50)" in " ".join(str(card).split())
    found = card.apply(X)
    assert (found.prediction == "repaid").equals(found.score >= 600 + 20 * np.log2(X.amount / 2000 / 50))


def test_a_rare_flag_keeps_its_bin():
    X, y = loans()
    X["bankrupt"] = np.arange(len(X)) % 200 == 0
    card = scorecard(fb.fit(X, np.where(X.bankrupt & (X.index > 200), "default", y), LINEAR), X, points=600)
    assert card.to_frame().set_index("value").points[["true", "false"]].diff().iloc[1] > 40


def test_interactions_are_warned_of():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    model = fb.fit(X, X.a * X.b + 0.3 * X.a > 0, HistGradientBoostingClassifier(max_iter=20))
    with pytest.warns(EstimateWarning, match="--models additive"):
        card = scorecard(model, X, points=600)
    risks = model.predict_proba(X)[:, 1]
    events, weights = np.repeat([0, 1], len(X)), np.concatenate([1 - risks, risks])
    of_model, of_card = (
        roc_auc_score(events, np.tile(scores, 2), sample_weight=weights)
        for scores in (risks, -card.apply(X).score)
    )
    assert card.expected_loss == pytest.approx(of_model - of_card, abs=1e-6)
    assert str(card).startswith(
        f"Warning: On new rows, expect the card's AUC to be about {of_model - of_card:.3f}"
    )
    additive = scorecard(fb.fit(*loans(), LINEAR), loans()[0], points=600)
    assert not additive.warnings
    assert f"AUC to be about {additive.expected_loss:.3f} below" in " ".join(str(additive).split())


@pytest.mark.parametrize("is_refusal_dearer", [False, True])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        (None, "good", "bad"),
        (None, "Good Loan", "Bad Loan"),
        (None, "paid", "not paid"),
        ("approved", 1, 0),
        ("LoanApproved", "yes", "no"),
        ("BAD", 0, 1),
        ("default.payment.next.month", 0, 1),
        ("not.fully.paid", 0, 1),
        ("default (yes/no)", "no", "yes"),
        ("default_free", True, False),
    ],
)
def test_card_rates_and_reasons_agree_on_the_good_outcome(name, good, bad, is_refusal_dearer, tmp_path):
    X, y = loans(600)
    X, y = X[["debt", "home"]], pd.Series(np.where(y == "default", bad, good), name=name)
    fb.fit(X, y, LINEAR, costs={good if is_refusal_dearer else bad: 2}).save(tmp_path / "model.npz")
    card = scorecard(model := fb.load(tmp_path / "model.npz"), X, points=600)
    found, odds = card.apply(X), 0.5 if is_refusal_dearer else 2
    assert card.cutoff == math.ceil(600 + 20 * math.log2(odds / 50))
    assert (found.prediction == good).equals(found.score >= card.cutoff)
    assert card.same_decision > 0.9
    assert set(found.reason_1[X.debt > 0.65]) == {"debt"}
    features = model._features(X)
    assert reasons_of(model, features, model._scores(features), 1).outcomes[0] == [bad]
    assert (
        fb.validate(model, X.assign(debt=X.debt + 0.0001), y, "auc", by="home")
        .decision_rates["home"]
        .favourable
        == good
    )


def test_a_good_outcome_that_only_costs_suggest_is_warned_of_and_an_event_is_never_good():
    X, y = loans(600)
    X, y = X[["debt"]], 1 * (y == "default")
    with pytest.warns(EstimateWarning, match="taken to mean class 1, although class 0"):
        scorecard(model := fb.fit(X, y, LINEAR, costs={0: 3}), X, points=600)
    assert not any("--good" in text for text in scorecard(model, X, good=0).warnings)
    model = fb.fit(X, fb.Surv(1 + np.arange(600) % 20, y), LINEAR, horizon=10, costs={0: 3})
    assert scorecard(model._of_file("months_paid", ()), X, points=600).to_dict()["scaling"]["good"] == 0


@pytest.mark.parametrize("task", ["two", "quantity"])
def test_every_kind_of_column(task, tmp_path):
    model, (X, value), new = fitted(task, (4,), "robust"), table(), new_rows()
    card = scorecard(model, X, targets(value, task), bins=4)
    figures, terms = by_hand(card, new, tmp_path)
    totals = figures.sum(axis=1) + terms["", "intercept"][0]["figure"]
    np.testing.assert_allclose(card.apply(new).iloc[:, 0], totals, rtol=0, atol=1e-4)
    assert {"constant", "country"} <= set(card.unused)
    assert [line["value"] for line in terms["insured", "range"]] == ["false", "true"]
    assert re.fullmatch(r"before 20\d\d(-\d\d){2}", terms["seen", "range"][0]["value"])
    assert card.to_frame().query("term in ('range', 'level')")["bin"].max() <= 4
    assert json.loads(json.dumps(card.to_dict()))["base"] == card.base


def test_a_rating_table_recovers_the_tariff(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.integers(18, 80, 8000), "area": rng.choice(["city", "land"], 8000, p=[0.3, 0.7])}
    )
    X["years"] = rng.uniform(0.1, 1, 8000)
    claims = rng.poisson(X.years * 2 * np.where(X.age < 30, 2, 1) * np.where(X.area == "city", 1.5, 1))
    model = fb.tune(X, claims, task="count", exposure="years", effort="quick", n_threads=1).model
    card = scorecard(model, X, claims, bins=2)
    lines = card.to_frame().set_index("value")
    # 5% is about three standard errors of each ratio.
    found = lines.relativity[["under 30", "30 or more", "city", "land"]].tolist()
    assert (*found, card.base) == pytest.approx((2, 1, 1.5, 1, 2), rel=0.05)
    city = X.area == "city"
    expected = X.years[city].sum() / X.years.sum(), claims[city].sum() / X.years[city].sum()
    assert tuple(lines.loc["city", ["share", "observed_rate"]]) == pytest.approx(expected)
    totals = by_hand(card, X[:50], tmp_path)[0].prod(axis=1) * card.base * X.years[:50]
    np.testing.assert_allclose(card.apply(X[:50])["prediction"], totals)
    assert card.apply(X)["prediction"].sum() == pytest.approx(model.predict(X).sum(), rel=1e-3)
    assert list(card.apply({"age": 20, "area": "city"})) == ["rate"]
    X = X.drop(columns="years")
    without_exposure = scorecard(fb.fit(X, claims, LINEAR, task="count"), X, bins=2).apply(X)
    assert without_exposure["prediction"].sum() == pytest.approx(claims.sum(), rel=0.01)


def test_event_rates_allow_for_censoring():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"group": rng.choice(["a", "b"], 6000)})
    time, dropout = rng.exponential(np.where(X.group == "a", 1, 3)), rng.exponential(1.5, 6000)
    y = fb.Surv(np.minimum(time, dropout), time < dropout)
    lines = scorecard(fb.fit(X, y, LINEAR, horizon=1), X, y).to_frame().set_index("value").loc[["a", "b"]]
    risks = 1 - np.exp([-1, -1 / 3])
    np.testing.assert_allclose(lines.event_rate, risks, atol=0.035)
    odds = (1 - risks) / risks
    assert np.diff(lines.points)[0] == pytest.approx(20 * np.log2(odds[1] / odds[0]), abs=4)


@pytest.mark.parametrize("kind", cases.KINDS)
def test_every_outcome_has_a_card_with_and_without_rows(kind):
    X, y, options = cases.table(kind)
    model = fb.fit(X, y, LINEAR, **options)
    for card in (scorecard(model, points=600), scorecard(model, X, y)):
        pair = next(iter(card.measures.values()))
        assert pair["card"] == pytest.approx(pair["model"], abs=0.04)
        assert card.apply(X).iloc[:, 0].nunique() > 10
    for name, pair in card.measures.items():
        assert pair["model"] == pytest.approx(fb.validate(model, X, y, name, copies="apart")[name].estimate)


def test_one_row_and_no_signal():
    X, y = loans(300)
    assert scorecard(lender(), X[:1], y[:1]).apply(X)["score"].nunique() > 10
    null = scorecard(fb.fit(X, y, fb.Learner(fb.Network(hidden=(), decay=1e12))), X, y)
    assert null.unused == list(X)
    assert null.apply(X)["probability"][0] == pytest.approx(np.mean(y == "default"), abs=0.01)
    assert null.apply(X)["reason_3"].isna().all()
    assert "Left off the card" in str(null)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pdo": 0}, "pdo must be above 0"),
        ({"odds": -1}, "odds must be above 0"),
        ({"points": np.nan}, "points must be finite"),
        ({"bins": 1}, "bins must be at least 2"),
        ({"good": "fine"}, "'fine'"),
        ({"y": ["default"]}, "give X too"),
        ({"points": 600, "tolerance": 0.1}, "a card in bins has none"),
        ({"sample_weight": [1]}, "for a card in bins"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(fb.exceptions.InputError, match=message):
        scorecard(lender(), **settings)


def test_many_classes_have_no_odds():
    with pytest.raises(fb.exceptions.InputError, match="has 3 classes"):
        scorecard(fitted("three", (), "robust"), points=600)


def test_runs_and_monotone_fits_against_brute_force_and_scikit_learn():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=9), rng.uniform(0.1, 2, 9)

    def cost(cuts):
        runs = zip(np.split(values, cuts), np.split(weights, cuts), strict=True)
        return sum(w @ (v - np.average(v, weights=w)) ** 2 + 0.2 for v, w in runs)

    best = min((cuts for n in range(4) for cuts in itertools.combinations(range(1, 9), n)), key=cost)
    means = best_runs(values, weights, weights / weights.sum(), 4, np.full(9, 0.2))
    assert tuple(np.flatnonzero(np.diff(means)) + 1) == best
    for direction in (1, -1):
        expected = isotonic_regression(values, sample_weight=weights, increasing=direction > 0)
        np.testing.assert_allclose(_monotone(values, weights, direction), expected)


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (0, 1, 1),
        (-3, 2, 0),
        (0.27, 0.31, 0.3),
        (43_100, 47_900, 45_000),
        (-8.2, -7.9, -8),
        (1e9 + 0.12, 1e9 + 0.25, 1e9 + 0.2),
    ],
)
def test_the_roundest_cut(low, high, cut):
    assert _roundest(low, high) == cut


class TestCommand:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        lender()._of_file("outcome", ()).save("model.npz")
        X, y = loans()
        X.assign(outcome=y).to_csv("book.csv", index=False)
        X[:50].assign(id=[f"00{n}" for n in range(50)]).to_csv("new.csv", index=False)

    def test_card_page_and_scores(self, cli, tmp_path):
        words = "--points 600 --rows book.csv --report card.html --apply new.csv out.csv --copy id --json"
        status, out, _ = cli("export", "model.npz", "--table", "card.csv", *words.split())
        content, card = json.loads(out), lenders_card()
        assert (status, content["has_outcomes"], content["cutoff"]) == (0, True, 528)
        assert pd.read_csv("card.csv").points.dropna().tolist() == card.to_frame().points.dropna().tolist()
        scores = pd.read_csv("out.csv", dtype={"id": str})
        assert scores.score.tolist() == card.apply(loans()[0][:50]).score.tolist()
        assert scores.id[7] == "007"
        page = Read(tmp_path / "card.html")
        assert "at a score of 528 or more" in page.text
        assert len(page.figures) == 1 + len(lender().columns) - len(card.unused)

    @pytest.mark.parametrize("rows", [[], ["--rows", "new.csv"]])
    def test_without_outcomes(self, cli, rows):
        assert cli("export", "model.npz", "--table", "card.csv", "--pdo", 40, *rows)[0] == 0
        assert list(pd.read_csv("card.csv"))[-2:] == ["share", "expected_event_rate"]

    @pytest.mark.parametrize(
        ("words", "message"),
        [
            ("--onnx a --points 600", "--points goes with --table"),
            ("--table a --sql b", "except for a card"),
            ("--sql a --calculator b --points 600", "--points goes with --table or --sql"),
            ("--sql a --rows book.csv", "not with --sql alone"),
            ("--table a --sql a --points 600", "the file of --table"),
            ("--table a --sql new.csv --points 600 --key Score", "keys must differ"),
            ("--table a --points 600 --key id", "--key goes with --sql"),
            ("--table a --report a", "the file of --table"),
            ("--table a --report model.npz", "the model"),
            ("--table new.csv --apply new.csv b", "the file that is scored"),
            ("--table a --apply new.csv book.csv --rows book.csv", "the file of --rows"),
            ("--table a --apply absent.csv b", "absent.csv"),
            ("--table a --report absent/b", "absent"),
            ("--table a --copy id", "--copy goes with --apply"),
            ("--table a --target outcome", "--target goes with --rows"),
            ("--table a --bins 4 --tolerance 1", "--bins asks for bins"),
        ],
    )
    def test_a_refusal_leaves_every_file_as_it_was(self, words, message, cli, tmp_path):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        status, out, err = cli("export", "model.npz", *words.split())
        assert (status, out) == (2, "")
        assert message in err
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
