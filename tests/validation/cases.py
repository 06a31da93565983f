"""Simulated patients and small models of them, each made once."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fastboot as fb

LINEAR = fb.Learner(fb.Network(hidden=()))
COLUMNS = ["age", "dose", "sex", "amount"]
quiet = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")


def patients(n_rows=600, seed=1):
    """The model's columns, a `site` that it lacks, and a target of each kind."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(1),
            "dose": rng.normal(size=n_rows).round(2),
            "sex": rng.choice(["female", "male"], n_rows),
            "amount": rng.uniform(1, 9, n_rows).round(1),
            "site": rng.choice(["north", "south", "west"], n_rows),
        }
    )
    signal = (rows["age"] - 60) / 10 + 0.8 * rows["dose"] + 0.5 * (rows["sex"] == "male")
    rows["risk"] = expit(signal - 1.5)
    rows["two"] = np.where(rng.random(n_rows) < rows["risk"], "dead", "living")
    rows["value"] = (signal + rng.normal(size=n_rows)).round(3)
    rows["many"] = np.array(["a", "b", "c"])[np.digitize(rows["value"], [-0.5, 1])]
    return rows


@cache
def model(target="two", columns=tuple(COLUMNS), cost=None, learner=LINEAR):
    rows = patients(1000, seed=0)
    return fb.fit(rows[list(columns)], rows[target], learner, costs=cost and {"dead": cost}, n_threads=1)


@cache
def checked():
    rows = patients()
    return fb.validate(model(cost=4), rows, rows["two"], by="sex", against=model(columns=("age",)))
