"""The losses that are a mean over rows."""

from dataclasses import dataclass

import numpy as np

from fastboot._checks import flag, real_number
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.objectives._objective import Objective


@dataclass(frozen=True)
class CrossEntropy(Objective):
    """Cross-entropy, or log loss: the mean of minus the log of the probability given to the true class.

    It is the default objective for classes, and is also named by ``objective="cross_entropy"``. It has no settings,
    and a network trained for it estimates probabilities.
    """

    def _check(self, outcome: Outcome) -> None:
        outcome.require_classes("the objective 'cross_entropy'")


@dataclass(frozen=True)
class SquaredError(Objective):
    """Half the mean squared error of the standardised target, or of the classes' probabilities.

    It is the default objective for a quantity, and is also named by ``objective="squared_error"``. It has no settings,
    and a classifier trained for it estimates probabilities.
    """

    def _check(self, outcome: Outcome) -> None:
        require_plain_outputs(outcome, "the objective 'squared_error'")


@dataclass(frozen=True)
class Likelihood(Objective):
    """The deviance of a count, an amount or a censored time. The outcome has all of its settings."""

    def _check(self, outcome: Outcome) -> None:
        """It is only ever made for such an outcome."""


_USUAL_LOSSES: dict[str, Objective] = {
    "cross_entropy": CrossEntropy(),
    "squared_error": SquaredError(),
    "deviance": Likelihood(),
    "hazard": Likelihood(),
}


def require_plain_outputs(outcome: Outcome, what: str) -> None:
    if usual_loss(outcome) == Likelihood():
        raise InputError(
            f"{what} is for classes or a quantity, but the task is {outcome.task}; leave it at 'auto'"
        )


def usual_loss(outcome: Outcome) -> Objective:
    return _USUAL_LOSSES[outcome.loss]


@dataclass(frozen=True)
class FigureOfMerit(Objective):
    """One minus the Classification Figure of Merit, which rewards the lead of the true class over each other class.

    A row's loss is the mean over the wrong classes k of ``logistic(margin - steepness * (p_true - p_k))``, where p is
    the network's output for a class, between 0 and 1. A row that is badly wrong has almost no gradient, so training
    starts from a cross-entropy fit. It is for classes only, and the scores rank the rows but are not probabilities.

    Parameters
    ----------
    steepness : float, default 4
        How sharply the loss falls as the true class takes the lead. It is above 0 and at most 1,000.
    margin : float, default 0
        Moves that fall: the loss is a half at a lead of ``margin / steepness``. It is between -1,000 and 1,000.

    References
    ----------
    Hampshire, J. and Waibel, A. (1990). A novel objective function for improved phoneme recognition using time-delay
    neural networks.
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

    def _check(self, outcome: Outcome) -> None:
        outcome.require_classes("the objective FigureOfMerit")


@dataclass(frozen=True)
class CostSensitiveError(Objective):
    """Squared error in which each class's output is weighted by the costs of the mistakes.

    A row's loss is half the sum over the classes k of ``G_k * (target_k - p_k)**2``, where the target is 1 for the true
    class and 0 for the others, and p is the network's output. For a wrong class, ``G_k`` is the cost of predicting it.
    For the true class, it is the expected cost of misclassifying that class. All are scaled so that the latter averages
    1 over the rows.

    The costs are the `costs` of the function that trains, such as `fastboot.fit`. No mistake may cost less than the
    right decision, and costs from a column are refused. The scores rank the rows but are not probabilities.

    Parameters
    ----------
    squared : bool, default False
        Square the weights G, as Kukar and Kononenko do. A cost ratio of 5 then acts as 25.

    References
    ----------
    Kukar, M. and Kononenko, I. (1998). Cost-sensitive learning with neural networks.
    """

    squared: bool = False
    _probabilistic = False

    def __post_init__(self) -> None:
        flag("squared", self.squared)

    def _check(self, outcome: Outcome) -> None:
        costs = outcome.require_classes("the objective CostSensitiveError").costs
        if (costs < np.diag(costs)[:, None]).any():
            raise InputError(
                f"CostSensitiveError needs costs under which no mistake pays, got {costs.tolist()}"
            )
