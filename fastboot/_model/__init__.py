"""Model and Fits, and the calls that train and load them."""

from fastboot._model.decoding import decoded
from fastboot._model.fit import fit, fit_networks
from fastboot._model.fits import Fits, fit_scores
from fastboot._model.labelled import coded_outcomes, read_labelled, read_weights
from fastboot._model.load import load
from fastboot._model.model import Model
from fastboot._model.row import RowsLike
