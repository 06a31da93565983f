"""What a checkpoint knows a job by. These names are part of its format, in docs/formats.md, and never change."""

from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot._data import Coding, Dataset
from fastboot._outcomes import Outcome
from fastboot._training.recipe import Recipe
from fastboot.resampling import Plan

# The first releases knew only these, and told them apart by their classes.
_UNNAMED_TASKS = ("classification", "regression")


def shared_settings(dataset: Dataset, plan: Plan, seed: int) -> dict[str, Any]:
    columns, decision = dataset.coding.columns, dataset.outcome.decision
    return {
        "seed": seed,
        "data.columns": [column.name for column in columns],
        "data.levels": [column.levels for column in columns],
        "data.inputs": dataset.features,
        "recoded": _may_be_recoded(dataset.coding) or None,
        "data.classes": dataset.outcome.classes,
        "data.targets": _as_numbers(dataset.targets),
        "data.groups": dataset.rows.groups,
        "data.sample_weight": dataset.weights,
        "costs": decision.costs if decision else [],
        "costs.columns": decision.cost_columns if decision else None,
        "positive": decision.positive if decision else 0,
        **_outcome_settings(dataset.outcome),
        "n_resamples": plan.n_resamples,
        **{f"resampling.{name}": value for name, value in plan.settings.items()},
    }


def _as_numbers(targets: Array) -> Array:
    """Of records, the first two fields: any third bears only on the scores."""
    names = targets.dtype.names
    return targets if names is None else np.column_stack([targets[name] for name in names[:2]])


def _outcome_settings(outcome: Outcome) -> dict[str, Any]:
    """Its name and its parameters, such as a quantile's level, as a model file has them."""
    if outcome.task in _UNNAMED_TASKS:
        return {}
    fields, arrays = outcome.stored()
    # Processors differ in the last bit of a logarithm, and shards may run on unlike ones.
    rounded = {name: array.astype(np.float32) for name, array in arrays.items()}
    return {"task": outcome.task} | {f"task.{name}": value for name, value in (fields | rounded).items()}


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
