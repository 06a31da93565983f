"""A user's function as a measure."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._checks import choice, flag, real_number
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures._measure import ANY_TASK, FOR_CLASSES, FOR_REGRESSION, Measure, Traits
from fastboot.measures._predictions import Predictions

_TASKS = {
    "ranking": ANY_TASK,
    "decisions": FOR_CLASSES,
    "probabilities": FOR_CLASSES,
    "values": FOR_REGRESSION,
}
_LOSS_WORDS = {"loss", "error", "cost", "deviance", "mse", "rmse", "mae", "mape", "brier", "entropy"}
_SHUFFLES = 100


@dataclass(frozen=True, repr=False, init=False)
class CustomMeasure(Measure):
    """A function of your own, ``function(y_true, y_score)``, as a measure.

    A bare function is accepted wherever a measure is, and gets the defaults below. Use this class to say what the
    function reads and which values are better, or to combine it with other measures through `WeightedSum`,
    `Constrained`, `AcceptableRanges` or `Goals`.

    Parameters
    ----------
    function : callable
        Returns one number. With two classes, `y_true` is 1 for the positive class and 0 for the other, and `y_score`
        is the score of the positive class, of shape (n_rows,). With many, `y_true` holds the labels and `y_score` has
        a column for each class. In a regression they are the true and the predicted values.
    name : str, optional
        Its name in results. The default is the function's name, or "custom" for a lambda.
    direction : {"higher", "lower"}, optional
        Which values are better. The default is "higher", unless a word of the function's own name, between
        underscores, is loss, error, cost, deviance, mse, rmse, mae, mape, brier or entropy.
    target : float, optional
        The best value, in the place of a `direction`. Values nearer to it are better.
    needs : {"ranking", "probabilities", "decisions", "values"}, default "ranking"
        What `y_score` must be. "ranking" takes any scores or predicted values, "probabilities" refuses scores that
        only rank, and "values" is for regression only. "decisions" passes the predicted classes, coded like `y_true`.
    bounds : (float, float), default (-inf, inf)
        The lowest and highest possible values.
    sample_weight : bool, optional
        Whether the function takes the keyword `sample_weight`. By default that is read from its signature. If it does
        not, each row is repeated as often as its weight says, and weights that are fractions are refused.
    labels : bool, default False
        Pass the labels themselves for two classes as well, in the place of 0 and 1.

    Notes
    -----
    The function is called once for each network, on the rows whose weight is above 0. If it raises `ValueError` or
    `ZeroDivisionError` on rows that lack a class, the value is NaN. To reach other processes it must pickle, so define
    it at the top level of a module.

    Examples
    --------
    Each positive row that is flagged earns 90, and each negative one loses 10:

    >>> import numpy as np
    >>> from fastboot.measures import CustomMeasure, score
    >>> def profit(y_true, flagged, sample_weight):
    ...     return np.average(flagged * np.where(y_true, 90, -10), weights=sample_weight)
    >>> measure = CustomMeasure(profit, needs="decisions", direction="higher")
    >>> score(measure, [1, 0, 1, 0], [0.9, 0.2, 0.6, 0.7])
    42.5
    """

    function: Callable[..., float]
    sample_weight: bool
    labels: bool
    _name: str
    _given: Traits

    def __init__(
        self,
        function: Callable[..., float],
        *,
        name: str | None = None,
        direction: str | None = None,
        target: float | None = None,
        needs: str = "ranking",
        bounds: tuple[float, float] = (-inf, inf),
        sample_weight: bool | None = None,
        labels: bool = False,
    ) -> None:
        if not callable(function):
            raise InputTypeError(f"function must be callable, got {function!r}")
        if name is not None and not (isinstance(name, str) and name):
            raise InputTypeError(f"name must be some text, got {name!r}")
        if len(bounds) != 2 or not bounds[0] < bounds[1]:
            raise InputError(f"bounds must be (lowest, highest), got {bounds!r}")
        if target is not None:
            direction = choice("direction", direction or "target", ["target"])
            target = real_number("target", target)
        elif direction is None:
            direction = "lower" if _LOSS_WORDS & set(_name_of(function).lower().split("_")) else "higher"
        else:
            choice("direction", direction, ["higher", "lower"])
        tasks = _TASKS[choice("needs", needs, _TASKS)]
        if sample_weight is None:
            sample_weight = _takes_weights(function)
        vars(self).update(
            function=function,
            sample_weight=flag("sample_weight", sample_weight),
            labels=flag("labels", labels),
            _name=name or _name_of(function),
            _given=Traits(direction, (float(bounds[0]), float(bounds[1])), frozenset({needs}), tasks, target),
        )

    def __hash__(self) -> int:
        # A callable object need not be hashable.
        return hash(self._name)

    @property
    def name(self) -> str:
        """The name that was given, or else the function's."""
        return self._name

    @property
    def _traits(self) -> Traits:
        return self._given

    def _compute(self, predictions: Predictions) -> Doubles:
        return self._each_network(predictions, lambda *rows: self._apply(predictions, *rows))

    def _chance(self, predictions: Predictions) -> Doubles:
        def shuffled(y: Array, y_score: Array, weights: Doubles) -> float:
            # A pair stands for every copy of its label with every copy of its prediction.
            numbers = np.random.RandomState(0)
            orders = (numbers.permutation(len(y)) for _ in range(_SHUFFLES))
            values = [self._apply(predictions, y, y_score[at], weights * weights[at]) for at in orders]
            defined = [value for value in values if not np.isnan(value)]
            return float(np.mean(defined)) if defined else np.nan

        return self._each_network(predictions, shuffled)

    def _each_network(self, predictions: Predictions, judge: Callable[..., float]) -> Doubles:
        values = np.full(predictions.n_networks, np.nan)
        for network in predictions._defined:
            y_score, weights = predictions._of_network(network)
            if self.uses_decisions:
                y_score = self._coded(
                    predictions, predictions.decisions[network % len(predictions.decisions)]
                )
            elif predictions.n_classes == 2:
                y_score = y_score[:, predictions.positive]
            rows = np.flatnonzero(weights)
            values[network] = judge(predictions.y[rows], y_score[rows], weights[rows])
        return values

    def _coded(self, predictions: Predictions, y: Array) -> Array:
        if predictions.n_classes == 2 and not self.labels:
            return (y == predictions.positive).astype(np.int64)
        return predictions.classes[y] if predictions.n_classes else y

    def _apply(self, predictions: Predictions, y: Array, y_score: Array, weights: Doubles) -> float:
        keywords = {"sample_weight": weights} if self.sample_weight else {}
        if not self.sample_weight:
            counts = weights.astype(np.int64)
            if (counts != weights).any():
                raise InputError(
                    f"measure {self.name!r} must take sample_weight, since a row has the weight "
                    f"{weights[counts != weights][0]:g}"
                )
            y, y_score = np.repeat(y, counts), np.repeat(y_score, counts, axis=0)
        try:
            value = self.function(self._coded(predictions, y), y_score, **keywords)
        except (ValueError, ZeroDivisionError):
            # Many measures refuse rows that lack a class. Any other failure is the user's to see.
            if predictions.n_classes and len(np.unique(y)) < predictions.n_classes:
                return np.nan
            raise
        if np.ndim(value) != 0 or np.asarray(value).dtype.kind not in "biuf":
            raise InputTypeError(f"measure {self.name!r} must return one number, got {value!r:.80}")
        return float(value)


def _name_of(function: Callable[..., float]) -> str:
    if isinstance(function, partial):
        return _name_of(function.func)
    return getattr(function, "__name__", type(function).__name__).replace("<lambda>", "custom")


def _takes_weights(function: Callable[..., float]) -> bool:
    try:
        return "sample_weight" in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False
