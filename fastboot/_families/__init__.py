"""The families of model: networks, boosted trees and scikit-learn estimators. `protocol.py` says what each provides."""

from typing import Any

from fastboot._data import Coding
from fastboot._families.effort import Effort, read_effort
from fastboot._families.networks.ensemble import NetworkEnsemble
from fastboot._families.networks.family import PLAIN_TRAINER, SMALL_SIZES, NetworkFamily, plain_paths
from fastboot._families.protocol import Ensemble, Family, FitRequest, SearchPath, Terms
from fastboot._families.scikit_learn.family import EstimatorFamily
from fastboot._families.scikit_learn.wrapped import columns_picked, will_predict
from fastboot._families.search import AUTO_FAMILIES, BLENDABLE, COMPARATORS, read_models
from fastboot._families.trees.ensemble import TreeEnsemble
from fastboot._families.trees.family import Boosting
from fastboot._npz import Checked
from fastboot._outcomes import Outcome


def read_ensemble(shape: Any, arrays: Checked, coding: Coding, outcome: Outcome, version: int) -> Ensemble:
    """The inverse of `Ensemble.to_file`. `shape` is its entry in the description, where trees have no `hidden`."""
    if shape.hidden is None:
        return TreeEnsemble.from_file(arrays, coding, outcome, version)
    return NetworkEnsemble.from_file(shape, arrays, coding, outcome)
