import json
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import KFold as ScikitLearnKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fastboot as fb
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.experiments import _pooled_training, _stability_job, stability
from fastboot.experiments._lockstep import in_lockstep
from fastboot.experiments._stability_job import StabilityJob

pytestmark = pytest.mark.filterwarnings("ignore:with only .* resamples")
LINEAR = {"models": "linear", "n_threads": 1}


def simulated(task="classification", n=300, seed=0):
    """X, y and further arguments. The slopes are 0.7 and -0.4, and the levels add 0, 0.5 and -0.5."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"a": generator.normal(size=n), "b": generator.uniform(-2, 2, n)})
    X["kind"] = generator.choice(["x", "y", "z"], n, p=[0.25, 0.5, 0.25])
    predictor = (0.7 * X["a"] - 0.4 * X["b"] + X["kind"].map({"x": 0.5, "y": 0, "z": -0.5})).to_numpy()
    if task == "classification":
        return X, (generator.logistic(size=n) < predictor - 0.5).astype(int), {}
    if task == "regression":
        return X, predictor + generator.normal(size=n), {}
    if task == "count":
        years = generator.uniform(0.5, 2, n)
        return X, generator.poisson(years * np.exp(predictor)), {"task": task, "exposure": years}
    times, dropouts = generator.exponential(np.exp(-predictor)), generator.uniform(0, 3, n)
    return X, fb.Surv(np.minimum(times, dropouts), times < dropouts), {"horizon": 1}


def models_of(boot):
    return [boot.model._with_fits(repeat.model) for repeat in boot._repeats.repeats]


def everything(boot):
    return json.dumps(boot.to_dict()), boot.to_frame().to_numpy().tobytes()


@pytest.fixture(scope="module")
def boot():
    X, y, _ = simulated()
    return stability(X, y, n_resamples=40, decision=0.3, **LINEAR)


@pytest.fixture
def orders(monkeypatch):
    """The orders of each job of training."""
    seen, train = [], _pooled_training._train

    def noting(like, pooled, recipes, flag):
        seen.append(pooled)
        return train(like, pooled, recipes, flag)

    monkeypatch.setattr(_pooled_training, "_train", noting)
    return seen


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("classification", {"models": "linear", "prevalence": {0: 0.9, 1: 0.1}}),
        ("classification", {"models": "linear", "proportions": {0: 0.3, 1: 0.7}}),
        ("regression", {"hidden": (), "resampling": fb.resampling.KFold(4)}),
        ("count", {"models": "linear"}),
        # Without trees, whose bagging would part the copies of a row in `tune`, and here does not.
        ("classification", {"effort": "quick", "models": ["linear", "additive", "small", "deep"]}),
        ("classification", {"decay": 1.0, "resampling": fb.resampling.KFold(4)}),
    ],
)
def test_each_repeat_is_what_tune_makes_of_its_resample(task, settings, monkeypatch):
    draws, train = {}, _pooled_training._train

    def from_the_random_numbers_of_tune(like, orders, recipes, flag):
        [(cv, _, _)] = orders
        draws[cv.seed] = cv.rows
        return train(replace(like, seed=cv.seed), orders, recipes, flag)

    monkeypatch.setattr(_pooled_training, "_train", from_the_random_numbers_of_tune)
    monkeypatch.setattr(_pooled_training.PooledCrossValidation, "streams", lambda cv, numbers: numbers)
    monkeypatch.setattr(StabilityJob, "batch_limit", 1)
    X, y, _ = simulated(task)
    boot = stability(X, y, n_resamples=2, n_threads=1, task=task, **settings)
    for model, (seed, rows) in zip(models_of(boot), draws.items(), strict=True):
        tuned = fb.tune(X.iloc[rows], y[rows], task=task, groups=rows, copies="apart", rng=seed, **settings)
        ours, theirs = (each._scores(each._features(X)) for each in (model, tuned.model))
        # To the rounding of float32.
        assert ours == pytest.approx(theirs, rel=1e-5, abs=1e-5)


def test_the_model_is_that_of_tune(boot):
    X, y, _ = simulated()
    tuned = fb.tune(X, y, decision=0.3, **LINEAR)
    assert np.array_equal(boot.model.predict_proba(X), tuned.model.predict_proba(X))
    assert boot.tuned.to_dict() == tuned.to_dict()


@pytest.mark.parametrize("related", ["rows", "groups", "time"])
@pytest.mark.parametrize("settings", [{"models": "linear"}, {"hidden": (), "decay": 1.0}])
def test_no_fold_divides_the_copies_of_a_row_or_a_group(related, settings, orders):
    X, y, _ = simulated()
    units = np.arange(300) // (1 if related == "rows" else 5)
    stability(X, y, n_resamples=3, **settings, **({} if related == "rows" else {related: units}))
    n_held_out = 0
    for cv, _, numbers in (order for pooled in orders for order in pooled):
        drawn = np.bincount(cv.rows, minlength=300)
        assert drawn.max() > 1
        assert pd.Series(drawn).groupby(units).nunique().max() == 1
        for number in numbers:
            trained = cv.as_trained(cv.plan.counts(number, number + 1))[0]
            held_out = cv.rows[cv.plan.held_out(number, number + 1)[0]]
            # In time order, the last folds are of all rows and judge nothing, so they need not be whole periods.
            together = units if related == "groups" else np.arange(300)
            assert not set(together[trained > 0]) & set(together[held_out])
            assert not (trained % np.maximum(drawn, 1)).any()
            n_held_out += len(held_out)
    assert n_held_out > 300


def test_a_job_pools_many_repeats_and_that_changes_no_bit(orders, monkeypatch):
    X, y, _ = simulated(n=150)
    settings = {"n_resamples": 6, "effort": "quick", "n_threads": 1}
    monkeypatch.setattr(StabilityJob, "n_lanes", 6)
    pooled = stability(X, y, **settings)
    assert max(map(len, orders)) == 6
    orders.clear()
    monkeypatch.setattr(StabilityJob, "batch_limit", 1)
    assert everything(stability(X, y, **settings | {"n_threads": 2})) == everything(pooled)
    assert max(map(len, orders)) == 1


def test_variants_are_tried_again_only_if_one_won(orders, monkeypatch):
    X, y, _ = simulated(n=150)

    def n_mixes():
        mixes = {recipe.mix.names for pooled in orders for order in pooled for recipe in order.recipes}
        orders.clear()
        return len(mixes)

    stability(X, y, n_resamples=2, **LINEAR)
    assert n_mixes() == 1
    monkeypatch.setattr(
        fb.tuning.Tuned, "chosen", property(lambda tuned: type("Won", (), {"kind": "measure"}))
    )
    assert stability(X, y, n_resamples=2, **LINEAR).n_resamples == 2
    assert n_mixes() > 1


@pytest.mark.filterwarnings("ignore:the candidates were compared")
def test_a_long_table_is_searched_on_a_subsample_and_plotted_in_part(monkeypatch, orders):
    monkeypatch.setattr(fb.tuning._split, "COMPARED_ROWS", 200)
    monkeypatch.setattr(fb.experiments._stability, "_MOST_PLOTTED_ROWS", 100)
    X, y, _ = simulated("regression", 800)
    boot = stability(X, y, n_resamples=3, **LINEAR)
    assert {order.cv.dataset.n_rows < 400 for pooled in orders for order in pooled} == {True, False}
    assert (len(boot.to_frame()), boot._plotted.stability.replicates.shape) == (800, (100, 3))
    # Four coefficients and an intercept, each off by about 1 / sqrt(800).
    assert 0.02 < boot.mape < 0.15


@pytest.mark.parametrize("task", ["classification", "regression", "count", "survival"])
def test_ratios_and_intervals_agree_with_maximum_likelihood(task):
    """Against Wald's intervals of a GLM. Exponential times are a Poisson regression of the events."""
    X, y, about = simulated(task, 1500)
    boot = stability(X, y, n_resamples=120, **LINEAR, **about)
    design = np.column_stack([np.ones(len(X)), X["a"], X["b"], X["kind"] == "x", X["kind"] == "z"])
    if task == "classification":
        glm = LogisticRegression(C=1e9, fit_intercept=False).fit(design, y)
        precisions = glm.predict_proba(design).prod(axis=1)
    elif task == "regression":
        glm = LinearRegression(fit_intercept=False).fit(design, y)
        precisions = np.full(len(X), 1 / np.var(y - glm.predict(design)))
    else:
        events, years = (y, about["exposure"]) if task == "count" else (y["event"], y["time"])
        glm = PoissonRegressor(alpha=0, fit_intercept=False).fit(design, events / years, years)
        precisions = years * glm.predict(design)
    covariance = np.linalg.inv(design.T * precisions @ design)

    def check(ends, directions):
        errors = np.sqrt(np.einsum("ri,ij,rj->r", directions, covariance, directions))
        wald = (directions @ glm.coef_.ravel())[:, None] + errors[:, None] * [-1.96, 1.96]
        # A 2.5th percentile of 120 draws is off by a quarter of a standard error, and shrinkage adds a little.
        assert np.abs((ends - wald) / errors[:, None]).mean() < 0.45
        assert np.mean(np.ptp(ends, axis=1) / errors) == pytest.approx(3.92, rel=0.2)

    ratios, spreads = boot.ratios, np.ptp(np.quantile(X[["a", "b"]], [0.25, 0.75], axis=0), axis=0)
    assert list(ratios["column"]) == ["a", "b", "kind", "kind"]
    assert list(ratios["contrast"][2:]) == ["x vs y", "z vs y"]
    names = {"classification": "odds ratio", "regression": "difference", "count": "rate ratio"}
    assert boot.ratio == names.get(task, "hazard ratio")
    ends = ratios[["low", "high"]].to_numpy()
    check(ends if task == "regression" else np.log(ends), np.diag([1, *spreads, 1, 1])[1:])
    if task != "survival":
        link = {"classification": logit, "regression": np.positive, "count": np.log}[task]
        check(link(boot.interval(X[:50], **({"exposure": 1} if about else {}))), design[:50])


def test_a_heavy_penalty_does_not_hide_a_strong_effect():
    """A ridge shares an effect between correlated columns, which no recalibration can undo."""
    a, other, noise = np.random.default_rng(0).normal(size=(3, 400))
    X, y = np.column_stack([a, a + 0.5 * other]), a + 0.5 * noise
    boot = stability(X, y, n_resamples=40, hidden=(), decay=400, resampling=fb.resampling.KFold(3))
    effect, of_a = np.ptp(np.quantile(a, [0.25, 0.75])), boot.ratios.iloc[0]
    assert of_a["estimate"] < 0.7 * effect < LinearRegression().fit(X, y).coef_[0] * effect < of_a["high"]


def test_stopping_early_does_not_hide_the_effect_of_a_level():
    X, y, _ = simulated("regression", n=600)
    boot = stability(X, y, n_resamples=10, models=["linear", "additive"], n_threads=1)
    inputs = pd.get_dummies(X, dtype=float).drop(columns="kind_y")
    assert {member.family for _, its in boot._repeats.repeats for member in its.members} == {
        "linear",
        "additive",
    }

    boot = stability(X, y, n_resamples=20, models="additive", n_threads=1)
    by_least_squares = np.ptp(LinearRegression().fit(inputs, y).coef_[2:])
    at_x, at_z = X.assign(kind="x"), X.assign(kind="z")
    unshrunk = [boot.model._with_fits(repeat.unshrunk) for repeat in boot._repeats.repeats]
    tuned, freed = (
        np.mean([model.predict(at_x) - model.predict(at_z) for model in models])
        for models in (models_of(boot), unshrunk)
    )
    assert tuned < freed == pytest.approx(by_least_squares, rel=0.1)
    assert "stay smoothed" in boot._interval_note


def test_an_additive_model_is_not_too_sure_that_a_column_has_no_effect():
    X, y, _ = simulated("regression", n=4000)
    X["sex"] = np.random.default_rng(1).choice(["f", "m"], len(X))
    ratios = stability(X, y, n_resamples=40, models="additive", n_threads=1).ratios.set_index("column")
    # The noise has a standard deviation of 1, and each sex has half the rows.
    by_least_squares = 2 * 1.96 * 2 / np.sqrt(len(X))
    assert ratios["high"]["sex"] - ratios["low"]["sex"] > 0.6 * by_least_squares


def test_the_summary_says_what_a_figure_cannot_show(boot):
    X, y, _ = simulated()
    bound = stability(X, y, n_resamples=5, decision=0.999, monotone={"a": 1}, **LINEAR)
    for words in ("every row on one side", "Monotone columns ('a')"):
        assert [words in " ".join(str(each).split()) for each in (bound, boot)] == [True, False]
    blend = stability(X, y, n_resamples=2, models=["linear", "trees"], effort="quick", n_threads=1)
    assert ["may interact" in " ".join(each._ratio_notes()) for each in (blend, boot)] == [True, False]
    with pytest.warns(EstimateWarning) as caught:
        stability(X, y, n_resamples=40, groups=np.arange(len(y)) % 3, **LINEAR)
    assert any("drew only one group" in str(each.message) for each in caught)


def test_each_row_s_figures_against_brute_force(boot):
    X, _, _ = simulated()
    own = boot.model.predict_proba(X)[:, 1]
    risks = np.array([model.predict_proba(X)[:, 1] for model in models_of(boot)])
    frame = boot.to_frame()
    assert np.array_equal(frame["prediction"], own)
    assert np.allclose(frame["mape"], np.abs(risks - own).mean(axis=0))
    assert np.array_equal(frame["classification_instability"], ((risks > 0.3) != (own > 0.3)).mean(axis=0))
    assert (boot.mape, boot.classification_instability) == pytest.approx(tuple(frame.mean().iloc[3:]))
    assert np.array_equal(boot.interval(X), frame[["low", "high"]])
    assert np.array_equal(boot.interval(X.iloc[7].to_dict()), boot.interval(X)[7:8])
    assert np.allclose(boot.interval(X, label=0), 1 - boot.interval(X)[:, ::-1])


def test_odds_are_of_the_positive_class_and_intervals_of_totals(boot):
    X, y, _ = simulated()
    reversed_ = stability(X, y, n_resamples=2, positive=0, **LINEAR)
    assert np.allclose(reversed_.ratios["estimate"], 1 / boot.ratios["estimate"])
    X, y, about = simulated("count")
    counts = stability(X.assign(years=about["exposure"]), y, n_resamples=3, exposure="years", **LINEAR)
    totals = counts.interval(X.assign(years=about["exposure"]))
    assert np.allclose(totals, counts.interval(X, exposure=1) * about["exposure"][:, None])
    assert np.array_equal(totals, counts.to_frame()[["low", "high"]])


def test_many_classes_are_each_against_the_commonest():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2000, 1))
    y = np.array(["down", "flat", "up"])[
        (X * [-1, 0, 0.5] + [0, 1, 0] + generator.gumbel(size=(2000, 3))).argmax(axis=1)
    ]
    boot = stability(X, y, n_resamples=2, hidden=(), decay=0, resampling=fb.resampling.KFold(4))
    slopes = LogisticRegression(C=1e9).fit(X, y).coef_[:, 0]
    expected = (slopes[[0, 2]] - slopes[1]) * np.ptp(np.quantile(X, [0.25, 0.75]))
    assert list(boot.ratios["class"]) == ["down", "up"]
    assert np.log(boot.ratios["estimate"]).tolist() == pytest.approx(expected, rel=0.05)
    frame = boot.to_frame()
    assert list(frame["class"]) == list(boot.model.predict(X))
    assert np.array_equal(
        boot.interval(X, label="down")[frame["class"] == "down"],
        frame.query("`class` == 'down'")[["low", "high"]],
    )
    assert "against 'flat'" in " ".join(str(boot).split())


def test_contrasts_of_awkward_columns():
    X, y, _ = simulated()
    steps = np.arange(300)
    X = X.assign(
        flag=steps % 9 == 0,
        claims=np.where(steps % 10 == 1, 3.0 + steps % 3, 0),
        gaps=np.where(steps % 7, steps % 4, np.nan),
    )
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(steps * 37 % 100, "D")
    contrasts = stability(X, y, n_resamples=2, **LINEAR).ratios.set_index("column")["contrast"]
    assert (contrasts["flag"], contrasts["claims"]) == ("True vs False", "4 vs 0")
    assert contrasts["gaps"] == "{:g} vs {:g}".format(
        *np.nanquantile(X["gaps"], [0.75, 0.25], method="inverted_cdf")
    )
    assert contrasts["day"] == "2020-03-15 vs 2020-01-25"


def test_a_scikit_learn_pipeline_gets_the_user_s_own_table():
    X, y, _ = simulated("regression")
    coder = make_column_transformer((OneHotEncoder(drop=["y"]), ["kind"]), remainder="passthrough")
    pipeline = make_pipeline(coder, LinearRegression())
    boot = stability(X, y, pipeline, n_resamples=2, resampling=fb.resampling.KFold(4))
    # The average of fits to folds, recalibrated, is close to one fit to all rows.
    assert boot.ratios["estimate"][2:].tolist() == pytest.approx(pipeline.fit(X, y)[-1].coef_[:2], rel=0.1)


def test_shards_processes_and_a_growing_checkpoint_give_the_same_bits(tmp_path, monkeypatch):
    X, y, about = simulated("survival", 150)
    settings = {"models": ["linear", "trees"], "effort": "quick", **about}
    expected = everything(stability(X, y, n_resamples=5, **settings))
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
        pytest.raises(fb.ShardFinished),
    ):
        stability(
            X,
            y,
            n_resamples=4,
            executor=executor,
            checkpoint=fb.Checkpoint(tmp_path, shard=(1, 2)),
            **settings,
        )
    done, repeat = [], StabilityJob._repeat
    monkeypatch.setattr(
        StabilityJob, "_repeat", lambda job, number, *rest: done.append(number) or repeat(job, number, *rest)
    )
    for _ in range(2):
        assert everything(stability(X, y, n_resamples=5, checkpoint=tmp_path, **settings)) == expected
        assert sorted(done) == [0, 1, 4]
    with pytest.raises(ValueError, match="families is"):
        stability(X, y, n_resamples=5, checkpoint=tmp_path, **settings | {"models": "linear"})


def test_resamples_that_give_no_model_are_counted(monkeypatch, tmp_path):
    X, y, _ = simulated()
    develop = _stability_job.repeat_development

    def refusing(request, cv, execution):
        if cv.rows[0] > 0:
            raise InputError("it lacks the first row")
        return develop(request, cv, execution)

    monkeypatch.setattr(_stability_job, "repeat_development", refusing)
    with pytest.warns(
        EstimateWarning, match="of the 40 resamples gave no model, most often because it lacks the first"
    ):
        boot = stability(X, y, n_resamples=40, checkpoint=tmp_path, **LINEAR)
    assert f"{40 - boot.n_resamples} of the 40" in str(boot).split("\n\n")[0]
    monkeypatch.setattr(
        _stability_job, "resample_of", lambda table, rows: table.take(np.flatnonzero(table.targets))
    )
    with pytest.raises(ValueError, match=r"4 of the 4 resamples gave no model.*no row of some class"):
        stability(X, y, n_resamples=4, **LINEAR)


@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_a_rare_class_is_in_every_resample_and_thin_evidence_is_warned_of(orders):
    X, y, _ = simulated()
    y = y * (y.cumsum() <= 4)
    boot = stability(X, y, n_resamples=10, **LINEAR)
    assert {y[order.cv.rows].sum() for pooled in orders for order in pooled} == {4}
    assert any("under 5 rows of some class where 'kind=x'" in text for text in boot.warnings)
    assert any("with only 10 resamples" in text for text in boot.warnings)
    X, y, _ = simulated()
    grouped = stability(X, y, n_resamples=2, groups=np.arange(300) % 10, **LINEAR)
    assert [text for text in grouped.warnings if "only 10 groups" in text or "under 5" in text] == [
        "there are only 10 groups to resample, so the intervals are rough"
    ]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"n_resamples": 1}, ValueError, "n_resamples must be at least 2"),
        ({"n_resamples": 20.5}, TypeError, "n_resamples must be a whole number"),
        ({"resampling": ScikitLearnKFold()}, TypeError, "copies of a drawn row"),
        ({"models": "linear", "hidden": 3}, ValueError, "models cannot go with hidden"),
    ],
)
def test_bad_arguments(settings, error, message):
    with pytest.raises(error, match=message):
        stability(*simulated()[:2], **settings)


def test_lockstep_serves_those_that_wait_and_leaves_no_thread_after_a_fault():
    served, n_threads = [], threading.active_count()

    def serve(asked):
        served.append(asked)
        return [10 // each for each in asked]

    calls = [lambda ask: ask(1), lambda ask: 7, lambda ask: ask(ask(2))]
    assert (in_lockstep(calls, serve), served) == ([10, 7, 2], [[1, 2], [5]])
    for faulty in (lambda ask: ask(0), lambda ask: ask(1) / 0):
        with pytest.raises(ZeroDivisionError):
            in_lockstep([calls[2], faulty, calls[2]], serve)
    assert threading.active_count() == n_threads


def test_the_plots_show_the_result(boot):
    _, y, _ = simulated()
    frame = boot.to_frame()
    dots = fb.plots.mape_instability(boot, fb.plots.file_axes()).lines[0].get_xydata()
    assert sorted(map(tuple, dots)) == sorted(zip(frame["prediction"], frame["mape"], strict=True))
    ax = fb.plots.calibration_instability(boot, fb.plots.file_axes())
    assert len(ax.collections[0].get_segments()) == 40
    curve = ax.lines[0].get_xydata()
    by_bin = frame.assign(y=y).groupby(pd.qcut(frame["prediction"], 6), observed=True)[["prediction", "y"]]
    assert np.allclose(curve, by_bin.mean())
    forest = fb.plots.ratio_estimates(boot, fb.plots.file_axes())
    assert np.array_equal(forest.lines[0].get_xdata(), boot.ratios["estimate"])
    with pytest.raises(TypeError, match="needs the result of stability, got a Tuned"):
        fb.plots.prediction_instability(boot.tuned)


def test_the_command(cli, tmp_path):
    X, y, about = simulated("count")
    X = X.rename(columns={"a": "=a"})
    table = X.assign(claims=y, years=about["exposure"]).astype({"claims": float})
    pd.concat([table[:1].assign(claims=np.nan), table]).to_csv(path := tmp_path / "t.csv", index=False)
    words = (
        "stability",
        path,
        "--target",
        "claims",
        "--task",
        "count",
        "--exposure",
        "years",
        "--models",
        "linear",
    )
    status, out, err = cli(*words, "--resamples", 5, "--json", "--out", tmp_path / "out")
    assert status == 0, err
    assert "stability: 5 of 5 resamples" in err
    expected = stability(X, y, n_resamples=5, **LINEAR, **about)
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(out)["ratios"]), expected.ratios, rtol=1e-4)
    rows = pd.read_csv(tmp_path / "out" / "stability_rows.csv")
    assert list(rows["line"]) == list(range(3, 303))
    assert np.allclose(rows["prediction"], fb.load(tmp_path / "out" / "model.npz").predict(table))
    assert pd.read_csv(tmp_path / "out" / "stability_ratios.csv")["column"][0] == "'=a"
    assert len([*(tmp_path / "out").glob("*.png")]) == 4
    assert cli(*words, "--resamples", 1)[0] == 2


@pytest.mark.parametrize("command", ["tune", "stability --resamples 3"])
def test_a_command_takes_the_threshold(command, cli, tmp_path):
    X, y, _ = simulated()
    X.assign(died=y).to_csv(path := tmp_path / "t.csv", index=False)
    words = [*command.split(), path, "--target", "died", "--models", "linear", "--decision"]
    assert cli(*words, 0.2, "--out", tmp_path / "out")[0] == 0
    assert fb.load(tmp_path / "out" / "model.npz").threshold == pytest.approx(0.2)
    assert [cli(*words, wrong)[0] for wrong in (20, "best")] == [2, 2]
