"""Trainers: the frozen settings of each training algorithm."""

from fastboot.trainers._early_stopping import EarlyStopping
from fastboot.trainers._genetic import Genetic
from fastboot.trainers._gradient import LBFGS, Backprop, ConjugateGradient
from fastboot.trainers._noise import NoiseReaction
from fastboot.trainers._trainer import Trainer

__all__ = ["LBFGS", "Backprop", "ConjugateGradient", "EarlyStopping", "Genetic", "NoiseReaction", "Trainer"]
