import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.neighbors import KNeighborsClassifier

import fastboot as fb
from fastboot.resampling import Bootstrap
from tests.simulated import counts_of, table

COSTS = {2: [[0, 1], [5, 0]], 3: [[0, 1, 4], [3, 0, 1], [9, 2, 0.5]]}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("rows", ["all", "drawn", "held_out"])
def test_errors_and_confusion_against_scikit_learn(variant, n_classes, rows):
    X, y = table(211, n_classes=n_classes)
    fits = fb.fit_networks(X, y, resampling=Bootstrap(7), costs=COSTS[n_classes], rng=3)
    drawn = counts_of(Bootstrap(7), y, rng=3)
    weights = {"all": np.ones_like(drawn), "drawn": drawn, "held_out": drawn == 0}[rows]
    predicted = fits.predict(X)
    expected = [
        confusion_matrix(y, p, sample_weight=w * 1.0) for p, w in zip(predicted, weights, strict=True)
    ]
    np.testing.assert_array_equal(fits.confusion(X, y, rows), expected)
    np.testing.assert_allclose(fits.errors(X, y, rows), np.average(predicted != y, axis=1, weights=weights))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_minimum_risk_applies_the_costs_to_the_corrected_probabilities(variant, n_classes):
    X, y = table(n_classes=n_classes)
    learner = fb.Learner(proportions={1: 0.6})
    for fitted in (
        fb.fit(X, y, learner, costs=COSTS[n_classes]),
        fb.fit_networks(X, y, learner, costs=COSTS[n_classes], resampling=Bootstrap(3)),
    ):
        np.testing.assert_array_equal(
            fitted.predict(X), (fitted.predict_proba(X) @ COSTS[n_classes]).argmin(axis=-1)
        )


@pytest.mark.parametrize("positive", ["cancer", "healthy"])
def test_a_threshold_is_on_the_positive_class_under_any_coding(positive):
    X, y = table()
    model = fb.fit(X, np.array(["healthy", "cancer"])[y], fb.Learner(decision=0.2), positive=positive)
    assert (model.classes.tolist(), model.positive) == (["cancer", "healthy"], positive)
    assert model.threshold == pytest.approx(0.2)
    above = model.predict_proba(X)[:, int(positive == "healthy")] > 0.2
    np.testing.assert_array_equal(model.predict(X) == positive, above)
    np.testing.assert_array_equal(model.decision_function(X) > 0, model.predict(X) == "healthy")


def test_the_positive_class_is_the_rarer_or_in_a_tie_the_later():
    X = table(4)[0]
    assert fb.fit(X, list("abbb")).positive == "a"
    assert fb.fit(X, list("abab")).positive == "b"


def test_a_tuned_threshold_is_the_best_on_the_drawn_rows():
    X, y = table()
    model = fb.fit(X, y, fb.Learner(decision=fb.measures.get_measure("f1"), proportions={1: 0.5}), positive=1)
    scores = model.predict_proba(X)[:, 1]
    assert f1_score(y, model.predict(X)) == pytest.approx(max(f1_score(y, scores >= cut) for cut in scores))


def test_a_mistake_that_costs_nothing_is_always_risked():
    X, y = table()
    assert (fb.fit(X, y, costs={0: 0}).predict(X) == 1).all()


def test_errors_on_other_rows_and_labels():
    X, y = table()
    fits = fb.fit_networks(X, y, resampling=Bootstrap(2))
    np.testing.assert_allclose(fits.errors(X[y == 1], y[y == 1]), (fits.predict(X[y == 1]) != 1).mean(axis=1))
    with pytest.raises(ValueError, match="needs the 200 rows of training, but X has 10"):
        fits.errors(X[:10], y[:10], rows="held_out")
    with pytest.raises(ValueError, match="y names 7, which is not a class"):
        fits.errors(X, y + 7)
    with pytest.raises(ValueError, match="rows must be one of"):
        fits.errors(X, y, rows="oob")


def test_a_frame_of_costs_is_read_by_its_labels():
    X, y = table()
    labels = np.array(["good", "bad"])
    costs = pd.DataFrame([[0, 1], [5, 0]], index=labels, columns=labels)
    assert fb.fit(X, labels[y], costs=costs, positive="bad").threshold == pytest.approx(1 / 6)
    with pytest.raises(ValueError, match="costs has the rows 'good', 'bad'"):
        fb.fit(X, y, costs=costs)


@pytest.mark.parametrize(("n_classes", "costs"), [(2, {1: 4}), (3, {1: 3})])
def test_a_fit_and_its_model_decide_alike_even_at_the_threshold(n_classes, costs):
    """Five neighbours give probabilities in fifths, and so many rows whose risks are exactly equal."""
    X, y = table(n_classes=n_classes)
    fits = fb.fit_networks(X, y, KNeighborsClassifier(5), costs=costs, resampling=[range(len(y))])
    model = fb.fit(X, y, KNeighborsClassifier(5), costs=costs)
    assert np.isclose(model.predict_proba(X)[:, 1], 0.2).sum() > 10
    np.testing.assert_array_equal(fits.predict(X)[0], model.predict(X))
