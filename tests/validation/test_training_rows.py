"""`validate` knows the rows of training again, and takes no others for them."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import fastboot as fb
from fastboot._data import RowDigest, read_dataset
from fastboot._data.training_record import digest as digests
from tests.validation.cases import COLUMNS, LINEAR, model, patients

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
FLEXIBLE = fb.Learner(fb.Network(hidden=16, decay=0.01))


def unrelated(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 12)), columns=list("abcdefghijkl"))
    return X.assign(a=X.a.mask(X.b > 1), kind=rng.choice(["p", "q"], n_rows), y=rng.integers(0, 2, n_rows))


OLD, NEW = unrelated(300, 0), unrelated(600, 1)


@cache
def overfitted():
    return fb.fit(OLD.drop(columns="y"), OLD.y, FLEXIBLE, n_threads=1)


def through_csv(rows, **options):
    return pd.read_csv(io.StringIO(rows.to_csv(index=False, **options)))


@pytest.mark.parametrize(
    "rows",
    [
        OLD,
        OLD.sample(frac=1, random_state=0).iloc[:, ::-1],
        OLD[:40],
        through_csv(OLD),
        through_csv(OLD, float_format="%.4f"),
        OLD.astype({"c": "float32"}),
        pd.concat([OLD, NEW[:10]], ignore_index=True),
    ],
    ids=["whole", "reordered", "some", "csv", "rounded", "float32", "nearly all"],
)
def test_they_are_refused(rows, tmp_path):
    overfitted().save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match=r"the model was trained on .* never seen"):
        fb.validate(fb.load(tmp_path / "model.npz"), rows, rows.y, "auc")


def test_among_new_rows_they_are_left_out():
    rows = pd.concat([OLD, NEW], ignore_index=True).sample(frac=1, random_state=0)
    found, risk = (
        fb.validate(overfitted(), rows, rows.y, "auc", by="kind"),
        overfitted().predict_proba(rows)[:, 1],
    )
    scored = np.isin(risk, found._predictions.scores[0, :, 1]) & (risk > 1e-4) & (risk < 1 - 1e-4)
    assert (rows.index[scored] >= len(OLD)).all()
    assert found.n_scored == pytest.approx(400, abs=45)
    assert sum(part.n_rows for part in found.subgroups["kind"].values()) == found.n_scored
    assert found["auc"].estimate < 0.6 < roc_auc_score(rows.y, risk)
    assert str(found).startswith("Warning: the model was trained on about")


def test_rows_interpolated_between_them_are_not_taken_for_new():
    ones = OLD[OLD.y == 1].reset_index(drop=True)
    rows = pd.concat([OLD, ones.assign(c=0.9 * ones.c + 0.1 * ones.c.to_numpy()[::-1])], ignore_index=True)
    with pytest.raises(ValueError, match="trained on about"):
        fb.validate(overfitted(), rows, rows.y, "error")


def test_the_other_model_is_not_flattered_either():
    fresh = fb.fit(NEW.drop(columns="y"), NEW.y, LINEAR, n_threads=1)
    with pytest.raises(ValueError, match="against was trained on all"):
        fb.validate(fresh, OLD, OLD.y, "auc", against=overfitted())


def test_a_model_that_they_hardly_flatter_is_scored_and_says_so():
    rows = patients(1000, seed=0)
    for simple in (model(), fb.fit(rows[["age", "dose"]], rows.two, LogisticRegression())):
        found = fb.validate(simple, rows, rows.two, "auc")
        assert found.n_scored == 1000
        assert "trained on all these rows" in found.warnings[0]
    with pytest.raises(ValueError, match="trained on all"):
        fb.validate(fb.fit(rows[["age", "dose"]], rows.two, KNeighborsClassifier()), rows, rows.two)
    with pytest.raises(ValueError, match="trained on all"):
        fb.validate(fb.fit(OLD.drop(columns="y"), OLD.y, LINEAR), OLD, OLD.y)


def test_a_second_run_of_one_design_is_new():
    rows = patients(200)
    fitted = fb.fit(rows[COLUMNS], rows.value, FLEXIBLE, n_threads=1)
    assert fb.validate(fitted, rows, patients(200, seed=2).value, "r2").n_scored == 200
    assert fb.validate(overfitted(), OLD, NEW.y[:300], "auc", copies="apart").n_scored == 300


def digest_of(X, y, **options):
    return RowDigest.of(read_dataset(X, y, copies="auto", **options))


@pytest.mark.parametrize(("n_columns", "n_rows"), [(1, 300), (5, 40), (5, 500), (9, 200), (12, 2000)])
def test_coarse_rows_are_new_though_they_equal_old_ones(n_columns, n_rows):
    rng = np.random.default_rng(n_rows)
    for _ in range(10):
        X, y = (rng.random((2, n_rows, n_columns)) < 0.3).astype(float), rng.integers(0, 2, (2, n_rows))
        digest = digest_of(X[0], y[0])
        assert digest.overlap(X[1], y[1]) is None
        assert digest.overlap(X[0, ::-1], y[0, ::-1]).share == 1
        distinct, firsts = np.unique(X[0], axis=0, return_index=True)
        if n_columns > 1:
            assert digest_of(distinct, y[0, firsts]).overlap(X[1], y[1]) is None


def test_it_tells_little_of_one_row_and_nothing_of_its_class():
    rng = np.random.default_rng(0)
    (X, others), y = rng.normal(size=(2, 3000, 4)), rng.integers(0, 2, 3000)
    digest = digest_of(X, y)
    assert np.array_equal(digest.to_array(), digest_of(X, rng.permutation(y)).to_array())
    is_new = digest.overlap(np.vstack([X, others]), np.tile(y, 2)).is_new
    assert (is_new[:3000].sum(), is_new[3000:].mean()) == (0, pytest.approx(2 / 3, abs=0.04))


def test_a_long_table_has_a_short_digest(monkeypatch):
    monkeypatch.setattr(digests, "_MOST_DIGESTED", 1000)
    rng = np.random.default_rng(0)
    (X, others), y = rng.normal(size=(2, 10_000, 4)), rng.integers(0, 2, 10_000)
    digest = RowDigest.from_array(digest_of(X, y).to_array())
    assert len(digest.to_array()) < 400
    assert digest.overlap(X[:1000], y[:1000]).share == 1
    assert digest.overlap(others, y) is None


def test_a_damaged_digest_is_refused():
    whole = overfitted()._provenance.digest.to_array()
    for damaged in (whole[:0], whole[:50], np.full(200, 255, np.uint8)):
        with pytest.raises(ValueError, match="digest"):
            RowDigest.from_array(damaged)
