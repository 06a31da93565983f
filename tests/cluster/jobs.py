"""Small whole jobs, each giving text that changes with any bit of its numbers."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

import fastboot as fb
from fastboot._parallel import Footprint
from fastboot.experiments import learning_curve, permutation_test, symmetry
from fastboot.resampling import Bootstrap, KFold

LEARNER = fb.Learner(fb.Network(hidden=(3,)), proportions={True: 0.5})


def table(n_rows=80):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, 4))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + generator.normal(size=n_rows) > 0.8


def bits(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def networks(**keywords):
    X, y = table()
    fits = fb.fit_networks(X, y, LEARNER, resampling=Bootstrap(120), **keywords)
    return bits(*(array for layer in fits.layers for array in layer), fits.loss, fits.predict_proba(X))


def symmetric(**keywords):
    return json.dumps(symmetry(64, n_resamples=40, **keywords).to_dict())


def assessed(**keywords):
    result = fb.assess(*table(), LEARNER, measures=["error", "auc"], resampling=Bootstrap(30), **keywords)
    return json.dumps(result.to_dict())


def compared(**keywords):
    learners = {"network": LEARNER, "linear": fb.Learner(fb.Network(hidden=()))}
    return json.dumps(fb.compare(*table(), learners, resampling=Bootstrap(30), **keywords).to_dict())


def tuned(**keywords):
    X, y = table()
    result = fb.tune(X, y, measure="cost", costs={True: 3}, hidden=2, resampling=Bootstrap(24), **keywords)
    return json.dumps(result.to_dict()) + bits(result.model.predict_proba(X))


def curved(**keywords):
    return json.dumps(learning_curve(*table(), LEARNER, resampling=KFold(4, 2), **keywords).to_dict())


def permuted(**keywords):
    result = permutation_test(*table(), LEARNER, n_permutations=20, groups=np.arange(80) // 4, **keywords)
    return json.dumps(result.to_dict())


JOBS = {
    "learning_curve": curved,
    "permutation_test": permuted,
    "tune": tuned,
    "fit_networks": networks,
    "symmetry": symmetric,
    "assess": assessed,
    "compare": compared,
}


@dataclass(frozen=True)
class Powers:
    """A job whose answer is known."""

    n_resamples: int
    power: int
    label: str = "powers"
    batch_limit: int = 4
    n_lanes = 1
    footprint = Footprint(0, 0, 0)

    def independent_parts(self, parts):
        return [parts]

    @property
    def shape(self):
        return self.n_resamples, 1

    @property
    def settings(self):
        return [{}, {"job": self}]

    def __call__(self, span, flag):
        return {(0, "powers"): np.array(span.numbers, dtype=np.int64) ** self.power}
