import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.structure import ColumnGroups, Windows

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 6))
Y = (X[:, 0] - X[:, 3] + RNG.normal(size=120) > 0).astype(int)
FRAME = pd.DataFrame({"age": X[:, 0], "town": RNG.choice(["a", "b", "c"], 120), "dose": X[:, 3]})


def present(network, table=X, depth=0):
    return fb.fit(table, Y, fb.Learner(network)).layers[depth][0][0] != 0


def test_networks_with_masks_are_compared_by_value():
    mask = np.eye(6, 2)
    network = fb.Network((2,), masks=[mask, None])
    twin = fb.Network((2,), masks=(mask.astype(bool).tolist(),))
    mask[0, 0] = 0
    assert network == twin == pickle.loads(pickle.dumps(network))
    assert len({network, twin, fb.Network((2,), masks=[mask]), fb.Network((2,))}) == 3
    assert fb.Network(masks=[None]) == fb.Network()
    assert ColumnGroups({"a": ["x", np.int64(1)]}) == ColumnGroups([("x", 1)])


@pytest.mark.parametrize("name", ["LBFGS", "ConjugateGradient", "Backprop", "Genetic"])
def test_absent_connections_are_exact_zeros(name):
    masks = [np.arange(18).reshape(6, 3) % 4 > 0, [[1], [0], [1]]]
    learner = fb.Learner(fb.Network((3,), decay=0.1, masks=masks), getattr(fb.trainers, name)(max_iter=10))
    fits = fb.fit_networks(X, Y, learner, resampling=fb.resampling.Bootstrap(4))
    for mask, (weights, _) in zip(masks, fits.layers, strict=True):
        assert ((weights != 0) == np.array(mask, dtype=bool)).all()


def test_a_masked_linear_model_is_sklearn_on_the_other_columns():
    model = fb.fit(X, Y, fb.Learner(fb.Network((), masks=[[[1], [0], [0], [1], [0], [0]]])))
    kept = ((X - X.mean(axis=0)) / X.std(axis=0))[:, [0, 3]]
    expected = LogisticRegression(C=1, tol=1e-10).fit(kept, Y).predict_proba(kept)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-3)  # float32 stopping tolerance


def test_windows_cover_every_column_and_are_dealt_in_turn():
    seen = present(fb.Network((4,), decay=0.1, masks=[Windows(3, stride=2)]))
    assert [np.flatnonzero(unit).tolist() for unit in seen.T] == [[0, 1, 2], [2, 3, 4], [3, 4, 5], [0, 1, 2]]
    seen = present(fb.Network((4, 2), decay=0.1, masks=[None, Windows(2, 2)]), depth=1)
    assert seen.T.tolist() == [[1, 1, 0, 0], [0, 0, 1, 1]]


@pytest.mark.parametrize(
    "mask",
    [
        ColumnGroups({"who": ["age", "town"], "what": ["dose"]}),
        ColumnGroups([[0, 1], [2]]),
        [[1, 0], [1, 0], [0, 1]],
        [[1, 0], [1, 0], [1, 0], [1, 0], [0, 1]],
    ],
)
def test_a_column_stands_for_all_its_inputs(mask):
    assert present(fb.Network((2,), decay=0.1, masks=[mask]), FRAME).T.tolist() == [
        [1, 1, 1, 1, 0],
        [0, 0, 0, 0, 1],
    ]


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        (lambda: np.ones((6, 2)), "one entry per layer"),
        (lambda: [None] * 3, "3 entries"),
        (lambda: [[1, 0]], r"masks\[0\] must be a matrix"),
        (lambda: [[[1, 0], [1]]], r"masks\[0\] must be a matrix"),
        (lambda: [[[1, 0.5]]], "only 0 and 1, got 0.5"),
        (lambda: [np.ones((2, 6))], r"\(2, 6\), but its layer needs \(6, 2\)"),
        (lambda: [Windows(3)], "4 fields.*2 units"),
        (lambda: [Windows(7)], "only 6 columns"),
        (lambda: [Windows(2, 3)], "stride must be at most 2"),
        (lambda: [ColumnGroups([["nope"]])], "'nope'"),
        (lambda: [ColumnGroups([[6]])], "holds 6"),
        (lambda: [ColumnGroups(["age"])], "lists of columns"),
        (lambda: [None, ColumnGroups([[0]])], "first entry"),
    ],
)
def test_bad_masks_are_named(masks, message):
    with pytest.raises((ValueError, TypeError), match=message):
        present(fb.Network((2,), masks=masks()))
