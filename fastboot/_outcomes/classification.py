"""Two or more classes: cross-entropy on a logit link. Targets are class numbers, and predictions probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_CLASSES, Array, Doubles, Indices, Integers, VectorLike, as_vector
from fastboot._checks import listing, plain
from fastboot._faults import warn
from fastboot._npz import Checked, require
from fastboot._outcomes.costs import Costs, cost_matrix
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.labels import class_number, default_positive
from fastboot._outcomes.logits import logits_of, probabilities
from fastboot._outcomes.outcome import MeasureUse, Outcome, Wording
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot._primitives import ranking
from fastboot.exceptions import FastbootWarning, InputError

# In a table of at least so many rows, a label that only so few of them hold may be a slip.
_ROWS_TO_TELL, _STRAY_ROWS = 20, 2
_REPORTED_FOR_TWO = (
    *("auc", "gini", "ks", "average_precision", "brier", "cross_entropy"),
    *("calibration_intercept", "calibration_slope", "observed_over_expected"),
    *("error", "accuracy", "sensitivity", "specificity", "precision", "f1"),
)
_REPORTED_FOR_MANY = ("auc", "brier", "cross_entropy", "error", "accuracy", "balanced_accuracy", "f1")


@dataclass(frozen=True, eq=False)
class Classification(Outcome):
    """It `may_be_a_quantity` if the user left it to us whether numbers are classes. Files do not keep that."""

    decision: Decision = field()
    may_be_a_quantity: bool = False

    task, measured_as = "classification", frozenset({"classification"})
    is_categorical, is_standardised = True, False
    link, loss = "logit", "cross_entropy"
    words = Wording(
        noun="classes",
        prediction="probability",
        null_model="the class shares",
        loss="cross-entropy",
        agreement="Calibration",
        agreement_question="Can I believe its probabilities?",
    )
    plots = (
        "roc_curve",
        "precision_recall_curve",
        "confusion_matrix",
        "decision_curve",
        "calibration_curve",
        "mix_curve",
    )
    skill = ("auc", 0.5)

    @classmethod
    def read(
        cls, values: Array, costs: Costs = None, positive: Any = None, may_be_a_quantity: bool = False
    ) -> tuple[Self, NDArray[np.int32]]:
        classes, counts = np.unique(values, return_counts=True)
        if len(classes) < 2:
            raise InputError(f"y has only one class, {listing(classes)}; at least two classes are needed")
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}; "
                "for a quantity, give task='regression'"
            )
        number = (
            default_positive(classes, counts)
            if positive is None
            else class_number("positive", positive, classes)
        )
        if positive is not None and len(classes) > 2:
            warn(
                f"positive is for two classes; with {len(classes)}, each measure is of them all. "
                f"To judge one class against the rest, pass y == {plain(positive)!r}",
                FastbootWarning,
            )
        outcome = cls(Decision(classes, cost_matrix(costs, classes), number), may_be_a_quantity)
        # Asking `unique` for the inverse would sort the rows' numbers, which is very slow where most of them tie.
        return outcome, classes.searchsorted(values).astype(np.int32)

    def encode(self, y: VectorLike, n_rows: int, exposure: VectorLike | None = None) -> NDArray[np.int32]:
        labels, inverse = np.unique(as_vector("y", y, n_rows), return_inverse=True)
        return np.array([class_number("y", label, self.classes) for label in labels], dtype=np.int32)[inverse]

    def decode(self, targets: Array) -> Array:
        return self.classes[targets]

    def warnings(self, targets: Array) -> Iterator[str]:
        if len(targets) >= _ROWS_TO_TELL and len(rare := self.classes[self._counts(targets) <= _STRAY_ROWS]):
            advice = "correct or drop any that is a slip"
            if self.may_be_a_quantity and not self.decision.is_binary:
                advice += "; if y is a quantity, give task='regression'"
            yield (
                f"y has only one or two cases of {listing(rare)}, too few to learn or to judge, yet each label counts "
                f"as a class; {advice}"
            )

    def rows_by_class(self, targets: Array) -> dict[Any, int]:
        return self.decision.by_label(self._counts(targets))

    def _counts(self, targets: Array) -> Indices:
        return np.bincount(targets, minlength=self.decision.n_classes)

    def strata(self, targets: Array) -> NDArray[np.int32]:
        return targets

    def group_strata(self, targets: Array, groups: Integers) -> Indices:
        """A group takes the rarest class that it holds, which keeps that class in every resample."""
        by_rarity = np.argsort(self._counts(targets), kind="stable")
        rarest = np.full(int(groups.max()) + 1, self.decision.n_classes)
        np.minimum.at(rarest, groups, np.argsort(by_rarity)[targets])
        return by_rarity[rarest]

    @property
    def n_outputs(self) -> int:
        return 1 if self.decision.is_binary else self.decision.n_classes

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (self.decision.n_classes,)

    def predictions(self, outputs: Array) -> Doubles:
        return probabilities(outputs)

    def outputs(self, predictions: Doubles) -> Doubles:
        return logits_of(predictions)

    def headline(self, predictions: Doubles) -> Doubles:
        """The probability of the positive class, or the highest of many."""
        return predictions[:, self.decision.positive] if self.decision.is_binary else predictions.max(axis=1)

    @property
    def headline_name(self) -> str:
        label = self.positive_label
        return "probability of the most likely class" if label is None else f"probability of class {label!r}"

    def observed(self, targets: Array) -> Array:
        return targets == self.decision.positive

    @property
    def output_sign(self) -> int:
        """The single output is the logit of the later class."""
        return -1 if self.decision.is_binary and not self.decision.positive else 1

    def loss_inputs(self, predictions: Doubles, targets: Array) -> Doubles:
        """The probability of each row's own class."""
        return predictions[np.arange(len(targets)), targets]

    def row_losses(self, loss_inputs: Doubles, targets: Array) -> Doubles:
        return -np.log(np.maximum(loss_inputs, 1e-12))

    def null_prediction(self, targets: Array, weights: Doubles) -> Doubles:
        indicators = (targets == np.arange(self.decision.n_classes)[:, None]).astype(np.float64)
        return ranking.weighted_means(indicators, weights[None])

    def fit_recalibration(
        self,
        predictions: Doubles,
        targets: Array,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float = 0.0,
    ) -> CalibrationFit:
        """The `predictions` must be above 0, and need not sum to 1."""
        indicators = (targets == np.arange(self.decision.n_classes)[:, None]).astype(np.float64)
        logs = np.ascontiguousarray(np.log(predictions).T)
        return _LogisticCalibration(logs, indicators, weights, units, prior, log_slope_so_far)

    def recalibrated(self, predictions: Doubles, recalibration: Recalibration) -> Doubles:
        logits = logits_of(predictions + recalibration.smoothing)
        return probabilities(recalibration.slope * logits + recalibration.intercepts)

    @property
    def default_measures(self) -> Mapping[MeasureUse, tuple[str, ...]]:
        cost = () if self.decision.has_equal_costs else ("cost",)
        return {
            "tune": (*cost, "error"),
            "assess": (*cost, "error", "auc"),
            "study": (*cost, "auc"),
            "loss": ("cross_entropy", "auc"),
            "headline": ("auc", "brier"),
            "report": (*cost, *(_REPORTED_FOR_TWO if self.decision.is_binary else _REPORTED_FOR_MANY)),
        }

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"classes": self.classes, "costs": self.decision.costs}
        if self.decision.cost_columns is not None:
            arrays["cost_columns"] = self.decision.cost_columns
        return {"positive": int(self.decision.positive)}, arrays

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any], arrays: Checked, version: int) -> Self:
        classes, positive = arrays.array("classes", None, None), fields["positive"]
        n_classes = len(classes)
        require(2 <= n_classes <= MAX_CLASSES, f"it has {n_classes:,} classes")
        are_finite = classes.dtype.kind != "f" or np.isfinite(classes).all()
        require(
            are_finite and (classes[:-1] < classes[1:]).all(), "its classes are not distinct and in order"
        )
        require(positive is not None and positive < n_classes, "its description has no valid 'positive'")
        costs, cost_columns = 1 - np.eye(n_classes), None
        # Version 1 kept the costs only where its decisions needed them.
        if version > 1 or fields["decision"] == "least_cost":
            costs = arrays.finite("costs", np.float64, n_classes, n_classes)
        require((costs >= 0).all() and costs.any(), "its costs are not valid")
        if version > 1 and "cost_columns" in arrays.unread:
            cost_columns = arrays.array("cost_columns", np.int32, n_classes, n_classes)
            numeric = [place for place, column in enumerate(fields["columns"]) if column.levels is None]
            require(np.isin(cost_columns, [-1, *numeric]).all(), "its cost_columns are not valid")
        return cls(Decision(classes, costs, positive, cost_columns))


class _LogisticCalibration(CalibrationFit):
    """A multinomial logistic regression on the log-probabilities."""

    def _inverse_link(self, outputs: Doubles) -> Doubles:
        odds = np.exp(outputs - outputs.max(axis=0))
        return odds / odds.sum(axis=0)

    def _row_losses(self, means: Doubles) -> Doubles:
        return -np.log(np.maximum((means * self._targets).sum(axis=0), 1e-300))

    def _working_terms(
        self, means: Doubles, rows: Indices | slice, covariate: Doubles, residuals: Doubles
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        variances = self._weights[rows] * means
        information = np.diag(variances.sum(axis=1)) - variances @ means.T
        return variances, covariate - (means * covariate).sum(axis=0), residuals, information

    def _set_pivots(self) -> None:
        """Rows count by their variance here, so the means are moved by a regression of the slope on the levels."""
        super()._set_pivots()
        information = self._derivatives(self._means(self.parameters), slice(None))[1]
        levels = information[1:, 1:] + 1e-3 * np.eye(len(self._outputs))
        self._pivots += np.linalg.solve(levels, information[1:, :1])
        self._centred = self._outputs - self._pivots
