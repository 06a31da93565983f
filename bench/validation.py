"""How often the 95% intervals of `validate` cover the truth, on simulated tables.

    python bench/validation.py [--tables 500] [--seed 2] [--settings 1 2 ...]

Two models are fitted once, and are then held against tables from a population that has drifted, so that neither is
calibrated. The truth is their score on a million more rows. The method was chosen on seed 1, so report on another.
"""

import argparse
import warnings
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import fastboot as fb
from fastboot._text import text_table

TARGET = (0.92, 0.98)
N_TRUE_ROWS = 1_000_000
BAND_AT = (0.25, 0.5, 0.9)


class Setting(NamedTuple):
    """`share` is the expected share of events; `effect` scales the columns' effects, and 1 gives an AUC near 0.8."""

    name: str
    n_rows: int
    share: float = 0.1
    effect: float = 1.0
    n_classes: int = 2
    group_size: int = 1
    weighted: bool = False


SETTINGS = [
    Setting("20 events", 200),
    Setting("200 events", 1000, 0.2),
    Setting("20, stronger", 200, effect=2.2),
    Setting("20, weights", 200, weighted=True),
    Setting("60 groups", 300, 0.2, group_size=5),
    Setting("3 classes", 150, n_classes=3),
    Setting("20 values", 20, n_classes=0),
    Setting("200 values", 200, n_classes=0),
]


def simulate(rng, n_rows, setting, drift):
    """X, y, and the keywords for weights and groups. A group shares a risk, and half of each column's variance."""
    groups = np.arange(n_rows) // setting.group_size
    X, shared = rng.normal(size=(n_rows, 3)), 0
    if setting.group_size > 1:
        X = (X + rng.normal(size=(n_rows, 3))[groups]) / np.sqrt(2)
        shared = rng.normal(size=n_rows)[groups]
    signal = setting.effect * (1 - drift) * (X @ [1.2, 0.8, 0.7]) + shared
    if setting.n_classes == 2:
        # Nearly the intercept that gives this share, by the probit approximation of the logistic curve.
        spread = 2.57 * (setting.effect * (1 - drift)) ** 2 + (setting.group_size > 1)
        intercept = np.log(setting.share / (1 - setting.share)) * np.sqrt(1 + 0.33 * spread)
        y = (rng.random(n_rows) < expit(intercept + signal)).astype(int)
    elif setting.n_classes:
        shares = softmax(np.column_stack([0 * signal, signal - 0.5, 1.5 * X[:, 1] - 1.8]), axis=1)
        y = (rng.random((n_rows, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
    else:
        y = signal + drift + rng.standard_t(10, n_rows)
    keywords = {"groups": groups} if setting.group_size > 1 else {}
    if setting.weighted:
        keywords["sample_weight"] = np.exp(0.3 * X[:, 0] + rng.normal(0, 0.4, n_rows))
    return pd.DataFrame(X, columns=["a", "b", "c"]), y, keywords


def fitted_models(rng, setting):
    """The second lacks a column."""
    X, y, _ = simulate(rng, 2000, setting, drift=0)
    costs = {"costs": {1: 5}, "positive": 1} if setting.n_classes == 2 else {}
    linear = fb.Learner(fb.Network(hidden=()))
    return [fb.fit(X[columns], y, linear, n_threads=1, **costs) for columns in (["a", "b", "c"], ["a", "b"])]


def true_values(model, X, y, weights, measures):
    """By `measures.score`, which knows nothing of `validate`."""
    if not len(model.classes):
        return {name: fb.measures.score(name, y, model.predict(X)) for name in measures}
    predicted = {"y_score": model.predict_proba(X), "y_pred": model.predict(X), "sample_weight": weights}
    costs = {"costs": {1: 5}, "positive": 1} if len(model.classes) == 2 else {}
    return {name: fb.measures.score(name, y, **predicted, **costs) for name in measures}


def true_band(model, X, y, weights):
    """At some quantiles of the probability: that probability, and the share of events among the nearest rows."""
    p = model.predict_proba(X)[:, 1]
    nearest = [np.argsort(p)[int((at - 0.02) * len(p)) : int((at + 0.02) * len(p))] for at in BAND_AT]
    weights = np.ones(len(p)) if weights is None else weights
    return [[np.average(values[rows], weights=weights[rows]) for values in (p, y)] for rows in nearest]


def coverage(setting, n_tables, seed):
    """Return {line of the report: share of tables whose interval covers}. A missing interval is a miss."""
    rng = np.random.default_rng([seed, SETTINGS.index(setting)])
    model, other = fitted_models(rng, setting)
    X, y, keywords = simulate(rng, N_TRUE_ROWS, setting, drift=0.15)
    names, weights = list(fb.validate(model, X[:1000], y[:1000])), keywords.get("sample_weight")
    of_model, of_comparator = (true_values(fitted, X, y, weights, names) for fitted in (model, other))
    band = true_band(model, X, y, weights) if setting.n_classes == 2 else []
    covered = defaultdict(list)
    for number in range(n_tables):
        X, y, keywords = simulate(rng, setting.n_rows, setting, drift=0.15)
        checked = fb.validate(model, X, y, against=other, rng=number, **keywords)
        found = {name: (checked[name].interval, of_model[name]) for name in names}
        found |= {
            f"difference in {n}": (checked.difference(n).interval, of_model[n] - of_comparator[n])
            for n in names
        }
        for at, (p, share) in zip(BAND_AT, band, strict=False):
            curve = checked.calibration_curve
            ends = [np.interp(p, curve["predicted"], curve[end]) for end in ("low", "high")]
            found[f"calibration band at {at:.0%}"] = ends, share
        for line, (interval, truth) in found.items():
            covered[line].append(interval is not None and interval[0] <= truth <= interval[1])
    return {line: np.mean(hits) for line, hits in covered.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--settings", type=int, nargs="+", default=range(1, len(SETTINGS) + 1))
    args = parser.parse_args()
    warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)
    settings = [SETTINGS[number - 1] for number in args.settings]
    results = [coverage(setting, args.tables, args.seed) for setting in settings]

    def cell(share):
        return "" if share is None else f"{share:.1%}{' ' if TARGET[0] <= share <= TARGET[1] else '*'}"

    lines = dict.fromkeys(line for result in results for line in result)
    rows = [[line, *(cell(result.get(line)) for result in results)] for line in lines]
    print(text_table(["", *(setting.name for setting in settings)], rows))
    error = np.sqrt(0.95 * 0.05 / args.tables)
    print(f"\n* outside {TARGET[0]:.0%} to {TARGET[1]:.0%}. Each figure has a standard error of {error:.1%}.")


if __name__ == "__main__":
    main()
