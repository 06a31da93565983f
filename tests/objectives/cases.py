import numpy as np
import pandas as pd

import fastboot as fb
from fastboot._data import read_dataset
from fastboot.measures import get_measure
from tests.real_tables import table_path

# A decay for each, of the size that suits cross-entropy.
REAL_TABLES = {
    "german_credit": 20,
    "mammography": 1,
    "haberman": 3,
    "breast_cancer_wisconsin": 3,
    "parkinsons": 3,
    "glass": 1,
}


def real_table(name):
    frame = pd.read_csv(table_path(f"{name}.csv"), keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1].drop(columns="subject", errors="ignore"), frame.iloc[:, -1]


def merit(measure, model, X, y, **keywords):
    """The merit of a model's own decisions and scores, by the engine's route and not the trainers'."""
    dataset, fitted = read_dataset(X, y, **keywords), model._heaviest
    return get_measure(measure).merit(fitted.predictions(dataset))[0]


def ordinary(measure, network, **settings):
    """Cross-entropy, with its threshold tuned for the measure."""
    measure = get_measure(measure)
    return fb.Learner(network, decision=measure if measure.uses_decisions else "auto", **settings)


def stray_positives(n_rows, seed):
    """Column 0 parts the classes, but a sixth of the positives lie far on the wrong side, out of a line's reach.

    Cross-entropy turns the line to make them less wrong. A measure that only counts them does not.
    """
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < 0.3).astype(int)
    centres = np.where(rng.random((n_rows, 1)) < 1 / 6, [-9.0, 2.0], [3.0, 0.0])
    return rng.normal(size=(n_rows, 2)) + y[:, None] * centres, y
