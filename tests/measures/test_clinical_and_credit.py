"""KS, Gini, net benefit, and observed over expected."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

import fastboot as fb
from fastboot.measures import Predictions, best_shifts, get_measure, score
from tests.measures.cases import classified, seeds, weights_of
from tests.simulated import table

Y, P = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0], [0.9, 0.25, 0.1, 0.6, 0.25, 0.25, 0.1, 0.1, 0.05, 0.0]


@given(seeds)
def test_ks_and_gini_against_scipy_and_sklearn(seed):
    predictions = classified(seed)
    y = predictions.y == predictions.positive
    ks, gini = (get_measure(name)(predictions) for name in ("ks", "gini"))
    for network, weights in enumerate(weights_of(predictions)):
        p = predictions.scores[network, :, predictions.positive]
        alarms, hits, _ = roc_curve(y, p, sample_weight=weights)
        expected = [np.abs(hits - alarms).max(), 2 * roc_auc_score(y, p, sample_weight=weights) - 1]
        assert_allclose([ks[network], gini[network]], expected, atol=1e-12)
        assert score("ks", y, p) == pytest.approx(ks_2samp(p[y], p[~y], method="asymp").statistic)


def test_worked_examples():
    # At 0.25, ties included, two of the events and three of the others are treated, and the odds are 1 to 3.
    assert score("net_benefit(0.25)", Y, P) == pytest.approx(2 / 10 - 3 / 10 / 3)
    assert score("net_benefit", Y, P, costs={1: 4}) == pytest.approx(2 / 10 - 3 / 10 / 4)
    assert score("net_benefit", Y, P) == score("net benefit(threshold=0.5)", Y, P) == 0
    assert score("observed_over_expected", Y, P) == pytest.approx(3 / 2.6)
    assert np.isnan([score("observed_over_expected", [0, 1], [0, 0]), score("ks", [1, 1], [0.2, 0.4])]).all()


def test_the_threshold_is_part_of_the_name_and_is_checked():
    assert get_measure("net_benefit(0.5)").name == "net_benefit(0.5)"
    for text in ("net_benefit(0)", "net_benefit(1)", "net_benefit(0.1, 2)"):
        with pytest.raises(ValueError, match="threshold"):
            get_measure(text)


def test_net_benefit_at_each_rows_own_costs():
    amounts = np.arange(1.0, 11)
    costs = np.array([[[0, 1], [amount, 0]] for amount in amounts])
    decisions = np.array([[1, 0, 1, 1, 0, 0, 0, 0, 0, 0]])
    predictions = Predictions(Y, np.full((1, 10, 2), 0.5), decisions, positive=1, row_costs=costs)
    measure = get_measure("net_benefit")
    assert measure(predictions) == pytest.approx((1 + 3 - 1) / 10 / amounts.mean())
    assert measure.chance(predictions) == pytest.approx((0.3 * (1 + 3 + 4) - 0.7 * 3) / 10 / amounts.mean())


@given(seeds)
def test_the_best_threshold_for_net_benefit_has_the_least_cost(seed):
    predictions, cost = classified(seed, costs={0: 3, 1: 2}), get_measure("cost")
    by_benefit, by_cost = (
        predictions.with_shifts(best_shifts(name, predictions)) for name in ("net_benefit", "cost")
    )
    assert_allclose(cost(by_benefit), cost(by_cost))


@pytest.mark.parametrize("name", ["ks", "gini", "net_benefit", "net_benefit(0.2)", "observed_over_expected"])
def test_each_serves_as_an_objective_and_in_assess(name):
    (X, y), linear, measure = table(150), fb.Network(hidden=()), get_measure(name)
    usual = fb.fit(X, y, fb.Learner(linear), n_threads=1)
    trained = fb.fit(X, y, fb.Learner(linear, fb.trainers.Genetic(10, 3), name), n_threads=1)
    with pytest.warns(fb.exceptions.EstimateWarning, match="too few"):
        before, after = (fb.validate(one, X, y, name)[name].estimate for one in (usual, trained))
    assert measure.merit_of(after) >= measure.merit_of(before) - 1e-6
    found = fb.assess(X, y, fb.Learner(linear), name, resampling=fb.resampling.KFold(3), n_threads=1)[name]
    assert found.methods["apparent"] == pytest.approx(before)
    assert found.interval[0] < found.estimate < found.interval[1]
