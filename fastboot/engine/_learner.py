import numbers
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from fastboot._checks import choice, real_number, whole_number
from fastboot._data import Monotone, Proportions, read_monotone
from fastboot.measures import Measure
from fastboot.network import Network
from fastboot.objectives import ObjectiveLike, read_objective
from fastboot.trainers import Trainer

DECISIONS = ("auto", "min_risk", "tuned", "uncorrected")


@dataclass(frozen=True)
class Learner:
    """The whole recipe for a classifier or a regression.

    network: its shape and weight decay.
    trainer: the algorithm. None picks one that suits the objective.
    objective: "auto" is cross-entropy for classes and squared error for a quantity. Otherwise a measure to
        train for (text such as "f1" or "precision, recall>=0.9", a `Measure`, or a function
        `f(y_true, y_score)`), or one of `fastboot.objectives`.
    proportions: the class mix to train on, as `{label: share}`; None is the natural mix. It is applied
        inside each resample, by weighting the drawn rows, and probabilities are corrected for it.
    decision: "min_risk" applies the costs to the corrected probabilities; "uncorrected" takes the network's
        most likely class; "tuned", or a measure, picks the best threshold on the drawn rows; a number is a
        threshold on the positive class. "auto" is "min_risk", or "tuned" where there are no probabilities;
        if the objective is a measure of decisions, it is tuned for that.
    size: a budget. Train on only so many of each resample's distinct rows, chosen at random to the mix.
    """

    network: Network = field(default_factory=Network)
    trainer: Trainer | None = None
    objective: ObjectiveLike = "auto"
    proportions: Proportions | None = None
    decision: str | float | Measure = "auto"
    size: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.network, Network):
            raise TypeError(f"network must be a Network, such as Network(hidden=(8,)), got {self.network!r}")
        if not isinstance(self.trainer, Trainer | None):
            raise TypeError(
                f"trainer must be a trainer, such as trainers.ConjugateGradient(), got {self.trainer!r}"
            )
        read_objective(self.objective)
        if isinstance(self.decision, numbers.Real):
            real_number("decision", self.decision, at_least=0, at_most=1)
        elif not isinstance(self.decision, Measure):
            choice("decision", self.decision, DECISIONS)
        if self.size is not None:
            whole_number("size", self.size, 2)


class Estimator(Protocol):
    """A scikit-learn estimator or pipeline."""

    def fit(self, X: Any, y: Any, /) -> Any: ...
    def predict(self, X: Any, /) -> Any: ...


LearnerLike = Learner | Estimator | None


def made_monotone(learner: LearnerLike, monotone: Monotone) -> LearnerLike:
    """The learner, with these columns bound beside any that its network binds already."""
    if read_monotone(monotone) is None:
        return learner
    if not isinstance(learner := Learner() if learner is None else learner, Learner):
        raise ValueError(f"monotone cannot be set for {type(learner).__name__}; it needs a Learner")
    network = replace(learner.network, monotone=read_monotone(monotone, learner.network.monotone))
    return replace(learner, network=network)
