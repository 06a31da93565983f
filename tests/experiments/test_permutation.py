import json
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, RepeatedStratifiedKFold, StratifiedKFold

import fastboot as fb
from fastboot._data import read_dataset
from fastboot.exceptions import DataWarning, EstimateWarning
from fastboot.experiments import permutation_test
from fastboot.experiments._target_permutations import TargetPermutations
from fastboot.resampling import ClassBudget, KFold

LINEAR = fb.Learner(fb.Network(hidden=()))


def table(seed=0, n=60, effect=0.0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, 3))
    return X, effect * X[:, 0] + generator.normal(size=n) > 0.4


def subjects(seed, n=16, visits=4):
    """Each subject has its own look and one label, and the two are unrelated."""
    generator, groups = np.random.default_rng(seed), np.arange(n).repeat(visits)
    X = generator.normal(size=(n, 3))[groups] + 0.1 * generator.normal(size=(n * visits, 3))
    return X, (groups % 2).astype(bool), groups


def shuffles(y, n=200, permute="auto", X=None, **settings):
    X = np.arange(len(y), dtype=float)[:, None] if X is None else X
    dataset = read_dataset(X, y, **settings)
    permutations = TargetPermutations(dataset, permute, 0)
    return [permutations.permuted_dataset(dataset, number) for number in range(1, n + 1)]


@pytest.mark.parametrize("grouped", [False, True])
def test_p_values_are_uniform_on_noise(grouped):
    tables = [subjects(seed) if grouped else (*table(seed), None) for seed in range(80)]
    found = [
        permutation_test(
            X, y, LINEAR, "brier", groups=groups, n_permutations=9, resampling=KFold(3, 1, True), rng=i
        ).p_value
        for i, (X, y, groups) in enumerate(tables)
    ]
    assert (
        stats.chisquare(np.bincount(np.rint(10 * np.array(found)).astype(int), minlength=11)[1:]).pvalue
        > 0.001
    )


@pytest.mark.parametrize("measure", ["auc", "error", "cross_entropy"])
def test_a_real_effect_gets_the_least_p_value_whichever_way_the_measure_runs(measure):
    result = permutation_test(*table(effect=3), LINEAR, measure, n_permutations=49)
    assert (result.p_value, result.n_as_good) == (1 / 50, 0)
    assert result.verdict.startswith("There is evidence")


@pytest.mark.parametrize("resampling", [KFold(4, 1, True), StratifiedKFold(4, shuffle=True)])
def test_each_score_is_what_assess_gives_for_that_labelling(resampling):
    X, y = table(effect=1)
    learner = LogisticRegression()
    result = permutation_test(X, y, learner, "auc", n_permutations=2, resampling=resampling)
    labels = [y, *(one.targets.astype(bool) for one in shuffles(y, 2))]
    expected = [fb.assess(X, one, learner, "auc", resampling=resampling)["auc"].estimate for one in labels]
    assert [result.estimate, *result.null_scores] == expected


def test_ties_count_against_the_learner():
    result = permutation_test(
        np.ones((40, 1)), np.arange(40) < 10, LINEAR, "error", n_permutations=19, copies="apart"
    )
    assert result.p_value == 1


def test_every_order_is_equally_likely():
    found = Counter(tuple(one.targets) for one in shuffles(np.arange(4) + 0.5, 1200))
    assert set(found) == set(permutations(np.arange(4) + 0.5))
    assert stats.chisquare([*found.values()]).pvalue > 0.001


def test_groups_with_one_label_keep_one():
    groups = np.array([0, 1, 1, 2, 2, 2, 3, 0])
    found = {tuple(one.targets) for one in shuffles(groups < 2, groups=groups)}
    assert found == {tuple(np.array(labels)[groups]) for labels in permutations([0, 0, 1, 1])}


@pytest.mark.parametrize(("permute", "n_ways"), [("auto", 2 * 2 * 6), ("between", 2 * 2 * 6 * 2)])
def test_groups_with_several_targets_keep_them_together(permute, n_ways):
    groups, y = np.array([2, 0, 1, 2, 0, 1, 2]), np.arange(7) + 0.5
    found = {tuple(one.targets) for one in shuffles(y, 600, permute, groups=groups)}
    assert len(found) == n_ways
    for targets in map(np.array, found):
        sets = [set(targets[groups == k]) for k in range(3)]
        assert sets[2] == set(y[groups == 2])
        assert sets[0] in [set(y[groups == k]) for k in range(1 if permute == "auto" else 2)]


def test_copies_keep_one_label_and_weights_go_where_they_belong():
    X, y = table(n=20)
    for one in shuffles(np.tile(y, 2), 20, X=np.tile(X, (2, 1)), copies="together"):
        assert np.array_equal(one.targets[:20], one.targets[20:])
    for one in shuffles(y, 20, sample_weight=1 + 2 * y):
        assert np.array_equal(one.weights, 1 + 2 * one.targets)
    for one in shuffles(y, 20, sample_weight=(weights := np.arange(20) // 5)):
        assert np.array_equal(one.weights, weights)
        assert np.array_equal(one.targets[:5], y[:5])


def test_groups_whose_size_tells_their_label_keep_the_mix_of_the_rows():
    sizes, labels = np.repeat([2, 8], 20), np.r_[np.arange(20) < 16, np.arange(20) < 4]
    groups = np.arange(40).repeat(sizes)
    found = shuffles(labels[groups], 20, groups=groups)
    assert {one.targets.sum() for one in found} == {labels[groups].sum()}
    assert len({one.targets.tobytes() for one in found}) == 20
    with pytest.raises(ValueError, match="give one row for each group"):
        shuffles(sizes[groups] == 2, groups=groups)


def test_a_scheme_in_a_list_is_drawn_anew():
    X, y = table()
    bare, listed = (
        permutation_test(X, y, LINEAR, n_permutations=5, resampling=one).null_scores
        for one in (KFold(3, 1, True), [KFold(3, 1, True)])
    )
    assert np.array_equal(bare, listed)


class OwnFolds:
    def __init__(self, folds):
        self.folds = folds

    def split(self, X, y, groups):
        return iter(self.folds)


@pytest.mark.filterwarnings("error::fastboot.exceptions.DataWarning")
@pytest.mark.parametrize("kind", ["folds", "tiny", "repeated", "predefined", "own", "groups"])
def test_listed_stratified_folds_have_a_null_of_no_skill(kind):
    """Folds that lose their balance in a shuffle train on the opposite mix, and so rank worse than chance."""
    X, y = np.random.default_rng(3).normal(size=(48, 2)), np.arange(48) // 24
    groups = np.arange(48) // 2 if kind == "groups" else None
    numbers = (np.arange(48) // 2) % 6 if kind == "groups" else np.arange(48) % (24 if kind == "tiny" else 8)
    folds = list(PredefinedSplit(numbers).split())
    resampling = {
        "repeated": list(RepeatedStratifiedKFold(n_splits=8, n_repeats=2, random_state=0).split(X, y)),
        "predefined": PredefinedSplit(numbers),
        "own": OwnFolds(folds),
    }.get(kind, folds)
    timid = fb.Learner(fb.Network(hidden=(), decay=100))
    test = permutation_test(
        X, y, timid, "auc", n_permutations=60, resampling=resampling, groups=groups, n_threads=1
    )
    assert test.null_scores.mean() == pytest.approx(0.5, abs=0.07)
    assert test.null_scores.std() > 0.05
    X[:, 0] += 3 * y
    assert (
        permutation_test(X, y, timid, n_permutations=19, resampling=resampling, groups=groups).p_value == 0.05
    )


def test_few_groups_are_said_to_allow_no_small_p_value():
    X, y, groups = subjects(0, 6)
    with pytest.warns(DataWarning, match="only 20 ways"):
        permutation_test(X, y, LINEAR, groups=groups, n_permutations=5, resampling=KFold(3, 1, True))


def test_groups_that_a_shuffle_barely_changes_are_pointed_out():
    X, y, groups = subjects(0)
    y[0] = ~y[0]
    with pytest.warns(DataWarning, match="permute='between'"):
        result = permutation_test(X, y, LINEAR, groups=groups, n_permutations=3)
    assert result.permuted == "within"


def test_an_undefined_score_is_said_to_be():
    with pytest.warns(EstimateWarning, match="no p-value"):
        result = permutation_test(
            np.arange(40.0)[:, None] % 2,
            np.arange(40) < 6,
            LINEAR,
            "precision",
            n_permutations=3,
            copies="apart",
        )
    assert np.isnan(result.p_value)
    assert "no test" in str(result)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_permutations": 0}, "n_permutations must be at least 1"),
        ({"permute": "within"}, "needs groups"),
        ({"permute": "within", "groups": table()[1]}, "would change nothing"),
        ({"measure": "calibration_slope"}, "does not say how well"),
        ({"measure": ["auc", "f1"]}, "a single measure"),
        ({"resampling": ClassBudget(30)}, "fair sample"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        permutation_test(*table(), **settings)


def test_the_command_gives_the_functions_result_and_writes_its_files(cli, tmp_path):
    words = ["permutation-test", "--example", "--hidden", 0, "--permutations", 19, "--folds", 3]
    status, out, _ = cli(*words, "--json", "--out", tmp_path)
    example = fb.tables.example_table()
    result = permutation_test(example.X, example.y, LINEAR, n_permutations=19, resampling=KFold(3, 1, True))
    assert (status, json.loads(out)["p_value"]) == (0, 0.05)
    np.testing.assert_allclose(json.loads(out)["null_scores"], result.null_scores, atol=1e-3)
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "result.json", "null_scores.png"}
    assert cli(*words, "--time", 1)[0] == 2


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.DataWarning")
@pytest.mark.parametrize("form", ["default", "splitter", "listed"])
def test_subjects_that_screening_finds_are_shuffled_and_held_out_whole(form):
    """Were they divided in the shuffles, a flexible learner would know each subject's target from its other rows."""
    rng, subject = np.random.default_rng(0), np.tile(np.arange(40), 5)
    X = pd.DataFrame(rng.normal(size=(40, 6))[subject] + rng.normal(0, 0.1, (200, 6))).add_prefix("x")
    X, y, folds = X.assign(who=[f"S{number}" for number in subject]), subject % 2, StratifiedKFold(3)
    resampling = {"default": None, "splitter": folds, "listed": list(folds.split(X, y))}[form]
    test = permutation_test(X, y, n_permutations=15, resampling=resampling, n_threads=1)
    assert (list(test.left_out), test.permuted) == (["who"], "between")
    assert test.null_scores.mean() == pytest.approx(0.5, abs=0.1)
