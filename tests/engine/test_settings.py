"""A setting is obeyed, refused or said aloud, and ordinary use is quiet."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.estimators import NetworkClassifier
from fastboot.exceptions import FastbootWarning
from fastboot.measures import get_measure, score
from fastboot.objectives import CostSensitiveError
from fastboot.resampling import Bootstrap, KFold
from fastboot.structure import Pruning, UnitChoice
from fastboot.trainers import LBFGS, AdamW, EarlyStopping, Genetic, NoiseReaction
from tests.simulated import table

pytestmark = pytest.mark.filterwarnings("error::fastboot.exceptions.FastbootWarning")
X, Y = table(120)
COSTS = {1: 5}


def linear(**settings):
    return fb.Learner(fb.Network(hidden=()), **settings)


def tune(learner=None, y=Y, **settings):
    return fb.tune(X, y, learner, **{"proportions": "natural", "resampling": KFold(3), **settings})


class TestCosts:
    @pytest.mark.parametrize("measure", ["error", "accuracy", "f1", "auc"])
    @pytest.mark.parametrize(
        "settings",
        [
            {"learner": linear(), "decision": "min_risk"},
            {"learner": linear(decision="min_risk")},
            {"learner": LogisticRegression(), "decision": "min_risk"},
            {"models": ["linear"], "decision": "min_risk"},
        ],
    )
    def test_they_decide_when_the_rule_says_so(self, settings, measure):
        assert tune(measure=measure, costs=COSTS, positive=1, **settings).model.threshold == pytest.approx(
            1 / 6
        )

    def test_of_three_classes(self):
        y, costs = table(120, n_classes=3)[1], np.array([[0, 1, 1], [6, 0, 6], [1, 1, 0]])
        model = tune(linear(), y, measure="error", costs=costs, decision="min_risk").model
        assert (model.predict(X) == (model.predict_proba(X) @ costs).argmin(axis=1)).all()

    @pytest.mark.parametrize(
        "settings", [{"measure": "error"}, {"measure": "f1"}, {"measure": "auc", "decision": 0.3}]
    )
    def test_tune_says_when_they_do_not(self, settings):
        with pytest.warns(FastbootWarning, match="costs do not set the threshold"):
            tuned = tune(linear(), costs=COSTS, **settings)
        assert any("costs do not" in text for text in tuned.warnings)

    @pytest.mark.parametrize(
        "settings", [{}, {"measure": "auc"}, {"measure": "net_benefit"}, {"decision": 0.3}]
    )
    def test_tune_is_quiet_when_they_decide_or_score(self, settings):
        assert tune(linear(), costs=COSTS, **settings).warnings == ()

    @pytest.mark.parametrize(
        "settings", [{"decision": 0.3}, {"decision": "uncorrected"}, {"objective": "f1"}]
    )
    def test_fit_says_when_they_change_nothing(self, settings):
        with pytest.warns(FastbootWarning, match="costs do not set the threshold"):
            model = fb.fit(X, Y, linear(**settings), costs=COSTS)
        assert (model.decision_function(X) == fb.fit(X, Y, linear(**settings)).decision_function(X)).all()

    @pytest.mark.parametrize(
        "settings",
        [{}, {"objective": "auc"}, {"objective": CostSensitiveError(), "decision": "uncorrected"}],
    )
    def test_fit_is_quiet_when_they_do(self, settings):
        flagged = [fb.fit(X, Y, linear(**settings), costs=costs).predict(X).sum() for costs in (None, COSTS)]
        assert flagged[1] > flagged[0]


def test_tune_keeps_the_threshold_for_the_learners_objective():
    objective = get_measure("fbeta(4)")
    left, named = (tune(linear(objective=objective), measure="auc", decision=d) for d in ("auto", objective))
    assert (left.model.decision_function(X) == named.model.decision_function(X)).all()


class TestBudgets:
    @pytest.mark.parametrize(
        "job",
        [
            lambda learner, scheme: fb.assess(X, Y, learner, "error", resampling=scheme),
            lambda learner, scheme: fb.compare(X, Y, {"a": linear(), "b": learner}, resampling=scheme),
            lambda learner, scheme: fb.fit_networks(X, Y, learner, resampling=scheme),
            lambda learner, scheme: tune(learner, resampling=scheme),
        ],
    )
    def test_the_scheme_decides_what_can_be_filled(self, job):
        job(linear(size=90), KFold(4))
        with pytest.warns(FastbootWarning, match="size is 91, but each fit has only about 90 distinct rows"):
            job(linear(size=91), KFold(4))

    def test_a_bootstrap_counts_distinct_rows(self):
        share = np.mean([len(set(rows)) < 76 for rows in Bootstrap(20).indices(Y)])
        with pytest.warns(FastbootWarning, match=f"size is 76, but {share:.0%} of the fits"):
            fb.fit_networks(X, Y, linear(size=76), resampling=Bootstrap(20))

    def test_rows_without_weight_fill_nothing(self):
        with pytest.warns(FastbootWarning, match="only about 60 distinct"):
            fb.fit(X, Y, linear(size=100), sample_weight=np.arange(120) % 2)

    def test_a_class_that_runs_out(self):
        rare = np.arange(120) < 20
        fb.fit(X, rare, linear(size=40, proportions={True: 0.5}))
        with pytest.warns(
            FastbootWarning, match="ask for 30 rows of class True, but a fit has only about 20"
        ):
            fb.fit(X, rare, linear(size=60, proportions={True: 0.5}))


@pytest.mark.parametrize(
    ("name", "make", "objective"),
    [
        ("max_restarts", lambda **given: LBFGS(**given), "auto"),
        ("max_restarts", lambda **given: EarlyStopping(trainer=LBFGS(**given)), "auto"),
        ("cooling", lambda **given: NoiseReaction(max_iter=5, **given), "auto"),
        ("ramp_rate", lambda **given: Genetic(4, 1, warm_start=AdamW(max_iter=5, **given)), "auto"),
        ("patience", lambda **given: EarlyStopping(**given), "auc"),
    ],
)
def test_a_trainers_setting_that_changes_nothing_is_refused(name, make, objective):
    fb.fit(X, Y, linear(trainer=make(), objective=objective))
    trainer = make(**{name: 0.5 if name == "cooling" else 2})
    with pytest.raises(ValueError, match=f"{name} has no effect"):
        fb.fit(X, Y, linear(trainer=trainer, objective=objective))


def test_a_decay_that_no_search_reads():
    learner = fb.Learner(fb.Network((), decay=5), Genetic(4, 1, warm_start=None), "auc")
    with pytest.raises(ValueError, match="decay has no effect"):
        tune(learner, measure="auc")


def test_checks_that_never_come():
    with pytest.raises(ValueError, match="never stops early"):
        fb.fit(X, Y, linear(trainer=EarlyStopping(check_every=500)))


def test_a_warm_start_checks_the_network():
    with pytest.raises(ValueError, match="Pruning needs"):
        fb.fit(X, Y, fb.Learner(fb.Network(inputs="curves"), Genetic(warm_start=Pruning())))


def test_a_positive_class_among_three():
    with pytest.warns(FastbootWarning, match="positive is for two classes"):
        fb.fit(*table(60, n_classes=3), linear(), positive=1)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: EarlyStopping(trainer=inner),
        lambda inner: UnitChoice(trainer=inner),
        lambda inner: EarlyStopping(trainer=Pruning(trainer=inner, step=0.5)),
    ],
)
def test_max_iter_goes_to_the_trainer_inside(wrap):
    passed, stated, unlimited = (
        NetworkClassifier(2, trainer=wrap(inner), max_iter=max_iter).fit(X, Y).predict_proba(X)
        for inner, max_iter in ((None, 1), (LBFGS(1), None), (None, None))
    )
    assert (passed == stated).all()
    assert (passed != unlimited).any()


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True)])
def test_the_same_decisions_get_the_same_score(labels):
    y, p = np.array(labels)[[1, 1, 1, 1, 0, 0]], np.array([0.9, 0.9, 0.9, 0.1, 0.1, 0.9])
    forms = [
        {"y_score": p},
        {"y_pred": np.array(labels)[(p > 0.5) * 1]},
        {"y_score": np.column_stack([1 - p, p])},
        {"y_score": np.column_stack([p, 1 - p]), "classes": labels[::-1]},
    ]
    assert [score("recall", y, **form) for form in forms] == [3 / 4] * 4


@pytest.mark.parametrize("classes", [None, ["a", "b"], ["b", "a"]])
def test_the_order_of_the_classes_does_not_choose_the_positive_one(classes):
    assert score("recall", list("aabb"), y_pred=list("aaab"), classes=classes) == 1 / 2
    assert score("recall", list("abbb"), y_pred=list("aaab"), classes=classes) == 1


def test_must_fit_is_refused_for_censored_times():
    rng = np.random.default_rng(0)
    y = fb.Surv(rng.exponential(size=80), rng.integers(0, 2, 80))
    with pytest.raises(fb.exceptions.InputError, match="must_fit needs classes, but the task is survival"):
        fb.fit(rng.normal(size=(80, 2)), y, fb.Learner(trainer=fb.trainers.LBFGS(must_fit=True)))
