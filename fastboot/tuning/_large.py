"""The model must have seen every row. On a long table the candidates are compared on a subsample first."""

import dataclasses
from dataclasses import replace

import numpy as np

from fastboot._codes import Purpose
from fastboot._model import Blend
from fastboot._parallel import Execution
from fastboot._training import Fitted, Mix
from fastboot.resampling import Plan, unit_strata
from fastboot.tuning._blending import Blended, bootstraps, folds, promising
from fastboot.tuning._families import paths_of
from fastboot.tuning._finalists import Finalist, blend_or_best_family
from fastboot.tuning._question import Question
from fastboot.tuning._recalibration import recalibrate, recalibrate_blend
from fastboot.tuning._search import search

COMPARED_ROWS = 30_000
# A rare class gets a larger subsample, up to a limit: its rows are what the comparison rests on.
_RARE_ROWS, _MOST_COMPARED_ROWS = 300, 150_000
_FEWEST_NETWORKS, _MOST_NETWORKS = 16, 100
_FEWEST_UNITS = 20
_LEAST_SHARE = 0.25


def subsample(question: Question) -> Question:
    """The same question of a random part of the rows, with their class shares and whole groups."""
    dataset, rows = question.dataset, question.dataset.rows
    wanted = max(COMPARED_ROWS, 3 * (question.mix.size or 0))
    if question.task.n_classes:
        wanted = max(wanted, min(_RARE_ROWS / question.natural.min(), _MOST_COMPARED_ROWS))
    # For a table just over the limit, the second round of training would cost more than it saves.
    share = wanted / dataset.n_rows
    if share > 0.75:
        return question
    strata = unit_strata(rows, stratify=bool(question.task.n_classes))
    generator = np.random.default_rng([question.seed, Purpose.SEARCH])
    kept = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        units = np.flatnonzero(strata == stratum)
        kept[generator.permutation(units)[: max(round(share * len(units)), _FEWEST_UNITS)]] = True
    taken = dataset.take(np.flatnonzero(kept if rows.groups is None else kept[rows.groups]))
    if taken.n_rows == dataset.n_rows or (question.task.n_classes and not taken.rows.class_counts.all()):
        return question
    # A very rare class is kept beyond its share, and the held-out rows must still count as the table's do.
    grown = question.task.n_classes and not np.allclose(
        taken.rows.class_counts / taken.n_rows, question.natural, rtol=0.1
    )
    return dataclasses.replace(
        question, dataset=taken, prevalence=question.in_use if grown else question.prevalence
    )


def on_all_rows(question: Question, winner: Finalist, n_resamples: int, execution: Execution) -> Finalist:
    """Train the winner again. The more rows, the less its networks differ, and the fewer are needed."""
    assert winner.recipe
    recipe, blended = replace(winner.recipe, start=None), None
    if winner.blended:
        blended = _blend_on_all_rows(question, winner.blended, recipe.mix, execution)
        recipe, answers = blended.answers()
        held_out = recalibrate_blend(question, answers)
    else:
        share = winner.question.dataset.n_rows / question.dataset.n_rows
        n_networks = min(
            int(np.clip(2 * _MOST_NETWORKS * share, _FEWEST_NETWORKS, _MOST_NETWORKS)), n_resamples
        )
        plan = folds(question) if question.is_folded else bootstraps(question, n_networks)
        [trained] = question.hold_out([recipe], plan, execution)
        held_out = recalibrate(question, recipe, trained, plan, execution)
    decision = winner.rule.measure or (winner.rule.name if question.decision == "auto" else question.decision)
    found = Finalist.of(question, winner.kind, recipe, held_out, "auto" if decision == "none" else decision)
    return replace(found, family=blended.family if blended else winner.family, blended=blended)


def _blend_on_all_rows(question: Question, blended: Blended, mix: Mix, execution: Execution) -> Blended:
    """More rows reward longer training and deeper networks, so those that train in steps are searched again."""
    plan, families = folds(question), dict.fromkeys(option.path.family for option in blended.used)
    if "deep" in blended.allowed:
        families["deep"] = None
    ladders = [path for family in families for path in paths_of(question, family) if path.is_ladder]
    # A network that is trained to its optimum passes over all rows hundreds of times, which only a large share repays.
    options = [
        option.at(mix)
        for option, share in zip(blended.options, blended.shares.final, strict=True)
        if share
        and not option.path.is_ladder
        and (share >= _LEAST_SHARE or not ladders or option.path.family == "linear")
    ]
    if ladders:
        searched = search(question, ladders, plan, 1, execution.for_search().until(0.7))
        wanted = promising(question, searched, plan, 1, challengers=(), with_neighbours=False)
        options += wanted if mix.shares is None else [option.at(mix) for option in wanted]
    begun, fresh = ([one for one in options if (one.begun is None) == new] for new in (False, True))
    held_out = question.finish(
        plan, execution, *([one.unfinished for one in group] for group in (begun, fresh))
    )
    again = Blended.of(question, begun + fresh, held_out[0] + held_out[1], blended.allowed)
    return blend_or_best_family(question, again)


def seen_every_row(question: Question, winner: Finalist, plan: Plan, execution: Execution) -> Fitted | Blend:
    """The winner's fits or, if the plan kept some row from all of them, the same recipes' on folds of every row."""
    seen = question.dataset.weights == 0
    for number in range(plan.n_resamples):
        if (seen := seen | (plan.counts(number, number + 1)[0] > 0)).all():
            return winner.held_out.fitted
    assert winner.recipe
    recipes = [option.recipe for option in winner.blended.used] if winner.blended else [winner.recipe]
    if plan.changes_mix and recipes[0].mix.shares is None:
        totals = np.bincount(question.dataset.targets, plan.counts(0, 1)[0] * question.dataset.weights)
        recipes = [replace(one, mix=replace(one.mix, shares=totals / totals.sum())) for one in recipes]
    every = folds(question, for_judging=False)
    job = [replace(recipe, start=None) for recipe in recipes], range(every.n_resamples)
    fits = [
        question.in_prevalence(one[~one.diverged])
        for one in question.train(every, execution, "model", job)[0]
    ]
    members = Blend.of(winner.held_out.fitted).members
    return Blend(tuple(member._replace(fitted=new) for member, new in zip(members, fits, strict=True)))
