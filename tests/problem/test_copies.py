"""Copies of a row are resampled with it, and rows that merely look alike are not."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

import fastboot as fb
from fastboot._data import read_dataset
from fastboot.estimators import NetworkClassifier, TunedClassifier
from fastboot.exceptions import DataWarning
from fastboot.resampling import Bootstrap, ClassBudget, ClassProportions, HoldOut, KFold, LeaveOneOut
from tests.real_tables import table_path

pytestmark = pytest.mark.filterwarnings("error::fastboot.exceptions.DataWarning")

LINEAR, NEAREST = fb.Learner(fb.Network(())), KNeighborsClassifier(1)
ALL = np.arange(300)
KINDS = {
    "balanced": lambda rng, rare: np.r_[ALL, rng.choice(rare, 180)],
    "a tenth more": lambda rng, rare: np.r_[ALL, rng.choice(rare, 6, replace=False)],
    "tripled class": lambda rng, rare: np.r_[ALL, rare, rare],
    "a few rows often": lambda rng, rare: np.r_[ALL, np.repeat(ALL[-12:], 10)],
    "doubled": lambda rng, rare: np.r_[ALL, ALL],
    "bootstrap": lambda rng, rare: rng.choice(ALL, 300),
}


def noise(seed=0):
    """No column tells anything of the 60 rare rows."""
    return np.random.default_rng(seed).normal(size=(300, 5)), ALL < 60


def oversampled(kind="balanced"):
    (X, y), rows = noise(), KINDS[kind](np.random.default_rng(1), ALL[:60])
    return X[rows], y[rows], rows


def read(X, y, **keywords):
    return read_dataset(X, y, copies="auto", **keywords).rows


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def levels(rng, n_rows, n_columns, n_levels, dependence):
    latent = dependence * rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, n_columns))
    codes = np.digitize(latent / latent.std(), np.linspace(-1, 1, n_levels + 1)[1:-1])
    signal = codes @ rng.normal(size=n_columns) + rng.logistic(size=n_rows)
    return codes, signal > np.quantile(signal, 0.75)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("target", ["two", "four", "quantity"])
def test_the_groups_are_the_originals(kind, target):
    if (kind, target) == ("a tenth more", "quantity"):
        kind = "tripled class"  # Six copies are a fiftieth of the one stratum that a quantity has.
    rng = np.random.default_rng(2)
    codes = rng.choice(["a", "b", "c", None], (300, 3))
    X = pd.DataFrame(codes).assign(u=rng.normal(size=300).round(1), v=rng.integers(1000, size=300))
    X["u"] = X["u"].mask(rng.random(300) < 0.2)
    y = {"two": ALL < 60, "four": np.digitize(ALL, [60, 140, 220]), "quantity": rng.normal(size=300)}[target]
    rows = rng.permutation(KINDS[kind](rng, ALL[:60]))
    found = read(X.iloc[rows], y[rows])
    assert same_partition(found.groups, rows)
    assert found.n_copies == len(rows) - len(set(rows))


@pytest.mark.parametrize("dependence", [0, 1, 3])
@pytest.mark.parametrize(("n_columns", "n_levels"), [(1, 40), (2, 30), (4, 3), (8, 3), (5, 6), (16, 2)])
def test_coarse_columns_are_not_taken_for_copying(n_columns, n_levels, dependence):
    rng = np.random.default_rng(3)
    codes, y = levels(rng, 1000, n_columns, n_levels, dependence)
    one_hot = np.eye(n_levels)[codes].reshape(1000, -1)
    counts = codes.sum(axis=1) + rng.integers(2, size=1000)
    assert read(codes, y).duplicates is None
    assert read(one_hot, y).duplicates is None
    assert read(codes, counts, task="regression").duplicates is None


def test_columns_that_describe_a_few_sites_are_not_taken_for_copying():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(60, 6))[rng.integers(60, size=2000)]
    assert read(X, rng.random(2000) < 0.02).duplicates is None


def test_a_coarse_table_that_was_doubled_gets_its_own_rows_back():
    codes, y = levels(np.random.default_rng(5), 500, 3, 3, 1)
    found = read(np.tile(codes, (2, 1)), np.tile(y, 2))
    assert np.bincount(found.groups).tolist() == [2] * 500


def test_the_other_class_shows_how_seldom_a_coarse_row_repeats():
    rng = np.random.default_rng(6)
    codes, y = levels(rng, 1000, 8, 3, 0)
    rows = np.r_[np.arange(1000), rng.choice(np.flatnonzero(y), 500)]
    assert read(codes[rows], y[rows]).n_copies == pytest.approx(500, rel=0.05)


def real(name):
    X = pd.read_csv(table_path(f"{name}.csv"))
    return X, X.pop(X.columns[-1]).to_numpy()


@pytest.mark.parametrize("name", ["mammography", "breast_cancer_wisconsin", "haberman", "glass"])
def test_natural_repeats_are_left_alone(name):
    assert read(*real(name)).duplicates is None


@pytest.mark.parametrize("name", ["caravan", "hotel_rate", "adult_income", "concrete", "phoneme"])
def test_the_arenas_repeats_are_left_alone(name):
    X = pd.read_csv(table_path(f"arena/{name}.csv.gz"))
    assert read(X, X.pop(X.columns[-1])).duplicates is None


def test_a_huge_natural_clump_is_not_made_one_case():
    X, y = real("mammography")
    rows = np.random.default_rng(7).integers(len(y), size=len(y))
    found = read(X.iloc[rows], y[rows])
    assert found.n_copies == pytest.approx(len(y) - len(set(rows)), rel=0.05)
    assert np.bincount(found.groups).max() < 20


@pytest.mark.parametrize("scheme", [KFold(5, stratify=True), Bootstrap(10), HoldOut(n_repeats=5)], ids=repr)
def test_a_learner_that_memorises_gains_nothing(scheme):
    X, y, _ = oversampled()
    with pytest.warns(DataWarning, match=r"180 of the 480 .* 20.0% to 50.0%, and were left out") as told:
        result = fb.assess(X, y, NEAREST, "auc", resampling=scheme)
    apart = fb.assess(X, y, NEAREST, "auc", resampling=scheme, copies="apart")
    method = "out_of_bag" if isinstance(scheme, Bootstrap) else result["auc"].method
    assert result["auc"].methods[method] < 0.6 < 0.75 < apart["auc"].methods[method]
    assert (result.n_copies, result.n_groups, apart.n_copies) == (180, None, 0)
    assert result.warnings[0] == str(told[0].message)


def test_together_is_as_groups_and_needs_no_warning():
    X, y, rows = oversampled()
    asked = fb.fit_networks(X, y, LINEAR, resampling=Bootstrap(3), copies="together")
    grouped = fb.fit_networks(X, y, LINEAR, resampling=Bootstrap(3), groups=rows)
    assert np.array_equal(asked.loss, grouped.loss)
    codes, y = levels(np.random.default_rng(8), 200, 3, 3, 0)
    result = fb.assess(codes, y, LINEAR, resampling=KFold(3), copies="together")
    assert result.n_copies == 200 - len(np.unique(np.c_[codes, y], axis=0))
    with pytest.raises(ValueError, match="copies must be one of"):
        fb.fit(codes, y, copies=True)


@pytest.mark.parametrize(
    "scheme",
    [
        ClassBudget(100, n_resamples=3),
        ClassProportions([0.5, 0.5], n_resamples=3),
        model_selection.StratifiedKFold(3),
        [(np.arange(0, 480, 2), np.arange(1, 480, 2))],
    ],
    ids=lambda scheme: type(scheme).__name__,
)
def test_a_scheme_that_takes_single_rows_still_works_and_is_said_to_flatter(scheme):
    X, y, _ = oversampled()
    with pytest.warns(DataWarning, match="cannot keep them together"):
        fits = fb.fit_networks(X, y, LINEAR, resampling=scheme)
    assert np.array_equal(fits.loss, fb.fit_networks(X, y, LINEAR, resampling=scheme, copies="apart").loss)
    with pytest.raises(ValueError, match="copies='together', but"):
        fb.fit_networks(X, y, LINEAR, resampling=scheme, copies="together")


def test_copies_across_groups_join_them_unless_one_would_swallow_the_rest():
    X, y, rows = oversampled("doubled")
    assert read(X, y, groups=rows // 3).duplicates is None
    renamed = np.arange(600) // 3
    assert same_partition(read(X, y, groups=renamed).groups, rows // 3)
    sites = np.random.default_rng(9).integers(6, size=600)
    with pytest.warns(DataWarning, match="cannot keep them together"):
        assert fb.assess(X, y, LINEAR, groups=sites, resampling=LeaveOneOut()).n_groups == 6


def test_a_later_copy_is_not_judged_by_a_fit_to_its_original():
    X, y, _ = oversampled()
    time = np.random.default_rng(10).permutation(480)
    with pytest.warns(DataWarning, match="exact copies"):
        result = fb.assess(X, y, NEAREST, "auc", time=time)
    assert (
        result["auc"].estimate
        < 0.6
        < 0.75
        < fb.assess(X, y, NEAREST, "auc", time=time, copies="apart")["auc"].estimate
    )


def test_a_class_of_one_original_does_not_stop_tune():
    (X, _), rows = noise(), np.r_[ALL, ALL, np.zeros(31, int)]
    with pytest.warns(DataWarning, match="one or two cases of True|exact copies") as told:
        fb.tune(X[rows], rows == 0, LINEAR, proportions="natural", resampling=KFold(3))
    assert sum(one.category is DataWarning for one in told) == 2


def test_rows_without_weight_are_no_copies():
    X, y, _ = oversampled()
    assert read(X, y, sample_weight=np.arange(480) < 300).duplicates is None


def test_early_stopping_sets_copies_aside_together():
    X, y, rows = oversampled()
    learner = fb.Learner(fb.Network((8,), decay=0.01), fb.trainers.EarlyStopping())
    with pytest.warns(DataWarning, match="resampled together"):
        model = fb.fit(X, y, learner)
    assert np.array_equal(model.predict_proba(X), fb.fit(X, y, learner, groups=rows).predict_proba(X))
    apart = NetworkClassifier(decay=0.01, trainer=learner.trainer, copies="apart").fit(X, y)
    assert not np.allclose(apart.predict_proba(X), model.predict_proba(X))
    fb.fit(X, y, LINEAR)  # It holds out nothing, and so has nothing to say.


def test_every_other_entry_tells_of_copies_once():
    X, y, _ = oversampled()
    for call in (
        lambda: fb.compare(X, y, {"a": LINEAR, "b": NEAREST}, resampling=KFold(3)),
        lambda: fb.experiments.pareto_front(X, y, population_size=4, max_iter=1),
        lambda: TunedClassifier(hidden=(), decay=1, proportions="natural", resampling=KFold(3)).fit(X, y),
    ):
        with warnings.catch_warnings(record=True, action="always") as told:
            call()
        assert sum("exact copies" in str(one.message) for one in told) == 1


def test_a_long_table_keeps_copies_together_in_its_subsample(monkeypatch):
    monkeypatch.setattr("fastboot.tuning._split.COMPARED_ROWS", 200)
    monkeypatch.setattr("fastboot.tuning._split._RARE_ROWS", 10)
    X, y, _ = oversampled()
    with pytest.warns(fb.exceptions.FastbootWarning, match="exact copies|subsample"):
        tuned = fb.tune(X, y, NEAREST, measure="auc", proportions="natural", resampling=Bootstrap(8))
    assert tuned.n_compared < 480
    assert max(candidate.estimate for candidate in tuned.candidates) < 0.7


@pytest.mark.filterwarnings("ignore:.*events:fastboot.exceptions.EstimateWarning")
def test_validate_does_not_count_a_row_twice():
    model, (X, y, _) = fb.fit(*noise(1), LINEAR), oversampled("doubled")
    once = fb.validate(model, X[:300], y[:300], "auc")
    with pytest.warns(fb.exceptions.EstimateWarning, match="exact copies"):
        twice = fb.validate(model, X, y, "auc")
    apart = fb.validate(model, X, y, "auc", copies="apart")
    widths = [np.ptp(one["auc"].interval) for one in (once, twice, apart)]
    assert widths == pytest.approx(widths[0] * np.array([1, 1, 0.5**0.5]), rel=0.1)
    assert (twice.n_copies, twice.n_groups) == (300, None)


def test_the_commands(cli, tmp_path):
    warnings.simplefilter("always")
    X, y, _ = oversampled()
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path := tmp_path / "t.csv", index=False)
    quick = [path, "--target", "y", "--hidden", 0, "--decay", 1, "--resamples", 20, "--quiet"]
    pd.DataFrame(X + 0.5).add_prefix("x").assign(y=y).to_csv(new := tmp_path / "new.csv", index=False)
    for words in (["tune", *quick], ["assess", *quick], ["validate", tmp_path / "tune", new]):
        status, out, err = cli(*words, "--json", "--out", tmp_path / words[0])
        assert status == 0, err
        assert json.loads(out)["n_copies"] == 180
        assert sum("exact copies" in text for text in json.loads(out)["warnings"]) == 1
        assert "--copies apart" in err
        assert "180 rows are duplicates" in (tmp_path / words[0] / "report.html").read_text(encoding="utf-8")
        assert json.loads(cli(*words, "--json", "--copies", "apart")[1])["n_copies"] == 0


@pytest.mark.parametrize("scheme", [KFold(3), Bootstrap(4), LeaveOneOut()], ids=str)
def test_split_gives_the_resamples_of_the_fits(scheme):
    X, y, rows = oversampled()
    with pytest.warns(DataWarning, match="exact copies"):
        fits, splits = (
            fb.fit_networks(X, y, LINEAR, resampling=scheme, rng=7),
            list(scheme.split(X, y, rng=7)),
        )
    assert scheme.get_n_splits(X, y) == len(splits)
    for mask, (drawn, held_out) in zip(fits.held_out, splits, strict=True):
        assert np.flatnonzero(mask).tolist() == held_out.tolist()
        assert not set(rows[drawn]) & set(rows[held_out])
    assert any(set(rows[a]) & set(rows[b]) for a, b in scheme.split(X, y, copies="apart"))


def test_split_takes_what_is_no_table():
    assert len(list(KFold(3).split([f"text {row}" for row in ALL], noise()[1]))) == 3


def test_a_checkpoint_that_kept_copies_apart_names_the_option(tmp_path):
    X, y, _ = oversampled()
    fb.fit_networks(X, y, LINEAR, resampling=KFold(2), checkpoint=tmp_path, copies="apart")
    with pytest.warns(DataWarning, match="exact copies"), pytest.raises(ValueError, match="copies='apart'"):
        fb.fit_networks(X, y, LINEAR, resampling=KFold(2), checkpoint=tmp_path)
