"""`Learner(objective=...)`: the route taken, what it reaches, and what it refuses."""

import pickle

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ttest_rel
from sklearn import metrics
from sklearn.linear_model import QuantileRegressor

import fastboot as fb
from fastboot._data import read_dataset
from fastboot._training.recipe import make_recipe
from fastboot.measures import CustomMeasure, get_measure
from fastboot.objectives import CostSensitiveError, CustomObjective, FigureOfMerit, SmoothMeasure
from fastboot.resampling import Bootstrap
from fastboot.trainers import LBFGS, Backprop, ConjugateGradient, Genetic
from tests.objectives.cases import REAL_TABLES, merit, ordinary, real_table, stray_positives
from tests.simulated import table

SMOOTH = ["accuracy", "error", "cost", "f1", "fbeta(2)", "balanced_accuracy", "gmean", "mcc", "auc"]
SMOOTH += ["partial_auc", "average_precision", "break_even", "lift", "brier", "mse", "rmse"]
SMOOTH += ["0.7*auc + 0.3*f1", "auc - brier", "precision, recall>=0.9", "recall[0.6:1] + specificity[0.6:1]"]
SMOOTH += ["goals(recall>=0.95, precision>=0.9)"]
SMALL, LINEAR = fb.Network((3,)), fb.Network(())


def merits(measure, X, y, network, **keywords):
    learners = ordinary(measure, network), fb.Learner(network, objective=measure)
    return [merit(measure, fb.fit(X, y, one, **keywords), X, y, **keywords) for one in learners]


def logistic_loss(y, outputs, weights):
    return weights @ (np.logaddexp(0, outputs) - y * outputs), weights * (expit(outputs) - y)


def jaccard(y_true, decided, sample_weight):
    return sample_weight @ (y_true & decided) / (sample_weight @ (y_true | decided))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("measure", SMOOTH)
def test_a_smooth_measure_ends_no_worse_than_cross_entropy(measure, n_classes):
    X, y = table(n_classes=n_classes)
    assert make_recipe(fb.Learner(objective=measure), read_dataset(X, y)).family.trainer == LBFGS()
    before, after = merits(measure, X, y, SMALL, costs={1: 3})
    assert after >= before - 1e-9


@pytest.mark.parametrize("name", ["german_credit", "haberman", "glass"])
def test_no_smooth_measure_ends_worse_on_a_real_table(name):
    X, y = real_table(name)
    for measure in SMOOTH:
        before, after = merits(measure, X, y, fb.Network((3,), decay=REAL_TABLES[name]))
        assert after >= before - 1e-9, measure


@pytest.mark.parametrize("measure", ["auc", "f1", "mcc"])
def test_the_main_measures_end_better_on_most_real_tables(measure):
    pairs = [
        merits(measure, *real_table(name), fb.Network(decay=decay)) for name, decay in REAL_TABLES.items()
    ]
    gains = np.diff(pairs)
    assert (gains >= -1e-9).all()
    assert (gains > 1e-9).mean() > 0.5


@pytest.mark.parametrize(
    ("measure", "judge"),
    [("auc", metrics.roc_auc_score), ("f1", metrics.f1_score), ("mcc", metrics.matthews_corrcoef)],
)
def test_where_the_optima_differ_it_wins_on_new_rows(measure, judge):
    X, y = stray_positives(10_000, seed=100)
    values = []
    for seed in range(10):
        for learner in (ordinary(measure, LINEAR), fb.Learner(LINEAR, objective=measure)):
            model = fb.fit(*stray_positives(500, seed), learner)
            values.append(judge(y, model.decision_function(X) if measure == "auc" else model.predict(X)))
    # On average, and not every time: a descent can stay in the local optimum near its start.
    assert ttest_rel(values[1::2], values[::2], alternative="greater").pvalue < 0.01


def test_mae_reaches_the_least_absolute_deviations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = 40 + X @ [3, -2] + rng.lognormal(0, 1.2, 300)
    network = fb.Network((), decay=0)
    ours, squares = (fb.fit(X, y, fb.Learner(network, objective=name)).predict(X) for name in ("mae", "r2"))
    least = np.abs(QuantileRegressor(alpha=0).fit(X, y).predict(X) - y).mean()
    assert np.abs(ours - y).mean() < 1.001 * least < 0.95 * np.abs(squares - y).mean()


@pytest.mark.parametrize("trainer", [ConjugateGradient(), Backprop(), Genetic(10, 5)])
def test_other_trainers_take_a_smooth_measure(trainer):
    X, y = stray_positives(400, 0)
    learners = ordinary("f1", LINEAR), fb.Learner(LINEAR, trainer, "f1")
    before, after = (metrics.f1_score(y, fb.fit(X, y, learner).predict(X)) for learner in learners)
    assert after > before + 0.03


@pytest.mark.parametrize("positive", ["no", "yes"])
@pytest.mark.parametrize("proportions", [None, {"yes": 0.6}])
def test_the_threshold_is_the_best_for_the_objective(positive, proportions):
    X, y = table()
    y, weights = np.array(["no", "yes"])[y], np.arange(len(y)) % 3 + 1
    learner = fb.Learner(SMALL, objective="precision, recall>=0.9", proportions=proportions)
    model = fb.fit(X, y, learner, positive=positive, sample_weight=weights)
    scores = model.decision_function(X) * (1 if positive == "yes" else -1)
    precisions, recalls, _ = metrics.precision_recall_curve(
        y, scores, pos_label=positive, sample_weight=weights
    )
    reached = metrics.precision_score(y, model.predict(X), pos_label=positive, sample_weight=weights)
    assert reached == pytest.approx(precisions[recalls >= 0.9].max())


def test_what_a_learner_is_judged_by_leaves_its_own_threshold_alone():
    dataset = read_dataset(*table())

    def tuned_for(objective, decision, in_hand):
        learner = fb.Learner(objective=objective, decision=decision)
        return make_recipe(learner, dataset, get_measure(in_hand)).rule.measure.name

    assert tuned_for("f1", "auto", "mcc") == tuned_for("f1", "tuned", "auc") == "f1"
    assert tuned_for("f1", "tuned", "mcc") == tuned_for("auc", "auto", "mcc") == "mcc"
    assert tuned_for("auc", "auto", "sensitivity") == "cost"


@pytest.mark.parametrize("objective", ["f1", "auc", FigureOfMerit(), CostSensitiveError()])
def test_scores_that_are_not_probabilities_are_never_given_as_such(objective):
    X, y = table()
    model = fb.fit(X, y, fb.Learner(SMALL, objective=objective))
    assert model.threshold is None
    assert metrics.roc_auc_score(y, model.decision_function(X)) > 0.8
    with pytest.raises(ValueError, match="not probabilities"):
        model.predict_proba(X)


@pytest.mark.parametrize(("squared", "ratio"), [(False, 3), (True, 9)])
def test_cost_sensitive_error_moves_the_odds_by_the_costs(squared, ratio):
    X, y = np.repeat([[0.0], [1.0]], 100, axis=0), np.repeat([0, 1, 0, 1], [90, 10, 60, 40])
    learner = fb.Learner(
        fb.Network((), decay=0), objective=CostSensitiveError(squared), decision="uncorrected"
    )
    odds = np.exp(fb.fit(X, y, learner, costs={1: 3}).decision_function(X[[0, -1]]))
    np.testing.assert_allclose(odds, [ratio * 10 / 90, ratio * 40 / 60], rtol=0.01)


@pytest.mark.parametrize("positive", [0, 1])
def test_cross_entropy_written_in_python_gives_the_same_model(positive):
    X, y = table()
    own = fb.Learner(LINEAR, objective=CustomObjective(logistic_loss, probabilistic=True))
    first, second = (fb.fit(X, y, one, positive=positive) for one in (own, fb.Learner(LINEAR)))
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-3)


def test_a_quantile_loss_in_python():
    def pinball(y, outputs, weights):
        slopes = weights * ((outputs > y) - 0.9)
        return slopes @ (outputs - y), slopes

    X, y = table(400, n_classes=0)
    model = fb.fit(X, y, fb.Learner(LINEAR, objective=CustomObjective(pinball, warm_start=True)))
    assert np.mean(y < model.predict(X)) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda y, z, w: (w @ (z - y) ** 2, 2 * (z - y)), "does not match"),
        (lambda y, z, w: (w @ (z - y) ** 2, 2 * w * (y - z)), "does not match"),
        (lambda y, z, w: (0.0, z[1:]), "shape"),
        (lambda y, z, w: (np.nan, z), "finite"),
        (lambda y, z, w: 0.0, r"must return \(loss, gradient\)"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.fit(*table(), fb.Learner(objective=CustomObjective(function)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": "sensitivity"}, "add a constraint"),
        ({"objective": "specificity"}, "add a constraint"),
        ({"objective": "precision", "trainer": Genetic()}, "add a constraint"),
        ({"objective": "size"}, "learnt nothing"),
        ({"objective": "f11"}, "objective 'f11'.*f1"),
        ({"objective": 3}, "objective must be"),
        ({"objective": FigureOfMerit}, "objective must be"),
        ({"objective": "mae"}, "regression"),
        (
            {"objective": "calibration_slope", "trainer": ConjugateGradient()},
            r"ConjugateGradient.*Genetic\(\)",
        ),
        ({"objective": metrics.roc_auc_score, "trainer": LBFGS()}, r"roc_auc_score.*Genetic\(\)"),
        ({"objective": SmoothMeasure("auc, size<=9")}, "'size' has none"),
        ({"objective": "f1", "trainer": Backprop(batch_size=1)}, "all rows at once.*LBFGS"),
        ({"objective": "f1", "trainer": LBFGS(must_fit=True)}, "must_fit"),
        ({"objective": "auc", "decision": "min_risk"}, "needs probabilities"),
        ({"objective": "auc", "decision": 0.3}, "needs probabilities"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.fit(*table(), fb.Learner(**settings))


@pytest.mark.parametrize(
    "learner",
    [
        fb.Learner(SMALL, objective="auc + f1", proportions={1: 0.5}),
        fb.Learner(SMALL, objective=FigureOfMerit()),
        fb.Learner(SMALL, Backprop(batch_size=16, max_iter=5), CostSensitiveError()),
        fb.Learner(SMALL, LBFGS(10), CustomObjective(logistic_loss)),
        fb.Learner(SMALL, Genetic(8, 4), CustomMeasure(jaccard, needs="decisions")),
    ],
)
def test_results_depend_on_the_resample_alone(learner):
    X, y = table()
    copy = pickle.loads(pickle.dumps(learner))
    assert copy == learner
    few = fb.fit_networks(X, y, learner, resampling=Bootstrap(3), n_threads=2)._fitted
    many = fb.fit_networks(X, y, copy, resampling=Bootstrap(18), n_threads=1)._fitted
    for name, array in few.arrays.items():
        np.testing.assert_array_equal(array, many.arrays[name][:3])


@pytest.mark.parametrize("trainer", [None, Genetic(6, 2)])
@pytest.mark.parametrize("measure", ["auc", "mcc"])
def test_a_resample_without_positives_still_gives_a_network(measure, trainer):
    X, y = table(20)[0], np.arange(20) < 1
    fits = fb.fit_networks(X, y, fb.Learner(SMALL, trainer, measure), resampling=Bootstrap(8))
    lacking = fits.confusion(X, y, "drawn")[:, 1].sum(axis=1) == 0
    assert lacking.any()
    assert np.isnan(fits.loss[lacking]).all()
    assert np.isfinite(fits.layers[0][0]).all()


def test_under_a_heavy_decay_cooler_stages_are_tried():
    X, y = real_table("haberman")
    before, after = merits("f1", X, y, fb.Network(decay=10))
    assert after > before
