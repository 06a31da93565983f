"""The steps of `tune` again, on a resample of the table, for the model alone: nothing is scored or shown."""

from dataclasses import replace

from fastboot._parallel import Execution
from fastboot._training import Blend, Member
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


def repeat_development(
    request: TuneRequest, cv: CrossValidation, execution: Execution
) -> tuple[Blend, Blend | None]:
    """Return the model's fits, and any linear and additive ones among them made again without their shrinkage."""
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
    """One fit to all rows for each family that has such a form. A model that does not aim at the mean has none."""
    if request.measure._relative_errors:
        return None
    recipes = [point.recipe for point in model.weights] or [model.recipe]
    unshrunk = {
        member.family: request.recipe(family)
        for member, recipe in zip(model.fits.members, recipes, strict=True)
        if (family := recipe.family.without_shrinkage(cv.dataset))
    }
    if not unshrunk:
        return None
    on_all_rows = replace(cv, plan=AllRows(1, cv.dataset.n_rows))
    [fits] = on_all_rows.train(execution, "model", ([*unshrunk.values()], range(1)))
    kept = {name: fitted for name, fitted in zip(unshrunk, fits, strict=True) if not fitted.diverged.any()}
    members = tuple(Member(name, 1 / len(kept), cv.shares.corrected(fitted)) for name, fitted in kept.items())
    return Blend(members) if members else None
