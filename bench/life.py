"""How often `monitor` raises an alarm, and how long it and `recalibrate` take.

python -m bench.life alarms      false alarms and power, in reports of 12 periods of public tables
python -m bench.life speed       CPU time, beside one prediction of the same rows
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

import fastboot as fb
from fastboot._text import text_table
from tests.real_tables import FOLDER

# Each table's target, and the column that is moved.
TABLES = {"home_equity": ("Default", "CLAGE"), "credit_spain": ("Status", "Age")}
N_TRAINED, N_PERIODS, N_MODELS, N_REPORTS = 1000, 12, 5, 8


def read(name):
    frame = pd.read_csv(FOLDER / "arena" / f"{name}.csv.gz")
    return frame, frame.pop(TABLES[name][0])


def alarms():
    """Rows are dealt at random, so only the column that is moved by half its standard deviation has drifted."""
    rng, found = np.random.default_rng(0), {size: [] for size in (5, 20, 80, 250)}
    for name, (_, column) in TABLES.items():
        X, y = read(name)
        for _ in range(N_MODELS):
            trained, others = np.split(rng.permutation(len(X)), [N_TRAINED])
            model = fb.tune(X.iloc[trained], y.iloc[trained], effort="quick").model
            for size in np.repeat(list(found), N_REPORTS):
                later = X.iloc[rng.permutation(others)[: size * N_PERIODS]]
                later = later.assign(month=np.arange(len(later)) // size)
                periods = fb.monitor(model, later, by="month").periods.values()
                later[column] += X[column].std() / 2 * (later["month"] == 0)
                found[size].append(
                    [
                        any(each.drifted or each.score_drifted or each.new_gaps for each in periods),
                        any(drift.raw > 0.1 for each in periods for drift in each._drifts.values()),
                        column in fb.monitor(model, later, by="month").periods[0].drifted,
                    ]
                )
    lines = [
        [str(size), *(f"{share:.0%}" for share in np.mean(cases, axis=0))] for size, cases in found.items()
    ]
    print(text_table(["rows a period", "any false alarm", "any plain PSI over 0.1", "shift found"], lines))


def seconds(work, *arguments, **keywords):
    times = []
    for _ in range(2):
        start = time.process_time()
        work(*arguments, **keywords)
        times.append(time.process_time() - start)
    return f"{min(times):.3f}"


def speed():
    table, lines = fb.tables.example_table(n_rows=205_000), []
    model = fb.tune(table.X[:5000], table.y[:5000]).model
    print(model)
    for n_rows in (2000, 200_000):
        X, y = table.X[5000:][:n_rows], table.y[5000:][:n_rows]
        dated = X.assign(month=np.arange(n_rows) % N_PERIODS)
        times = seconds(model.predict, X), seconds(fb.monitor, model, dated, by="month")
        lines.append([f"{n_rows:,}", *times, seconds(model.recalibrate, X, y)])
    print(text_table(["rows", "predict", "monitor", "recalibrate"], lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["alarms", "speed"])
    warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
    {"alarms": alarms, "speed": speed}[parser.parse_args().study]()
