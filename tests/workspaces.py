import numpy as np

from fastboot._backend import Backend, Resamples, Workspace
from fastboot._codes import stop_flag
from fastboot._data import read_dataset


def loaded(X, y, counts=None, factors=None, seed=0, number=0, **keywords):
    """A workspace of one resample of the table; by default, every row once."""
    dataset = read_dataset(X, y, **keywords)
    counts = np.ones(len(y)) if counts is None else counts
    factors = np.ones(len(dataset.outcome.classes)) if factors is None else factors
    resample = Resamples(np.int64([number]), np.int32([counts]), np.float64([factors]))
    return Workspace(Backend(dataset, seed, stop_flag()), resample)
