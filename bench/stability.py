"""`stability`: the coverage of its intervals in simulation, and its time against the same loop in scikit-learn.

    python bench/stability.py coverage [--tables 100] [--resamples 200] [--models linear] [--only NAME ...]
    python bench/stability.py speed

Coverage is the share of intervals that hold the truth: for the risks of 200 new rows, and for the ratios. "repeats
alone" is the plain percentile interval of the tuned models, which the ridge penalty biases.
Times are CPU seconds on one thread, of whole calls that also predict each row by each resample's model.
"""

import argparse
import time
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import fastboot as fb

N_NEW, HORIZON = 200, 1.0
MIXED = (0.8, -0.5, 0.5, 0.25, 0, 0)


class Design(NamedTuple):
    """Normal columns with these `slopes` and one `correlation`, and a category of three levels.

    rival: a third class, or a competing event, has this multiple of the predictor as its own.
    n_periods: the rows are in so many periods of time.
    """

    task: str
    n_rows: int
    slopes: tuple[float, ...] = MIXED
    correlation: float = 0.0
    intercept: float = -1.0
    group_size: int = 1
    rival: float = 0.0
    n_periods: int = 0


DESIGNS = {
    "classes": Design("classification", 600),
    "classes, few events": Design("classification", 250, intercept=-1.8),
    "classes, weak effects": Design("classification", 500, (0.3, 0.15, -0.15, 0.1, 0, 0, 0, 0, 0, 0)),
    "classes, correlated": Design("classification", 1000, correlation=0.7),
    "classes, 20 columns": Design("classification", 600, (1.0, -0.6, 0.4, 0.3, *[0] * 16)),
    "quantity": Design("regression", 200),
    "quantity, 60 groups": Design("regression", 300, group_size=5),
    "count": Design("count", 600, tuple(slope / 2 for slope in MIXED)),
    "amount": Design("amount", 400, tuple(slope / 2 for slope in MIXED)),
    "survival": Design("survival", 500, tuple(0.7 * slope for slope in MIXED)),
    "three classes": Design("classification", 600, rival=0.5),
    "competing events": Design("survival", 500, tuple(0.7 * slope for slope in MIXED), rival=0.5),
    "classes, 8 periods": Design("classification", 600, n_periods=8),
}
LEVELS, SHARES, OF_LEVELS = ("a", "b", "c"), (0.6, 0.25, 0.15), {"a": 0.0, "b": 0.4, "c": -0.4}


def columns(design, n_rows, generator, group_size=1):
    """The table, and its linear predictor. Half of each number's variance is its group's."""
    n_columns = len(design.slopes)
    values = generator.normal(size=(n_rows, n_columns))
    if group_size > 1:
        values += generator.normal(size=(n_rows // group_size, n_columns)).repeat(group_size, axis=0)
        values /= np.sqrt(2)
    common = generator.normal(size=(n_rows, 1))
    values = np.sqrt(1 - design.correlation) * values + np.sqrt(design.correlation) * common
    X = pd.DataFrame(values).add_prefix("x").assign(kind=generator.choice(LEVELS, n_rows, p=SHARES))
    return X, design.intercept + values @ design.slopes + X["kind"].map(OF_LEVELS).to_numpy()


def simulate(design, generator):
    """X, y and further arguments."""
    n, task = design.n_rows, design.task
    X, predictor = columns(design, n, generator, design.group_size)
    if task == "classification" and design.rival:
        log_odds = predictor[:, None] * [0, 1, design.rival]
        return X, (log_odds + generator.gumbel(size=(n, 3))).argmax(axis=1), {}
    if task == "classification":
        order = {"time": np.arange(n) % design.n_periods} if design.n_periods else {}
        return X, (generator.random(n) < expit(predictor)).astype(int), order
    if task == "count":
        years = generator.uniform(0.5, 2, n)
        return X, generator.poisson(years * np.exp(predictor)), {"exposure": years}
    if task == "amount":
        return X, generator.gamma(2, np.exp(predictor) / 2), {}
    if task == "survival":
        times, dropouts = generator.exponential(np.exp(-predictor)), generator.uniform(0, 4, n)
        ends = [dropouts, times]
        if design.rival:
            ends.append(generator.exponential(np.exp(-design.rival * predictor)))
        return X, fb.Surv(np.min(ends, axis=0), np.argmin(ends, axis=0)), {"horizon": HORIZON}
    y = predictor + generator.normal(0, 1.5, n)
    if design.group_size == 1:
        return X, y, {}
    groups = np.arange(n) // design.group_size
    return X, y + generator.normal(size=groups[-1] + 1)[groups], {"groups": groups}


def true_predictions(design, predictor):
    """With several classes or events, of the one that is numbered 1."""
    own, rival = np.exp(predictor), np.exp(design.rival * predictor) if design.rival else 0
    if design.task == "survival":
        return -np.expm1(-HORIZON * (own + rival)) * own / (own + rival)
    return {"classification": own / (1 + own + rival), "regression": predictor}.get(design.task, own)


def true_ratios(design, X, ratios):
    logs = []
    for column, contrast in zip(ratios["column"], ratios["contrast"], strict=True):
        if column == "kind":
            level, reference = contrast.split(" vs ")
            logs.append(OF_LEVELS[level] - OF_LEVELS[reference])
        else:
            spread = np.ptp(np.quantile(X[column], [0.25, 0.75], method="inverted_cdf"))
            logs.append(design.slopes[int(column[1:])] * spread)
    if "class" in ratios:
        multiples, [commonest] = np.array([0, 1, design.rival]), {0, 1, 2} - {*ratios["class"]}
        logs = logs * (multiples[ratios["class"]] - multiples[commonest])
    return np.array(logs) if design.task == "regression" else np.exp(logs)


def holds(intervals, truths):
    return (intervals[:, 0] <= truths) & (truths <= intervals[:, 1])


def repeats_alone(boot):
    repeats = [repeat._replace(unshrunk=None) for repeat in boot._repeats.repeats]
    return replace(boot, _repeats=replace(boot._repeats, repeats=repeats))


def coverage(args):
    print("design | predictions | of repeats alone | ratios | least and most of one contrast")
    for number, (name, design) in enumerate(DESIGNS.items()):
        if args.only and name not in args.only:
            continue
        of_rows, of_ratios = [], []
        for table in range(args.tables):
            generator = np.random.default_rng([number, table])
            X, y, keywords = simulate(design, generator)
            settings = {"n_resamples": args.resamples, "models": args.models, "effort": args.effort}
            boot = fb.experiments.stability(
                X, y, task=design.task, rng=table, n_threads=1, **settings, **keywords
            )
            new, predictor = columns(design, N_NEW, generator)
            truths = true_predictions(design, predictor)
            of = {"exposure": 1} if "exposure" in keywords else {"label": 1} if boot.classes else {}
            of_rows.append(
                [holds(each.interval(new, **of), truths).mean() for each in (boot, repeats_alone(boot))]
            )
            of_ratios.append(
                holds(boot.ratios[["low", "high"]].to_numpy(), true_ratios(design, X, boot.ratios))
            )
        by_table = np.column_stack([of_rows, np.mean(of_ratios, axis=1)])
        means, errors = by_table.mean(axis=0), by_table.std(axis=0, ddof=1) / np.sqrt(len(by_table))
        by_contrast = np.mean(of_ratios, axis=0)
        figures = [f"{mean:.1%} ± {error:.1%}" for mean, error in zip(means, errors, strict=True)]
        print(name, *figures, f"{by_contrast.min():.0%} to {by_contrast.max():.0%}", sep=" | ", flush=True)


def loop_in_scikit_learn(X, y, n_resamples, n_folds, solver):
    """Ridge logistic regression on each resample, tuned over 10 penalties on folds that keep copies together."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import GroupKFold
    from sklearn.preprocessing import StandardScaler

    generator, risks = np.random.default_rng(0), []
    for _ in range(n_resamples):
        rows = generator.integers(len(y), size=len(y))
        scaler, folds = StandardScaler().fit(X[rows]), list(GroupKFold(n_folds).split(rows, groups=rows))
        model = LogisticRegressionCV(cv=folds, scoring="neg_log_loss", solver=solver)
        risks.append(model.fit(scaler.transform(X[rows]), y[rows]).predict_proba(scaler.transform(X))[:, 1])
    return np.quantile(risks, [0.025, 0.975], axis=0)


def seconds(work, *arguments, **keywords):
    start = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - start


def speed(args):
    peers = (8, "lbfgs"), (5, "lbfgs"), (8, "newton-cholesky")
    print(
        "rows x columns | stability", *(f"{n_folds} folds, {solver}" for n_folds, solver in peers), sep=" | "
    )
    for n_rows, n_columns in (500, 8), (2000, 15), (10_000, 20):
        design = Design("classification", n_rows, (*MIXED, *[0.1] * (n_columns - len(MIXED))), 0.3)
        frame, y, _ = simulate(design, np.random.default_rng(0))
        X = frame.drop(columns="kind").to_numpy()
        # Once each, for their imports.
        fb.experiments.stability(X, y, n_resamples=2, models="linear")
        loop_in_scikit_learn(X, y, 1, *peers[0])
        ours = seconds(
            fb.experiments.stability, X, y, n_resamples=args.resamples, models="linear", n_threads=1
        )
        theirs = [seconds(loop_in_scikit_learn, X, y, args.resamples, *peer) for peer in peers]
        figures = [f"{other:.1f} s, ratio {ours / other:.2f}" for other in theirs]
        print(f"{n_rows:,} x {n_columns} | {ours:.1f} s", *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=["coverage", "speed"])
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--models", default="linear")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--only", nargs="+", choices=list(DESIGNS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        {"coverage": coverage, "speed": speed}[arguments.study](arguments)
