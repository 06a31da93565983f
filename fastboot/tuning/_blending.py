"""From the search to a blend: more fits for the paths that it wants, and their shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._model import Blend, Member
from fastboot._training import Fitted, Mix, Recipe
from fastboot.assessment import BlendHeldOut, HeldOut
from fastboot.resampling import (
    Bootstrap,
    Forward,
    KFold,
    Plan,
    make_plan,
    unit_count,
    unit_numbers,
    units_of_classes,
)
from fastboot.tuning._families import SearchPath
from fastboot.tuning._question import Question, Unfinished
from fastboot.tuning._search import Searched
from fastboot.tuning._shares import Shares, alone_if_as_good, choose_shares

N_FOLDS = 8
# A short table's fits are unsteady, so its folds are dealt again until about so many rows have been judged, as far as
# that keeps the steps of all members on one fold, times their columns, within so much work.
_JUDGED_ROWS, _MOST_REPEATS, _WORK = 3000, 3, 30_000
# The search ends with so many rows and so many of the rarer class held out, or with half of them all.
_SEARCH_ROWS, _SEARCH_RARE_ROWS = 1000, 60
# Runs no longer than this are cheap, so on the other folds they go on to the next rung as well.
_CHEAP_STEPS = 64
_HANDFUL = 4
# These are trained in full whatever their promise, for the user to compare with.
CHALLENGERS = ("linear", "additive", "trees")


def folds(question: Question, n_repeats: int = 1, for_judging: bool = True) -> Plan:
    """A fold that holds out one more row of a class trains on one fewer, which would tell against that very row.

    So each fit's probabilities are corrected to the table's own shares.
    """
    rows = question.dataset.rows
    if for_judging and rows.times is not None:
        return make_plan(Forward(), question.dataset, question.seed)
    plan = KFold(min(N_FOLDS, unit_count(rows)), n_repeats, stratify=True)._plan(rows, question.seed)
    # One more fold holds out some rows a second time, which shows what averaging gains.
    n_resamples = plan.n_resamples + (for_judging and n_repeats == 1 and question.gains_by_averaging)
    return replace(plan, n_resamples=n_resamples, changes_mix=bool(question.task.n_classes))


def bootstraps(question: Question, n_resamples: int) -> Plan:
    """Stratified, or a row's absence would shift its class's prior, and its own score with it."""
    scheme = Bootstrap(n_resamples, stratify=bool(question.task.n_classes))
    dataset = question.dataset
    return make_plan(scheme if dataset.rows.times is None else Forward(), dataset, question.seed)


def affordable_repeats(question: Question, options: Sequence[Option]) -> int:
    dataset, longest = (
        question.dataset,
        {option.path: option.setting for option in options if option.path.is_ladder},
    )
    # A step has a fixed cost of about that of 16 columns.
    work = sum(longest.values()) * (16 + len(dataset.coding.columns))
    return max(1, min(-(-_JUDGED_ROWS // dataset.n_rows), _MOST_REPEATS, int(_WORK / (work + 1))))


def n_to_search(question: Question, plan: Plan) -> int:
    judged, targets = np.zeros(plan.n_rows, bool), question.dataset.targets
    rare = targets == question.dataset.rows.class_counts.argmin() if question.task.n_classes == 2 else ~judged
    n_rows, n_rare = min(_SEARCH_ROWS, plan.n_rows // 2), min(_SEARCH_RARE_ROWS, rare.sum() // 2)
    for n in range(1, plan.n_resamples + 1):
        judged |= plan.held_out(n - 1, n)[0]
        if judged.sum() >= n_rows and np.count_nonzero(judged & rare) >= n_rare:
            break
    return n


class Option(NamedTuple):
    """One setting of a path, with the fits that the search has made of it already, if any."""

    path: SearchPath
    setting: float
    recipe: Recipe
    begun: Fitted | None = None

    @property
    def unfinished(self) -> Unfinished:
        return Unfinished(self.recipe, self.begun)

    def at(self, mix: Mix) -> Option:
        return self._replace(
            recipe=replace(self.recipe, mix=replace(mix, size=self.recipe.mix.size)), begun=None
        )


def _is_near(rung: float, best: float) -> bool:
    """The search saw only some of the rows, so all of them choose among its best rung and those beside it."""
    return best / 2 <= rung <= max(best, min(4 * best, 2 * _CHEAP_STEPS))


def promising(
    question: Question,
    searched: Sequence[Searched],
    plan: Plan,
    n_searched: int,
    challengers: Sequence[str] = CHALLENGERS,
    with_neighbours: bool = True,
) -> list[Option]:
    """The best setting of each path that a blend of them would use, and of each challenger."""
    best = [one.best for one in searched]
    judged = plan.held_out(0, n_searched).any(axis=0) & (question.dataset.weights > 0)
    if len(best[0].weights) != judged.sum() or len({len(one.weights) for one in best}) > 1:
        shares = np.ones(len(best))  # Some fit failed, so that their rows differ.
    else:
        units = np.unique(unit_numbers(question.dataset.rows)[judged], return_inverse=True)[1]
        loss_inputs, has_classes = [one.loss_inputs for one in best], bool(question.task.n_classes)
        shares = choose_shares(
            loss_inputs, best[0].weights, units, np.arange(len(best)), has_classes, question.seed
        ).final
    return [
        Option(one.path, setting, tried.recipe, tried.fitted)
        for one, share in zip(searched, shares, strict=True)
        if share > 0 or one.path.family in challengers
        for setting, tried in sorted(one.tried.items())
        if setting == one.setting
        or (with_neighbours and one.path.is_ladder and _is_near(setting, one.setting))
    ]


@dataclass(frozen=True, eq=False)
class Blended:
    """Options that have been trained on the whole plan, and their shares. `allowed` are the families asked for."""

    options: Sequence[Option]
    held_out: Sequence[HeldOut]
    shares: Shares
    allowed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        question: Question,
        options: Sequence[Option],
        held_out: Sequence[HeldOut],
        allowed: tuple[str, ...],
    ) -> Blended:
        paths = list(dict.fromkeys(option.path for option in options))
        numbers = np.array([paths.index(option.path) for option in options])
        weights = np.min([one.weights for one in held_out], axis=0)
        loss_inputs, has_classes = [one.loss_inputs for one in held_out], bool(question.task.n_classes)
        units = unit_numbers(question.dataset.rows)
        shares = choose_shares(loss_inputs, weights, units, numbers, has_classes, question.seed)
        families = [option.path.family for option in options]
        if not has_classes and "linear" in families:
            shares = alone_if_as_good(shares, families.index("linear"), loss_inputs, weights)
        return cls(options, held_out, shares, allowed)

    @property
    def used(self) -> list[Option]:
        return [option for option, share in zip(self.options, self.shares.final, strict=True) if share]

    @property
    def family(self) -> str:
        families = {option.path.family for option in self.used}
        return families.pop() if len(families) == 1 else "blend"

    def answers(self) -> tuple[Recipe, BlendHeldOut]:
        """The recipe of its heaviest networks, and its held-out answers."""
        used = np.flatnonzero(self.shares.final).tolist()
        members = [
            Member(self.options[i].path.family, float(self.shares.final[i]), self.held_out[i].plain)
            for i in used
        ]
        blend = Blend(tuple(members))
        at = next(i for i in used if self.held_out[i].plain is blend.heaviest.fitted)
        return self.options[at].recipe, BlendHeldOut(blend, self.held_out, self._shares_by_row())

    def _shares_by_row(self) -> Doubles:
        """Without one of a handful of rows of a class, the picks turn against that very row, by far more than they
        would favour it. So its shares are drawn towards the common ones. bench/honesty.py checks the balance.
        """
        dataset, by_row = self.held_out[0].dataset, self.shares.by_row
        if not dataset.task.n_classes:
            return by_row
        pull = np.minimum(_HANDFUL / units_of_classes(dataset.rows)[dataset.targets], 1)[:, None]
        return by_row + pull * (by_row.mean(axis=0) - by_row)

    def only(self, question: Question, family: str) -> Blended | None:
        own = [i for i, option in enumerate(self.options) if option.path.family == family]
        if not own:
            return None
        return Blended.of(
            question, [self.options[i] for i in own], [self.held_out[i] for i in own], (family,)
        )
