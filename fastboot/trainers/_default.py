"""The trainer that a learner gets when it names none."""

from fastboot.objectives import Objective
from fastboot.trainers._genetic import Genetic
from fastboot.trainers._gradient import LBFGS
from fastboot.trainers._trainer import Trainer


def default_trainer(objective: Objective) -> Trainer:
    return LBFGS() if objective._has_gradient else Genetic()
