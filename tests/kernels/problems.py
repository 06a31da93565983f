import numpy as np

from fastboot import _kernels
from fastboot._codes import stop_flag
from tests import twin


class Case:
    """One resample of a random table, as a kernel problem and as its float64 twin."""

    def __init__(
        self, n_rows, n_inputs, hidden, n_classes, activation="tanh", objective=None, decay=0.7, seed=0
    ):
        kernels, rng = _kernels.active, np.random.default_rng(seed)
        self.X = rng.normal(3, 2, (n_rows, n_inputs))
        self.X[:, 1:2] = self.X[:, 1:2] > 3
        self.X[rng.random(self.X.shape) < 0.05] = np.nan
        self.y = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(5, 3, n_rows)
        self.counts = rng.integers(1, 4, n_rows).astype(np.int32)
        self.row_weights = rng.uniform(0.5, 2, n_rows)
        self.sizes = (n_inputs, *hidden, n_classes if n_classes > 2 else 1)
        self.n_classes, self.activation, self.decay = n_classes, activation, decay
        self.objective = objective or ("cross_entropy" if n_classes else "squared_error")

        self.stop = stop_flag()
        self.sample = kernels.Sample(
            self.X,
            self.y.astype(float),
            self.row_weights,
            np.arange(n_rows, dtype=np.int32),
            n_classes,
            self.stop,
        )
        self.center, self.scale = np.empty(n_inputs + 1), np.empty(n_inputs + 1)
        self.factors = np.ones(n_classes)
        self.sample.load(self.counts, self.factors, self.center, self.scale)
        self.network = kernels.Network(self.sizes, kernels.Activation[activation.upper()])
        kind = kernels.CrossEntropy if self.objective == "cross_entropy" else kernels.SquaredError
        self.problem = kernels.Problem(self.network, kind(self.sample), decay)
        self.start = rng.normal(0, 1 / np.sqrt(max(self.sizes)), self.network.n_weights).astype(np.float32)

        self.weights = self.counts * self.row_weights
        self.inputs = twin.standardise(self.X, self.weights)
        self.targets = self.y if n_classes else twin.standardise(self.y[:, None], self.weights)[:, 0]

    def train(self, trainer, monitor=None, interval=0):
        """Return (weights, status, n_iter, loss) from `start`."""
        drawn = np.int64([0]), self.counts[None], self.factors[None]
        spec = _kernels.active.Spec(
            trainer, *drawn, np.ones_like(self.start[None]), None, self.start[None], None
        )
        _kernels.active.train([spec], 0, monitor, interval)
        weights, _, _, _, *ending = (array[0] for array in spec.results)
        return weights, *ending

    def kernel(self, flat, problem=None):
        gradient = np.empty(len(flat), dtype=np.float32)
        return (problem or self.problem).loss(np.asarray(flat, np.float32), gradient), gradient

    def twin(self, flat):
        data = self.inputs, self.targets, self.weights
        return twin.loss_and_gradient(
            flat, self.sizes, self.activation, *data, self.n_classes, self.objective, self.decay
        )
