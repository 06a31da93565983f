"""Step 1, screen: from the user's table to a `Dataset`. The checks themselves are in `_data`, for every job."""

from dataclasses import replace
from typing import Any

from fastboot._data import Dataset
from fastboot._training import LearnerLike
from fastboot.assessment import GivenTable


def screen(
    table: GivenTable, learner: LearnerLike, decay: float | None, measure: Any, resampling: Any
) -> Dataset:
    """`GivenTable.read` calls `_data.read_dataset`, which screens and codes the columns."""
    dataset = table.read([learner], measure, allow_rolling_origin=resampling is None)
    dataset.require_each_class()
    if dataset.is_weighted and learner is None and decay is None:
        # The decays that are searched suit rows that count about once.
        return replace(dataset, weights=dataset.weights / dataset.weights[dataset.weights > 0].mean())
    return dataset
