"""`tune` with its defaults on real tables that have categories."""

from importlib.util import find_spec

import pytest

import fastboot as fb
from bench import arena

TABLES = ["credit_spain", "adult_income", "ames_price"]


def read(name):
    if not arena.ARENA.exists():
        pytest.skip("needs the arena's tables")
    return arena.read(name)


@pytest.mark.parametrize("name", TABLES)
def test_time_of_tune(name, versus):
    X, y, has_classes = read(name)
    peers = {"catboost": lambda: arena.catboost(X, y, has_classes)} if find_spec("catboost") else {}
    versus(lambda: fb.tune(X, y, n_threads=1), peers, rounds=3, rows=len(X), columns=X.shape[1])
