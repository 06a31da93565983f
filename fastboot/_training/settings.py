"""What a checkpoint knows a job by. These names are part of its format, in docs/formats.md, and never change."""

from typing import Any

from fastboot._data import Coding, Dataset
from fastboot._training.recipe import NetworkRecipe, Recipe, TreeRecipe
from fastboot.objectives import ExactMeasure
from fastboot.resampling import Plan


def shared_settings(dataset: Dataset, plan: Plan, seed: int) -> dict[str, Any]:
    task, columns = dataset.task, dataset.coding.columns
    return {
        "seed": seed,
        "data.columns": [column.name for column in columns],
        "data.levels": [column.levels for column in columns],
        "data.inputs": dataset.features,
        "recoded": _may_be_recoded(dataset.coding) or None,
        "data.classes": task.classes,
        "data.targets": dataset.targets,
        "data.groups": dataset.rows.groups,
        "data.sample_weight": dataset.weights,
        "costs": task.costs,
        "costs.columns": task.cost_columns,
        "positive": task.positive,
        "n_resamples": plan.n_resamples,
        **{f"resampling.{name}": value for name, value in plan.settings.items()},
    }


def _may_be_recoded(coding: Coding) -> bool:
    """Whether releases before 0.3.0 may have made other inputs of the same table."""
    return bool(coding.left_out) or any(
        code.source is not None
        or code.pooled
        or code.spelling.missing_codes
        or (code.marks_missing and (code.time or code.levels is not None))
        for code in coding.columns
    )


def recipe_settings(recipe: Recipe) -> dict[str, Any]:
    """Which network a warm start came from is left out, or a change to one of `tune`'s mixes would orphan many."""
    if isinstance(recipe, TreeRecipe):
        trees = {f"trees.{name}": value for name, value in vars(recipe.boosting).items()}
        return {**trees, "proportions": recipe.mix.shares, "size": recipe.mix.size}
    if not isinstance(recipe, NetworkRecipe):
        return {"learner": vars(recipe)["estimator"]}
    return {
        "network": recipe.network,
        "trainer": recipe.trainer,
        "objective": recipe.objective._measure
        if type(recipe.objective) is ExactMeasure
        else recipe.objective,
        "proportions": recipe.mix.shares,
        "size": recipe.mix.size,
        "warm_start": recipe.start is not None,
        "decision": recipe.rule.name,
        "decision.shift": recipe.rule.shifts[0],
        "decision.measure": recipe.rule.measure,
    }
