"""What `tune` was asked, checked and settled for one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import whole_number
from fastboot._data import Dataset, Monotone, directions, read_monotone
from fastboot._families import Boosting
from fastboot._outcomes import Proportions, Task
from fastboot._parallel import Execution
from fastboot._training import (
    Fitted,
    Learner,
    LearnerLike,
    Mix,
    Recipe,
    Training,
    TreeRecipe,
    made_monotone,
    make_recipe,
    prior_offsets,
    shares_of_all,
    train,
    unmet_settings,
    unused_costs,
)
from fastboot.assessment import HeldOut, Scoring
from fastboot.exceptions import InputError
from fastboot.measures import Constrained, Measure, MeasureLike, Rule, get_measure
from fastboot.network import Network
from fastboot.resampling import Plan
from fastboot.trainers import LBFGS

# Averaging hides what further iterations would gain, so the tolerance is looser than a single fit's.
TRAINER = LBFGS(tol=3e-5)
_TRAINER_IN_A_BLEND = LBFGS(max_iter=120, tol=1e-4)
# A threshold for each of more classes than this takes minutes to search for, and is mostly noise.
_MOST_TUNED_CLASSES = 12
_LEAST_ROWS = 10


class Unfinished(NamedTuple):
    """A recipe, with any fits that it has on the plan's first resamples."""

    recipe: Recipe
    begun: Fitted | None


@dataclass(frozen=True, eq=False)
class Question:
    """learner: the user's, or None. decision: a fixed rule, as in `Learner`, or "auto".
    prevalence: (n_classes,) where the model is used, or None. mix: any shares and budget that the user fixed.
    is_blend: whether a blend is wanted. is_folded: whether it is judged on `tune`'s own folds.
    """

    dataset: Dataset
    measure: Measure
    learner: LearnerLike
    prevalence: Doubles | None
    mix: Mix
    decision: str | float | Measure
    seed: int
    monotone: dict[str, int] | None = None
    is_blend: bool = False
    is_folded: bool = False

    @classmethod
    def read(
        cls,
        dataset: Dataset,
        learner: LearnerLike,
        measure: MeasureLike | None,
        proportions: Any,
        decision: str | float | Measure,
        prevalence: Proportions | None,
        size: int | None,
        seed: int,
        monotone: Monotone = None,
    ) -> Question:
        task, learner = dataset.task, learner if learner is None else made_monotone(learner, monotone)
        monotone = read_monotone(learner.network.monotone if isinstance(learner, Learner) else monotone)
        directions(monotone, dataset)
        if dataset.n_rows < _LEAST_ROWS:
            raise InputError(f"tune needs at least {_LEAST_ROWS} rows to judge on, got {dataset.n_rows}")
        usual = "mse" if not task.n_classes else "error" if task.has_equal_costs else "cost"
        measure = get_measure(usual if measure is None else measure)
        probabilistic = make_recipe(learner, dataset, measure).rule.probabilistic
        measure.check(task.name, probabilistic=probabilistic)
        if task.n_classes:
            measure.require_nontrivial(task.n_classes)

        if isinstance(learner, Learner):
            proportions = learner.proportions if proportions is None else proportions
            decision = learner.decision if decision == "auto" else decision
            size = learner.size if size is None else size
        Rule.of(Learner(decision=decision).decision, task, probabilistic, measure)
        if isinstance(proportions, str) and proportions == "natural":
            proportions = dataset.class_weights / dataset.weights.sum() if task.n_classes else None
        mix = Mix.of(dataset, proportions, None if size is None else whole_number("size", size, 2))
        in_use = shares_of_all("prevalence", prevalence, dataset)
        return cls(dataset, measure, learner, in_use, mix, decision, seed, monotone)

    @property
    def task(self) -> Task:
        return self.dataset.task

    @cached_property
    def natural(self) -> Doubles:
        """(n_classes,) shares of the rows at hand."""
        return self.dataset.class_weights / self.dataset.weights.sum()

    @property
    def in_use(self) -> Doubles:
        return self.natural if self.prevalence is None else self.prevalence

    @property
    def scored(self) -> Measure:
        """The measure without its constraints, whose penalty would swamp every interval."""
        return self.measure.measure if isinstance(self.measure, Constrained) else self.measure

    @property
    def tunes_thresholds(self) -> bool:
        return self.task.n_classes <= _MOST_TUNED_CLASSES

    @property
    def judges_risk(self) -> bool:
        """Whether the rule of least risk is right in theory, so that a tuned one must earn its place."""
        return self.measure.name in ("cost", "error", "accuracy")

    @property
    def gains_by_averaging(self) -> bool:
        """Whether a blend is judged by a smooth loss. On any other the gain is small, and hard to measure."""
        is_smooth = not self.task.n_classes or (self.scored.additive and not self.scored.uses_decisions)
        return self.is_blend and is_smooth

    @property
    def trainer(self) -> LBFGS:
        return _TRAINER_IN_A_BLEND if self.is_blend else TRAINER

    def recipe(
        self, network: Network | None, mix: Mix | None = None, start: int | None = None, **changes: Any
    ) -> Recipe:
        """The recipe for a network, or for the user's estimator if that is None; by default at the natural mix."""
        learner = self.learner
        if network is not None:
            # The rule is chosen later, for the average, so ours need none tuned for each network.
            decision = "uncorrected" if self.task.n_classes and learner is None else self.decision
            own = learner if isinstance(learner, Learner) else Learner(trainer=self.trainer)
            network = replace(network, monotone=self.monotone)
            learner = replace(own, network=network, proportions=None, decision=decision, size=None, **changes)
        recipe = make_recipe(learner, self.dataset, self.measure)
        return replace(recipe, mix=replace(mix or Mix(), size=self.mix.size), start=start)

    def unmet(self, winner: Recipe, plan: Plan) -> Iterator[str]:
        """Say which of the user's settings the `winner` of the contest on `plan` does not honour."""
        rule = Rule.of(self.decision, self.task, winner.rule.probabilistic, self.measure, winner.trained_for)
        if self.decision == "auto" and self.measure.uses_decisions:
            rule = replace(rule, name="tuned", measure=self.measure)
        if not self.measure._reads_costs:
            yield from unused_costs(replace(winner, rule=rule))
        # Of the recipes that `tune` makes up itself, only the mix can be the user's.
        own = Recipe(self.mix, rule) if self.learner is None else replace(winner, mix=self.mix)
        yield from unmet_settings(own, self.dataset, plan)

    def plain_recipe(self, network: Network) -> Recipe:
        """A network trained for the usual loss, whatever the user's learner is."""
        return self.recipe(network, trainer=self.trainer, objective="auto")

    def tree_recipe(self, boosting: Boosting) -> Recipe:
        if self.monotone:
            bound = tuple(directions(self.monotone, self.dataset).tolist())
            boosting = replace(boosting, monotone_constraints=bound)
        return TreeRecipe(Mix(size=self.mix.size), Rule.plain(self.task, True), boosting)

    @property
    def prevalence_offsets(self) -> Doubles:
        """(n_outputs,) what turns probabilities at the natural mix into those of the prevalence in use."""
        if self.prevalence is None:
            return np.zeros(self.task.n_outputs)
        return prior_offsets(self.natural, self.prevalence)

    def train(
        self, plan: Plan, execution: Execution, label: str, *jobs: tuple[Sequence[Recipe], range]
    ) -> list[list[Fitted]]:
        """Train each job's recipes on its resamples, in one run."""
        trainings = [
            Training(self.dataset, recipes, plan, self.seed, label, numbers) for recipes, numbers in jobs
        ]
        wanted = [job for job in trainings if job.numbers]
        done = iter(train(execution, *wanted, users_own=False) if wanted else ())
        return [next(done) if job.numbers else [blank[:0] for blank in job.blanks()] for job in trainings]

    def judge(self, fits: Sequence[Fitted], plan: Plan, execution: Execution) -> Iterator[HeldOut]:
        """Score fits of the plan's first resamples. Their rows and probabilities are of the prevalence in use."""
        return execution.each(lambda fitted, own: self.score(self.in_prevalence(fitted), plan, own), fits)

    def score(self, fitted: Fitted, plan: Plan, execution: Execution) -> HeldOut:
        """As `judge`, for fits that are corrected to the prevalence in use already."""
        dataset = self.dataset
        if self.prevalence is not None:
            factors = self.prevalence / self.natural
            dataset = replace(dataset, weights=dataset.weights * factors[dataset.targets])
        if fitted.diverged.all():
            raise InputError("every network of a candidate diverged; try a lower learning_rate")
        held_out = HeldOut(dataset, fitted[~fitted.diverged] if fitted.diverged.any() else fitted)
        for answers in Scoring(dataset, fitted, plan, execution):
            held_out.add(answers)
        if not held_out.weights.any():
            raise InputError("the resampling scheme held out no row, so no candidate can be judged")
        return held_out

    def in_prevalence(self, fitted: Fitted) -> Fitted:
        return replace(
            fitted, rule=replace(fitted.rule, offsets=fitted.rule.offsets + self.prevalence_offsets)
        )

    def finish(self, plan: Plan, execution: Execution, *groups: Sequence[Unfinished]) -> list[list[HeldOut]]:
        """Train each group on the rest of the plan, and judge it. A recipe's `start` is a place in its group.

        A checkpoint must hold every fit, and so gets those again that were made before.
        """
        jobs = []
        for group in groups:
            first = 0 if execution.stores else min((len(begun or ()) for _, begun in group), default=0)
            jobs.append(([recipe for recipe, _ in group], range(first, plan.n_resamples if group else 0)))
        found = []
        for group, (_, numbers), fits in zip(
            groups, jobs, self.train(plan, execution, "candidates", *jobs), strict=True
        ):
            whole = [
                begun[: numbers.start].followed_by(new) if begun and numbers.start else new
                for (_, begun), new in zip(group, fits, strict=True)
            ]
            found.append([*self.judge(whole, plan, execution)])
        return found

    def hold_out(self, recipes: Sequence[Recipe], plan: Plan, execution: Execution) -> list[HeldOut]:
        return self.finish(plan, execution, [Unfinished(recipe, None) for recipe in recipes])[0]
