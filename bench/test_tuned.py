"""`tune` with its defaults on real tables that have categories, and one row through the blend that it gives."""

from importlib.util import find_spec

import numpy as np
import pytest

import fastboot as fb
from bench import arena

TABLES = ["credit_spain", "adult_income", "ames_price"]
CALLS = 200


def read(name):
    if not arena.ARENA.exists():
        pytest.skip("needs the arena's tables")
    return arena.read(name)


@pytest.mark.parametrize("name", TABLES)
def test_time_of_tune(name, versus):
    X, y, has_classes = read(name)
    peers = {"catboost": lambda: arena.catboost(X, y, has_classes)} if find_spec("catboost") else {}
    versus(lambda: fb.tune(X, y, n_threads=1), peers, rounds=3, rows=len(X), columns=X.shape[1])


@pytest.mark.parametrize("name", TABLES)
def test_one_row(name, versus):
    """LightGBM has its default 100 trees, and gets the row as numbers. We get its text and missing cells."""
    lightgbm = pytest.importorskip("lightgbm")
    X, y, has_classes = read(name)
    model = fb.tune(X, y).model
    numbers = X.assign(**{column: X[column].factorize()[0] for column in arena.text_columns(X)}).to_numpy(
        float
    )
    settings = {"objective": "binary" if has_classes else "l2", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(numbers, y))
    answer = model.predict_proba if has_classes else model.predict
    row, array, frame, coded = X.iloc[0].to_dict(), X.to_numpy()[:1], X.iloc[:1], numbers[:1]
    np.testing.assert_array_equal(answer(row), answer(X.iloc[:50])[:1])

    def often(function, argument):
        return lambda: [function(argument) for _ in range(CALLS)]

    peer = "3 times LightGBM's booster"
    peers = {
        peer: often(booster.predict, coded),
        "an array": often(answer, array),
        "a frame": often(answer, frame),
    }
    result = versus(often(answer, row), peers, rounds=25, scale={peer: 3}, targets={peer: 1})
    result["notes"]["microseconds"] = round(result["seconds"] / CALLS * 1e6)
