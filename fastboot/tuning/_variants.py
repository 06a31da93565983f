"""The other ways to train one model, among which step 6 decides: at other class mixes, or for the measure itself.

The model is the user's learner, or the plain network that the search found. Beside a blend it is a small network, which
is cheap, and its variants race: those that clearly lose on the first resamples get no more.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastboot._families import PLAIN_TRAINER, NetworkFamily
from fastboot._inference import HeldOut
from fastboot._model import MOST_TUNED_CLASSES
from fastboot._parallel import Execution
from fastboot._training import Mix, make_recipe
from fastboot.network import Network
from fastboot.objectives import get_objective, usual_loss
from fastboot.resampling import Plan
from fastboot.trainers import Genetic
from fastboot.tuning._candidates import TrainedModel
from fastboot.tuning._classes.mixes import MixSweep
from fastboot.tuning._cross_validation import CrossValidation, Setting
from fastboot.tuning._decide import candidates_of
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._search import SearchPoint, best_of
from fastboot.tuning._selection import clear_losers

# A full genetic search on each of 100 resamples would take minutes.
_SHORT_SEARCH = Genetic(16, 10, warm_start=PLAIN_TRAINER)


class Variants(NamedTuple):
    """What is tried beside the search's own choice.

    in_the_running: those to train on the whole plan. The first is the model at the natural mix.
    first_round: the out-of-fold predictions of them all in a race, if there was one.
    sweep: the class mixes among them; None without classes.
    """

    in_the_running: list[Setting]
    first_round: dict[Setting, HeldOut]
    sweep: MixSweep | None

    def models(self, finished: dict[Setting, HeldOut]) -> list[TrainedModel]:
        """`finished` has the predictions of those `in_the_running`. The others keep those of the first round."""
        return _models(self.first_round | finished)


def variants_to_try(
    request: TuneRequest, cv: CrossValidation, best: list[SearchPoint], execution: Execution
) -> Variants:
    """`best` is the best point of each path of the search."""
    decision = cv.dataset.outcome.class_decision
    has_mixes = request.may_vary or request.other_mix
    sweep = MixSweep.of(request, cv.shares, decision) if decision and has_mixes else None
    if not request.tries_variants:
        return Variants([], {}, sweep)
    natural, *others = settings = _settings(request, cv, best, sweep)
    if not request.is_blend:
        return Variants(settings, {}, sweep)
    if not others:
        return Variants([], {}, sweep)
    if (n_first := _n_to_judge_every_row(cv.plan)) == cv.plan.n_resamples:
        return Variants([natural, *(_warm(other, other.recipe.start or 0) for other in others)], {}, sweep)
    # All start from the natural mix, so that none rests on another that may be dropped.
    settings = [natural, *(_warm(other, 0) for other in others)]
    return Variants(*_race(request, cv, settings, n_first, execution.for_search().until(0.5)), sweep)


def _models(predicted: dict[Setting, HeldOut]) -> list[TrainedModel]:
    family = "small" if any(setting.kind == "small" for setting in predicted) else None
    return [TrainedModel(setting.kind, setting.recipe, predicted[setting], family) for setting in predicted]


def _settings(
    request: TuneRequest, cv: CrossValidation, best: list[SearchPoint], sweep: MixSweep | None
) -> list[Setting]:
    small = [point for point in best if point.kind == "small"]
    if request.is_blend and sweep:
        # The smallest networks are the cheapest, and the likeliest to gain from a mix, as they must choose what to fit.
        small = small[:1]
    recipe = best_of(small or best).recipe
    if request.learner is not None:
        users = make_recipe(request.learner, cv.dataset, request.measure)
        recipe = replace(users, mix=Mix(size=request.mix.size))
    network, settings = recipe.family.network, [Setting("small" if request.is_blend else "natural", recipe)]
    if sweep:
        settings += sweep.variants(settings[0], warm_start=request.learner is None)
    # A plain model's first path is the linear one.
    if not request.is_blend and network != best[0].recipe.family.network:
        settings.append(Setting("linear", best[0].recipe))
    if network and request.may_vary and _may_train_for_the_measure(request):
        settings += _trained_for_the_measure(request, cv, network)
    return settings


def _may_train_for_the_measure(request: TuneRequest) -> bool:
    """Not if the user fixed what that would change, nor if its costs or thresholds are out of training's reach."""
    if request.learner is not None or request.mix.shares is not None or request.decision != "auto":
        return False
    if request.dataset.outcome.link not in ("logit", "identity"):
        return False  # No measure of theirs has a smooth form, and a genetic search would be slow and noisy.
    if decision := request.dataset.outcome.decision:
        has_row_costs = decision.cost_columns is not None and request.measure._reads_costs
        has_many_thresholds = decision.n_classes > MOST_TUNED_CLASSES and request.measure.uses_decisions
        return not (has_row_costs or has_many_thresholds)
    return True


def _trained_for_the_measure(request: TuneRequest, cv: CrossValidation, network: Network) -> list[Setting]:
    """Nothing if that is the usual training, or if it would take a genetic search, which cannot keep it monotone."""
    outcome = cv.dataset.outcome
    objective = get_objective(request.measure, outcome)
    if objective == usual_loss(outcome) or (request.monotone and not objective._has_gradient):
        return []
    trainer = PLAIN_TRAINER if objective._has_gradient else _SHORT_SEARCH
    family = NetworkFamily.of(network, objective, trainer, cv.dataset)
    recipe = request.recipe(family, objective._probabilistic)
    return [Setting("measure", replace(recipe, start=0)).at(Mix(cv.prevalence))]


def _warm(setting: Setting, start: int) -> Setting:
    recipe = setting.recipe
    return replace(setting, recipe=replace(recipe, family=recipe.family.for_warm_start(), start=start))


def _n_to_judge_every_row(plan: Plan) -> int:
    """The fewest resamples that hold out every row that the whole plan does."""
    judged, needed = np.zeros(plan.n_rows, bool), 1
    for n in range(1, plan.n_resamples + 1):
        if ((held_out := plan.held_out(n - 1, n)[0]) & ~judged).any():
            judged, needed = judged | held_out, n
        if judged.all():
            break
    return needed


def _race(
    request: TuneRequest, cv: CrossValidation, settings: list[Setting], n_first: int, execution: Execution
) -> tuple[list[Setting], dict[Setting, HeldOut]]:
    """Train all on the first resamples, and keep the natural mix and those that do not clearly lose under some rule."""
    [fits] = cv.train(execution, "mixes", ([setting.recipe for setting in settings], range(n_first)))
    begun = [replace(setting, fitted=fitted) for setting, fitted in zip(settings, fits, strict=True)]
    first_round = dict(zip(begun, cv.predict_each(fits, execution), strict=True))
    candidates = candidates_of(request, cv, _models(first_round))
    has_lost = clear_losers(request, cv, candidates, execution)
    kept = {candidate.model.recipe for candidate, lost in zip(candidates, has_lost, strict=True) if not lost}
    return [begun[0], *(other for other in begun[1:] if other.recipe in kept)], first_round
