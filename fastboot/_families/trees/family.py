"""Boosted trees before training, with the settings that `tune` searches. It searches the number of rounds."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from fastboot._backend import BoostingSettings, boost
from fastboot._codes import StopFlag
from fastboot._data import Dataset, directions
from fastboot._families.effort import Effort
from fastboot._families.protocol import Directions, Family, FitRequest, SearchPath, capacity, doubling_steps
from fastboot._families.trees.ensemble import TreeEnsemble
from fastboot.measures import Rule


@dataclass(frozen=True)
class Boosting(BoostingSettings, Family):
    @classmethod
    def train(
        cls, requests: Mapping[int, FitRequest[Self]], dataset: Dataset, seed: int, stop: StopFlag
    ) -> dict[int, TreeEnsemble]:
        """Requests that differ only in their rounds are read from the longest."""
        longest, trained = {}, {}
        for i, request in sorted(requests.items(), key=lambda item: -item[1].family.n_rounds):
            boosting, resamples = request.family, request.resamples
            if (key := (boosting.shared_work, resamples)) not in longest:
                trees = boost(boosting, dataset, resamples, seed, stop, request.saved)
                longest[key] = TreeEnsemble(**vars(trees))
            trained[i] = longest[key].first(boosting.n_rounds)
        return trained

    def blank(self, dataset: Dataset, n: int) -> TreeEnsemble:
        return TreeEnsemble(**vars(self.blank_trees(dataset, n)))

    def checkpoint_settings(self, mix: dict[str, Any], rule: Rule, is_warm_start: bool) -> dict[str, Any]:
        return {f"trees.{name}": value for name, value in vars(self).items()} | mix

    @property
    def shared_work(self) -> Hashable:
        return replace(self, n_rounds=0)

    def work(self, dataset: Dataset) -> float:
        """A tree costs a row about as much as a pass through a few units."""
        return 4.0 * self.n_rounds * dataset.n_rows

    def row_bytes(self, dataset: Dataset) -> int:
        return 64 + 2 * len(dataset.coding.columns) + 12 * dataset.outcome.n_outputs

    def table_bytes(self, dataset: Dataset) -> dict[str, int]:
        return {"the order of each column": 4 * dataset.features.values.size}


# The first is a good model alone. Of many settings tried, the others added most to a blend with it.
_MEMBERS = (
    Boosting(0),
    Boosting(0, 0.035, column_fraction=0.9, max_bins=16, bin_halvings=2, gain_noise=0, min_leaf=3),
    Boosting(0, 0.03, (3, 4, 2, 5), column_fraction=0.4, max_bins=16, bin_halvings=2),
    Boosting(0, 0.02, row_fraction=0.3, max_bins=16, bin_halvings=2, gain_noise=5, ridge=16, min_leaf=3),
    Boosting(0, 0.035, (5, 6), row_fraction=0.8, column_fraction=0.3, gain_noise=2, ridge=16),
    Boosting(0, 0.035, (8, 7), max_bins=256, bin_halvings=2, gain_noise=0, ridge=40, min_leaf=3),
)
# The most trees in a fit, and the most numbers in their leaves, which bounds the time and the file of many classes.
_MOST_ROUNDS, _MOST_VALUES = 1024, 2**19
# A short table's trees have at most about one leaf for so many rows, though never less than this depth.
_ROWS_PER_LEAF, _SHALLOWEST = 16, 3
# Past so many columns, the number on which a tree is grown rises only with their square root.
_MANY_COLUMNS = 256
_MOST_DISPERSION, _ROWS_FOR_DEPTH = 100, 10_000


def tree_paths(dataset: Dataset, monotone: Directions, effort: Effort) -> list[SearchPath]:
    signs = tuple(directions(monotone, dataset).tolist()) if monotone else None
    members = list(_MEMBERS[: effort.n_boosted])
    if dataset.outcome.is_noisy:
        members[0] = _for_noise(members[0], dataset)
    return [_by_rounds(dataset, effort, replace(member, monotone=signs)) for member in members]


def _for_noise(boosting: Boosting, dataset: Dataset) -> Boosting:
    """Leaves are held back in proportion to the noise. Unless the table tells much all the same, trees are shallow."""
    noise = min(max(dataset.outcome.dispersion(dataset.targets, dataset.weights), 1), _MOST_DISPERSION)
    boosting = replace(boosting, ridge=8 * noise, min_leaf=3 * noise)
    if dataset.n_rows / noise > _ROWS_FOR_DEPTH:
        return boosting
    return replace(boosting, learning_rate=0.06, depths=(2, 3, 1, 4, 3, 5), max_bins=32)


def _by_rounds(dataset: Dataset, effort: Effort, boosting: Boosting) -> SearchPath:
    n_outputs = dataset.outcome.n_outputs
    deepest = max(_SHALLOWEST, (dataset.n_rows // _ROWS_PER_LEAF).bit_length())
    depths = tuple(min(depth, deepest) for depth in boosting.depths)
    # Longer steps make up for a tree's being shared by many classes, and for an effort of fewer rounds.
    rate = boosting.learning_rate * min(dataset.outcome.n_logits**0.25, 3) * max(1, effort.length**-0.5)
    fraction = boosting.column_fraction * min(1, _MANY_COLUMNS / len(dataset.coding.columns)) ** 0.5
    boosting = replace(boosting, depths=depths, learning_rate=rate, column_fraction=fraction)
    n_values = n_outputs * sum(2**depth for depth in depths) // len(depths)
    most = max(16, int(effort.length * min(_MOST_ROUNDS * capacity(dataset), _MOST_VALUES // n_values)))
    return doubling_steps("trees", 16, 128, most, lambda n_rounds: replace(boosting, n_rounds=n_rounds))
