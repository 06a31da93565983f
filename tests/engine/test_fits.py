"""Scoring, slicing and saving the networks of `fit_networks`."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit

import fastboot as fb
from fastboot.exceptions import ConvergenceWarning, FastbootWarning
from fastboot.resampling import Bootstrap, ClassProportions, HoldOut, KFold, LeaveOneOut

STORED = Path(__file__).parents[1] / "models" / "fits_version_1"


def table(kind="two", n=60):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"a": generator.normal(size=n), "b": generator.normal(size=n)})
    X["kind"] = generator.choice(["x", "y", "z"], n)
    signal = X.a.to_numpy() + generator.normal(size=n)
    X.loc[::9, "b"] = np.nan
    return X, {"two": np.where(signal > 0.4, "bad", "good"), "three": np.digitize(signal, [-0.6, 0.6])}.get(
        kind, signal
    )


CASES = {
    "bootstrap": ("two", {"resampling": Bootstrap(12)}),
    "unused rows": ("two", {"resampling": HoldOut(0.3, 0.2, 12), "costs": {"bad": 3}}),
    "tuned": (
        "two",
        {"resampling": KFold(4, 3), "learner": fb.Learner(decision=fb.measures.get_measure("f1"))},
    ),
    "mixed": ("two", {"resampling": ClassProportions({"bad": 0.5}, 3000, n_resamples=12)}),
    "costs": ("three", {"resampling": ShuffleSplit(12), "costs": {0: 4}}),
    "curves": (
        "values",
        {"resampling": Bootstrap(12), "learner": fb.Learner(fb.Network(2, inputs="curves"))},
    ),
    "each row": ("values", {"resampling": LeaveOneOut()}),
}


@pytest.fixture(params=CASES, scope="module")
def case(request):
    kind, settings = CASES[request.param]
    X, y = table(kind)
    return fb.fit_networks(X, y, rng=5, **settings), X, y, "mae" if kind == "values" else "accuracy"


@pytest.mark.parametrize("rows", ["held_out", "drawn", "all"])
def test_scores_are_scikit_learns(case, rows):
    fits, X, y, measure = case
    weights = np.linspace(0.5, 2, len(y))
    function = metrics.mean_absolute_error if measure == "mae" else metrics.accuracy_score
    expected = []
    for answers, (drawn, held_out) in zip(fits.predict(X), fits.split(), strict=True):
        at = {"held_out": held_out, "drawn": drawn, "all": slice(None)}[rows]
        expected.append(function(y[at], answers[at], sample_weight=weights[at]) if len(y[at]) else np.nan)
    np.testing.assert_allclose(fits.score(measure, X, y, rows, sample_weight=weights), expected, rtol=1e-6)


def test_the_default_is_the_held_out_rows_and_any_measure_serves():
    X, y = table()
    fits = fb.fit_networks(X, y, resampling=Bootstrap(8), rng=3)
    chances = fits.predict_proba(X)[..., 0]
    expected = [
        metrics.roc_auc_score(y[at] == "bad", p[at]) for p, at in zip(chances, fits.held_out, strict=True)
    ]
    np.testing.assert_allclose(fits.score("auc", X, y), expected)
    np.testing.assert_allclose(fits.score(metrics.roc_auc_score, X, y), expected)
    with pytest.raises(ValueError, match="for regression"):
        fits.score("mae", X, y)


@pytest.mark.parametrize("which", [slice(3, 9), slice(None, None, -2), [7, 2, 2], -1, "mask"])
def test_a_part_keeps_each_networks_resample(case, which):
    fits, X, y, measure = case
    which = np.arange(len(fits)) % 3 == 1 if isinstance(which, str) else which
    numbers, part = np.atleast_1d(np.arange(len(fits))[which]), fits[which]
    np.testing.assert_array_equal(part.held_out, fits.held_out[numbers])
    np.testing.assert_array_equal(part.predict(X), fits.predict(X)[numbers])
    np.testing.assert_array_equal(part[::-1].score(measure, X, y), fits.score(measure, X, y)[numbers][::-1])


def test_bad_indexes_are_refused():
    fits = fb.fit_networks(*table(), resampling=Bootstrap(4))
    assert [len(one) for one in fits] == [1] * 4
    for which, error in (
        (4, IndexError),
        (slice(2, 2), IndexError),
        ([], IndexError),
        ("a", TypeError),
        (0.5, TypeError),
    ):
        with pytest.raises(error):
            fits[which]


def assert_same(loaded, fits, X, y, measure):
    for name in (
        "held_out",
        "status",
        "n_iter",
        "loss",
        "classes",
        "center",
        "seed",
        "instruction_sets",
        "input_names",
    ):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(fits, name))
    np.testing.assert_array_equal(loaded.predict(X), fits.predict(X))
    for rows in ("held_out", "drawn"):
        np.testing.assert_array_equal(loaded.score(measure, X, y, rows), fits.score(measure, X, y, rows))


def test_saved_fits_load_whole(case, tmp_path):
    fits, *rest = case
    for some in (fits, fits[1::3]):
        some.save(tmp_path / "fits")
        assert_same(loaded := fb.load(tmp_path / "fits"), some, *rest)
        assert_same(pickle.loads(pickle.dumps(loaded))[1:], some[1:], *rest)
    with np.load(tmp_path / "fits", allow_pickle=False) as file:
        assert {name: file[name] for name in file}["version"] == 2


def test_a_diverged_network_is_still_one_after_loading(tmp_path):
    X, y = table("values")
    with pytest.warns(ConvergenceWarning):
        fits = fb.fit_networks(X, y, fb.Learner(trainer=fb.trainers.Backprop(1e4)), resampling=Bootstrap(3))
    fits.save(tmp_path / "fits.npz")
    assert np.isnan(fb.load(tmp_path / "fits.npz").score("mse", X, y)).all()


def test_the_stored_file_of_version_1_gives_what_it_gave():
    fits, expected = fb.load(STORED / "fits.npz"), np.load(STORED / "expected.npz")
    X, y = table()
    np.testing.assert_array_equal(fits.held_out, expected["held_out"])
    np.testing.assert_allclose(fits.predict_proba(X), expected["probabilities"], atol=1e-5)
    with warnings.catch_warnings(action="error"):
        np.testing.assert_allclose(fits.score("brier", X, y), expected["brier"], atol=1e-5)


def test_damaged_and_newer_files_are_refused(tmp_path, cli):
    with np.load(STORED / "fits.npz") as file:
        arrays = dict(file)
    path = tmp_path / "fits.npz"
    for name, array in arrays.items():
        for changed in ({}, {name: array.ravel()[:1].astype("S3")}, {name: np.zeros((2, 2, 2, 2))}):
            np.savez(path, **{key: one for key, one in arrays.items() if key != name}, **changed)
            with pytest.raises(ValueError, match="damaged"):
                fb.load(path)
    np.savez(path, **arrays | {"version": np.array(3)})
    with pytest.raises(ValueError, match="fits file of format version 3, from a newer"):
        fb.load(path)
    status, _, err = cli("predict", STORED / "fits.npz", "rows.csv")
    assert (status, "not a model" in err) == (2, True)


def test_estimators_are_scored_and_sliced_but_not_saved(tmp_path):
    X, y = table()
    fits = fb.fit_networks(X, y, LogisticRegression(), resampling=KFold(3))
    np.testing.assert_allclose(fits[1:].score("error", X, y), fits.errors(X, y, "held_out")[1:])
    with pytest.raises(ValueError, match="holds no pickles"):
        fits.save(tmp_path / "fits.npz")
    assert not list(tmp_path.iterdir())


def test_other_rows_in_the_place_of_the_training_rows_are_noticed():
    X, y = table()
    fits, order = fb.fit_networks(X, y, resampling=Bootstrap(4)), np.random.default_rng(0).permutation(len(y))
    with pytest.raises(ValueError, match="another order"):
        fits.score("auc", X.iloc[order], y[order])
    with pytest.raises(ValueError, match="for new rows, give rows='all'"):
        fits.score("auc", X[:30], y[:30])
    with pytest.raises(ValueError, match="another order"):
        fits.errors(X.iloc[order], y[order], "held_out")
    with pytest.raises(ValueError, match="neither X nor y"):
        fits.errors(X.assign(a=-X.a), y[order], "held_out")
    with warnings.catch_warnings(action="error"):
        fits.score("auc", X.assign(a=X.a.to_numpy()[order]), y)
        fits.score("auc", X, y[order])
        fits.score("auc", X.iloc[order], y[order], "all")


@pytest.mark.parametrize(
    ("settings", "cause"), [({"rng": 7}, "rng=7"), ({"groups": np.arange(60) // 2}, "groups")]
)
def test_a_scheme_warns_when_it_would_not_give_the_resamples_of_its_fits(settings, cause):
    X, y = table()
    fits = fb.fit_networks(X, y, resampling=Bootstrap(13), **settings)
    for ask in (
        lambda: next(Bootstrap(13).split(X, y)),
        lambda: next(Bootstrap(13).split(X)),
        lambda: Bootstrap(13).indices(y),
    ):
        with pytest.warns(FastbootWarning, match=f"which had {cause}"):
            ask()
    with warnings.catch_warnings(action="error"):
        pairs = zip(Bootstrap(13).split(X, y, **settings), fits.split(), strict=True)
        assert all(np.array_equal(ours[0], theirs[0]) for ours, theirs in pairs)
        next(Bootstrap(13).split(X, y, rng=0))
        del fits, pairs
        next(Bootstrap(13).split(X, y))
