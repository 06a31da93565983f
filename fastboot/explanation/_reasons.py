"""Reason codes: the columns that push a row most towards its answer."""

import numpy as np

from fastboot._data import Doubles, Features, Places
from fastboot.engine import Model


def reasons_of(model: Model, features: Features, scores: Doubles, n_reasons: int) -> Places:
    """(n_rows, at most n_reasons) positions in `model.columns`, the strongest first, and -1 once none is left.

    The answer is the positive one of two classes, the one decided of more, or a prediction's side of the baseline.
    """
    pushes = model._contributions(features, scores)
    if not len(model.classes):
        pushes *= np.where(scores < model.baseline, -1, 1)[:, None]
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :n_reasons]
    return np.where(np.take_along_axis(pushes, order, axis=1) > 0, order, -1)
