"""`tune` beside boosted trees on 1,000,000 rows of 30 columns. Run `python -m bench.long_table [LEARNER ...]`.

Each learner has its defaults, one thread and a process of its own, whose peak memory includes the table.
"""

import argparse
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from bench import arena
from bench.cluster import peak_megabytes

LEVELS = (2, 4, 12, 50, 300, 2000)


def simulate(n_rows, seed):
    """24 numbers, some skewed or with gaps, and 6 categories; with steps, waves, interactions and idle columns."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(0)
    x = rng.standard_normal((24, n_rows))
    x[1] = 0.6 * x[0] + 0.8 * x[1]
    levels = [(size * rng.random(n_rows) ** 2).astype(np.int16) for size in LEVELS]
    logits = -1.5 + 0.6 * x[0] - 0.4 * x[1] + 0.5 * x[2] * x[3] + 0.6 * np.sin(2 * x[4]) + 0.8 * (x[5] > 0.7)
    logits += 0.7 * (x[6] > 0) * (x[7] < -0.5) + 0.3 * np.abs(x[8]) + 0.1 * x[9:15].sum(axis=0)
    logits += effects.normal(0, 0.4, LEVELS[2])[levels[2]] * x[15] + 0.5 * (levels[0] == 1) * np.tanh(x[16])
    logits += sum(effects.normal(0, 0.3, size)[codes] for size, codes in zip(LEVELS, levels, strict=True))
    np.exp(x[::4], out=x[::4])
    for row in (2, 9):
        x[row, rng.random(n_rows) < 0.1] = np.nan
    X = pd.DataFrame(x.T, columns=[f"x{i}" for i in range(24)], copy=False)
    for size, codes in zip(LEVELS, levels, strict=True):
        X[f"c{size}"] = pd.Categorical.from_codes(codes, [f"level {i}" for i in range(size)])
    return X, (rng.random(n_rows) < expit(logits)).astype(int)


def run(learner, n_rows):
    (X, y), (X_test, y_test) = simulate(n_rows, 1), simulate(100_000, 2)
    result = arena.judge(learner, X, X_test, y, y_test, has_classes=True)
    megabytes = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))
    loss, auc, seconds = result["losses"].mean(), result["auc"], result["seconds"]
    print(
        f"{learner:9} log loss {loss:.4f}, AUC {auc:.4f}, {seconds:.0f} CPU s, {megabytes:.0f} MB", flush=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("learners", nargs="*", default=["tune", "lightgbm", "catboost"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    if len(options.learners) == 1:
        run(options.learners[0], options.rows)
    for name in options.learners if len(options.learners) > 1 else ():
        subprocess.run([sys.executable, "-m", "bench.long_table", name, f"--rows={options.rows}"], check=True)
