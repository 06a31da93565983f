"""A network in each lane: it is the network that would be trained alone, whatever its lane and its neighbours."""

import numpy as np
import pytest

import fastboot as fb
from fastboot._backend import Backend, Resamples, Spec, n_lanes
from fastboot._codes import Status, stop_flag
from fastboot._data import read_dataset
from fastboot.objectives import CostSensitiveError, CrossEntropy, FigureOfMerit, SquaredError
from fastboot.trainers import LBFGS, Backprop, ConjugateGradient
from tests import twin
from tests.simulated import table

# More than two fillings of the widest vector, and a part of a third.
N_ROWS, N_NETWORKS = 45, 37
TRAINERS = [
    LBFGS(40, tol=1e-3),
    ConjugateGradient(40, tol=1e-3),
    Backprop(0.2, max_iter=30),
    Backprop(0.2, max_iter=60, tol=3e-3),
    Backprop(0.02, max_iter=3, batch_size=1),
    Backprop(0.05, max_iter=9, batch_size=3, tol=0.2),
]


def dataset_of(n_classes):
    X, y = table(N_ROWS, 3, n_classes)
    X[::7, 0] = np.nan
    costs = {1: 3} if n_classes else None
    return read_dataset(X, y, costs=costs, sample_weight=np.linspace(0.5, 2, N_ROWS))


def resamples_of(dataset):
    """From a few rows to all of them, so that most lanes are padded."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.linspace(0.4, 3, N_NETWORKS)[:, None], (N_NETWORKS, N_ROWS))[
        rng.permutation(N_NETWORKS)
    ]
    factors = rng.uniform(0.5, 2, (N_NETWORKS, len(dataset.outcome.classes)))
    return Resamples(np.arange(N_NETWORKS), np.int32(counts), factors)


def train(dataset, spec):
    return Backend(dataset, 3, stop_flag()).train({0: spec})[0]


def assert_independent(dataset, spec):
    """Return the networks."""
    together = train(dataset, spec)
    for some in ([5], [36, 0, 20], np.arange(N_NETWORKS)[::-1]):
        masks = None if spec.masks is None else spec.masks[some]
        apart = train(dataset, spec._replace(resamples=spec.resamples[some], masks=masks))
        for name, array in apart.arrays.items():
            np.testing.assert_array_equal(array, together.arrays[name][some], err_msg=name)
    return together


@pytest.mark.parametrize("trainer", TRAINERS, ids=repr)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_bits_do_not_depend_on_the_lane_or_the_neighbours(variant, trainer, n_classes):
    dataset, network = dataset_of(n_classes), fb.Network((5, 2) if n_classes == 3 else (3,))
    objective = CrossEntropy() if n_classes else SquaredError()
    assert n_lanes(network, objective, trainer, dataset) == variant.N_LANES or variant.N_LANES == 1
    networks = assert_independent(dataset, Spec(network, objective, trainer, resamples_of(dataset)))
    assert np.isfinite(networks.weights).all()
    assert len(set(networks.n_iter)) > 1 or not trainer.tol, "lanes are to be refilled at different times"


@pytest.mark.parametrize("trainer", TRAINERS[::2], ids=repr)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("activation", ["relu", "logistic"])
def test_nor_do_they_with_another_activation(variant, trainer, n_classes, activation):
    dataset, objective = dataset_of(n_classes), CrossEntropy() if n_classes else SquaredError()
    assert_independent(
        dataset, Spec(fb.Network((5, 3), activation), objective, trainer, resamples_of(dataset))
    )


@pytest.mark.parametrize("trainer", TRAINERS[:3], ids=repr)
@pytest.mark.parametrize(("n_classes", "activation"), [(0, "relu"), (2, "tanh"), (3, "logistic")])
def test_the_loss_at_the_end_is_the_twin_s(variant, trainer, n_classes, activation):
    X, y = table(N_ROWS, 3, n_classes)
    dataset, network = read_dataset(X, y), fb.Network((4,), activation, decay=0.7)
    resamples, name = resamples_of(dataset), "cross_entropy" if n_classes else "squared_error"
    resamples.factors[:] = 1
    networks = train(
        dataset, Spec(network, CrossEntropy() if n_classes else SquaredError(), trainer, resamples)
    )
    for weights, counts, loss in zip(networks.weights, resamples.counts, networks.loss, strict=True):
        targets = y if n_classes else twin.standardise(y[:, None], counts)[:, 0]
        rows = twin.standardise(X, counts), targets, counts
        expected, _ = twin.loss_and_gradient(
            weights, networks.layout.sizes, activation, *rows, n_classes, name, 0.7
        )
        assert loss == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "trainer", [TRAINERS[2], TRAINERS[4], Backprop(0.05, max_iter=3, batch_size=40)], ids=repr
)
@pytest.mark.parametrize(
    "objective", [CrossEntropy(), SquaredError(), CostSensitiveError(), FigureOfMerit()], ids=repr
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_steps_are_those_of_a_network_alone(variant, trainer, objective, n_classes):
    dataset = dataset_of(n_classes)
    spec = Spec(fb.Network((3,)), objective, trainer, resamples_of(dataset))
    in_lanes, alone = train(dataset, spec), train(dataset, spec._replace(is_alone=True))
    np.testing.assert_allclose(in_lanes.weights, alone.weights, atol=1e-3)
    np.testing.assert_allclose(in_lanes.loss, alone.loss, atol=1e-4)


@pytest.mark.parametrize("kind", [LBFGS, ConjugateGradient])
def test_a_search_finds_the_one_optimum_of_a_linear_model(variant, kind):
    dataset = dataset_of(2)
    spec = Spec(fb.Network((), decay=1), CrossEntropy(), kind(500, tol=1e-9), resamples_of(dataset))
    in_lanes, alone = train(dataset, spec), train(dataset, spec._replace(is_alone=True))
    assert (in_lanes.status == Status.CONVERGED).all()
    np.testing.assert_allclose(in_lanes.loss, alone.loss, atol=1e-5)


@pytest.mark.parametrize("trainer", TRAINERS[:3], ids=repr)
def test_each_lane_keeps_its_own_mask_and_the_signs(variant, trainer):
    dataset, network = dataset_of(2), fb.Network((3,), monotone={1: -1})
    signs = network._signs(dataset)
    masks = np.float32(np.random.default_rng(1).random((N_NETWORKS, len(signs))) < 0.8)
    masks[:, -1] = 1
    networks = assert_independent(
        dataset, Spec(network, CrossEntropy(), trainer, resamples_of(dataset), masks=masks)
    )
    assert not networks.weights[masks == 0].any()
    assert (networks.weights * signs >= 0).all()
    assert (networks.weights * signs > 0).any(axis=1).mean() > 0.5


def test_restarts_stay_in_their_lane(variant):
    X, y = fb.experiments.symmetry_table()
    dataset = read_dataset(X[:N_ROWS], y[:N_ROWS])

    def fitted(max_restarts):
        trainer = ConjugateGradient(25, must_fit=True, max_restarts=max_restarts)
        spec = Spec(fb.Network((2,), decay=0), CrossEntropy(), trainer, resamples_of(dataset))
        networks = assert_independent(dataset, spec)
        is_wrong = (networks.outputs(dataset.features)[..., 0] > 0) != dataset.targets
        fits = ~(is_wrong & (spec.resamples.counts > 0)).any(axis=1)
        np.testing.assert_array_equal(networks.status, np.where(fits, Status.CONVERGED, Status.NOT_FITTED))
        return fits.sum()

    assert fitted(0) < fitted(6)


def test_a_network_that_diverges_harms_no_other(variant):
    dataset = dataset_of(0)
    spec = Spec(fb.Network((3,), "relu"), SquaredError(), TRAINERS[2], resamples_of(dataset))
    starts = train(dataset, spec).weights
    wild = np.where(np.arange(N_NETWORKS)[:, None] % 3, starts, np.float32(1e30))
    calm, mixed = train(dataset, spec._replace(start=starts)), train(dataset, spec._replace(start=wild))
    assert (mixed.status[::3] == Status.DIVERGED).all()
    np.testing.assert_array_equal(
        np.delete(mixed.weights, np.s_[::3], 0), np.delete(calm.weights, np.s_[::3], 0)
    )


def test_what_needs_one_network_is_refused(variant):
    backend = Backend(dataset_of(2), 0, stop_flag())
    problem = backend.problem(fb.Network(()), CrossEntropy(), interleaved=True)
    weights = np.zeros(problem.network.n_weights, np.float32)
    with pytest.raises(ValueError, match="not interleaved"):
        problem.loss(weights, weights.copy())
    with pytest.raises(ValueError, match="serves an interleaved problem"):
        variant.Problem(problem.network, problem.objective, 0)
