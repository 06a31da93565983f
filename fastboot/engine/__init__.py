"""From a learner and a scheme to fitted networks."""

from fastboot.engine._checkpoint import Checkpoint, ShardFinished
from fastboot.engine._fit import fit, fit_networks
from fastboot.engine._fits import Fits
from fastboot.engine._learner import Learner
from fastboot.engine._model import Model, load

__all__ = ["Checkpoint", "Fits", "Learner", "Model", "ShardFinished", "fit", "fit_networks", "load"]
