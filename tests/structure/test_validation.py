import numpy as np
import pytest
from sklearn import metrics

import fastboot as fb
from fastboot._backend.training import Monitor
from fastboot._codes import Status
from fastboot.measures._rule import Rule
from fastboot.objectives import CrossEntropy
from fastboot.objectives._losses import usual_loss
from fastboot.structure import Evolution, Growing, Pruning, UnitChoice
from fastboot.trainers import LBFGS, Assignment, Backprop, EarlyStopping
from fastboot.trainers._validation import validation_rows
from tests.structure.cases import random_weights, table
from tests.workspaces import loaded

NETWORK = fb.Network((3,), decay=0.1)
WRAPPERS = [EarlyStopping(), UnitChoice(), Growing(), Pruning(step=0.3), Evolution(max_iter=3, n_children=6)]
each_wrapper = pytest.mark.parametrize("trainer", WRAPPERS, ids=lambda trainer: type(trainer).__name__)


def outputs(workspace, weights, X):
    """A float64 forward pass of NETWORK, in the target's own units."""
    center, scale = workspace.transform.center[0], workspace.transform.scale[0]
    (first, first_biases), (last, last_biases) = workspace.layout(NETWORK).layers(weights.astype(float))
    hidden = np.tanh((X - center[:-1]) / scale[:-1] @ first + first_biases)
    return center[-1] + scale[-1] * (hidden @ last + last_biases)


def test_copies_stay_on_one_side_and_undrawn_rows_on_neither():
    X, y = table(2, n_rows=8)[0], [0, 1, 0, 1, 1, 0, 1, 0]
    counts = np.bincount([0, 0, 0, 1, 2, 2, 4, 5], minlength=8)
    set_aside = set()
    for seed in range(20):
        workspace = loaded(X, y, counts, seed=seed)
        validation = EarlyStopping()._split(workspace, NETWORK, CrossEntropy())
        rows = validation.rows
        assert validation.part.counts.tolist() == np.where(np.isin(range(8), rows), 0, counts).tolist()
        assert validation._evaluator.weights.tolist() == counts[rows].tolist()
        assert np.array_equal(workspace.counts, counts)
        set_aside.update(rows)
    assert set_aside == {0, 1, 2, 4, 5}


@each_wrapper
@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("grouped", [False, True])
def test_held_out_rows_change_no_bit(trainer, n_classes, grouped):
    X, y = table(n_classes, n_rows=48)
    groups = np.arange(48) % 16
    counts = np.tile([3, 1, 2, 0, 1, 1, 0, 0], 6)
    other_X, other_y, other_groups = X.copy(), y.copy(), groups.copy()
    other_X[counts == 0], other_y[counts == 0], other_groups[counts == 0] = 1e9, 1, -1
    other_X[3], other_y[3] = X[40], y[40]
    ends = []
    for inputs, labels, names in ((X, y, groups), (other_X, other_y, other_groups)):
        workspace = loaded(inputs, labels, counts, groups=names if grouped else None)
        trained = trainer._train(workspace, Assignment(NETWORK, usual_loss(workspace.dataset.outcome)))
        ends.append([trained.weights.tobytes(), *trained[1:], workspace.transform.center.tobytes()])
    assert ends[0] == ends[1]


def test_the_split_is_stratified_and_keeps_groups_whole():
    y = np.repeat([0, 1, 2], [80, 19, 1])
    X = table(2, n_rows=100)[0]
    assert np.bincount(y[validation_rows(loaded(X, y), 0.25)], minlength=3).tolist() == [20, 5, 0]
    groups = np.arange(100) // 5
    rows = validation_rows(loaded(X, y > 0, groups=groups), 0.25)
    assert set(np.bincount(groups[rows])) == {0, 5}
    assert np.bincount(y[rows] > 0).tolist() == [20, 5]


@each_wrapper
def test_a_resample_of_one_row_or_one_class_still_gives_a_network(trainer):
    X, y = table(2, n_rows=6)
    for counts in ([6, 0, 0, 0, 0, 0], 2 * y):
        assert np.isfinite(
            trainer._train(loaded(X, y, counts), Assignment(NETWORK, CrossEntropy())).weights
        ).all()


@pytest.mark.parametrize("n_classes", [0, 3])
def test_rescaling_keeps_the_answers(n_classes):
    X, y = table(n_classes)
    X[:75, 3] = 7
    part, whole = loaded(X, y, np.arange(150) < 75), loaded(X, y)
    weights = random_weights(part, NETWORK)
    moved = weights.astype(float)
    part.transform.carry_over(part.layout(NETWORK).layers(moved), whole.transform)
    np.testing.assert_allclose(outputs(whole, moved, X), outputs(part, weights, X), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("measure", ["cross_entropy", "auc", "cost", "size"])
def test_validation_rows_are_judged_as_sklearn_does_after_the_prior_correction(measure):
    X, y = table(5)
    y, counts = (y == 4).astype(int), np.arange(150) % 3
    workspace = loaded(X, y, counts, factors=[0.625, 2.5], costs={1: 3})
    weights = 3 * random_weights(workspace, NETWORK)
    validation = EarlyStopping(measure)._split(workspace, NETWORK, CrossEntropy())
    rows, merit = validation.rows, validation.merits(weights)[0]
    p = 1 / (1 + 4 * np.exp(-outputs(validation.part, weights, X[rows])[:, 0]))
    trained_on = np.bincount(y, validation.part.counts) * validation.part.factors
    y_true, weight = y[rows], counts[rows]
    expected = {
        "cross_entropy": -metrics.log_loss(y_true, p, sample_weight=weight),
        "auc": metrics.roc_auc_score(y_true, p, sample_weight=weight),
        "cost": -np.average(np.where(y_true, 3 * (p <= 0.25), p > 0.25), weights=weight),
        "size": -15,
    }
    assert merit == pytest.approx(expected[measure], rel=1e-5)
    mix = np.bincount(y, counts) * [0.625, 2.5]
    np.testing.assert_allclose(trained_on / trained_on.sum(), mix / mix.sum())


def test_early_stopping_keeps_the_best_iteration_of_the_whole_run():
    X, y = table(2, n_noise=10)
    workspace, stopper, seen = loaded(X, y), EarlyStopping(trainer=LBFGS(60), patience=60), []
    validation = stopper._split(workspace, NETWORK, CrossEntropy())
    rows = validation.rows
    look = Monitor(lambda weights: seen.append(outputs(validation.part, weights, X)[:, 0]), 1)
    LBFGS(60)._train(validation.part, Assignment(NETWORK, CrossEntropy(), monitor=look))
    best = np.argmin([metrics.log_loss(y[rows], 1 / (1 + np.exp(-logits[rows]))) for logits in seen])
    kept = stopper._train(workspace, Assignment(NETWORK, CrossEntropy()))
    assert (kept.n_iter, kept.status) == (best + 1, Status.STOPPED_EARLY)
    np.testing.assert_allclose(outputs(workspace, kept.weights, X)[:, 0], seen[best], atol=1e-4)
    assert kept.loss == pytest.approx(workspace.losses(NETWORK, CrossEntropy(), kept.weights[None])[0])


def test_patience_ends_the_run():
    calls = []

    def gain(y_true, y_score):
        calls.append(1)
        return -len(calls)

    fb.fit(*table(2), fb.Learner(trainer=EarlyStopping(gain, Backprop(), patience=4, check_every=2)))
    assert len(calls) == 1 + 4 + 1  # the best, the idle checks, and the last weights


def test_checks_may_be_further_apart_than_a_search_has_generations():
    """The warm start has 200 iterations, and is checked too."""
    stopper = EarlyStopping(trainer=fb.trainers.Genetic(max_iter=2), check_every=5)
    fb.fit(*table(2), fb.Learner(trainer=stopper))


def test_early_stopping_curbs_overfitting():
    X, y = table(2, n_rows=2200, n_noise=15)
    losses = [
        metrics.log_loss(y[200:], fb.fit(X[:200], y[:200], learner).predict_proba(X[200:]))
        for learner in (fb.Learner(fb.Network(decay=0), trainer) for trainer in (None, EarlyStopping()))
    ]
    assert losses[1] < min(losses[0] / 2, np.log(2))


def test_a_measure_is_trained_for_before_any_stop():
    learner = fb.Learner(NETWORK, EarlyStopping(), objective="auc, size<=6")
    assert fb.structure.sizes(fb.fit(*table(2), learner)).weights[0] <= 6


@each_wrapper
def test_threads_change_no_bit_and_masks_hold(trainer):
    network = fb.Network((3,), masks=[1 - np.eye(4, 3)])
    learner = fb.Learner(network, trainer, proportions={1: 0.7})
    few, many = (
        fb.fit_networks(*table(2), learner, resampling=fb.resampling.Bootstrap(n), n_threads=threads).layers[
            0
        ][0]
        for n, threads in ((2, 1), (5, 3))
    )
    assert np.array_equal(few, many[:2])
    assert not (many * np.eye(4, 3)).any()


@pytest.mark.parametrize("wrapper", [EarlyStopping, UnitChoice, Growing, Pruning, Evolution])
def test_divergence_is_flagged(wrapper):
    learner = fb.Learner(fb.Network((2,), "relu"), wrapper(trainer=Backprop(learning_rate=1e6)))
    with pytest.warns(fb.exceptions.ConvergenceWarning, match="2 of 2 networks diverged"):
        fits = fb.fit_networks(*table(0), learner, resampling=fb.resampling.Bootstrap(2))
    assert fb.structure.sizes(fits).to_dict()["weights"] == [None, None]
    assert fb.structure.sizes(fits).to_frame().isna().all(axis=None)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: EarlyStopping(validation=0), "validation must be above 0"),
        (lambda: Pruning(validation=1), "validation must be below 1"),
        (lambda: EarlyStopping(LBFGS()), "measure must be"),
        (lambda: EarlyStopping(trainer=LBFGS), "trainer must be a trainer"),
        (lambda: EarlyStopping("mae"), "is for regression"),
        (lambda: Growing("recall"), "add a constraint"),
        (lambda: UnitChoice(units=[2, 9]), "units holds 9"),
        (lambda: UnitChoice(units=4), "units must be a list"),
        (lambda: Pruning(step=0), "step must be above 0"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.fit(*table(2), fb.Learner(trainer=make()))


@pytest.mark.parametrize("decision", [0.2, "uncorrected", fb.measures.get_measure("f1")])
def test_validation_rows_are_decided_by_the_learners_rule(decision):
    X, y = table(2, n_rows=200)
    dataset, factors = loaded(X, y, np.ones(200, dtype=int)).dataset, np.array([0.6, 1.8])
    workspace = loaded(X, y, np.ones(200, dtype=int))
    workspace = workspace.with_rows(workspace.counts, factors)
    workspace.rule = Rule.of(decision, dataset.outcome, True, None)
    validation = EarlyStopping("f1")._split(workspace, NETWORK, CrossEntropy())
    weights = LBFGS()._train(validation.part, Assignment(NETWORK, CrossEntropy())).weights
    raw, apart = outputs(validation.part, weights, X)[:, 0], np.isin(np.arange(200), validation.rows)
    merit = validation.merits(weights)[0]
    sign, y_true = (
        (1 if dataset.outcome.decision.positive else -1),
        dataset.targets == dataset.outcome.decision.positive,
    )
    logits = sign * (raw - np.log(3))
    if decision in (0.2, "uncorrected"):
        cut = np.log(0.2 / 0.8) if decision == 0.2 else -sign * np.log(3)
    else:
        seen = np.sort(logits[~apart])
        cut = max(
            (seen[1:] + seen[:-1]) / 2, key=lambda c: metrics.f1_score(y_true[~apart], logits[~apart] > c)
        )
    assert merit == pytest.approx(metrics.f1_score(y_true[apart], logits[apart] > cut))
