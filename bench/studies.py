"""Print its figures in docs/evidence.md: python -m bench.studies

Are the p-values of noise uniform, and does the interval of a learning curve's gain cover the mean gain?
"""

import warnings

import numpy as np
from scipy import stats

import fastboot as fb
from fastboot.experiments import learning_curve, permutation_test

N_TABLES = 200
LINEAR = fb.Learner(fb.Network(hidden=()))


def noise(kind, seed):
    """Rows of one subject look alike, and their targets do too, but the looks tell nothing of the targets."""
    generator = np.random.default_rng(seed)
    groups = np.arange(80) if "subject" not in kind else np.sort(np.r_[:20, generator.integers(20, size=60)])
    X = generator.normal(size=(80, 4))[groups] + 0.3 * generator.normal(size=(80, 4))
    values = generator.normal(size=80)[groups] + ("vary" in kind) * generator.normal(size=80)
    y = values if kind == "a quantity" else values > np.quantile(values, 0.7)
    return X, y, groups if "subject" in kind else None


def p_values():
    cases = [
        ("two classes", "auto"),
        ("a quantity", "auto"),
        ("one label for each subject", "auto"),
        ("labels that vary within a subject", "within"),
        ("labels that vary within a subject", "between"),
    ]
    for kind, permute in cases:
        found = np.array(
            [
                permutation_test(
                    X,
                    y,
                    fb.Learner(fb.Network(3)),
                    n_permutations=39,
                    groups=groups,
                    permute=permute,
                    rng=seed,
                ).p_value
                for seed in range(N_TABLES)
                for X, y, groups in [noise(kind, seed)]
            ]
        )
        uniform = stats.chisquare(
            np.bincount((np.rint(40 * found).astype(int) - 1) // 4, minlength=10)
        ).pvalue
        print(
            f"{kind}, {permute}: p <= 0.05 in {np.mean(found <= 0.05):.1%}, "
            f"mean {found.mean():.2f}, chi-squared p {uniform:.2f}"
        )


def signal(n_rows, n_columns, learner, measure, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, n_columns))
    values = X[:, 0] + (learner is None) * X[:, 1] * X[:, 2] + generator.normal(size=n_rows)
    return X, values if measure == "r2" else values > 1.2, learner, measure


def gains():
    """Cross-validation is unbiased for its own sizes, so the mean over tables stands for the truth."""
    cases = [
        (80, 4, None, "auc"),
        (300, 6, None, "auc"),
        (300, 6, None, "error"),
        (200, 5, None, "r2"),
        (500, 20, LINEAR, "auc"),
        (1000, 3, LINEAR, "brier"),
    ]
    for case in cases:
        curves = [
            learning_curve(*signal(*case, seed), sizes=[1], rng=seed)
            for seed in range(N_TABLES, 2 * N_TABLES)
        ]
        truth = np.mean([curve.gain.estimate for curve in curves])
        covered = np.mean([curve.gain.interval[0] <= truth <= curve.gain.interval[1] for curve in curves])
        says = [
            np.mean([curve.more_rows_help is verdict for curve in curves]) for verdict in (True, None, False)
        ]
        print(
            f"{case[0]} x {case[1]}, {'linear' if case[2] else 'network'}, {case[3]}: gain {truth:.4f}, covered "
            "{:.1%}; helps {:.0%}, unsure {:.0%}, helps little {:.0%}".format(covered, *says)
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
    p_values()
    gains()
