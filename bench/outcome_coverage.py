"""How often the 95% intervals of counts, amounts and censored times hold the true score, in simulations.

    python -m bench.outcome_coverage validate [N_TABLES]     of a fixed model, on new rows
    python -m bench.outcome_coverage tune [N_TABLES]         of the model that `tune` made, or `assess` for a linear one

The truth is the model's score on many new rows. Those are not censored, except for Harrell's C, which is defined by the
pattern of censoring.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import fastboot as fb
from fastboot.measures import score

N_ROWS, N_TRUE_ROWS, HORIZON = 600, 100_000, 1.0
LINEAR = fb.Learner(fb.Network(hidden=()))
OF_RATES = ["deviance", "deviance_explained", "gini", "observed_over_expected"]
OF_RISKS = [
    "c_index",
    "uno_c",
    "auc",
    "brier",
    "integrated_brier",
    "observed_over_expected",
    "calibration_slope",
]
SETTINGS = ["count", "rare count", "amount", "amount with zeros"]
SETTINGS += ["independent censoring", "dependent censoring", "competing events", "few events", "tied times"]
SETTINGS += ["weak hazards"]


def table(setting, n_rows, seed):
    """X, y, y without censoring, and the arguments that go with them."""
    rng = np.random.default_rng([seed, n_rows])
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    ratios = np.exp(0.6 * X.a - 0.4 * X.b + 0.2 * X.c**2).to_numpy()
    ratios = ratios.clip(max=20) ** (0.15 if setting == "weak hazards" else 1)
    if "count" in setting or "amount" in setting:
        X["years"] = rng.uniform(0.1, 2, n_rows)
        counts = rng.poisson(
            (0.05 if "rare" in setting else 0.5) * ratios * X.years * rng.gamma(2, 0.5, n_rows)
        )
        y = {"amount": rng.gamma(1.5, ratios * X.years), "amount with zeros": rng.gamma(counts)}.get(
            setting, counts
        )
        return X, y, y, {"task": "count" if "count" in setting else "amount", "exposure": "years"}
    first = (rng.exponential(1 / ratios) / (0.05 if setting == "few events" else 0.4)) ** (1 / 1.3)
    other = (
        rng.exponential(2.5 * np.exp(-0.5 * X.b))
        if setting == "competing events"
        else np.full(n_rows, np.inf)
    )
    is_dependent = setting in ("dependent censoring", "competing events")
    ends = np.c_[rng.exponential(2 * np.exp(-(0.6 * X.a + 0.3 * X.d) * is_dependent)), first, other]
    if setting == "tied times":
        # Censoring at a time follows the events at that time.
        ends = np.ceil(4 * ends) / 4 + [1e-9, 0, 0]
    # Without censoring, a competing event is coded 3, or 1 and 2 would be read as in R.
    y = fb.Surv(ends.min(axis=1).round(6), ends.argmin(axis=1))
    return (
        X,
        y,
        fb.Surv(ends[:, 1:].min(axis=1).round(6), 1 + 2 * ends[:, 1:].argmin(axis=1)),
        {"horizon": HORIZON},
    )


def truths(model, population, names):
    X, censored, y, _ = population
    if model.task != "survival":
        return {name: score(name, y, model.predict(X), exposure=X.years, task=model.task) for name in names}
    risks = model.predict_risk(X)
    found = {
        name: score(name, censored if name == "c_index" else y, risks, horizon=HORIZON)
        for name in names
        if name != "integrated_brier"
    }
    if "integrated_brier" in names:
        times = np.linspace(0, HORIZON, 41)
        briers = [np.mean((model.predict_risk(X, t) - (y.event == 1) * (y.time <= t)) ** 2) for t in times]
        found["integrated_brier"] = np.trapezoid(briers, times) / HORIZON
    return found


def coverage(job, setting, n_tables):
    population, held = table(setting, N_TRUE_ROWS // (1 if job == "validate" else 4), 0), []
    names = OF_RISKS if "horizon" in population[3] else OF_RATES
    if job == "validate":
        X, y, _, options = table(setting, 2000, 0)
        model = fb.fit(X, y, LINEAR, **options)
        true = truths(model, population, names)
    else:
        # A model that is recalibrated on its own rows is said to be confirmed only by new ones.
        names = [name for name in names if name in ("deviance", "gini", "c_index", "auc", "brier")]
    for seed in range(n_tables):
        X, y, _, options = table(setting, N_ROWS, seed)
        if job == "validate":
            scores = fb.validate(model, X, y, names, rng=seed)
        elif job == "tune":
            tuned = fb.tune(X, y, rng=seed, n_threads=1, **options)
            scores, true = tuned.scores, truths(tuned.model, population, names)
        else:
            scores = fb.assess(
                X, y, LINEAR, names, resampling=fb.resampling.KFold(10, 5, True), rng=seed, **options
            )
            true = truths(fb.fit(X, y, LINEAR, **options), population, names)
        intervals = {name: scores[name].interval or (np.nan, np.nan) for name in names}
        held.append({name: low <= true[name] <= high for name, (low, high) in intervals.items()})
    return 100 * pd.DataFrame(held).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["validate", "tune", "assess"])
    parser.add_argument("n_tables", type=int, nargs="?", default=400)
    parser.add_argument("--only", default="", help="a word of the settings to run, such as count")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    lines = {
        setting: coverage(args.job, setting, args.n_tables) for setting in SETTINGS if args.only in setting
    }
    print(pd.DataFrame(lines).T.round(1).to_string(na_rep=""))
