from __future__ import annotations

import numbers
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from fastboot._checks import choice, real_number, whole_number
from fastboot._choices import DECISIONS
from fastboot._data import Monotone, read_monotone
from fastboot._outcomes import Proportions
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure
from fastboot.network import Network
from fastboot.objectives import ObjectiveLike, read_objective
from fastboot.trainers import Trainer


@dataclass(frozen=True)
class Learner:
    """The settings of a classifier or a regression: a network, how it is trained, and how it decides.

    A learner holds no data and never changes. Pass it to `fit`, `fit_networks`, `assess`, `compare` or `tune`.

    Parameters
    ----------
    network : Network, default Network()
        The network's shape and weight decay. The default has one hidden layer of 8 tanh units.
    trainer : Trainer, optional
        The training algorithm, from `fastboot.trainers` or `fastboot.structure`. The default is ``LBFGS()``, or
        ``Genetic()`` for an objective that has no gradient.
    objective : str, callable, Measure or Objective, default "auto"
        What to train for. "auto" is cross-entropy for classes and squared error for a quantity. It may also be a
        measure, given as text such as "f1" or "precision, recall>=0.9", as a `Measure` or as a function
        ``f(y_true, y_score)``, or one of the classes of `fastboot.objectives`.
    proportions : dict or array of shape (n_classes,), optional
        The class mix to train on, as ``{label: share}`` or as a share for each class in sorted order. Classes that a
        dict leaves out divide the rest in their natural ratio. Probabilities are corrected for the mix. By default the
        classes keep their natural shares.
    decision : str, float or Measure, default "auto"
        How probabilities or scores become a class:

        "min_risk"
            The class of least expected cost, by the corrected probabilities.
        "uncorrected"
            The network's own most likely class, at the mix that it was trained on.
        a number
            The positive one of two classes, if its corrected probability is above that number.
        a `Measure`
            The threshold that is best for that measure on the training rows, and never on held-out ones.
        "tuned"
            Likewise, for the first of these that a threshold changes: the measure that the learner is judged by,
            the objective's measure, and the cost.
        "auto"
            The best threshold for the objective, if that is a measure of decisions such as "f1". Otherwise it is
            "min_risk", or "tuned" if the objective gives no probabilities.
    size : int, optional
        A budget: each fit trains on only so many of its resample's distinct rows, once each. They are picked at random
        to the class mix, and the other classes fill in when one runs out. Training gives a `FastbootWarning` if a
        resample has fewer distinct rows, or too few of a class for `proportions`.

    See Also
    --------
    fastboot.Network : The shape of the network, and how columns become its inputs.
    fastboot.trainers : The training algorithms.
    fastboot.objectives : What a network can be trained for.

    Notes
    -----
    The resampling scheme decides which rows are drawn for training and which are held out. The class mix is applied
    afterwards, inside the drawn rows, so the held-out rows keep their natural shares. Without `size`, the mix is a
    weight on each class, which is the expectation of resampling the rows to the mix, without the noise of doing so.

    A network that was trained at the shares t is corrected to the shares u by adding log(u / t) to each class's logit.
    That is Bayes' rule (Dupret and Koda 2000, equation 7). `predict_proba` is always corrected, whatever `decision` is.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    Train on equal classes, and call a loan a default if its corrected probability is above 0.3:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> learner = fb.Learner(fb.Network(hidden=(4,)), proportions={"default": 0.5}, decision=0.3)
    >>> round(fb.fit(loans.X, loans.y, learner).threshold, 3)
    0.3

    Use the threshold that is best for F1 on the training rows:

    >>> learner = fb.Learner(decision=fb.measures.get_measure("f1"))
    >>> 0 < fb.fit(loans.X, loans.y, learner).threshold < 1
    True
    """

    network: Network = field(default_factory=Network)
    trainer: Trainer | None = None
    objective: ObjectiveLike = "auto"
    proportions: Proportions | None = None
    decision: str | float | Measure = "auto"
    size: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.network, Network):
            raise InputTypeError(
                f"network must be a Network, such as Network(hidden=(8,)), got {self.network!r}"
            )
        if not isinstance(self.trainer, Trainer | None):
            raise InputTypeError(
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
        raise InputError(f"monotone cannot be set for {type(learner).__name__}; it needs a Learner")
    network = replace(learner.network, monotone=read_monotone(monotone, learner.network.monotone))
    return replace(learner, network=network)
