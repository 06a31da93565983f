"""From a learner and a scheme to fitted networks."""

from fastboot.engine._blend import Blend, Member
from fastboot.engine._boosting import Boosting, require_lightgbm
from fastboot.engine._decoding import decoded
from fastboot.engine._estimators import Estimators
from fastboot.engine._fit import fit, fit_networks
from fastboot.engine._fits import Fits, fit_scores
from fastboot.engine._fitted import Fitted, averaged_outputs
from fastboot.engine._learner import DECISIONS, Learner, LearnerLike, made_monotone
from fastboot.engine._load import load
from fastboot.engine._mix import Mix, fill_budget, prior_offsets, shares_of_all
from fastboot.engine._model import Model
from fastboot.engine._recipe import NetworkRecipe, Recipe, TreeRecipe, make_recipe
from fastboot.engine._requirements import requirements, task_implied
from fastboot.engine._row import RowsLike, needs_source
from fastboot.engine._training import Training, train, warn_of_failures, warn_of_unmet
from fastboot.engine._unmet import unmet_settings, unused_costs
