import numpy as np
import pytest

from fastboot.resampling import Bootstrap, ClassProportions
from tests.simulated import counts_of
from tests.twin import philox

RARE = np.array([1] * 3 + [0] * 97)


def test_draws_are_pinned_to_the_generator(variant):
    expected = [word * 10 >> 32 for block in range(3) for word in philox([42, 0], [block, 0, 2, 0])][:10]
    assert Bootstrap(3).indices(np.arange(10.0), rng=42)[2].tolist() == expected


def test_a_bootstrap_leaves_out_the_expected_share():
    counts = counts_of(Bootstrap(2000), RARE)
    assert (counts.sum(axis=1) == 100).all()
    assert (counts == 0).mean() == pytest.approx(0.99**100, abs=0.003)
    assert np.abs(counts.mean(axis=0) - 1).max() < 5 / np.sqrt(2000)


def test_a_resample_depends_on_its_number_and_the_seed_alone():
    few, many = Bootstrap(17).indices(RARE), Bootstrap(100).indices(RARE)
    np.testing.assert_array_equal(few, many[:17])
    assert not np.array_equal(few, Bootstrap(17).indices(RARE, rng=1))


def test_stratified_resamples_keep_exact_class_counts():
    assert (RARE[Bootstrap(50, stratify=True).indices(RARE)].sum(axis=1) == 3).all()


def test_a_quantity_is_stratified_by_quartile():
    y = np.arange(40.0)[::-1] + 0.5
    assert ((y[Bootstrap(20, stratify=True).indices(y)] < 10).sum(axis=1) == 10).all()


@pytest.mark.parametrize("stratify", [False, True])
def test_groups_are_drawn_whole(stratify):
    groups = np.repeat([f"s{i}" for i in range(20)], np.arange(20) % 4 + 1)
    y = np.isin(groups, ["s3", "s7"])
    for counts in counts_of(Bootstrap(30, stratify), y, groups=groups):
        per_group = {group: set(counts[groups == group]) for group in set(groups)}
        assert all(len(seen) == 1 for seen in per_group.values())
        assert sum(min(seen) for seen in per_group.values()) == 20
        assert not stratify or min(per_group["s3"]) + min(per_group["s7"]) == 2


@pytest.mark.parametrize(
    ("share", "size", "expected"), [(0.29, 100, 29), (12 / 64, 64, 12), (40 / 128, 128, 40)]
)
def test_class_proportions_are_exact_and_reported(share, size, expected):
    scheme = ClassProportions({1: share}, size, n_resamples=20)
    assert scheme.class_counts(RARE) == {0: size - expected, 1: expected}
    assert scheme.indices(RARE).shape == (20, size)
    assert (RARE[scheme.indices(RARE)].sum(axis=1) == expected).all()


def test_class_proportions_without_replacement():
    assert counts_of(ClassProportions({1: 0.1}, 30, replace=False), RARE).max() == 1
    with pytest.raises(ValueError, match="15 rows of class 1, which has 3"):
        ClassProportions({1: 0.5}, 30, replace=False).indices(RARE)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Bootstrap(0), "n_resamples must be at least 1, got 0"),
        (lambda: Bootstrap(2.5), "n_resamples must be a whole number"),
        (lambda: Bootstrap(stratify="no"), "stratify must be True or False"),
        (lambda: Bootstrap(2**31 - 1).indices(np.arange(1e6)), "GB of memory"),
        (lambda: Bootstrap().indices(RARE, groups=[1, 2]), "groups has 2 values"),
        (lambda: Bootstrap().indices(RARE, rng=-1), "rng must be at least 0"),
        (
            lambda: ClassProportions({2: 0.5}).indices(RARE),
            "names 2, which is not a class; the classes are 0, 1",
        ),
        (lambda: ClassProportions({0: 0.5, 1: 0.6}).indices(RARE), "must sum to 1"),
        (lambda: ClassProportions({1: 0.5}).indices(RARE, groups=np.arange(100)), "groups"),
    ],
)
def test_bad_schemes(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_a_constant_y_only_gives_the_number_of_rows():
    np.testing.assert_array_equal(Bootstrap(3).indices(np.zeros(100)), Bootstrap(3).indices(RARE))
