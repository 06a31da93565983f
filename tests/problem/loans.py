"""Simulated loans, on which more debt is mostly, but not everywhere, worse."""

import numpy as np
import pandas as pd
from scipy.special import expit


def loans(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    debt, income, age = rng.normal(size=(3, n_rows))
    region = rng.choice(["north", "south", "east"], n_rows)
    logits = -1 + debt + 1.2 * np.sin(3 * debt) - income + age**2 / 2 + (region == "east") * debt
    X = pd.DataFrame({"debt": debt, "income": np.exp(10 + income), "age": age, "region": region})
    X["amount"] = np.exp(rng.normal(1, 1.2, n_rows))
    X.loc[rng.random(n_rows) < 0.05, "debt"] = np.nan
    return X, np.where(rng.random(n_rows) < expit(logits), "bad", "good"), logits
