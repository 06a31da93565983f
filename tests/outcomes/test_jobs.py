"""Every job, on every outcome that has more to it than one number."""

import json
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance

import fastboot as fb
from fastboot.resampling import Bootstrap, KFold
from tests.outcomes.cases import KINDS, LINEAR, UNPENALISED, answers, log_effect, table, tuned

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
each_kind = pytest.mark.parametrize("kind", KINDS)
SKILL = {"count": "gini", "amount": "gini", "survival": "c_index"}


def score_scale(model, X):
    if model.task == "survival":
        return np.log(model.predict_risk(X) / (1 - model.predict_risk(X)))
    return np.log(model.predict(X, exposure=1))


@each_kind
@pytest.mark.parametrize("models", ["auto", "linear", "additive", "small", "deep", "trees"])
def test_each_family_learns_the_effects_and_scores_as_it_expects(kind, models):
    result, (X, y, _) = tuned(kind, models), table(kind, 4000, seed=1)
    assert np.corrcoef(score_scale(result.model, X), log_effect(X))[0, 1] > 0.85
    found = fb.validate(result.model, X, y, result.measure)[result.measure].estimate
    assert found == pytest.approx(result.estimate, abs=np.ptp(result.interval))
    assert "null model" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["task"] == result.model.task


@pytest.mark.parametrize("kind", ["count", "amount", "zeros"])
def test_predictions_are_positive_and_add_up_to_the_total(kind):
    (X, y, _), result = table(kind), tuned(kind)
    assert result.model.predict(X).min() > 0
    assert result.model.predict(X).sum() == pytest.approx(y.sum(), rel=1e-5)
    assert result.held_out.sum() == pytest.approx(y.sum())
    X, y, _ = table(kind, 4000, seed=1)
    low, high = result.model.predict_interval(X).T
    assert 0.86 < np.mean((low <= y) & (y <= high)) < 0.98


@pytest.mark.parametrize("years", [10, 1000])
def test_prediction_intervals_grow_with_the_exposure(years):
    X = table("count", 2000, seed=1)[0].assign(years=years)
    y = np.random.default_rng(0).poisson(0.5 * np.exp(log_effect(X)) * years)
    low, high = tuned("count").model.predict_interval(X).T
    assert np.mean((low <= y) & (y <= high)) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_members_that_are_far_off_on_large_counts_get_no_weight(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3300, 3))
    y = rng.poisson(20 * np.exp(1.5 * X[:, 0]))
    blend, linear = (
        mean_poisson_deviance(y[300:], fb.tune(X[:300], y[:300], models=models).model.predict(X[300:]))
        for models in ("auto", "linear")
    )
    assert blend < 1.05 * linear


def test_a_duration_is_an_exposure_in_days():
    X, y, options = table("count")
    X["years"] = np.ceil(X["years"] * 365)
    durations = X.assign(years=X["years"].to_numpy().astype("m8[D]"))
    np.testing.assert_array_equal(
        fb.fit(durations, y, LINEAR, **options).predict(durations), fb.fit(X, y, LINEAR, **options).predict(X)
    )


def test_the_risks_of_all_causes_and_survival_add_up_to_one():
    model, X = tuned("competing").model, table("competing", 50, seed=1)[0]
    times = np.linspace(0, 3, 31)
    curves = model.predict_survival(X, times)
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves) <= 0).all()
    for time, alive in zip(times, curves.T, strict=True):
        np.testing.assert_allclose(
            alive + model.predict_risk(X, time) + model.predict_risk(X, time, cause=2), 1
        )
    np.testing.assert_array_equal(model.predict_proba(X)[:, 1], model.predict_risk(X, 1.5))
    np.testing.assert_allclose(
        model.predict_risk(X), sum(share * m.predict_risk(X) for share, m in model.members)
    )


def test_the_risk_allows_for_competing_events():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    rates = np.exp(0.6 * X) / 2
    ends = np.c_[rng.uniform(0, 4, 6000), rng.exponential(1 / rates)]
    model = fb.fit(X, fb.Surv(ends.min(axis=1), ends.argmin(axis=1)), UNPENALISED, horizon=2)
    truth = -np.expm1(-2 * rates.sum(axis=1)) * rates[:, 0] / rates.sum(axis=1)
    assert np.abs(model.predict_risk(X) - truth).mean() < 0.015


@pytest.mark.parametrize(
    ("settings", "threshold"),
    [
        ({"costs": {1: 3}}, 0.25),
        ({"costs": {"dead": 3}}, 0.25),
        ({"decision": 0.2}, 0.2),
        ({"measure": "f1"}, None),
    ],
)
def test_costs_and_thresholds_act_at_the_horizon(settings, threshold):
    X, y, options = table("survival")
    y = fb.Surv(y.time, np.where(y.event, "dead", "alive"))
    result = fb.tune(X, y, models="linear", **options, **settings)
    assert result.model.threshold == pytest.approx(threshold or 0.35, abs=1e-9 if threshold else 0.15)
    np.testing.assert_array_equal(
        result.model.predict(X), result.model.predict_risk(X) > result.model.threshold
    )
    assert "when its risk is above" in " ".join(str(result).split())


@each_kind
@pytest.mark.parametrize("models", ["linear", "additive", "small", "deep", "trees"])
def test_monotone_constraints_hold(kind, models):
    X, y, options = table(kind, 300)
    model = fb.tune(X, y, models=models, effort="quick", monotone={"a": 1, "noise": -1}, **options).model
    for name, sign in (("a", 1), ("noise", -1)):
        curves = np.array(
            [answers(model, X[:40].assign(**{name: value})) for value in np.linspace(-3, 3, 25)]
        )
        assert (sign * np.diff(curves, axis=0) >= -1e-6 * curves[1:]).all()
    assert np.corrcoef(score_scale(model, X), X["a"])[0, 1] > 0.5


@each_kind
def test_weights_are_repeated_rows(kind):
    X, y, options = table(kind, 400)
    weights = np.arange(400) % 3
    rows = np.repeat(np.arange(400), weights)
    weighted = fb.fit(X, y, UNPENALISED, sample_weight=weights, **options)
    repeated = fb.fit(X.iloc[rows], y[rows], UNPENALISED, **options)
    assert np.abs(answers(weighted, X) / answers(repeated, X) - 1).mean() < 0.02


@each_kind
def test_copied_rows_flatter_no_score(kind):
    X, y, options = table(kind, 150)
    rows = np.tile(np.random.default_rng(0).permutation(150), 3)
    X = X.iloc[np.tile(np.arange(150), 3)].assign(
        **{name: X[name].to_numpy()[rows] for name in {"years"} & set(X)}
    )
    for grouping in ({}, {"groups": rows}):
        result = fb.tune(X, y[rows], models="trees", effort="quick", **options, **grouping)
        score = result.scores[SKILL[result.task]]
        assert result.n_copies or grouping
        assert score.estimate - 0.5 * (result.task == "survival") < min(np.ptp(score.interval), 0.25)


@each_kind
def test_files_single_rows_and_threads_give_the_same_bits(kind, tmp_path):
    (X, y, options), model = table(kind), tuned(kind).model
    model.save(tmp_path / "model.npz")
    again = fb.tune(X, y, effort="quick", n_threads=1, **options).model
    for other in (fb.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)), again):
        np.testing.assert_array_equal(answers(other, X), answers(model, X))
    assert answers(model, X.iloc[5].to_dict()) == answers(model, X)[5]


@each_kind
def test_onnx_agrees(kind, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    X, model = table(kind, 200, seed=1)[0], tuned(kind).model
    model.to_onnx(tmp_path / "model.onnx")
    outputs = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {name: X[name].to_numpy() for name in X}
    )
    np.testing.assert_allclose(outputs[0], model.predict(X), rtol=1e-4)
    if model.task == "survival":
        np.testing.assert_allclose(outputs[1], model.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("kind", ["count", "competing"])
def test_executors_and_checkpoints(kind, tmp_path):
    X, y, options = table(kind, 200)

    def fits(y=y, **settings):
        return fb.fit_networks(X, y, resampling=Bootstrap(6), **options, **settings)

    wanted = fits()
    with ProcessPoolExecutor(2) as executor:
        np.testing.assert_array_equal(
            fits(executor=executor, checkpoint=tmp_path / "run").predict(X), wanted.predict(X)
        )
    np.testing.assert_array_equal(fits(checkpoint=tmp_path / "run").loss, wanted.loss)
    with pytest.raises(ValueError, match="checkpoint"):
        fits(y[::-1], checkpoint=tmp_path / "run")
    wanted.save(tmp_path / "fits.npz")
    skill = SKILL[wanted.task]
    np.testing.assert_array_equal(
        fb.load(tmp_path / "fits.npz").score(skill, X, y), wanted.score(skill, X, y)
    )


@each_kind
def test_assess_and_compare(kind):
    X, y, options = table(kind, 400)
    schemes = [KFold(5, 2, stratify=True), Bootstrap(20)]
    learners = {"linear": LINEAR, "null": fb.Learner(fb.Network((), decay=1e7))}
    names = (
        ["brier", "c_index", "integrated_brier", "f1"]
        if "horizon" in options
        else ["deviance", "gini", "rmse"]
    )
    compared = fb.compare(X, y, learners, names, resampling=schemes, **options)
    assert "linear" in str(compared)
    truth = fb.validate(fb.fit(X, y, LINEAR, **options), *table(kind, 5000, seed=1)[:2], names)
    for name in names:
        result = compared["linear"][name]
        for method in ("cv", ".632+", "optimism"):
            assert result.methods[method] == pytest.approx(truth[name].estimate, abs=np.ptp(result.interval))
    assert compared["linear"][names[0]].estimate < compared["null"][names[0]].estimate


def test_a_scikit_learn_glm_gets_the_exposure():
    X, y, options = table("count")
    theirs, ours = (
        fb.fit(X, y, each, **options) for each in (PoissonRegressor(alpha=0, tol=1e-8), UNPENALISED)
    )
    np.testing.assert_allclose(theirs.predict(X), ours.predict(X), rtol=5e-3)


@each_kind
def test_studies(kind):
    X, y, options = table(kind, 300)
    assert fb.experiments.permutation_test(X, y, LINEAR, n_permutations=19, **options).p_value == 0.05
    curve = fb.experiments.learning_curve(X, y, LINEAR, sizes=[0.2, 1], **options)
    assert np.isfinite(curve.to_frame()["estimate"]).all()


@each_kind
def test_explanations(kind):
    (X, y, _), model = table(kind, 200, seed=1), tuned(kind).model
    contributions = model.contributions(X)
    np.testing.assert_allclose(contributions.sum(axis=1) + model.baseline, score_scale(model, X), atol=1e-6)
    assert np.corrcoef(contributions[:, 0], X["a"])[0, 1] > 0.9
    explained = fb.explain(model, X, y)
    assert next(iter(explained.importance)) == "a"
    value, effect = explained.effects["a"].iloc[10][["value", "effect"]]
    direct = answers(model, X.assign(a=value, years=1)).mean()
    assert effect == pytest.approx(direct, rel=1e-3)


@each_kind
def test_validate_takes_anyones_predictions(kind):
    (X, y, options), model = table(kind, 800, seed=1), tuned(kind).model
    own = fb.validate(model, X, y, against=tuned(kind, "linear").model, by="ward")
    columns = {"mine": answers(model, X), "theirs": answers(tuned(kind, "linear").model, X)}
    given = fb.validate("mine", X.assign(**columns), y, against="theirs", by="ward", **options)
    assert set(own) - set(given) <= {"integrated_brier"}
    for name in given:
        assert given[name].interval == pytest.approx(own[name].interval)
        assert given.difference(name).estimate == pytest.approx(own.difference(name).estimate, abs=1e-9)
        assert given.subgroups["ward"]["x"][name].estimate == pytest.approx(
            own.subgroups["ward"]["x"][name].estimate
        )
    assert "drift" not in str(given)
    json.dumps(given.to_dict())


@pytest.mark.parametrize("labels", [["no", "yes"], ["a", "b", "c"], None])
def test_validate_takes_predictions_of_classes_and_quantities(labels):
    X = table("amount", 600)[0]
    y = log_effect(X) + np.random.default_rng(0).normal(size=600)
    y = np.take(labels, np.digitize(y, [0, 1][: len(labels) - 1])) if labels else y
    model = fb.fit(X[:300], y[:300], LINEAR)
    predictions = model.predict_proba(X[300:]) if labels else model.predict(X[300:])
    own, given = (fb.validate(each, X[300:], y[300:]) for each in (model, predictions))
    assert {name: given[name].estimate for name in given} == pytest.approx(
        {name: own[name].estimate for name in own}
    )


def test_validate_at_another_horizon():
    (X, y, _), model = table("survival", 500, seed=1), tuned("survival").model
    checked = fb.validate(model, X, y, horizon=0.8, against=model.predict_risk(X, 0.8))
    assert (checked.horizon, checked.expected) == (0.8, None)
    assert checked.difference("brier").estimate == pytest.approx(0, abs=1e-12)


@each_kind
def test_rows_of_training_are_known_again(kind):
    with pytest.raises(ValueError, match="was trained on all these rows"):
        fb.validate(tuned(kind, "trees").model, *table(kind)[:2])


@pytest.mark.parametrize("kind", ["zeros", "competing"])
@pytest.mark.parametrize(
    "trainer",
    [
        fb.trainers.Backprop(max_iter=200),
        fb.trainers.ConjugateGradient(),
        fb.trainers.AdamW(max_iter=200),
        fb.trainers.EarlyStopping(),
    ],
    ids=lambda trainer: type(trainer).__name__,
)
def test_other_trainers(kind, trainer):
    X, y, options = table(kind)
    model = fb.fit(X, y, fb.Learner(fb.Network((3,)), trainer), **options)
    assert np.corrcoef(score_scale(model, X), log_effect(X))[0, 1] > 0.7


@each_kind
@pytest.mark.parametrize("settings", [{"hidden": 3}, {"time": np.arange(300)}, {"size": 100}], ids=min)
def test_other_ways_to_tune(kind, settings):
    X, y, options = table(kind, 300)
    result = fb.tune(X, y, effort="quick", **options, **settings)
    assert np.corrcoef(score_scale(result.model, X), log_effect(X))[0, 1] > 0.7
    assert result.interval[0] < result.estimate < result.interval[1]
    assert "Model:" in str(result)
