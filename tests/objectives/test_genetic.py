from concurrent.futures import CancelledError

import numpy as np
import pytest
from sklearn import metrics

import fastboot as fb
from fastboot._backend.training import Monitor
from fastboot._codes import Status
from fastboot.measures import CustomMeasure, get_measure, score
from fastboot.network import Layout
from fastboot.objectives import FigureOfMerit
from fastboot.objectives._resolve import get_objective
from fastboot.trainers import LBFGS, Assignment, Genetic, _evaluator, _operators
from tests.objectives.cases import merit, ordinary, stray_positives
from tests.simulated import table
from tests.workspaces import loaded

SMALL, QUICK = fb.Network((3,)), Genetic(12, 8)
LAYOUT = Layout((4, 3, 1), "tanh")


def top_forty(y_true, y_score):
    return y_true[np.argsort(-y_score)[:40]].mean()


def train(trainer, spec, workspace=None, **keywords):
    workspace = workspace or loaded(*table())
    return trainer._train(
        workspace, Assignment(SMALL, get_objective(spec, workspace.dataset.outcome), **keywords)
    )


@pytest.mark.parametrize(
    ("measure", "n_classes"),
    [
        ("f1", 2),
        ("mcc", 3),
        ("auc", 3),
        ("f1 - brier", 2),
        ("calibration_slope", 2),
        ("calibration_intercept", 3),
        ("auc, size<=8", 2),
        ("accuracy + 0.05*simplicity", 2),
        ("goals(recall>=0.95, precision>=0.9, method=chebyshev)", 2),
        ("goals(recall>=0.95, precision>=0.9, method=lexicographic)", 2),
        (top_forty, 2),
        ("mae + 0.1*size", 0),
        (metrics.median_absolute_error, 0),
    ],
)
def test_any_measure_ends_no_worse_than_the_start_and_as_the_engine_scores_it(measure, n_classes):
    X, y = table(120, n_classes=n_classes)
    start, end = (fb.fit(X, y, one) for one in (ordinary(measure, SMALL), fb.Learner(SMALL, QUICK, measure)))
    assert merit(measure, end, X, y) >= merit(measure, start, X, y) - 1e-9
    if not get_measure(measure).uses_decisions:
        assert merit(measure, end, X, y) == pytest.approx(-end._networks.loss[0], abs=1e-6)


def test_a_function_with_no_smooth_form_just_works_and_wins_on_new_rows():
    def youden(y_true, decided):
        return decided[y_true == 1].mean() - decided[y_true == 0].mean()

    measure, linear = CustomMeasure(youden, needs="decisions"), fb.Network(())
    X, y = stray_positives(10_000, seed=100)
    learners = ordinary(measure, linear), fb.Learner(linear, objective=measure)
    before, after = (youden(y, fb.fit(*stray_positives(400, 0), one).predict(X)) for one in learners)
    assert after > before + 0.03


def test_calibration_slope_goes_to_its_target_and_not_up():
    X, y = table()
    network = fb.Network((), decay=30)
    before, after = (
        score("calibration_slope", y, fb.fit(X, y, fb.Learner(network, objective=name)).predict_proba(X))
        for name in ("auto", "calibration_slope")
    )
    assert before > 1.3
    assert after == pytest.approx(1, abs=0.01)


def test_a_limit_on_size_is_met():
    X, y = table()
    model = fb.fit(X, y, fb.Learner(objective="auc, size<=10"))
    assert sum(np.count_nonzero(weights) for weights, _ in model.layers) <= 10
    assert metrics.roc_auc_score(y, model.decision_function(X)) > 0.8


@pytest.mark.parametrize("objective", ["cross_entropy", FigureOfMerit()])
def test_from_random_weights_it_finds_what_the_gradient_finds(objective):
    X, y = table()
    trainers = LBFGS(), Genetic(max_iter=300, warm_start=None)
    exact, found = (
        fb.fit(X, y, fb.Learner(fb.Network(()), one, objective))._networks.loss[0] for one in trainers
    )
    assert found == pytest.approx(exact, rel=1e-3)


def test_a_given_start_is_never_lost():
    good = train(LBFGS(), "auc")
    for warm_start in (None, LBFGS(1)):
        assert train(Genetic(4, 2, warm_start=warm_start), "auc", start=good.weights).loss <= good.loss


@pytest.mark.parametrize("trainer", [LBFGS(), QUICK, Genetic(12, 8, warm_start=None)])
@pytest.mark.parametrize("objective", ["f1", FigureOfMerit()])
def test_masks_hold(trainer, objective):
    mask = (np.arange(LAYOUT.n_weights) % 5 != 1).astype(np.float32)
    weights = train(trainer, objective, mask=mask, start=np.ones_like(mask)).weights
    np.testing.assert_array_equal(weights != 0, mask == 1)
    own = np.eye(4, 3, dtype=bool)
    model = fb.fit(*table(), fb.Learner(fb.Network((3,), masks=[own]), trainer, objective))
    np.testing.assert_array_equal(model.layers[0][0][0] != 0, own)


@pytest.mark.parametrize("trainer", [LBFGS(), Genetic(8), Genetic(8, warm_start=None)])
def test_a_monitor_ends_the_whole_run(trainer):
    seen = []
    trained = train(trainer, "f1", monitor=Monitor(lambda weights: seen.append(weights) or len(seen) == 3, 2))
    assert (trained.status, trained.n_iter, len(seen)) == (Status.STOPPED_EARLY, 6, 3)


def test_the_stop_flag_ends_a_search():
    workspace, calls = loaded(*table()), []

    def measure(y_true, y_score):
        calls.append(1)
        workspace.backend.stop[0] = len(calls) > 20
        return len(calls)

    with pytest.raises(CancelledError):
        train(Genetic(8, 10**6), measure, workspace)
    assert len(calls) < 30


def test_statuses():
    assert train(Genetic(4, 3), "auc")[1:3] == (Status.MAX_ITER, 3)
    assert train(Genetic(4, patience=5), lambda y, scores: 1.0)[1:3] == (Status.CONVERGED, 5)


def test_a_population_s_auc_against_scikit_learn_however_it_is_cut(variant, monkeypatch):
    X, y = table()
    evaluator = _evaluator.Evaluator(loaded(X, y), SMALL, False)
    population = _operators.random_population(np.random.default_rng(0), LAYOUT, 7)
    (first, hidden), (last, bias) = LAYOUT.layers(population)
    outputs = np.tanh((X - X.mean(axis=0)) / X.std(axis=0) @ first + hidden[:, None]) @ last + bias[:, None]
    expected = [metrics.roc_auc_score(y, member) for member in outputs[..., 0]]
    monkeypatch.setattr(_evaluator, "_CELLS_PER_CALL", 3 * len(y))
    # Rounding to float32 may swap one pair of rows.
    np.testing.assert_allclose(evaluator.merits(get_measure("auc"), population), expected, atol=2e-4)


def test_crossover_keeps_units_whole():
    units = _operators.receiving_units(LAYOUT)
    parents = np.zeros((50, len(units))), np.ones((50, len(units)))
    children = _operators.crossover(np.random.default_rng(0), *parents, units)
    for weights, biases in LAYOUT.layers(children):
        assert (weights == biases[:, None]).all()
    assert 0.4 < children.mean() < 0.6


def test_mutation_changes_every_member_and_thinning_spares_the_biases():
    rng, population = np.random.default_rng(0), np.ones((200, LAYOUT.n_weights), dtype=np.float32)
    assert (_operators.mutate(rng, population, 1.0) != 1).any(axis=1).all()
    layers = LAYOUT.layers(_operators.thin(rng, population, _operators.are_biases(LAYOUT)))
    assert all((biases == 1).all() and (weights == 0).any() for weights, biases in layers)
    assert (population == 1).all()


@pytest.mark.parametrize(
    "settings",
    [{"population_size": 1}, {"max_iter": -1}, {"patience": 0}, {"mutation": 0}, {"warm_start": True}],
)
def test_bad_settings(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        Genetic(**settings)
