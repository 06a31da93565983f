"""Step 5, recalibrate: a model's slope and level are corrected by what its out-of-fold predictions show.

It comes before any decision rule, so that thresholds and costs act on the corrected probabilities. The outcome fits
the line; here are its priors, and the cross-fitting that keeps the score from being optimistic.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices, Integers
from fastboot._codes import Purpose
from fastboot._inference import HeldOut
from fastboot._model import balancing_factor, best_factor, smoothing_for
from fastboot._outcomes import CalibrationFit, Prior, Recalibration
from fastboot._parallel import Execution
from fastboot.measures import Measure, Predictions
from fastboot.resampling import unit_numbers
from fastboot.tuning._blend import blend_of, by_family
from fastboot.tuning._candidates import TrainedModel
from fastboot.tuning._cross_validation import CrossValidation, mean_loss
from fastboot.tuning._request import TuneRequest

# What `tune` chose by out-of-fold loss is nearly calibrated. What the user chose may be far off, and the outputs of a
# fit that only ranks the rows have no scale at all.
_IF_SEARCHED, _IF_GIVEN, _IF_RANKING = Prior(0.3, 0.05), Prior(0.6, 0.5), Prior(2.0, 10.0)
# Those intercepts allow for the luck of the rows that were held out, which the model learns anyway from all rows. If
# nearly all were, the fits were trained on the very class shares that judge them, and any gap is the fits' own.
_NEARLY_ALL, _INTERCEPT_IF_ALL_JUDGED = 0.9, 1.0
_N_FOLDS = 8
# Past this logarithm of a slope, rescaling each network is no longer the same as rescaling their average.
_SMALL_STEP, _MOST_RESCALINGS = 0.1, 5
# In standard errors of the mean residual.
_CLEARLY_BIASED = 4
# A family that keeps more of its loss through recalibration had a fair chance of a weight, and could lead only by luck.
_MENDED = 0.95


def recalibrate(
    request: TuneRequest, cv: CrossValidation, models: Sequence[TrainedModel], execution: Execution
) -> list[TrainedModel]:
    prior, outcome = _IF_SEARCHED if request.learner is None else _IF_GIVEN, cv.dataset.outcome

    def recalibrated(model: TrainedModel, threads: Execution) -> TrainedModel:
        if request.measure._relative_errors and "networks" not in request.measure.needs:
            return _scaled_for(request.measure, model, cv)
        if model.members:
            return _blend_or_best_family(model, cv)
        # Beside a blend, only a variant that was trained for the measure can become the model.
        if model.is_beside_a_blend and model.kind != "measure":
            return model
        if not (outcome.decision or _aims_at_the_mean(model)):
            return model
        recalibrator, fitted = _Recalibrator(model, cv, prior), model.held_out.heaviest_fits
        # Fits that diverged have been dropped, and the others then no longer match the plan.
        if outcome.link == "identity" or fitted.ensemble.is_black_box or len(fitted) != cv.plan.n_resamples:
            return recalibrator.once()
        return recalibrator.by_rescaling(threads)

    return [*execution.each(recalibrated, models)]


def _scaled_for(measure: Measure, model: TrainedModel, cv: CrossValidation) -> TrainedModel:
    """Multiply the predictions by the factor that is best by a `measure` of relative errors.

    The fits aim at the mean. Under multiplicative noise, RMSLE and MAPE are least at a fixed fraction of that. There is
    no intercept, which would act on a fit's output before it is held at 0, and so not as the held-out rows show.
    """
    held_out, rows = model.held_out, np.flatnonzero(model.held_out.weights)
    outcome, weights = cv.dataset.outcome, held_out.weights[rows]
    targets, predictions = (
        cv.dataset.rows.screened[rows],
        outcome.reported(held_out.scores, cv.dataset.targets)[rows],
    )

    def factor_of(is_used: Flags) -> float:
        used = Predictions(targets[is_used], predictions[None, is_used], weights=weights[is_used])
        return best_factor(measure, used)

    folds = _folds(unit_numbers(cv.dataset.rows)[rows], cv.seed, in_order=cv.dataset.rows.times is not None)
    scores = held_out.scores.copy()
    for fold in np.unique(folds) if folds.any() else ():
        scores[rows[folds == fold]] *= factor_of(folds != fold)
    recalibration = outcome.scaling(factor_of(np.ones(len(rows), bool)))
    return replace(model, held_out=held_out.with_scores(scores), recalibration=recalibration)


def _folds(units: Integers, seed: int, in_order: bool) -> Indices:
    ranks = np.unique(units, return_inverse=True)[1]
    n_units = int(ranks.max()) + 1
    if not in_order:
        ranks = np.random.default_rng([seed, Purpose.ORDER]).permutation(n_units)[ranks]
    return ranks * min(_N_FOLDS, n_units) // n_units


def _blend_or_best_family(blend: TrainedModel, cv: CrossValidation) -> TrainedModel:
    """Weights are chosen before recalibration, which changes little unless predictions are held at a bound.

    There a steeper line can mend most of one family's error, and that family may then beat the recalibrated blend.
    """
    best, families = _Recalibrator(blend, cv, _IF_SEARCHED).once(), by_family(blend.members)
    bounds = [bound for bound in cv.dataset.outcome.bounds if np.isfinite(bound)]
    at_a_bound = (np.isin(part.scores[part.weights > 0], bounds).any() for part in blend.members.values())
    if len(families) > 1 and bounds and any(at_a_bound):
        for members in families.values():
            before = blend_of(members, blend.kind, cv)
            after = _Recalibrator(before, cv, _IF_SEARCHED).once()
            to_beat = min(mean_loss(best.held_out), _MENDED * mean_loss(before.held_out))
            if mean_loss(after.held_out) < to_beat:
                best = after
    return best


def _aims_at_the_mean(model: TrainedModel) -> bool:
    """A least-squares line would undo a fit to the median, or to another quantile."""
    held_out = model.held_out
    if (known := model.recipe.family.has_usual_loss(held_out.dataset.outcome)) is not None:
        return known
    residuals = held_out.weights * (held_out.reported()[0] - held_out.dataset.rows.screened)
    return bool(abs(residuals.sum()) <= _CLEARLY_BIASED * np.hypot.reduce(residuals))


class _Recalibrator:
    """It works at the class shares of the rows at hand, where they tell most, and puts any prevalence back after."""

    def __init__(self, model: TrainedModel, cv: CrossValidation, prior: Prior) -> None:
        self._model, self._cv, self._outcome = model, cv, cv.dataset.outcome
        self._rows, fitted = np.flatnonzero(model.held_out.weights), model.held_out.heaviest_fits
        self._units = unit_numbers(cv.dataset.rows)[self._rows]
        only_ranks = not fitted.rule.probabilistic
        n_counted = int(np.count_nonzero(cv.dataset.weights))
        self._keeps_level = only_ranks or len(self._rows) >= _NEARLY_ALL * n_counted
        if self._keeps_level:
            prior = prior._replace(intercept=_INTERCEPT_IF_ALL_JUDGED)
        self._prior = _IF_RANKING if only_ranks else prior
        self._smoothing: Doubles | float = 0.0
        if self._outcome.is_categorical and fitted.ensemble.is_black_box:
            self._smoothing = smoothing_for(model.held_out.scores[self._rows], only_ranks, cv.shares.in_use)

    def once(self) -> TrainedModel:
        fit = self._fit(self._model.held_out)
        return self._cross_fitted(self._model.held_out, fit, self._step(fit))

    def by_rescaling(self, execution: Execution) -> TrainedModel:
        """A model averages its networks' probabilities, and a recalibration is built into each network.

        So after a large step the networks predict again, and the next step is fitted to what they now say.
        """
        trained = current = self._model.held_out
        fit, total = self._fit(trained), Recalibration(1.0, np.zeros(self._outcome.n_outputs))
        for _ in range(_MOST_RESCALINGS):
            further = total.followed_by(self._step(fit))
            if np.abs(fit.parameters[0]) < _SMALL_STEP and np.ptp(fit.parameters[1:]) < 5 * _SMALL_STEP:
                return self._cross_fitted(current, fit, further)
            rescaled = self._cv.predict(trained.heaviest_fits.recalibrated(further), execution)
            next_fit = self._fit(rescaled, np.log(further.slope))
            if not next_fit.loss_before < fit.loss_before:
                break
            current, fit, total = rescaled, next_fit, further
        return replace(self._model, held_out=trained.with_scores(current.scores), recalibration=total)

    def _fit(self, held_out: HeldOut, log_slope_so_far: float = 0.0) -> CalibrationFit:
        dataset, rows = self._cv.dataset, self._rows
        predictions = held_out.scores[rows]
        if self._outcome.is_categorical:
            predictions = self._cv.shares.to_natural(predictions + self._smoothing)
        of_rows = predictions, dataset.targets[rows], dataset.weights[rows], self._units
        return self._outcome.fit_recalibration(*of_rows, self._prior, log_slope_so_far)

    def _step(self, fit: CalibrationFit) -> Recalibration:
        step = fit.recalibration
        intercepts = step.intercepts + (1 - step.slope) * self._cv.shares.offsets
        return replace(step, intercepts=intercepts, smoothing=self._smoothing)

    def _cross_fitted(self, held_out: HeldOut, fit: CalibrationFit, total: Recalibration) -> TrainedModel:
        """The model after the last step, which was `fit` to `held_out`. `total` is all the steps together."""
        is_timed, scores = self._cv.dataset.rows.times is not None, held_out.scores.copy()
        is_forward = is_timed and not self._keeps_level
        predictions = fit.cross_fitted(
            _folds(self._units, self._cv.seed, is_timed), is_forward, self._keeps_level
        )
        scores[self._rows] = self._cv.shares.from_natural(predictions)
        if self._outcome.is_balanced and self._keeps_level:
            scores *= balancing_factor(self._cv.dataset, scores, held_out.weights)
        trained = self._model.held_out
        in_order = trained.with_scores(self._outcome.recalibrated(held_out.scores, self._step(fit)))
        held_out = trained.with_scores(scores)
        return replace(self._model, held_out=held_out, recalibration=total, in_rank_order=in_order)
