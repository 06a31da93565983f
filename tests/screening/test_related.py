"""Related rows flatter no score, whatever the job and the resampling."""

import json

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

import fastboot as fb
from fastboot.resampling import Bootstrap, ClassBudget, KFold
from tests.screening.cases import RELATED, SERIES, SYNTHETIC, codes, plain, visits

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

LINEAR, NEAREST = fb.Learner(fb.Network(())), KNeighborsClassifier(1)
X, Y, SUBJECT = visits(120, label=codes)(np.random.default_rng(0))


def auc(X, y, **options):
    """Of a learner that only recalls. No column of these tables predicts a new case."""
    estimate = fb.assess(X, y, NEAREST, "auc", **options)["auc"]
    return estimate.methods.get("out_of_bag" if estimate.method == ".632+" else "", estimate.estimate)


@pytest.mark.parametrize(
    "resampling",
    [
        KFold(5),
        Bootstrap(10),
        model_selection.KFold(5),
        model_selection.StratifiedShuffleSplit(5, test_size=0.3, random_state=0),
        [(range(350), range(350, 600))],
    ],
    ids=lambda resampling: type(resampling).__name__,
)
def test_subjects_under_any_resampling(resampling):
    assert auc(X, Y, resampling=resampling) < 0.65 < 0.8 < auc(X, Y, resampling=resampling, copies="apart")


def test_found_subjects_are_as_given_ones():
    given = fb.assess(
        X.drop(columns="c"), Y, LINEAR, "auc", resampling=KFold(3), groups=X["c"].astype("category").cat.codes
    )
    found = fb.assess(X, Y, LINEAR, "auc", resampling=KFold(3))
    assert (found["auc"].interval, found.n_groups) == (given["auc"].interval, 120)
    assert "120 subjects" in str(found).splitlines()[0]


def test_groups_or_times_of_ones_own_do_not_divide_subjects():
    pairs = np.argsort(np.argsort(SUBJECT, kind="stable")) // 2
    assert auc(X, Y, groups=pairs, resampling=KFold(5)) < 0.65
    assert auc(X, Y, time=np.arange(600)) < 0.65


def test_a_scheme_that_cannot_keep_them_together_is_refused():
    with pytest.raises(ValueError, match=r"120 subjects, which 'c' tells apart.*copies='apart'"):
        fb.assess(X, Y, LINEAR, resampling=ClassBudget(100, n_resamples=3))


def test_a_files_frame_remembers_its_subjects(cli, tmp_path):
    X.assign(y=Y).to_csv(path := tmp_path / "t.csv", index=False)
    table = fb.tables.read_table(path, target="y")
    assert table.left_out == {"c": "repeated subject"}
    some = np.flatnonzero(SUBJECT < 90)[::-1]
    for rows, n_groups in ((np.arange(600), 120), (some, 90)):
        assert fb.assess(table.X.iloc[rows], table.y[rows], LINEAR, resampling=KFold(3)).n_groups == n_groups
    assert json.loads(cli("assess", path, "--target", "y", "--resamples", 10, "--json")[1])["n_groups"] == 120
    assert codes([7])[0] not in json.dumps(table.X.attrs)


@pytest.mark.parametrize(
    "name", ["copies that were numbered", "copies with noise", "subjects without a label"]
)
def test_rows_that_are_nearly_copies(name):
    X, y, _ = RELATED[name](np.random.default_rng(1))
    assert auc(X, y, resampling=KFold(5)) < 0.65 < 0.8 < auc(X, y, resampling=KFold(5), copies="apart")


@pytest.mark.parametrize("case", [SYNTHETIC["to equal classes"], RELATED["copies that were numbered"]])
def test_oversampling_changes_neither_the_score_nor_the_probabilities(case):
    X, y, _ = case(np.random.default_rng(2))
    assert auc(X, y, resampling=KFold(5)) < 0.6
    risks = fb.tune(X, y, models="linear").model.predict_proba(X)
    assert risks.min(axis=1).mean() == pytest.approx(0.12, abs=0.03)


def test_a_series_is_judged_on_later_rows_or_by_whole_periods():
    X, y = SERIES["days"](np.random.default_rng(3))
    found, given = (fb.tune(X, y, models="linear", **more) for more in ({}, {"time": X["c"]}))
    assert (found.by_time, found.estimate, found.interval) == (True, given.estimate, given.interval)
    assert auc(X, y, resampling=KFold(4)) < auc(X, y, resampling=KFold(4), copies="apart") - 0.15


def test_validate_counts_a_subject_as_one_case():
    model = fb.fit(*plain(np.random.default_rng(4), width=5), LINEAR)
    found, given, apart = (
        fb.validate(model, X, Y, "auc", **more) for more in ({}, {"groups": X["c"]}, {"copies": "apart"})
    )
    assert (found["auc"].interval, found.n_groups) == (pytest.approx(given["auc"].interval, abs=0.02), 120)
    assert np.ptp(found["auc"].interval) > 1.7 * np.ptp(apart["auc"].interval)
