"""What screening finds, its false alarms and its cost.

Run `python -m bench.screening [simulated public follow-up time]`.
"""

import sys
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fastboot as fb
from fastboot._data import read_dataset
from tests.real_tables import FOLDER
from tests.screening.cases import CHECKS, read

# Not those of the tests, on which the rules were written.
SEEDS = range(100, 150)
SAMPLES = (300, 1000, 3000)


def simulated():
    for what, cases, check in CHECKS:
        rates = {
            name: np.mean([check(case, np.random.default_rng(seed)) for seed in SEEDS])
            for name, case in cases.items()
        }
        short = ", ".join(f"{name} {rate:.0%}" for name, rate in rates.items() if rate < 1)
        print(f"{what}: {np.mean(list(rates.values())):.1%} in {len(cases)} designs; {short}", flush=True)


def tables():
    for path in sorted([*FOLDER.glob("*.csv"), *FOLDER.glob("*/*.csv.gz")]):
        X = pd.read_csv(path)
        y = X.pop(X.columns[-1])
        yield path.name.partition(".")[0], X.drop(columns="time") if path.parent.name == "survival" else X, y


def public():
    """Each table whole, and in random samples."""
    counts = Counter()
    for name, X, y in tables():
        samples = [
            np.random.default_rng(size).choice(len(X), size, replace=False)
            for size in SAMPLES
            if size < len(X)
        ]
        for rows in (np.arange(len(X)), *samples):
            dataset = read(X.iloc[rows], y.iloc[rows])
            left_out = {
                column: why for column, why in dataset.left_out.items() if why not in ("constant", "empty")
            }
            is_related = (
                dataset.rows.groups is not None or dataset.rows.times is not None or not dataset.weights.all()
            )
            counts.update(tables=1, columns=X.shape[1], left_out=len(left_out), related=int(is_related))
            if left_out or is_related:
                print(name, len(rows), left_out, dataset.warnings[0][:110])
    print(dict(counts))


def follow_up():
    """The survival tables with the event flag as the target, and the time among the inputs under several names."""
    paths = sorted(FOLDER.glob("survival/*.csv.gz"))
    for name in ("futime", "time", "days", "x1"):
        for target in ("event", None):
            warned, missed = [], []
            for path in paths:
                X = pd.read_csv(path).rename(columns={"time": name})
                y = X.pop("event").rename(target)
                if name not in (dataset := read(X, y)).left_out:
                    is_warned = any(f"{name!r} may be the time" in warning for warning in dataset.warnings)
                    (warned if is_warned else missed).append(path.name.partition(".")[0])
            n_left_out = len(paths) - len(warned) - len(missed)
            print(f"{name}, target {target}: {n_left_out} of {len(paths)}; warned {warned}; missed {missed}")


def seconds(call, *arguments, **keywords):
    """The least of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        call(*arguments, **keywords)
        times.append(time.process_time() - start)
    return min(times)


def cost(X, y):
    """All of reading a table for `tune`: screening, coding, and the search for copies."""
    return seconds(read_dataset, X, y, copies="auto", allow_rolling_origin=True, purpose="judge")


def wide(n_rows, width):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, width)).round(3)).add_prefix("x")
    X = X.assign(**{name: X[name].round().astype(int).map("level {}".format) for name in X.columns[4::5]})
    return X, X.x0 + rng.logistic(size=n_rows) > 1


def timed():
    shares = {}
    for name, X, y in tables():
        X, y = X[:: 1 + len(X) // 5000], y[:: 1 + len(X) // 5000]
        start = time.process_time()
        fb.tune(X, y, n_threads=1)
        whole = time.process_time() - start
        shares[name] = cost(X, y) / whole
    print(
        "share of tune:",
        pd.Series(shares).describe().round(3).to_dict(),
        pd.Series(shares).nlargest(4).round(3).to_dict(),
    )
    for what, shapes in (
        ("rows", [(n_rows, 20) for n_rows in (1000, 10_000, 100_000, 1_000_000)]),
        ("columns", [(2000, width) for width in (10, 100, 1000, 10_000)]),
    ):
        times = np.array([cost(*wide(*shape)) for shape in shapes])
        print(f"ten times the {what}:", (times[1:] / times[:-1]).round(1), "seconds:", times.round(3))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("simulated", "public", "follow-up", "time"):
            {"simulated": simulated, "public": public, "follow-up": follow_up, "time": timed}[part]()
