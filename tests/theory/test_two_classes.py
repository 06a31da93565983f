import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fastboot.exceptions import EstimateWarning
from fastboot.theory import optimal_proportions, total_cost

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["binary"]


def eq38(counts, size, costs, shares, ability=(0, 0)):
    first = costs[1] * (counts[1] - size * (1 - shares)) * np.maximum(shares - ability[0], 0)
    return first + costs[0] * (counts[0] - size * shares) * np.maximum(1 - shares - ability[1], 0)


def feasible(counts, size):
    return np.linspace(max(0, 1 - counts[1] / size), min(1, counts[0] / size), 2001)


def small_problems():
    for counts in itertools.product((1, 4, 9), repeat=2):
        for size, costs in itertools.product(range(1, sum(counts) + 1), [(1, 1), (3, 1), (1, 7), (0, 1)]):
            yield counts, size, costs


@pytest.mark.parametrize("case", CASES)
def test_reference_case(case):
    best = optimal_proportions(case["counts"], case["m"], dict(enumerate(case["costs"])))
    assert best.proportions == pytest.approx([case["alpha"], 1 - case["alpha"]])
    assert best.total_cost == pytest.approx(case["cost"])
    assert best.bounds == pytest.approx((case["alpha_min"], case["alpha_max"]))
    assert (best.limit, best.proved) == (case["regime"], True)


def test_optimum_and_whole_counts_against_brute_force():
    for counts, size, costs in small_problems():
        best = optimal_proportions(counts, size, dict(enumerate(costs)))
        assert best.total_cost == pytest.approx(eq38(counts, size, costs, best.proportions[0]))
        assert best.total_cost <= eq38(counts, size, costs, feasible(counts, size)).min() + 1e-12
        whole = np.arange(max(0, size - counts[1]), min(size, counts[0]) + 1)
        assert best.counts.sum() == size
        assert best.counts[0] in whole
        lowest = eq38(counts, size, costs, whole / size).min()
        assert eq38(counts, size, costs, best.counts[0] / size) == pytest.approx(lowest)
        assert best.bounds[0] <= best.proportions[0] <= best.bounds[1]


def test_ability_against_brute_force_and_within_the_bounds():
    rng = np.random.default_rng(0)
    limits = set()
    for counts, size, costs in small_problems():
        ability = rng.dirichlet([1, 1, 1])[:2]
        best = optimal_proportions(counts, size, dict(enumerate(costs)), ability=ability)
        share = best.proportions[0]
        assert best.total_cost == pytest.approx(eq38(counts, size, costs, share, ability))
        assert best.total_cost <= eq38(counts, size, costs, feasible(counts, size), ability).min() + 1e-12
        if best.limit == "interior":
            assert best.bounds[0] <= share <= best.bounds[1]
        limits.add(best.limit)
    assert {"interior", "ability", "eq34", "eq36"} <= limits


def test_ability_known_values():
    assert optimal_proportions([50, 50], 20, ability={0: 0.2}).proportions[0] == pytest.approx(0.55)  # Eq 46
    beyond = optimal_proportions([50, 50], 20, ability=[0.9, 0])
    assert (beyond.proportions[0], beyond.limit) == (0.9, "ability")
    assert beyond.bounds == pytest.approx((1 / 3, 2 / 3))


@pytest.mark.parametrize(
    ("counts", "size", "cost", "share"),
    [([56, 8], 24, 1, 1), ([56, 8], 48, 1, 5 / 6), ([10, 990], 50, 10, 0), ([10, 9990], 5000, 1000, 0.002)],
)
def test_where_the_printed_equations_fail(counts, size, cost, share):
    assert optimal_proportions(counts, size, {0: cost}).proportions[0] == pytest.approx(share)


def test_practical_rule_with_other_priors():
    # Eq 22: 1/2 + (1000 / 800) (0.7 - 0.5) = 3/4.
    best = optimal_proportions({"well": 500, "ill": 500}, 400, prevalence={"well": 0.7})
    assert best.sampling_strategy == {"ill": 100, "well": 300}
    assert best.total_cost == pytest.approx(200 * 0.75 + 400 * 0.25)
    short = optimal_proportions({"well": 250, "ill": 750}, 400, prevalence={"well": 0.7})
    assert (short.sampling_strategy, short.active) == ({"ill": 150, "well": 250}, {"well": "full"})
    assert optimal_proportions([70, 30], 80, population=200).counts.tolist() == [60, 20]


def test_taking_more_than_the_population_holds_warns_and_costs_no_less_than_zero():
    with pytest.warns(EstimateWarning, match="more rows of class 1"):
        best = optimal_proportions([50, 50], 80, prevalence=[0.9, 0.1])
    assert best.counts.tolist() == [50, 30]
    assert best.total_cost == pytest.approx(40 * 30 / 80)


def test_total_cost():
    assert total_cost([56, 8], 8, [0, 1], {0: 2}) == 112
    assert total_cost({"a": 56, "s": 8}, 40, {"s": 0.2}) == pytest.approx(4.8)
    with pytest.raises(ValueError, match="needs 20 rows of class 1, which has 8"):
        total_cost([56, 8], 40, [0.5, 0.5])


def test_counts_go_to_imbalanced_learn():
    under = pytest.importorskip("imblearn.under_sampling")
    y = pd.Series(["good"] * 700 + ["bad"] * 300)
    best = optimal_proportions(y.value_counts(), 500, {"bad": 3})
    sampler = under.RandomUnderSampler(sampling_strategy=best.sampling_strategy, random_state=0)
    _, kept = sampler.fit_resample(np.zeros((len(y), 1)), y)
    assert kept.value_counts().to_dict() == {"bad": 275, "good": 225}
    assert best.to_frame()["count"].to_dict() == {"bad": 275, "good": 225}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 65}, "size must be at most the 64 rows at hand.*got 65"),
        ({"size": 0}, "size must be at least 1"),
        ({"size": 0.5}, "size must be a whole number"),
        ({"counts": [64]}, "at least two classes"),
        ({"counts": [56, -8]}, r"counts\[1\] must be at least 0"),
        ({"counts": [0.9, 0.1]}, r"counts\[0\] must be a whole number"),
        ({"counts": "56,8"}, "counts must be a list"),
        ({"counts": {"a": 56, 1: 8}}, "cannot be sorted"),
        ({"costs": {0: -1}}, "at least 0, got -1"),
        ({"costs": [[0, -1], [1, 0]]}, "not negative"),
        ({"costs": {"bad": 2}}, "costs names 'bad'.*0, 1"),
        ({"prevalence": {2: 0.5}}, "prevalence names 2"),
        ({"prevalence": [0.5, 0.6]}, "prevalence must sum to 1"),
        ({"population": 39}, "population must be at least 40"),
        ({"ability": [0.6, 0.6]}, "ability must sum to at most 1"),
        ({"ability": 0.1}, "one value per class"),
        ({"counts": [56, 8, 8], "ability": {0: 0.1}}, "ability needs two classes"),
        ({"time_limit": 0}, "time_limit must be above 0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        optimal_proportions(**{"counts": [56, 8], "size": 40, **arguments})


def test_a_sampling_strategy_that_drops_a_class_says_so():
    best = optimal_proportions({"ill": 50, "well": 950}, size=100)
    with pytest.warns(EstimateWarning, match="no row of class 'ill'"):
        assert best.sampling_strategy == {"ill": 0, "well": 100}
