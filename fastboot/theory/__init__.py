"""The analysis of Dupret and Koda (2000): which class mix to train on, and Bayes decisions.

A class mix is the classes' shares of the training rows. The theory is about the *minimum-assumption learner*, which
knows its training rows, and guesses the class of any other row in proportion to the mix. A real model generalises, so
treat a result as a starting point; `fastboot.tune` measures the best mix for your table. Nothing here trains a model.

================================================  ===========================================================
Question                                          Functions
================================================  ===========================================================
Which mix is best for a budget of distinct rows?  `optimal_proportions`
What does a given mix cost?                       `total_cost`, `simulate_minimum_learner`
How should draws with replacement be split?       `optimal_draws`
How should a budget cover a quantity's range?     `regression_allocation`
What are the classes' probabilities?              `posterior`, `correct_prior`
Which decision costs least?                       `conditional_risk`, `minimum_risk`, `overall_risk`
================================================  ===========================================================

Equations and sections are numbered as in G. Dupret and M. Koda, *Bootstrap re-sampling and cross-validation for neural
network learning*, University of Tsukuba, discussion paper 853, 2000.
"""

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
