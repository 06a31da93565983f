"""1000 shuffles of five stratified folds, against scikit-learn on the same network, penalty and L-BFGS limit."""

import numpy as np
import pytest
from sklearn.model_selection import permutation_test_score
from sklearn.neural_network import MLPClassifier

import fastboot as fb

N_PERMUTATIONS, N_OF_PEER, MAX_ITER = 1000, 19, 200


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n_rows", "n_columns"), [(100, 5), (300, 10), (1000, 20)])
def test_a_permutation_test(n_rows, n_columns, versus):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, n_columns))
    y = X[:, 0] + generator.normal(size=n_rows) > 0.5
    learner = fb.Learner(fb.Network(8, "tanh", decay=1), fb.trainers.LBFGS(max_iter=MAX_ITER))
    network = MLPClassifier(8, "tanh", solver="lbfgs", alpha=1, max_iter=MAX_ITER, random_state=0)

    def ours():
        return fb.experiments.permutation_test(
            X, y, learner, "auc", n_permutations=N_PERMUTATIONS, n_threads=1
        )

    def peer():
        return permutation_test_score(network, X, y, cv=5, scoring="roc_auc", n_permutations=N_OF_PEER)

    assert ours().estimate == pytest.approx(peer()[0], abs=0.06)
    scale = {"scikit-learn": (1 + N_PERMUTATIONS) / (1 + N_OF_PEER)}
    versus(ours, {"scikit-learn": peer}, rounds=3, scale=scale, targets={"scikit-learn": 20})
