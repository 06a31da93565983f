"""Recalibration: a candidate's probabilities, or values, are corrected by what its held-out predictions show.

It comes before any decision rule, so that thresholds and costs act on the corrected probabilities.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fastboot._arrays import Doubles, Places
from fastboot._codes import Purpose
from fastboot._families import Estimators
from fastboot._model import Blend
from fastboot._parallel import Execution
from fastboot._training import Fitted, NetworkRecipe, Recipe
from fastboot.assessment import HeldOut
from fastboot.measures import BuiltinMeasure, Measure, Recalibration
from fastboot.objectives import usual_loss
from fastboot.resampling import Plan, unit_numbers
from fastboot.tuning._calibration_fit import CalibrationFit, Prior
from fastboot.tuning._question import Question

# What `tune` chose by held-out loss is nearly calibrated. What the user chose may be far off, and the outputs of a fit
# that only ranks the rows have no scale at all.
_IF_SEARCHED, _IF_GIVEN, _IF_RANKING = Prior(0.3, 0.05), Prior(0.6, 0.5), Prior(2.0, 10.0)
# Those intercepts allow for the luck of the rows that were held out, which the model learns anyway from all rows. If
# nearly all were, the fits were trained on the very class shares that judge them, and any gap is the fits' own.
_NEARLY_ALL, _INTERCEPT_IF_ALL_JUDGED = 0.9, 1.0
_N_FOLDS = 8
# Past this logarithm of a slope, rescaling each network is no longer the same as rescaling their average.
_SMALL_STEP, _MOST_RESCALINGS = 0.1, 5
# The share of the null model that is mixed into probabilities of 0.
_SMOOTHING = 0.005
_CLEARLY_BIASED = 4


class Recalibrated(HeldOut):
    """Held-out predictions after `recalibration`. `fitted` is still as it was trained; see `delivered`.

    Each row's `scores` come from a slope that was fitted without it, so that no loss is flattered. Those `in_order`
    come from the model's own slope, which keeps the rows' ranks.
    """

    def __init__(
        self, trained: HeldOut, recalibration: Recalibration, scores: Doubles, in_order: Doubles | None = None
    ) -> None:
        self.dataset, self.fitted, self.times = trained.dataset, trained.fitted, trained.times
        self.recalibration, self.scores, self._trained = recalibration, scores, trained
        self._in_order = None if in_order is None else Recalibrated(trained, recalibration, in_order)

    def for_measure(self, measure: Measure, rule_reads_probabilities: bool) -> Recalibrated:
        """No slope can flatter a score that depends on ranks alone, and slopes that differ by fold would disturb it.

        A rule reads the probabilities unless its threshold is tuned afresh, or is the fits' own.
        """
        unaffected = {"ranking", "networks"} | (set() if rule_reads_probabilities else {"decisions"})
        is_of_ranks = self.dataset.task.n_classes and all(
            part.needs <= unaffected and (part.uses_decisions or isinstance(part, BuiltinMeasure))
            for part in measure._singles()
        )
        return self._in_order if is_of_ranks and self._in_order else self

    def variance(self, ddof: int = 0) -> Doubles:
        return self._trained.variance(ddof)


def delivered(held_out: HeldOut, fitted: Fitted | Blend) -> Fitted | Blend:
    """Return `fitted`, which are the fits of `held_out` or others of their recipes, with its recalibration built in."""
    return fitted.recalibrated(held_out.recalibration) if isinstance(held_out, Recalibrated) else fitted


def recalibrate_blend(question: Question, held_out: HeldOut) -> HeldOut:
    return _Recalibrator(question, held_out, _IF_SEARCHED).once()


def recalibrate_each(
    question: Question,
    recipes: Sequence[Recipe],
    held_out: Sequence[HeldOut],
    plan: Plan,
    execution: Execution,
) -> list[HeldOut]:
    pairs = list(zip(recipes, held_out, strict=True))
    return [*execution.each(lambda pair, own: recalibrate(question, *pair, plan, own), pairs)]


def recalibrate(
    question: Question, recipe: Recipe, held_out: HeldOut, plan: Plan, execution: Execution
) -> HeldOut:
    """For the fits of one recipe on `plan`."""
    if not (question.task.n_classes or _aims_at_the_mean(recipe, held_out)):
        return held_out
    recalibrator = _Recalibrator(question, held_out, _IF_SEARCHED if question.learner is None else _IF_GIVEN)
    fitted = held_out.plain
    # Fits that diverged have been dropped, and the others then no longer match the plan.
    if (
        not question.task.n_classes
        or isinstance(fitted.ensemble, Estimators)
        or len(fitted) != plan.n_resamples
    ):
        return recalibrator.once()
    return recalibrator.by_rescaling(lambda step: question.score(fitted.recalibrated(step), plan, execution))


def _aims_at_the_mean(recipe: Recipe, held_out: HeldOut) -> bool:
    """A least-squares line would undo a fit to the median, or to another quantile. Estimators tell by their errors."""
    if isinstance(recipe, NetworkRecipe):
        return recipe.objective == usual_loss(held_out.dataset.task)
    terms = held_out.weights * held_out.loss_inputs
    return bool(abs(terms.sum()) <= _CLEARLY_BIASED * np.hypot.reduce(terms))


class _Recalibrator:
    """It works at the class shares of the rows at hand, where they tell most, and puts any `prevalence` back after."""

    def __init__(self, question: Question, trained: HeldOut, prior: Prior) -> None:
        self._question, self._trained, dataset = question, trained, question.dataset
        self._rows = np.flatnonzero(trained.weights)
        self._units = unit_numbers(dataset.rows)[self._rows]
        is_ranking = not trained.plain.rule.probabilistic
        n_counted = int(np.count_nonzero(dataset.weights))
        self._keeps_level = is_ranking or len(self._rows) >= _NEARLY_ALL * n_counted
        if self._keeps_level:
            prior = prior._replace(intercept=_INTERCEPT_IF_ALL_JUDGED)
        self._prior = _IF_RANKING if is_ranking else prior
        self._smoothing: Doubles | float = 0.0
        if question.task.n_classes and isinstance(trained.plain.ensemble, Estimators):
            rules_out = trained.scores[self._rows].min() < (1e-12 if is_ranking else 1e-290)
            self._smoothing = _SMOOTHING * question.in_use * rules_out

    def once(self) -> Recalibrated:
        fit = self._fit(self._trained, 0.0)
        return self._result(self._trained, fit, self._step(fit))

    def by_rescaling(self, scored: Callable[[Recalibration], HeldOut]) -> Recalibrated:
        """A model averages its networks' probabilities, and a recalibration is built into each network.

        So after a large step the networks are `scored` again, and the next step is fitted to what they now say.
        """
        current, fit = self._trained, self._fit(self._trained, 0.0)
        total = Recalibration(1.0, np.zeros(self._question.task.n_outputs))
        for _ in range(_MOST_RESCALINGS):
            further = total.followed_by(self._step(fit))
            if np.abs(fit.parameters[0]) < _SMALL_STEP and np.ptp(fit.parameters[1:]) < 5 * _SMALL_STEP:
                return self._result(current, fit, further)
            rescaled = scored(further)
            next_fit = self._fit(rescaled, np.log(further.slope))
            if not next_fit.loss_before < fit.loss_before:
                break
            current, fit, total = rescaled, next_fit, further
        return Recalibrated(self._trained, total, current.scores)

    def _fit(self, held_out: HeldOut, done: float) -> CalibrationFit:
        question, rows = self._question, self._rows
        dataset, outputs = question.dataset, held_out.scores[rows]
        if question.task.n_classes:
            outputs = np.log(
                np.maximum(outputs + self._smoothing, 1e-300) * question.natural / question.in_use
            )
        outputs = outputs.reshape(len(rows), -1)
        return CalibrationFit(
            question.task,
            outputs,
            dataset.targets[rows],
            dataset.weights[rows],
            self._units,
            self._prior,
            done,
        )

    def _step(self, fit: CalibrationFit) -> Recalibration:
        step = fit.recalibration
        intercepts = step.intercepts + (1 - step.slope) * self._question.prevalence_offsets
        return replace(step, intercepts=intercepts, smoothing=self._smoothing)

    def _result(self, held_out: HeldOut, fit: CalibrationFit, total: Recalibration) -> Recalibrated:
        question, is_timed = self._question, self._question.dataset.rows.times is not None
        own = fit.cross_fitted(self._folds(is_timed), is_timed and not self._keeps_level, self._keeps_level)
        if question.prevalence is not None:
            own = own * question.in_use / question.natural
            own /= own.sum(axis=1, keepdims=True)
        scores = held_out.scores.copy()
        scores[self._rows] = own
        return Recalibrated(
            self._trained, total, scores, self._step(fit).scores(held_out.scores, question.task)
        )

    def _folds(self, in_order: bool) -> Places:
        places = np.unique(self._units, return_inverse=True)[1]
        n_units = int(places.max()) + 1
        if not in_order:
            places = np.random.default_rng([self._question.seed, Purpose.ORDER]).permutation(n_units)[places]
        return places * min(_N_FOLDS, n_units) // n_units
