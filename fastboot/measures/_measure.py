"""What every measure offers, whether built in, a user's function or a combination."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import Array, Doubles
from fastboot._checks import choice, whole_number
from fastboot._outcomes import OUTCOMES, Costs, Outcome, cost_matrix
from fastboot._text import counted
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures._arrays import numbers, ratio
from fastboot.measures._predictions import Predictions
from fastboot.measures._relative import RelativeError

FOR_CLASSES = frozenset({"classification"})
FOR_REGRESSION = frozenset({"regression"})
ANY_TASK = FOR_CLASSES | FOR_REGRESSION
FOR_RATES, FOR_SURVIVAL = frozenset({"count", "amount"}), frozenset({"survival"})

# Gives the values of a single (uncombined) measure. Each way of scoring is one such function, so that a
# combination states its arithmetic once for predictions, chance levels, confusion tables and threshold cuts.
Lookup = Callable[["Measure"], Doubles]


@dataclass(frozen=True)
class Traits:
    """The facts about a measure that do not depend on any data; `Measure` documents each."""

    direction: str
    bounds: tuple[float, float]
    needs: frozenset[str]
    tasks: frozenset[str] = FOR_CLASSES
    target: float | None = None
    additive: bool = False
    confusion_only: bool = False


class Measure(ABC):
    """The base class of all measures, whether built in, a function of your own or a combination.

    Get one from `get_measure`, or wrap a function in `CustomMeasure`. Calling it, as ``measure(predictions)``, on the
    `Predictions` of several networks gives an array of shape (n_networks,), with NaN where the measure is undefined.

    See Also
    --------
    score : Compute a measure from plain labels and scores.

    Examples
    --------
    >>> from fastboot.measures import Predictions, get_measure
    >>> two_networks = Predictions.from_logits([0, 0, 1, 1], [[-2, -1, 1, 2], [-2, 1, -1, 2]])
    >>> error = get_measure("error")
    >>> error(two_networks)
    array([0. , 0.5])
    >>> error.direction, error.bounds
    ('lower', (0, 1))
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """The text that `get_measure` turns back into this measure, unless it holds a function of yours."""

    @property
    @abstractmethod
    def _traits(self) -> Traits: ...

    @property
    def direction(self) -> str:
        """Which values are better: "higher", "lower", or "target" for those nearest to `target`."""
        return self._traits.direction

    @property
    def target(self) -> float | None:
        """The best value if `direction` is "target", and otherwise None."""
        return self._traits.target

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest possible values; either may be infinite."""
        return self._traits.bounds

    @property
    def needs(self) -> frozenset[str]:
        """What it reads, out of "decisions", "ranking", "probabilities", "values", "curves" and "networks"."""
        return self._traits.needs

    @property
    def tasks(self) -> frozenset[str]:
        """The set of tasks that it is made for, such as "classification" and "regression".

        A measure of classes also judges "survival", at the horizon. One of regression also judges "count" and "amount".
        """
        return self._traits.tasks

    @property
    def additive(self) -> bool:
        """Whether it is a mean over rows, so that `row_losses` works."""
        return self._traits.additive

    @property
    def confusion_only(self) -> bool:
        """Whether it can be computed from the confusion matrix alone, so that `from_confusion` works."""
        return self._traits.confusion_only

    @property
    def uses_decisions(self) -> bool:
        """Whether the decision threshold changes it. If not, `best_shifts` has nothing to search for."""
        return "decisions" in self.needs

    @property
    def parts(self) -> tuple[Measure, ...]:
        """The measures that it combines; empty for a single measure."""
        return ()

    def __call__(self, predictions: Predictions) -> Doubles:
        """Compute the measure for each network.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of shape (n_networks,)
            The values, with NaN where the measure is undefined.
        """
        return predictions._masked(self._value(self._lookup(predictions)))

    def chance(self, predictions: Predictions) -> Doubles:
        """Compute the no-information value: what the predictions would score if they were unrelated to the targets.

        It is the value over all pairs of one row's target and any row's prediction. For a function of your own, it is
        the mean over 100 shuffles of the predictions, which are the same at every call.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of shape (n_networks,)
            The values, with NaN where they are undefined.
        """
        self._check_predictions(predictions)
        return predictions._masked(self._value(cache(lambda single: single._chance(predictions))))

    def merit(self, predictions: Predictions) -> Doubles:
        """Compute the numbers that a search maximises, so that higher is better for every measure.

        For a single measure or a sum, they are `merit_of` its values. With constraints, ranges or goals, they also
        tell apart the networks that break a limit, and rank those below every network that keeps to all limits.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of shape (n_networks,)
            The merits. They are NaN where the measure is undefined, so rank NaN last.
        """
        return predictions._masked(self._merit(self._lookup(predictions)))

    def merit_of(self, values: ArrayLike) -> Doubles:
        """Map values of this measure, or estimates of it, so that higher is better.

        Parameters
        ----------
        values : float or array of any shape
            Values on the measure's own scale.

        Returns
        -------
        ndarray of the same shape
            The values if higher is better, their negatives if lower is, or minus their distance from `target`.
        """
        values = np.asarray(values, dtype=np.float64)
        if self.target is not None:
            return -np.abs(values - self.target)
        return values if self.direction == "higher" else -values

    def row_losses(self, predictions: Predictions) -> Doubles:
        """Compute each row's term of a measure that is a mean over rows.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of shape (n_networks, n_rows)
            The terms whose weighted mean is the measure. For accuracy, a row that is classified correctly has 1.

        Raises
        ------
        ValueError
            If the measure is not `additive`.
        """
        if not self.additive:
            raise InputError(f"measure {self.name!r} is not a mean over rows, so it has no row losses")
        self._check_predictions(predictions)
        losses = predictions._masked(self._value(lambda single: single._row_losses(predictions)))
        if predictions._weights is predictions._row_weights:
            return losses
        return losses * np.nan_to_num(ratio(predictions._weights, predictions._row_weights))

    def from_confusion(self, tables: ArrayLike, positive: int | None = 1, costs: Costs = None) -> Doubles:
        """Compute the measure from one or more confusion matrices.

        Parameters
        ----------
        tables : array of shape (..., n_classes, n_classes)
            Counts or weights, with the true classes as rows and the predicted classes as columns.
        positive : {0, 1}, default 1
            The number of the positive class. It is ignored with more than two classes.
        costs : dict or array of shape (n_classes, n_classes), optional
            ``{class number: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true
            classes as rows. Mistakes that a dict leaves out cost 1.

        Returns
        -------
        ndarray of shape (...)
            A value for each matrix.

        Raises
        ------
        ValueError
            If `confusion_only` is False.

        Examples
        --------
        >>> from fastboot.measures import get_measure
        >>> float(get_measure("recall").from_confusion([[80, 10], [2, 8]]))
        0.8
        """
        if not self.confusion_only:
            raise InputError(f"measure {self.name!r} cannot be computed from a confusion table")
        cells = numbers("tables", tables).astype(np.float64, copy=False)
        if cells.ndim < 2 or not 2 <= cells.shape[-1] == cells.shape[-2]:
            raise InputError(f"tables must have shape (..., K, K) with K at least 2, got {cells.shape}")
        number = whole_number("positive", positive, high=1) if cells.shape[-1] == 2 else 0
        matrix = cost_matrix(costs, range(cells.shape[-1]))
        return self._value(cache(lambda single: single._from_tables(cells, number, matrix)))

    def check(self, task: str, *, probabilistic: bool = True) -> None:
        """Refuse a task or a kind of score that this measure cannot judge, so that no training is wasted.

        Parameters
        ----------
        task : {"classification", "regression", "count", "amount", "survival"}
            The task to be judged.
        probabilistic : bool, default True
            Whether a classifier's scores will be probabilities. False means that they only rank the rows.

        Raises
        ------
        ValueError
            If the measure is for the other task, or needs probabilities that the scores will not be.
        """
        if choice("task", task, OUTCOMES) not in self._judged_tasks:
            raise InputError(
                f"measure {self.name!r} is for {' or '.join(sorted(self.tasks))}, but the task is {task}"
            )
        if OUTCOMES[task].is_categorical and not probabilistic and self.needs & {"probabilities", "values"}:
            raise InputError(
                f"measure {self.name!r} needs probabilities, but these scores only rank the rows; "
                "train for cross-entropy, or judge by a measure such as 'auc' or 'f1'"
            )

    def is_trivial(self, n_classes: int = 2) -> bool:
        """Tell whether the measure is won by giving all rows, or nearly all, the same class.

        With two classes, that is so for sensitivity, specificity and precision without a constraint. With more, it is
        so only for precision, as the others are averaged over the classes.

        Parameters
        ----------
        n_classes : int, default 2
            The number of classes.

        Returns
        -------
        bool
            True if it makes no sense to optimise this measure by itself.
        """
        if n_classes > 2:
            # Averaged over classes, sensitivity and specificity pull both ways; precision does not.
            deciding = {single.name for single in self._singles() if single.uses_decisions}
            return deciding == {"precision"}
        return self._leanings() in ({1}, {-1})

    def require_nontrivial(self, n_classes: int = 2) -> None:
        """Refuse a measure that is won by giving all rows, or nearly all, the same class.

        Parameters
        ----------
        n_classes : int, default 2
            The number of classes.

        Raises
        ------
        ValueError
            If `is_trivial` is true. The message suggests a constraint to add.
        """
        if self.is_trivial(n_classes):
            always = self._leanings() == {1}
            winner = "calling every row positive" if always else "calling hardly any row positive"
            limit = "specificity>=0.8" if always else "recall>=0.8"
            raise InputError(
                f"measure {self.name!r} alone is won by {winner}; add a constraint, as in "
                f"'{self.name}, {limit}', or use a measure that weighs both mistakes, such as 'f1' or 'mcc'"
            )

    def __repr__(self) -> str:
        return f"<Measure {self.name}>"

    def __str__(self) -> str:
        return self.name

    @property
    def _judged_tasks(self) -> frozenset[str]:
        tasks = self.tasks
        return frozenset(task for task, kind in OUTCOMES.items() if kind.measured_as & tasks)

    @property
    def _reads_costs(self) -> bool:
        return any(part._reads_costs for part in self.parts)

    @property
    def _relative_errors(self) -> dict[str, RelativeError]:
        """Those that it is made of, by the name of their measure."""
        return {name: error for part in self.parts for name, error in part._relative_errors.items()}

    def _check_targets(self, targets: Array, weights: Doubles) -> None:
        """Refuse a quantity's targets for which it is undefined, unless their `weights`, (n,) or (B, n), are 0."""
        for name, error in self._relative_errors.items():
            rows = np.flatnonzero(error.is_undefined(targets))
            if len(rows := rows[np.atleast_2d(weights)[:, rows].any(axis=0)]):
                raise InputError(
                    f"measure {name!r} is undefined where y is {error.where}, as it is in {counted(len(rows), 'row')}, "
                    f"first in row {rows[0]} (counting from 0); {error.advice}"
                )

    def _check_as_goal(self, outcome: Outcome, probabilistic: bool = True) -> None:
        """Refuse it as what a search or a threshold is to improve."""
        self.check(outcome.task, probabilistic=probabilistic)
        if outcome.decision:
            self.require_nontrivial(outcome.decision.n_classes)

    def _is_tabled(self, row_costs: Doubles | None) -> bool:
        """Whether the confusion table settles it, on rows that have these costs of their own."""
        return self.confusion_only and (row_costs is None or not self._reads_costs)

    def _check_predictions(self, predictions: Predictions) -> None:
        if not isinstance(predictions, Predictions):
            raise InputTypeError(
                f"predictions must be Predictions, got {type(predictions).__name__}; "
                "fastboot.measures.score takes plain labels and scores"
            )
        self.check(predictions.task, probabilistic=predictions.probabilistic)
        self._check_targets(predictions.y, predictions._weights)
        if "networks" in self.needs and predictions.networks is None:
            raise InputError(f"measure {self.name!r} looks at the networks themselves, but only has scores")

    def _lookup(self, predictions: Predictions) -> Lookup:
        self._check_predictions(predictions)
        return cache(lambda single: single._compute(predictions))

    # Combinations may override the next three; single measures override those after `_singles`.

    def _value(self, lookup: Lookup) -> Doubles:
        return lookup(self)

    def _merit(self, lookup: Lookup) -> Doubles:
        return self.merit_of(self._value(lookup))

    def _leanings(self) -> set[int]:
        """How its parts pull on a threshold: 1 to more positive decisions, -1 to fewer, 0 to neither end."""
        if self.parts:
            return {leaning for part in self.parts for leaning in part._leanings()}
        return {0} if self.uses_decisions else set()

    def _singles(self) -> set[Measure]:
        return {single for part in self.parts for single in part._singles()} or {self}

    def _compute(self, predictions: Predictions) -> Doubles:
        raise NotImplementedError

    def _chance(self, predictions: Predictions) -> Doubles:
        raise NotImplementedError

    def _row_losses(self, predictions: Predictions) -> Doubles:
        raise NotImplementedError

    def _from_tables(self, tables: Doubles, positive: int, costs: Doubles) -> Doubles:
        raise NotImplementedError


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")
