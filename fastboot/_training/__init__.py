"""From a learner and a resampling scheme to one fit for each resample."""

from fastboot._outcomes import prior_offsets  # TRANSITIONAL
from fastboot._training.blend import Blend, Member
from fastboot._training.fitted import Fitted, averaged_outputs
from fastboot._training.learner import DECISIONS, Learner, LearnerLike, made_monotone
from fastboot._training.mix import Mix, fill_budget, shares_of_all, unfilled_budget
from fastboot._training.recipe import (
    NetworkRecipe,
    Recipe,
    TreeRecipe,
    make_recipe,
    unmet_settings,
    unused_costs,
)
from fastboot._training.requirements import requirements, task_implied
from fastboot._training.training import Training, train, warn_of_failures, warn_of_unmet
