"""The predictions of a batch of networks on the same rows: what every measure is a function of."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Array, Doubles, Flags, Indices, Integers
from fastboot._checks import flag, whole_number
from fastboot._outcomes import Costs, Labels, cost_matrix, default_positive
from fastboot._primitives import ranking
from fastboot.exceptions import InputError
from fastboot.measures import _arrays

# The log of a score of 0. It is below the log of any positive float64, and keeps shifts finite.
LOG_ZERO = -750.0


class NetworkView(Protocol):
    """What `size`, `similarity` and `simplicity` need to know of the B networks themselves."""

    @property
    def n_weights(self) -> Array:
        """(B,) number of non-zero weights in each network."""

    @property
    def inputs(self) -> Array:
        """(n, n_inputs) numeric inputs of the rows, on the scale that `decide` takes."""

    def decide(self, points: Doubles) -> Array:
        """Return the (B, m) class numbers that the networks decide at (m, n_inputs) points."""


class Predictions:
    """The predictions of many networks on the same rows, which a `Measure` scores all at once.

    The predictions may come from any model. A leading axis of length 1 in `scores`, `decisions` or `weights` serves
    every network, so one model can be scored under many sets of weights, and its scores are then sorted only once. The
    object is frozen, and keeps the arrays that it is given without copying them where it can.

    Parameters
    ----------
    y : array of shape (n_rows,)
        Each row's class number, counted from 0, or its quantity.
    scores : array of shape (n_networks, n_rows, n_classes) or (n_networks, n_rows)
        Scores that sum to 1 over the classes, or the predicted values of a regression.
    decisions : array of shape (n_networks, n_rows), optional
        The predicted class numbers, with -1 for no decision. The default is the class of the least expected cost, or
        that of the highest score if the scores only rank.
    weights : array of shape (n_rows,) or (n_networks, n_rows), optional
        How much each row counts. A weight of 0 leaves a row out, whatever its scores are.
    positive : {0, 1}, optional
        The number of the positive class. By default it is the one labelled 1, true or yes, and of other labels the
        rarer. With more than two classes it is ignored, and measures are averaged over the classes.
    costs : dict or array of shape (n_classes, n_classes), optional
        ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
        rows. Mistakes that a dict leaves out cost 1.
    classes : list of labels, optional
        The label of each class number. By default the numbers are the labels.
    probabilistic : bool, default True
        Whether the scores are probabilities. False means that they only rank the rows.
    networks : object, optional
        The networks themselves, which only the measures "size", "similarity" and "simplicity" need. It has
        `n_weights` of shape (n_networks,), the rows' numeric `inputs` of shape (n_rows, n_inputs), and a method
        ``decide(points)`` that maps (n_points, n_inputs) to class numbers of shape (n_networks, n_points).
    row_costs : array of shape (n_rows, n_classes, n_classes), optional
        Each row's own cost matrix, in the place of `costs`.

    Attributes
    ----------
    n_networks : int
        The number of networks, and so of the values that a measure returns.
    n_classes : int
        The number of classes, or 0 for a regression.

    Notes
    -----
    Each parameter is also an attribute, with `costs` as a matrix. A network gets NaN from every measure if it has a NaN
    score, or a decision of -1, on a row whose weight is above 0, or if it has no such row.

    Examples
    --------
    Tune one model's threshold on each of 200 bootstrap resamples, and score it on the rows that each left out:

    >>> import numpy as np
    >>> from fastboot.measures import Predictions, best_shifts, get_measure
    >>> rng = np.random.default_rng(0)
    >>> y = (rng.random(500) < 0.2).astype(int)
    >>> logits = rng.normal(size=(1, 500)) + 2 * y - 2.5
    >>> counts = rng.multinomial(500, np.full(500, 1 / 500), size=200)
    >>> drawn = Predictions.from_logits(y, logits, weights=counts)
    >>> f1 = get_measure("f1")
    >>> held_out = drawn.with_shifts(best_shifts(f1, drawn)).replace(weights=counts == 0)
    >>> f1(held_out).shape
    (200,)
    >>> bool(f1(held_out).mean() > f1.chance(held_out).mean())
    True
    """

    y: Array
    weights: Doubles | None
    positive: int
    costs: Doubles
    row_costs: Doubles | None
    classes: Array
    probabilistic: bool
    networks: NetworkView | None
    n_classes: int
    n_networks: int
    _outputs: Array
    _decisions: NDArray[np.int32] | None
    _are_logits = False

    def __init__(
        self,
        y: ArrayLike,
        scores: ArrayLike,
        decisions: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        positive: int | None = None,
        costs: Costs = None,
        classes: Labels | None = None,
        probabilistic: bool = True,
        networks: NetworkView | None = None,
        row_costs: ArrayLike | None = None,
    ) -> None:
        self._set_outputs(y, scores)
        n_rows, n_classes = len(self.y), self.n_classes
        labels = np.arange(n_classes) if classes is None or not n_classes else np.asarray(classes)
        if labels.shape != (n_classes,):
            raise InputError(f"classes must hold {n_classes} labels, got {classes!r}")
        if n_classes != 2:
            positive = 0
        elif positive is None:
            positive = default_positive(labels, np.bincount(self.y, minlength=2))
        vars(self).update(
            _decisions=None if decisions is None else _arrays.checked_decisions(decisions, n_rows, n_classes),
            weights=None if weights is None else _arrays.checked_weights("weights", weights, n_rows),
            positive=whole_number("positive", positive, high=1),
            costs=cost_matrix(costs, labels) if n_classes else np.zeros((0, 0)),
            row_costs=None if row_costs is None else _arrays.checked_costs(row_costs, n_rows, n_classes),
            classes=labels,
            probabilistic=flag("probabilistic", probabilistic),
            networks=networks,
        )
        vars(self)["n_networks"] = _arrays.batch_size(
            scores=self._outputs, decisions=self._decisions, weights=self._weights
        )

    @classmethod
    def from_logits(cls, y: ArrayLike, logits: ArrayLike, **fields: Any) -> Predictions:
        """Make the predictions of classifiers from their logits.

        The scores are derived only if a measure asks for them.

        Parameters
        ----------
        y : array of shape (n_rows,)
            Each row's class number, counted from 0.
        logits : array of shape (n_networks, n_rows), (n_networks, n_rows, 1) or (n_networks, n_rows, n_classes)
            The log-odds of class 1, or the inputs of a softmax over the classes.
        **fields : dict
            Any of `decisions`, `weights`, `positive`, `costs`, `classes`, `probabilistic`, `networks` and `row_costs`,
            which are passed on to `Predictions`.

        Returns
        -------
        Predictions
            Predictions whose scores are the logistic function, or the softmax, of the logits.
        """
        return _LogitPredictions(y, logits, **fields)

    def _set_outputs(self, y: ArrayLike, values: ArrayLike) -> None:
        name, are_logits = "logits" if self._are_logits else "scores", self._are_logits
        outputs = _arrays.numbers(name, values)
        if are_logits and outputs.ndim == 3 and outputs.shape[2] in (1, 2):
            with np.errstate(invalid="ignore"):
                outputs = outputs[..., 0] if outputs.shape[2] == 1 else outputs[..., 1] - outputs[..., 0]
        if outputs.ndim not in (2, 3) or outputs.shape[2:] in ((0,), (1,)):
            raise InputError(f"{name} must have shape (B, n) or (B, n, n_classes), got {outputs.shape}")
        n_classes = outputs.shape[2] if outputs.ndim == 3 else 2 if are_logits else 0
        y = _arrays.checked_targets(y, n_classes)
        if outputs.shape[1] != len(y):
            raise InputError(f"{name} of shape {outputs.shape} do not match the {len(y)} rows of y")
        if n_classes and not are_logits:
            _arrays.check_class_scores(outputs)
        vars(self).update(y=y, n_classes=n_classes, _outputs=outputs)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Predictions are frozen; use replace({name}=...)")

    def __repr__(self) -> str:
        task = f"{self.n_classes} classes" if self.n_classes else "regression"
        return f"<Predictions: {self.n_networks} networks, {len(self.y)} rows, {task}>"

    def replace(self, **changes: Any) -> Predictions:
        """Return a copy with some of its parameters changed.

        Parameters
        ----------
        **changes : dict
            New values for any of `y`, `scores`, `decisions`, `weights`, `positive`, `costs`, `classes`,
            `probabilistic`, `networks` and `row_costs`.

        Returns
        -------
        Predictions
            The copy. Decisions that were not given are derived anew, but the positive class stays unless it is named.
        """
        kept = ("y", "weights", "positive", "costs", "row_costs", "classes", "probabilistic", "networks")
        fields: dict[str, Any] = {name: getattr(self, name) for name in kept}
        fields |= {"scores": self._outputs, "decisions": self._decisions, **changes}
        keeps_logits = self._are_logits and "scores" not in changes
        return _LogitPredictions(**fields) if keeps_logits else Predictions(**fields)

    def with_shifts(self, shifts: ArrayLike) -> Predictions:
        """Return a copy that decides at other thresholds, with the same scores.

        Parameters
        ----------
        shifts : array of shape (n_networks, 1) for two classes, else (n_networks, n_classes)
            Finite numbers, such as `best_shifts` returns. With two classes, class 1 is predicted when
            logit(score of class 1) + shift > 0. With many, the class with the largest log(score) + shift is.

        Returns
        -------
        Predictions
            The copy, with those decisions.
        """
        shifts = _arrays.numbers("shifts", shifts).astype(np.float64)
        n_outputs = self._log_scores.shape[2]
        if shifts.ndim != 2 or shifts.shape[1] != n_outputs:
            raise InputError(f"shifts must have shape (B, {n_outputs}), got {shifts.shape}")
        if not np.isfinite(shifts).all():
            raise InputError(f"shifts must be finite, got {shifts[~np.isfinite(shifts)][0]}")
        _arrays.batch_size(scores=self._outputs, shifts=shifts)
        if n_outputs == 1:
            return self.replace(decisions=self._log_scores[..., 0] > -shifts)
        return self.replace(decisions=np.argmax(self._log_scores + shifts[:, None, :], axis=2))

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return "classification" if self.n_classes else "regression"

    @cached_property
    def scores(self) -> Array:
        """The scores, of shape (n_networks or 1, n_rows, n_classes); for a regression, without the last axis."""
        if not self._are_logits:
            return self._outputs
        if self.n_classes > 2:
            return np.exp(self._log_scores)
        return np.stack([self._score_of(0), self._score_of(1)], axis=2)

    @cached_property
    def decisions(self) -> NDArray[np.int32]:
        """The predicted class numbers, of shape (n_networks or 1, n_rows). A tie goes to the earlier class."""
        self._require_classes("decisions")
        if self._decisions is not None:
            return self._decisions
        costs = self._rule_costs
        if self.row_costs is not None and self.probabilistic:
            return np.einsum("bnk,nkj->bnj", self.scores, self.row_costs).argmin(axis=2).astype(np.int32)
        if self.n_classes > 2:
            plain = np.array_equal(costs, 1 - np.eye(self.n_classes))
            risks = -self._outputs if plain else np.einsum("bnk,kj->bnj", self.scores, costs)
            return np.argmin(risks, axis=2).astype(np.int32)
        miss, false_alarm = costs[1, 0] - costs[1, 1], costs[0, 1] - costs[0, 0]
        if self._are_logits and min(miss, false_alarm) > 0:
            cut = np.log(false_alarm / miss)
            logits = self._outputs if cut == 0 else self._outputs.astype(np.float64, copy=False)
            return (logits > float(cut)).astype(np.int32, order="C")
        return (miss * self.scores[..., 1] > false_alarm * self.scores[..., 0]).astype(np.int32, order="C")

    @cached_property
    def confusion(self) -> Doubles:
        """The weighted confusion matrices, of shape (n_networks, n_classes, n_classes), with true classes as rows."""
        tables = ranking.confusion_tables(self.y, self.decisions, self._weights, self.n_classes)
        return self._masked(tables)

    def _require_classes(self, what: str) -> None:
        if not self.n_classes:
            raise InputError(f"predictions of a regression have no {what}")

    @property
    def _rule_costs(self) -> Doubles:
        """The costs that the default rule applies. Expected costs mean nothing without probabilities."""
        return self.costs if self.probabilistic else 1 - np.eye(self.n_classes)

    @property
    def _judged_classes(self) -> range:
        """The classes that a one-against-the-rest measure averages over."""
        return range(self.positive, self.positive + 1) if self.n_classes == 2 else range(self.n_classes)

    def _macro_average(self, of_class: Callable[[int], Doubles]) -> Doubles:
        """The positive class's values or, of many classes, the mean of each one's against the rest."""
        return sum(map(of_class, self._judged_classes), np.zeros(1)) / len(self._judged_classes)

    @cached_property
    def _row_weights(self) -> Doubles:
        """(B or 1, n) as they were given, for resampling the rows."""
        return np.ones((1, len(self.y))) if self.weights is None else np.atleast_2d(self.weights)

    @property
    def _weights(self) -> Doubles:
        """(B or 1, n) how much each row counts in a measure."""
        return self._row_weights

    # These four speak of targets and predictions as the `Outcome` has them, which may hold more than `y` and `scores`.

    @property
    def _targets(self) -> Array:
        return self.y

    @property
    def _predicted(self) -> Array:
        return self.scores

    def _predicting(self, predicted: Doubles, **changes: Any) -> Predictions:
        """Others of the same rows, which are decided anew unless `decisions` are given."""
        return self.replace(**{"scores": predicted, "decisions": None} | changes)

    def _weighted_as(self, other: Predictions) -> Predictions:
        """With the weights of other predictions of the same rows."""
        return self.replace(weights=other.weights)

    def _take(self, rows: Indices, y: Array | None = None, **changes: Any) -> Predictions:
        """Those of `rows`, perhaps with another `y`. Logits stay logits, as their probabilities may tie."""
        fields = {name: getattr(self, name) for name in ("positive", "costs", "classes", "probabilistic")}
        fields |= {"weights": self._row_weights[0, rows], "row_costs": self._costs_of(rows)}
        fields["decisions"] = self.decisions[:, rows] if self.n_classes else None
        make = Predictions.from_logits if self._are_logits else Predictions
        return make(self.y[rows] if y is None else y, self._outputs[:, rows], **fields | changes)

    @cached_property
    def _shared(self) -> dict[str, Any]:
        """What depends on neither the weights nor the decisions, and so is kept by `_sharing`."""
        return {}

    @cached_property
    def _ranked(self) -> dict[tuple[str, float], Doubles]:
        """The measures of ranking so far, by name and share, as Gini's index is made of the AUC."""
        return {}

    def _sharing(self, **changes: Any) -> Self:
        """`replace`, for a subclass with fields of its own. The targets and scores stay."""
        copy, derived = object.__new__(type(self)), vars(type(self)).keys() | vars(Predictions).keys()
        vars(copy).update({name: value for name, value in vars(self).items() if name not in derived})
        vars(copy).update(vars(Predictions.replace(self, **changes)), _shared=self._shared)
        return copy

    @cached_property
    def _log_scores(self) -> Doubles:
        """(B or 1, n, n_outputs), finite or NaN: the log-odds of class 1, or the log of each score."""
        self._require_classes("log-scores")
        outputs = self._outputs.astype(np.float64, copy=False)
        if self._are_logits and self.n_classes == 2:
            return np.nan_to_num(outputs, nan=np.nan, posinf=1e300, neginf=-1e300)[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._are_logits:
                logs = outputs - outputs.max(axis=2, keepdims=True)
                logs -= np.log(np.exp(logs).sum(axis=2, keepdims=True))
            else:
                logs = np.log(outputs)
        np.maximum(logs, LOG_ZERO, out=logs)
        return logs if self.n_classes > 2 else logs[..., 1:] - logs[..., :1]

    def _score_of(self, numbers: int | NDArray[np.int32]) -> Doubles:
        """(B or 1, n) scores of one class, or of one class per row, without deriving the others."""
        if self._are_logits and self.n_classes == 2:
            scores = np.multiply(self._outputs, 1 - 2 * numbers, dtype=np.float64)
            with np.errstate(over="ignore"):
                np.exp(scores, out=scores)
            scores += 1
            return np.reciprocal(scores, out=scores)
        rows = slice(None) if isinstance(numbers, int) else np.arange(len(self.y))
        return self.scores[:, rows, numbers].astype(np.float64)

    def _ranking_of(self, number: int) -> Array:
        """(B or 1, n) values that order the rows as the score of this class does."""
        if self._are_logits and self.n_classes == 2:
            return self._outputs if number else -self._outputs
        return self.scores[..., number]

    @cached_property
    def _undefined(self) -> Flags:
        """(B,) True for a network that has no rows, or no prediction on one of them."""
        outputs = self._log_scores if self._are_logits and self.n_classes > 2 else self._outputs
        missing = np.isnan(outputs) if self.n_classes else ~np.isfinite(outputs)
        undefined = np.zeros(self.n_networks, dtype=bool) | ~self._weights.any(axis=1)
        if missing.any():
            undefined |= self._mean(np.atleast_3d(missing).sum(axis=2)) > 0
        if self._decisions is not None and self._decisions.min(initial=0) < 0:
            undefined |= self._mean(self._decisions < 0) > 0
        return undefined

    @property
    def _defined(self) -> list[int]:
        """The numbers of the networks that are not `_undefined`."""
        return np.flatnonzero(~self._undefined).tolist()

    def _masked(self, values: Array) -> Doubles:
        """Broadcast (B or 1, ...) values to B networks, with NaN for the undefined ones."""
        return np.where(self._undefined.reshape(-1, *[1] * (values.ndim - 1)), np.nan, values)

    def _mean(self, values: Array) -> Doubles:
        """Weighted mean over the rows of (n,) or (B or 1, n) values."""
        return ranking.weighted_means(np.ascontiguousarray(np.atleast_2d(values), np.float64), self._weights)

    @cached_property
    def _shares(self) -> Doubles:
        """(B or 1, n_classes) share of the weight in each class."""
        return np.stack([self._mean(self.y == number) for number in range(self.n_classes)], axis=1)

    def _costs_of(self, rows: Integers) -> Doubles | None:
        return None if self.row_costs is None else self.row_costs[rows]

    def _of_network(self, network: int) -> tuple[Array, Doubles]:
        """One network's scores, (n, n_classes) or (n,), and its (n,) weights."""
        return self.scores[network % len(self.scores)], self._weights[network % len(self._weights)]


class _LogitPredictions(Predictions):
    """It is given logits in the place of `scores`."""

    _are_logits = True
