import pickle

import numpy as np
import pytest
from sklearn import metrics

import fastboot as fb
from fastboot.network import Layout
from fastboot.objectives._losses import usual_loss
from fastboot.structure import Evolution, Growing, Pruning, UnitChoice, Windows, sizes
from fastboot.structure._connections import live
from fastboot.structure._pruning import saliencies, thinned
from fastboot.trainers import Assignment
from tests.structure.cases import random_weights, symmetry, table
from tests.workspaces import loaded

# A search chooses on a few dozen validation rows, so on one table in five it chooses badly. What it promises is
# true of the typical table: the median of 21, which such luck spoils about once in a thousand sets of seeds.
SEEDS = range(21)


@pytest.mark.parametrize("hidden", [(), (5,), (4, 3)])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_curvatures_match_a_float64_twin(hidden, n_classes):
    (X, y), counts = table(n_classes), np.arange(150) % 4
    workspace, network = loaded(X, y, counts), fb.Network(hidden)
    layout, weights = workspace.layout(network), random_weights(workspace, network)
    layers, signals = (
        layout.layers(weights.astype(float)),
        [(X - workspace.transform.center[0, :-1]) / workspace.transform.scale[0, :-1]],
    )
    for matrix, biases in layers:
        signals.append(np.tanh(sums := signals[-1] @ matrix + biases))
    p = np.exp(sums) / (np.exp(sums).sum(axis=1, keepdims=True) + (n_classes == 2))
    bends = (p * (1 - p) if n_classes else 1) * counts[:, None] / counts.sum()
    found = workspace.curvatures(fb.Network(hidden, decay=0), weights)
    for (matrix, _), (of_matrix, of_biases), signal in zip(
        layers[::-1], layout.layers(found)[::-1], signals[-2::-1], strict=True
    ):
        np.testing.assert_allclose(of_matrix, (signal**2).T @ bends, rtol=1e-3)
        np.testing.assert_allclose(of_biases, bends.sum(axis=0), rtol=1e-3)
        bends = (1 - signal**2) ** 2 * (bends @ (matrix**2).T)


def test_saliency_is_the_exact_rise_of_a_quadratic_loss():
    workspace, network = loaded(*table(0)), fb.Network((), decay=5)
    objective = usual_loss(workspace.dataset.outcome)
    trained = fb.trainers.LBFGS(tol=0)._train(workspace, Assignment(network, objective))
    problem, gradient = workspace.backend.problem(network, objective), np.empty(5, np.float32)
    rises = [
        problem.loss(trained.weights * kept, gradient) - trained.loss for kept in 1 - np.eye(4, 5, dtype="f")
    ]
    np.testing.assert_allclose(
        saliencies(workspace, network, trained.weights)[:4], rises, rtol=1e-3, atol=1e-6
    )


def test_units_that_lead_nowhere_or_hear_nothing_are_removed():
    # Units: one whole, one with no input, and one with no output.
    mask = np.array([1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 1, 0, 1])
    assert live(Layout((2, 3, 1), "tanh"), mask).tolist() == [1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("search", "n_classes", "n_noise", "loss"),
    [
        (Pruning(), 2, 12, lambda model, X, y: metrics.log_loss(y, model.predict_proba(X))),
        (Evolution(), 0, 8, lambda model, X, y: metrics.mean_squared_error(y, model.predict(X))),
    ],
    ids=["pruning", "evolution"],
)
def test_a_padded_network_typically_loses_its_noise_and_does_better_on_new_rows(
    search, n_classes, n_noise, loss
):
    found = []
    for seed in SEEDS:
        X, y = table(n_classes, 2300, n_noise, seed)
        small, full = (
            fb.fit(X[:300], y[:300], fb.Learner(trainer=trainer), rng=seed) for trainer in (search, None)
        )
        kept, losses = sizes(small), [loss(model, X[300:], y[300:]) for model in (small, full)]
        share = kept.weights[0] / sizes(full).weights[0]
        found.append((share, kept.uses[0, :2].all(), kept.uses[0, 2:].mean(), losses[0] / losses[1]))
    share_of_weights, uses_both_signals, share_of_noise, relative_loss = np.median(found, axis=0)
    assert share_of_weights < 0.5
    assert uses_both_signals
    assert share_of_noise < 0.5
    assert relative_loss < 1


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_growing_solves_symmetry_from_one_unit(seed):
    X, y = symmetry()
    learner = fb.Learner(fb.Network((10,), decay=0.01), Growing("error", validation=0))
    model = fb.fit(X, y, learner, rng=seed)
    assert (model.predict(X) == y).all()
    assert 2 <= sizes(model).hidden[0, 0] < 10  # one unit makes a straight border, which cannot do it


@pytest.mark.parametrize("search", [UnitChoice(), Growing()])
def test_the_units_chosen_typically_follow_the_table(search):
    learner, units = fb.Learner(fb.Network((8,), decay=0.1), search), []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        X, noise = rng.normal(size=(600, 2)), rng.normal(0, 0.3, 600)
        ridge_and_ring = np.tanh(X[:, 0]) + noise, np.hypot(*X.T) + noise > 1.2
        units.append([sizes(fb.fit(X, y, learner, rng=seed)).hidden[0, 0] for y in ridge_and_ring])
    for_ridge, for_ring = np.median(units, axis=0)
    assert for_ridge <= 2
    assert for_ring >= 3  # It takes three lines to close a region.


def test_a_chosen_network_is_the_small_one_trained_on_all_rows():
    X, y = table(2, seed=SEEDS[0])
    chosen = fb.fit(X, y, fb.Learner(fb.Network((6,)), UnitChoice(units=[1])))
    small = fb.fit(X, y, fb.Learner(fb.Network((1,))))
    # Two starts reach the one minimum to within the trainer's tolerance.
    np.testing.assert_allclose(chosen.predict_proba(X), small.predict_proba(X), atol=5e-3)
    assert not chosen.layers[0][1][0, 1:].any()


@pytest.mark.parametrize("search", [UnitChoice, Growing, Pruning, Evolution])
@pytest.mark.parametrize(("objective", "n_classes"), [("auto", 3), ("f1", 2)])
def test_a_limit_on_size_always_holds_and_typically_leaves_a_useful_network(search, objective, n_classes):
    learner, accuracies = (
        fb.Learner(fb.Network((4, 3), decay=0.1), search("accuracy, size<=8"), objective),
        [],
    )
    for seed in SEEDS:
        X, y = table(n_classes, seed=seed)
        model = fb.fit(X, y, learner, rng=seed)
        assert sizes(model).weights[0] == sum(np.count_nonzero(weights) for weights, _ in model.layers) <= 8
        accuracies.append(np.mean(model.predict(X) == y))
    assert np.median(accuracies) > 1 / n_classes + 0.2


def test_a_search_is_assessed_as_a_whole_so_noise_stays_at_chance():
    learner, estimates = fb.Learner(fb.Network((3,)), Pruning("auc", step=0.3)), []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(200, 10)), rng.integers(2, size=200)
        estimates.append(
            fb.assess(X, y, learner, ["auc"], resampling=fb.resampling.KFold(5), rng=seed)["auc"].estimate
        )
    # One table's estimate has a deviation of 0.045, so this is four standard errors of the mean.
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.04)


def test_wrappers_nest_pickle_and_their_models_are_saved(tmp_path):
    X, y = table(2, seed=SEEDS[0])
    trainer = Pruning("auc", fb.trainers.EarlyStopping(patience=3), step=0.5)
    learner = fb.Learner(fb.Network((3,), masks=[Windows(2)]), trainer)
    assert pickle.loads(pickle.dumps(learner)) == learner
    model = fb.fit(X, y, learner)
    model.save(tmp_path / "model.npz")
    assert sizes(fb.load(tmp_path / "model.npz")).to_dict() == sizes(model).to_dict()
    np.testing.assert_array_equal(fb.load(tmp_path / "model.npz").predict_proba(X), model.predict_proba(X))


def test_sizes_of_a_linear_model_and_its_refusal_to_grow():
    X, y = table(2)
    found = sizes(fb.fit(X, y, fb.Learner(fb.Network((), masks=[[[1], [0], [1], [0]]]))))
    assert found.to_frame().to_dict("records") == [{"weights": 2, "inputs": 2}]
    assert str(found).splitlines()[1].split() == ["weights", "2", "2", "2"]
    with pytest.raises(ValueError, match="Growing needs a network with hidden units"):
        fb.fit(X, y, fb.Learner(fb.Network(()), Growing()))


def test_pruning_does_not_cut_the_last_path_while_others_can_go():
    layout, places = Layout((2, 1, 1), "tanh"), np.array([3, 1, 0])
    one_path = thinned(layout, np.ones(5), places, 1)
    assert one_path.tolist() == [1, 0, 1, 1, 1]
    assert thinned(layout, one_path, places[[0, 2]], 1).tolist() == [0, 0, 0, 0, 1]
