"""The kernels that grow and run boosted trees, against a float64 twin."""

from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fastboot._backend import BoostingSettings, Resamples, TreeTerms, boost
from fastboot._codes import stop_flag
from fastboot._data import Features, read_dataset
from tests.kernels import boosting_twin as twin
from tests.kernels.test_inputs_and_adamw import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

each_outcome = pytest.mark.parametrize("n_classes", [0, 2, 5])
NO_CHANCE = {"row_fraction": 1, "column_fraction": 1, "max_bins": 256, "bin_halvings": 0, "gain_noise": 0}


def boosted(X, y, n_rounds=12, counts=None, numbers=(0,), weights=None, stop=None, **settings):
    dataset = read_dataset(
        X, y, sample_weight=weights, task="regression" if np.asarray(y).dtype == float else "auto"
    )
    counts = np.ones((len(numbers), len(y))) if counts is None else np.atleast_2d(counts)
    factors = np.ones((len(numbers), len(dataset.outcome.classes)))
    drawn = Resamples(np.array(numbers), counts.astype(np.int32), factors)
    stop = stop_flag() if stop is None else stop
    return dataset, boost(BoostingSettings(n_rounds, **settings), dataset, drawn, 0, stop)


def predicted(trees, *columns):
    return trees.outputs(Features.of(np.column_stack(columns)))[0, :, 0]


def ridge_unit(trees, dataset, weights):
    start = np.tile(trees.intercepts[0], (dataset.n_rows, 1))
    hessians = twin.derivatives(start, dataset.targets, weights, len(dataset.outcome.classes))[1]
    return start, hessians.mean(axis=1).sum() / weights.sum()


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("n_columns", [3, 11])
def test_without_chance_they_are_the_greedy_trees(n_classes, n_columns, variant):
    rng = np.random.default_rng(n_columns)
    X, weights = rng.normal(size=(400, n_columns)).round(1), rng.uniform(0.5, 1.5, 400)
    y = X[:, 0] * X[:, -1] + X[:, 1] + rng.normal(size=400)
    settings = {"learning_rate": 0.3, "depths": (3, 1, 2), "min_leaf": 3.1, **NO_CHANCE}
    dataset, trees = boosted(X, y > 0 if n_classes else y, 4, weights=weights, **settings)
    outputs, unit = ridge_unit(trees, dataset, dataset.weights)
    for depth in (3, 1, 2, 3):
        gradients, hessians = twin.derivatives(outputs, dataset.targets, dataset.weights, n_classes)
        ridge = BoostingSettings.ridge * unit
        outputs[:, 0] += 0.3 * twin.best_tree(X, gradients[:, 0], hessians[:, 0], depth, ridge, 3.1 * unit)
    np.testing.assert_allclose(trees.outputs(dataset.features)[0], outputs, atol=1e-5)


@each_outcome
def test_each_leaf_is_a_newton_step_on_all_the_drawn_rows(n_classes, variant):
    X, y = mixed_table(900, n_classes)
    counts = np.random.default_rng(0).poisson(1, 900)
    # Rare levels are binned otherwise in training.
    dataset, trees = boosted(X.drop(columns="town"), y, counts=counts)
    outputs, unit = ridge_unit(trees, dataset, counts)
    bins, settings = twin.bins_of(trees, 0, dataset.features.values), BoostingSettings(12)
    for rate, leaves in zip(settings.rates, twin.leaves_of(trees, 0, bins), strict=True):
        gradients, hessians = twin.derivatives(outputs, dataset.targets, counts, n_classes)
        is_in = (leaves[:, None] == leaves).astype(float)
        steps = -rate * np.clip(is_in @ gradients / (is_in @ hessians + settings.ridge * unit), -10, 10)
        np.testing.assert_allclose(trees.leaves[0, leaves], steps, atol=1e-6)
        outputs += steps
    assert len(np.unique(leaves)) > 20


@each_outcome
def test_rows_together_and_alone_get_the_outputs_that_the_arrays_say(n_classes, variant):
    dataset, trees = boosted(*mixed_table(700, n_classes), numbers=(0, 1))
    values = dataset.features.values.copy()
    values[::7, 1], values[::5, 0], values[::9, 4], values[::11, 2] = -1, np.nan, 9, 1e140
    outputs = trees.outputs(Features.of(values))
    np.testing.assert_allclose(outputs, [twin.outputs_of(trees, b, values) for b in range(2)], atol=1e-12)
    scorer, alone = trees.row_scorer(), np.empty_like(outputs[:, :1])
    for row in range(60):
        scorer.outputs(values[row : row + 1], alone)
        np.testing.assert_array_equal(alone[:, 0], outputs[:, row])
    counts = np.arange(1400, dtype=np.int32).reshape(2, 700) % 3
    np.testing.assert_array_equal(
        trees.outputs(Features.of(values), counts), outputs * (counts > 0)[..., None]
    )


def random_trees(rng, sizes, n_outputs, width):
    """One fit on three columns with all the bins there can be, and rows that lie on their edges and between them."""
    _, like = boosted(rng.normal(size=(50, 3)), rng.integers(n_outputs, size=50), 1)
    n_leaves, places = sum(sizes), np.concatenate([np.arange(size) for size in sizes])
    trees = replace(
        like,
        edges=np.tile(np.arange(255.0), (1, 3, 1)),
        starts=np.cumsum([[0, *sizes]], axis=1, dtype=np.int32),
        parents=(places * rng.random((1, n_leaves))).astype(np.uint8),
        split_inputs=rng.integers(like.inputs.shape[1], size=(1, n_leaves), dtype=np.int32),
        split_bins=rng.integers(255, size=(1, n_leaves), dtype=np.uint8),
        leaves=rng.normal(size=(1, n_leaves, width)),
    )
    return trees, rng.integers(-4, 520, (1100, 3)) / 2


@pytest.mark.parametrize("width", [1, 3])
def test_trees_of_any_size_give_each_row_its_leaf(width, variant):
    sizes = [256, 1, 2, 7, 8, 9, 129, 255, 3, 64, 65, 16, 33, 200]
    trees, values = random_trees(np.random.default_rng(width), sizes, 3, width)
    expected = np.tile(trees.intercepts[0], (len(values), 1))
    for tree, leaves in enumerate(twin.leaves_of(trees, 0, twin.bins_of(trees, 0, values))):
        first = tree % 3 if width == 1 else 0
        expected[:, first : first + width] += trees.leaves[0, leaves]
    for n_rows in (1, 511, 512, 513, 1100):
        np.testing.assert_array_equal(trees.outputs(Features.of(values[:n_rows]))[0], expected[:n_rows])


@each_outcome
@pytest.mark.parametrize("n_rows", [1, 200, 600])
def test_a_swap_gives_the_outputs_of_the_altered_row(n_classes, n_rows):
    dataset, trees = boosted(*mixed_table(600, n_classes))
    table, columns = dataset.features.values, np.array([0, 0, 1, 2, 2, 2, 4, 5], np.int32)
    values = table[:n_rows]
    others = np.column_stack([np.roll(table[:, column], k + 1)[:n_rows] for k, column in enumerate(columns)])
    outputs = next(TreeTerms.of_each(trees, table)).swaps(values, columns, others)
    np.testing.assert_allclose(outputs[:, 0], twin.outputs_of(trees, 0, values), atol=1e-12)
    for k, column in enumerate(columns):
        altered = values.copy()
        altered[:, column] = others[:, k]
        np.testing.assert_allclose(outputs[:, k + 1], twin.outputs_of(trees, 0, altered), atol=1e-12)


@each_outcome
def test_a_fit_depends_on_its_own_resample_alone_and_holds_every_shorter_one(n_classes):
    X, y = mixed_table(500, n_classes)
    counts = np.random.default_rng(0).poisson([[3], [0.3], [1]], (3, 500))
    together = boosted(X, y, 20, counts, numbers=(4, 5, 6))[1]
    alone = boosted(X, y, 7, counts[1], numbers=(5,))[1]
    for name, array in together.first(7)[1:2].arrays.items():
        np.testing.assert_array_equal(array, alone.arrays[name])


@each_outcome
def test_rows_that_were_not_drawn_have_no_effect(n_classes):
    X, y = mixed_table(600, n_classes)
    is_drawn, other = np.arange(600) % 4 > 0, X.copy()
    other.loc[~is_drawn, ["skewed", "gappy"]] *= 3
    first = boosted(X, y, counts=is_drawn)[1]
    second = boosted(other, np.where(is_drawn, y, y[::-1]), counts=is_drawn)[1]
    for name, array in first.arrays.items():
        np.testing.assert_array_equal(array, second.arrays[name])


def test_ties_waste_no_bins():
    x = np.r_[np.zeros(5000), np.random.default_rng(0).lognormal(size=5000)]
    edges = boosted(x[:, None], np.sin(x), 1)[1].edges[0, 0]
    sizes = np.bincount(edges.searchsorted(x))
    assert sizes[0] == 5000
    assert len(sizes) > 250
    assert sizes[1:].max() < 45


@pytest.mark.parametrize("effect", [-3, 0, 3])
def test_missing_cells_have_an_effect_of_their_own(effect):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(2000) < 0.2, np.nan, rng.uniform(-1, 1, 2000))
    trees = boosted(x[:, None], np.nan_to_num(x, nan=effect), 200)[1]
    np.testing.assert_allclose(predicted(trees, [np.nan, -0.9, 0.9]), [effect, -0.9, 0.9], atol=0.03)


def test_a_missing_cell_that_training_never_had_is_the_mean():
    x = np.random.default_rng(0).normal(50, 1, 500)
    outputs = predicted(boosted(x[:, None], 1e9 + x, 60)[1], [np.nan, x.mean(), 0])
    assert outputs[0] == outputs[1] == pytest.approx(1e9 + 50, abs=0.2)
    assert outputs[2] < 1e9 + 49


def test_more_levels_than_bins_are_learnt_and_an_unknown_one_is_average():
    rng = np.random.default_rng(0)
    effects, levels = rng.normal(size=400), np.arange(24_000) % 400
    dataset, trees = boosted(pd.DataFrame({"town": [f"town {i}" for i in levels]}), effects[levels], 150)
    outputs = trees.outputs(dataset.features)[0, :, 0]
    assert np.mean((outputs - effects[levels]) ** 2) < 0.005
    assert predicted(trees, [-1])[0] == pytest.approx(effects.mean(), abs=0.05)


def test_rare_levels_do_not_give_their_targets_away():
    """Ranked by their own means, these 200 levels of five rows would seem to explain a fifth of the noise."""
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"town": [f"town {i % 200}" for i in rng.permutation(1000)]}), rng.normal(size=1000)
    dataset, trees = boosted(X, y, 40, depths=(2,))
    assert trees.outputs(dataset.features).var() < 0.03


@pytest.mark.parametrize("n_classes", [0, 2])
def test_monotone_effects_hold_exactly(n_classes, variant):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((800, 3)) < 0.1, np.nan, rng.normal(size=(800, 3)))
    y = np.nan_to_num(X[:, 0] + np.sin(4 * X[:, 0]) - X[:, 1] * (1 + X[:, 2])) + rng.normal(size=800)
    trees = boosted(X, y > 0 if n_classes else y, 60, monotone=(1, -1, 0))[1]
    for column, sign in enumerate((1, -1)):
        rows = X[:50].repeat(100, axis=0)
        rows[:, column] = np.tile(np.linspace(-3, 3, 100), 50)
        steps = sign * np.diff(predicted(trees, rows).reshape(50, 100))
        assert steps.min() >= 0
        assert steps.sum(axis=1).mean() > 1


@pytest.mark.parametrize(
    ("X", "y", "counts"),
    [
        (np.c_[np.arange(40), np.r_[1, np.zeros(39)]], np.full(40, 0.1), None),
        (np.arange(40)[:, None] * 1e138, np.arange(40) * 1e138, None),
        (np.arange(40)[:, None] * 1e-300, np.arange(40) * 1e-300, None),
        (np.r_[np.full(30, np.nan), np.arange(10)][:, None], np.arange(40) % 2, np.arange(40) < 30),
        (np.arange(40)[:, None], np.arange(40) % 3, np.arange(40) % 3 > 0),
        (np.arange(40)[:, None], np.arange(40) % 2, np.arange(40) % 2),
        (np.arange(40)[:, None], np.arange(40) > 20, None),
        (np.arange(40)[:, None], np.arange(40) / 7, np.arange(40) == 3),
    ],
    ids=["constant", "huge", "tiny", "all missing", "a class absent", "one class", "separable", "one row"],
)
def test_degenerate_resamples_give_finite_trees(X, y, counts, variant):
    dataset, trees = boosted(X, y, 600, counts)
    assert np.isfinite(trees.outputs(dataset.features)).all()


def test_the_stop_flag_ends_training_and_scoring():
    dataset, trees = boosted(*mixed_table(100, 2))
    with pytest.raises(CancelledError):
        boosted(*mixed_table(100, 2), stop=stop_flag() + 1)
    with pytest.raises(CancelledError):
        trees.outputs(dataset.features, stop=stop_flag() + 1)


@pytest.mark.parametrize(
    ("name", "at", "value"),
    [
        ("parents", (0, 1), 1),
        ("split_inputs", (0, 1), -1),
        ("split_inputs", (0, 1), 99),
        ("starts", (0, 1), 0),
        ("starts", (0, 1), 300),
        ("inputs", (0, 0, 0), 6),
        ("inputs", (0, 0, 1), 256),
        ("inputs", (0, 1, 2), 10**6),
        ("inputs", (0, 1, 3), -1),
    ],
)
def test_what_is_not_a_tree_is_refused(name, at, value):
    dataset, trees = boosted(*mixed_table(100, 2))
    damaged = trees.arrays[name].copy()
    damaged[at] = value
    with pytest.raises(ValueError, match="out of range"):
        replace(trees, **{name: damaged}).outputs(dataset.features)
