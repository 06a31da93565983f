import itertools

import numpy as np
import pytest

from fastboot.theory import _draws, optimal_draws


@pytest.mark.parametrize(
    ("size", "best", "draws", "distinct", "cost"),
    [
        (64, 12, 8, (35.58, 5.25), 5.055),
        (64, 12, 12, (34.06, 6.39), 4.862),
        (64, 12, 32, (24.54, 7.89), 7.791),
        (128, 25, 25, (47.25, 7.72), 1.491),
        (128, 25, 64, (38.32, 8.00), 3.083),
    ],
)
def test_the_symmetry_problem(size, best, draws, distinct, cost):
    found = optimal_draws([56, 8], size)
    assert (found.best, found.exact) == (best, True)
    assert found.distinct[draws] == pytest.approx(distinct, abs=0.005)
    assert found.total_cost[draws] == pytest.approx(cost, abs=0.0005)
    assert found.distinct.sum(axis=1).argmax() == size // 8


@pytest.mark.parametrize("counts", [(3, 2), (1, 4)])
def test_against_every_possible_draw(counts):
    costs = np.array([[0.5, 2], [7, 0]])
    found = optimal_draws(counts, 5, costs)
    for second in range(6):
        outcomes = itertools.product(*[range(counts[0])] * (5 - second), *[range(counts[1])] * second)
        seen = np.array([(len(set(rows[: 5 - second])), len(set(rows[5 - second :]))) for rows in outcomes])
        assert found.distinct[second] == pytest.approx(seen.mean(axis=0))
        expected = np.mean([(counts - row) @ costs @ row / row.sum() for row in seen])
        assert found.total_cost[second] == pytest.approx(expected)


@pytest.mark.parametrize("costs", [None, [[1, 2], [9, 3]]])
def test_the_expansion_against_the_exact_sum(costs, monkeypatch):
    exact = optimal_draws([992, 32], 1024, costs)
    monkeypatch.setattr(_draws, "_MOST_CELLS", 0)
    expanded = optimal_draws([992, 32], 1024, costs)
    assert (exact.exact, expanded.exact, expanded.best) == (True, False, exact.best)
    # The terms left out are of relative order 1 / m^2, with m at least 32 distinct rows.
    assert expanded.total_cost == pytest.approx(exact.total_cost, rel=1e-4)


def test_sixteen_bits_against_simulation():
    counts, size = np.array([65280, 256]), 65536
    found = optimal_draws(counts, size)
    rng = np.random.default_rng(0)
    seen = np.array(
        [
            [
                np.count_nonzero(np.bincount(rng.integers(n, size=d)))
                for n, d in zip(counts, split, strict=True)
            ]
            for split in found.draws[[found.best] * 200]
        ]
    )
    costs = ((counts - seen) * seen[:, ::-1]).sum(axis=1) / seen.sum(axis=1)
    assert found.total_cost[found.best] == pytest.approx(costs.mean(), abs=4 * costs.std() / 200**0.5)
    assert "approximate" in str(found)


def test_other_forms_and_bad_input():
    found = optimal_draws({"symmetric": 8, "other": 56}, 64)
    assert found.to_frame().loc[found.best, "draws_symmetric"] == 12
    assert found.to_dict()["draws"][12] == [52, 12]
    with pytest.raises(ValueError, match="each with at least one row"):
        optimal_draws([56, 0], 64)
