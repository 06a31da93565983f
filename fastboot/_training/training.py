"""The job of training: some recipes on a range of resample numbers."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._backend import Resamples, SavedRuns
from fastboot._checkpoints import Results
from fastboot._codes import Status, StopFlag
from fastboot._data import Dataset, require_memory
from fastboot._families import Ensemble, Family, FitRequest
from fastboot._faults import warn
from fastboot._parallel import Execution, Footprint, Span, batch_limit
from fastboot._training.fitted import Fitted
from fastboot._training.mix import Mix, apply_mixes, unfilled_budget
from fastboot._training.recipe import Recipe
from fastboot._training.settings import recipe_settings, shared_settings
from fastboot.exceptions import ConvergenceWarning, FastbootWarning
from fastboot.measures import best_shifts
from fastboot.resampling import AllRows, Plan

_FAILURES = {
    Status.DIVERGED: "diverged, and their results are NaN; try a lower learning_rate",
    Status.NOT_FITTED: "did not fit their own sample; try more max_iter, units or restarts",
}
# A row's target, weight, counts and position, in the kernels' sample and in the plan.
_BYTES_BESIDE_CELLS = 48
# In a table of so few cells, it is not worth drawing a resample to count its rows.
_FEW_CELLS = 2**18


@dataclass(eq=False)
class Training:
    """A `Job` that fits each recipe on the plan's resamples or, where nothing is stored, on some `numbers`.

    `Execution.run` calls it once for each `Span`. `saved` has runs to resume, by their families' `shared_work`.
    """

    dataset: Dataset
    recipes: Sequence[Recipe]
    plan: Plan
    seed: int
    label: str = "training"
    numbers: range | None = None
    saved: Mapping[Hashable, SavedRuns] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """What another process saved would not come back."""
        return vars(self) | {"saved": {}}

    def __post_init__(self) -> None:
        if not any(family.needs_source for family in self._families):
            # Workers need not be sent the table twice.
            self.dataset = replace(self.dataset, features=self.dataset.features.without_source())

    @property
    def _families(self) -> list[Family]:
        return [recipe.family for recipe in self.recipes]

    @property
    def shape(self) -> tuple[int, int]:
        return self.plan.n_resamples if self.numbers is None else len(self.numbers), len(self.recipes)

    @property
    def batch_limit(self) -> int:
        return batch_limit(self.dataset.n_rows * self.dataset.outcome.n_outputs)

    @cached_property
    def footprint(self) -> Footprint:
        """A thread holds a resample in each of its lanes. `python bench/cluster.py` checks these sizes."""
        dataset, values = self.dataset, self.dataset.features.values
        derived = {
            name: size for family in self._families for name, size in family.table_bytes(dataset).items()
        }
        row_bytes = max(family.row_bytes(dataset) for family in self._families)
        n_drawn = (
            dataset.n_rows if values.size <= _FEW_CELLS else int(np.count_nonzero(self.plan.counts(0, 1)))
        )
        thread = self.n_lanes * n_drawn * row_bytes + _BYTES_BESIDE_CELLS * dataset.n_rows
        return Footprint(values.nbytes + sum(derived.values()), self.shape[0] * self._kept_bytes, thread)

    @property
    def _kept_bytes(self) -> int:
        """Of each resample."""
        return sum(array.nbytes for blank in self.blanks() for array in blank.arrays.values())

    @cached_property
    def n_lanes(self) -> int:
        return max((family.n_lanes(self.dataset) for family in self._families), default=1)

    @property
    def _is_alone(self) -> bool:
        return isinstance(self.plan, AllRows)

    @property
    def settings(self) -> list[dict[str, Any]]:
        return [shared_settings(self.dataset, self.plan, self.seed), *map(recipe_settings, self.recipes)]

    def independent_parts(self, parts: tuple[int, ...]) -> list[tuple[int, ...]]:
        """A recipe goes with the one that it starts from, and with longer and shorter runs of itself."""
        groups: dict[Hashable, list[int]] = {}
        for i in sorted(parts, key=lambda i: -self.recipes[i].family.work(self.dataset)):
            recipe = self.recipes[i]
            while recipe.start is not None:
                recipe = self.recipes[recipe.start]
            groups.setdefault(recipe.family.shared_work or recipe, []).append(i)
        return [tuple(sorted(group)) for group in groups.values()]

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

        requests: dict[type[Family], dict[int, FitRequest[Any]]] = {}
        for i in mixes:
            recipe, start = self.recipes[i], self.recipes[i].start
            shifts = None if start is None else (offsets[start] - offsets[i]).astype(np.float32)
            saved = self.saved.get(recipe.family.shared_work) if self.saved else None
            requests.setdefault(type(recipe.family), {})[i] = FitRequest(
                recipe.family, recipe.rule, resamples[i], start, shifts, self._is_alone, saved
            )
        ensembles: dict[int, Ensemble] = {}
        for kind, alike in requests.items():
            ensembles |= kind.train(alike, dataset, self.seed, flag)

        fits = {i: Fitted(ensembles[i], self.recipes[i].rule.corrected(offsets[i])) for i in span.parts}
        for i, fitted in fits.items():
            if (measure := fitted.rule.measure) is not None:
                fitted.rule.shifts[:] += best_shifts(
                    measure, fitted.predictions(dataset, resamples[i].counts, flag)
                )
        return fits

    def _draw(self, mixes: dict[int, Mix], span: Span) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
        numbers = span.numbers if self.numbers is None else self.numbers[span.start : span.stop]
        return apply_mixes(mixes, self.dataset, self.plan, self.seed, numbers)

    def blanks(self) -> Iterator[Fitted]:
        """One fit of each recipe, with arrays of the right shapes and nothing in them."""
        return (Fitted(recipe.family.blank(self.dataset, 1), recipe.rule) for recipe in self.recipes)

    def assemble(self, results: Results) -> Iterator[Fitted]:
        for i, blank in enumerate(self.blanks()):
            yield blank.with_arrays({name: results[i, name] for name in blank.arrays})


def train(execution: Execution, *jobs: Training, check_budgets: bool = True) -> list[list[Fitted]]:
    """Return the fits of each recipe of each job, and warn of any network that failed.

    With `check_budgets`, first warn of any budget of rows that the resamples cannot fill.
    """
    if check_budgets:
        warn_of_unfilled_budgets(*jobs)
    require_memory(
        Footprint.of(jobs).results, f"the networks of {sum(job.shape[0] for job in jobs):,} resamples"
    )
    fits = [[*job.assemble(results)] for job, results in zip(jobs, execution.run(*jobs), strict=True)]
    warn_of_failures(np.concatenate([fitted.ensemble.status for of_job in fits for fitted in of_job]))
    return fits


def warn_of_unfilled_budgets(*jobs: Training) -> None:
    texts = [unfilled_budget(recipe.mix, job.dataset, job.plan) for job in jobs for recipe in job.recipes]
    for text in dict.fromkeys(chain(*texts)):
        warn(text, FastbootWarning)


def warn_of_failures(status: NDArray[np.int8]) -> None:
    for code, what in _FAILURES.items():
        if count := np.count_nonzero(status == code):
            warn(f"{count} of {status.size} networks {what}", ConvergenceWarning)
