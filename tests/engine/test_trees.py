"""Trees that were read from LightGBM give what LightGBM gives."""

import numpy as np
import pytest

from fastboot._backend import Resamples
from fastboot._codes import stop_flag
from fastboot._data import Features, read_dataset
from fastboot._families import Boosting
from fastboot._families.trees.lightgbm import boost
from tests.kernels.test_inputs_and_adamw import mixed_table

lightgbm = pytest.importorskip("lightgbm")


def boosted(X, y, n_rounds=30):
    dataset = read_dataset(X, y)
    drawn = Resamples(
        np.array([0]), np.ones((1, len(y)), np.int32), np.ones((1, len(dataset.outcome.classes)))
    )
    return dataset, boost(Boosting(n_rounds), dataset, drawn, 0, stop_flag())


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_arrays_predict_as_the_booster_does(n_classes, monkeypatch):
    boosters, train = [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda *given, **named: boosters.append(train(*given, **named)) or boosters[-1]
    )
    X, y = mixed_table(3000, n_classes)
    dataset, trees = boosted(X, y)
    values = dataset.features.values.copy()
    values[::7, 1] = -1  # a level never seen
    expected = boosters[0].predict(values, raw_score=True).reshape(len(y), -1)
    expected = expected if n_classes else y.mean() + np.abs(y - y.mean()).max() * expected
    assert (trees.left_levels >= 0).any()
    np.testing.assert_allclose(trees.outputs(Features.of(values))[0], expected, atol=1e-12)
    np.testing.assert_array_equal(
        trees.first(10 * trees.outcome.n_outputs).leaves, boosted(X, y, 10)[1].leaves
    )


def test_a_missing_cell_that_training_never_had_is_the_mean():
    X = np.random.default_rng(0).normal(50, 1, (500, 1))
    outputs = boosted(X, 1e9 + X[:, 0])[1].outputs(Features.of(np.array([[np.nan], [X.mean()], [0]])))[
        0, :, 0
    ]
    assert outputs[0] == outputs[1] == pytest.approx(1e9 + 50, abs=0.2)
    assert outputs[2] < 1e9 + 49


@pytest.mark.parametrize(
    "split", [[0, 0, 0, -1], [0, 0, -1, 3], [0, 0, -5, -1], [2, 0, -1, -1], [-1, 0, -1, -1]]
)
def test_what_is_not_a_tree_is_refused(split):
    trees = Boosting(1, num_leaves=4).blank(read_dataset([[0, 1], [1, 0]], [0, 1]), 1)
    trees.splits[0, 0, 0] = split
    with pytest.raises(ValueError, match="out of range"):
        trees.outputs(Features.of(np.zeros((1, 2))))
