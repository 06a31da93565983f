"""The commonest waits, each beside the least that a user of pandas and LightGBM would expect."""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import fastboot as fb
from bench import arena
from bench.jobs.clock import command, python

CALLS = 500


def yardsticks(short, long):
    """Yield a name, our work, and the pieces of work whose times add up to its yardstick."""
    start_up, out, model = python("-c", "import pandas"), ("--out", short.folder / "out"), short.model
    coded = arena.lightgbm_coding(short.training[0])
    peer = LGBMClassifier(n_estimators=300, n_jobs=1, verbose=-1).fit(
        coded(short.training[0]), short.training[1]
    )
    read, predict = partial(pd.read_csv, long.file), partial(peer.predict_proba, coded(long.X))

    yield "tune --help / start-up", command("tune", "--help"), [start_up]
    yield (
        "tune command / fb.tune and start-up",
        command("tune", short.file, "--target", short.target, *out),
        [partial(fb.tune, short.X, short.y), start_up],
    )
    for name in ("validate", "explain"):
        yield (
            f"{name} command / start-up",
            command(name, short.model_file, short.file, "--target", short.target, *out),
            [start_up],
        )
    yield (
        "validate by 100 levels / without",
        partial(fb.validate, model, short.X.assign(branch=short.levels["branch"]), short.y, by="branch"),
        [partial(fb.validate, model, short.X, short.y)],
    )
    yield "read_table, long / read_csv", partial(fb.tables.read_table, long.file, target=long.target), [read]
    yield "predict_proba, long / LightGBM", partial(model.predict_proba, long.X), [predict]
    yield (
        "predict command, long / start-up, read_csv and LightGBM",
        command("predict", short.model_file, long.file),
        [start_up, read, predict],
    )

    def often(function, argument):
        return lambda: [function(argument) for _ in range(CALLS)]

    # LightGBM gets its quickest form, which is numbers in an array. We get the row's text.
    numbers = coded(short.X[:1]).apply(
        lambda column: column.cat.codes if column.dtype == "category" else column
    )
    one_row, row = [often(peer.booster_.predict, np.array(numbers, float))], short.X.iloc[0].to_dict()
    yield "one row / LightGBM", often(model.predict_proba, row), one_row
    for name in arena.text_columns(short.X)[:1]:
        yield (
            "one row with a new level / LightGBM",
            often(model.predict_proba, row | {name: "unseen"}),
            one_row,
        )
