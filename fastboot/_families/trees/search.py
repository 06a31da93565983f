"""The settings of boosted trees that `tune` searches: their number of rounds."""

from functools import partial

from fastboot._data import Dataset, directions
from fastboot._families.search_path import Directions, SearchPath, doubling_steps
from fastboot._families.trees.lightgbm import Boosting


def tree_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    constraints = tuple(directions(monotone, dataset).tolist()) if monotone else None
    return [doubling_steps("trees", 16, 128, 1024, partial(Boosting, monotone_constraints=constraints))]
