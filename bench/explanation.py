"""The figures on explanation in docs/evidence.md.

python -m bench.explanation shapley    contributions against all coalitions, with the whole population as background
python -m bench.explanation coverage   how often the intervals of importance, and the bands of effects, cover
"""

import argparse
import warnings
from math import comb
from unittest import mock

import numpy as np
from scipy.special import expit, logit

import fastboot as fb
from fastboot.explanation import _importance


def signal(X):
    return X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + 0.5 * X[:, 4]


def simulated(n_rows, n_columns, kind, rng, shift=0.0):
    X = rng.normal(size=(n_rows, n_columns))
    if kind == "quantity":
        return X, signal(X) + rng.normal(size=n_rows)
    if kind == "four classes":
        return X, np.digitize(signal(X) + rng.logistic(size=n_rows), [-1.5, 0, 1.5])
    return X, (rng.random(n_rows) < expit(signal(X) + shift)).astype(int)


def against_rows(model, row, background):
    """Shapley values by their definition, with absent cells from each row of `background` in turn."""
    n = len(row)
    members = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    rows = np.where(members[:, None], row, background).reshape(-1, n)
    scores = (
        model.predict(rows) if model.positive is None else logit(model.predict_proba(rows)[:, model.positive])
    )
    worth, values = scores.reshape(2**n, -1).mean(axis=1), np.zeros(n)
    for number, column in np.argwhere(~members):
        gain = worth[number + (1 << column)] - worth[number]
        values[column] += gain / (n * comb(n - 1, members[number].sum()))
    return values


def relative_error(found, true):
    return np.sqrt(np.mean((found - true) ** 2) / np.mean(true**2))


def shapley(args):
    from scipy.stats import norm, qmc

    rng = np.random.default_rng(0)
    X, y = simulated(2000, 6, "two classes", rng)
    noise, bits = rng.normal(size=len(X)), (X > 0) * 1.0
    even = norm.ppf(qmc.Sobol(6, seed=0).random(128))
    cases = {
        "sum of curves": (X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + X[:, 2] + 0.3 * noise, even),
        "x1 x2 + x3": (X, X[:, 0] * X[:, 1] + X[:, 2] + 0.3 * noise, even),
        "x1 x2 x3": (X, X[:, :3].prod(axis=1) + 0.3 * noise, even),
        "XOR of 0/1 columns": (bits, ((bits[:, 0] != bits[:, 1]) ^ (noise > 1.6)) * 1, (even > 0) * 1.0),
        "two classes, mixed": (X, y, even),
    }
    print("Root mean squared error over root mean square, on 16 rows of 6 columns")
    print(f"{'table':22}{'networks':>10}{'trees':>10}")
    for name, (table, targets, background) in cases.items():
        rows, errors = table[:16], []
        for models in ("auto", "trees"):
            model = fb.tune(table, targets, models=models).model
            true = np.array([against_rows(model, row, background) for row in rows])
            errors.append(relative_error(model.contributions(rows), true))
        print(f"{name:22}{errors[0]:10.0%}{errors[1]:10.0%}", flush=True)


def true_importance(model, X, y, measure, rng):
    """On a very long table, by nothing of `explain`."""

    def merit(rows):
        predictions = model.predict_proba(rows) if len(model.classes) else model.predict(rows)
        return measure.merit_of(measure(fb.measures.Predictions(y, predictions[None], positive=1)))[0]

    found, as_given = [], merit(X)
    for column in range(X.shape[1]):
        shuffled = X.copy()
        shuffled[:, column] = rng.permutation(X[:, column])
        found.append(as_given - merit(shuffled))
    return np.array(found)


def coverage(args):
    rng = np.random.default_rng(0)
    print(f"95% intervals of importance: {args.tables} tables of 6 columns, of which the last is noise")
    print(
        f"{'outcome':14}{'measure':15}{'rows':>6}{'events':>8}{'weights':>9}{'covered':>9}{'worst column':>14}"
    )
    for kind, shift, name, sizes in [
        ("quantity", 0, "mse", (60, 100, 200, 1000, -1000)),
        ("two classes", 0, "cross_entropy", (100, 1000, -1000)),
        ("two classes", 0, "error", (100, 1000)),
        ("two classes", -4, "cross_entropy", (200, 400, 1100)),
        ("two classes", -4, "auc", (400, 1100)),
        ("four classes", 0, "cross_entropy", (300,)),
    ]:
        model, measure = (
            fb.fit(*simulated(3000, 6, kind, rng, shift), n_threads=1),
            fb.measures.get_measure(name),
        )
        true = true_importance(model, *simulated(1_000_000, 6, kind, rng, shift), measure, rng)
        for size in sizes:
            covered, events = [], []
            for _ in range(args.tables):
                X, y = simulated(abs(size), 6, kind, rng, shift)
                weights = rng.exponential(size=len(y)) if size < 0 else None
                # Without the limits, to show why they are there.
                with mock.patch.multiple(_importance, FEWEST_ROWS=0, FEWEST_EVENTS=0):
                    found = fb.explain(
                        model, X, y, measure=measure, sample_weight=weights, rng=rng
                    ).importance
                covered.append(
                    [found[c].interval[0] <= value <= found[c].interval[1] for c, value in enumerate(true)]
                )
                events.append(len(y) - np.bincount(y).max() if len(model.classes) else 0)
            shares = np.mean(covered, axis=0)
            line = f"{kind:14}{name:15}{abs(size):6}{np.mean(events):8.0f}{'yes' if size < 0 else '':>9}"
            print(f"{line}{shares.mean():9.1%}{shares.min():14.1%}", flush=True)

    covered = []
    for _ in range(10):
        X, y = simulated(1000, 6, "quantity", rng)
        effects = fb.explain(fb.tune(X, y, rng=rng).model, X).effects
        for column in range(6):
            frame = effects[column]
            true = [signal(np.where(np.arange(6) == column, value, X)).mean() for value in frame.value]
            covered += list((frame.low <= true) & (true <= frame.high))
    print(
        f"The band of an effect, which is no confidence interval, held the true effect at {np.mean(covered):.0%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=["shapley", "coverage"])
    parser.add_argument("--tables", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)
    {"shapley": shapley, "coverage": coverage}[arguments.study](arguments)
