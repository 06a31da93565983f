"""Every objective's kernel against its float64 twin, and against that twin's finite differences."""

from functools import cache, partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fastboot import _kernels
from fastboot._backend.kernels import objective_kernel, part_kernel
from fastboot._outcomes import Classification, Decision, Regression
from fastboot.measures import get_measure
from fastboot.objectives import CostSensitiveError, CustomObjective, FigureOfMerit, SmoothMeasure
from tests import twin
from tests.kernels.problems import Case
from tests.objectives import twins

# (n_classes, positive)
TASKS = [(2, 1), (2, 0), (3, 0)]
OF_TABLE = ["accuracy", "error", "cost", "recall", "specificity", "precision", "f1", "fbeta(2)"]
OF_TABLE += ["balanced_accuracy", "gmean", "mcc"]
OF_RANKING = ["auc", "partial_auc(0.3)", "average_precision", "break_even", "lift(0.25)"]
TEMPERATURE = 0.5


def make(n_classes, positive=1, n_rows=101):
    case = Case(n_rows, 2, (2,), n_classes, decay=0)
    case.start *= 2
    costs = np.arange(1.0, n_classes**2 + 1).reshape(n_classes, n_classes) * (1 - np.eye(n_classes))
    return case, Classification(
        Decision(np.arange(n_classes), costs, positive)
    ) if n_classes else Regression()


def rows_of(case, flat):
    outputs = twin.forward(twin.unpack(case.sizes, flat), case.activation, case.inputs)[-1]
    return outputs, case.targets, case.weights / case.weights.sum()


def with_differences(case, loss):
    start = case.start.astype(float)
    steps = 1e-6 * np.eye(len(start))
    slopes = [
        (loss(*rows_of(case, start + step)) - loss(*rows_of(case, start - step))) / 2e-6 for step in steps
    ]
    return loss(*rows_of(case, start)), np.array(slopes)


def run(case, kernel):
    return case.kernel(case.start, _kernels.active.Problem(case.network, kernel, 0))


def assert_agree(found, expected):
    assert np.abs(expected[1]).max() > 1e-3
    # float32 has 7 digits; sums and ratios lose up to two.
    assert found[0] == pytest.approx(expected[0], rel=2e-5, abs=2e-6)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-4 * np.abs(expected[1]).max())


@pytest.mark.parametrize("n_classes", [2, 4])
def test_figure_of_merit(variant, n_classes):
    case, outcome = make(n_classes)
    expected = with_differences(case, partial(twins.figure_of_merit, steepness=3, margin=0.5))
    assert_agree(run(case, objective_kernel(FigureOfMerit(3, 0.5), case.sample, outcome)), expected)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_cost_sensitive_error(variant, n_classes, squared):
    case, outcome = make(n_classes)
    expected = with_differences(
        case, partial(twins.cost_sensitive_error, costs=outcome.decision.costs, squared=squared)
    )
    assert_agree(run(case, objective_kernel(CostSensitiveError(squared), case.sample, outcome)), expected)


def test_absolute_error(variant):
    case, outcome = make(0)
    expected = with_differences(case, partial(twins.absolute_error, width=0.2))
    assert_agree(run(case, objective_kernel(SmoothMeasure("mae", [2]), case.sample, outcome)), expected)


@cache
def expected_part(name, n_classes, positive):
    case, outcome = make(n_classes, positive)
    return with_differences(case, partial(twins.smooth_value, name, outcome=outcome, temperature=TEMPERATURE))


@pytest.mark.parametrize(("n_classes", "positive"), TASKS)
@pytest.mark.parametrize("name", [*OF_TABLE, *OF_RANKING, "cross_entropy", "brier", "mse"])
def test_each_smooth_measure(variant, name, n_classes, positive):
    case, outcome = make(n_classes, positive)
    kernel = part_kernel(get_measure(name), case.sample, outcome, TEMPERATURE)
    assert_agree(run(case, kernel), expected_part(name, n_classes, positive))


# The loss before its scaling by the entropy, from the parts' values m and the classes' shares.
FUNCTIONS = {
    "0.7*auc + 0.3*f1": lambda m, _: -(0.7 * m("auc") + 0.3 * m("f1")) / (0.7 * 0.5 + 0.3),
    "auc - 2*brier": lambda m, p: (2 * m("brier") - m("auc")) / (0.5 + 2 * p.prod()),
    "error": lambda m, p: m("error") / p.min(),
    "precision, recall>=0.9": lambda m, _: 10 * twins.penalty(0.9 - m("recall")) - m("precision"),
    "mcc, cost<=0.8": lambda m, _: 10 * twins.penalty(m("cost") / 0.8 - 1) - m("mcc"),
    "goals(recall>=0.9, error<=0.3, weights=[3, 1])": lambda m, _: (
        0.75 * twins.penalty(0.9 - m("recall")) + 0.25 * twins.penalty(m("error") - 0.3)
    ),
    "recall[0.5:1] + error[0.4:0.15]": lambda m, _: (
        (twins.penalty(1 - m("recall")) + 2 * twins.penalty(m("error") - 0.15)) / 3
        + 10 * (twins.penalty(0.5 - m("recall")) + twins.penalty(m("error") - 0.4))
    ),
}


@pytest.mark.parametrize("text", FUNCTIONS)
def test_measure_functions(variant, text):
    case, outcome = make(2)

    def loss(outputs, y, weights):
        shares = np.bincount(y, weights)
        value = partial(
            twins.smooth_value, outputs=outputs, y=y, weights=weights, outcome=outcome, temperature=1
        )
        return -(shares @ np.log(shares)) * FUNCTIONS[text](value, shares)

    assert_agree(
        run(case, objective_kernel(SmoothMeasure(text, [1]), case.sample, outcome)),
        with_differences(case, loss),
    )


@pytest.mark.parametrize("positive", [0, 1])
def test_an_objective_in_python(variant, positive):
    def exponential(y, outputs, weights):
        losses = weights * (1 + y) * np.exp((1 - 2 * y) * outputs)
        return losses.sum(), (1 - 2 * y) * losses

    case, outcome = make(2, positive)
    expected = with_differences(
        case, lambda z, y, w: exponential(1 * (y == positive), z[:, 0] * (2 * positive - 1), w)[0]
    )
    assert_agree(run(case, objective_kernel(CustomObjective(exponential), case.sample, outcome)), expected)


@pytest.mark.parametrize("n_rows", [7, 96, 97, 337, 700])
@pytest.mark.parametrize("name", ["mcc", "auc"])
def test_rows_that_are_no_multiple_of_a_tile(variant, name, n_rows):
    case, outcome = make(2, n_rows=n_rows)
    value, _ = run(case, part_kernel(get_measure(name), case.sample, outcome, 1))
    assert value == pytest.approx(twins.smooth_value(name, *rows_of(case, case.start), outcome, 1), abs=1e-5)


def test_smooth_auc_is_a_sigmoid_over_all_pairs_and_tends_to_the_exact_one():
    case, outcome = make(2, n_rows=60)
    outputs, y, weights = rows_of(case, case.start)
    gaps, pairs = outputs[y == 1] - outputs[y == 0].T, np.outer(weights[y == 1], weights[y == 0])
    smooth = partial(part_kernel, get_measure("auc"), case.sample, outcome)
    # The blur has the variance of a logistic of scale 1.1, though not quite its shape.
    assert run(case, smooth(1))[0] == pytest.approx(np.average(expit(gaps / 1.1), weights=pairs), abs=0.005)
    exact = roc_auc_score(y, outputs[:, 0], sample_weight=weights)
    assert run(case, smooth(np.abs(outputs).max() / 64))[0] == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["f1", "gmean", "mcc", "cost", *OF_RANKING])
def test_extreme_samples_and_weights(variant, name, n_classes):
    case, outcome = make(n_classes)
    kernel = objective_kernel(SmoothMeasure(name), case.sample, outcome)
    case.start *= 1e6
    assert all(np.isfinite(part).all() for part in run(case, kernel))
    case.sample.load((case.y == 0).astype(np.int32), case.factors, case.center, case.scale)
    assert all(np.isfinite(part).all() for part in run(case, kernel))
    case.sample.load(case.counts, case.factors, case.center, case.scale)
    case.start[0] = np.nan
    assert np.isnan(run(case, kernel)[0])


@pytest.mark.parametrize("objective", [FigureOfMerit(), SmoothMeasure("auc + f1")])
def test_a_population_s_losses_are_those_of_its_members(variant, objective):
    case, outcome = make(3, n_rows=300)
    problem = variant.Problem(case.network, objective_kernel(objective, case.sample, outcome), 0)
    population, losses = np.outer([1, -1, 0.3], case.start).astype(np.float32), np.empty(3)
    variant.population_losses(problem, population, losses)
    assert losses.tolist() == [case.kernel(member, problem)[0] for member in population]
    with pytest.raises(ValueError, match="population"):
        variant.population_losses(problem, population[:, 1:].copy(), losses)


def test_kernels_refuse_what_could_corrupt_memory(variant):
    (case, outcome), (other, _) = make(2), make(2)
    judged = np.array([1], dtype=np.int32)
    part = variant.SmoothRanking(other.sample, 0, 1, judged, 1)
    for build, message in [
        (lambda: variant.SmoothRanking(case.sample, 0, 1, judged + 1, 1), "judged"),
        (lambda: variant.SoftConfusion(case.sample, 0, 1, judged, np.ones((3, 3)), 1), "costs"),
        (lambda: variant.CostSensitiveError(case.sample, outcome.decision.costs[:1], False), "costs"),
        (lambda: variant.SmoothFunction(case.sample, [part], np.ones(1), np.ones((0, 3))), "same sample"),
        (lambda: variant.SmoothFunction(other.sample, [part], np.ones(1), np.ones((1, 2))), "limits"),
        (lambda: variant.FigureOfMerit(make(0)[0].sample, 1, 0), "classes"),
    ]:
        with pytest.raises(ValueError, match=message):
            build()
