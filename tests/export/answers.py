"""Models of every outcome and family, with awkward new rows, for the exports that must give their answers."""

import functools
import warnings

import numpy as np
import pandas as pd

import fastboot as fb
from tests.export import cases
from tests.export.test_readings import dated, far_rows
from tests.outcomes import cases as outcomes

# The model runs its networks in float32.
TOLERANCE = 1e-5
NAMES = ["two", "three", "quantity", "dates", "costs", "count", "zeros", "competing"]
NASTY = [
    "O'Brien",
    'say "no"',
    "'); DROP TABLE new; --",
    "{0} %s :x ?",
    "back\\",
    "</script><b>&amp;",
    "*/ 東京",
]


def families():
    return {
        "deep": cases.learner((3, 2), "curves", "relu"),
        "small": cases.learner((2,), "standard", "logistic"),
    }


@functools.cache
def case(name):
    """A model, and new rows for it."""
    with warnings.catch_warnings(action="ignore"):
        if name in ("two", "three", "quantity"):
            X, value = cases.table()
            learners = families() if name == "two" else {"linear": cases.learner((), "robust")}
            model = cases.blend(X, cases.targets(value, name), learners, with_trees=True)
            return model._with_fits(model._blend.first(1)), cases.new_rows(wild=False)[:70]
        if name == "dates":
            model = cases.blend(*dated(600), {"small": cases.learner((2,), "robust")}, with_trees=True)
            return model._with_fits(model._blend.first(2)), far_rows()[:300]
        if name == "costs":
            X, y, _ = outcomes.table("amount")
            X["loss"] = np.exp(X.noise)
            y = y > np.median(y)
            return fb.fit(X, y, outcomes.LINEAR, costs={True: "loss"}), X[:70]
        X, y, options = outcomes.table(name)
        model = cases.blend(X, y, {"small": cases.learner((2,), "robust")}, with_trees=True, **options)
        X.loc[0, "a"], X.loc[1, "ward"], X.loc[2, "ward"] = np.nan, None, "new"
        return model._with_fits(model._blend.first(2)), X[:70]


@functools.cache
def nasty():
    """The same texts as names, as levels and as classes."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(NASTY, 200) for name in NASTY})
    y = np.where(X[NASTY[0]].isin(NASTY[:3]), NASTY[2], NASTY[5])
    return fb.fit(X, y, outcomes.LINEAR, keep=NASTY), X[:30]


def assert_answers(model, X, predictions, probabilities=None):
    """`probabilities` are those of the positive class, or of all."""
    expected = model.predict(X)
    if not len(model.classes):
        scales = np.maximum(expected.std(), np.abs(expected - np.median(expected)))
        np.testing.assert_array_less(np.abs(np.array(predictions, float) - expected), TOLERANCE * scales)
        return
    assert list(predictions) == expected.tolist()
    if model.positive is not None:
        expected = model.predict_proba(X)[:, list(model.classes).index(model.positive)]
        np.testing.assert_allclose(probabilities, expected, 0, TOLERANCE)
    elif probabilities is not None:
        np.testing.assert_allclose(probabilities, model.predict_proba(X), 0, TOLERANCE)
