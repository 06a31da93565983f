"""Each kind of fault is found, and its clean look-alikes are left alone."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.real_tables import FOLDER, table_path
from tests.screening.cases import CHECKS, read

PUBLIC = ["german_credit.csv", "mammography.csv", "haberman.csv", "glass.csv", "abalone.csv"]
for folder in ("arena", "counts"):
    index = FOLDER / folder / "index.json"
    PUBLIC += [f"{folder}/{name}" for name in json.loads(index.read_text())] if index.exists() else []


@pytest.mark.parametrize(
    ("case", "check"),
    [
        pytest.param(case, check, id=f"{what}: {name}")
        for what, cases, check in CHECKS
        for name, case in cases.items()
    ],
)
def test_a_simulated_table(case, check):
    assert [check(case, np.random.default_rng(seed)) for seed in range(3)] == [True] * 3


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_table_keeps_its_columns_and_rows(name):
    X = pd.read_csv(table_path(name), nrows=12_000)
    dataset = read(X, X.pop(X.columns[-1]))
    assert set(dataset.left_out.values()) <= {"constant"}
    assert dataset.rows.groups is None
    # A hotel's prices are a true series, in which neighbouring days are alike.
    assert dataset.rows.times is None or "hotel_rate" in name
    assert dataset.weights.all()


@pytest.mark.parametrize(("name", "n_rows"), [("concrete", 620), ("home_equity", 1000)])
def test_samples_of_tables_whose_settings_recur_keep_their_rows(name, n_rows):
    table = pd.read_csv(table_path(f"arena/{name}.csv.gz"))
    for seed in range(20):
        X = table.sample(n_rows, random_state=seed)
        dataset = read(X, X.pop(X.columns[-1]))
        assert dataset.rows.groups is None
        assert dataset.weights.all()


def test_the_speakers_of_the_parkinsons_table():
    X = pd.read_csv(table_path("parkinsons.csv"))
    groups = read(X.drop(columns="status").rename(columns={"subject": "a"}), X["status"]).rows.groups
    assert groups.tolist() == pd.factorize(X["subject"], sort=True)[0].tolist()


def test_a_table_of_dates_alone_keeps_them():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d")})
    assert read(X, np.random.default_rng(0).normal(size=60)).left_out == {}
