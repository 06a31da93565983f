"""Step 4, blend: a weighted mean of the members' predictions, and each simple family alone to compare it with."""

from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._families import COMPARATORS
from fastboot._inference import BlendHeldOut
from fastboot._parallel import Execution
from fastboot._training import Blend, Member
from fastboot.resampling import unit_numbers, units_of_classes
from fastboot.tuning._blend_weights import WeightedLoss, choose_weights
from fastboot.tuning._candidates import Members, TrainedModel
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._search import best_of, explore, n_folds_to_search, paths_of

# A linear model is as good as a blend if its loss is within this factor.
_AS_GOOD = 1.01
_HANDFUL = 4


def blend(
    request: TuneRequest, cv: CrossValidation, members_by_mix: Sequence[Members], execution: Execution
) -> list[TrainedModel]:
    """`members_by_mix` has the members at the natural class mix, and then at any that the user fixed; or nothing."""
    if not members_by_mix:
        return []
    models = [
        blend_of(members, kind, cv) for members, kind in zip(members_by_mix, ("natural", "mix"), strict=False)
    ]
    if request.is_repeat:
        return models
    if len(request.families) > 1:
        families = by_family(members_by_mix[-1])
        models += [blend_of(families[name], name, cv) for name in COMPARATORS if name in families]
    if "linear" not in request.families:
        models.append(blend_of(_linear_comparator(request, cv, execution.for_search()), "linear", cv))
    return models


def blend_of(members: Members, kind: str, cv: CrossValidation) -> TrainedModel:
    dataset, points, parts = cv.dataset, [*members], [*members.values()]
    paths, families = [*dict.fromkeys(point.path for point in points)], [point.kind for point in points]
    path_numbers = np.array([paths.index(point.path) for point in points])
    loss_inputs = [part.loss_inputs for part in parts]
    loss = WeightedLoss(dataset.outcome, dataset.targets, np.min([part.weights for part in parts], axis=0))
    final, by_row = choose_weights(loss_inputs, loss, unit_numbers(dataset.rows), path_numbers, cv.seed)

    # Where a line is right, members that level off gain nothing on these rows, and lose much on new ones beyond them.
    if dataset.outcome.prefers_linear and "linear" in families:
        linear, blended = families.index("linear"), np.einsum("rm,mr->r", by_row, loss_inputs)
        if not loss.mean(loss_inputs[linear]) > _AS_GOOD * loss.mean(blended):
            final = np.eye(len(points))[linear]
            by_row = np.broadcast_to(final, by_row.shape)
    if dataset.outcome.is_categorical:
        by_row = _shrunk_for_rare_classes(by_row, parts[0].dataset)

    weights = {point: float(weight) for point, weight in zip(points, final, strict=True) if weight}
    fits = Blend(
        tuple(Member(point.kind, weight, members[point].heaviest_fits) for point, weight in weights.items())
    )
    recipe = next(point.recipe for point in weights if members[point].heaviest_fits is fits.heaviest.fitted)
    used = {point.kind for point in weights}
    family = used.pop() if len(used) == 1 else "blend"
    return TrainedModel(kind, recipe, BlendHeldOut(fits, parts, by_row), family, members, weights)


def by_family(members: Members) -> dict[str, Members]:
    families: dict[str, Members] = {}
    for point, held_out in members.items():
        families.setdefault(point.kind, {})[point] = held_out
    return families


def _shrunk_for_rare_classes(by_row: Doubles, dataset: Dataset) -> Doubles:
    """Without one of a handful of rows of a class, the picks turn against that very row, by far more than they
    would favour it. So its weights are drawn towards the common ones. bench/honesty.py checks the balance.
    """
    pull = np.minimum(_HANDFUL / units_of_classes(dataset.rows)[dataset.targets], 1)[:, None]
    return by_row + pull * (by_row.mean(axis=0) - by_row)


def _linear_comparator(request: TuneRequest, cv: CrossValidation, execution: Execution) -> Members:
    """Every model is shown beside a linear one, also where that may not join the blend."""
    paths = paths_of(request, ["linear"], cv.dataset)
    [points] = explore(request, cv, paths, n_folds_to_search(request, cv), execution)
    best, mix = best_of(points.values()), request.other_mix
    return cv.finish(execution, [best.at(mix) if mix else best])[0]
