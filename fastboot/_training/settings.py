"""What a checkpoint knows a job by. These names are part of its format, in docs/formats.md, and never change."""

from typing import Any

from fastboot._data import Coding, Dataset
from fastboot._training.recipe import Recipe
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
    mix = {"proportions": recipe.mix.shares, "size": recipe.mix.size}
    return recipe.family.checkpoint_settings(mix, recipe.rule, recipe.start is not None)
