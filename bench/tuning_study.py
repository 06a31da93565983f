"""How good `tune` is with its defaults. Run `python -m bench.tuning_study PART` from the project's root.

peers    outer cross-validation on the public two-class tables, beside scikit-learn's learners
seeds    how often the verdict is the same under other seeds
"""

import argparse
import sys
import warnings
from collections import Counter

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


def seeds(args):
    for name, X, y, groups, cost in tables():
        runs = [fb.tune(X, y, costs={True: cost}, groups=groups, rng=seed) for seed in range(10)]
        same = Counter(run.resample for run in runs).most_common(1)[0]
        chosen = dict(Counter(run.chosen.name for run in runs))
        print(f"{name}: resample={same[0]} for {same[1]} of 10 seeds; chosen {chosen}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, seeds)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--repeats", type=int, default=3, help="of the outer cross-validation")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
