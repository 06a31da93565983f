"""Model and Fits, and the calls that train and load them."""

from fastboot._model.decoding import decoded
from fastboot._model.fits import Fits, fit_scores
from fastboot._model.fitting import fit, fit_networks
from fastboot._model.labelled import coded_outcomes, read_features, read_groups, read_labelled, read_weights
from fastboot._model.loading import load
from fastboot._model.model import Model
from fastboot._model.recalibration.level import balancing_factor, best_factor, smoothing_for
from fastboot._model.recalibration.rule import EQUAL_COST_RISKS, MOST_TUNED_CLASSES, RISKS
from fastboot._model.row import RowsLike
from fastboot._model.training_rows import not_recalibrated_on, unseen_rows
