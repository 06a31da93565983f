"""How good `tune` is with its defaults. Run `python -m bench.tuning_study PART` from the project's root.

peers    outer cross-validation on the public two-class tables, beside scikit-learn's learners
honesty  bias and coverage of its own AUC estimate, on simulated tables
seeds    how often the verdict is the same under other seeds
large    time and peak memory of the command at 100,000 and 1,000,000 rows
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fastboot as fb
from bench.cluster import peak_megabytes
from tests.real_tables import FOLDER

# Target, groups, and the cost of missing the rarer class. Only German credit's cost is official.
TABLES = {
    "german_credit.csv": ("risk", None, 5),
    "haberman.csv": ("survival", None, 3),
    "breast_cancer_wisconsin.csv": ("diagnosis", None, 2),
    "parkinsons.csv": ("status", "subject", 3),
    "raw/breast-cancer.csv": ("last", None, 2),
    "mammography.csv": ("finding", None, 10),
}
PEERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "MLPClassifier": MLPClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(random_state=0),
}


def tables():
    for name, (target, groups, cost) in TABLES.items():
        if (FOLDER / name).exists():
            table = fb.tables.read_table(FOLDER / name, target=target, groups=groups)
            yield name, table.X, table.y == min(table.classes, key=table.classes.get), table.groups, cost


def peer_pipeline(estimator):
    numeric = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    rest = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer(numeric, remainder=rest), estimator)


def peers(args):
    rows = []
    for name, X, y, groups, cost in tables():
        # Small tables are split several times over, as one split's luck would hide the differences.
        for repeat in range(args.repeats if len(y) < 5000 else 1):
            folds = StratifiedGroupKFold(5, shuffle=True, random_state=repeat)
            for train, test in folds.split(X, y, np.arange(len(y)) if groups is None else groups):
                own_groups = None if groups is None else groups[train]
                model = fb.tune(X.iloc[train], y[train], costs={True: cost}, groups=own_groups).model
                answers = {"tune": (model.decision_function(X.iloc[test]), 0)}
                for peer, estimator in PEERS.items():
                    fitted = peer_pipeline(estimator).fit(X.iloc[train], y[train])
                    answers[peer] = fitted.predict_proba(X.iloc[test])[:, 1], 1 / (1 + cost)
                for learner, (scores, cut) in answers.items():
                    losses = np.where(scores > cut, ~y[test], cost * y[test])
                    relative = losses.mean() / min(cost * y.mean(), 1 - y.mean())
                    rows.append((name, learner, relative, roc_auc_score(y[test], scores)))
        print(name, "done", file=sys.stderr)
    frame = pd.DataFrame(rows, columns=["table", "learner", "cost", "auc"])
    means = frame.pivot_table(index="table", columns="learner", sort=False)
    means.loc["mean"] = means.mean()
    print(means.round(3).to_string())


def population(rng, kind, n_rows):
    """Rows, and their true probabilities."""
    X = rng.normal(size=(n_rows, 8))
    logits = {
        "linear": -2 + X[:, :4] @ [1, -0.7, 0.5, 0.3],
        "curved": -2 + X[:, 0] * X[:, 1] + 0.6 * X[:, 2] ** 2 + 0.5 * X[:, 3],
        "weak": -1 + 0.5 * X[:, 0] - 0.3 * X[:, 1],
        "rare": -3.6 + 1.2 * X[:, 0] + np.abs(X[:, 1]) - 0.8,
    }[kind]
    return X, 1 / (1 + np.exp(-logits))


def simulate(rng, kind, n_rows):
    X, probabilities = population(rng, kind, n_rows)
    return X, rng.random(n_rows) < probabilities


def true_auc(rng, kind, model):
    """On fresh rows for each model: the luck of one shared test set would pass for bias.

    Each row counts in both classes, by its probabilities, so that no label adds noise either.
    """
    X, probabilities = population(rng, kind, 20_000)
    labels, scores = np.repeat([True, False], len(X)), np.tile(model.decision_function(X), 2)
    return roc_auc_score(labels, scores, sample_weight=np.r_[probabilities, 1 - probabilities])


def honesty(args):
    rows = []
    for number, (kind, n_rows) in enumerate([("linear", 200), ("curved", 400), ("weak", 300), ("rare", 600)]):
        rng = np.random.default_rng([args.seed, number])
        for _ in range(args.tables):
            tuned = fb.tune(*simulate(rng, kind, n_rows), measure="auc")
            true = true_auc(rng, kind, tuned.model)
            low, high = tuned.interval
            rows.append(
                (f"{kind}, {n_rows} rows", true, tuned.estimate - true, low <= true <= high, high - low)
            )
        print(kind, "done", file=sys.stderr)
    frame = pd.DataFrame(rows, columns=["setting", "true", "bias", "covered", "width"])
    groups = pd.concat([frame, frame.assign(setting="all")]).groupby("setting", sort=False)
    print(groups.mean().assign(bias_error=groups["bias"].sem()).round(4).to_string())


def seeds(args):
    for name, X, y, groups, cost in tables():
        runs = [fb.tune(X, y, costs={True: cost}, groups=groups, rng=seed) for seed in range(10)]
        same = Counter(run.resample for run in runs).most_common(1)[0]
        chosen = dict(Counter(run.chosen.name for run in runs))
        print(f"{name}: resample={same[0]} for {same[1]} of 10 seeds; chosen {chosen}", flush=True)


def large(args):
    rng = np.random.default_rng(args.seed)
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (100_000, 1_000_000):
            path = Path(folder) / "table.csv"
            with path.open("w") as file:
                print(*(f"x{i}" for i in range(30)), "y", sep=",", file=file)
                # In parts: a child's peak memory counts what its parent held when it began.
                for _ in range(n_rows // 20_000):
                    X, y = simulate(rng, "curved", 20_000)
                    np.savetxt(file, np.column_stack([X, rng.normal(size=(len(y), 22)), y]), "%.5g", ",")
            options = ["--target", "y", "--cost", "1=5", "--out", folder]
            words = [sys.executable, "-m", "fastboot", "tune", path, *options]
            began = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(words).pid, 0)
            seconds, megabytes = time.perf_counter() - began, peak_megabytes(usage)
            print(f"{n_rows:,} rows: status {status}, {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, honesty, seeds, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tables", type=int, default=300, help="simulated tables in each setting")
    parser.add_argument("--repeats", type=int, default=3, help="of the outer cross-validation")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
