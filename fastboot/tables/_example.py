"""A simulated table of loans, so that everything can be tried without a file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import MAX_ROWS, Doubles, Indices
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._outcomes import CLASSIFICATION
from fastboot.tables._table import Table

# Each level's share of the rows, and what it adds to the log odds of default.
_PURPOSES = {"business": (0.15, 0.6), "car": (0.35, 0.0), "education": (0.15, 0.2), "furniture": (0.35, -0.3)}
_HOUSING = {"family": (0.15, 0.0), "own": (0.45, -0.5), "rent": (0.4, 0.3)}
_GUARANTOR = {"False": (0.8, 0.0), "True": (0.2, -0.8)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExampleTable(Table):
    """A simulated `Table` of loans, which also knows each row's true chance of default.

    `example_table` makes it. Print it for a summary.

    Attributes
    ----------
    X : pandas.DataFrame of shape (n_rows, 9)
        The inputs: six columns of floats and three of categories. NaN is missing.
    y : array of shape (n_rows,)
        Each loan's outcome, "default" or "repaid".
    true_probability : array of shape (n_rows,)
        Each row's chance of "default" given `X`, which is the best that any model could give.
    target, task, source : str
        They are "outcome", "classification" and "simulated example".
    groups, group_column, sample_weight, weight_column, time, time_column, sites, site_column : None
        The loans have no groups, weights, times or sites.
    exposure, exposure_column, event_column, start_column, positive : None
        They are for counts, amounts and times to an event.
    n_dropped : int
        It is 0, as every row has a target.
    left_out : dict
        It is empty, as every column is used.
    missing, warnings : tuple
        They are empty, as no file was read.
    """

    true_probability: Doubles


class _Draws:
    """Draws by exact arithmetic on raw bits, which no platform or NumPy version changes."""

    def __init__(self, seed: int, n_rows: int) -> None:
        self._bits, self._n_rows = np.random.PCG64(seed), n_rows

    def uniform(self) -> Doubles:
        return (self._bits.random_raw(self._n_rows) >> np.uint64(11)) / 2.0**53

    def bell(self) -> Doubles:
        """Mean 0 and variance 1, within -3 and 3."""
        return 2 * (self.uniform() + self.uniform() + self.uniform()) - 3

    def levels(self, levels: dict[str, tuple[float, float]]) -> tuple[Indices, Doubles]:
        shares, effects = np.array(list(levels.values())).T
        codes = np.searchsorted(np.cumsum(shares)[:-1], self.uniform())
        return codes, effects[codes]


def example_table(n_rows: int = 2000, rng: Seed = 0) -> ExampleTable:
    """Simulate a table of loans, of which about 10% default, so that everything can be tried without a file.

    The numeric columns are `age`, `income`, `amount`, `debt_ratio`, `late_payments` and `years_at_address`, which is
    noise. The categorical ones are `purpose`, `housing` and `guarantor`, which is "True" or "False". `income` and
    `housing` have missing cells. Risk is higher for the young and the old, and debt weighs more after late payments, so
    a network can beat a linear model. At the command line, ``--example`` gives this table in the place of a file.

    Parameters
    ----------
    n_rows : int, default 2000
        The number of loans.
    rng : int, numpy.random.Generator or None, default 0
        The seed, which gives the same table on every platform. None takes a fresh one.

    Returns
    -------
    ExampleTable
        `X` holds the inputs, `y` is "default" or "repaid", and `true_probability` is each row's chance of default.

    Examples
    --------
    >>> from fastboot.tables import example_table
    >>> loans = example_table()
    >>> loans.X.shape, loans.classes
    ((2000, 9), {'default': 198, 'repaid': 1802})
    """
    import pandas as pd

    draw = _Draws(seed_from(rng), whole_number("n_rows", n_rows, low=1, high=MAX_ROWS))
    age = np.floor(45 + 9 * draw.bell())
    wealth = 3.6 + 0.6 * draw.bell() + (age - 45) / 60
    income = 100 * np.floor(30 * wealth * wealth + 50)
    size = draw.uniform()
    amount = 100 * np.floor(10 + 240 * size * size)
    debt_ratio = np.floor(35 + 11 * draw.bell()) / 100
    late = draw.uniform()
    late_payments = np.floor(5 * late * late * late)
    years_at_address = np.floor((age - 17) * draw.uniform() / 2)
    income[draw.uniform() < 0.05] = np.nan
    purpose, purpose_effect = draw.levels(_PURPOSES)
    housing, housing_effect = draw.levels(_HOUSING)
    guarantor, guarantor_effect = draw.levels(_GUARANTOR)
    housing_known = draw.uniform() >= 0.03

    # Only what the table shows enters, so these are the best probabilities that a model could give.
    age_gap, debt = (age - 47) / 9, (debt_ratio - 0.35) / 0.11
    log_odds = (
        -3.87
        + 0.35 * age_gap * age_gap
        + np.nan_to_num((45_000 - income) / 25_000)
        + amount / 14_000
        + 0.3 * late_payments
        + debt * (0.4 + 0.3 * late_payments)
        + purpose_effect
        + housing_effect * housing_known
        + guarantor_effect
    )
    probability = np.round(1 / (1 + np.exp(-log_odds)), 6)  # the last bit of exp differs between platforms

    def categories(codes: Indices, levels: dict[str, Any]) -> pd.Categorical[str]:
        return pd.Categorical.from_codes(codes, pd.Index(list(levels), dtype=str))

    inputs = {
        "age": age,
        "income": income,
        "amount": amount,
        "debt_ratio": debt_ratio,
        "late_payments": late_payments,
        "years_at_address": years_at_address,
        "purpose": categories(purpose, _PURPOSES),
        "housing": categories(np.where(housing_known, housing, -1), _HOUSING),
        "guarantor": categories(guarantor, _GUARANTOR),
    }
    return ExampleTable(
        X=pd.DataFrame(inputs),
        y=np.where(draw.uniform() < probability, "default", "repaid"),
        target="outcome",
        task=CLASSIFICATION,
        source="simulated example",
        true_probability=probability,
    )
