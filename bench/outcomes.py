"""`tune` against the models of actuaries and biostatisticians on real tables, with one thread.

    python -m bench.outcomes counts       deviance against a ridge GLM and LightGBM, and time against CatBoost
    python -m bench.outcomes survival     integrated Brier score against a ridge Cox model, and time against a forest

Each table is cut five times: 60% of at most 50,000 rows for training, and the rest for testing. The peers' results are
kept in `build/outcomes`; delete that folder to run them again. `--fresh-times` times them again in this run.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import fastboot as fb
from bench.arena import lightgbm_coding, text_columns
from tests.real_tables import FOLDER

RESULTS = Path("build/outcomes")
N_SPLITS, MOST_ROWS = 5, 50_000
FOLDS = KFold(5, shuffle=True, random_state=0)


def design(X):
    """Dummies, and standardised numbers that are held within their range in training."""
    text = text_columns(X)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    coder = make_column_transformer((levels, text), remainder=numbers).fit(X)
    seen = coder.transform(X)
    return lambda table: coder.transform(table).clip(seen.min(axis=0), seen.max(axis=0))


def glm(X, y, exposure, power):
    coded = design(X)
    Z, rates, weights = coded(X), y / exposure, exposure ** (2 - power)

    def fit(alpha, rows):
        model = TweedieRegressor(power=power, alpha=alpha, link="log", solver="newton-cholesky")
        return model.fit(Z[rows], rates[rows] / rates.mean(), weights[rows])

    def loss(alpha):
        return sum(
            mean_tweedie_deviance(
                y[test], fit(alpha, train).predict(Z[test]) * rates.mean() * exposure[test], power=power
            )
            for train, test in FOLDS.split(Z)
        )

    model = fit(min(10.0 ** np.arange(-4, 1.1, 0.5), key=loss), slice(None))
    return lambda new: model.predict(coded(new)) * rates.mean()


def lightgbm(X, y, exposure, power):
    import lightgbm as lgb

    coded, objective = lightgbm_coding(X), {1: "poisson", 1.5: "tweedie", 2: "gamma"}[power]
    settings = {
        "objective": objective,
        "num_leaves": 8,
        "learning_rate": 0.05,
        "num_threads": 1,
        "verbose": -1,
    }
    rows = lgb.Dataset(coded(X), y / exposure, weight=exposure ** (2 - power))
    stop = [lgb.early_stopping(50, verbose=False)]
    fits = lgb.cv(settings, rows, 2000, [*FOLDS.split(X)], callbacks=stop, return_cvbooster=True)["cvbooster"]
    return lambda new: np.mean(fits.predict(coded(new), num_iteration=fits.best_iteration), axis=0)


def catboost(X, y, exposure, power):
    from catboost import CatBoostRegressor

    names, loss = text_columns(X), "Poisson" if power == 1 else f"Tweedie:variance_power={min(power, 1.99)}"
    blanks, mean = dict.fromkeys(names, ""), y.sum() / exposure.sum()
    model = CatBoostRegressor(
        loss_function=loss, thread_count=1, verbose=0, allow_writing_files=False, cat_features=names
    )
    model.fit(X.fillna(blanks), y / exposure / mean, sample_weight=exposure ** (2 - power))
    return lambda new: model.predict(new.fillna(blanks), prediction_type="Exponent") * mean


def count_learners(entry, train, test):
    """Each learner's fit, and the loss of what it returns."""
    target, years = entry["target"], entry["exposure"]
    (y, new_y), not_inputs = (
        (part[target].to_numpy(float) for part in (train, test)),
        [target, *filter(None, [years])],
    )
    exposure, new_exposure = (
        part[years].to_numpy(float) if years else np.ones(len(part)) for part in (train, test)
    )
    power = 1 if entry["task"] == "count" else 2 if min(y.min(), new_y.min()) > 0 else 1.5

    def peer(learner):
        predict = learner(train.drop(columns=not_inputs), y, exposure, power)
        return lambda: predict(test.drop(columns=not_inputs)) * new_exposure

    def tune():
        model = fb.tune(train.drop(columns=target), y, task=entry["task"], exposure=years, n_threads=1).model
        return lambda: model.predict(test)

    fits = {learner.__name__: lambda learner=learner: peer(learner) for learner in (glm, lightgbm, catboost)}
    return fits | {"tune": tune}, lambda totals: mean_tweedie_deviance(new_y, totals, power=power)


def cox(Z, y):
    """The ridge is chosen by the cross-validated partial likelihood."""
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    def likelihood(model, rows):
        order = rows[np.argsort(-y["time"][rows])]
        scores, times = model.predict(Z[order]), -y["time"][order]
        at_risk = np.logaddexp.accumulate(scores)[times.searchsorted(times, "right") - 1]
        return (scores - at_risk)[y["event"][order]].sum()

    def merit(alpha):
        fits = [(CoxPHSurvivalAnalysis(alpha).fit(Z[rows], y[rows]), rows) for rows, _ in FOLDS.split(Z)]
        return sum(likelihood(model, np.arange(len(Z))) - likelihood(model, rows) for model, rows in fits)

    return CoxPHSurvivalAnalysis(max([0.1, 1, 3, 10, 30, 100, 300], key=merit)).fit(Z, y)


def forest(Z, y):
    from sksurv.ensemble import RandomSurvivalForest

    return RandomSurvivalForest(200, min_samples_leaf=15, n_jobs=1, random_state=0).fit(Z, y)


def survival_learners(entry, train, test):
    """Curves are scored between the 10th and 90th percentiles of the events, and competing events are censored."""
    from sksurv.metrics import integrated_brier_score
    from sksurv.util import Surv

    X, new_X = (part.drop(columns=entry["target"]) for part in (train, test))
    y, new_y = (Surv.from_arrays(part["event"] == 1, part["time"]) for part in (train, test))
    first, last = np.quantile(new_y["time"][new_y["event"]], [0.1, 0.9])
    times = np.linspace(
        first, min(last, *(np.quantile(each["time"], 0.95) for each in (y, new_y))) - 1e-9, 30
    )

    def peer(learner):
        coded = design(X)
        model = learner(coded(X), y)
        return lambda: np.array([curve(times) for curve in model.predict_survival_function(coded(new_X))])

    def tune():
        model = fb.tune(X, y, horizon=entry["horizon"], n_threads=1).model
        return lambda: model.predict_survival(new_X, times)

    fits = {learner.__name__: lambda learner=learner: peer(learner) for learner in (cox, forest)}
    return fits | {"tune": tune}, lambda curves: integrated_brier_score(new_y, new_y, curves, times)


def results(kind, name, entry, fresh_times):
    """{learner: (mean loss, mean CPU seconds)}."""
    table, found = pd.read_csv(FOLDER / kind / name), {}
    table = table.sample(min(len(table), MOST_ROWS), random_state=0)
    for split in range(N_SPLITS):
        parts = train_test_split(table, train_size=0.6, random_state=split)
        fits, loss = (count_learners if kind == "counts" else survival_learners)(entry, *parts)
        for learner, fit in fits.items():
            path = RESULTS / f"{name}.{learner}.{split}.json"
            if (
                learner != "tune"
                and path.exists()
                and not (fresh_times and learner in ("catboost", "forest"))
            ):
                pair = json.loads(path.read_text())
            else:
                start = time.process_time()
                predict, seconds = fit(), time.process_time() - start
                pair = loss(predict()), seconds
                path.write_text(json.dumps(pair))
            found.setdefault(learner, []).append(pair)
    return {learner: np.mean(pairs, axis=0) for learner, pairs in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["counts", "survival"])
    parser.add_argument("--fresh-times", action="store_true")
    args, lines = parser.parse_args(), {}
    rivals, clock = (("glm", "lightgbm"), "catboost") if args.kind == "counts" else (("cox",), "forest")
    RESULTS.mkdir(parents=True, exist_ok=True)
    for name, entry in json.loads((FOLDER / args.kind / "index.json").read_text()).items():
        found = results(args.kind, name, entry, args.fresh_times)
        best = min(found[rival][0] for rival in rivals)
        lines[name.removesuffix(".csv.gz")] = {
            learner: loss / best for learner, (loss, _) in found.items()
        } | {
            "seconds": found["tune"][1],
            f"over {clock}'s": found["tune"][1] / found[clock][1],
        }
    table = pd.DataFrame(lines).T
    print(f"Loss over that of {' or '.join(rivals)}, whichever is better; and the CPU time of tune")
    print(pd.concat([table, table.agg(["mean", "max"])]).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
