"""How often 95% intervals cover the true value of the fit to all rows, on simulated tables.

    python bench/coverage.py [--tables 500] [--seed 2] [--intervals default ...] [--settings 1 2 ...]

Each table comes from a population of its own, and the truth is the fit's score on at least 50 times
as many new rows. The default interval was chosen on the tables of seed 1, so report on another.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
from scipy import stats

import fastboot as fb
from fastboot._text import text_table
from fastboot.assessment._setup import default_schemes
from fastboot.measures import Predictions, get_measure

TARGET = (0.92, 0.98)
# The default's bootstrap plays no part in its interval, so only its folds are run.
FOLDS, _ = default_schemes(n_units=60)


class Setting(NamedTuple):
    """`share` is the minority's, or None for regression; `signal` is the range of the classes' distance."""

    name: str
    n_rows: int
    share: float | None
    decay: float = 1.0
    group_size: int = 1
    signal: tuple[float, float] = (0.8, 2.4)

    @property
    def measures(self):
        return ["error", "cost", "auc"] if self.share else ["mse", "mae", "r2"]

    @property
    def keywords(self):
        return {"costs": {1: 5}, "positive": 1} if self.share else {}


SETTINGS = [
    Setting("100 rows, 50%", 100, 0.5),
    Setting("100 rows, 20%", 100, 0.2),
    Setting("400 rows, 5%", 400, 0.05),
    Setting("400 rows, 30%, decay 0.1", 400, 0.3, decay=0.1),
    Setting("2000 rows, 5%", 2000, 0.05),
    Setting("60 groups of 5", 300, 0.4, group_size=5),
    Setting("100 rows, 50%, pure noise", 100, 0.5, signal=(0, 0)),
    Setting("100 rows, 20%, nearly separable", 100, 0.2, signal=(3, 4.5)),
    Setting("100 rows, regression", 100, None),
]


def simulate(generator, n_rows, setting, signal):
    """Six normal columns. The minority is shifted in two of them and spread wider in a third."""
    y = generator.random(n_rows) < (setting.share or 0)
    X = generator.standard_normal((n_rows, 6))
    if not setting.share:
        return X, signal * (X[:, 0] + np.sin(2 * X[:, 1])) + generator.standard_normal(n_rows)
    if (size := setting.group_size) > 1:
        # A subject's rows share half their variance, and most of them its label.
        y = np.where(generator.random(n_rows) < 0.8, np.repeat(y[::size], size), y)
        X = (X + np.repeat(generator.standard_normal((n_rows // size, 6)), size, axis=0)) / np.sqrt(2)
    X[y, 2] *= 1 + signal / 3
    X[y, :2] += signal / np.sqrt(2)
    return X, y.astype(int)


class Table:
    """One simulated table. Each method named in INTERVALS gives {name: what `unpacked` returns}."""

    def __init__(self, seed, setting_number, number):
        setting = self.setting = SETTINGS[setting_number]
        generator = np.random.default_rng([seed, setting_number, number])
        signal = generator.uniform(*setting.signal)
        self.X, self.y = simulate(generator, setting.n_rows, setting, signal)
        self.population = simulate(generator, max(20_000, 50 * setting.n_rows), setting, signal)
        self.groups = np.arange(setting.n_rows) // setting.group_size if setting.group_size > 1 else None
        self.keywords = setting.keywords | {"groups": self.groups, "rng": number, "n_threads": 1}
        self.learner = fb.Learner(fb.Network(decay=setting.decay))
        self.truth = self.truth_of(self.learner)

    def scores(self, y, predicted, weights=None):
        predictions = Predictions(y, predicted, weights=weights, **self.setting.keywords)
        return np.array([get_measure(name)(predictions) for name in self.setting.measures])

    def truth_of(self, learner):
        model, (X, y) = fb.fit(self.X, self.y, learner, **self.keywords), self.population
        return self.scores(y, (model.predict_proba if self.setting.share else model.predict)(X)[None])[:, 0]

    def assessed(self, name, scheme):
        result = fb.assess(
            self.X, self.y, self.learner, self.setting.measures, resampling=scheme, **self.keywords
        )
        return {name: unpacked(result.values(), self.truth)}

    def default(self):
        return self.assessed("default", FOLDS)

    def difference(self):
        linear = fb.Learner(fb.Network(hidden=()))
        learners = {"network": self.learner, "linear": linear}
        versus = fb.compare(
            self.X, self.y, learners, self.setting.measures, resampling=FOLDS, **self.keywords
        )
        return {"network minus linear": unpacked(versus.differences, self.truth - self.truth_of(linear))}

    def bootstrap(self):
        return self.assessed(".632+", fb.resampling.Bootstrap(100))

    def single(self):
        return self.assessed("10 folds", fb.resampling.KFold()) | self.assessed(
            "hold-out", fb.resampling.HoldOut()
        )

    def corrected_t(self):
        """Nadeau & Bengio (2003) on the scores of 5 x 10 unstratified folds."""
        folds = fb.resampling.KFold(10, 5)
        fits = fb.fit_networks(self.X, self.y, self.learner, resampling=folds, **self.keywords)
        held_out = np.ones((50, len(self.y)))
        for row, drawn in zip(
            held_out, folds.indices(self.y, self.groups, self.keywords["rng"]), strict=True
        ):
            row[drawn] = 0
        scores = self.scores(
            self.y, (fits.predict_proba if self.setting.share else fits.predict)(self.X), held_out
        )
        n_scores, means = np.isfinite(scores).sum(axis=1), np.nanmean(scores, axis=1)
        half = stats.t.ppf(0.975, n_scores - 1) * np.sqrt(
            (1 / n_scores + 1 / 9) * np.nanvar(scores, axis=1, ddof=1)
        )
        return {"corrected t": np.array([means, means - half, means + half, self.truth])}


INTERVALS = ("default", "difference", "corrected_t", "bootstrap", "single")


def unpacked(results, true_scores):
    """(4, n_measures): estimates, lower ends, upper ends and truths. A missing interval covers nothing."""
    return np.vstack(
        [np.array([(r.estimate, *(r.interval or (np.nan, np.nan))) for r in results]).T, true_scores]
    )


def summary(setting, name, outcomes):
    estimates, lows, highs, true_scores = np.stack(outcomes, axis=-1)
    covered = ((lows <= true_scores) & (true_scores <= highs)).mean(axis=1)
    for i, measure in enumerate(setting.measures):
        widths = highs[i] - lows[i]
        yield [
            *(setting.name, name, measure, f"{100 * covered[i]:.1f}"),
            *(
                f"{np.nanmean(widths):.3f}",
                f"{np.nanmin(widths):.3f}",
                f"{np.nanmean(estimates[i] - true_scores[i]):+.3f}",
            ),
            "" if TARGET[0] <= covered[i] <= TARGET[1] else "missed",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--intervals", nargs="+", choices=INTERVALS, default=["default"])
    numbers = range(1, len(SETTINGS) + 1)
    parser.add_argument("--settings", nargs="+", type=int, choices=numbers, default=numbers)
    args = parser.parse_args()
    warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)
    header = ["setting", "interval", "measure", "covered, %", "mean width", "least width", "bias", "92-98%"]
    for number in args.settings:
        outcomes = {}
        for table in (Table(args.seed, number - 1, t) for t in range(args.tables)):
            for interval in args.intervals:
                for name, outcome in getattr(table, interval)().items():
                    outcomes.setdefault(name, []).append(outcome)
        lines = [
            line for name, found in outcomes.items() for line in summary(SETTINGS[number - 1], name, found)
        ]
        print(text_table(header, lines), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
