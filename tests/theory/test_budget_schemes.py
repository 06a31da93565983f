import numpy as np
import pytest

from fastboot.exceptions import DataWarning
from fastboot.resampling import ClassBudget, TargetBudget
from fastboot.theory import regression_allocation


@pytest.mark.parametrize(
    ("settings", "n_ill"),
    [
        ({}, 300),
        ({"prevalence": {"well": 0.5}}, 200),
        ({"prevalence": {"well": 0.5}, "costs": {"well": 9}}, 100),
    ],
)
def test_class_budget_follows_the_practical_rule(settings, n_ill):
    y = np.random.default_rng(0).permutation(["ill"] * 700 + ["well"] * 300)
    drawn = ClassBudget(400, n_resamples=5, **settings).indices(y)
    assert drawn.shape == (5, 400)
    assert all(len(set(rows)) == 400 for rows in drawn)
    assert (y[drawn] == "ill").sum(axis=1).tolist() == [n_ill] * 5
    assert set(drawn[0]) != set(drawn[1])


def test_class_budget_with_three_classes_and_as_a_splitter():
    y = np.repeat([0, 1, 2], [30, 20, 10])
    for drawn, held_out in ClassBudget(40, n_resamples=3).split(None, y):
        # With equal costs a class gets half its rows, and an equal part of what is left.
        assert np.bincount(y[drawn]) == pytest.approx(np.array([15, 10, 5]) + 10 / 3, abs=0.7)
        assert sorted([*drawn, *held_out]) == list(range(60))


def test_leaving_a_class_out_warns():
    with pytest.warns(DataWarning, match="none of class 1"):
        assert ClassBudget(16).indices([0] * 56 + [1] * 8).max() == 55


@pytest.mark.parametrize("n_rows", [20, 21])
def test_target_budget_is_within_a_row_of_the_allocation_below_every_threshold(n_rows):
    ranks = np.random.default_rng(0).permutation(n_rows)
    for size in range(1, n_rows + 1):
        drawn = ranks[TargetBudget(size, n_resamples=50).indices(np.exp(ranks))]
        assert drawn.shape == (50, size)
        counts = np.array([np.bincount(rows, minlength=n_rows) for rows in drawn])
        wanted = regression_allocation([1] * n_rows, size)
        assert counts.max() == 1
        assert np.abs(counts.cumsum(axis=1) - wanted.cumsum()).max() < 1
        assert not counts[:, wanted == 0].any()
        assert counts[:, wanted == 1].all()
        assert np.ptp(counts[:, wanted == 0.5], axis=0).all()


@pytest.mark.parametrize("size", [9, 30, 41, 70])
def test_equal_targets_are_treated_alike(size):
    ties = np.array([30, 1, 3, 1, 10, 7, 1, 1, 27])
    y = np.repeat(np.arange(9), ties)
    counts = np.bincount(TargetBudget(size, n_resamples=4000).indices(y).ravel(), minlength=len(y)) / 4000
    taken = np.bincount(y, counts)
    assert taken.sum() == pytest.approx(size)
    assert taken.cumsum() == pytest.approx(regression_allocation(ties, size).cumsum(), abs=0.8)
    assert counts == pytest.approx((taken / ties)[y], abs=0.04)  # five standard errors


@pytest.mark.parametrize(
    ("scheme", "y", "groups", "message"),
    [
        (ClassBudget(5), [0, 0, 1, 1], None, "at most the 4 rows"),
        (TargetBudget(5), [0.1, 0.2, 0.3, 0.4], None, "at most the 4 rows"),
        (ClassBudget(2, {"bad": 2}), [0, 0, 1, 1], None, "costs names 'bad'"),
        (ClassBudget(2), [0.1, 0.2, 0.3, 0.4], None, "needs classes"),
        (TargetBudget(2), list("aabb"), None, "needs numbers"),
        (ClassBudget(2), [0, 0, 1, 1], [0, 0, 1, 1], "groups"),
        (TargetBudget(2), [0.1, 0.2, 0.3, 0.4], [0, 0, 1, 1], "groups"),
    ],
)
def test_bad_input_is_named(scheme, y, groups, message):
    with pytest.raises(ValueError, match=message):
        scheme.indices(y, groups)
