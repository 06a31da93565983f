"""Linear and additive models of counts, amounts and censored times, as rate and hazard ratios."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import TweedieRegressor

import fastboot as fb
from fastboot.deployment import scorecard

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
UNPENALISED = fb.Learner(fb.Network(hidden=(), decay=1e-6))
TASKS = ["count", "amount", "survival", "competing"]


@cache
def table(task, n_rows=2000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(50, 10, n_rows), "smokes": rng.random(n_rows) < 0.3})
    X["area"] = rng.choice(["city", "coast", "hills"], n_rows, p=[0.3, 0.5, 0.2])
    rates = np.exp(0.03 * (X.age - 50) + 0.5 * X.smokes - 0.4 * (X.area == "hills")).to_numpy()
    if task == "count":
        X["years"] = rng.uniform(0.2, 2, n_rows)
        return X, rng.poisson(rates * X.years), {"task": task, "exposure": "years"}
    if task == "amount":
        return X, rng.gamma(2, 500 * rates), {"task": task}
    ends = rng.exponential([np.full(n_rows, 3), 1 / rates, 2 * rates][: 2 + (task == "competing")])
    return X, fb.Surv(ends.min(axis=0), ends.argmin(axis=0)), {"horizon": 1}


def design(X):
    return np.column_stack([(X.age - 50) / 10, X.smokes, X.area == "city", X.area == "hills"])


def cox(inputs, time, has_event):
    """Newton's method on the partial likelihood, for times without ties."""
    order, coefficients = np.argsort(-time), np.zeros(inputs.shape[1])
    x, has_event = inputs[order], has_event[order]
    for _ in range(8):
        w = np.exp(x @ coefficients)[:, None]
        means = (w * x).cumsum(0) / w.cumsum(0)
        squares = (w[..., None] * x[..., None] * x[:, None]).cumsum(0) / w.cumsum(0)[..., None]
        information = (squares - means[..., None] * means[:, None])[has_event].sum(0)
        coefficients += np.linalg.solve(information, (x - means)[has_event].sum(0))
    return coefficients


def log_ratios(frame, name="ratio"):
    """In the order of `design`."""
    levels = frame[frame.term == "level"].set_index("value")[name]
    assert levels["coast"] == 1
    return np.log([*frame[frame.term == "per_unit"][name], levels["city"], levels["hills"]]) * [10, 1, 1, 1]


def multiplied(frame, X, name):
    """Each row's ratio, from the column of ratios alone."""
    product = np.ones(len(X))
    for column, terms in frame.dropna(subset="column").groupby("column"):
        values, ratios = (terms.groupby("term")[field].agg(list) for field in ("value", name))
        if "level" in values:
            found = X[column].map(dict(zip(values["level"], ratios["level"], strict=True)))
        elif "knot" in values:
            knots = np.array(values["knot"], float)
            found = np.exp(np.interp(X[column].astype(float), knots, np.log(ratios["knot"])))
        else:
            limits = (float(values.get(end, [np.nan])[0]) for end in ("lower", "upper"))
            cells = X[column].astype(float).clip(*limits)
            found = ratios["per_unit"][0] ** (cells - float(values["reference"][0]))
        product *= np.where(X[column].isna(), ratios["missing"][0], found)
    return product


def by_the_manual(frame, X):
    """Rates, or risks by the horizon."""
    names = [name for name in frame if name.startswith("ratio")]
    ratios = np.column_stack([multiplied(frame, X, name) for name in names])
    if "base_rate" in frame.term.to_numpy():
        return ratios[:, 0] * frame[frame.term == "base_rate"].ratio.item()
    baseline, horizon = frame[frame.term == "baseline_hazard"], frame[frame.term == "horizon"].value.item()
    risks, survival = 0, 1
    for rises in np.diff(baseline[baseline.value.astype(float) <= float(horizon)][names], axis=0, prepend=0):
        hazards = ratios * rises
        risks += survival * (1 - np.exp(-hazards.sum(1))) * hazards[:, 0] / hazards.sum(1)
        survival *= np.exp(-hazards.sum(1))
    return risks


def predicted(model, X):
    return model.predict_risk(X) if model.task == "survival" else model.predict(X) / X.get("years", 1)


@pytest.mark.parametrize("task", ["count", "amount"])
def test_rate_ratios_against_scikit_learn(task):
    X, y, about = table(task)
    frame, years = scorecard(fb.fit(X, y, UNPENALISED, **about)).to_frame(), X.get("years", np.ones(len(y)))
    glm = TweedieRegressor(power=1 + (task == "amount"), alpha=0, tol=1e-9).fit(design(X), y / years, years)
    # Training is in float32.
    assert_allclose(log_ratios(frame), glm.coef_, atol=2e-3)
    age, *others = frame[frame.term == "reference"].value
    assert (age, others) == (pytest.approx(X.age.median(), abs=0.1), [0, "coast"])
    base = glm.predict([[(age - 50) / 10, 0, 0, 0]])
    assert_allclose(frame[frame.term == "base_rate"].ratio, base, rtol=2e-3)


@pytest.mark.parametrize(("task", "cause"), [("survival", 1), ("competing", 1), ("competing", 2)])
def test_hazard_ratios_against_cox(task, cause):
    X, y, about = table(task)
    frame = scorecard(fb.fit(X, y, UNPENALISED, **about)).to_frame()
    # The baseline is smooth where Cox's is free. The standard errors are 0.03 to 0.1.
    found = log_ratios(frame, "ratio" if task == "survival" else f"ratio_{cause}")
    assert_allclose(found, cox(design(X), y.time, y.event == cause), atol=0.015)


@pytest.mark.parametrize("models", [None, "linear", "additive"])
@pytest.mark.parametrize("task", TASKS)
def test_the_file_s_ratios_reproduce_the_model_as_closely_as_stated(task, models, tmp_path):
    X, y, about = table(task)
    X = X.assign(age=X.age.mask(X.index % 20 == 0))
    model = fb.tune(X, y, models=models, **about).model if models else fb.fit(X, y, UNPENALISED, **about)
    card, truth = scorecard(model, X), predicted(model, X)
    card.save(tmp_path / "ratios.csv")
    gaps = np.abs(by_the_manual(pd.read_csv(tmp_path / "ratios.csv"), X) - truth)
    assert_allclose(
        [card.mean_difference, card.max_difference], [gaps.mean(), gaps.max()], atol=2e-5 * truth.max()
    )
    # The listed times of competing events are rounded, and a curve may move by 2%.
    assert gaps.mean() < {None: 1e-4, "linear": 2e-3, "additive": 0.02}[models] * truth.mean()
    terms = json.loads(json.dumps(card.to_dict(), allow_nan=False))["terms"]
    assert len(next(term["ratio"] for term in terms if term["term"] == "level")) == 1 + (task == "competing")


def test_the_baseline_gives_the_risk_at_each_listed_time_even_with_ties():
    X, y, _ = table("survival")
    model = fb.fit(X, fb.Surv(np.ceil(2 * y.time), y.event), UNPENALISED, horizon=2)
    frame = scorecard(model).to_frame()
    for row in frame[frame.term == "baseline_hazard"].itertuples():
        risks = 1 - np.exp(-row.ratio * multiplied(frame, X, "ratio"))
        assert_allclose(risks, model.predict_risk(X, row.value), atol=1e-5)


def test_the_cutoff_of_a_risk_decides_as_the_model_does():
    X, y, about = table("survival")
    model = fb.fit(X, y, UNPENALISED, costs={0: 2}, **about)
    frame = (card := scorecard(model, X)).to_frame()
    is_above = np.log(multiplied(frame, X, "ratio")) > frame[frame.term == "cutoff"].value.item()
    assert 0 < is_above.mean() < 1
    assert card.same_decision == np.mean(is_above == model.predict(X)) == 1


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("count", "base rate"),
        ("amount", "relativities"),
        ("survival", "Hazard ratios"),
        ("competing", "cause 2"),
    ],
)
def test_what_is_printed(task, words):
    X, y, about = table(task)
    tuned = fb.tune(X, y, models="linear", **about)
    text = " ".join(str(scorecard(tuned.model)).split())
    assert all(
        part in text for part in (words, "coast (reference) 1.000", "per unit, from", "true, against false")
    )
    assert "class" not in text
    assert "fastboot.deployment.scorecard" in str(tuned)


def test_a_model_whose_columns_interact_has_no_ratios():
    X, y, about = table("count")
    tuned = fb.tune(X, y, learner=fb.Learner(fb.Network(hidden=2)), **about)
    assert tuned.model.family == "linear" or "scorecard" not in str(tuned)
    with pytest.raises(ValueError, match="hidden layers"):
        scorecard(fb.fit(X, y, fb.Learner(fb.Network(hidden=2)), **about))


def test_dates_codes_and_many_levels_keep_their_references():
    X, y, about = table("count")
    rng = np.random.default_rng(1)
    X = X.assign(
        area=[f"area {number:02}" for number in np.minimum(rng.integers(0, 50, len(y)), 39)],
        began=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, len(y)), "D"),
        age=X.age.round().mask(X.index % 10 == 0, -999),
    )
    for models in ("linear", "additive"):
        card = scorecard(fb.tune(X, y, models=models, **about).model, X)
        text = " ".join(str(card).split())
        assert all(part in text for part in ("area 39 (reference) 1.000", "(9 more levels", "days since"))
        assert card.mean_difference < 0.02
