"""The kernels' losses against float64 twins, and linear fits against a GLM and Cox's model."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

import fastboot as fb
from fastboot.objectives import usual_loss
from tests.outcomes.cases import KINDS, UNPENALISED, table
from tests.workspaces import loaded

POWERS = {"count": 1, "amount": 2, "zeros": 1.5}


def twin_loss(dataset, outputs):
    """The mean loss of raw outputs, to within a constant. Censored rows are copied for each period and cause."""
    outcome, targets = dataset.outcome, dataset.targets
    if outcome.task != "survival":
        y, exposure, power = targets["total"], targets["exposure"], outcome.power
        mean = np.average(y / exposure, weights=exposure ** (2 - power))
        deviance = mean_tweedie_deviance(y / mean, exposure * np.exp(outputs[:, 0]), power=power)
        return deviance / 2 / np.mean(exposure ** (2 - power))
    hazards, times = outcome.hazards, outcome.scale.of_rows(targets["time"], targets["event"] > 0)
    total = 0
    for cause, terms in enumerate(np.split(outputs, hazards.n_causes, axis=1)):
        for start, stop, basis in zip(hazards.edges, hazards.edges[1:], hazards.basis, strict=False):
            logs = hazards.levels[cause] + terms @ basis
            has_event = (targets["event"] == cause + 1) & (start < times) & (times <= stop)
            total += np.mean((times.clip(start, stop) - start) * np.exp(logs) - has_event * logs)
    return total


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_rows", [37, 401])
def test_loss_and_gradient_against_a_twin(variant, kind, n_rows):
    X, y, options = table(kind, n_rows)
    workspace, network = loaded(X, y, **options), fb.Network((), decay=0)
    dataset, layout = workspace.dataset, workspace.layout(network)
    problem = workspace.backend.problem(network, usual_loss(dataset.outcome))
    inputs = (dataset.inputs - workspace.transform.center[0, :-1]) / workspace.transform.scale[0, :-1]

    def twin(weights):
        [(slopes, biases)] = layout.layers(weights)
        return twin_loss(dataset, inputs @ slopes + biases)

    start = np.random.default_rng(0).normal(0, 0.3, layout.n_weights).astype(np.float32)
    gradient = np.empty_like(start)
    at_zero, loss = problem.loss(0 * start, gradient), problem.loss(start, gradient)
    exact = start.astype(float)
    assert min(at_zero, loss) > 0
    assert loss - at_zero == pytest.approx(twin(exact) - twin(0 * exact), abs=3e-4)
    differences = [(twin(exact + step) - twin(exact - step)) / 2e-6 for step in 1e-6 * np.eye(len(start))]
    np.testing.assert_allclose(gradient, differences, atol=3e-4)


def design(X):
    return np.c_[X[["a", "b", "noise"]], pd.get_dummies(X["ward"], drop_first=True)].astype(float)


@pytest.mark.parametrize("kind", POWERS)
def test_an_unpenalised_linear_fit_is_the_glm(kind):
    X, y, options = table(kind, 2000)
    years, power = X.get("years", np.ones(len(X))), POWERS[kind]
    glm = TweedieRegressor(power=power, alpha=0, link="log", solver="newton-cholesky", tol=1e-10)
    glm.fit(design(X), y / years, years ** (2 - power))
    model = fb.fit(X, y, UNPENALISED, **options)
    np.testing.assert_allclose(model.predict(X), years * glm.predict(design(X)), rtol=3e-3)


@pytest.mark.parametrize("step", [None, 0.25])
def test_an_unpenalised_linear_fit_is_near_coxs(step):
    """Tied times are held to the coefficients of the times before they were rounded."""
    X, y, options = table("survival", 3000)
    order = np.argsort(-y.time)
    Z, has_event = design(X)[order], y.event[order] == 1
    partial = minimize(lambda b: -(Z @ b - np.logaddexp.accumulate(Z @ b))[has_event].sum(), np.zeros(5)).x
    times = (
        y.time if step is None else np.where(y.event, np.ceil(y.time / step), np.floor(y.time / step)) * step
    )
    risks = fb.fit(X, fb.Surv(times, y.event), UNPENALISED, **options).predict_risk(X)
    slopes, residuals, *_ = np.linalg.lstsq(np.c_[design(X), np.ones(len(X))], np.log(-np.log1p(-risks)))
    np.testing.assert_allclose(slopes[:-1], partial, atol=0.01 if step is None else 0.04)
    assert residuals[0] < 1e-6, "the hazards are proportional"


@pytest.mark.parametrize("competing", [False, True])
def test_without_effects_the_risks_are_aalen_johansens_even_with_heavy_ties(competing):
    rng = np.random.default_rng(0)
    times, events = rng.geometric(0.35, 5000) - 1, rng.choice(2 + competing, 5000)
    model = fb.fit(rng.normal(size=(5000, 1)), fb.Surv(times, events), UNPENALISED, horizon=2)
    alive, risk = 1, 0
    for time in range(5):
        at_risk = events[times >= time], times[times >= time] == time
        risk += alive * np.mean((at_risk[0] == 1) & at_risk[1])
        alive *= 1 - np.mean((at_risk[0] > 0) & at_risk[1])
        assert model.predict_risk([[0]], time + 0.5) == pytest.approx(risk, abs=0.012)
        assert model.predict_survival([[0]], [time]) == pytest.approx(alive, abs=0.005)


@pytest.mark.parametrize("models", ["deep", "trees"])
def test_flexible_members_learn_an_effect_that_reverses(models):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(3000, 1)).astype(float)
    y = fb.Surv(rng.weibull(np.where(X[:, 0], 0.6, 1.8)), np.ones(3000))
    model = fb.tune(X, y, horizon=1, models=models, effort="quick").model
    (low_early, low_late), (high_early, high_late) = model.predict_survival([[0], [1]], [0.3, 1.8])
    assert low_early > high_early + 0.1
    assert low_late < high_late - 0.05


@pytest.mark.parametrize("kind", ["count", "amount"])
def test_a_wild_input_gives_no_wild_prediction(kind):
    X, y, options = table(kind)
    rates = fb.fit(X, y, UNPENALISED, **options)
    with pytest.warns(fb.exceptions.DataWarning):
        high, low = rates.predict(X[:2].assign(a=[1e6, -1e6]), exposure=1)
    assert 0 < low < high <= 10.001 * (y / X.get("years", 1)).max()
