"""What fastboot settles when the user has not: how rows pair, what weights mean, the task and the positive class."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import fastboot as fb
from fastboot.estimators import NetworkClassifier
from fastboot.exceptions import DataWarning
from fastboot.resampling import KFold
from tests.simulated import table

LINEAR, FOLDS = fb.Learner(fb.Network(())), KFold(3)
X, Y = table(150)
X, Y = pd.DataFrame(X, columns=[*"abcd"]), pd.Series(Y)
RATINGS = np.arange(150) % 5 + 1
WEIGHTS = pd.Series(np.random.default_rng(0).uniform(0.2, 3, 150))
MODEL = fb.fit(X + 0.01, Y, LINEAR)


def assess(X, y, **more):
    return fb.assess(X, y, **{"learner": LINEAR, "resampling": FOLDS} | more)


def tune(X, y, **more):
    return fb.tune(X, y, LINEAR, resampling=FOLDS, **more)


# Each gives numbers that any change to the rows or their weights would move.
TRAINING = {
    "fit": lambda X, y, **more: fb.fit(X, y, LINEAR, **more).decision_function(X),
    "fit_networks": lambda X, y, **more: fb.fit_networks(X, y, LINEAR, resampling=FOLDS, **more).loss,
    "assess": lambda X, y, **more: assess(X, y, measures="brier", **more)["brier"].estimate,
    "tune": lambda X, y, **more: tune(X, y, proportions="natural", **more).held_out,
    "estimator": lambda X, y, **more: NetworkClassifier(()).fit(X, y, **more).decision_function(X),
}
ENTRIES = TRAINING | {
    "validate": lambda X, y, **more: fb.validate(MODEL, X, y, "brier", **more)["brier"].estimate,
    "explain": lambda X, y, **more: fb.explain(MODEL, X, y, **more).importance["a"].estimate,
}


def heard(call, *arguments, **keywords):
    with warnings.catch_warnings(record=True, action="always") as told:
        call(*arguments, **keywords)
    return [str(warning.message) for warning in told if issubclass(warning.category, DataWarning)]


@pytest.mark.parametrize("entry", ENTRIES)
def test_rows_are_paired_by_their_labels(entry):
    call, rows = ENTRIES[entry], X.sort_values("a")
    wanted = call(rows, Y[rows.index].to_numpy(), sample_weight=WEIGHTS[rows.index].to_numpy())
    assert np.array_equal(call(rows, Y, sample_weight=WEIGHTS.sort_values()), wanted)


def test_other_arguments_are_paired_too():
    def brier(X, **more):
        return assess(X, Y, measures="brier", **more)["brier"].estimate

    numbers = pd.Series(np.arange(150) // 3)
    assert brier(X, groups=numbers[::-1]) == brier(X, groups=numbers)
    assert brier(X.to_numpy(), time=numbers[::-1], resampling=None) == brier(X, time=numbers, resampling=None)
    methods = [assess(X, Y, population=(X, y))["error"].methods for y in (Y, Y[::-1])]
    assert methods[0]["population"] == methods[1]["population"]


def test_rows_that_lost_their_labels_after_a_shuffle_stay_where_they_are():
    rows = X.sample(frac=1, random_state=0)
    y = pd.Series(2 * rows["a"] + rows["b"], rows.index)
    assert assess(rows.reset_index(drop=True), y)["r2"].estimate > 0.9


def test_labels_that_cannot_be_paired():
    some, others = X.sample(99, random_state=0), Y.sample(99, random_state=1)
    with pytest.raises(ValueError, match=r"labels of y .* not all the same.* y.to_numpy\(\)"):
        fb.fit(some, others, LINEAR)
    with pytest.raises(ValueError, match=r"labels of y .* repeat"):
        fb.fit(X.set_axis(X.index % 50), Y.set_axis(X.index // 3), LINEAR)
    for rows, y in ((X[1:-1], Y[2:]), (X.set_index([Y, X.index]), Y), (some, others.reset_index(drop=True))):
        assert np.array_equal(TRAINING["fit"](rows, y), TRAINING["fit"](rows, y.to_numpy()))


def test_a_table_of_rows_keeps_the_index():
    named = X.set_axis([f"id{row}" for row in X.index]).rename_axis("patient")
    rows = fb.assess(named, Y.to_numpy(), LINEAR, resampling=KFold(3, 2)).instability
    assert rows.to_frame().index.identical(named.index)
    assert rows.to_frame()["sd"].tolist() == rows.sd.tolist()
    assert set(rows.to_dict()) == {"n_held_out", "mean", "sd", "disagreement"}


@pytest.mark.parametrize("entry", TRAINING)
@pytest.mark.parametrize("weights", [np.ones(150), WEIGHTS, RATINGS], ids=["equal", "uneven", "counts"])
def test_the_unit_of_the_weights_changes_nothing(entry, weights):
    wanted = TRAINING[entry](X, Y, sample_weight=weights)
    for unit in (1 / 150, 5000):
        # Training in float32 magnifies the last bit of a weight.
        assert TRAINING[entry](X, Y, sample_weight=unit * weights) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    "labels",
    [(1, 0), (True, False), (1, -1), (1.0, 0.0), ("Yes", "No"), ("pos", "neg"), ("T", "F"), ("yes", "other")],
)
def test_one_is_positive_whether_rarer_or_commoner(labels):
    assert [fb.fit(X, np.array(labels)[y], LINEAR).positive for y in (Y, 1 - Y)] == [labels[0]] * 2
    assert fb.fit(X, np.array(labels)[Y], LINEAR, positive=labels[1]).positive == labels[1]


@pytest.mark.parametrize("labels", [("m", "f"), (1, 2), ("lapsed", "renewed")])
def test_of_other_labels_the_rarer_is(labels):
    assert [fb.fit(X, np.array(labels)[y], LINEAR).positive for y in (Y, 1 - Y)] == [labels[1], labels[0]]


@pytest.mark.parametrize(
    ("counts", "task"),
    [
        ([600, 260, 95, 30, 11, 3, 1], "count"),
        ([20, 70, 150, 200, 190, 150, 110, 60, 30, 12, 5, 2, 1], "regression"),
        ([700, 40, 70, 75, 55, 35, 15, 6, 2], "count"),
        ([9400, 560, 25], "count"),
        ([500, 375, 280, 210, 160, 120, 90, 65, 50, 150], "count"),
        ([700, 200, 100], "classification"),
        ([500, 300, 150, 50], "classification"),
        ([100] * 10, "classification"),
        ([300, 20, 280, 15, 250, 3], "classification"),
        ([600, 300, 2, 1], "classification"),
    ],
)
def test_counts_tail_off_and_classes_do_not(counts, task):
    y = np.repeat(np.arange(len(counts)), counts)
    assert fb.fit(np.random.default_rng(0).normal(size=(len(y), 1)), y, LINEAR).task == task


def test_the_measure_or_the_learner_says_what_whole_numbers_are(cli, tmp_path):
    assert assess(X, RATINGS).task == assess(X, Y, measures="rmse").task == "classification"
    assert assess(X, RATINGS, measures="rmse").task == tune(X, RATINGS, measure="mae").task == "regression"
    assert fb.fit(X, RATINGS, fb.Learner(objective="squared_error")).task == "regression"
    assert fb.fit(X, RATINGS, Ridge()).task == "regression"
    assert assess(X, np.arange(150) % 26, measures="accuracy").task == "classification"
    assert assess(X, RATINGS, measures="rmse", task="classification").task == "classification"
    X.assign(y=RATINGS).to_csv(path := tmp_path / "t.csv", index=False)
    result = json.loads(
        cli("assess", path, "--target", "y", "--measure", "rmse", "--resamples", 5, "--json")[1]
    )
    assert result["task"] == result["table"]["task"] == "regression"


def test_a_quantity_held_as_text():
    y = X["a"].round(2)
    assert np.array_equal(TRAINING["fit"](X, y.astype(str)), TRAINING["fit"](X, y))


@pytest.mark.parametrize("entry", TRAINING)
def test_a_stray_label_is_named(entry):
    y = np.array(["good", "bad", "godo"])[Y.mask(Y.index < 2, 2)]
    [text] = heard(TRAINING[entry], X, y)
    assert "'godo'" in text


def test_other_slips_in_labels():
    y = np.array(["good", "bad", "Good "])[Y.mask(Y.index < 4, 2)]
    assert fb.fit(X, y, LINEAR, costs={" good": 2}).classes.tolist() == ["bad", "good"]
    assert fb.fit(X, np.array(["AA", "Aa", "aa"])[RATINGS % 3], LINEAR).classes.tolist() == ["AA", "Aa", "aa"]
    assert fb.fit(X, np.array(["good", "bad", " "])[Y.mask(Y.index < 4, 2)]).classes.tolist() == [
        "bad",
        "good",
    ]
    y = np.array(["good", "bad", "unsure"])[Y.mask(Y.index < 1, 2)]
    with pytest.warns(DataWarning, match="unsure"), pytest.raises(ValueError, match="unsure"):
        fb.tune(X, y, LINEAR, measure="auc", proportions="natural")
