"""What fastboot settles unlike scikit-learn or pandas is said, and only where it matters."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.engine._defaults import _SYMMETRIC
from fastboot.estimators import NetworkClassifier
from fastboot.exceptions import DataWarning
from fastboot.measures import BuiltinMeasure, Predictions
from fastboot.measures._builtin import DEFINITIONS
from fastboot.resampling import KFold
from tests.simulated import table

LINEAR, FOLDS = fb.Learner(fb.Network(())), KFold(3)
X, Y = table(150)
X, Y = pd.DataFrame(X, columns=[*"abcd"]), pd.Series(Y)
RATINGS = np.arange(150) % 5 + 1
MODEL = fb.fit(X, Y, LINEAR)
TRAINING = {
    "fit": lambda X, y, **more: fb.fit(X, y, LINEAR, **more),
    "fit_networks": lambda X, y, **more: fb.fit_networks(X, y, LINEAR, resampling=FOLDS, **more),
    "assess": lambda X, y, **more: fb.assess(X, y, LINEAR, resampling=FOLDS, **more),
    "compare": lambda X, y, **more: fb.compare(X, y, {"a": LINEAR, "b": LINEAR}, resampling=FOLDS, **more),
    "tune": lambda X, y, **more: fb.tune(X, y, LINEAR, proportions="natural", resampling=FOLDS, **more),
    "estimator": lambda X, y, **more: NetworkClassifier(()).fit(X, y, **more),
}
ENTRIES = TRAINING | {
    "validate": lambda X, y, **more: fb.validate(MODEL, X, y, "auc", **more),
    "explain": lambda X, y, **more: fb.explain(MODEL, X, y, **more),
}
assess, tune = TRAINING["assess"], TRAINING["tune"]


def heard(call, *arguments, category=DataWarning, **keywords):
    with warnings.catch_warnings(record=True, action="always") as told:
        call(*arguments, **keywords)
    return [str(one.message) for one in told if issubclass(one.category, category)]


@pytest.mark.parametrize("entry", ENTRIES)
def test_ordinary_use_is_quiet_and_another_order_is_not(entry):
    call, rng = ENTRIES[entry], np.random.default_rng(0)
    weights = pd.Series(rng.random(150))
    some = X.sample(120, random_state=0)
    assert heard(call, X, Y, sample_weight=weights) == []
    assert heard(call, some, Y[some.index].reset_index(drop=True)) == []
    [text] = heard(call, X.sort_values("a"), Y)
    assert text.startswith("X and y have index labels in different orders")
    [text] = heard(call, X, Y, sample_weight=weights.sort_values())
    assert "sample_weight.loc[X.index]" in text


def test_other_arguments_and_other_indexes():
    backwards = pd.Series(np.arange(150.0))[::-1]
    assert "X and groups" in heard(assess, X, Y, groups=backwards)[0]
    assert "y and time" in heard(fb.assess, X.to_numpy(), Y, LINEAR, time=backwards)[0]
    assert "X and against" in heard(ENTRIES["validate"], X, Y, against=backwards)[0]
    assert "population[1]" in heard(assess, X, Y, population=(X, Y[::-1]))[0]
    assert heard(fb.fit, X.sample(99, random_state=0), Y.sample(99, random_state=1), LINEAR)
    assert not heard(fb.fit, X[1:-1], Y[2:], LINEAR)
    assert not heard(fb.fit, X.set_index([Y, X.index]), Y, LINEAR)


def test_a_table_of_rows_keeps_the_index():
    named = X.set_axis([f"id{row}" for row in X.index]).rename_axis("patient")
    rows = fb.assess(named, Y.to_numpy(), LINEAR, resampling=KFold(3, 2)).instability
    assert rows.to_frame().index.identical(named.index)
    assert rows.to_frame()["sd"].tolist() == rows.sd.tolist()
    assert set(rows.to_dict()) == {"n_held_out", "mean", "sd", "disagreement"}


@pytest.mark.parametrize("entry", TRAINING)
def test_weights_far_from_one(entry):
    [text] = heard(TRAINING[entry], X, Y, sample_weight=np.full(150, 1 / 150))
    assert "150 times stronger" in text


def test_weights_are_spoken_of_only_where_their_total_matters():
    huge = {"sample_weight": np.full(150, 5000)}
    assert "5,000 times weaker" in heard(fb.fit, X, Y, **huge)[0]
    assert heard(fb.tune, X, Y, hidden=(), decay=1, resampling=FOLDS, **huge)
    assert not heard(fb.tune, X, Y, hidden=(), resampling=FOLDS, **huge)
    assert not heard(fb.fit, X, Y, sample_weight=np.arange(150))
    for learner in (
        fb.Learner(fb.Network((), decay=0)),
        fb.Learner(trainer=fb.trainers.AdamW()),
        LogisticRegression(),
    ):
        assert not heard(fb.fit, X, Y, learner, **huge)


@pytest.mark.parametrize("labels", [(1, 0), (True, False), (1, -1), (1.0, 0.0), ("Yes", "No")])
def test_a_negative_label_taken_as_positive(labels):
    y = np.array(labels)[Y]
    [text] = heard(assess, X, y, measures=["auc", "0.5*recall + 0.5*mcc"])
    assert text.startswith(
        f"{labels[1]!r} is taken as the positive class, being the rarer, and this decides recall;"
    )
    assert not heard(assess, X, y)
    assert not heard(assess, X, y, measures="recall", positive=labels[1])
    assert not heard(assess, X, np.array(labels)[1 - Y], measures="recall")


def test_all_that_depends_on_the_positive_class():
    y, anything = 1 - Y, fb.exceptions.FastbootWarning
    assert "f1" in heard(tune, X, y, measure="f1")[0]
    assert "threshold" in heard(tune, X, y, decision=0.3)[0]
    assert "monotone" in heard(tune, X, y, monotone={"a": 1})[0]
    assert "f1" in heard(fb.fit, X, y, fb.Learner(fb.Network(()), objective="f1"))[0]
    assert "sensitivity" in heard(fb.experiments.pareto_front, X, y, population_size=4, max_iter=1)[0]
    model = fb.fit(X, y, LINEAR)
    assert "effects" in heard(fb.explain, model, X)[0]
    assert "positive class" in heard(fb.validate, model, X, y, "precision", category=anything)[0]


@pytest.mark.parametrize(
    "kind", [kind for kind, one in DEFINITIONS.items() if "networks" not in one.traits.needs]
)
def test_the_list_of_symmetric_measures_is_true(kind):
    measure, scores = BuiltinMeasure(kind), MODEL.predict_proba(X)[None]
    if "classification" in measure.tasks:
        values = [measure(Predictions(Y.to_numpy(), scores, positive=number))[0] for number in (0, 1)]
        assert (kind in _SYMMETRIC) == np.isclose(*values)
    else:
        assert kind in _SYMMETRIC


def test_a_few_whole_numbers_with_a_measure_of_quantities():
    assert "task='regression'" in heard(assess, X, RATINGS, measures="rmse")[0]
    assert "task='regression'" in heard(tune, X, 10 + 10 * Y, measure="mse")[0]
    assert "task='regression'" in heard(fb.fit, X, RATINGS, fb.Learner(objective="squared_error"))[0]
    assert not heard(assess, X, Y, measures="rmse")
    assert not heard(assess, X, RATINGS.astype(str), measures="rmse")
    for task in ("classification", "regression"):
        assert not heard(assess, X, RATINGS, measures="rmse", task=task)
    with pytest.raises(ValueError, match=r"classes 1, 2, 3, 4, 5; .* task='regression'"):
        assess(X, RATINGS, measures="mae")
    with pytest.raises(ValueError, match=r"a quantity; .* task='classification'"):
        fb.tune(X, np.arange(150) % 26, measure="accuracy")


@pytest.mark.parametrize("entry", TRAINING)
def test_a_stray_label_is_named(entry):
    y = np.array(["good", "bad", "godo"])[Y.mask(Y.index < 2, 2)]
    [text] = heard(TRAINING[entry], X, y)
    assert "'godo'" in text


def test_other_slips_in_labels():
    y = np.array(["good", "bad", "Good "])[Y.mask(Y.index < 4, 2)]
    assert "'good', 'Good '" in heard(fb.fit, X, y, LINEAR)[0]
    assert not heard(fb.fit, X, np.array(["AA", "Aa", "aa"])[RATINGS % 3], LINEAR)
    y = np.array(["good", "bad", "unsure"])[Y.mask(Y.index < 1, 2)]
    with pytest.warns(DataWarning, match="unsure"), pytest.raises(ValueError, match="unsure"):
        fb.tune(X, y, LINEAR, measure="auc", proportions="natural")
