import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from fastboot.theory import _solver, optimal_proportions, regression_allocation, total_cost

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["multiclass"]


def brute_force(counts, size, costs, population=None):
    """The least of Eq 63 over all 3^J ways for each class to be empty, full or free."""
    population = counts if population is None else population
    caps, hessian, lowest = counts / size, -size * (costs + costs.T), np.inf
    for states in map(np.array, itertools.product(range(3), repeat=len(counts))):
        free, point = states == 2, np.where(states == 1, caps, 0)
        system = np.pad(hessian[np.ix_(free, free)], (0, 1), constant_values=1)
        system[-1, -1] = 0
        right = np.append(-(population @ costs + hessian @ point)[free], 1 - point.sum())
        point[free] = np.linalg.lstsq(system, right, rcond=None)[0][:-1]
        if abs(point.sum() - 1) < 1e-10 and np.all((point > -1e-10) & (point < caps + 1e-10)):
            lowest = min(lowest, (population - size * point) @ costs @ point)
    return lowest


def random_problem(rng, n_classes, kind="uniform"):
    counts = rng.integers(1, 200, n_classes)
    gap = np.abs(np.subtract.outer(range(n_classes), range(n_classes))).astype(float)
    shape = gap.shape
    costs = {
        "uniform": rng.uniform(0, 10, shape) * (gap > 0),
        "wide": 10 ** rng.uniform(-2, 4, shape) * (gap > 0),
        "ties": rng.integers(0, 2, shape) * (gap > 0) + (gap == n_classes - 1),
        "diagonal": rng.uniform(0, 10, shape),
        "rows": rng.uniform(1, 10, (n_classes, 1)) * (gap > 0),
        "distance": gap,
        "square": gap**2,
    }[kind]
    return counts, int(rng.integers(1, counts.sum() + 1)), costs.astype(float)


def assert_first_order_conditions(best):
    shares, size, costs, found = best.proportions, best.size, best.costs, best.multipliers
    assert shares.sum() == pytest.approx(1, abs=1e-10)
    assert np.all((shares >= 0) & (shares <= best.available / size))
    assert best.counts.sum() == size
    assert np.all(best.counts <= best.available)
    gradient = (best.population - size * shares) @ costs - size * costs @ shares
    rounding = 1e-10 * costs.max() * best.population.sum()
    assert gradient == pytest.approx(found.total + found.empty + size * found.full, abs=rounding)
    for label, empty, full in zip(best.classes, found.empty, found.full, strict=True):
        assert empty == 0 or (empty > 0 and best.active[label] == "empty")
        assert full == 0 or (full < 0 and label in best.active)


@pytest.mark.parametrize("case", CASES)
def test_reference_case(case):
    best = optimal_proportions(case["counts"], case["m"], case["cost_matrix"])
    assert best.total_cost == pytest.approx(case["cost"], rel=1e-10)
    assert (best.proved, best.convex) == (True, case["convex"])
    assert_first_order_conditions(best)
    if case["unique"]:
        assert best.proportions == pytest.approx(case["proportions"], abs=1e-9)


@pytest.mark.parametrize("kind", ["uniform", "wide", "ties", "diagonal", "rows", "distance", "square"])
def test_against_brute_force(kind):
    rng = np.random.default_rng(0)
    for n_classes in [2, 3, 4, 5] * 5 + [6]:
        problem = random_problem(rng, n_classes, kind)
        best = optimal_proportions(*problem)
        assert best.proved
        assert best.total_cost == pytest.approx(brute_force(*problem), rel=1e-8, abs=1e-8)
        assert_first_order_conditions(best)


def test_priors_in_use_and_a_class_with_no_rows_against_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(20):
        counts, size, costs = random_problem(rng, 4)
        counts[0], prevalence = 0, rng.dirichlet(np.full(4, 30))
        size = min(size, int(counts.sum()))
        best = optimal_proportions(counts, size, costs, prevalence=prevalence, population=2000)
        assert best.total_cost == pytest.approx(brute_force(counts, size, costs, 2000 * prevalence))
        assert_first_order_conditions(best)


@pytest.mark.parametrize("kind", ["uniform", "wide"])
def test_twelve_classes_are_proved_whatever_the_clock_and_the_order(kind):
    counts, size, costs = random_problem(np.random.default_rng(0), 12, kind)
    best = optimal_proportions(counts, size, costs, time_limit=1e-9)
    assert (best.proved, best.convex) == (True, False)
    assert_first_order_conditions(best)
    turned = optimal_proportions(counts[::-1], size, costs[::-1, ::-1])
    assert turned.proportions[::-1] == pytest.approx(best.proportions)
    assert optimal_proportions(counts, size, costs).proportions.tolist() == best.proportions.tolist()


@pytest.mark.parametrize("kind", ["rows", "distance", "square"])
def test_convex_problems_of_a_hundred_classes_are_proved(kind):
    counts, size, costs = random_problem(np.random.default_rng(0), 100, kind)
    best = optimal_proportions(counts, size, costs, time_limit=600)
    assert (best.proved, best.convex) == (True, True)
    assert_first_order_conditions(best)
    if kind == "distance":
        assert size * best.proportions == pytest.approx(regression_allocation(counts, size), abs=1e-6)


@pytest.mark.parametrize("n_classes", [16, 40])
def test_running_out_of_time_gives_a_feasible_mix_and_says_so(n_classes):
    counts, size, costs = random_problem(np.random.default_rng(0), n_classes)
    best = optimal_proportions(counts, size, costs, time_limit=1e-3)
    assert not best.proved
    assert "NOT proved" in str(best)
    assert best.total_cost == pytest.approx(total_cost(counts, size, best.proportions, costs))
    assert best.total_cost < best.natural_cost


def test_a_budget_of_every_row_leaves_no_choice():
    counts, _, costs = random_problem(np.random.default_rng(0), 30)
    best = optimal_proportions(counts, int(counts.sum()), costs)
    assert (best.proved, best.counts.tolist()) == (True, counts.tolist())
    assert optimal_proportions([0, 9, 0], 4).counts.tolist() == [0, 4, 0]


@pytest.mark.parametrize(
    ("size", "expected"),
    [(20, [0, 0, 0, 5, 5, 5, 5, 0, 0, 0]), (50, [5] * 10), (80, [10, 10, 10, 5, 5, 5, 5, 10, 10, 10])],
)
def test_regression_allocation_of_deciles(size, expected):
    assert regression_allocation([10] * 10, size).tolist() == expected


def test_the_search_for_large_problems_finds_optima_that_can_be_proved(monkeypatch):
    rng = np.random.default_rng(0)
    problems = [random_problem(rng, 9) for _ in range(10)]
    proved = [optimal_proportions(*problem).total_cost for problem in problems]
    monkeypatch.setattr(_solver, "_MOST_ENUMERATED", 0)
    monkeypatch.setattr(_solver, "_PATIENCE", 100)
    found = [optimal_proportions(*problem) for problem in problems]
    assert not any(best.proved for best in found)
    assert [best.total_cost for best in found] == pytest.approx(proved)
