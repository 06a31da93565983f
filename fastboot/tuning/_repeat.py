"""The steps of `tune` again, on a resample of the table, for the model alone: nothing is scored or shown."""

from dataclasses import replace

from fastboot._families import PLAIN_TRAINER, NetworkFamily
from fastboot._parallel import Execution
from fastboot._training import Blend
from fastboot.resampling import AllRows
from fastboot.tuning._blend import blend
from fastboot.tuning._candidates import CandidateModel, TrainedModel
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._decide import decide
from fastboot.tuning._recalibrate import recalibrate
from fastboot.tuning._refit import final_fits
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._search import search
from fastboot.tuning._selection import can_win
from fastboot.tuning._variants import variants_to_try

# A normal prior with a standard deviation of about 3 on each standardised coefficient. It only keeps them finite where
# a resample separates the classes.
_NEARLY_NO_DECAY = 0.1


def repeat_development(
    request: TuneRequest, cv: CrossValidation, execution: Execution
) -> tuple[Blend, Blend | None]:
    """Return the model's fits and, if a ridge GLM is among them, that member fitted again without its shrinkage."""
    shortlist, cv = search(request, cv, execution)
    variants = variants_to_try(request, cv, shortlist.best, execution)
    *members, finished = cv.finish(execution, *shortlist.members_by_mix, variants.in_the_running)
    trained = blend(request, cv, members, execution) + variants.models(finished)

    contenders = [model for model in trained if can_win(request, model)]
    if len(contenders) == 1 and not request.may_vary:
        # Only the decision rule is left to choose, which changes no prediction.
        [model] = recalibrate(request, cv, contenders, execution)
        winner = CandidateModel.without_decision(model, request.measure)
    else:
        winner = decide(request, cv, recalibrate(request, cv, trained, execution), execution).winner
    fits, winner, cv = final_fits(request, cv, winner, execution)
    return fits, _unshrunk(request, cv, winner.model, execution)


def _unshrunk(
    request: TuneRequest, cv: CrossValidation, model: TrainedModel, execution: Execution
) -> Blend | None:
    """One fit to all rows, by maximum likelihood. A model that aims at anything but the mean has none."""
    if request.measure._relative_errors:
        return None
    recipes = [point.recipe for point in model.weights] or [model.recipe]
    for member, recipe in zip(model.fits.members, recipes, strict=True):
        network = recipe.family.network
        is_linear = network is not None and not network.hidden and network.inputs != "curves"
        if network and is_linear and recipe.family.has_usual_loss(cv.dataset.outcome):
            network = replace(network, decay=min(network.decay, _NEARLY_NO_DECAY))
            family = NetworkFamily.of(network, "auto", PLAIN_TRAINER, cv.dataset)
            on_all_rows = replace(cv, plan=AllRows(1, cv.dataset.n_rows))
            [[fitted]] = on_all_rows.train(execution, "model", ([request.recipe(family)], range(1)))
            return None if fitted.diverged.any() else Blend.single(cv.shares.corrected(fitted), member.family)
    return None
