"""Bias and coverage of `tune`'s own score, on simulated tables. Run `python -m bench.honesty [SETTING ...]`.

The true score is the final model's on fresh rows, new for each model: the luck of one shared test set would pass
for bias. Each fresh row counts in every class by its true probabilities, so that no label adds noise either.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import fastboot as fb

N_FRESH, MISS, N_MONTHS, MEMORY = 4000, 5, 48, 0.3


class Setting(NamedTuple):
    """With `n_positive`, a table has exactly so many rows of the later class.

    `rows` is "weighted" for a sample that is short of some kinds of row, and has weights that make up for it. It is
    "timed" for 48 months whose levels wander, and the true score is then that on fresh months.
    """

    signal: str
    n_rows: int
    measure: str = "auc"
    n_positive: int | None = None
    rows: str = "plain"


SETTINGS = {
    "linear": Setting("linear", 200),
    "curved": Setting("curved", 400),
    "weak": Setting("weak", 300),
    "rare": Setting("rare", 600),
    "five": Setting("very rare", 500, n_positive=5),
    "noise": Setting("none", 200),
    "classes": Setting("three", 300),
    "cost": Setting("curved", 400, "cost"),
    "regression": Setting("curved", 300, "mse"),
    "sharp": Setting("sharp", 1000, "mse"),
    "weighted": Setting("linear", 500, rows="weighted"),
    "timed": Setting("linear", 1000, "mse", rows="timed"),
}


def population(rng, signal, n_rows):
    """Rows, and their logits (n_rows,) or (n_rows, 3)."""
    X = rng.normal(size=(n_rows, 8))
    a, b, c, d = X[:, :4].T
    return X, {
        "linear": -2 + a - 0.7 * b + 0.5 * c + 0.3 * d,
        "curved": -2 + a * b + 0.6 * c**2 + 0.5 * d,
        "weak": -1 + 0.5 * a - 0.3 * b,
        "rare": -4.4 + 1.2 * a + np.abs(b),
        "very rare": -5.5 + 1.2 * a + 0.6 * b,
        "sharp": 4 * (a > 0.5) * b + 3 * np.sin(3 * c) + 2 * np.abs(d),
        "none": np.full(n_rows, -1.0),
        "three": np.column_stack([0 * a, a - 0.5, np.abs(b) + 0.5 * c - 1.5]),
    }[signal]


def shares(logits):
    return softmax(logits, axis=1) if logits.ndim == 2 else np.column_stack([expit(-logits), expit(logits)])


def simulate(rng, setting):
    while True:
        X, logits = population(rng, setting.signal, setting.n_rows)
        if setting.measure == "mse":
            return X, logits + rng.normal(size=len(X))
        y = (rng.random((len(X), 1)) > shares(logits).cumsum(axis=1)[:, :-1]).sum(axis=1)
        if setting.n_positive in (None, y.sum()):
            return X, y


def problem(rng, setting):
    """The arguments of `tune`."""
    if setting.rows == "weighted":
        X, y = simulate(rng, setting._replace(n_rows=3 * setting.n_rows))
        chances = np.where(y == 1, 0.8, 0.45 * expit(2 * X[:, 0]) + 0.03)
        kept = rng.random(len(y)) < chances
        return {"X": X[kept], "y": y[kept], "sample_weight": 1 / chances[kept]}
    X, y = simulate(rng, setting)
    if setting.rows == "timed":
        months, shocks = rng.integers(N_MONTHS, size=len(y)), rng.normal(size=N_MONTHS)
        levels = lfilter([(1 - MEMORY**2) ** 0.5], [1, -MEMORY], shocks)
        return {"X": X, "y": y + 0.7 * levels[months], "time": months}
    return {"X": X, "y": y, "costs": {1: MISS} if setting.measure == "cost" else None}


def true_score(rng, setting, model):
    X, logits = population(rng, setting.signal, N_FRESH)
    if setting.measure == "mse":
        return np.mean((model.predict(X) - logits) ** 2) + 1 + 0.7**2 * (setting.rows == "timed")
    true = shares(logits)
    if setting.measure == "cost":
        return np.where(model.predict(X) == 1, true[:, 0], MISS * true[:, 1]).mean()
    # A network that was trained for AUC has no probabilities.
    given = model.predict_proba(X) if logits.ndim == 2 else np.outer(model.decision_function(X), [-1, 1])
    labels = np.repeat([True, False], len(X))
    return np.mean(
        [
            roc_auc_score(labels, np.tile(given[:, k], 2), sample_weight=np.r_[true[:, k], 1 - true[:, k]])
            for k in (range(3) if logits.ndim == 2 else [1])
        ]
    )


def study(name, n_tables, seed):
    setting, rng = SETTINGS[name], np.random.default_rng([seed, list(SETTINGS).index(name)])
    for _ in range(n_tables):
        tuned = fb.tune(**problem(rng, setting), measure=setting.measure, n_threads=1)
        true, (low, high) = true_score(rng, setting, tuned.model), tuned.interval
        yield {
            "true": true,
            "bias": tuned.estimate - true,
            "covered": low <= true <= high,
            "too high": true < low,
            "width": high - low,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="*", default=list(SETTINGS), help=", ".join(SETTINGS))
    parser.add_argument("--tables", type=int, default=300, help="simulated tables in each setting")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.settings:
        frame = pd.DataFrame(study(name, options.tables, options.seed))
        figures = {**frame.mean(), "error of the bias": frame["bias"].sem()}
        print(f"{name:11}", ", ".join(f"{what} {value:.4f}" for what, value in figures.items()), flush=True)
