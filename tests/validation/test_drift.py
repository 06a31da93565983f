"""Drift is told from chance, and is found where deciles alone would miss it."""

import warnings

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.report import write_report
from tests.validation.cases import LINEAR, model, patients

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")


def checked(before, after, groups=None):
    rng = np.random.default_rng(0)
    X, new = (
        pd.DataFrame(cells).assign(x=lambda rows: rng.normal(size=len(rows))) for cells in (before, after)
    )
    fitted = fb.fit(X, np.arange(len(X)) % 2, LINEAR, groups=groups, n_threads=1)
    return fb.validate(fitted, new, np.arange(len(new)) % 2, "error", groups=groups)


def warned(fitted, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted.predict(rows)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(("n_before", "n_after"), [(60, 2000), (2000, 60), (150, 150)])
def test_chance_is_no_drift(n_before, n_after):
    rng = np.random.default_rng(n_before)

    def table(n):
        levels = {f"level{i}": rng.choice(list("abcdefghijkl"), n) for i in range(10)}
        rare = {f"rare{i}": (rng.random(n) < 0.1) * rng.random(n) for i in range(10)}
        return levels | rare | {f"number{i}": rng.normal(size=n) for i in range(20)}

    found = checked(table(n_before), table(n_after))
    assert sum(drift.is_clear for drift in found._drifts.values()) <= 1
    assert np.mean(list(found.drift.values())) < 0.05


def test_groups_count_only_for_the_columns_that_they_share():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 40)
    before, after = (
        {f"shared{i}": rng.normal(size=30)[groups] for i in range(5)} | {"free": rng.normal(shift, 1, 1200)}
        for shift in (0, 0.5)
    )
    found = checked(before, after, groups)
    assert [name for name, drift in found._drifts.items() if drift.is_clear] == ["free"]


@pytest.mark.parametrize(("heap", "sign"), [(0, 1), (0, -1), (np.nan, 1), (5, 1)])
@pytest.mark.parametrize("share", [0.03, 0.3])
def test_the_few_cells_beside_a_heap(heap, sign, share):
    rng = np.random.default_rng(1)
    before, alike, grown = (
        {"v": np.where(rng.random(2000) < share, sign * rng.exponential(scale, 2000), heap)}
        for scale in (9, 9, 60)
    )
    assert checked(before, alike).drift["v"] < 0.1 < 0.25 < checked(before, grown).drift["v"]


def test_a_flag_that_was_nearly_always_set():
    rows = np.arange(1000)
    assert checked({"v": 1.0 * (rows >= 40)}, {"v": 1.0 * (rows >= 400)}).drift["v"] > 0.25


def test_later_dates_are_no_drift_but_earlier_ones_are():
    before, later, earlier = ({"day": pd.date_range(year, periods=600)} for year in ("2015", "2017", "2005"))
    found = checked(before, later)
    assert list(found.drift) == ["day", "x"]
    assert found.drift["day"] == 0
    assert "day" not in " ".join(found.warnings)
    assert "'day' lies mostly outside" in checked(before, earlier).warnings[0]


def test_special_codes_are_bins_and_no_gaps():
    rng = np.random.default_rng(0)
    X, new = (
        pd.DataFrame(
            {"v": np.where(rng.random(900) < share, rng.integers(-9, -6, 900), rng.integers(0, 80, 900))}
        )
        for share in (0.2, 0.6)
    )
    fitted = fb.fit(X, np.arange(900) % 2, LINEAR)
    found = fb.validate(fitted, new, np.arange(900) % 2, "error")
    assert (list(found.drift), found._drifts["v"].missing, warned(fitted, new)) == (["v"], (0, 0), "")
    assert found.drift["v"] > 0.25


def test_a_score_of_few_values_drifts_only_if_the_rows_do():
    rng = np.random.default_rng(0)

    def table(share):
        X = pd.DataFrame(1.0 * (rng.random((800, 2)) < share), columns=["a", "b"])
        return X, 2 * X.a + X.b + rng.logistic(size=800) > 1.5

    tuned = fb.tune(*table(0.5), models="linear", n_threads=1).model
    assert fb.validate(tuned, *table(0.5), "auc").score_drift < 0.05
    assert fb.validate(tuned, *table(0.85), "auc").score_drift > 0.25


@pytest.mark.parametrize(
    ("n_rows", "n_gaps", "is_named"),
    [(600, 180, True), (600, 20, True), (5, 2, True), (600, 2, False), (1, 1, False)],
)
def test_new_gaps_are_named_on_prediction(n_rows, n_gaps, is_named):
    rows = patients(n_rows)
    assert (
        "'age' is missing" in warned(model(), rows.assign(age=rows.age.mask(rows.index < n_gaps)))
    ) == is_named


def test_the_usual_gaps_are_not_named():
    def rows(share, seed):
        table = patients(seed=seed)
        return table.assign(age=table.age.mask(table.index < 600 * share))

    fitted = fb.fit(rows(0.2, 0)[["age", "dose"]], patients(seed=0).two, LINEAR)
    assert warned(fitted, rows(0.25, 1)) == ""
    assert "60% of these rows, and was in 20% in training" in warned(fitted, rows(0.6, 1))


def test_what_is_grave_comes_first(tmp_path):
    rows = patients(150)
    found = fb.validate(model(), rows.assign(dose=rows.dose.mask(rows.index < 60)), rows.two, "auc")
    text = str(found)
    assert text.startswith("Warning: column 'dose' is missing in 40%")
    assert text.index("differ strongly") < text.index("On these rows") < text.index("Warning: too few events")
    write_report(found, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.index("is missing in 40%") < page.index("How good is it?")


def test_rows_are_paired_by_label_and_weights_have_no_unit():
    rows = patients().set_index(pd.Index([f"p{i}" for i in range(600)]))
    vectors = {"against": rows.risk, "sample_weight": rows.amount, "groups": (rows.age * 10).round()}
    plain = fb.validate(model(), rows, rows.two, **vectors)
    mixed = {name: cells.sample(frac=1, random_state=len(name)) for name, cells in vectors.items()}
    mixed["sample_weight"] *= 1e-6
    found = fb.validate(model(), rows, (rows.two + " ")[::-1], **mixed)
    pd.testing.assert_frame_equal(found.to_frame(), plain.to_frame())
    assert found.drift == pytest.approx(plain.drift)
