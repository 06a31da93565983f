"""What a learning curve and a permutation test both settle before they train."""

from dataclasses import replace
from typing import Any, NamedTuple

from fastboot._data import Dataset
from fastboot._parallel import Execution
from fastboot._training import LearnerLike, Recipe
from fastboot.assessment import BUDGET, SchemeName, Setup, read_plans
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.resampling import KFold, Plan, check_copies, unit_count


class Study(NamedTuple):
    """One learner, one measure and one plan. `warnings` have been said already."""

    setup: Setup
    measure: Measure
    recipe: Recipe
    resampling: Any
    plan: Plan
    schemes: tuple[SchemeName, ...]
    warnings: tuple[str, ...]

    @classmethod
    def read(
        cls,
        dataset: Dataset,
        learner: LearnerLike,
        measure: MeasureLike | None,
        resampling: Any,
        folds: KFold,
        seed: int,
        execution: Execution,
    ) -> "Study":
        """`folds` is the default scheme."""
        dataset.require_each_class()
        task = dataset.task
        if isinstance(measure, list | tuple):
            raise InputTypeError(f"measure must be a single measure, got {measure!r}")
        usual = "r2" if not task.n_classes else "auc" if task.has_equal_costs else "cost"
        judge = get_measure(usual if measure is None else measure)
        if judge.direction == "target" or "networks" in judge.needs:
            raise InputError(
                f"measure {judge.name!r} does not say how well a learner predicts; use one such as {usual!r}"
            )
        setup = Setup(dataset, (judge,), None, seed, execution)
        recipe = setup.recipe(learner)
        if resampling is None and dataset.rows.times is None:
            resampling = replace(folds, n_splits=min(folds.n_splits, max(2, unit_count(dataset.rows))))
        plans, schemes = read_plans(resampling, dataset, seed)
        if len(plans) > 1 or BUDGET in plans:
            raise InputError(
                "resampling must be one scheme whose held-out rows are a fair sample, such as KFold, HoldOut or "
                f"Bootstrap, got {', '.join(scheme.code for scheme in schemes)}"
            )
        [plan] = plans.values()
        if isinstance(resampling, list | tuple) and hasattr(resampling[0], "split"):
            [resampling] = resampling
        return cls(
            setup,
            judge,
            recipe,
            resampling,
            plan,
            schemes,
            dataset.warnings + check_copies(dataset.rows, [plan]),
        )
