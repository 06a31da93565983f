"""Trainers: the frozen settings of each training algorithm."""

from fastboot.trainers._adamw import AdamW
from fastboot.trainers._early_stopping import EarlyStopping
from fastboot.trainers._genetic import Genetic, default_trainer
from fastboot.trainers._gradient import LBFGS, Backprop, ConjugateGradient
from fastboot.trainers._idle import idle_settings
from fastboot.trainers._judge import Judge, fitness
from fastboot.trainers._noise import NoiseReaction
from fastboot.trainers._nsga import pareto_set, search_front
from fastboot.trainers._operators import are_biases, breed, counts_weights, random_population
from fastboot.trainers._specs import train_specs
from fastboot.trainers._trainer import Assignment, Trained, Trainer
from fastboot.trainers._validation import ValidatedTrainer, ValidationRows

__all__ = [
    "LBFGS",
    "AdamW",
    "Backprop",
    "ConjugateGradient",
    "EarlyStopping",
    "Genetic",
    "NoiseReaction",
    "Trainer",
]
