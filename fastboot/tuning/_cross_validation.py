"""Training recipes on the resamples of one plan, and predicting the rows that each resample holds out."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import SavedRuns
from fastboot._data import Dataset
from fastboot._inference import HeldOut, Scoring
from fastboot._parallel import Execution
from fastboot._training import Fitted, Mix, Recipe, Training, train
from fastboot.exceptions import InputError
from fastboot.resampling import Plan, unit_numbers
from fastboot.tuning._classes.shares import ClassShares


@dataclass(frozen=True, eq=False)
class Setting:
    """One way to train, with any fits that have been made of it on the plan's first resamples.

    `kind` is a member's family, or else one of the kinds of `Candidate`.
    """

    kind: str
    recipe: Recipe
    fitted: Fitted | None = None

    def followed_by(self, later: Fitted, start: int) -> Fitted:
        """Its fits to the resamples before `start`, and then the `later` ones."""
        return Fitted.joined([self.fitted[:start], later]) if self.fitted and start else later

    def at(self, mix: Mix) -> Self:
        """The same at other class shares, with the same budget of rows and no fits yet."""
        mix = replace(mix, size=self.recipe.mix.size)
        return replace(self, recipe=replace(self.recipe, mix=mix), fitted=None)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The rows on which candidates are judged, and the `plan` of folds or bootstrap resamples that splits them.

    prevalence: (n_classes,) the class shares to which predictions and scores are corrected, or None.
    has_own_folds: whether the plan is `tune`'s default for a blend, which may be repeated.
    saved: as `Training` has it.
    """

    dataset: Dataset
    prevalence: Doubles | None
    plan: Plan
    seed: int
    has_own_folds: bool = False
    saved: Mapping[Hashable, SavedRuns] = field(default_factory=dict)

    @cached_property
    def shares(self) -> ClassShares:
        return ClassShares(self.dataset, self.prevalence)

    def train(
        self, execution: Execution, label: str, *jobs: tuple[Sequence[Recipe], range]
    ) -> list[list[Fitted]]:
        """Train each job's recipes on its range of resamples, all in one run."""
        trainings = [
            Training(self.dataset, recipes, self.plan, self.seed, label, numbers, self.saved)
            for recipes, numbers in jobs
        ]
        wanted = [job for job in trainings if job.numbers]
        done = iter(train(execution, *wanted, check_budgets=False) if wanted else ())
        return [next(done) if job.numbers else [blank[:0] for blank in job.blanks()] for job in trainings]

    def finish(self, execution: Execution, *groups: Sequence[Setting]) -> list[dict[Any, HeldOut]]:
        """Train each group on the rest of the plan, and return {setting: its out-of-fold predictions} for each.

        A group is one job of a checkpoint, and a recipe's `start` is an index into its group.
        """
        jobs = []
        for group in groups:
            n_done = min((len(setting.fitted or ()) for setting in group), default=0)
            # A checkpoint must hold every fit, so those that were made before are made again for it.
            remaining = range(0 if execution.stores else n_done, self.plan.n_resamples if group else 0)
            jobs.append(([setting.recipe for setting in group], remaining))
        found, new_fits = [], self.train(execution, "candidates", *jobs)
        for group, (_, numbers), fits in zip(groups, jobs, new_fits, strict=True):
            whole = [each.followed_by(new, numbers.start) for each, new in zip(group, fits, strict=True)]
            found.append(dict(zip(group, self.predict_each(whole, execution), strict=True)))
        return found

    def predict_each(self, fits: Sequence[Fitted], execution: Execution) -> Iterator[HeldOut]:
        """As `predict`, for fits as they come from training, which are first corrected to any prevalence."""
        return execution.each(self.predict, [*map(self.shares.corrected, fits)])

    def predict(self, fitted: Fitted, execution: Execution) -> HeldOut:
        """The out-of-fold predictions of fits to the plan's first resamples. Those that diverged are left out."""
        if fitted.diverged.all():
            raise InputError("every network of a candidate diverged; try a lower learning_rate")
        dataset = self.shares.reweighted()
        held_out = HeldOut(dataset, fitted[~fitted.diverged] if fitted.diverged.any() else fitted)
        for predictions in Scoring(dataset, fitted, self.plan, execution):
            held_out.add(predictions)
        if not held_out.weights.any():
            raise InputError("the resampling scheme held out no row, so no candidate can be judged")
        return held_out


def mean_loss(held_out: HeldOut) -> float:
    return float(np.average(held_out.row_losses, weights=held_out.weights))


def loses_no_more(first: HeldOut, second: HeldOut, n_errors: float = 1) -> bool:
    """Whether `first` has at most `n_errors` standard errors, over rows or groups, more loss than `second`."""
    weights, gaps = first.weights * (second.n_held_out > 0), first.row_losses - second.row_losses
    mean = np.average(gaps, weights=weights)
    terms = np.bincount(unit_numbers(first.dataset.rows), (gaps - mean) * weights / weights.sum())
    return bool(mean <= n_errors * math.hypot(*terms))
