"""Reasons are what raises the risk of the unwelcome outcome, whichever class is positive."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb

RNG = np.random.default_rng(5)
X = pd.DataFrame(RNG.normal(size=(900, 3)), columns=["debt", "arrears", "inquiries"])
RISK = (X.sum(axis=1) + RNG.logistic(size=900) / 2).to_numpy()
LOANS = X.assign(share=RNG.uniform(0.1, 0.6, 900))
LINEAR = fb.Learner(fb.Network(()))


@pytest.fixture
def predict(cli, tmp_path):
    def run(model, *flags):
        model.save(tmp_path / "model.npz")
        LOANS.to_csv(tmp_path / "new.csv", index=False)
        return cli("predict", tmp_path / "model.npz", tmp_path / "new.csv", "--json", *flags)

    return run


def assert_they_raise(printed, pushes):
    """Where `pushes` leave no doubt, the first reason is the largest, and no column that lowers them is given."""
    reasons, ranked = json.loads(printed)["reasons"], np.sort(pushes.to_numpy(), axis=1)
    for given, (_, row), (second, first) in zip(reasons, pushes.iterrows(), ranked[:, -2:], strict=True):
        assert not set(given) & set(row.index[row < -0.3])
        if first > 0.5 and first > second + 0.7:
            assert given[0] == row.idxmax()


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (("x", "y"), {"costs": {"x": 3}}),
        (("x", "y"), {"costs": {"y": 0.2}}),
        (("y", "x"), {"costs": [[0, 1], [4, 0]], "positive": "x"}),
        (("x", "y"), {"costs": [[4, 5], [2, 0]]}),
        (("x", "y"), {"costs": {"x": "share"}}),
        ((0, 1), {"costs": {(0, 1): 2}}),
        (("y", "x"), {"positive": "y"}),
        ((1, 0), {}),
        (("Charged-Off", "Fully paid"), {}),
        (("other", "survived"), {}),
        (("bad", "good"), {"costs": {"good": 2}}),
    ],
)
def test_the_unwelcome_one_of_two_classes_may_be_the_commoner(labels, options, predict):
    model = fb.fit(LOANS, np.where(RISK > -1, *labels), LINEAR, **options)
    printed = predict(model, "--reasons", 3)[1]
    assert json.loads(printed)["reasons_towards"] == [[labels[0]]] * len(X)
    assert_they_raise(printed, X)


@pytest.mark.parametrize(
    ("costs", "costly"),
    [({"c": 5}, ["c"]), ({"b": 2, "c": 5}, ["b", "c"]), ([[0, 1, 2], [3, 0, 1], [6, 3, 0]], ["b", "c"])],
)
def test_of_many_classes_no_column_that_helped_is_a_reason_whatever_is_decided(costs, costly, predict):
    model = fb.fit(X, np.array([*"abc"])[np.digitize(RISK, [-1, 1])], LINEAR, costs=costs)
    printed = predict(model, "--reasons", 3)[1]
    assert set(json.loads(printed)["predictions"]) == {*"abc"}
    assert json.loads(printed)["reasons_towards"] == [costly] * len(X)
    assert_they_raise(printed, X)


@pytest.mark.parametrize("costs", [None, [[0, 1, 2], [1, 0, 1], [2, 1, 0]]])
def test_where_none_of_many_is_costlier_they_are_for_the_class_decided(costs, predict):
    printed = json.loads(
        predict(fb.fit(X, np.digitize(RISK, [-1, 1]), LINEAR, costs=costs), "--reasons", 1)[1]
    )
    assert printed["reasons_towards"] == [[label] for label in printed["predictions"]]


def test_those_of_a_quantity_name_its_side_of_the_average(predict):
    model = fb.fit(X, RISK, LINEAR)
    sides = np.where(model.predict(X) < RISK.mean(), "lower", "higher")
    assert json.loads(predict(model, "--reasons", 1)[1])["reasons_towards"] == sides[:, None].tolist()


@pytest.mark.parametrize(
    ("y", "towards"), [(RISK, "lower"), (RISK > 0, "false"), (np.digitize(RISK, [-1, 1]), 0)]
)
def test_the_user_may_name_the_outcome(y, towards, predict):
    assert_they_raise(predict(fb.fit(X, y, LINEAR), "--reasons", 3, "--towards", towards)[1], -X)


@pytest.mark.parametrize(
    ("y", "flags", "message"),
    [
        (RISK, ("--reasons", 1, "--towards", "up"), "higher"),
        (RISK > 0, ("--reasons", 1, "--towards", "bad"), "not a class"),
        (RISK > 0, ("--towards", "True"), "give --reasons too"),
    ],
)
def test_an_outcome_that_cannot_be_meant_is_refused(y, flags, message, predict):
    status, _, error = predict(fb.fit(X, y, LINEAR), *flags)
    assert status
    assert message in error
