import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests import twin
from tests.kernels.problems import Case

TASKS = [(2, "cross_entropy"), (2, "squared_error"), (5, "cross_entropy"), (3, "squared_error"), (0, None)]


def assert_matches_twin(case):
    loss, gradient = case.kernel(case.start)
    exact_loss, exact_gradient = case.twin(case.start)
    # float32 has 7 digits, and a few layers of sums lose one or two.
    assert loss == pytest.approx(exact_loss, rel=1e-5, abs=1e-7)
    np.testing.assert_allclose(gradient, exact_gradient, atol=1e-5 * max(np.abs(exact_gradient).max(), 0.1))


@pytest.mark.parametrize(("n_classes", "objective"), TASKS)
@pytest.mark.parametrize("activation", twin.ACTIVATIONS)
@pytest.mark.parametrize("hidden", [(), (1,), (7,), (6, 3), (5, 4, 2)])
def test_gradient_against_the_twin_and_finite_differences(variant, hidden, activation, n_classes, objective):
    case = Case(101, 5, hidden, n_classes, activation, objective)
    assert_matches_twin(case)
    steps = 1e-6 * np.eye(len(case.start))
    differences = [
        (case.twin(case.start + step)[0] - case.twin(case.start - step)[0]) / 2e-6 for step in steps
    ]
    np.testing.assert_allclose(case.kernel(case.start)[1], differences, atol=1e-5)


AROUND_STRIPS = [1, 2, 11, 12, 13, 23, 24, 25, 47, 49]
# For each length of tile: about one tile, and about the 64 after which the sums move to float64.
AROUND_TILES_OF_96 = [95, 96, 97, 191, 193, 6144, 6145, 13001]
AROUND_TILES_OF_336 = [335, 336, 337, 21504, 21505, 44001]


@pytest.mark.parametrize("n_rows", AROUND_STRIPS + AROUND_TILES_OF_96 + AROUND_TILES_OF_336)
def test_rows_that_are_no_multiple_of_a_tile(variant, n_rows):
    assert_matches_twin(Case(n_rows, 3, (5,), 2))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(1, 700), st.integers(1, 140), st.lists(st.integers(1, 21), max_size=3), st.sampled_from(TASKS)
)
def test_any_shape(variant, n_rows, n_inputs, hidden, task):
    assert_matches_twin(Case(n_rows, n_inputs, hidden, task[0], objective=task[1]))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_saturated_outputs_give_a_finite_and_exact_loss(variant, n_classes):
    case = Case(50, 3, (), n_classes)
    case.start *= 500
    assert_matches_twin(case)


def test_a_second_smaller_resample_keeps_nothing_of_the_first(variant):
    case = Case(200, 4, (3,), 3)
    case.kernel(case.start)
    case.counts[::2] = 0
    case.sample.load(case.counts, case.factors, case.center, case.scale)
    case.weights = case.counts * case.row_weights
    case.inputs = twin.standardise(case.X, case.weights)
    assert_matches_twin(case)


def test_a_mask_holds_weights_and_their_gradients_at_zero(variant):
    case = Case(60, 4, (3,), 2)
    mask = (np.arange(len(case.start)) % 3 > 0).astype(np.float32)
    case.problem.set_mask(mask)
    loss, gradient = case.kernel(case.start)
    exact_loss, exact_gradient = case.twin(case.start * mask)
    assert loss == pytest.approx(exact_loss, rel=1e-5)
    np.testing.assert_allclose(gradient, exact_gradient * mask, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_an_objective_that_sees_all_rows_gives_the_same_gradient(variant, n_classes):
    case = Case(250, 4, (5,), n_classes)
    shares = case.weights / case.weights.sum()

    def cross_entropy(outputs):
        losses, deltas = twin.row_losses(outputs.astype(float), case.y, n_classes, "cross_entropy")
        return losses @ shares, deltas * shares[:, None]

    problem = variant.Problem(case.network, variant.Callback(case.sample, cross_entropy), case.decay)
    loss, gradient = case.kernel(case.start, problem)
    assert loss == pytest.approx(case.twin(case.start)[0], rel=1e-5)
    np.testing.assert_allclose(gradient, case.twin(case.start)[1], atol=1e-6)


def test_outputs_of_a_population_and_of_a_scorer(variant):
    case = Case(150, 4, (5, 2), 3)
    population = np.stack([case.start, -case.start])
    expected = [twin.forward(twin.unpack(case.sizes, flat), "tanh", case.inputs)[-1] for flat in population]
    packed, scored = np.empty((2, 2, 150, 3), np.float32)
    case.problem.outputs(population, packed)
    scaling = np.tile(case.center, (2, 1)), np.tile(case.scale, (2, 1))
    variant.Scorer(case.network, population, *scaling, case.X, case.stop).outputs(case.counts[None], scored)
    np.testing.assert_allclose(packed, expected, atol=1e-5)
    np.testing.assert_array_equal(scored, packed)
