"""Simulated policies and patients, for the tests of files and commands."""

import numpy as np
import pandas as pd


def policies(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    age, area = rng.integers(18, 80, n_rows), rng.choice(["city", "town", "farm"], n_rows)
    years = rng.uniform(0.1, 3, n_rows).round(2)
    tariff = years * np.exp(1 - age / 40 + 0.5 * (area == "city"))
    claims = rng.poisson(tariff)
    cost = (rng.gamma(2 * claims + 1e-9, 600) * (claims > 0)).round(2)
    power = rng.normal(90, 20, n_rows).round(1)
    columns = {"age": age, "years": years, "area": area, "power": power, "claims": claims, "cost": cost}
    return pd.DataFrame(columns | {"tariff": tariff.round(4)})


def patients(n_rows=300, seed=0):
    """Whole days, so that some are tied and some are 0."""
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(60, 10, n_rows).round(1), rng.choice(["early", "late"], n_rows)
    hazard = np.exp((age - 60) / 15 + (stage == "late")) / 300
    death, dropout = rng.exponential(1 / hazard), rng.uniform(0, 600, n_rows)
    days = np.minimum(death, dropout).astype(int) * (np.arange(n_rows) != 5)
    risk = (1 - np.exp(-180 * hazard)).round(4)
    return pd.DataFrame(
        {"age": age, "days": days, "stage": stage, "died": 1 * (death < dropout), "cox": risk}
    )


def with_dates(rows):
    entry = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(rows)) * 37 % 400, "D")
    return rows.assign(entry=entry, days=entry + pd.to_timedelta(rows["days"].to_numpy(), "D"))


def with_cell(rows, column, value, row=3):
    """Row 3 is on line 5 of a CSV file."""
    rows = rows.astype({column: object})
    rows.loc[row, column] = value
    return rows


def saved(rows, path, **options):
    rows.to_csv(path, index=False, **options)
    return path
