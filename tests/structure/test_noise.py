import numpy as np
import pytest
from scipy import special, stats

import fastboot as fb
from fastboot._backend.kernels import network_kernel, trainer_kernel
from fastboot._kernels import active
from fastboot.objectives import CrossEntropy, SquaredError
from fastboot.trainers import Assignment, NoiseReaction
from tests.structure.cases import random_weights, symmetry, table
from tests.workspaces import loaded


def test_noise_is_the_normal_quantile_of_the_stream():
    words, noise = np.empty(64 * 2000, np.uint32), np.empty(128 * 2000, np.float32)
    active.stream_words(7, active.Purpose.NOISE, 3, 0, words)
    active.stream_normals(7, 3, noise)
    halves = np.stack([words.reshape(-1, 64) >> 16, words.reshape(-1, 64) & 0xFFFF], axis=1).ravel()
    np.testing.assert_allclose(noise, special.ndtri((halves + 0.5) / 65536), atol=1e-3)
    assert stats.kstest(noise, "norm").pvalue > 0.001


def estimate_and_truth(trainer, problem, weights):
    estimate, exact = np.empty_like(weights), np.empty_like(weights)
    loss = trainer_kernel(trainer, problem).estimated_loss(weights, 0, 0, estimate)
    assert loss == pytest.approx(problem.loss(weights, exact), rel=1e-5)
    return estimate, exact


def relative_error(estimate, exact):
    return np.linalg.norm(estimate - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("hidden", [(), (5,), (4, 3)])
@pytest.mark.parametrize(
    ("n_classes", "objective"),
    [(2, CrossEntropy()), (3, CrossEntropy()), (0, SquaredError()), (2, SquaredError()), (3, SquaredError())],
)
def test_node_noise_estimates_the_true_gradient(hidden, n_classes, objective):
    workspace = loaded(*table(n_classes), counts=np.arange(150) % 4)
    network = fb.Network(hidden, masks=[np.eye(4, hidden[0]) == 0] if hidden else [])
    problem, weights = workspace.backend.problem(network, objective), random_weights(workspace, network)
    problem.set_mask(workspace.mask(network))
    errors = [
        relative_error(*estimate_and_truth(NoiseReaction(sigma=0.02, n_pairs=n_pairs), problem, weights))
        for n_pairs in (4, 4000)
    ]
    # From an error of up to 1, a thousand times the pairs leave a thirtieth, and the bias of smoothing.
    assert errors[1] < min(0.05, errors[0] / 4)


def whole_problem(workspace, network, function, decay=1.0):
    return active.Problem(
        network_kernel(workspace.layout(network)), active.Callback(workspace.backend.sample, function), decay
    )


def test_weight_noise_estimates_the_true_gradient():
    X, y = table(2, n_rows=30)
    workspace, network = loaded(X, y), fb.Network((2,))
    gaps = lambda outputs: outputs - y[:, None]  # noqa: E731
    problem = whole_problem(workspace, network, lambda o: (np.mean(gaps(o) ** 2), gaps(o) * 2 / len(y)))
    trainer = NoiseReaction(sigma=0.01, n_pairs=3000)
    # The expected error is the root of 13 weights over 3000 pairs: 0.066.
    assert relative_error(*estimate_and_truth(trainer, problem, random_weights(workspace, network))) < 0.13


def test_weight_noise_descends_a_step_function():
    X, y = table(2, n_rows=60)
    workspace = loaded(X, y)
    error = lambda outputs: np.mean((outputs[:, 0] > 0) != y)  # noqa: E731
    problem = whole_problem(workspace, fb.Network(()), lambda outputs: (error(outputs), 0 * outputs), 0)
    weights, outputs = np.array([-0.3, -0.3, 0.3, 0.3, 0], np.float32), np.empty((1, 60, 1), np.float32)
    trainer, drawn = trainer_kernel(NoiseReaction(max_iter=100), problem), workspace.resample.arrays.values()
    spec = active.Spec(trainer, *drawn, np.ones_like(weights[None]), None, weights[None], None)
    active.train([spec], 0, None, 0)
    weights, loss = spec.results[0][0], spec.results[-1][0]
    problem.outputs(weights[None], outputs)
    # It starts with most rows wrong. A local search on steps may end a row or two short of a smooth fit.
    assert error(outputs[0]) <= np.mean(fb.fit(X, y, fb.Learner(fb.Network(()))).predict(X) != y) + 2 / 60
    assert loss == pytest.approx(problem.loss(weights, np.empty_like(weights)))


@pytest.mark.parametrize("temperature", [0, 1e-4])
def test_defaults_fit_the_symmetry_task(temperature):
    X, y = symmetry()
    learner = fb.Learner(fb.Network((6,), decay=0), NoiseReaction(must_fit=True, temperature=temperature))
    fits = fb.fit_networks(X, y, learner, resampling=fb.resampling.Bootstrap(20))
    assert fits.converged.all()
    assert not fits.errors(X, y, rows="drawn").any()
    assert (fb.fit(X, y, learner).predict(X) == y).all()


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_defaults_near_the_minimum_of_a_convex_loss(n_classes):
    X, y = table(n_classes)
    # Sixty near copies of a column: a plain step of the default size diverges on the regression.
    X = np.column_stack([X, X[:, :1] + np.random.default_rng(1).normal(0, 0.3, (150, 60))])
    noise, exact = (
        fb.fit_networks(X, y, fb.Learner(fb.Network(()), trainer), resampling=fb.resampling.Bootstrap(2)).loss
        for trainer in (NoiseReaction(), fb.trainers.LBFGS())
    )
    # Those copies also make the loss a narrow valley, whose end a first-order method only nears.
    np.testing.assert_allclose(noise, exact, rtol=0.05)


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_langevin_weights_follow_boltzmanns_distribution(momentum):
    """For one standardised input the loss is |w - best|^2 / 2, so each weight's variance is the temperature."""
    X, y = table(0, n_rows=40)
    trainer = NoiseReaction(0.05, momentum, 300, temperature=0.02, cooling=1)
    learner = fb.Learner(fb.Network((), decay=0), trainer)
    ends = []
    for number in range(400):
        workspace = loaded(X[:, :1], y, number=number)
        ends.append(trainer._train(workspace, Assignment(learner.network, SquaredError())).weights)
    # 800 values give a variance to within 5%; this is four times that.
    assert np.var(ends, axis=0).mean() == pytest.approx(0.02, rel=0.2)


def test_threads_and_batches_change_no_bit():
    X, y = table(2)
    learner = fb.Learner(fb.Network((3,), masks=[np.eye(4, 3)]), NoiseReaction(max_iter=30, temperature=1e-3))
    few, many = (
        fb.fit_networks(X, y, learner, resampling=fb.resampling.Bootstrap(n), n_threads=threads).layers[0][0]
        for n, threads in ((5, 1), (17, 3))
    )
    assert np.array_equal(few, many[:5])
    assert ((many != 0) == np.eye(4, 3)).all()


@pytest.mark.parametrize(
    "setting", [{"sigma": 0}, {"n_pairs": 0}, {"temperature": -1}, {"cooling": 1.5}, {"momentum": 1}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        NoiseReaction(**setting)
