"""Training boosted trees with LightGBM, and the rounds that `tune` searches.

Only here is LightGBM imported, and only on use.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any, Self

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import Resamples
from fastboot._codes import Purpose, StopFlag, poll
from fastboot._data import Dataset, column_means, directions
from fastboot._families.protocol import Directions, Family, FitRequest, SearchPath, doubling_steps
from fastboot._families.trees.ensemble import TreeEnsemble
from fastboot.exceptions import InputError
from fastboot.measures import Rule

_MOST_LEFT_LEVELS = 32
# LightGBM's name for each loss, on a single output.
_OBJECTIVES = {"squared_error": "regression", "cross_entropy": "binary"}
# The bits of a split's "decision_type" in LightGBM's text of a model.
_ON_LEVELS, _MISSING_GOES_LEFT, _SAW_MISSING = 1, 2, 8


@dataclass(frozen=True)
class Boosting(Family):
    """LightGBM's settings, by its names. No setting depends on `n_rounds`, so a longer run holds every shorter one."""

    n_rounds: int
    learning_rate: float = 0.06
    num_leaves: int = 31
    min_data_in_leaf: int = 10
    feature_fraction: float = 0.5
    bagging_fraction: float = 0.8
    lambda_l2: float = 1.0
    monotone_constraints: tuple[int, ...] | None = None

    @classmethod
    def train(
        cls, requests: Mapping[int, FitRequest[Self]], dataset: Dataset, seed: int, stop: StopFlag
    ) -> dict[int, TreeEnsemble]:
        """Requests that differ only in their rounds are read from the longest."""
        longest, trained = {}, {}
        for i, request in sorted(requests.items(), key=lambda item: -item[1].family.n_rounds):
            boosting, resamples = request.family, request.resamples
            if (key := (replace(boosting, n_rounds=0), resamples)) not in longest:
                longest[key] = boost(boosting, dataset, resamples, seed, stop)
            trained[i] = longest[key].first(boosting.n_rounds * dataset.outcome.n_outputs)
        return trained

    def blank(self, dataset: Dataset, n: int) -> TreeEnsemble:
        """Each tree leads to a leaf of 0."""
        n_levels = max(len(code.levels or ()) + code.pooled for code in dataset.coding.columns)
        shape = n, self.n_rounds * dataset.outcome.n_outputs, self.num_leaves - 1
        splits = np.tile(np.array([0, 0, -1, -1], np.int16), (*shape, 1))
        left_levels = np.full((*shape, min(n_levels, _MOST_LEFT_LEVELS)), -1, np.int16)
        leaves = np.zeros((*shape[:2], self.num_leaves))
        return TreeEnsemble(dataset.outcome, splits, np.zeros(shape), left_levels, leaves)

    def checkpoint_settings(self, mix: dict[str, Any], rule: Rule, is_warm_start: bool) -> dict[str, Any]:
        return {f"trees.{name}": value for name, value in vars(self).items()} | mix

    @property
    def shared_work(self) -> Hashable:
        return Boosting


def require_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except ImportError:
        raise InputError(
            "models has 'trees', which needs LightGBM; install it with: pip install lightgbm"
        ) from None
    return lightgbm


def boost(
    boosting: Boosting, dataset: Dataset, resamples: Resamples, seed: int, stop: StopFlag
) -> TreeEnsemble:
    if dataset.outcome.loss not in _OBJECTIVES:
        raise InputError(f"models has 'trees', which cannot be trained for the task {dataset.outcome.task}")
    trees = boosting.blank(dataset, len(resamples.numbers))
    for b, (number, counts, factors) in enumerate(
        zip(resamples.numbers, resamples.counts, resamples.factors, strict=True)
    ):
        weights = counts * dataset.weights
        if dataset.outcome.decision:
            weights = weights * factors[dataset.targets]
        fit_seed = int(np.random.default_rng([seed, Purpose.START, int(number)]).integers(2**31))
        _boost_resample(boosting, dataset, weights, fit_seed, stop, trees[b : b + 1])
    return trees


def _boost_resample(
    boosting: Boosting, dataset: Dataset, weights: Doubles, seed: int, stop: StopFlag, out: TreeEnsemble
) -> None:
    lightgbm, outcome, rows = require_lightgbm(), dataset.outcome, np.flatnonzero(weights)
    values, targets, weights = dataset.features.values[rows], dataset.targets[rows], weights[rows]
    center, spread = 0.0, 1.0
    if outcome.is_standardised:
        # LightGBM holds its targets as float32.
        center = float(np.average(targets, weights=weights))
        spread = float(np.abs(targets - center).max()) or 1.0
    settings = {
        name: value for name, value in vars(boosting).items() if name != "n_rounds" and value is not None
    } | {
        "objective": "multiclass" if outcome.n_outputs > 1 else _OBJECTIVES[outcome.loss],
        "num_class": outcome.n_outputs,
        "max_cat_threshold": _MOST_LEFT_LEVELS,
        "min_data_per_group": 30,
        "min_data_in_bin": 3,
        "bagging_freq": int(len(rows) > boosting.min_data_in_leaf),
        "feature_pre_filter": False,
        "seed": seed,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    categories = [position for position, code in enumerate(dataset.coding.columns) if code.levels is not None]
    table = lightgbm.Dataset(
        values, (targets - center) / spread, weight=weights, categorical_feature=categories
    )
    booster = lightgbm.train(settings, table, boosting.n_rounds, callbacks=[lambda _: poll(stop)])
    _read_trees(booster.model_to_string(), column_means(values), out)
    out.leaves[:] *= spread
    out.leaves[0, 0] += center


def _read_trees(text: str, means: Doubles, out: TreeEnsemble) -> None:
    """A missing cell of a column that had none in training goes the way of its mean, as with networks."""
    for number, block in enumerate(text.partition("end of trees")[0].split("\nTree=")[1:]):
        tree = {
            name: value.split() for name, _, value in (line.partition("=") for line in block.splitlines())
        }
        leaves, thresholds = (np.array(tree[name], float) for name in ("leaf_value", "threshold"))
        columns, kinds, left, right = (
            np.array(tree[name], int)
            for name in ("split_feature", "decision_type", "left_child", "right_child")
        )
        missing = np.where(kinds & _SAW_MISSING, kinds & _MISSING_GOES_LEFT > 0, means[columns] <= thresholds)
        out.leaves[0, number, : len(leaves)] = leaves
        out.splits[0, number, : len(columns)] = np.column_stack([columns, missing, left, right])
        # LightGBM separates the missing cells from all the others by an infinite threshold.
        out.thresholds[0, number, : len(columns)] = np.nan_to_num(thresholds)
        for split in np.flatnonzero(kinds & _ON_LEVELS):
            start, stop = map(int, tree["cat_boundaries"][int(thresholds[split]) :][:2])
            bits = np.array(tree["cat_threshold"][start:stop], "<u4").view(np.uint8)
            levels = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
            out.left_levels[0, number, split, : len(levels)] = levels


def tree_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    constraints = tuple(directions(monotone, dataset).tolist()) if monotone else None
    return [doubling_steps("trees", 16, 128, 1024, partial(Boosting, monotone_constraints=constraints))]
