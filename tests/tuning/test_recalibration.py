import numpy as np
import onnxruntime
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit
from sklearn.linear_model import LogisticRegression, QuantileRegressor, Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import fastboot as fb
from fastboot._outcomes import Classification, Prior, Recalibration

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")

FEW = {"resampling": fb.resampling.Bootstrap(12), "n_threads": 1}
NATURAL = {"proportions": "natural", **FEW}
STIFF = {"hidden": (), "decay": 300, **NATURAL}


def table(n_rows, seed=0, n_classes=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    if not n_classes:
        return X, 5 + 2 * X[:, 0] - X[:, 1] + rng.normal(size=n_rows)
    logits = 1.3 * X[:, :n_classes] - np.arange(n_classes)
    return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def slope_on(model, X, y):
    return LogisticRegression(C=1e9).fit(logit(model.predict_proba(X)[:, 1:]), y).coef_.item()


def fit_of(outputs, y, prior, units=None, weights=None):
    outcome, _ = Classification.read(np.arange(outputs.shape[1]))
    units, weights = (
        np.arange(len(y)) if units is None else units,
        np.ones(len(y)) if weights is None else weights,
    )
    return outcome.fit_recalibration(np.exp(outputs), y, weights, units, prior)


def test_with_flat_priors_it_is_maximum_likelihood():
    X, y = table(500, n_classes=3)
    outputs = log_softmax(0.5 * X[:, :3], axis=1)

    def loss(parameters):
        logits = parameters[0] * outputs + np.r_[0, parameters[1:]]
        return -log_softmax(logits, axis=1)[np.arange(len(y)), y].sum()

    slope, *intercepts = minimize(loss, [1.0, 0, 0]).x
    found = fit_of(outputs, y, Prior(1e3, 1e3)).recalibration
    assert [found.slope, *(found.intercepts[1:] - found.intercepts[0])] == pytest.approx(
        [slope, *intercepts], abs=0.01
    )


def test_the_less_the_rows_tell_the_less_is_changed():
    X, y = table(2000)
    outputs, prior = log_softmax(0.65 * X[:, :2] - [0, 0.5], axis=1), Prior(0.3, 1)
    many, few = (fit_of(outputs[:n], y[:n], prior).recalibration.slope for n in (2000, 30))
    assert many == pytest.approx(2, abs=0.2)
    assert 1 < few < 1.6
    # Neither repeats within a group nor the unit of the weights add anything.
    rows = np.arange(30).repeat(20)
    assert fit_of(outputs[rows], y[rows], prior, units=rows).recalibration.slope == pytest.approx(
        few, abs=0.1
    )
    assert fit_of(outputs[:30], y[:30], prior, weights=np.full(30, 1e6)).recalibration.slope == pytest.approx(
        few
    )


@pytest.mark.parametrize("is_forward", [False, True])
def test_each_fold_is_scored_as_by_a_fit_without_it(is_forward):
    X, y = table(2000)
    outputs, prior, folds = log_softmax(X[:, :2], axis=1), Prior(1e3, 1e3), np.arange(2000) // 500
    found = fit_of(outputs, y, prior).cross_fitted(folds, is_forward, keeps_level=False)
    seen = folds < 2 if is_forward else folds != 2
    logits = np.diff(outputs)
    expected = LogisticRegression(C=1e9).fit(logits[seen], y[seen]).predict_proba(logits[folds == 2])
    np.testing.assert_allclose(found[folds == 2], expected, atol=0.005)


@pytest.mark.parametrize(
    "settings",
    [
        STIFF,
        {"hidden": 12, "decay": 0.001, **NATURAL},
        {"learner": fb.Learner(fb.Network(()), objective="auc"), **NATURAL},
        {"learner": LogisticRegression(C=0.003, class_weight="balanced"), **NATURAL},
        {"learner": GaussianNB(), **NATURAL},
    ],
    ids=["timid", "overfitted", "ranking", "balanced", "bold"],
)
def test_new_rows_get_calibrated_probabilities(settings):
    X, y = table(6000)
    X = np.tile(X, 5) if isinstance(settings.get("learner"), GaussianNB) else X
    tuned = fb.tune(X[:1000], y[:1000], **settings)
    # A slope from 1,000 rows has a standard error of 0.07, and the model averages more fits than judged a row.
    assert slope_on(tuned.model, X[1000:], y[1000:]) == pytest.approx(1, abs=0.3)
    assert tuned.held_out[:, 1][~np.isnan(tuned.held_out[:, 1])].mean() == pytest.approx(
        y[:1000].mean(), abs=0.01
    )
    assert tuned.model.predict_proba(X[1000:])[:, 1].mean() == pytest.approx(y[1000:].mean(), abs=0.03)


def test_an_estimator_that_rules_classes_out_is_smoothed():
    X, y = table(2000)
    model = fb.tune(X[:400], y[:400], DecisionTreeClassifier(), **NATURAL).model
    risks = model.predict_proba(X[400:])
    assert risks.min() > 1e-3
    assert log_loss(y[400:], risks) < log_loss(y[400:], np.full(1600, y.mean()))


def test_costs_act_on_the_recalibrated_probabilities():
    X, y = table(1000)
    model = fb.tune(X, y, costs={1: 9}, decision="min_risk", **STIFF).model
    flagged, true_risks = model.predict(X) == 1, expit(1.3 * (X[:, 1] - X[:, 0]) - 1)
    np.testing.assert_array_equal(flagged, model.predict_proba(X)[:, 1] > 0.1)
    assert np.mean(flagged == (true_risks > 0.1)) > 0.93


def test_a_prevalence_only_shifts_the_recalibrated_logits():
    X, y = table(600)
    plain, rare = (
        fb.tune(X, y, measure="brier", prevalence=given, **STIFF) for given in (None, {0: 0.98, 1: 0.02})
    )
    gaps = logit(rare.model.predict_proba(X)[:, 1]) - logit(plain.model.predict_proba(X)[:, 1])
    # Not in every row, since it is probabilities that are averaged.
    assert np.median(gaps) == pytest.approx(logit(0.02) - logit(y.mean()), abs=0.05)


def test_on_noise_no_score_is_flattered():
    gains, changes_of_auc = [], []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        y, logits = rng.permutation(100) % 2, rng.normal(size=100)
        outputs = log_softmax(np.outer(logits, [0, 1]), axis=1)
        risks = fit_of(outputs, y, Prior(2, 1)).cross_fitted(np.arange(100) % 8, False, keeps_level=True)[
            :, 1
        ]
        gains.append(np.log(2) + np.log(np.where(y, risks, 1 - risks)).mean())
        changes_of_auc.append(roc_auc_score(y, risks) - roc_auc_score(y, logits))
    assert np.mean(gains) < 0
    assert -0.02 < np.mean(changes_of_auc) < 0.002


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("family", ["additive", "trees"])
def test_it_is_built_into_each_fit_and_so_into_files_and_graphs(family, n_classes, tmp_path):
    X, y = table(150, n_classes=n_classes)
    folds = fb.resampling.KFold(2)
    tuned = fb.tune(X, y, models=family, measure="mse", resampling=folds, n_threads=1)
    fitted, features = tuned.model._heaviest[:1], tuned.model._features(X)
    step = Recalibration(1.7, np.linspace(0.5, -1, fitted.outcome.n_outputs))
    np.testing.assert_allclose(
        fitted.recalibrated(step).average(features),
        fitted.outcome.recalibrated(fitted.average(features), step),
        atol=1e-5,
    )
    tuned.model.to_onnx(tmp_path / "graph")
    session = onnxruntime.InferenceSession(str(tmp_path / "graph"))
    exported = session.run(None, {str(place): X[:, place].copy() for place in range(4)})[-1]
    np.testing.assert_allclose(exported, tuned.model._scores(features), atol=1e-4)


def test_a_quantity_gets_a_line_unless_it_was_fitted_to_a_quantile():
    X, y = table(3000, n_classes=0)
    model = fb.tune(X[:500], y[:500], Ridge(alpha=1000), **FEW).model
    assert np.polyfit(model.predict(X[500:]), y[500:], 1)[0] == pytest.approx(1, abs=0.12)
    upper = fb.tune(X[:150], y[:150], QuantileRegressor(quantile=0.9, alpha=0), **FEW).model
    assert np.mean(y[500:] < upper.predict(X[500:])) > 0.8
