"""The job of training: some recipes on a range of resample numbers."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._backend import Backend, Networks, Resamples, Spec, Trees, n_lanes
from fastboot._checkpoints import Results
from fastboot._codes import Status, StopFlag
from fastboot._data import Dataset, require_memory
from fastboot._families import Estimators, blank_trees, boost
from fastboot._faults import warn
from fastboot._parallel import Execution, Footprint, Span, batch_limit
from fastboot._training.fitted import Fitted
from fastboot._training.memory import working_bytes
from fastboot._training.mix import Mix, apply_mixes
from fastboot._training.recipe import EstimatorRecipe, NetworkRecipe, Recipe, TreeRecipe
from fastboot._training.settings import recipe_settings, shared_settings
from fastboot._training.unmet import unmet_settings
from fastboot.exceptions import ConvergenceWarning, FastbootWarning
from fastboot.measures import best_shifts
from fastboot.resampling import AllRows, Plan
from fastboot.trainers import AdamW, train_specs

_FAILURES = {
    Status.DIVERGED: "diverged, and their results are NaN; try a lower learning_rate",
    Status.NOT_FITTED: "did not fit their own sample; try more max_iter, units or restarts",
}


@dataclass(eq=False)
class Training:
    """A `Job` with a part for each recipe, on the plan's resamples or, where nothing is stored, on some `numbers`."""

    dataset: Dataset
    recipes: Sequence[Recipe]
    plan: Plan
    seed: int
    label: str = "training"
    numbers: range | None = None

    def __post_init__(self) -> None:
        if not any(isinstance(one, EstimatorRecipe) and one.feed.needs_source for one in self.recipes):
            # Workers need not be sent the table twice.
            self.dataset = replace(self.dataset, features=self.dataset.features.without_source())

    @property
    def shape(self) -> tuple[int, int]:
        return self.plan.n_resamples if self.numbers is None else len(self.numbers), len(self.recipes)

    @property
    def batch_limit(self) -> int:
        return batch_limit(self.dataset.n_rows * self.dataset.task.n_outputs)

    @cached_property
    def footprint(self) -> Footprint:
        table, thread = working_bytes(self.dataset, self.recipes, self.plan, self.grain)
        return Footprint(table, self.shape[0] * self._kept_bytes, thread)

    @property
    def _kept_bytes(self) -> int:
        """Of each resample."""
        return sum(array.nbytes for one in self.blanks() for array in one.arrays.values())

    @cached_property
    def grain(self) -> int:
        networks = (one for one in self.recipes if isinstance(one, NetworkRecipe))
        return max(
            (n_lanes(one.network, one.objective, one.trainer, self.dataset) for one in networks), default=1
        )

    @property
    def _is_alone(self) -> bool:
        return isinstance(self.plan, AllRows)

    @property
    def settings(self) -> list[dict[str, Any]]:
        return [shared_settings(self.dataset, self.plan, self.seed), *map(recipe_settings, self.recipes)]

    def strands(self, parts: tuple[int, ...]) -> list[tuple[int, ...]]:
        """A recipe goes with the one that it starts from, and with longer and shorter runs of itself."""
        groups: dict[Hashable, list[int]] = {}
        for i in sorted(parts, key=lambda i: -self._effort(self.recipes[i])):
            recipe = self.recipes[i]
            while recipe.start is not None:
                recipe = self.recipes[recipe.start]
            key: Hashable = TreeRecipe if isinstance(recipe, TreeRecipe) else recipe
            if isinstance(recipe, NetworkRecipe) and isinstance(recipe.trainer, AdamW):
                key = recipe.network
            groups.setdefault(key, []).append(i)
        return [tuple(sorted(group)) for group in groups.values()]

    def _effort(self, recipe: Recipe) -> float:
        """Roughly the rows that it passes over, times its units."""
        if not isinstance(recipe, NetworkRecipe):
            return np.inf
        n_rows = getattr(recipe.trainer, "batch_size", None) or self.dataset.n_rows
        return float(n_rows * getattr(recipe.trainer, "max_iter", 1) * (1 + sum(recipe.network.hidden)))

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        fits = self.fit(span, flag)
        return {(i, name): array for i in fits for name, array in fits[i].arrays.items()}

    def fit(self, span: Span, flag: StopFlag) -> dict[int, Fitted]:
        """Fit the span's recipes, after any that they start from."""
        dataset, wanted = self.dataset, set(span.parts)
        for i, recipe in reversed(list(enumerate(self.recipes))):
            if i in wanted and recipe.start is not None:
                wanted.add(recipe.start)
        mixes = {i: self.recipes[i].mix for i in sorted(wanted)}
        resamples, offsets = self._draw(mixes, span)

        specs, rules = {}, {i: self.recipes[i].rule for i in mixes}
        ensembles: dict[int, Networks | Trees | Estimators] = {**self._trees(resamples, flag)}
        for i in mixes:
            match self.recipes[i]:
                case EstimatorRecipe(estimator=estimator, feed=feed):
                    ensembles[i] = Estimators.fit(
                        estimator, feed, rules[i], dataset, resamples[i], self.seed, flag
                    )
                case NetworkRecipe(network=network, objective=objective, trainer=trainer, start=start):
                    # A warm start's output biases are moved to its new mix.
                    shifts = None if start is None else (offsets[start] - offsets[i]).astype(np.float32)
                    specs[i] = Spec(
                        network, objective, trainer, resamples[i], start, shifts, is_alone=self._is_alone
                    )
        for inputs in dict.fromkeys(spec.network.inputs for spec in specs.values()):
            alike = {i: spec for i, spec in specs.items() if spec.network.inputs == inputs}
            ensembles |= train_specs(Backend(dataset, self.seed, flag, inputs), alike, rules)

        fits = {i: Fitted(ensembles[i], rules[i].corrected(offsets[i])) for i in span.parts}
        for i, fitted in fits.items():
            if (measure := fitted.rule.measure) is not None:
                fitted.rule.shifts[:] += best_shifts(
                    measure, fitted.predictions(dataset, resamples[i].counts, flag)
                )
        return fits

    def _draw(self, mixes: dict[int, Mix], span: Span) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
        numbers = span.numbers if self.numbers is None else self.numbers[span.start : span.stop]
        return apply_mixes(mixes, self.dataset, self.plan, self.seed, numbers)

    def _trees(self, resamples: dict[int, Resamples], flag: StopFlag) -> dict[int, Trees]:
        """Recipes that differ only in their rounds are read from the longest."""
        recipes = {i: recipe for i in resamples if isinstance(recipe := self.recipes[i], TreeRecipe)}
        longest, found = {}, {}
        for i, recipe in sorted(recipes.items(), key=lambda item: -item[1].boosting.n_rounds):
            if (key := (replace(recipe.boosting, n_rounds=0), recipe.mix)) not in longest:
                longest[key] = boost(recipe.boosting, self.dataset, resamples[i], self.seed, flag)
            found[i] = longest[key].first(recipe.boosting.n_rounds * self.dataset.task.n_outputs)
        return found

    def blanks(self) -> Iterator[Fitted]:
        """One fit of each recipe, with arrays of the right shapes and nothing in them."""
        for recipe in self.recipes:
            if isinstance(recipe, NetworkRecipe):
                yield Fitted(Networks.blank(recipe.network, self.dataset, 1), recipe.rule)
            elif isinstance(recipe, TreeRecipe):
                yield Fitted(blank_trees(recipe.boosting, self.dataset, 1), recipe.rule)
            elif isinstance(recipe, EstimatorRecipe):
                yield Fitted(Estimators.blank(recipe.feed, recipe.rule, self.dataset, 1), recipe.rule)

    def assemble(self, results: Results) -> Iterator[Fitted]:
        for i, blank in enumerate(self.blanks()):
            yield blank.with_arrays({name: results[i, name] for name in blank.arrays})


def train(execution: Execution, *jobs: Training, users_own: bool = True) -> list[list[Fitted]]:
    """Return the fits of each recipe of each job, and warn of any network that failed.

    If the recipes are the `users_own`, first warn of any setting in them that cannot be honoured.
    """
    if users_own:
        warn_of_unmet(*jobs)
    require_memory(
        Footprint.of(jobs).results, f"the networks of {sum(job.shape[0] for job in jobs):,} resamples"
    )
    fits = [[*job.assemble(results)] for job, results in zip(jobs, execution.run(*jobs), strict=True)]
    warn_of_failures(np.concatenate([fitted.ensemble.status for of_job in fits for fitted in of_job]))
    return fits


def warn_of_unmet(*jobs: Training) -> None:
    unmet = (
        text for job in jobs for one in job.recipes for text in unmet_settings(one, job.dataset, job.plan)
    )
    for text in dict.fromkeys(unmet):
        warn(text, FastbootWarning)


def warn_of_failures(status: NDArray[np.int8]) -> None:
    for code, what in _FAILURES.items():
        if count := np.count_nonzero(status == code):
            warn(f"{count} of {status.size} networks {what}", ConvergenceWarning)
