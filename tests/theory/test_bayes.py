import itertools

import numpy as np
import pytest

from fastboot import theory


def test_posterior_and_risk_by_hand():
    probabilities = theory.posterior([0.9, 0.1], {"ill": 0.1}, classes=["ill", "well"])
    assert probabilities == pytest.approx([0.5, 0.5])
    assert theory.conditional_risk(probabilities, {"ill": 4}, classes=["ill", "well"]) == pytest.approx(
        [0.5, 2]
    )


def test_two_classes_cut_at_the_ratio_of_costs_and_a_third_decision_takes_the_middle():
    second = np.linspace(0.005, 0.995, 100)
    probabilities = np.column_stack([1 - second, second])
    assert np.array_equal(theory.minimum_risk(probabilities, {1: 4}), second > 0.2)
    referred = theory.minimum_risk(probabilities, [[0, 1, 0.3], [1, 0, 0.3]]) == 2
    assert np.array_equal(referred, np.abs(second - 0.5) < 0.2)


def test_no_rule_beats_the_bayes_rule():
    rng = np.random.default_rng(0)
    probabilities, costs = rng.dirichlet([1, 1, 1], 4), rng.uniform(0, 5, (3, 3))
    risks = [
        theory.overall_risk(probabilities, rule, costs) for rule in itertools.product(range(3), repeat=4)
    ]
    assert theory.overall_risk(probabilities, theory.minimum_risk(probabilities, costs), costs) == min(risks)
    assert theory.overall_risk(probabilities, np.full((4, 3), 1 / 3), costs) == pytest.approx(np.mean(risks))


def test_correcting_the_prior_is_bayes_rule_with_the_new_one():
    likelihoods = np.random.default_rng(0).uniform(size=(2, 5, 3))
    trained, used = [0.3, 0.3, 0.4], [0.9, 0.08, 0.02]
    corrected = theory.correct_prior(theory.posterior(likelihoods, trained), trained, used)
    assert corrected == pytest.approx(theory.posterior(likelihoods, used))


@pytest.mark.parametrize(
    ("counts", "trained", "costs"),
    [
        ([56, 8], [32, 8], None),
        ([56, 8], [20, 3], {1: 5}),
        ([105, 82, 75], [33, 18, 70], [[0, 21, 3], [21, 0, 1], [2, 1, 0]]),
    ],
)
def test_simulated_learner_against_eqs_13_and_63(counts, trained, costs):
    runs = theory.simulate_minimum_learner(counts, trained, costs, n_resamples=40_000, rng=0)
    expected = theory.total_cost(counts, sum(trained), np.array(trained) / sum(trained), costs)
    assert runs.mean() == pytest.approx(expected, abs=4 * runs.std() / 200)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (theory.conditional_risk, ([0.2, 0.3, 0.9],), "must sum to 1"),
        (theory.minimum_risk, ([np.nan, 1],), "must be finite"),
        (theory.minimum_risk, ([0.5, 0.5], {"bad": 2}), "costs names 'bad'"),
        (theory.posterior, ([0, 1], [1, 0]), "impossible"),
        (theory.posterior, ([1, 1, 1], {0: 0.5}), "all but one"),
        (theory.correct_prior, ([0.5, 0.5], [1, 0], [0.5, 0.5]), "above 0"),
        (theory.overall_risk, ([[0.5, 0.5]], [2]), "from 0 to 1"),
        (theory.simulate_minimum_learner, ([5, 5], [6, 1]), "no more than"),
        (theory.simulate_minimum_learner, ([5, 5], {"a": 1, "b": 1}), "trained names 'a'"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
