"""What a user may expect of `inputs="robust"` and `"curves"`, and of `AdamW`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fastboot as fb
from fastboot import objectives, structure, trainers
from fastboot.exceptions import DataWarning
from fastboot.resampling import Bootstrap, KFold
from fastboot.trainers import AdamW
from tests.kernels.test_inputs_and_adamw import mixed_table

each_kind = pytest.mark.parametrize("inputs", ["robust", "curves"])


def learner(hidden, inputs, trainer=None, **settings):
    return fb.Learner(fb.Network(hidden, "relu", 0.3, inputs=inputs), trainer, **settings)


def line(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    return X, 2 * X[:, 0] - X[:, 1] + 0.1 * rng.normal(size=n_rows)


def test_robust_inputs_leave_a_clean_line_as_least_squares_has_it():
    (X, y), (new, _) = line(300), line(1000, 1)
    model = fb.fit(X, y, fb.Learner(fb.Network((), decay=0, inputs="robust")))
    expected = np.c_[new, np.ones(1000)] @ np.linalg.lstsq(np.c_[X, np.ones(300)], y)[0]
    assert np.quantile(np.abs(model.predict(new) - expected), 0.99) < 1e-3


@each_kind
@pytest.mark.parametrize("column", ["normal", "mostly zero", "binary"])
def test_three_wild_cells_do_not_flatten_a_column(inputs, column):
    rng = np.random.default_rng(0)
    x = {
        "normal": rng.normal(size=1200),
        "mostly zero": rng.random(1200) * (rng.random(1200) < 0.06),
        "binary": rng.integers(2, size=1200) * 1.0,
    }[column]
    y, X = x / x.std() + 0.1 * rng.normal(size=1200), x[:, None].copy()
    X[:3, 0] = [1e9, -3e7, 99999]
    model = fb.fit(X[:600], y[:600], learner((), inputs))
    assert np.mean((model.predict(X[600:]) - y[600:]) ** 2) < 0.25 * y.var()


@each_kind
def test_no_value_far_outside_training_gives_a_wild_prediction(inputs):
    X, y = line(400)
    far = np.array([[1e3, 0], [1e100, 0], [1e100, -1e100], [-1e100, 1e100]])
    values = fb.fit(X, y, learner((16,), inputs, AdamW())).predict(far)
    assert values[0] == values[1]
    assert np.abs(values - y.mean()).max() < np.ptp(y)
    chances = fb.fit(X, y + 3 * line(400, 1)[0][:, 0] > 0, learner((), inputs)).predict_proba(far[:2])
    assert 0.9 < chances[0, 1] == chances[1, 1] < 0.9999


@pytest.mark.parametrize("kind", ["long tail", "far cluster"])
def test_a_real_tail_is_not_wild(kind):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=400) if kind == "long tail" else rng.normal(size=400) + 40 * (np.arange(400) < 28)
    model = fb.fit(x[:, None], 3 * x, fb.Learner(fb.Network((), decay=0, inputs="robust")))
    new = np.linspace(x.min(), 1.3 * x.max(), 9) if kind == "long tail" else x
    np.testing.assert_allclose(model.predict(new[:, None]), 3 * new, atol=0.01)


def test_curves_find_steps_and_a_spike_that_a_line_cannot():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(size=4000), rng.integers(24, size=4000)]
    y_true = (X[:, 0] > 1) + 2 * (X[:, 1] == 8)
    y = y_true + 0.2 * rng.normal(size=4000)
    # The best line leaves four fifths of the variance.
    for trainer in (None, AdamW(0.02)):
        assert (
            np.mean((fb.fit(X, y, learner((), "curves", trainer)).predict(X) - y_true) ** 2)
            < 0.1 * y_true.var()
        )


def test_knots_are_drawn_values_and_a_common_value_does_not_use_them_up():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=3000) * (rng.random(3000) < 0.1)
    knots = fb.fit(x[:, None], x + rng.normal(size=3000), learner((), "curves"))._networks.transform.knots[
        0, 2:-2
    ]
    assert len(set(knots)) == 49
    assert set(knots) <= set(x)
    assert np.bincount(np.searchsorted(knots, x[x > 0])).max() <= 9


@each_kind
@pytest.mark.parametrize("trainer", [None, AdamW(max_iter=30)])
def test_nothing_is_learnt_from_held_out_rows(inputs, trainer):
    X, y = mixed_table(300, 0)
    changed = X.assign(
        skewed=np.r_[X.skewed[:200], 1e6 * X.skewed[200:]], town=[*X.town[:200], *X.town[:199:-1]]
    )
    first, second = (
        fb.fit_networks(table, y, learner((3,), inputs, trainer), resampling=[range(200)])
        for table in (X, changed)
    )
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


@each_kind
def test_rare_levels_are_pooled_and_a_new_one_joins_them(inputs):
    levels = [*"abcd" * 50, *(f"rare {i}" for i in range(40))]
    y = np.r_[np.tile([0.0, 1, 2, 3], 50), np.random.default_rng(0).normal(9, 1, 40)]
    model = fb.fit(pd.DataFrame({"c": levels}), y, learner((), inputs))
    with pytest.warns(DataWarning, match="never saw"):
        found = model.predict(pd.DataFrame({"c": ["rare 0", "rare 1", "d", "new", None]}))
    assert found[0] == found[1]
    np.testing.assert_allclose(found[1:], [y[200:].mean(), 3, y[200:].mean(), y.mean()], atol=0.06)


@each_kind
def test_names_masks_and_weights_agree(inputs):
    X, y = mixed_table(300, 2)
    mask = np.outer(X.columns != "town", np.ones(3))
    mask[list(X).index("skewed"), 0] = 0
    network = fb.Network((3,), inputs=inputs, masks=[mask])
    for trainer in (None, AdamW(max_iter=50)):
        model = fb.fit(X, y, fb.Learner(network, trainer))
        names, weights = np.array(model.input_names), model.layers[0][0][0]
        assert len(names) == len(weights) == model.center.shape[1] == len(set(names))
        assert not weights[np.char.startswith(names, "town")].any()
        assert weights[np.char.find(names, "skewed") >= 0].any(axis=0).tolist() == [False, True, True]


@each_kind
@pytest.mark.parametrize(
    "trainer",
    [
        trainers.ConjugateGradient(),
        trainers.Backprop(0.05, batch_size=32, max_iter=10),
        trainers.NoiseReaction(max_iter=60),
        trainers.EarlyStopping(),
        trainers.EarlyStopping(trainer=AdamW(0.01), check_every=10),
        trainers.Genetic(8, 3, warm_start=trainers.LBFGS()),
        structure.UnitChoice(),
    ],
    ids=lambda trainer: type(trainer).__name__,
)
def test_other_trainers_take_them(inputs, trainer):
    X, y = mixed_table(1500, 2)
    X = X.drop(columns="town")
    model = fb.fit(X[:700], y[:700], fb.Learner(fb.Network((2,), decay=5, inputs=inputs), trainer))
    assert roc_auc_score(y[700:], model.predict_proba(X[700:])[:, 1]) > 0.75


@pytest.mark.parametrize(
    ("objective", "n_classes"),
    [
        (objectives.SquaredError(), 3),
        (objectives.FigureOfMerit(), 2),
        (objectives.CostSensitiveError(), 2),
        ("mae", 0),
    ],
)
def test_adamw_trains_for_every_objective_that_sums_over_rows(objective, n_classes):
    X, y = mixed_table(3000, n_classes)
    scores = [
        fb.assess(
            X,
            y,
            learner((8,), "curves", trainer, objective=objective),
            measures=["error" if n_classes else "mae"],
            resampling=fb.resampling.HoldOut(0.5),
        )
        for trainer in (AdamW(0.01, 100), AdamW(max_iter=0))
    ]
    trained, untrained = (score["error" if n_classes else "mae"].estimate for score in scores)
    assert trained < 0.85 * untrained


def test_adamw_at_another_mix_is_corrected_for_it():
    X, signal = mixed_table(4000, 0)
    model = fb.fit(X, signal > 2, learner((8,), "curves", AdamW(max_iter=200), proportions={True: 0.5}))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(np.mean(signal > 2), rel=0.15)


@pytest.mark.parametrize("scheme", [Bootstrap(7), KFold(7)])
def test_adamw_gives_the_same_bits_on_any_threads(scheme):
    X, y = mixed_table(200, 3)
    one, three = (
        fb.fit_networks(X, y, learner((20, 5), "curves", AdamW(max_iter=40)), resampling=scheme, n_threads=n)
        for n in (1, 3)
    )
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    assert one.n_iter.tolist() == [40] * 7


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: learner((), "splines"), "inputs must be one of"),
        (lambda: learner((), "curves", AdamW(dropout=1)), "dropout must be"),
        (lambda: learner((), "curves", AdamW(batch_size=0)), "batch_size must be"),
        (lambda: learner((), "curves", AdamW(), objective="auc"), "needs all rows at once"),
        (lambda: learner((2,), "curves", structure.Pruning()), "inputs='standard'"),
        (lambda: learner((2, 2), "robust", AdamW(1e30)), "diverged"),
    ],
)
@pytest.mark.filterwarnings("ignore::fastboot.exceptions.ConvergenceWarning")
def test_bad_settings_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        fb.fit(*mixed_table(60, 2), make())
