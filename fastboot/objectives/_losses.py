"""The losses that are a mean over rows."""

from dataclasses import dataclass

import numpy as np

from fastboot._checks import flag, real_number
from fastboot._data import Task
from fastboot.objectives._objective import Objective


@dataclass(frozen=True)
class CrossEntropy(Objective):
    """Minus the log of the probability given to the true class."""

    def _check(self, task: Task) -> None:
        task.require_classes("the objective 'cross_entropy'")


@dataclass(frozen=True)
class SquaredError(Objective):
    """Half the squared error of the standardised target, or of the probabilities."""

    def _check(self, task: Task) -> None:
        """It suits every task."""


def usual_loss(task: Task) -> Objective:
    return CrossEntropy() if task.n_classes else SquaredError()


@dataclass(frozen=True)
class FigureOfMerit(Objective):
    """One minus the Classification Figure of Merit, after Hampshire & Waibel (1990).

    A row's loss is the mean over the wrong classes k of logistic(margin - steepness x (p_true - p_k)). A row
    that is badly wrong has almost no gradient, so training starts from a cross-entropy fit.
    """

    steepness: float = 4.0
    margin: float = 0.0
    _probabilistic = False

    def __post_init__(self) -> None:
        real_number("steepness", self.steepness, above=0, at_most=1000)
        real_number("margin", self.margin, at_least=-1000, at_most=1000)

    @property
    def _stages(self) -> tuple[Objective, ...]:
        return (self,)

    def _check(self, task: Task) -> None:
        task.require_classes("the objective FigureOfMerit")


@dataclass(frozen=True)
class CostSensitiveError(Objective):
    """Squared error weighted by the `costs`, after the cost minimisation of Kukar & Kononenko (1998).

    For a row of class c, the error of output k is weighted by the cost of deciding k, and that of output c by
    the expected cost of mistaking c. The weights are scaled so that the latter averages 1 over the rows.

    squared: True squares the costs, as the authors do, so that a ratio of 5 acts as 25.
    """

    squared: bool = False
    _probabilistic = False

    def __post_init__(self) -> None:
        flag("squared", self.squared)

    def _check(self, task: Task) -> None:
        task.require_classes("the objective CostSensitiveError")
        if (task.costs < np.diag(task.costs)[:, None]).any():
            raise ValueError(
                f"CostSensitiveError needs costs under which no mistake pays, got {task.costs.tolist()}"
            )
