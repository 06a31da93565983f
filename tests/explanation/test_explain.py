"""Importance and effects against their definitions, and the ways in which they are shown."""

import dataclasses
import functools
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import EstimateWarning
from fastboot.plots import NotApplicable, column_importance, effect_curve, file_axes
from tests.models.cases import KINDS, average, model_of, table
from tests.report.test_pages import Read

X, VALUE = table(300, seed=3)
LABELS = np.where(VALUE > 1, "bad", "good")
SLOPES = np.array([2.0, 1.0, 0.0])


def line(n_rows, rng):
    rows = rng.normal(size=(n_rows, 3))
    return rows, rows @ SLOPES + rng.normal(size=n_rows)


@functools.cache
def true_line():
    rows = line(100, np.random.default_rng(0))[0]
    return fb.fit(rows, rows @ SLOPES, fb.Learner(fb.Network((), decay=0)), n_threads=1)


def answers(model, rows):
    return model._scores(model._features(rows))


def test_the_intervals_cover_twice_the_variance_that_a_column_adds_to_a_line():
    rng, n_tables = np.random.default_rng(1), 100
    found = [fb.explain(true_line(), *line(400, rng)).importance for _ in range(n_tables)]
    for column in (0, 1):
        true, (low, high) = 2 * SLOPES[column] ** 2, np.array([one[column].interval for one in found]).T
        estimates = np.array([one[column].estimate for one in found])
        # Three standard errors each: of a mean, of a share of 95%, and of a standard deviation.
        assert abs(estimates.mean() - true) < 3 * estimates.std() / n_tables**0.5
        assert np.mean((low <= true) & (true <= high)) > 0.88
        assert np.mean(high - low) / 2 / 2.045 == pytest.approx(estimates.std(), rel=0.22)


@pytest.mark.parametrize(
    ("measure", "scoring"), [("auc", "roc_auc"), (None, "neg_log_loss"), ("error", "accuracy")]
)
def test_importance_agrees_with_scikit_learn_and_is_positive_whichever_way_the_measure_points(
    measure, scoring
):
    inspection = pytest.importorskip("sklearn.inspection")
    from fastboot.estimators import NetworkClassifier

    rows, value = table(2000, seed=4)
    estimator = NetworkClassifier(3).fit(X, LABELS)
    y = np.where(value > 1, "bad", "good")
    theirs = inspection.permutation_importance(estimator, rows, y, scoring=scoring, random_state=0)
    ours = fb.explain(estimator.model_, rows, y, measure=measure).importance
    assert list(ours)[:2] == ["age", "site"]
    means = dict(zip(rows, theirs.importances_mean, strict=True))
    assert (means.pop("constant"), "constant" in ours) == (0, False)
    for name, mean in means.items():
        # The two differ by their shuffles alone, which is less than the sampling of rows allows for.
        assert ours[name].interval[0] <= mean <= ours[name].interval[1]


def test_weights_act_as_the_rows_that_they_stand_for():
    rows, y = line(6000, np.random.default_rng(2))
    # They make the first column's variance a half.
    weights = np.exp(-(rows[:, 0] ** 2) / 2)
    explained = fb.explain(true_line(), rows, y, sample_weight=weights)
    assert explained.importance[0].estimate == pytest.approx(4, abs=np.ptp(explained.importance[0].interval))
    assert explained.effects[0].value.max() < 2
    only_high = fb.explain(true_line(), rows, sample_weight=rows[:, 0] > 0)
    np.testing.assert_allclose(only_high.effects[2].effect, 2 * rows[rows[:, 0] > 0, 0].mean(), atol=0.1)


def test_each_row_keeps_its_own_cost_when_that_column_is_shuffled():
    rows = X.assign(amount=np.linspace(0.5, 20, len(X)))
    masks = [np.array([[name != "amount"] for name in rows])]
    model = fb.fit(rows, LABELS, fb.Learner(fb.Network((), masks=masks)), costs={"bad": "amount"})
    found = fb.explain(model, rows, LABELS, measure="cost").importance
    assert found["amount"].estimate == 0
    assert found["age"].interval[0] > 0


@pytest.mark.parametrize("kind", KINDS)
def test_an_effect_is_the_mean_answer_with_that_value_in_every_row(kind):
    model, rows = model_of(kind), X[:40]
    explained = fb.explain(model, rows)
    assert list(explained.effects) == model.columns
    assert explained.effects["site"].value.unique().tolist() == ["north", "süd", "west"]
    for name in ("dose", "site"):
        frame = explained.effects[name]
        assert list(frame) == ["value", "effect", "low", "high", *["class"] * (len(model.classes) > 2)]
        assert (frame.low <= frame.effect).all()
        assert (frame.effect <= frame.high).all()
        # The dict also has a line for a missing cell.
        for one in pd.DataFrame(explained.to_dict()["effects"][name])[::-4].to_dict("records"):
            true = answers(model, rows.assign(**{name: one["value"]})).mean(axis=0)
            if len(model.classes):
                true = true[model.classes.tolist().index(one.get("class", model.positive))]
            assert one["effect"] == pytest.approx(true, rel=1e-5, abs=1e-6)


def test_the_band_is_two_standard_deviations_of_the_fits_and_is_called_that():
    fits = fb.fit_networks(X, VALUE, fb.Learner(fb.Network(())), resampling=fb.resampling.Bootstrap(5))
    explained = fb.explain(average(X, VALUE, fb.Learner(fb.Network(())), n=5), X[:50])
    last = explained.effects["age"].iloc[-1]
    each = fits.predict(X[:50].assign(age=last.value)).mean(axis=1)
    assert last.high - last.effect == pytest.approx(2 * each.std(), rel=1e-3)
    assert "not a confidence interval" in explained.to_dict()["band"]
    assert fb.explain(model_of("two"), X).to_dict()["band"] is None


def test_values_follow_the_spread_of_the_rows_and_keep_their_kind():
    rng = np.random.default_rng(5)
    days = pd.to_timedelta(rng.integers(0, 900, 300), "D")
    rows = pd.DataFrame({"when": pd.Timestamp("2020-01-01") + days, "wait": days, "yes": VALUE > 0})
    rows = rows.assign(
        zeros=np.maximum(VALUE - 1.5, 0), many=[f"k{n % 40}" for n in range(300)], empty=np.nan
    )
    explained = fb.explain(fb.fit(rows, VALUE, fb.Learner(fb.Network(())), keep=list(rows)), rows, VALUE)
    effects = explained.effects
    for name in rows:
        assert effects[name].value.isin(rows[name]).all()
        ax = effect_curve(explained, file_axes(), column=name)
        ax.figure.draw_without_rendering()
    assert [effects[name].value.dtype.kind for name in ("when", "wait", "yes")] == ["M", "m", "b"]
    assert [len(effects[name]) for name in ("many", "empty")] == [30, 0]
    assert len(effects["zeros"]) > 15
    content = json.loads(json.dumps(explained.to_dict()))["effects"]
    assert content["when"]["value"][0] == f"{effects['when'].value[0]:%Y-%m-%d}"
    assert content["empty"]["value"] == [None]


def test_a_long_table_is_sampled_and_says_so_and_threads_change_nothing():
    rows, value = table(900, seed=6)
    one, three = (
        fb.explain(dataclasses.replace(model_of("trees"), _n_threads=n), rows, value, max_rows=400)
        for n in (1, 3)
    )
    assert one.to_dict() == three.to_dict() == pickle.loads(pickle.dumps(one)).to_dict()
    assert "a sample of 400 of 900 rows" in str(one)
    other = fb.explain(model_of("trees"), rows, value, max_rows=400, rng=1)
    assert other.importance["age"].estimate != one.importance["age"].estimate
    frame = one.to_frame()
    assert frame.index[0] == "age"
    assert frame.loc["age"].tolist() == [
        one.importance["age"].estimate,
        *one.importance["age"].interval,
        np.ptp(one.effects["age"].effect),
    ]


def test_few_rows_or_events_get_no_interval():
    with pytest.warns(EstimateWarning, match="needs 100 rows, and there are 60"):
        assert fb.explain(model_of("two"), X[:60], LABELS[:60]).importance["age"].interval is None
    with pytest.warns(EstimateWarning, match="outside the commonest class, and there are 7"):
        explained = fb.explain(model_of("two"), X, np.where(VALUE.argsort().argsort() > 292, "bad", "good"))
    assert explained.importance["age"].estimate > 0
    assert "no interval" in str(explained)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"y": np.where(VALUE > 1, "bad", "fine")}, ValueError, "'fine'"),
        ({"y": LABELS[1:]}, ValueError, "299 values"),
        ({"measure": "auc"}, ValueError, "give y"),
        ({"y": LABELS, "measure": "r2"}, ValueError, "is for regression"),
        ({"y": LABELS, "measure": "size"}, ValueError, "networks themselves"),
        ({"y": ["good"] * 300, "measure": "auc"}, ValueError, "undefined on these rows"),
        ({"sample_weight": -VALUE}, ValueError, "negative"),
        ({"max_rows": 1}, ValueError, "max_rows"),
        ({"X": X.drop(columns="age")}, ValueError, "'age'"),
        ({"model": "model.npz"}, TypeError, "must be a Model"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        fb.explain(**{"model": model_of("two"), "X": X} | options)


def test_without_outcomes_importance_says_why_it_is_absent():
    explained = fb.explain(model_of("two"), X)
    with pytest.raises(KeyError, match="without y"):
        explained.importance["age"]
    with pytest.raises(NotApplicable, match="no y"):
        column_importance(explained, file_axes())
    with pytest.raises(ValueError, match="column must be one of 'age'"):
        effect_curve(explained, file_axes(), column="height")
    assert explained.to_frame().importance.isna().all()


def test_the_plots_draw_the_result_s_figures_and_the_page_keeps_text_as_text(tmp_path):
    name = "<b>$x$</b>"
    rows = X[["age", "site"]].rename(columns={"age": name})
    explained = fb.explain(average(rows, LABELS, n=3), rows, LABELS)
    ax = column_importance(explained, file_axes())
    assert list(ax.lines[1].get_xdata()) == explained.to_frame().importance.tolist()
    ax = effect_curve(explained, file_axes())
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), explained.effects[name][["value", "effect"]])
    [bars] = (each for each in ax.collections if each.get_transform() == ax.get_xaxis_transform())
    edges = np.unique(bars.get_paths()[0].vertices[:, 0])
    assert len(edges) == 2 * 30
    assert ax.get_xlim()[0] < edges[0] < edges[-1] < ax.get_xlim()[1]
    fb.report.write_report(explained, tmp_path / "report.html")
    page = Read(tmp_path / "report.html")
    assert f"relies most on {name}, site" in page.text
    assert len(page.figures) == 3
    assert "not a confidence interval" in page.text


def test_importance_leaves_out_the_rows_of_training_whose_noise_was_learnt_by_heart():
    rng = np.random.default_rng(0)
    rows, noise = rng.normal(size=(600, 4)), rng.normal(size=600)
    model = fb.fit(
        rows[:300], noise[:300], pytest.importorskip("sklearn.tree").DecisionTreeRegressor(random_state=0)
    )
    with pytest.warns(fb.exceptions.EstimateWarning, match="surely never saw"):
        mixed = fb.explain(model, rows, noise)
    with pytest.warns(fb.exceptions.EstimateWarning, match="trained on all these rows"):
        own = fb.explain(model, rows[:300], noise[:300])
    assert str(own).startswith("Warning: the model was trained on all")
    assert own.to_frame().importance.mean() > 0.8
    # On all the rows it would be half of that.
    assert abs(mixed.to_frame().importance.mean()) < 0.25
    assert not fb.explain(model, rows[300:], noise[300:]).warnings
