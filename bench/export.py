"""The size of the SQL query and of the calculator, and the CPU seconds that three databases take to run the query.

    python -m bench.export TABLE.csv TARGET [MODELS ...]

It needs the extra test, and PostgreSQL's programs. It reads the server's time from Linux's /proc.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fastboot as fb
from tests.export.databases import Database, connected


def seconds(database: Database) -> float:
    if database.kind != "postgres":
        return time.process_time()
    ticks = Path(f"/proc/{database.connection.info.backend_pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(model: fb.Model, X: pd.DataFrame) -> None:
    start, query = time.process_time(), model.to_sql("new")
    print(f"{model}\n  SQL: {len(query) / 1e6:.2f} MB in {time.process_time() - start:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        model.to_calculator(page := Path(folder, "page.html"))
        print(f"  calculator: {page.stat().st_size / 1e6:.2f} MB")
    expected = model.predict_proba(X)[:, list(model.classes).index(model.positive)]
    for kind in ("sqlite", "duckdb", "postgres"):
        with connected(kind) as database:
            database.store(X)
            start, found = seconds(database), database.read(query).probability
            spent, error = seconds(database) - start, np.abs(found - expected).max()
            print(f"  {kind}: {spent:.2f} s for {len(X):,} rows, off by at most {error:.0e}", flush=True)


if __name__ == "__main__":
    X = pd.read_csv(sys.argv[1])
    y = X.pop(sys.argv[2])
    for models in sys.argv[3:] or ["auto"]:
        measure(fb.tune(X, y, models=models, n_threads=1).model, X)
