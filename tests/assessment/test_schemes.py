import numpy as np
import pytest
from sklearn import model_selection
from sklearn.linear_model import LogisticRegression

from fastboot._data import read_dataset
from fastboot.resampling import Bootstrap, ClassProportions, HoldOut, KFold, LeaveOneOut
from fastboot.resampling._scheme import make_plan

X = np.random.default_rng(0).normal(size=(100, 2))
Y = np.repeat([0, 1, 2], [63, 24, 13])
GROUPS = np.arange(100) // 5


def plan_of(resampling, y=Y, groups=None, seed=0):
    return make_plan(resampling, read_dataset(X, y, groups=groups), seed)


@pytest.mark.parametrize("stratify", [False, True])
def test_each_repeat_holds_out_each_row_once(stratify):
    plan = plan_of(KFold(7, 3, stratify))
    held_out = plan.held_out(0, 21).reshape(3, 7, 100)
    assert (held_out.sum(axis=1) == 1).all()
    assert set(held_out.sum(axis=2).flat) == {14, 15}
    assert (held_out[0] != held_out[1]).any()
    assert (plan.counts(5, 16) == plan.counts(0, 21)[5:16]).all()
    assert (plan.counts(0, 7) != plan_of(KFold(7, 3, stratify), seed=1).counts(0, 7)).any()


def test_stratified_folds_share_each_class_evenly():
    per_class = plan_of(KFold(7, 3, True)).held_out(0, 21) @ np.eye(3)[Y]
    assert (np.ptp(per_class, axis=0) <= 1).all()


def test_stratified_bootstrap_keeps_three_positives():
    y = np.repeat([1, 0], [3, 97])
    assert (y[Bootstrap(50, stratify=True).indices(y)].sum(axis=1) == 3).all()


def test_hold_out_has_three_parts_with_their_shares_of_each_class():
    scheme = HoldOut(test=0.2, validation=0.3, n_repeats=2, stratify=True)
    for parts, (drawn, tested) in zip(scheme.parts(Y), scheme.split(X, Y), strict=True):
        assert [len(part) for part in parts] == [50, 30, 20]
        assert sorted(np.concatenate(parts)) == list(range(100))
        assert (drawn == parts[0]).all()
        assert (tested == parts[2]).all()
        for part in parts:
            assert np.bincount(Y[part]) == pytest.approx(np.bincount(Y) * len(part) / 100, abs=1)


@pytest.mark.parametrize("y", [Y, X[:, 0]])
@pytest.mark.parametrize(
    "resampling",
    [
        Bootstrap(5),
        KFold(4, 2),
        KFold(4, 2, True),
        LeaveOneOut(),
        HoldOut(0.2, 0.2, 3, True),
        model_selection.GroupKFold(4),
    ],
)
def test_no_group_crosses_a_split(resampling, y):
    plan = plan_of(resampling, y, GROUPS)
    for rows in (plan.counts(0, plan.n_resamples), plan.held_out(0, plan.n_resamples)):
        by_group = rows.reshape(-1, 20, 5)
        assert (by_group == by_group[..., :1]).all()
        assert rows.any(axis=1).all()


@pytest.mark.parametrize(
    ("scheme", "n_splits"),
    [
        (KFold(3, 2, True), 6),
        (LeaveOneOut(), 20),
        (HoldOut(), 1),
        (Bootstrap(4), 4),
        (ClassProportions({1: 0.5}, n_resamples=3), 3),
    ],
)
def test_schemes_serve_as_cv_in_scikit_learn(scheme, n_splits):
    search = model_selection.GridSearchCV(LogisticRegression(), {"C": [1.0]}, cv=scheme, error_score="raise")
    assert search.fit(X[:20], np.arange(20) % 2).n_splits_ == n_splits


def test_a_splitter_gives_its_own_splits():
    splitter = model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=1)
    plan = plan_of(splitter)
    assert plan.n_folds == 4
    for b, (drawn, tested) in enumerate(splitter.split(X, Y)):
        assert (np.flatnonzero(plan.counts(b, b + 1)) == drawn).all()
        assert (np.flatnonzero(plan.held_out(b, b + 1)) == tested).all()


def test_an_unseeded_splitter_follows_the_seed():
    splitter = model_selection.ShuffleSplit(3, train_size=0.5, test_size=0.2)
    first, again, other = (plan_of(splitter, seed=seed).counts(0, 3) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert (first.sum(axis=1) == 50).all()
    assert splitter.random_state is None


def test_listed_draws_are_those_of_the_scheme():
    listed = plan_of(Bootstrap(6).indices(Y))
    assert listed.is_bootstrap
    assert (listed.counts(0, 6) == plan_of(Bootstrap(6)).counts(0, 6)).all()
    assert not plan_of(KFold(5).indices(Y)).is_bootstrap


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: KFold(1), "n_splits must be at least 2"),
        (lambda: plan_of(KFold(21), groups=GROUPS), "only 20 groups"),
        (lambda: HoldOut(0.5, 0.5), "no rows to train on"),
        (lambda: plan_of(HoldOut(0.001)), "leaves a part empty"),
        (lambda: plan_of(5), "resampling must be a scheme"),
        (lambda: plan_of("cv"), "resampling must be a scheme"),
        (lambda: plan_of(KFold), "resampling must be a scheme"),
        (lambda: plan_of([]), "no resamples"),
        (lambda: plan_of([0, 1, 2]), "whole row numbers"),
        (lambda: plan_of([[0.5, 1, 2]]), "whole row numbers"),
        (lambda: plan_of([[0, 1, 100]]), "names row 100"),
        (lambda: plan_of([([0, 1], [1, 2])]), "both draws and holds out row 1"),
        (lambda: plan_of([([0, 1], [2, 7])], groups=GROUPS), "divides the group of row 2"),
    ],
)
def test_bad_schemes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
