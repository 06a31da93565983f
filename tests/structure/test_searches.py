import pickle

import numpy as np
import pytest

import fastboot as fb
from fastboot.network import Layout
from fastboot.objectives._losses import usual_loss
from fastboot.structure import Evolution, Growing, Pruning, UnitChoice, Windows, sizes
from fastboot.structure._connections import live
from fastboot.structure._pruning import saliencies, thinned
from fastboot.trainers import Assignment
from tests.structure.cases import random_weights, symmetry, table
from tests.workspaces import loaded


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
    objective = usual_loss(workspace.dataset.task)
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


def test_pruning_halves_a_padded_network_at_no_held_out_loss():
    X, y = table(2, n_rows=300, n_noise=12)
    pruned = fb.Learner(trainer=Pruning())
    scheme = fb.resampling.KFold(5, stratify=True)
    kept = sizes(fb.fit_networks(X, y, pruned, resampling=scheme))
    assert kept.weights.max() <= (14 * 8 + 8) / 2
    assert kept.uses[:, :2].all()
    assert kept.uses[:, 2:].mean() < 0.5
    versus = fb.compare(X, y, {"pruned": pruned, "full": fb.Learner()}, ["cross_entropy"], resampling=scheme)
    assert versus.difference("pruned", "full", "cross_entropy").estimate < 0


@pytest.mark.parametrize("seed", range(5))
def test_growing_solves_symmetry_from_one_unit(seed):
    X, y = symmetry()
    learner = fb.Learner(fb.Network((10,), decay=0.01), Growing("error", validation=0))
    model = fb.fit(X, y, learner, rng=seed)
    assert (model.predict(X) == y).all()
    assert 2 <= sizes(model).hidden[0, 0] < 10  # one unit makes a straight border, which cannot do it


@pytest.mark.parametrize("search", [UnitChoice(), Growing()])
def test_the_units_chosen_follow_the_table(search):
    X = np.random.default_rng(0).normal(size=(600, 2))
    learner = fb.Learner(fb.Network((8,), decay=0.1), search)
    noise = np.random.default_rng(1).normal(0, 0.3, 600)
    assert sizes(fb.fit(X, np.tanh(X[:, 0]) + noise, learner)).hidden[0, 0] <= 2
    assert sizes(fb.fit(X, np.hypot(*X.T) + noise > 1.2, learner)).hidden[0, 0] >= 3


def test_a_chosen_network_is_the_small_one_trained_on_all_rows():
    X, y = table(2)
    chosen = fb.fit(X, y, fb.Learner(fb.Network((6,)), UnitChoice(units=[1])))
    small = fb.fit(X, y, fb.Learner(fb.Network((1,))))
    np.testing.assert_allclose(chosen.predict_proba(X), small.predict_proba(X), atol=5e-3)
    assert not chosen.layers[0][1][0, 1:].any()


def test_evolution_finds_the_columns_that_matter():
    X, y = table(0, n_rows=1300, n_noise=8)
    evolved, full = (fb.fit(X[:300], y[:300], fb.Learner(trainer=trainer)) for trainer in (Evolution(), None))
    assert sizes(evolved).weights[0] < sizes(full).weights[0] / 2
    assert sizes(evolved).uses[0, :2].all()
    errors = [np.mean((model.predict(X[300:]) - y[300:]) ** 2) for model in (evolved, full)]
    assert errors[0] < errors[1]


@pytest.mark.parametrize("search", [UnitChoice, Growing, Pruning, Evolution])
@pytest.mark.parametrize(("objective", "n_classes"), [("auto", 3), ("f1", 2)])
def test_a_limit_on_size_steers_each_search(search, objective, n_classes):
    X, y = table(n_classes)
    learner = fb.Learner(fb.Network((4, 3), decay=0.1), search("accuracy, size<=8"), objective)
    model = fb.fit(X, y, learner)
    assert sizes(model).weights[0] == sum(np.count_nonzero(weights) for weights, _ in model.layers) <= 8
    assert np.mean(model.predict(X) == y) > 1 / n_classes + 0.2


def test_a_search_is_assessed_as_a_whole_so_noise_stays_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 10)), rng.integers(2, size=200)
    learner = fb.Learner(fb.Network((3,)), Pruning("auc", step=0.3))
    result = fb.assess(X, y, learner, ["auc"], resampling=fb.resampling.KFold(5))
    assert result["auc"].estimate == pytest.approx(0.5, abs=0.12)  # three standard errors


def test_wrappers_nest_pickle_and_their_models_are_saved(tmp_path):
    X, y = table(2)
    trainer = Pruning("auc", fb.trainers.EarlyStopping(patience=3), step=0.5)
    learner = fb.Learner(fb.Network((3,), masks=[Windows(2)]), trainer)
    assert pickle.loads(pickle.dumps(learner)) == learner
    model = fb.fit(X, y, learner)
    model.save(tmp_path / "model.npz")
    assert sizes(fb.load(tmp_path / "model.npz")).to_dict() == sizes(model).to_dict()
    assert np.mean(model.predict(X) == y) > 0.75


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
