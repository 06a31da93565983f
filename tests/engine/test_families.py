"""A family that the package has never heard of needs only the protocol."""

from dataclasses import dataclass

import numpy as np
import pytest

import fastboot as fb
from fastboot._data import read_dataset, summarise
from fastboot._families import Ensemble, Family
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot._training import Blend, Mix, Recipe, Training, train
from fastboot.measures import Rule
from fastboot.resampling import Bootstrap, make_plan


@dataclass(frozen=True, eq=False)
class Lines(Ensemble):
    slopes: np.ndarray
    status: np.ndarray

    noun, is_black_box = "lines", True

    def outputs(self, features, counts=None, stop=None):
        return (self.slopes @ features.values.T)[..., None]


@dataclass(frozen=True)
class LeastSquares(Family):
    @classmethod
    def train(cls, requests, dataset, seed, stop):
        trained = {}
        for i, request in requests.items():
            trained[i] = request.family.blank(dataset, len(request.resamples.counts))
            for slopes, counts in zip(trained[i].slopes, request.resamples.counts, strict=True):
                rows = np.repeat(np.arange(dataset.n_rows), counts)
                slopes[:] = np.linalg.lstsq(dataset.features.values[rows], dataset.targets[rows], rcond=None)[
                    0
                ]
        return trained

    def blank(self, dataset, n):
        return Lines(np.zeros((n, dataset.n_inputs)), np.zeros(n, np.int8))

    def checkpoint_settings(self, mix, rule, is_warm_start):
        return {"family": "least squares", **mix}


def test_it_trains_resumes_predicts_and_is_explained(tmp_path):
    X, slopes = np.random.default_rng(0).normal(size=(80, 3)), np.array([2.0, -1.0, 0.0])
    dataset = read_dataset(X, X @ slopes)
    rule = Rule.plain(dataset.outcome, True)
    job = Training(dataset, [Recipe(Mix(), rule, LeastSquares())], make_plan(Bootstrap(4), dataset, 0), 0)
    [[first]], [[resumed]] = (train(Execution(2, checkpoint=tmp_path), job) for _ in range(2))
    np.testing.assert_array_equal(resumed.ensemble.slopes, first.ensemble.slopes)

    model = fb.Model(Blend.single(resumed), dataset.coding, rule, 0, None, Provenance(summarise(dataset)))
    np.testing.assert_allclose(model.predict(X), X @ slopes, atol=1e-12)
    # The background rows are synthetic, so their means are only near those of the table.
    np.testing.assert_allclose(model.contributions(X), (X - X.mean(axis=0)) * slopes, atol=0.05)
    with pytest.raises(ValueError, match="lines cannot be saved"):
        model.save(tmp_path / "model.npz")
