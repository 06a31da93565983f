"""The analysis of Dupret & Koda (2000): which class mix to train on, and Bayes decisions."""

from fastboot.theory._bayes import (
    conditional_risk,
    correct_prior,
    minimum_risk,
    overall_risk,
    posterior,
    simulate_minimum_learner,
)
from fastboot.theory._binary import TwoClasses
from fastboot.theory._draws import OptimalDraws, optimal_draws
from fastboot.theory._problem import read_problem, read_size
from fastboot.theory._proportions import best_mix, optimal_proportions, total_cost
from fastboot.theory._regression import regression_allocation, taken_below
from fastboot.theory._result import OptimalProportions

__all__ = [
    "OptimalDraws",
    "OptimalProportions",
    "conditional_risk",
    "correct_prior",
    "minimum_risk",
    "optimal_draws",
    "optimal_proportions",
    "overall_risk",
    "posterior",
    "regression_allocation",
    "simulate_minimum_learner",
    "total_cost",
]
