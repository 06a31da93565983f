import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal

from fastboot.measures import CustomMeasure, Predictions, best_shifts, get_measure
from tests.measures.cases import classified, regressed, seeds, weights_of

SPECS = [
    "cost",
    "f1",
    "mcc",
    "gmean",
    "precision, recall>=0.9",
    "0.7*auc + 0.3*f1",
    "recall[0.6:1] + specificity[0.5:0.9]",
    "goals(recall>=0.9, precision>=0.9, method=chebyshev)",
]


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=15)
@given(seed=seeds)
def test_two_classes_against_brute_force(spec, seed):
    measure, predictions = get_measure(spec), classified(seed, n_networks=3, costs=[[0, 1], [4, 0]])
    found = measure.merit(predictions.with_shifts(best_shifts(measure, predictions)))
    for scores, weights, merit in zip(predictions.scores, weights_of(predictions), found, strict=True):
        logits = np.log(scores[:, 1]) - np.log(scores[:, 0])
        every_cut = logits > np.append(logits, -np.inf)[:, None]
        tried = predictions.replace(scores=scores[None], decisions=every_cut, weights=weights)
        assert merit == pytest.approx(np.nanmax(measure.merit(tried)), rel=1e-12)


def test_cut_is_midway_between_rows_that_have_weight():
    predictions = Predictions.from_logits(
        [0, 0, 1, 1], [[-1, 1, 1.5, 5]], weights=[[1, 1, 1, 1], [1, 1, 0, 1]]
    )
    assert_array_equal(best_shifts("error", predictions), [[-1.25], [-3]])


def test_middle_of_tied_cuts():
    predictions = Predictions.from_logits([0, 1, 0, 1, 0, 1], [[0, 1, 2, 3, 4, 5]])
    assert_array_equal(best_shifts("error", predictions), [[-2.5]])


@pytest.mark.parametrize("logits", [[-np.inf, np.inf], [1.0, np.nextafter(1.0, 2)], [1e30, 2e30]])
@pytest.mark.parametrize("y", [[0, 1], [0, 0], [1, 1]])
def test_extreme_logits_get_a_finite_cut_that_works(logits, y):
    predictions = Predictions.from_logits(y, [logits])
    assert_array_equal(predictions.with_shifts(best_shifts("error", predictions)).decisions, [y])


def test_one_score_vector_under_many_weights_equals_each_alone():
    rng = np.random.default_rng(0)
    y, logits, weights = rng.integers(2, size=3000), rng.normal(size=(1, 3000)), rng.poisson(1, (40, 3000))
    alone = [best_shifts("mcc", Predictions.from_logits(y, logits + y, weights=row))[0] for row in weights]
    assert_array_equal(best_shifts("mcc", Predictions.from_logits(y, logits + y, weights=weights)), alone)


@pytest.mark.parametrize(("n_classes", "costs"), [(2, {1: 5}), (3, {0: 2, 2: 7})])
def test_measure_without_decisions_keeps_the_minimum_risk_rule(n_classes, costs):
    predictions = classified(1, n_classes, costs=costs)
    assert not get_measure("auc").uses_decisions
    assert_array_equal(
        predictions.with_shifts(best_shifts("auc", predictions)).decisions, predictions.decisions
    )


def test_diverged_or_empty_network_keeps_the_default_rule():
    logits, weights = [[np.nan, 1], [0, 1], [0, 1]], [[1, 1], [0, 0], [1, 1]]
    predictions = Predictions.from_logits([0, 1], logits, weights=weights, costs={1: 5})
    assert_allclose(best_shifts("f1", predictions)[:, 0], [np.log(5), np.log(5), -0.5])
    assert_allclose(best_shifts("f1", predictions.replace(weights=[0, 0]))[:, 0], np.log(5))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_users_function_finds_what_the_built_in_measure_finds(n_classes):
    def right(y, decided, sample_weight):
        return np.average(y == decided, weights=sample_weight)

    predictions, accuracy = classified(3, n_classes, most_rows=60), get_measure("accuracy")
    shifts = best_shifts(CustomMeasure(right, needs="decisions"), predictions)
    assert_allclose(shifts, best_shifts(accuracy, predictions))


def test_grid_does_not_step_over_a_rare_class():
    y = np.arange(5000) >= 4990
    predictions = Predictions.from_logits(y, [np.linspace(-9, -1, 5000)])
    f1 = CustomMeasure(lambda y, decided: 2 * (y @ decided) / (y.sum() + decided.sum()), needs="decisions")
    assert f1(predictions.with_shifts(best_shifts(f1, predictions))) > 0.9


@pytest.mark.parametrize("name", ["f1", "gmean", "cost", "mcc"])
def test_many_classes_come_near_a_full_grid(name):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 600, p=[0.8, 0.15, 0.05])
    logits = rng.normal(size=(1, 600, 3)) + 1.5 * np.eye(3)[y] + [4, 0, -2]
    measure, predictions = get_measure(name), Predictions.from_logits(y, logits, costs={2: 6})
    grid = [(0, *pair) for pair in itertools.product(np.arange(0, 8, 0.25), repeat=2)]
    best = np.nanmax(measure.merit(predictions.with_shifts(grid)))
    found = measure.merit(predictions.with_shifts(best_shifts(measure, predictions)))[0]
    # The search is local. The default rule is more than 0.1 short on each measure.
    assert found > best - 0.02
    assert found > measure.merit(predictions)[0] + 0.1


@settings(max_examples=15)
@given(seeds)
def test_many_classes_never_lose_to_the_default_rule(seed):
    measure, predictions = get_measure("f1"), classified(seed, 4)
    assert (measure(predictions.with_shifts(best_shifts(measure, predictions))) >= measure(predictions)).all()


def test_regression_has_no_threshold():
    with pytest.raises(ValueError, match="regression have no threshold"):
        best_shifts("mse", regressed(0))
