"""From a learner and a resampling scheme to one fit for each resample."""

from fastboot._training.fitted import Blend, Fitted, Member
from fastboot._training.learner import Learner, LearnerLike, made_monotone
from fastboot._training.mix import Mix, apply_mixes, fill_budget, unfilled_budget
from fastboot._training.recipe import Recipe, make_recipe, unused_costs
from fastboot._training.requirements import measures_in, requirements, task_implied
from fastboot._training.settings import shared_settings
from fastboot._training.training import Training, train, warn_of_failures, warn_of_unfilled_budgets
