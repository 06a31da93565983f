"""The families of model: networks, boosted trees and scikit-learn estimators."""

from fastboot._families.scikit_learn.estimators import Estimators, check_estimator_suits
from fastboot._families.scikit_learn.feed import Feed
from fastboot._families.scikit_learn.wrapped import (
    parts,
    weights_keyword,
    will_have_probabilities,
    will_predict,
)
from fastboot._families.trees import Boosting, blank_trees, boost, require_lightgbm
