"""How often `monitor` raises an alarm, in reports of 12 periods of public tables: `python -m bench.life`."""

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


if __name__ == "__main__":
    warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
    alarms()
