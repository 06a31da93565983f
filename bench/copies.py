"""`tune`'s score against fresh rows, on tables with copies and with natural repeats. Run `python -m bench.copies`.

Each table is cut at random, 70% to train on and the rest kept fresh. Only the training rows are copied.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fastboot as fb
from tests.real_tables import FOLDER


def as_it_is(rng, y):
    return np.arange(len(y))


def balanced(rng, y):
    return np.r_[np.arange(len(y)), rng.choice(np.flatnonzero(y), len(y) - 2 * y.sum())]


def a_fifth_more(rng, y):
    return np.r_[np.arange(len(y)), rng.choice(np.flatnonzero(y), y.sum() // 5)]


def doubled(rng, y):
    return np.tile(np.arange(len(y)), 2)


def bootstrapped(rng, y):
    return rng.integers(len(y), size=len(y))


SETTINGS = [
    *(("german_credit", copy) for copy in (as_it_is, balanced, a_fifth_more, doubled, bootstrapped)),
    *((name, copy) for name in ("breast_cancer_wisconsin", "haberman") for copy in (as_it_is, balanced)),
    *((name, copy) for name in ("eight_categories", "five_categories") for copy in (as_it_is, balanced)),
    *(("mammography", copy) for copy in (as_it_is, doubled)),
]


def read(rng, name):
    """X, and whether each row is of the rarer class. The categories are simulated, with three levels each."""
    if name.endswith("categories"):
        codes = rng.integers(3, size=(1400, 8 if name.startswith("eight") else 5))
        y = rng.random(len(codes)) < expit((codes[:, :4] - 1) @ [0.9, -0.7, 0.5, 0.3] - 1.4)
        return pd.DataFrame(codes.astype(str)), y
    X = pd.read_csv(FOLDER / f"{name}.csv", keep_default_na=False, na_values=[""])
    y = X.pop(X.columns[-1])
    return X, (y == y.value_counts().idxmin()).to_numpy()


def study(name, copy, n_cuts):
    for seed in range(n_cuts):
        rng = np.random.default_rng(seed)
        X, y = read(rng, name)
        X, new, y, truth = train_test_split(X, y, train_size=0.7, stratify=y, random_state=seed)
        rows = copy(rng, y)
        figures = {}
        for copies in ("auto", "apart"):
            if copies == "auto" or figures["found"]:
                tuned = fb.tune(X.iloc[rows], y[rows], measure="auc", copies=copies, n_threads=1)
                fresh = roc_auc_score(truth, tuned.model.decision_function(new))
            figures.setdefault("found", tuned.n_copies > 0)
            figures |= {f"{copies} estimate": tuned.estimate, f"{copies} fresh": fresh}
        yield figures | {"gap": figures["auto estimate"] - figures["auto fresh"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuts", type=int, default=10)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, copy in SETTINGS:
        frame = pd.DataFrame(study(name, copy, options.cuts))
        figures = {**frame.mean(), "error of the gap": frame["gap"].sem()}
        print(
            name,
            copy.__name__,
            ", ".join(f"{what} {value:.3f}" for what, value in figures.items()),
            flush=True,
        )
