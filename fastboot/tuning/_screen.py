"""Step 1, screen: from the user's table to a `Dataset`. The checks themselves are in `_data`, for every job."""

from dataclasses import replace
from typing import Any

from fastboot._arrays import VectorLike
from fastboot._data import Dataset, TableLike
from fastboot._training import LearnerLike
from fastboot.assessment import dataset_to_score


def screen(X: TableLike, y: VectorLike, learner: LearnerLike, decay: float | None, **problem: Any) -> Dataset:
    """`problem` has the other arguments of `dataset_to_score`."""
    dataset = dataset_to_score(X, y, [learner], **problem)
    dataset.require_each_class()
    if dataset.is_weighted and learner is None and decay is None:
        # The decays that are searched suit rows that count about once.
        return replace(dataset, weights=dataset.weights / dataset.weights[dataset.weights > 0].mean())
    return dataset
