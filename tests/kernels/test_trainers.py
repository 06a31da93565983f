import numpy as np
import pytest

from tests import twin
from tests.kernels.problems import Case


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("batch_size", [0, 10_000])
def test_backprop_takes_the_steps_of_the_twin(variant, n_classes, batch_size):
    case = Case(130, 4, (5,), n_classes)
    weights, velocity = case.start.astype(float), 0
    for _ in range(30):
        velocity = 0.9 * velocity - 0.1 * case.twin(weights)[1]
        weights = weights + velocity
    ours, status, n_iter, loss = case.train(
        variant.Backprop(case.problem, 30, 0, False, 0, 0.1, 0.9, batch_size)
    )
    np.testing.assert_allclose(ours, weights, atol=1e-4)
    assert (status, n_iter) == (variant.Status.MAX_ITER, 30)
    assert loss == pytest.approx(case.twin(weights)[0], rel=1e-5)


@pytest.mark.parametrize("batch_size", [1, 7, 100])
def test_mini_batches_visit_each_draw_once_in_the_order_of_the_stream(variant, batch_size):
    case = Case(70, 3, (4,), 2)
    order = np.repeat(np.arange(70), case.counts)
    n, words = len(order), np.empty(len(order), np.uint32)
    variant.stream_words(0, variant.Purpose.ORDER, 0, 0, words)
    for i, word in enumerate(words.tolist()):
        other = i + (word * (n - i) >> 32)
        order[[i, other]] = order[[other, i]]
    weights, velocity, total = case.start.astype(float), 0, case.weights.sum()
    for rows in np.split(order, range(batch_size, n, batch_size)):
        shares = case.row_weights[rows] * n / len(rows) / total
        data = case.inputs[rows], case.targets[rows], shares
        _, gradient = twin.loss_and_gradient(
            weights, case.sizes, "tanh", *data, 2, "cross_entropy", case.decay / total
        )
        velocity = 0.5 * velocity - 0.05 * gradient * shares.sum()
        weights = weights + velocity
    ours, *_ = case.train(variant.Backprop(case.problem, 1, 0, False, 0, 0.05, 0.5, batch_size))
    np.testing.assert_allclose(ours, weights, atol=1e-5)


@pytest.mark.parametrize("name", ["ConjugateGradient", "LBFGS"])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("hidden", [(), (4,), (3, 3)])
def test_line_searches_end_where_the_twin_has_no_slope(variant, name, n_classes, hidden):
    case = Case(120, 4, hidden, n_classes, decay=3)
    weights, status, _, loss = case.train(getattr(variant, name)(case.problem, 5000, 1e-8, False, 0))
    exact_loss, gradient = case.twin(weights)
    assert status == variant.Status.CONVERGED
    assert loss == pytest.approx(exact_loss, rel=1e-5)
    # A loss known to 1e-7 places its minimum only to a slope of about the root of that.
    assert np.abs(gradient).max() < 5e-4


@pytest.mark.parametrize("name", ["ConjugateGradient", "LBFGS"])
def test_line_searches_never_go_uphill_and_a_monitor_can_stop_them(variant, name):
    case, losses = Case(120, 4, (6,), 2, "relu", decay=0.1), []

    def monitor(weights):
        losses.append(case.twin(weights)[0])
        return len(losses) == 25

    _, status, n_iter, _ = case.train(getattr(variant, name)(case.problem, 100, 0, False, 0), monitor, 1)
    assert (status, n_iter) == (variant.Status.STOPPED_EARLY, 25)
    assert np.diff(losses).max() < 1e-6
