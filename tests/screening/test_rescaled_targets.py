"""A total's rate, and a mean's total, are left out, and the true causes of either are not."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from tests.screening.cases import normal, read

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

LEAK, N_ROWS = "gives the outcome away", 2000
RNG = np.random.default_rng(7)
X = normal(RNG, N_ROWS, 3)
YEARS, PEOPLE = RNG.uniform(0.1, 3, N_ROWS), np.round(10 ** RNG.uniform(4, 6, N_ROWS))
COST = RNG.gamma(2, 500 * YEARS * np.exp(0.3 * X.x0))
CASES = RNG.poisson(1e-3 * PEOPLE * np.exp(0.3 * X.x0))
CLAIMS = 1 + RNG.poisson(3, N_ROWS)


def test_an_amount_is_scored_as_if_its_rate_were_not_there():
    table, options = X.assign(years=YEARS), {"task": "amount", "exposure": "years", "models": "linear"}
    result = fb.tune(table.assign(rate=COST / YEARS), COST, **options)
    assert result.left_out == {"rate": LEAK}
    assert result.estimate == pytest.approx(fb.tune(table, COST, **options).estimate)


@pytest.mark.parametrize(
    "written",
    [
        lambda rate: rate,
        lambda rate: rate.round(1),
        lambda rate: rate.round(),
        lambda rate: rate.round(-1),
        lambda rate: np.floor(rate / 50),
        lambda rate: np.log1p(rate).round(1),
        lambda rate: 1e5 - rate.round(),
        lambda rate: rate * np.random.default_rng(0).normal(1, 0.01, N_ROWS),
        lambda rate: np.where(np.arange(N_ROWS) % 5, rate.round(), np.nan),
        lambda rate: pd.cut(rate, [-1, 80, 120, np.inf], labels=["low", "middle", "high"]),
    ],
)
def test_the_rate_of_a_count_is_left_out_however_it_is_written(written):
    table = X.assign(people=PEOPLE, per100k=written(1e5 * CASES / PEOPLE))
    assert read(table, CASES, exposure="people").left_out == {"per100k": LEAK}


def test_the_rate_is_found_in_an_array_and_beside_rows_without_exposure():
    years, cost = (np.where(np.arange(N_ROWS) < 50, 0, values) for values in (YEARS, COST))
    assert read(np.c_[X, COST / YEARS], cost, task="amount", exposure=years).left_out == {"3": LEAK}


@pytest.mark.parametrize("task", ["regression", "amount"])
def test_the_total_of_a_weighted_mean_is_left_out(task):
    table = X.assign(claims=CLAIMS, total=COST.round())
    assert read(table, (COST / CLAIMS).round(2), task=task, sample_weight="claims").left_out == {
        "total": LEAK
    }


def test_keep_uses_the_rate_with_a_warning():
    dataset = read(X.assign(rate=COST / YEARS), COST, task="amount", exposure=YEARS, keep="rate")
    assert not dataset.left_out
    assert "'rate' all but gives the outcome away" in dataset.warnings[0]


def test_the_command_leaves_out_the_rate(cli, tmp_path):
    X.assign(people=PEOPLE, rate=CASES / PEOPLE, cases=CASES).to_csv(path := tmp_path / "t.csv", index=False)
    words = "tune", path, "--target", "cases", "--exposure", "people", "--models", "linear", "--json"
    assert json.loads(cli(*words)[1])["left_out"] == {"rate": LEAK}


@pytest.mark.parametrize("n_levels", [2, 5, 18, 60, 1000])
@pytest.mark.parametrize("scale", [1, 100])
def test_a_cause_that_all_but_fixes_the_rate_stays(n_levels, scale):
    rng = np.random.default_rng(1)
    age = rng.integers(0, n_levels, N_ROWS) * 60 / n_levels
    deaths = rng.poisson(scale * PEOPLE * 1e-3 * np.exp(0.09 * age + 0.02 * X.x0))
    assert not read(X.assign(age=age), deaths, exposure=scale * PEOPLE).left_out


def test_a_measure_of_size_stays_without_a_warning():
    rng = np.random.default_rng(1)
    table = X.assign(homes=PEOPLE / 2.4 * rng.normal(1, 0.005, N_ROWS), adults=0.8 * PEOPLE)
    dataset = read(table, rng.normal(170 + X.x0), sample_weight=PEOPLE)
    assert not dataset.left_out
    assert not any("outcome away" in warning for warning in dataset.warnings)
