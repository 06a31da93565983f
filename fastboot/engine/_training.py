"""The job of training: some recipes on a range of resample numbers."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot import _kernels
from fastboot._data import Arrays, Counts, Dataset, Doubles, Features, require_memory
from fastboot._faults import warn
from fastboot._kernels import StopFlag
from fastboot._parallel import Execution, batch_limit
from fastboot.engine._estimators import codes_its_own_columns
from fastboot.engine._fitted import Fitted, Networks
from fastboot.engine._mix import class_totals, prior_offsets
from fastboot.engine._recipe import EstimatorRecipe, Recipe
from fastboot.exceptions import ConvergenceWarning
from fastboot.measures import best_shifts
from fastboot.resampling import Plan
from fastboot.trainers import Workspace


@dataclass(frozen=True, eq=False)
class Training:
    """`starts[i]` is None, or the earlier recipe whose network on the same resample recipe i starts from."""

    dataset: Dataset
    plan: Plan
    seed: int
    recipes: tuple[Recipe, ...]
    starts: tuple[int | None, ...]
    label: str

    @property
    def n_resamples(self) -> int:
        return self.plan.n_resamples

    @property
    def batch_limit(self) -> int:
        return batch_limit(self.dataset.n_rows * self.dataset.task.n_outputs)

    def __call__(self, start: int, stop: int, flag: StopFlag) -> Arrays:
        fits = self.fit(start, stop, flag)
        return {
            f"{i}.{name}": array for i, fitted in enumerate(fits) for name, array in fitted.arrays.items()
        }

    def assemble(self, arrays: Arrays) -> list[Fitted]:
        """From the joined results of all batches to each recipe's fits."""
        fits = []
        for i, recipe in enumerate(self.recipes):
            empty = recipe.allocate(0)
            own: dict[str, Any] = {name: arrays[f"{i}.{name}"] for name in empty.arrays}
            fits.append(dataclasses.replace(empty, **own))
        return fits

    def fit(self, start: int, stop: int, flag: StopFlag) -> list[Fitted]:
        """Fit every recipe to resamples `start` to `stop`."""
        drawn = self.plan.counts(start, stop)
        if (self.dataset.weights == 0).any() and not (drawn * self.dataset.weights).any(axis=1).all():
            raise ValueError("a resample drew only rows whose sample_weight is 0")
        mixed = self.plan.changes_mix or any(r.mix.shares is not None or r.mix.size for r in self.recipes)
        totals = class_totals(self.dataset, drawn) if mixed and self.dataset.task.n_classes else None
        fits = [recipe.allocate(stop - start) for recipe in self.recipes]
        mixes = [
            self._mix(recipe, start, drawn, totals, out)
            for recipe, out in zip(self.recipes, fits, strict=True)
        ]

        workspace = Workspace(self.dataset, self.seed, flag)
        if len(self.recipes) == 1:
            self.recipes[0].fit_batch(workspace, start, *mixes[0], fits[0])
        else:
            # Resample by resample, so that one packing serves all the recipes.
            for b in range(stop - start):
                for recipe, (counts, factors), origin, out in zip(
                    self.recipes, mixes, self.starts, fits, strict=True
                ):
                    warm = None if origin is None else _warm_start(fits[origin], out, b)
                    recipe.fit_one(workspace, start + b, counts[b], factors[b], warm, out, b)

        for (counts, _), out in zip(mixes, fits, strict=True):
            self._set_shifts(out, counts, flag)
        return fits

    def _mix(
        self, recipe: Recipe, first: int, drawn: Counts, totals: Doubles | None, out: Fitted
    ) -> tuple[Counts, Doubles]:
        """Return the counts and class factors to train on, and set the offsets that correct for them."""
        counts = recipe.mix.within_budget(self.dataset, drawn, self.seed, first)
        if totals is None:
            return counts, np.ones((len(drawn), self.dataset.task.n_classes))
        kept = totals if counts is drawn else class_totals(self.dataset, counts)
        factors = recipe.mix.factors(kept)
        in_use = class_totals(self.dataset, np.ones_like(drawn[:1])) if self.plan.changes_mix else totals
        out.offsets[:] = prior_offsets(kept * factors, in_use)
        return counts, factors

    def _set_shifts(self, out: Fitted, counts: Counts, flag: StopFlag) -> None:
        out.shifts[:] = out.rule.shifts(out.offsets)
        if out.rule.measure is not None:
            outputs = out.outputs(self.dataset.features, counts, flag)
            out.shifts[:] += best_shifts(out.rule.measure, out.predictions(self.dataset, outputs, counts))


def _warm_start(origin: Fitted, out: Fitted, b: int) -> Any:
    """Network b of `origin`, with its output biases moved to the mix of `out`."""
    if not isinstance(origin, Networks) or origin.diverged[b]:
        return None
    weights = origin.weights[b].copy()
    _, biases = origin.layout.layers(weights)[-1]
    biases += (origin.offsets[b] - out.offsets[b]).astype(np.float32)
    return weights


def training_job(
    dataset: Dataset,
    recipes: Sequence[Recipe],
    plan: Plan,
    seed: int,
    *,
    starts: Sequence[int | None] | None = None,
    label: str = "training",
) -> Training:
    if not any(isinstance(r, EstimatorRecipe) and codes_its_own_columns(r.estimator) for r in recipes):
        # Workers need not be sent the table twice.
        dataset = dataclasses.replace(dataset, features=Features(dataset.inputs, None))
    return Training(dataset, plan, seed, tuple(recipes), tuple(starts or [None] * len(recipes)), label)


def train(execution: Execution, *jobs: Training) -> list[list[Fitted]]:
    """Return the fits of each recipe of each job, and warn of any network that failed."""
    n_bytes = sum(
        array.nbytes * job.n_resamples
        for job in jobs
        for recipe in job.recipes
        for array in recipe.allocate(1).arrays.values()
    )
    require_memory(n_bytes, f"the networks of {sum(job.n_resamples for job in jobs):,} resamples")
    fits = [job.assemble(arrays) for job, arrays in zip(jobs, execution.run(*jobs), strict=True)]
    _warn_of_failures(np.concatenate([fitted.status for of_job in fits for fitted in of_job]))
    return fits


def _warn_of_failures(status: Any) -> None:
    for code, what in (
        (_kernels.active.Status.DIVERGED, "diverged, and their results are NaN; try a lower learning_rate"),
        (
            _kernels.active.Status.NOT_FITTED,
            "did not fit their own sample; try more max_iter, units or restarts",
        ),
    ):
        if count := np.count_nonzero(status == code):
            warn(f"{count} of {len(status)} networks {what}", ConvergenceWarning)
