"""A user's own functions, and `score` on a user's own labels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastboot.measures import CustomMeasure, Predictions, get_measure, score
from tests.measures.cases import classified, regressed

SICK, P_SICK = np.array([True, False, True, False]), np.array([0.9, 0.2, 0.6, 0.7])


def squared_error(y_true, y_score):
    return np.mean((y_true - y_score) ** 2)


@pytest.mark.parametrize(
    "labels", [("cancer", "healthy"), ("yes", "no"), (1, 0), (0, 1), (2, 7), (True, False)]
)
def test_any_label_coding_gives_the_same_score(labels):
    y = np.where(SICK, *labels)
    columns = np.column_stack([P_SICK, 1 - P_SICK])[:, np.argsort(labels)]
    for scores in (P_SICK, columns):
        found = [
            score(name, y, scores, positive=labels[0]) for name in ("auc", "brier", "recall", squared_error)
        ]
        assert_allclose(found, [0.75, 0.175, 1, 0.175])


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "category", object])
def test_pandas_types(dtype):
    y = pd.Series(SICK.astype(int), index=[10, 10, 3, 7]).astype(dtype)
    assert score("auc", y, pd.Series(P_SICK, dtype="Float64")) == 0.75
    y.iloc[2] = None
    with pytest.raises(ValueError, match="y_true is missing in row 2"):
        score("auc", y, P_SICK)


def test_decisions_costs_and_weights():
    y, decided = ["bad", "good", "good", "good"], ["good", "good", "bad", "good"]
    assert score("cost", y, y_pred=decided, costs={"bad": 5}) == 1.5
    assert score("error", y, y_pred=decided, sample_weight=[2, 1, 0, 1]) == 0.5
    assert score("cost", y, [0.2, 0.1, 0.1, 0.3], positive="bad", costs={"bad": 5}) == 0.25
    assert score("recall", ["a", "b", "c"], y_pred=["a", "b", "b"]) == pytest.approx(2 / 3)


def test_regression_and_raw_margins():
    assert score("mae", [1, 2, 4], [1, 3, 2]) == score("mae", [1, 2, 4], y_pred=[1, 3, 2]) == 1
    assert score("mse", [1, 2], [2, 2]) == 0.5
    assert score("auc", ~SICK, 10 * P_SICK - 3, positive=False) == 0.75
    assert np.isnan(score("auc", [0, 0], [0.1, 0.2]))


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (("auc", ["a", "b"], [0.1, 0.2]), {}, "positive must say which of 'a', 'b'"),
        (("auc", ["a", "b"], [0.1, 0.2]), {"positive": "c"}, "the classes are 'a', 'b'"),
        (("auc", ["a", np.nan], [0.1, 0.2]), {}, "y_true is missing in row 1"),
        (("auc", ["a", 1], [0.1, 0.2]), {}, "labels must be of one type"),
        (("auc", [0, 1], [0.1]), {}, "y_score must have 2 rows"),
        (("auc", [0, 1], ["a", "b"]), {}, "y_score must be an array of numbers"),
        (("auc", [0, 1, 2], [0.1, 0.2, 0.3]), {}, "a column for each"),
        (("auc", [0, 1], [[0.1, 0.9], [0.5, 0.5]]), {"classes": ["b", "a"]}, "not a class"),
        (("auc", [0, 1]), {"y_pred": [0, 1]}, "needs y_score"),
        (("brier", [0, 1], [-2, 3]), {}, "needs probabilities"),
        (("f1", [0, 1, 2]), {"y_pred": [0, 1, 2], "positive": 1}, "positive is for two classes"),
        (("f1", [0, 1], [0.1, 0.2]), {"sample_weight": [1, -1]}, "sample_weight must be finite"),
        (("f1", [0, 1]), {}, "got neither"),
    ],
)
def test_bad_input_to_score(arguments, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        score(*arguments, **keywords)


def test_classes_name_the_columns_in_their_own_order():
    y, columns = np.where(SICK, "sick", "healthy"), np.column_stack([P_SICK, 1 - P_SICK])
    assert score("auc", y, columns, classes=["sick", "healthy"]) == 0.75


@pytest.mark.parametrize("make", [classified, regressed])
def test_plain_function_gets_repeated_rows(make):
    predictions, measure, mse = make(4), get_measure(squared_error), get_measure("mse")
    predictions = predictions.replace(weights=np.arange(len(predictions.y)) % 3)
    assert (measure.name, measure.direction) == ("squared_error", "lower")
    assert_allclose(measure(predictions), mse(predictions))
    assert_allclose(measure.chance(predictions), mse.chance(predictions), rtol=0.1)  # From 100 shuffles.
    assert pickle.loads(pickle.dumps(measure)) == measure
    with pytest.raises(ValueError, match="must take sample_weight"):
        measure(predictions.replace(weights=predictions.weights / 2))


def test_sklearn_functions_as_measures():
    metrics = pytest.importorskip("sklearn.metrics")
    for positive in (0, 1):
        predictions = classified(7, positive=positive, classes=["bad", "good"])
        for own, name in (
            (get_measure(metrics.average_precision_score), "average_precision"),
            (get_measure(metrics.log_loss), "cross_entropy"),
            (CustomMeasure(metrics.f1_score, needs="decisions"), "f1"),
        ):
            assert_allclose(own.merit(predictions), get_measure(name).merit(predictions))


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "c"]])
def test_labels_are_passed_for_many_classes_or_on_request(classes):
    predictions = classified(1, len(classes), weights=None, classes=classes)
    measure = CustomMeasure(
        lambda y, decided: np.sum((y == "a") & (decided == "b")), needs="decisions", labels=len(classes) == 2
    )
    assert_array_equal(measure(predictions), predictions.confusion[:, 0, 1])


def test_failure_is_undefined_only_where_a_class_is_missing():
    def gap(y, scores):
        return scores[y == 1].min() - scores[y == 0].max()

    logits, weights = [[0, 0], [0, 0], [np.nan, 0]], [[1, 1], [1, 0], [1, 1]]
    predictions = Predictions.from_logits([0, 1], logits, weights=weights)
    assert_array_equal(get_measure(gap)(predictions), [0, np.nan, np.nan])
    with pytest.raises(ValueError, match="invalid literal"):
        get_measure(lambda y, scores: int("x"))(predictions)
    with pytest.raises(TypeError, match="must return one number"):
        get_measure(lambda y, scores: scores)(predictions)


def test_target_and_direction():
    assert_array_equal(CustomMeasure(squared_error, target=2).merit_of([1, 2, 4]), [-1, 0, -2])
    assert CustomMeasure(squared_error, direction="higher").merit_of(3) == 3
    with pytest.raises(ValueError, match="direction must be one of"):
        CustomMeasure(squared_error, direction="max")
