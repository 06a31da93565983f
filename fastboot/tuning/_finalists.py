"""The second step: what is to be trained and compared, and the decision rules to pair it with."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing
from fastboot._training import Mix, NetworkRecipe, Recipe
from fastboot.assessment import HeldOut
from fastboot.exceptions import InputError
from fastboot.measures import Predictions, Rule, best_shifts, logits_of
from fastboot.network import Network
from fastboot.objectives import get_objective, usual_loss
from fastboot.resampling import unit_numbers
from fastboot.trainers import Genetic
from fastboot.tuning._blending import CHALLENGERS, Blended
from fastboot.tuning._mixes import distance
from fastboot.tuning._question import TRAINER, Question
from fastboot.tuning._recalibration import Recalibrated, recalibrate_blend

# A full genetic search on each of 100 resamples would take minutes.
_SHORT_SEARCH = Genetic(16, 10, warm_start=TRAINER)
# From the simplest to the most involved. A linear model is simplest of all if its probabilities are as good.
_SIMPLICITY = {"good linear": -1, "natural": 0, "linear": 0, "mix": 1, "measure": 2}
# A family that keeps more of its loss through recalibration had a fair chance of a share, and could lead only by luck.
_MENDED = 0.95
# That of the kind, and then of the rule. Lower wins a tie, and None is shown but cannot be chosen.
Rank = tuple[int, int] | None


@dataclass(frozen=True, eq=False)
class Finalist:
    """The average of one recipe's fits, read by one rule. It is reported as a `Candidate`, whose kinds it has.

    `predictions` are on the held-out rows. The constant answer has no `recipe`, and borrows its `held_out` rows.
    """

    question: Question
    kind: str
    recipe: Recipe | None
    held_out: HeldOut
    rule: Rule
    predictions: Predictions
    rank: Rank = None
    # For one that `tune` blended: its family, or "blend" for several, and what it was made from.
    family: str | None = None
    blended: Blended | None = None

    @classmethod
    def of(
        cls, question: Question, kind: str, recipe: Recipe | None, held_out: HeldOut, decision: Any
    ) -> Finalist:
        """`decision` is any value of `Learner.decision`."""
        own, trained_for = held_out.plain.rule, recipe.trained_for if recipe else None
        recalibration = held_out.recalibration if isinstance(held_out, Recalibrated) else None
        probabilistic = own.probabilistic or recalibration is not None
        is_mixed = recipe is not None and recipe.mix.shares is not None
        rule = Rule.of(decision, question.task, probabilistic, question.measure, trained_for)
        # A fit at another mix, or for a measure, was trained to place its border well, and so keeps it.
        keeps_border = rule.name == "uncorrected" and (is_mixed or not own.probabilistic)
        if isinstance(held_out, Recalibrated):
            held_out = held_out.for_measure(question.measure, not keeps_border and rule.measure is None)
        # Left to `tune`, the risk is that of the measure, for which all mistakes are equal.
        if (decision, question.decision) == ("min_risk", "auto") and question.measure.name in (
            "error",
            "accuracy",
        ):
            rule = replace(Rule.plain(question.task, True), name="min_risk")
        elif rule.measure is not None:
            rule = rule.shifted(best_shifts(rule.measure, held_out.predictions(rule)))
        elif keeps_border and recalibration:
            rule = rule.shifted(-recalibration.slope * own.offsets.mean(axis=0) - recalibration.intercepts)
        elif rule.name == "uncorrected":
            # The small corrections that level the folds are no mix, and are not to be undone.
            is_natural = (
                question.is_folded
                and recipe is not None
                and recipe.mix.shares is None
                and not recipe.mix.size
            )
            rule = rule.shifted(-question.prevalence_offsets if is_natural else -own.offsets.mean(axis=0))
        return cls(question, kind, recipe, held_out, rule, held_out.predictions(rule))

    @property
    def network(self) -> Network | None:
        return self.recipe.network if isinstance(self.recipe, NetworkRecipe) else None

    @cached_property
    def value(self) -> float:
        return float(self.question.measure(self.predictions)[0])

    @cached_property
    def penalty(self) -> float:
        """What its value loses by breaking a constraint; 0 if it keeps them all."""
        return float(np.nan_to_num(self.value - self.question.scored(self.predictions)[0]))

    @property
    def merit(self) -> float:
        return float(np.nan_to_num(self.question.measure.merit_of(self.value), nan=-np.inf))

    @property
    def unjudged_classes(self) -> NDArray[Any]:
        """The labels of which no row was ever held out."""
        task, seen = self.question.task, self.question.dataset.targets[self.held_out.weights > 0]
        return task.classes[~np.isin(np.arange(task.n_classes), seen)]


def recipes_to_compare(
    question: Question, network: Network | None, linear: Network, mixes: list[Mix]
) -> list[tuple[str, Recipe]]:
    """Each with its kind. The natural mix comes first, here and in `mixes`."""
    found = [("natural", question.recipe(network, Mix(names=mixes[0].names[1:]) if mixes else None))]
    for i, mix in enumerate(mixes[1:], 1):
        # A network of the same resample at the nearest mix has seen no held-out row, and is nearly there.
        nearest = min(range(i), key=lambda earlier: distance(mixes[earlier].shares, mix.shares))
        found.append(("mix", question.recipe(network, mix, nearest if question.learner is None else None)))
    if network != linear:
        found.append(("linear", question.plain_recipe(linear)))
    # Training for the measure is left out if the user fixed what it would change, or if it is the usual training.
    free = question.learner is None and question.mix.shares is None and question.decision == "auto"
    free &= question.task.cost_columns is None or not question.measure._reads_costs
    if free and (question.tunes_thresholds or not question.measure.uses_decisions):
        objective = get_objective(question.measure, question.task)
        trainer = TRAINER if objective._has_gradient else _SHORT_SEARCH
        if objective != usual_loss(question.task) and (objective._has_gradient or not question.monotone):
            at_prevalence = Mix(question.prevalence)
            recipe = question.recipe(network, at_prevalence, start=0, objective=objective, trainer=trainer)
            found.append(("measure", recipe))
    return found


def finalists(
    question: Question, recipes: list[tuple[str, Recipe]], held_out: list[HeldOut], searched: bool
) -> list[Finalist]:
    """`searched` says whether the size was left open, so that the linear model may be chosen."""
    found: list[Finalist] = []
    fixed_mix = question.mix.shares is not None
    fixed_kind = "mix" if any(kind == "mix" for kind, _ in recipes) else "natural"

    def add(kind: str, recipe: Recipe | None, own: HeldOut, decision: object, rank: Rank) -> None:
        new = replace(Finalist.of(question, kind, recipe, own, decision), rank=rank)
        # With equal costs at the natural mix, least risk and the most likely class are one rule.
        if not any(other.held_out is own and _same_rule(other.rule, new.rule) for other in found):
            found.append(new)

    for (kind, recipe), own in zip(recipes, held_out, strict=True):
        decisions = _decisions(question, own, question.is_blend)
        if kind == "linear":
            # A coarse measure ties easily, so it is the probabilities that must tie.
            rank = _SIMPLICITY["good linear" if loses_no_more(own, held_out[0]) else kind], len(decisions)
            add(kind, recipe, own, decisions[0], rank if searched and not fixed_mix else None)
        elif kind == "mix" and not fixed_mix:
            add(kind, recipe, own, decisions[-1], (_SIMPLICITY[kind], 0))
        else:
            eligible = not fixed_mix or kind == fixed_kind
            for place, decision in enumerate(decisions[:1] if kind == "measure" else decisions):
                add(kind, recipe, own, decision, (_SIMPLICITY[kind], place) if eligible else None)

    _require_two_judged(found[0])
    mixes = [finalist for finalist in found if finalist.kind == "mix" and not fixed_mix]
    if (
        mixes
        and question.decision == "auto"
        and "tuned" in _decisions(question, held_out[0], question.is_blend)
    ):
        best = max(mixes, key=lambda finalist: finalist.merit)
        add("mix", best.recipe, best.held_out, "tuned", (_SIMPLICITY["mix"], 1))
    return found


def blend_finalists(
    question: Question, kind: str, blended: Blended, mixes: list[Mix], eligible: bool = True
) -> list[Finalist]:
    """A blend at the one of `mixes`, if there are classes, with each rule that is worth trying."""
    recipe, answers = blended.answers()
    held_out = recalibrate_blend(question, answers)
    names = tuple(name for mix in mixes for name in mix.names if name != "natural")
    recipe, found = replace(recipe, mix=replace(recipe.mix, names=names)), list[Finalist]()
    for place, decision in enumerate(_decisions(question, held_out)):
        new, rank = Finalist.of(question, kind, recipe, held_out, decision), (_SIMPLICITY[kind], place)
        if not any(_same_rule(other.rule, new.rule) for other in found):
            found.append(
                replace(new, rank=rank if eligible else None, family=blended.family, blended=blended)
            )
    _require_two_judged(found[0])
    return found


def challenger(question: Question, one_family: Blended) -> Finalist:
    """It is shown, and never chosen."""
    (recipe, answers), family = one_family.answers(), one_family.family
    held_out = recalibrate_blend(question, answers)
    return replace(
        Finalist.of(question, family, recipe, held_out, _decisions(question, held_out)[0]), family=family
    )


def challengers(question: Question, blended: Blended) -> list[Finalist]:
    """Each family that a user might take in place of the blend."""
    families = CHALLENGERS if len(blended.allowed) > 1 else ()
    return [challenger(question, own) for family in families if (own := blended.only(question, family))]


def blend_or_best_family(question: Question, blended: Blended) -> Blended:
    """Shares are chosen before recalibration, which changes little unless predictions are held at a bound.

    There a steeper line can mend most of one family's error, and that family may then beat the recalibrated blend.
    """
    task, families = question.task, dict.fromkeys(option.path.family for option in blended.options)
    is_held = any(np.isin(own.scores[own.weights > 0], task.bounds).any() for own in blended.held_out)
    if task.n_classes or len(families) == 1 or not is_held:
        return blended

    def losses(choice: Blended) -> list[float]:
        """Before recalibration, and after."""
        trained = choice.answers()[1]
        both = trained, recalibrate_blend(question, trained)
        return [float(np.average(own.row_losses, weights=own.weights)) for own in both]

    best, least = blended, losses(blended)[1]
    for alone in filter(None, (blended.only(question, family) for family in families)):
        before, after = losses(alone)
        if after < min(least, _MENDED * before):
            best, least = replace(alone, allowed=blended.allowed), after
    return best


def constant_finalists(question: Question, like: HeldOut) -> list[Finalist]:
    """The best constant answer, unless the measure is of the networks themselves."""
    if "networks" in question.measure.needs:
        return []
    return [max(_constants(question, like), key=lambda finalist: finalist.merit)]


def _require_two_judged(finalist: Finalist) -> None:
    """With a single class left, any score is perfect for a model that always answers that class."""
    if len(unjudged := finalist.unjudged_classes) and finalist.question.task.n_classes - len(unjudged) < 2:
        raise InputError(
            f"no row of class {listing(unjudged)} is ever held out, so no model can be judged; "
            "each class needs at least two rows, in different groups if there are groups"
        )


def _decisions(question: Question, held_out: HeldOut, in_sweep: bool = False) -> list[object]:
    """The rules worth trying on one average, the simplest first."""
    if question.decision != "auto" or not question.measure.uses_decisions:
        return [question.decision]
    if not held_out.plain.rule.probabilistic:
        return ["tuned", "uncorrected"]
    # One threshold for all rows would ignore the costs that the user gave for each.
    if question.task.cost_columns is not None and question.measure.name == "cost":
        return ["min_risk"]
    # For many classes a search for thresholds is dear, and the blend has one to check the rule that theory gives.
    if not question.tunes_thresholds or (in_sweep and question.task.n_classes > 2 and question.judges_risk):
        return ["min_risk", "uncorrected"]
    both = ["min_risk", "tuned"] if question.judges_risk else ["tuned", "min_risk"]
    return [*both, "uncorrected"]


def _same_rule(first: Rule, second: Rule) -> bool:
    by_shifts = not (first.by_risk or second.by_risk or "tuned" in (first.name, second.name))
    return by_shifts and np.array_equal(first.shifts, second.shifts)


def loses_no_more(first: HeldOut, second: HeldOut, n_errors: float = 1) -> bool:
    """Whether `first` has at most `n_errors` standard errors, over rows or groups, more loss than `second`."""
    weights, gaps = first.weights * (second.times > 0), first.row_losses - second.row_losses
    mean = np.average(gaps, weights=weights)
    terms = np.bincount(unit_numbers(first.dataset.rows), (gaps - mean) * weights / weights.sum())
    return bool(mean <= n_errors * math.hypot(*terms))


def _constants(question: Question, like: HeldOut) -> Iterator[Finalist]:
    """The mean and the median, or each class, as the answer on the rows that `like` judged."""
    task, targets, weights = question.task, question.dataset.targets, question.dataset.weights
    rule = Rule.plain(task, True)
    if task.n_classes:
        shifts = 1e4 * (np.array([[-1.0], [1.0]]) if task.n_classes == 2 else np.eye(task.n_classes))
        rule = replace(rule, name="constant")
        options = [(rule.shifted(shift), logits_of(question.in_use)) for shift in shifts]
    else:
        order = np.argsort(targets)
        mass = weights[order].cumsum()
        middle = order[[mass.searchsorted(mass[-1] / 2, side) for side in ("left", "right")]]
        options = [(rule, value) for value in (np.average(targets, weights=weights), targets[middle].mean())]
    for rule, output in options:
        predictions = rule.predictions(
            targets, np.tile(output, (1, len(targets), 1)), like.weights, question.dataset.row_costs
        )
        yield Finalist(question, "constant", None, like, rule, predictions)
