"""The model must have seen every row. If the winner's own fits have not, it is trained again."""

from dataclasses import replace

import numpy as np

from fastboot._data import Dataset
from fastboot._model import Model, balancing_factor
from fastboot._parallel import Execution
from fastboot._training import Blend
from fastboot.measures import Rule
from fastboot.tuning._blend import blend_of
from fastboot.tuning._candidates import CandidateModel, Members, TrainedModel
from fastboot.tuning._classes.rules import with_rule
from fastboot.tuning._cross_validation import CrossValidation, Setting
from fastboot.tuning._recalibrate import recalibrate
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._search import explore, paths_of, promising
from fastboot.tuning._split import bootstraps, folds, stratified_folds

_FEWEST_NETWORKS, _MOST_NETWORKS = 16, 100
# A network that is trained to its optimum passes over all rows hundreds of times, which only this weight repays.
_LARGE_WEIGHT = 0.25
# These may earn on all rows a place in the blend that they did not on the subsample.
_FLEXIBLE = ("deep", "trees")


def final_fits(
    request: TuneRequest, compared: CrossValidation, winner: CandidateModel, execution: Execution
) -> tuple[Blend, CandidateModel, CrossValidation]:
    """The model's recalibrated fits; and the winner and the resamples that judged it, both of all rows."""
    dataset, cv = request.dataset, compared
    if compared.dataset is not dataset:
        winner, cv = on_all_rows(request, compared, winner, execution)
    fits = winner.model.fits
    # Of the plans that `tune` makes for a long table, only one forward in time keeps rows from every fit.
    if cv is compared or dataset.rows.times is not None:
        fits = fits_to_every_row(request, cv, winner.model, execution.for_search())
    fits = winner.model.recalibrated(fits)
    if dataset.outcome.is_balanced and not request.measure._relative_errors:
        fits = _balanced(fits, dataset, winner.rule, execution)
    return fits, winner, cv


def _balanced(fits: Blend, dataset: Dataset, rule: Rule, execution: Execution) -> Blend:
    """Scale the predictions of the whole model to add up to the total of its rows."""
    scores = Model(fits, dataset.coding, rule, 0, execution.n_threads)._scores(dataset.features)
    return fits.recalibrated(dataset.outcome.scaling(balancing_factor(dataset, scores, dataset.weights)))


def on_all_rows(
    request: TuneRequest, subsample: CrossValidation, winner: CandidateModel, execution: Execution
) -> tuple[CandidateModel, CrossValidation]:
    """Train and judge again the winner on a subsample, and return it with the resamples that did so."""
    dataset, model, seed = request.dataset, winner.model, subsample.seed
    if model.members or subsample.has_own_folds:
        plan = folds(request, dataset, seed)
    else:
        # The more rows, the less the networks differ, and the fewer are needed.
        fraction = subsample.dataset.n_rows / dataset.n_rows
        n_networks = int(np.clip(2 * _MOST_NETWORKS * fraction, _FEWEST_NETWORKS, _MOST_NETWORKS))
        plan = bootstraps(dataset, seed, min(n_networks, subsample.plan.n_resamples))
    cv = replace(subsample, dataset=dataset, prevalence=request.prevalence, plan=plan)

    if model.members:
        model = blend_of(_members_on_all_rows(request, cv, model, execution), model.kind, cv)
    else:
        setting = Setting(model.kind, replace(model.recipe, start=None))
        [finished] = cv.finish(execution, [setting])
        model = TrainedModel(model.kind, setting.recipe, finished[setting], model.family)
    [model] = recalibrate(request, cv, [model], execution)

    if not dataset.outcome.decision:
        return CandidateModel.without_decision(model, request.measure), cv
    same_rule = winner.rule.name if request.decision == "auto" else request.decision
    return with_rule(request, cv, model, winner.rule.measure or same_rule), cv


def _members_on_all_rows(
    request: TuneRequest, cv: CrossValidation, blend: TrainedModel, execution: Execution
) -> Members:
    """More rows reward longer training and larger models, so those that train in steps are searched again."""
    mix, families = blend.recipe.mix, dict.fromkeys(point.kind for point in blend.weights)
    families |= dict.fromkeys(name for name in _FLEXIBLE if name in request.families)
    paths = [path for path in paths_of(request, families, cv.dataset) if path.counts_steps]
    fresh = [
        point.at(mix)
        for point, weight in blend.weights.items()
        if not point.path.counts_steps and (weight >= _LARGE_WEIGHT or not paths or point.kind == "linear")
    ]
    explored = explore(request, cv, paths, 1, execution.for_search().until(0.7))
    begun = promising(cv, explored, 1) if explored else []
    if mix.shares is not None:
        # The search was at the natural mix, so its fits are of no use.
        begun, fresh = [], fresh + [point.at(mix) for point in begun]
    first, second = cv.finish(execution, begun, fresh)
    return first | second


def fits_to_every_row(
    request: TuneRequest, cv: CrossValidation, model: TrainedModel, execution: Execution
) -> Blend:
    """The model's fits or, if the plan kept some row from all of them, the same recipes' on folds of every row."""
    dataset, plan = cv.dataset, cv.plan
    seen = dataset.weights == 0
    for number in range(plan.n_resamples):
        if (seen := seen | (plan.counts(number, number + 1)[0] > 0)).all():
            return model.fits
    recipes = [point.recipe for point in model.weights] or [model.recipe]
    if plan.changes_mix and recipes[0].mix.shares is None:
        totals = np.bincount(dataset.targets, plan.counts(0, 1)[0] * dataset.weights)
        mix = replace(recipes[0].mix, shares=totals / totals.sum())
        recipes = [replace(recipe, mix=mix) for recipe in recipes]
    cv = replace(cv, plan=stratified_folds(request, dataset, cv.seed))
    recipes = [replace(recipe, start=None) for recipe in recipes]
    [fits] = cv.train(execution, "model", (recipes, range(cv.plan.n_resamples)))
    fits = [cv.shares.corrected(fitted[~fitted.diverged]) for fitted in fits]
    return Blend(tuple(old._replace(fitted=new) for old, new in zip(model.fits.members, fits, strict=True)))
