"""The end of the sweep of class mixes beside a blend: a mix that wins with small networks is tried on the blend."""

from dataclasses import replace

from fastboot._parallel import Execution
from fastboot.tuning._blend import blend_of
from fastboot.tuning._classes.rules import with_rules
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._recalibrate import recalibrate
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._selection import BootstrapComparison, Selection


def select_after_sweep(
    request: TuneRequest, cv: CrossValidation, comparison: BootstrapComparison, execution: Execution
) -> Selection:
    best = comparison.select(among_variants=True).winner.model
    if best.kind == "mix" and (decision := cv.dataset.outcome.decision):
        used = comparison.candidates[0].model.weights  # The members of the blend at the natural mix.
        [members] = cv.finish(execution.for_search(), [point.at(best.recipe.mix) for point in used])
        at_best_mix = recalibrate(request, cv, [blend_of(members, "mix", cv)], execution)
        candidates = comparison.candidates + with_rules(request, cv, decision, at_best_mix)
        comparison = BootstrapComparison.of(request, cv, candidates, execution)
    return replace(comparison.select(), of_sweep=comparison.select(among_variants=True))
