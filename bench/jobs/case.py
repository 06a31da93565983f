"""A table of a given size, with a model of it, in memory and on disk."""

from functools import cached_property

import numpy as np
import pandas as pd

import fastboot as fb

LEVELS = {"site": 4, "month": 12, "branch": 100}


def simulated(n_rows, width=1, seed=100):
    """With `width` times the columns, of which the further ones are noise."""
    first, *others = (fb.tables.example_table(n_rows, rng=seed + i) for i in range(width))
    noise = (table.X.add_suffix(f"_{i}") for i, table in enumerate(others))
    return pd.concat([first.X, *noise, pd.Series(first.y, name="outcome")], axis=1)


class Case:
    """The model is `trained_on` one frame, and the jobs get the `rows` of another."""

    def __init__(self, trained_on, rows, target, folder):
        self.target, self.folder, self.file = target, folder, folder / "rows.csv"
        self._trained_on = trained_on
        rows.to_csv(self.file, index=False)
        self.X = pd.read_csv(self.file).copy()
        self.y = self.X.pop(target).to_numpy()
        self.levels = {
            name: np.random.default_rng(n).integers(0, n, len(self.y)) for name, n in LEVELS.items()
        }

    @cached_property
    def training(self):
        return self._trained_on.drop(columns=self.target), self._trained_on[self.target].to_numpy()

    @cached_property
    def model(self):
        return fb.tune(*self.training).model

    @cached_property
    def model_file(self):
        self.model.save(path := self.folder / "model.npz")
        return path

    @cached_property
    def outcomes(self):
        """A quantity, a count and censored times, which follow the model's risk."""
        rng, risk = np.random.default_rng(0), self.model.predict_proba(self.X)[:, 0] + 0.02
        rates, ends = risk / risk.mean(), rng.uniform(0, 2, len(risk))
        times = rng.exponential(1 / rates)
        return {
            "quantity": np.log(risk) + rng.standard_normal(len(risk)),
            "count": rng.poisson(rates / 2),
            "time": np.minimum(times, ends),
            "event": (times < ends).astype(int),
        }

    def file_with(self, *names):
        path = self.folder / f"with_{len([*self.folder.iterdir()])}.csv"
        columns = {self.target: self.y} | self.levels | self.outcomes
        self.X.assign(**{name: columns[name] for name in names}).to_csv(path, index=False)
        return path
