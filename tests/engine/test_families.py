"""A family that the package has never heard of needs only the protocol."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pytest

import fastboot as fb
from fastboot._data import read_dataset, summarise
from fastboot._families import Ensemble, Family
from fastboot._outcomes import Recalibration, Regression
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot._training import Blend, Fitted, Mix, Recipe, Training, train
from fastboot.measures import Rule
from fastboot.resampling import AllRows, Bootstrap, make_plan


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
                values, targets = dataset.features.values[rows], dataset.targets[rows]
                slopes[:] = np.linalg.lstsq(values, targets, rcond=None)[0]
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


def line_on_three_rows():
    dataset = read_dataset([[-1.0], [0.5], [2.0]], [-1.5, 0.5, 2.5], task="regression")
    return dataset, Fitted(Lines(np.ones((1, 1)), np.zeros(1, np.int8)), Rule.plain(dataset.outcome, True))


def test_any_black_box_is_recalibrated_after_averaging():
    dataset, fitted = line_on_three_rows()
    recalibrated = fitted.recalibrated(Recalibration(2.0, np.array([1.0])))
    np.testing.assert_allclose(recalibrated[:1].average(dataset.features), [-1, 2, 5])


def test_fits_are_taken_apart_once_though_many_threads_ask(monkeypatch):
    (dataset, fitted), calls = line_on_three_rows(), []

    def terms(self, coding, background):
        calls.append(self)
        time.sleep(0.05)
        return [None]

    monkeypatch.setattr(Lines, "terms", terms)
    perturber = fb.Model(Blend.single(fitted), dataset.coding, fitted.rule, 0)._perturber
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: len(perturber.fits), range(4))) == [1] * 4
    assert len(calls) == 1


def test_a_checkpoint_knows_a_new_outcome_by_its_parameters():
    class Quantile(Regression):
        task = "quantile"

        def stored(self):
            return {"level": 0.9}, {}

    def outcome_settings(dataset):
        shared = Training(dataset, [], AllRows(1, 3), 0).settings[0]
        return {name: value for name, value in shared.items() if name.startswith("task")}

    dataset, _ = line_on_three_rows()
    assert outcome_settings(dataset) == {}
    dataset = replace(dataset, rows=replace(dataset.rows, outcome=Quantile()))
    assert outcome_settings(dataset) == {"task": "quantile", "task.level": 0.9}
