"""A small table, and one model of each kind that can be saved."""

import dataclasses
import functools

import numpy as np
import pandas as pd

import fastboot as fb


def table(n_rows=90, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n_rows).round(1),
            "dose": np.where(rng.random(n_rows) < 0.2, np.nan, rng.random(n_rows).round(2)),
            "site": rng.choice(["north", "süd", "west"], n_rows),
            "smoker": rng.choice(["no", "yes"], n_rows),
            "constant": 1.0,
        }
    )
    return X, ((X.age - 50) / 10 + (X.site == "west") + rng.normal(0, 0.5, n_rows)).to_numpy()


def average(X, y, learner=None, n=40, shift=0.0, **options):
    fits = fb.fit_networks(X, y, learner, resampling=fb.resampling.Bootstrap(n), **options)
    rule = fits._fitted.rule[:1]
    rule = dataclasses.replace(rule, offsets=0 * rule.offsets).shifted(-rule.offsets)
    return fb.Model(fits._fitted, fits._coding, rule.shifted(shift), fits.seed)


@functools.cache
def model_of(kind):
    X, value = table()
    two, three = np.where(value > 1, "bad", "good"), np.digitize(value, [0, 1]) * 10
    small = fb.Network(hidden=(3,))
    if kind == "two":
        return fb.fit(X, two, fb.Learner(small, proportions={"bad": 0.5}), costs={"bad": 5}, rng=2**64 - 1)
    if kind == "costs":
        learner = fb.Learner(fb.Network((3, 2), "relu"), proportions=[0.2, 0.3, 0.5])
        return average(X, three, learner, n=2, costs={20: 4, (0, 10): 0.5})
    if kind == "three":
        return fb.fit(X, three, fb.Learner(fb.Network(())))
    if kind == "regression":
        return average(X, 1000 + 50 * value, fb.Learner(fb.Network((3,), "logistic")), n=2)
    if kind == "constant":
        return fb.fit(X, np.full(len(X), 2.5), task="regression")
    if kind == "average":
        return average(X, two, fb.Learner(small, proportions={"bad": 0.6}), shift=0.4)
    assert kind == "scores"
    return fb.fit(X, two, fb.Learner(small, objective="auc"))


KINDS = ["two", "costs", "three", "regression", "constant", "average", "scores"]
