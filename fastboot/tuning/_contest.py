"""The two ways to a winner: one plain network or estimator at each mix, or a blend of families."""

from dataclasses import replace
from typing import Any, NamedTuple

from fastboot._parallel import Execution
from fastboot._training import Mix
from fastboot.network import Network
from fastboot.resampling import Plan
from fastboot.tuning._blending import Blended, affordable_repeats, bootstraps, folds, n_to_search, promising
from fastboot.tuning._families import SMALL_SIZES, decay_path, paths_of
from fastboot.tuning._finalists import (
    Finalist,
    blend_finalists,
    blend_or_best_family,
    challenger,
    challengers,
    constant_finalists,
    finalists,
    recipes_to_compare,
)
from fastboot.tuning._question import Question
from fastboot.tuning._recalibration import recalibrate_each
from fastboot.tuning._search import Searched, Trial, best_network, plain_paths, search
from fastboot.tuning._selection import Redrawn, Selection
from fastboot.tuning._sweep import Sweep

_SEARCH_RESAMPLES = 20


class Contest(NamedTuple):
    """`swept` is the choice among the small networks alone, if they answered for a blend which mix is best."""

    finalists: list[Finalist]
    selection: Selection
    trials: list[Trial]
    plan: Plan
    swept: Selection | None = None


def _trials(searched: list[Searched]) -> list[Trial]:
    return [trial for one in searched for trial in one.trials]


def plain_contest(
    question: Question,
    network: Network | None,
    hidden: Any,
    decay: float | None,
    mixes: list[Mix],
    plan: Plan,
    execution: Execution,
) -> Contest:
    """`network` is that of the user's learner, and `hidden` and `decay` are what the user fixed."""
    search_plan = bootstraps(question, min(_SEARCH_RESAMPLES, max(plan.n_resamples, 5)))
    paths, unstored = plain_paths(question, hidden, decay), execution.for_search()
    searched = search(question, paths, search_plan, search_plan.n_resamples, unstored.until(0.15))
    linear = best_network(searched, "linear")
    assert linear is not None
    if question.learner is None:
        network = best_network(searched, "small") or linear

    recipes = recipes_to_compare(question, network, linear, mixes)
    to_train = [recipe for _, recipe in recipes]
    held_out = recalibrate_each(
        question, to_train, question.hold_out(to_train, plan, execution), plan, execution
    )
    compared = finalists(question, recipes, held_out, searched=question.learner is None and hidden is None)
    compared += constant_finalists(question, held_out[0])
    return Contest(compared, Redrawn.of(question, compared, execution).select(), _trials(searched), plan)


def blend_contest(
    question: Question, families: tuple[str, ...], mixes: list[Mix], plan: Plan, execution: Execution
) -> Contest:
    paths = [path for family in families for path in paths_of(question, family)]
    spare = [] if "small" in families else [decay_path(question, Network(SMALL_SIZES[0], inputs="robust"))]
    n_search, unstored = n_to_search(question, plan), execution.for_search()
    searched = search(question, [*paths, *spare], plan, n_search, unstored.until(0.4))
    options = promising(question, searched[: len(paths)], plan, n_search)
    if question.is_folded:
        plan = folds(question, affordable_repeats(question, options))

    # The smallest networks are the cheapest, and the likeliest to gain from a mix, as they must choose what to fit.
    small = [one for one in searched if one.path.family == "small"]
    network = best_network(small[:1] if mixes else small, "small")
    assert network is not None
    is_fixed = question.mix.shares is not None
    sweep = Sweep.begin(question, network, mixes[:1] if is_fixed else mixes, plan, unstored.until(0.5))
    at_fixed = [option.at(mixes[-1]) for option in options] if is_fixed and len(mixes) > 1 else []
    groups = [[option.unfinished for option in group] for group in (options, at_fixed)]
    natural, mixed, swept = question.finish(plan, execution, *groups, sweep.unfinished)

    blended = Blended.of(question, options, natural, families)
    best_natural = blend_or_best_family(question, blended)
    compared = blend_finalists(question, "natural", best_natural, mixes[:1], eligible=not at_fixed)
    if at_fixed:
        blended = Blended.of(question, at_fixed, mixed, families)
        compared += blend_finalists(question, "mix", blended, mixes[-1:])
    compared += challengers(question, blended)
    if "linear" not in families:
        compared.append(
            _linear_reference(question, mixes[-1] if at_fixed else None, plan, n_search, unstored)
        )
    compared += constant_finalists(question, compared[0].held_out)
    trained = sweep.finalists(swept, plan, execution)
    ranks_in_sweep = [None] * len(compared) + [one.rank for one in trained]
    compared += [_beside_a_blend(one, "small" in families) for one in trained]

    redrawn = Redrawn.of(question, compared, execution)
    if not any(one.kind == "mix" for one in trained):
        return Contest(compared, redrawn.select(), _trials(searched), plan)
    if (best := compared[redrawn.select(ranks_in_sweep).chosen]).kind == "mix" and best.recipe:
        at_best = [option.at(best.recipe.mix) for option in blended.used]
        [mixed] = question.finish(plan, unstored, [option.unfinished for option in at_best])
        added = blend_finalists(
            question, "mix", Blended.of(question, at_best, mixed, families), [best.recipe.mix]
        )
        compared, ranks_in_sweep = compared + added, ranks_in_sweep + [None] * len(added)
        redrawn = Redrawn.of(question, compared, execution)
    return Contest(compared, redrawn.select(), _trials(searched), plan, redrawn.select(ranks_in_sweep))


def _linear_reference(
    question: Question, mix: Mix | None, plan: Plan, n_search: int, execution: Execution
) -> Finalist:
    """Every model is shown beside a linear one, also where that may not join the blend. `mix` is a fixed one."""
    searched = search(question, paths_of(question, "linear"), plan, n_search, execution)
    options = [one if mix is None else one.at(mix) for one in promising(question, searched, plan, n_search)]
    [held_out] = question.finish(plan, execution, [option.unfinished for option in options])
    return challenger(question, Blended.of(question, options, held_out, ("linear",)))


def _beside_a_blend(finalist: Finalist, small_is_allowed: bool) -> Finalist:
    """Of the sweep, only a network that was trained for the measure can be chosen over the blend."""
    rank = finalist.rank if finalist.kind == "measure" and small_is_allowed else None
    kind = "small" if finalist.kind == "natural" else finalist.kind
    return replace(finalist, kind=kind, rank=rank, family="small")
