"""How often `tune`'s verdict is the same under other seeds, on public tables. Run `python -m bench.seeds`."""

import warnings
from collections import Counter

import fastboot as fb
from tests.real_tables import FOLDER

# Target, groups, and the cost of missing the rarer class. Only German credit's cost is official.
TABLES = {
    "german_credit.csv": ("risk", None, 5),
    "haberman.csv": ("survival", None, 3),
    "breast_cancer_wisconsin.csv": ("diagnosis", None, 2),
    "parkinsons.csv": ("status", "subject", 3),
    "raw/breast-cancer.csv": ("last", None, 2),
    "mammography.csv": ("finding", None, 10),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, (target, groups, cost) in TABLES.items():
        if (FOLDER / name).exists():
            table = fb.tables.read_table(FOLDER / name, target=target, groups=groups)
            costs = {min(table.classes, key=table.classes.get): cost}
            runs = [
                fb.tune(table.X, table.y, costs=costs, groups=table.groups, rng=seed) for seed in range(10)
            ]
            resample, count = Counter(run.resample for run in runs).most_common(1)[0]
            heaviest = dict(Counter(run.model.members[0][1].family for run in runs))
            print(
                f"{name}: resample={resample} for {count} of 10 seeds; heaviest family {heaviest}", flush=True
            )
