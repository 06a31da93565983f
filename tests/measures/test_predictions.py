import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastboot.measures import Predictions, get_measure
from tests.measures.cases import classified

SCORES = [[[0.9, 0.1], [0.7, 0.3], [0.5, 0.5], [0.2, 0.8]]]


def test_default_decisions_have_the_least_expected_cost():
    predictions = Predictions([0, 0, 1, 1], SCORES, classes=["good", "risky"])
    assert_array_equal(predictions.decisions, [[0, 0, 0, 1]])
    assert_array_equal(predictions.replace(costs={"risky": 5}).decisions, [[0, 1, 1, 1]])
    assert_array_equal(predictions.replace(costs={"risky": 5}, probabilistic=False).decisions, [[0, 0, 0, 1]])
    many = classified(0, 4, costs=np.random.default_rng(0).random((4, 4)))
    assert_array_equal(many.decisions, np.argmin(many.scores @ many.costs, axis=2))


def test_a_free_mistake_is_always_made():
    predictions = Predictions.from_logits([0, 1], [[-9, 9]], costs={0: 0})
    assert_array_equal(predictions.decisions, [[1, 1]])


@pytest.mark.parametrize(("y", "positive"), [([0, 0, 0, 1], 1), ([0, 1, 1, 1], 0), ([0, 0, 1, 1], 1)])
def test_positive_is_1_or_the_rarer_class_or_the_later(y, positive):
    assert Predictions(y, SCORES).positive == 1
    assert Predictions(y, SCORES, classes=["cat", "dog"]).positive == positive


def test_given_decisions_do_not_hide_divergence():
    logits, decisions = [[np.nan, 1], [0, 1], [0, 1]], [[0, 1], [-1, 1], [0, 1]]
    predictions = Predictions.from_logits([0, 1], logits, decisions=decisions)
    assert_array_equal(get_measure("error")(predictions), [np.nan, np.nan, 0])
    assert_array_equal(get_measure("error").row_losses(predictions)[:, 1], [np.nan, np.nan, 0])


def test_saturated_logits_still_rank():
    assert get_measure("auc")(Predictions.from_logits([0, 1], [[800, 900]])) == 1


def test_frozen_and_picklable():
    predictions = Predictions([0, 0, 1, 1], SCORES)
    with pytest.raises(AttributeError, match="frozen"):
        predictions.positive = 0
    assert_array_equal(pickle.loads(pickle.dumps(predictions)).confusion, [[[2, 0], [1, 1]]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": [0, 1, 2, 0]}, "y must hold class numbers from 0 to 1, got 2"),
        ({"y": [0.0, 1, 1, 0]}, "y must hold class numbers, got float64"),
        ({"y": [0, 1]}, "do not match the 2 rows"),
        ({"scores": np.full((1, 4, 2), 0.4)}, "sum to 1"),
        ({"scores": np.tile([-1, 2], (1, 4, 1))}, "between 0 and 1"),
        ({"scores": [0.1, 0.2, 0.3, 0.4]}, "scores must have shape"),
        ({"weights": [1, 1, -1, 1]}, "weights must be finite and not negative, got -1"),
        ({"weights": [1, 1, np.nan, 1]}, "got nan"),
        ({"weights": [1, 1]}, "each of 4 rows"),
        ({"weights": np.ones((3, 4)), "decisions": np.ones((2, 4), int)}, "every network or just one"),
        ({"decisions": [[0, 1, 2, 1]]}, "decisions must hold class numbers"),
        ({"positive": 2}, "positive must be at most 1"),
        ({"classes": ["a"]}, "classes must hold 2 labels"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Predictions(**{"y": [0, 0, 1, 1], "scores": SCORES} | changes)
