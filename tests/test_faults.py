"""A warning points at the user's line, and the command tells bad input from a fault of its own."""

import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import fastboot as fb
from fastboot.estimators import NetworkClassifier, TunedClassifier
from fastboot.exceptions import FastbootError
from fastboot.resampling import Bootstrap, ClassBudget
from tests.simulated import table

X, Y = table(60)
FRAME = pd.DataFrame({"x": X[:, 0], "kind": ["a", "b", "c"] * 20})
NEW = FRAME.assign(kind="z")
WILD = fb.Learner(fb.Network((2,), "relu"), fb.trainers.Backprop(learning_rate=1e6))
FEW = Bootstrap(3)
PROPORTIONS = ["proportions", "--counts", "56,8", "--size", 40]

CALLS = {
    "divergence": lambda: fb.fit_networks(X, X[:, 0], WILD, resampling=FEW),
    "divergence in assess": lambda: fb.assess(X, X[:, 0], WILD, resampling=FEW),
    "a new level": lambda: fb.fit(FRAME, Y).predict(NEW),
    "a new level in Fits": lambda: fb.fit_networks(FRAME, Y, resampling=FEW).errors(NEW, Y),
    "a new level in an estimator": lambda: NetworkClassifier().fit(FRAME, Y).predict(NEW),
    "a threshold of its own": lambda: fb.fit(X, Y, FixedThresholdClassifier(LogisticRegression())),
    "a budget": lambda: fb.fit_networks(X, Y, resampling=ClassBudget(4, {0: 1e-6}, n_resamples=2)),
    "rows never held out": lambda: fb.compare(X, Y, {"a": None, "b": None}, resampling=FEW),
    "tune in an estimator": lambda: TunedClassifier(hidden=0, decay=1, resampling=FEW).fit(X, Y),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_warning_points_at_the_users_line(name):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        CALLS[name]()
    places = {(w.filename, w.lineno) for w in caught if issubclass(w.category, fb.exceptions.FastbootWarning)}
    assert places == {(__file__, CALLS[name].__code__.co_firstlineno)}


def raises_elsewhere(*_, **__):
    raise ValueError("a library's own complaint")


@pytest.mark.parametrize(
    ("fault", "named"),
    [(raises_elsewhere, "ValueError"), (None, "TypeError"), (lambda *_, **__: {}["key"], "KeyError")],
)
def test_a_fault_of_ours_is_not_blamed_on_the_input(cli, monkeypatch, fault, named):
    monkeypatch.setattr("fastboot.cli.commands.proportions.optimal_proportions", fault)
    status, out, err = cli(*PROPORTIONS)
    assert (status, out) == (1, "")
    assert f"internal error: {named}" in err
    assert "FASTBOOT_TRACEBACK=1" in err
    assert "Traceback" not in err
    monkeypatch.setenv("FASTBOOT_TRACEBACK", "1")
    assert "proportions.py" in cli(*PROPORTIONS)[2]


def test_bad_input_is_one_line_unless_the_traceback_is_asked_for(cli, monkeypatch):
    status, _, err = cli(*PROPORTIONS, "--size", 1000)
    assert (status, err.count("\n")) == (2, 1)
    monkeypatch.setenv("FASTBOOT_TRACEBACK", "1")
    status, _, traced = cli(*PROPORTIONS, "--size", 1000)
    assert status == 2
    assert traced.startswith("Traceback")
    assert traced.endswith(err)


def test_an_unknown_users_home_is_bad_input(cli):
    status, _, err = cli("assess", "~no-such-user/rows.csv", "--target", "y")
    assert status == 2
    assert "~no-such-user" in err


def test_a_refusal_on_a_worker_is_still_known_as_one():
    weights = np.arange(60) == 0
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(ValueError, match="is 0") as caught,
    ):
        fb.fit_networks(X, Y, sample_weight=weights, executor=pool)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), FastbootError)
