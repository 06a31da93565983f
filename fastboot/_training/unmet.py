"""Settings that a job cannot honour. They are said aloud, since a refusal would break calls that run."""

from collections.abc import Iterator

import numpy as np

from fastboot._checks import plain
from fastboot._data import Dataset
from fastboot._training.mix import Mix, budget_strata
from fastboot._training.recipe import Recipe
from fastboot.resampling import Plan

# Resamples are alike, so this many speak for any number.
_MOST_CHECKED = 200
# A class may miss its part of a budget by this share, as it will by chance.
_NEAR_ENOUGH = 0.05


def unmet_settings(recipe: Recipe, dataset: Dataset, plan: Plan) -> Iterator[str]:
    yield from unfilled_budget(recipe.mix, dataset, plan)
    if recipe.family is not None:
        yield from recipe.family.idle_settings()


def unfilled_budget(mix: Mix, dataset: Dataset, plan: Plan) -> Iterator[str]:
    if mix.size is None:
        return
    strata, n_checked = budget_strata(dataset), min(plan.n_resamples, _MOST_CHECKED)
    drawn = ((plan.counts(b, b + 1)[0] > 0) & (dataset.weights > 0) for b in range(n_checked))
    at_hand = np.array([np.bincount(strata[rows], minlength=dataset.task.n_classes) for rows in drawn])
    totals = at_hand.sum(axis=1)
    if (short := totals < mix.size).any():
        which = "each fit has" if short.all() else f"{short.mean():.0%} of the fits have"
        yield (
            f"size is {mix.size:,}, but {which} only about {totals[short].mean():,.0f} distinct rows to train on; "
            "lower size, or use a scheme that draws more rows"
        )
    elif mix.shares is not None:
        wanted = mix.shares * mix.size
        given = np.minimum(at_hand, wanted).mean(axis=0)
        if (given < (1 - _NEAR_ENOUGH) * np.floor(wanted)).any():
            worst = (given / wanted).argmin()
            yield (
                f"size and proportions ask for {wanted[worst]:,.0f} rows of class "
                f"{plain(dataset.task.classes[worst])!r}, but a fit has only about {given[worst]:,.0f}, and other "
                "classes fill in; leave out size to train at these proportions"
            )


def unused_costs(recipe: Recipe) -> Iterator[str]:
    """For a job that scores nothing by the costs, so that only training and the rule could use them."""
    rule = recipe.rule
    if not rule.task.n_classes or rule.task.has_equal_costs or rule.name == "min_risk":
        return
    if not recipe.family.reads_costs and not (rule.measure and rule.measure._reads_costs):
        follows = repr(rule.measure.name) if rule.measure else "the decision that was given"
        remedy = "decision='min_risk'" if rule.probabilistic else "decision=get_measure('cost')"
        yield f"the costs do not set the threshold, which follows {follows}; to decide by them, give {remedy}"
