"""What a card in bins loses against its model on rows that neither has seen: `python -m bench.scorecards`.

With `peer`, it also scores and times optbinning's scorecard, which must be installed.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fastboot as fb
from bench.arena import read, text_columns
from tests.real_tables import FOLDER

TABLES = ("german_credit", "credit_spain", "home_equity", "taiwan_default")
N_SPLITS = 5


def table(name):
    if name != "german_credit":
        return read(name)[:2]
    X = pd.read_csv(FOLDER / "german_credit.csv", keep_default_na=False)
    return X.drop(columns="risk"), (X["risk"] == "bad").to_numpy(int)


def timed(work, *arguments, **keywords):
    start = time.process_time()
    return work(*arguments, **keywords), time.process_time() - start


def ours(X, X_test, y, y_test, models):
    model, tuning = timed(lambda: fb.tune(X, y, models=models, n_threads=1).model)
    card, carding = timed(fb.deployment.scorecard, model, X, y, points=600, odds=50, pdo=20)
    auc = roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
    with_rows, without = (
        roc_auc_score(y_test, -each.apply(X_test)["score"])
        for each in (card, fb.deployment.scorecard(model, points=600))
    )
    return {
        "model": auc,
        "card": with_rows,
        "loss": auc - with_rows,
        "loss without rows": auc - without,
        "expected loss": card.expected_loss,
        "warned": len(card.warnings),
        "most ranges": card.to_frame().query("term == 'range'")["column"].value_counts().max(),
        "tune, s": tuning,
        "card, s": carding,
    }


def peer(X, X_test, y, y_test):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    X, X_test = (rows.astype(dict.fromkeys(text_columns(X), object)) for rows in (X, X_test))
    binning = BinningProcess(list(X), max_n_bins=6, categorical_variables=text_columns(X))
    card, seconds = timed(Scorecard(binning, LogisticRegression()).fit, X, y, metric_missing="empirical")
    return {"card": roc_auc_score(y_test, card.predict_proba(X_test)[:, 1]), "card, s": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = []
    for name in TABLES:
        X, y = table(name)
        for split in range(N_SPLITS):
            parts = train_test_split(X, y, test_size=0.3, random_state=split, stratify=y)
            found = {models: ours(*parts, models) for models in ("additive", "auto")}
            found |= {"optbinning": peer(*parts)} if "peer" in sys.argv else {}
            results += [{"table": name, "models": models} | figures for models, figures in found.items()]
    groups = pd.DataFrame(results).groupby(["table", "models"], sort=False)
    print(
        groups.mean().assign(**{"worst loss": groups["loss"].max()}).round(4).replace(np.nan, "").to_string()
    )
