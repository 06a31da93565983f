"""Simulated tables of each outcome, whose true effects are known."""

import functools

import numpy as np
import pandas as pd

import fastboot as fb

KINDS = ["count", "amount", "zeros", "survival", "competing"]
LINEAR = fb.Learner(fb.Network(hidden=()))
UNPENALISED = fb.Learner(fb.Network(hidden=(), decay=0), fb.trainers.LBFGS(max_iter=1000, tol=1e-9))


def log_effect(X):
    return (0.7 * X["a"] - 0.4 * X["b"] + 0.5 * (X["ward"] == "y")).to_numpy()


def table(kind, n_rows=600, seed=0):
    """X, y and the arguments that go with them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.normal(size=n_rows) for name in ("a", "b", "noise")})
    X["ward"] = rng.choice(["x", "y", "z"], n_rows)
    ratios = np.exp(log_effect(X))
    if kind in ("survival", "competing"):
        other = rng.exponential(3 * np.exp(-0.5 * X["b"])) if kind == "competing" else np.full(n_rows, np.inf)
        ends = np.c_[rng.uniform(0, 4, n_rows), rng.weibull(1.5, n_rows) * 2 / ratios ** (1 / 1.5), other]
        return X, fb.Surv(ends.min(axis=1), ends.argmin(axis=1)), {"horizon": 1.5}
    if kind == "amount":
        return X, rng.gamma(2, 500 * ratios), {"task": "amount"}
    X["years"] = rng.uniform(0.1, 2, n_rows)
    counts = rng.poisson(0.5 * ratios * X["years"])
    if kind == "count":
        return X, counts, {"task": "count", "exposure": "years"}
    return X, rng.gamma(2 * counts, 300), {"task": "amount", "exposure": "years"}


@functools.cache
def tuned(kind, models="auto"):
    X, y, options = table(kind)
    return fb.tune(X, y, models=models, effort="quick", **options)


def answers(model, X):
    return model.predict_risk(X) if model.task == "survival" else model.predict(X)
