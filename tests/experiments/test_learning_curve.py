import json

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

import fastboot as fb
from fastboot._data import read_dataset
from fastboot.experiments import learning_curve
from fastboot.resampling import Bootstrap, KFold, LeaveOneOut, Subsampled, make_plan

LINEAR = fb.Learner(fb.Network(hidden=()))
FOLDS = KFold(5, 2, True)


def quantity(n, n_columns, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, n_columns))
    return X, X.sum(axis=1) / np.sqrt(n_columns) + generator.normal(size=n)


def test_least_squares_follows_its_known_curve():
    """With p normal columns and n rows, the expected squared error is (1 + 1/n) (n - 2) / (n - p - 2)."""
    X, y = quantity(4000, 10)
    curve = learning_curve(X, y, LinearRegression(), "mse", sizes=[25, 50, 200], resampling=KFold(10, 10))
    for point in curve.points:
        n = point.n_rows
        assert point.estimate == pytest.approx((1 + 1 / n) * (n - 2) / (n - 12), rel=0.08)
        assert point.apparent == pytest.approx((n - 11) / n, rel=0.12)
        assert point.interval[0] < point.estimate < point.interval[1]
    assert [point.n_rows for point in curve.points] == pytest.approx([25, 50, 200], abs=2)


def test_the_last_point_is_what_assess_gives():
    X, y = quantity(150, 3)
    last = learning_curve(X, y > 0.5, measure="brier", resampling=FOLDS).points[-1]
    assessed = fb.assess(X, y > 0.5, measures="brier", resampling=FOLDS)["brier"]
    assert (last.n_rows, last.estimate, last.interval) == (120, assessed.estimate, assessed.interval)


@pytest.mark.parametrize("measure", ["mse", "r2"])
@pytest.mark.parametrize(("n", "n_columns", "helps"), [(300, 60, True), (3000, 2, False)])
def test_it_tells_a_starved_learner_from_a_sated_one(measure, n, n_columns, helps):
    curve = learning_curve(*quantity(n, n_columns), LINEAR, measure, resampling=FOLDS)
    assert curve.more_rows_help is helps
    assert curve.verdict.startswith("More rows would help." if helps else "More rows would help little.")


def test_a_users_loss_is_set_against_a_constant_answer_too():
    X, y = quantity(100, 2)
    assert learning_curve(
        X, y, LINEAR, mean_squared_error, sizes=[1], resampling=FOLDS
    ).no_skill == pytest.approx(y.var())


def test_a_halved_class_keeps_its_own_resamples_mix():
    curve = learning_curve(
        np.ones((40, 1)), np.arange(40) < 10, LINEAR, "brier", resampling=LeaveOneOut(), copies="apart"
    )
    assert curve.class_gains[True].estimate == pytest.approx(0, abs=1e-4)


def test_noise_is_not_said_to_want_more_rows():
    X, y = quantity(200, 5)
    assert not learning_curve(X, y[::-1] > 0, LINEAR, resampling=FOLDS).more_rows_help


def test_rows_of_the_rare_class_are_worth_most():
    generator = np.random.default_rng(0)
    y = np.repeat(["rare", "common"], [80, 1200])
    X = generator.normal(size=(len(y), 60)) + 0.2 * (y == "rare")[:, None]
    curve = learning_curve(X, y, fb.Learner(fb.Network((), decay=30)), resampling=FOLDS)
    assert (curve.best_class, curve.class_gains["rare"].n_rows) == ("rare", 32)
    assert "'rare'" in curve.verdict


def test_halving_a_class_does_not_pass_for_a_loss_of_calibration():
    X, y = quantity(2000, 1)
    curve = learning_curve(X, y > 1, LINEAR, "cross_entropy", sizes=[1], resampling=FOLDS)
    # Left uncorrected, half of either class would cost about 0.03.
    assert all(abs(gain.estimate) < 0.002 for gain in curve.class_gains.values())


@pytest.mark.parametrize("scheme", [KFold(4), Bootstrap(4)])
def test_fewer_rows_are_whole_groups_within_more_rows(scheme):
    X, y = quantity(120, 2)
    dataset = read_dataset(X, y, groups=(groups := np.arange(120) // 3))
    whole = make_plan(scheme, dataset, 0)
    more = whole.counts(0, 4)
    for share in (0.5, 0.2):
        plan = Subsampled.of(whole, dataset.rows, 0 * groups, np.array([share]), 0)
        fewer = plan.counts(0, 4)
        assert ((fewer == more) | (fewer == 0)).all()
        assert (np.ptp(fewer.reshape(4, 40, 3), axis=2) == 0).all()
        assert (fewer > 0).sum(axis=1) == pytest.approx(share * (whole.counts(0, 4) > 0).sum(axis=1), abs=1.5)
        assert np.array_equal(plan.held_out(0, 4), whole.held_out(0, 4))
        assert np.array_equal(plan.counts(2, 3), fewer[2:3])
        more = fewer


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sizes": [20, 100]}, "up to the 90 that a fit has"),
        ({"sizes": [0]}, "sizes must be"),
        ({"sizes": [2.5]}, "whole numbers"),
        ({"groups": np.arange(100) % 2}, "too few rows or groups"),
        ({"sizes": 50}, "sizes must list"),
        ({"learner": fb.Learner(size=30)}, "give sizes"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        learning_curve(*quantity(100, 2), **settings)


def test_the_command_prints_the_curve_and_writes_its_files(cli, tmp_path):
    words = [
        "learning-curve",
        "--example",
        "--hidden",
        0,
        "--sizes",
        "100,0.5,1",
        "--folds",
        4,
        "--repeats",
        1,
    ]
    status, out, _ = cli(*words, "--out", tmp_path)
    result = json.loads((tmp_path / "result.json").read_text())
    assert (status, len(result["points"]), result["measure"]) == (0, 3, "auc")
    assert result["verdict"] in " ".join(out.split())
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "result.json", "learning_curve.png"}
    assert cli(*words, "--sizes", "many")[0] == 2
