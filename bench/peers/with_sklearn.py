import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bench.peers.work import DECAY, LEARNING_RATE, MOMENTUM, STEPS


def fit(X, y, counts, regression=False, **settings):
    """Fit a tanh network to the distinct drawn rows, with their counts as weights."""
    drawn = counts > 0
    model = (MLPRegressor if regression else MLPClassifier)(activation="tanh", **settings)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X[drawn], y[drawn], sample_weight=counts[drawn])


def prepare(work, n_networks):
    """A loop over the first `n_networks`. scikit-learn takes no starting weights, so it draws its own."""
    _, center, scale, counts, mean, spread = work.start
    settings = {"solver": "sgd", "learning_rate_init": LEARNING_RATE, "momentum": MOMENTUM, "alpha": DECAY}
    settings |= {"nesterovs_momentum": False, "shuffle": False, "max_iter": STEPS, "n_iter_no_change": STEPS}

    def one(b):
        X = np.float32((work.X - center[b]) / scale[b])
        y = work.y if work.n_classes else np.float32((work.y - mean[b]) / spread[b])
        shape = {"hidden_layer_sizes": work.hidden, "batch_size": np.count_nonzero(counts[b])}
        return fit(X, y, counts[b], not work.n_classes, random_state=b, **shape, **settings).loss_

    return lambda: np.array([one(b) for b in range(n_networks)])
