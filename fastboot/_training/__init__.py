"""From a learner and a resampling scheme to one fit for each resample."""

from fastboot._training.fitted import Fitted, averaged_outputs
from fastboot._training.learner import DECISIONS, Learner, LearnerLike, made_monotone
from fastboot._training.mix import Mix, fill_budget, prior_offsets, shares_of_all
from fastboot._training.recipe import NetworkRecipe, Recipe, TreeRecipe, make_recipe
from fastboot._training.requirements import requirements, task_implied
from fastboot._training.training import Training, train, warn_of_failures, warn_of_unmet
from fastboot._training.unmet import unfilled_budget, unmet_settings, unused_costs
