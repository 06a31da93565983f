"""`internal_external`: the coverage of its intervals in simulation, and its time against the same loop in scikit-learn.

    python bench/internal_external.py pooling [--sites 600] [--studies 300] [--seed 0] [--only NAME ...]
    python bench/internal_external.py whole [--studies 40] [--seed 0]
    python bench/internal_external.py speed

"pooling" judges one fixed model at many simulated sites, and draws each study's sites from those. "plain" is the
textbook's: each site's own variance, and Higgins's prediction interval. "whole" also develops the models, and its
truth is that of the model of all the study's sites. Times are CPU seconds on one thread.
"""

import argparse
import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

import fastboot as fb
from fastboot._inference import Z, random_effects, t_quantile
from fastboot.experiments._pooled_score import PoolingScale, pooled_score
from fastboot.measures import get_measure

MEASURES = ("auc", "calibration_slope", "observed_over_expected")
# The linear predictor's distribution, as quantiles, over which a site's true scores are summed.
GRID = np.sort(np.random.default_rng(0).normal(size=4000))
COEFFICIENTS = np.array([0.8, -0.4, 0.4, 0.2, 0, 0])


class Design(NamedTuple):
    """Sites have about `n_rows`. Their intercepts, and the slopes of the true predictor, vary by these deviations."""

    n_rows: int
    n_sites: tuple[int, ...]
    intercept_sd: float = 0.3
    slope_sd: float = 0.2


DESIGNS = {
    "large": Design(400, (3, 5, 10, 30)),
    "alike": Design(200, (5, 30), 0.0, 0.0),
    "small": Design(60, (10, 30, 100)),
}


def draw_site(design, rng):
    """Its number of rows, its intercept and its slope."""
    n_rows = int(design.n_rows * rng.lognormal(0, 0.5)) + 5
    return n_rows, -1.6 + design.intercept_sd * rng.normal(), 1 + design.slope_sd * rng.normal()


def true_scores(predicted, true):
    """Of rows with these predicted and true risks."""
    order = np.argsort(predicted)
    predicted, true = predicted[order], true[order]
    auc = true @ (np.cumsum(1 - true) - (1 - true) / 2) / (true.sum() * (1 - true).sum())
    inputs, fit = np.column_stack([np.ones(len(true)), logit(predicted)]), np.array([0.0, 1.0])
    for _ in range(6):
        risks = expit(inputs @ fit)
        fit += np.linalg.solve(inputs.T * (risks * (1 - risks)) @ inputs, inputs.T @ (true - risks))
    return auc, fit[1], true.mean() / predicted.mean()


def plain(scale, scores):
    ends = scale.forward(np.array([(score.estimate, *score._ends) for score in scores]))
    ends = ends[np.isfinite(ends).all(axis=1)]
    found = random_effects(ends[:, 0], ((ends[:, 2] - ends[:, 1]) / (2 * Z)) ** 2)
    error = (found.interval[1] - found.mean) / t_quantile(len(ends))
    reach = t_quantile(len(ends) - 1) * np.hypot(found.tau, error)
    return [[*map(scale.back, each)] for each in (found.interval, (found.mean - reach, found.mean + reach))]


def holds(interval, values):
    return np.mean((interval[0] <= values) & (values <= interval[1]))


def judged_sites(design, n_sites, rng):
    sites, truths = [], []
    while len(sites) < n_sites:
        n_rows, intercept, slope = draw_site(design, rng)
        x = rng.choice(GRID, n_rows)
        y = rng.random(n_rows) < expit(intercept + slope * x)
        sites.append(judged(x, y))
        truths.append(true_scores(expit(GRID - 1.6), expit(intercept + slope * GRID)))
    return sites, np.array(truths)


def judged(x, y):
    """A site of one class gets a row of the other with no weight, so that both classes are known."""
    weights = np.append(np.ones(len(y)), 0)
    x, y = np.append(x, 0), np.append(y, not y[0])
    return fb.validate(expit(x - 1.6), x[:, None], y, MEASURES, sample_weight=weights, copies="apart")


def pooling(args):
    print("design  sites  measure                  mean: ours plain   new site: ours plain")
    for name in args.only or DESIGNS:
        design, rng = DESIGNS[name], np.random.default_rng(args.seed)
        sites, truths = judged_sites(design, args.sites, rng)
        for n_sites in design.n_sites:
            studies = [rng.choice(len(sites), n_sites, replace=False) for _ in range(args.studies)]
            for measure, truth in zip(map(get_measure, MEASURES), truths.T, strict=True):
                scale, found = PoolingScale(*measure.bounds), []
                mean = scale.back(scale.forward(truth).mean())
                for study in studies:
                    ours = pooled_score(measure, {site: sites[site] for site in study})
                    theirs = plain(scale, [sites[site][measure] for site in study])
                    means = holds(ours.interval, mean), holds(theirs[0], mean)
                    found.append([*means, holds(ours.prediction_interval, truth), holds(theirs[1], truth)])
                figures = "{:11.1%} {:5.1%} {:16.1%} {:5.1%}".format(*np.mean(found, axis=0))
                print(f"{name:7} {n_sites:5}  {measure.name:23}{figures}", flush=True)


def study_table(design, n_sites, rng):
    frames = []
    for site in range(n_sites):
        n_rows, intercept, slope = draw_site(design, rng)
        X = rng.normal(size=(n_rows, len(COEFFICIENTS)))
        y = rng.random(n_rows) < expit(intercept + slope * X @ COEFFICIENTS)
        frames.append(pd.DataFrame(X).add_prefix("x").assign(site=f"site {site}", y=y))
    table = pd.concat(frames, ignore_index=True)
    return table.drop(columns="y"), table["y"]


def whole(args):
    design, rng, found = Design(250, (8,)), np.random.default_rng(args.seed), []
    new = pd.DataFrame(rng.normal(size=(3000, len(COEFFICIENTS)))).add_prefix("x")
    for _ in range(args.studies):
        X, y = study_table(design, design.n_sites[0], rng)
        settings = {"models": "linear", "effort": "quick", "n_threads": 1}
        pooled = fb.experiments.internal_external(X, y, sites="site", **settings).pooled
        risks = fb.tune(X.drop(columns="site"), y, **settings).model.predict_proba(new)[:, 1]
        sites = [draw_site(design, rng)[1:] for _ in range(100)]
        truths = [true_scores(risks, expit(a + b * new.to_numpy() @ COEFFICIENTS)) for a, b in sites]
        for name, truth in zip(MEASURES, np.transpose(truths), strict=True):
            scale = PoolingScale(*get_measure(name).bounds)
            mean, score = scale.back(scale.forward(truth).mean()), pooled[name]
            found.append((name, holds(score.interval, mean), holds(score.prediction_interval, truth)))
    print(pd.DataFrame(found, columns=["measure", "mean", "new site"]).groupby("measure").mean().round(3))


def peer(X, y):
    """A tuned ridge regression without each site, and 1,000 bootstrap replicates of the site's AUC alone."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import roc_auc_score

    rng, values, y = np.random.default_rng(0), X.drop(columns="site").to_numpy(), y.to_numpy()
    fitting = 0.0
    for site in X["site"].unique():
        held, began = (X["site"] == site).to_numpy(), time.process_time()
        model = LogisticRegressionCV(cv=8, scoring="neg_log_loss").fit(values[~held], y[~held])
        risks = model.predict_proba(values[held])[:, 1]
        fitting += time.process_time() - began
        for _ in range(1000):
            roc_auc_score(y[held], risks, sample_weight=rng.exponential(size=len(risks)))
    return fitting


def speed(args):
    for n_sites, n_rows in ((5, 300), (5, 10_000)):
        X, y = study_table(Design(n_rows, ()), n_sites, np.random.default_rng(args.seed))
        fb.experiments.internal_external(X[::10], y[::10], sites="site", models="linear")
        began = time.process_time()
        fb.experiments.internal_external(X, y, sites="site", models="linear", n_threads=1)
        ours, began = time.process_time() - began, time.process_time()
        fitting = peer(X, y)
        theirs = time.process_time() - began
        print(
            f"{n_sites} sites, {len(y):,} rows: {ours:.2f} s; scikit-learn {theirs:.2f} s, {fitting:.2f} of it fits"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["pooling", "whole", "speed"])
    parser.add_argument("--sites", type=int, default=600)
    parser.add_argument("--studies", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=DESIGNS)
    args = parser.parse_args()
    args.studies = args.studies or (300 if args.part == "pooling" else 40)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        globals()[args.part](args)
