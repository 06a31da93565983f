import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import fastboot as fb
from fastboot.exceptions import ConvergenceWarning
from fastboot.resampling import Bootstrap, ClassProportions
from fastboot.trainers import LBFGS, Backprop, ConjugateGradient
from tests import twin
from tests.simulated import counts_of, table

TIGHT = LBFGS(max_iter=1000, tol=1e-9)


def linear(decay=2.0, trainer=TIGHT, **settings):
    return fb.Learner(fb.Network((), decay=decay), trainer, **settings)


@pytest.mark.parametrize("trainer", [TIGHT, ConjugateGradient(1000, 1e-9), Backprop(max_iter=1500)])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_linear_network_is_scikit_learns_logistic_regression(variant, trainer, n_classes):
    X, y = table(n_classes=n_classes)
    fits = fb.fit_networks(X, y, linear(trainer=trainer), resampling=Bootstrap(3, stratify=True))
    for counts, ours in zip(counts_of(Bootstrap(3, stratify=True), y), fits.predict_proba(X), strict=True):
        Z = twin.standardise(X, counts)
        peer = LogisticRegression(C=1 / 2.0, tol=1e-10, max_iter=1000).fit(Z, y, sample_weight=counts)
        np.testing.assert_allclose(ours, peer.predict_proba(Z), atol=2e-3)


def test_a_linear_regression_is_scikit_learns_ridge(variant):
    X, y = table(n_classes=0)
    Z = twin.standardise(X, np.ones(len(y)))
    model = fb.fit(X, y, linear(30))
    assert model.task == "regression"
    np.testing.assert_allclose(model.predict(X), Ridge(30).fit(Z, y).predict(Z), atol=1e-3 * y.std())


def test_layers_reproduce_the_predictions(variant):
    X, y = table(n_classes=3)
    fits = fb.fit_networks(X, y, fb.Learner(fb.Network((5, 4), "relu")), resampling=Bootstrap(4))
    values = (X - fits.center[:, None]) / fits.scale[:, None]
    for weights, biases in fits.layers:
        logits = values @ weights + biases[:, None]
        values = np.maximum(logits, 0)
    np.testing.assert_allclose(
        fits.predict_proba(X), np.exp(logits) / np.exp(logits).sum(2, keepdims=True), atol=1e-5
    )


def test_a_mix_is_a_class_weight_that_keeps_the_number_of_draws_and_is_corrected_for():
    X, y = table(400)
    counts = counts_of(Bootstrap(1), y)[0]
    natural = np.bincount(y, counts) / len(y)
    factors = np.array([0.3, 0.7]) / natural
    Z = twin.standardise(X, counts)
    raw = (
        LogisticRegression(C=1 / 20, tol=1e-10).fit(Z, y, sample_weight=counts * factors[y]).predict_proba(Z)
    )
    learner = linear(20, proportions={1: 0.7}, decision="uncorrected")
    fits = fb.fit_networks(X, y, learner, resampling=Bootstrap(1))
    np.testing.assert_allclose(
        fits.predict_proba(X)[0], raw / factors / (raw / factors).sum(1)[:, None], atol=1e-3
    )
    clear = np.abs(raw[:, 1] - 0.5) > 1e-3
    np.testing.assert_array_equal(fits.predict(X)[0, clear], raw.argmax(axis=1)[clear])


def test_probabilities_are_corrected_for_a_scheme_that_changes_the_mix():
    X, y = np.zeros((100, 1)), np.arange(100) < 10
    fits = fb.fit_networks(X, y, linear(), resampling=ClassProportions({True: 0.5}, n_resamples=3))
    np.testing.assert_allclose(fits.predict_proba(X)[..., 1], 0.1, atol=1e-4)


def test_a_budget_trains_on_that_many_rows_and_fills_from_the_other_class():
    # With no input to learn from, the loss is the entropy of the mix that was trained on.
    X, y = np.zeros((100, 1)), np.arange(100) < 10
    for size, share in [(16, 0.5), (40, 0.25)]:
        model = fb.fit(X, y, linear(proportions={True: 0.5}, size=size))
        assert model.layers[0][1][0, 0] == pytest.approx(np.log(share / (1 - share)), abs=1e-3)
        assert model.predict_proba(X)[0, 1] == pytest.approx(0.1, abs=1e-4)


def test_row_weights_count_as_copies():
    X, y = table(60)
    weights = np.arange(60) % 3
    weighted = fb.fit(X, y, sample_weight=weights)
    repeated = fb.fit(np.repeat(X, weights, axis=0), np.repeat(y, weights))
    np.testing.assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))


def test_each_network_stops_on_its_own():
    fits = fb.fit_networks(
        *table(), fb.Learner(trainer=LBFGS(max_iter=60, tol=1e-4)), resampling=Bootstrap(60)
    )
    assert set(fits.status) == {"converged", "max_iter"}
    assert (fits.n_iter[~fits.converged] == 60).all()
    assert len(set(fits.n_iter)) > 5


@pytest.mark.parametrize("objective", ["cross_entropy", "squared_error"])
def test_must_fit_restarts_until_the_sample_is_fitted(variant, objective):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]

    def fitted(restarts):
        trainer = ConjugateGradient(must_fit=True, max_restarts=restarts)
        learner = fb.Learner(fb.Network((2,), decay=0), trainer, objective)
        return fb.fit_networks(X, y, learner, resampling=ClassProportions([0.5, 0.5], replace=False))

    with pytest.warns(ConvergenceWarning, match="did not fit their own sample"):
        once = fitted(0)
    np.testing.assert_array_equal(once.errors(X, y, "drawn") == 0, once.converged)
    assert set(once.status) == {"converged", "not_fitted"}
    assert (fitted(50).errors(X, y, "drawn") == 0).all()


@pytest.mark.parametrize("decay", [0, 1])
def test_divergence_is_flagged_and_never_read_as_a_prediction(variant, decay):
    X, y = table()
    learner = fb.Learner(fb.Network(decay=decay), Backprop(learning_rate=1e6))
    with pytest.warns(ConvergenceWarning, match="5 of 5 networks diverged"):
        fits = fb.fit_networks(X, y, learner, resampling=Bootstrap(5))
    assert set(fits.status) == {"diverged"}
    assert np.isnan(fits.errors(X, y)).all()
    assert np.isnan(fits.predict_proba(X)).all()
    assert fits.predict(X).mask.all()
    with pytest.warns(ConvergenceWarning), pytest.raises(ValueError, match="diverged"):
        fb.fit(X, y, learner)


def test_a_held_out_value_cannot_touch_its_network(variant):
    X, y = table()
    X[:, 0] = X[:, 0] > X[:, 0].mean()
    row = np.flatnonzero(counts_of(Bootstrap(1), y)[0] == 0)[0]
    X[-1], y[-1] = X[row], y[row]
    before = fb.fit_networks(X, y, resampling=Bootstrap(1))
    X[row] = 1e9
    after = fb.fit_networks(X, y, resampling=Bootstrap(1))
    np.testing.assert_array_equal(before.predict_proba(X), after.predict_proba(X))
    assert np.isfinite(after.predict_proba(X)).all()


def test_a_column_near_a_billion_keeps_its_digits():
    X, y = table()
    far = fb.fit(X + 1e9, y, linear()).predict_proba(X + 1e9)
    np.testing.assert_allclose(far, fb.fit(X, y, linear()).predict_proba(X), atol=1e-3)


def test_a_mix_leaves_the_held_out_rows_natural_and_finds_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(1000, 5)), np.arange(1000) < 100
    learner = fb.Learner(proportions={True: 0.5}, decision="uncorrected")
    tables = fb.fit_networks(X, y, learner, resampling=Bootstrap(50)).confusion(X, y, "held_out").sum(axis=0)
    assert tables[1].sum() / tables.sum() == pytest.approx(0.1, abs=0.01)
    assert (tables.diagonal() / tables.sum(axis=1)).mean() == pytest.approx(0.5, abs=0.06)


def test_a_resample_that_misses_a_class_still_gives_finite_answers():
    X, y = table(20)[0], np.arange(20) < 2
    assert (counts_of(Bootstrap(50), y)[:, :2].sum(axis=1) == 0).any()
    fits = fb.fit_networks(X, y, fb.Learner(proportions={True: 0.5}), resampling=Bootstrap(50))
    assert np.isfinite(fits.predict_proba(X)).all()


def test_a_constant_quantity_is_predicted_as_that_constant():
    assert (fb.fit(table()[0], np.full(200, 2.5), task="regression").predict(table()[0]) == 2.5).all()
