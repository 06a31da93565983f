"""Equal work: the same resamples, starting weights and full-batch momentum steps for every library."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import fastboot as fb

STEPS, LEARNING_RATE, MOMENTUM, DECAY = 100, 0.1, 0.9, 1.0
# For AdamW.
N_BATCHES, BATCH_SIZE, RATE = 400, 128, 0.003


@dataclass
class Work:
    n_rows: int
    n_inputs: int
    hidden: tuple
    n_networks: int
    n_classes: int = 2

    def __post_init__(self):
        rng = np.random.default_rng(0)
        self.X = rng.normal(size=(self.n_rows, self.n_inputs))
        signal = self.X @ rng.normal(size=(self.n_inputs, max(self.n_classes, 1))) / np.sqrt(self.n_inputs)
        noisy = 2 * signal + rng.gumbel(size=signal.shape)
        self.y = noisy.argmax(axis=1) if self.n_classes else noisy[:, 0]
        self.scheme = fb.resampling.Bootstrap(self.n_networks)

    def ours(self, steps=STEPS, n_threads=1):
        trainer = fb.trainers.Backprop(LEARNING_RATE, MOMENTUM, max_iter=steps)
        learner = fb.Learner(fb.Network(self.hidden, decay=DECAY), trainer)
        return fb.fit_networks(self.X, self.y, learner, resampling=self.scheme, n_threads=n_threads)

    def run(self):
        """For a peer in another process, which is to send nothing back."""
        self.ours()

    def __reduce__(self):
        return Work, (self.n_rows, self.n_inputs, self.hidden, self.n_networks, self.n_classes)

    @cached_property
    def counts(self):
        return np.array([np.bincount(rows, minlength=self.n_rows) for rows in self.scheme.indices(self.y)])

    @cached_property
    def batches(self):
        """(n_networks, N_BATCHES, BATCH_SIZE) rows of each resample."""
        rng = np.random.default_rng(0)
        return np.array([rng.choice(rows, (N_BATCHES, BATCH_SIZE)) for rows in self.scheme.indices(self.y)])

    @cached_property
    def start(self):
        """float32 arrays with the network axis first: layers, center, scale, counts, and the targets' scaling."""
        fits = self.ours(steps=0)
        shares = self.counts / self.n_rows
        mean = shares @ self.y
        spread = np.sqrt(shares @ self.y**2 - mean**2)
        rest = [np.float32(array) for array in (fits.center, fits.scale, self.counts, mean, spread)]
        return [tuple(map(np.ascontiguousarray, layer)) for layer in fits.layers], *rest
