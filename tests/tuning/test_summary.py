"""What `tune` says of its model, held against what the model does."""

import dataclasses
import pickle
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import fastboot as fb

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(600, 4)), columns=["up", "down", "bent", "noise"])
SIGNAL = 2 * X["up"] - 1.5 * X["down"] + X["bent"] ** 2
LABELS = np.where(SIGNAL + RNG.logistic(size=600) > 2.5, "bad", "good")
VALUES = SIGNAL + RNG.normal(size=600)
THIRDS = fb.resampling.KFold(3)


@cache
def additive(kind):
    if kind == "values":
        return fb.tune(X, VALUES, models="additive")
    return fb.tune(X, LABELS, models="additive", costs={"bad": 3})


def printed(result):
    return " ".join(str(result).split())


def line_of(result, measure):
    [line] = [line for line in str(result).splitlines() if line.startswith(f"{measure} (")]
    return [float(word) for word in line.partition(")")[2].split() if word != "to"]


def test_the_table_holds_the_model_against_a_linear_one_and_a_constant():
    tuned, is_bad = additive("labels"), LABELS == "bad"
    linear = fb.tune(X, LABELS, models="linear", costs={"bad": 3})
    expected = [tuned.estimate, *tuned.interval, linear.estimate, min(3 * is_bad.mean(), 1 - is_bad.mean())]
    assert line_of(tuned, "cost")[:3] == pytest.approx(expected[:3], abs=6e-4)
    assert line_of(tuned, "cost")[4] == pytest.approx(expected[4], abs=6e-4)
    # The two runs repeat their folds as often as each can afford, so their linear models differ a little.
    assert line_of(tuned, "cost")[3] == pytest.approx(expected[3], abs=0.03)
    auc = metrics.roc_auc_score(is_bad, linear.held_out[:, 0])
    assert line_of(tuned, "auc")[3:] == pytest.approx([auc, 0.5], abs=0.004)
    assert line_of(tuned, "brier")[4] == pytest.approx(is_bad.var(), abs=6e-4)
    assert "The model is itself linear." in printed(linear)
    assert len(line_of(linear, "auc")) == 4


def test_the_rule_in_words_is_the_models():
    tuned = additive("labels")
    flagged, is_bad = tuned.held_out[:, 0] > 0.25, LABELS == "bad"
    assert "Predict 'bad' when its probability is above 0.250, as the costs imply." in printed(tuned)
    assert (
        f"sensitivity {flagged[is_bad].mean():.0%} and specificity {1 - flagged[~is_bad].mean():.0%}"
        in printed(tuned)
    )
    assert len(str(tuned).splitlines()) <= 17


def test_the_errors_and_the_drivers_of_a_regression():
    tuned = additive("values")
    half, most = np.quantile(np.abs(tuned.held_out - VALUES), [0.5, 0.9], method="inverted_cdf")
    assert f"within {half:.3f} of the truth, and 9 in 10 within {most:.3f}" in printed(tuned)
    assert "clearly better than the null model and a linear model" in printed(tuned)
    assert "rises with up, falls with down, and both rises and falls with bent" in printed(tuned)
    assert list(tuned.drivers) == ["up", "down", "bent", "noise"] == list(tuned.to_dict()["drivers"])


@pytest.mark.parametrize(
    ("y", "learner"),
    [(VALUES, LinearRegression()), (LABELS, LogisticRegression()), (np.digitize(VALUES, [0, 2]), None)],
)
def test_drivers_against_changing_each_column_by_hand(y, learner):
    tuned = fb.tune(X, y, learner, proportions="natural", resampling=THIRDS)
    predict = tuned.model.predict_proba if tuned.classes else tuned.model.predict
    for name, size in tuned.drivers.items():
        drawn = [predict(X.assign(**{name: np.roll(X[name], k)})) for k in range(1, 7)]
        expected = np.abs(np.diff(drawn, axis=0)).mean() * (len(tuned.classes) / 2 if tuned.classes else 1)
        # The drivers rest on 500 pairs of values, which are good to about 5%.
        assert size == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_flag_is_not_missed(seed):
    rng = np.random.default_rng(seed)
    flags = rng.random((2000, 200)) < 0.01
    tuned = fb.tune(flags, 20 * flags[:, 7] + rng.normal(size=2000), hidden=(), decay=1, resampling=THIRDS)
    share = flags[:, 7].mean()
    assert next(iter(tuned.drivers)) == "7"
    # About 80 of the 4,000 pairs of cells differ, which gives their chance to 11%.
    assert tuned.drivers["7"] == pytest.approx(20 * 2 * share * (1 - share), rel=0.35)


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (X["up"], X["up"] * X["down"]),
        (X["up"].mask(X["bent"] > 0), 5.0 * (X["bent"] > 0) + 0.1 * X["noise"]),
        (
            LEVELS := pd.Series(np.arange(600) % 35).map("L{:02}".format),
            9.0 * (LEVELS == "L34") + 0.1 * X["noise"],
        ),
    ],
    ids=["an interaction", "gaps", "a level too rare to draw"],
)
def test_no_direction_is_claimed_that_the_mean_effect_does_not_show(column, y):
    rows = pd.DataFrame({"a": column, "down": X["down"]})
    summary = printed(fb.tune(rows, y, hidden=8, decay=1, resampling=THIRDS, task="regression"))
    assert "Mainly, the prediction changes with" in summary


def test_a_linear_model_at_another_threshold_is_not_called_worse():
    settings = {"proportions": {"bad": 0.7}, "decision": "uncorrected", "measure": "balanced_accuracy"}
    summary = printed(fb.tune(X, LABELS, hidden=3, decay=1, resampling=THIRDS, **settings))
    assert "than the null model. The linear model had the table's own mix" in summary


def test_noise_is_not_passed_off_as_a_model():
    tuned = fb.tune(X, np.random.default_rng(1).permutation(LABELS), models="additive", measure="auc")
    assert "may say nothing" in printed(dataclasses.replace(tuned, warnings=("some other trouble",)))
    assert "not clearly better than the null model" in printed(tuned)
    assert "No threshold changes auc" in printed(tuned)
    assert "may say nothing of the target" in printed(tuned)


def test_a_pickle_keeps_the_summary_but_no_rows():
    tuned = fb.tune(X, VALUES, hidden=(), decay=1, resampling=fb.resampling.KFold(2))
    content = pickle.dumps(tuned)
    # A few values of each column are kept, as its deciles and the grid of its effect.
    assert sum(value.tobytes() in content for value in X["up"].to_numpy()) < 40
    assert str(pickle.loads(content)) == str(tuned)


def test_the_commands_that_it_prints_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("old", "new", "later"):
        X.assign(outcome=LABELS).to_csv(f"{name}.csv", index=False)
    words = ["tune", "old.csv", "--target", "outcome", "--models", "linear"]
    status, out, _ = cli(*words)
    assert (status, out.splitlines()[-1]) == (0, f"fastboot-nn {' '.join(words)} --out results")
    assert "equal classes" not in out

    status, out, _ = cli(*words, "--candidates", "--out=-my model; x")
    assert "equal classes" in out
    commands = [
        shlex.split(line, comments=True) for line in out.splitlines() if line.startswith("fastboot-nn ")
    ]
    assert [cli(*command[1:])[0] for command in commands] == [0, 0, 0]
    assert Path("checked/report.html").exists()


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_an_estimator_that_was_trained_again_keeps_the_limit_on_its_drivers():
    wide = np.random.default_rng(0).normal(size=(60, 201))
    assert fb.tune(wide, wide[:, 0] + wide[:, 1], LinearRegression(), time=np.arange(60)).drivers == {}
