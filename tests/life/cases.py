"""Tables of each outcome, from a population whose level and slope can be moved."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import fastboot as fb

LINEAR = fb.Learner(fb.Network(hidden=()))
SETTINGS = {
    "two": {},
    "many": {},
    "quantity": {},
    "count": {"task": "count", "exposure": "years"},
    "amount": {"task": "amount"},
    "survival": {"horizon": 1.0},
}


def columns(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(50, 10, n_rows),
            "income": rng.lognormal(size=n_rows),
            "region": rng.choice(["north", "south", "west"], n_rows),
        }
    )


def population(kind, n_rows, seed, level=0.0, slope=1.0):
    X, rng = columns(n_rows, seed), np.random.default_rng([seed, 1])
    eta = level + slope * ((X["age"] - 50) / 10 + 0.5 * (X["region"] == "west")).to_numpy()
    if kind == "two":
        return X, np.where(rng.random(n_rows) < expit(eta - 1), "bad", "good")
    if kind == "many":
        shares = softmax(np.column_stack([eta, 0 * eta, -eta]), axis=1).cumsum(axis=1)
        return X, np.array(["a", "b", "c"])[(rng.random((n_rows, 1)) > shares).sum(axis=1)]
    if kind == "quantity":
        return X, 10 + eta + rng.normal(size=n_rows) * (1 + abs(level))
    if kind == "count":
        X["years"] = rng.uniform(0.2, 2, n_rows)
        return X, rng.poisson(X["years"] * np.exp(eta / 2))
    if kind == "amount":
        return X, rng.gamma(2, 500 * np.exp(eta / 2))
    time, dropout = rng.exponential(2 * np.exp(-eta)), rng.exponential(4, n_rows)
    return X, fb.Surv(np.minimum(time, dropout), time < dropout)


def moved(kind, n_rows=1500, seed=1):
    return population(kind, n_rows, seed, level=0.7, slope=0.6)


@cache
def linear(kind):
    return fb.fit(*population(kind, 1000, 0), LINEAR, **SETTINGS[kind])


@cache
def blend(kind):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
        return fb.tune(
            *population(kind, 400, 0), effort="quick", models=["small", "trees"], **SETTINGS[kind]
        ).model
