"""A population's AUC at 1000 rows, against a NumPy forward pass and `roc_auc_score` for each member."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fastboot as fb
from fastboot.measures import get_measure
from fastboot.trainers._evaluator import Evaluator
from fastboot.trainers._operators import random_population
from tests.workspaces import loaded

N_ROWS, N_MEMBERS = 1000, 100


@pytest.mark.parametrize(("n_inputs", "n_hidden"), [(6, 8), (20, 8), (60, 16)])
def test_population_auc(versus, n_inputs, n_hidden):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, n_inputs))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = (X[:, 0] + rng.normal(size=N_ROWS) > 0.7).astype(int)
    judge, auc = Evaluator(loaded(X, y), fb.Network((n_hidden,)), probabilistic=False), get_measure("auc")
    population = random_population(rng, judge.layout, N_MEMBERS)
    # The peer too works in float32, and has its arrays ready.
    inputs = X.astype(np.float32)
    arrays = [np.ascontiguousarray(array) for layer in judge.layout.layers(population) for array in layer]

    def peer():
        return [
            roc_auc_score(y, (np.tanh(inputs @ first + hidden) @ last + bias)[:, 0])
            for first, hidden, last, bias in zip(*arrays, strict=True)
        ]

    # Rounding may swap a few of the 200,000 pairs.
    np.testing.assert_allclose(judge.merits(auc, population), peer(), atol=1e-4)
    name = "numpy and roc_auc_score"
    versus(lambda: judge.merits(auc, population), {name: peer}, rounds=9, targets={name: 20})
