"""The time of `read_table` over that of `pandas.read_csv`, on wide and long files: `python -m bench.reading`."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from cpuinfo import get_cpu_info

from fastboot.tables import read_table

WIDE, LONG = (200, 19_999), (500_000, 30)
CELLS = {
    "4 decimals": lambda rng, shape: rng.normal(size=shape).round(4),
    "17 digits": lambda rng, shape: rng.normal(size=shape),
    "5% missing": lambda rng, shape: np.where(
        rng.random(shape) < 0.05, np.nan, rng.normal(size=shape).round(3)
    ),
    "0, 1 or 2": lambda rng, shape: rng.integers(0, 3, shape),
    "three levels": lambda rng, shape: rng.choice(["AA", "AB", "BB"], shape),
}


def seconds(read, path):
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def main():
    print(f"{get_cpu_info()['brand_raw']}, pandas {pd.__version__}; the median of three turns")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for shape, name in [*((WIDE, name) for name in CELLS), (LONG, "4 decimals"), (LONG, "three levels")]:
            frame = pd.DataFrame(CELLS[name](rng, shape)).add_prefix("g")
            frame.assign(y=rng.choice(["a", "b"], shape[0])).to_csv(path, index=False)
            ours, theirs = zip(
                *((seconds(read_table, path), seconds(pd.read_csv, path)) for _ in range(3)), strict=True
            )
            ratio = statistics.median(np.divide(ours, theirs))
            print(
                f"{shape[0]:,} x {shape[1] + 1:,}, {name}: {statistics.median(ours):.1f} s, {ratio:.2f} times pandas"
            )


if __name__ == "__main__":
    main()
