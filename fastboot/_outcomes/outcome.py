"""What every kind of outcome tells the rest of fastboot.

Three arrays recur. Targets (n_rows,) are `y` as training reads it: numbers, or records such as a time with its event.
Outputs (..., n_outputs) are what a fit gives, on the scale of the link. Predictions (..., *prediction_shape) are what a
model averages.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags, Indices, Integers, VectorLike
from fastboot._npz import Checked
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot.exceptions import InputError

# What a default measure is wanted for:
#   "tune", "assess"  those calls            "study"     a learning curve or a permutation test
#   "loss"            early stopping, searches for structure, and importance
#   "headline"        a summary's table
#   "report"          all that a reader expects to be told
MeasureUse = Literal["tune", "assess", "study", "loss", "headline", "report"]


class Wording(NamedTuple):
    """How summaries and reports speak of an outcome."""

    # As in "the outcome is a quantity".
    noun: str
    # One row's, as in "the probability rises with age".
    prediction: str
    # As in "always predicting the mean".
    null_model: str
    loss: str
    # A heading, and a reader's question, over how well the predictions agree with the targets.
    agreement: str
    agreement_question: str
    # Where no decision follows the predictions: how to use them, and how to read their plot against the targets.
    use: str = ""
    agreement_caption: str = ""
    # What the exponent of a linear model's coefficient is called, if that is how such a model is read.
    ratio: str = ""


class Outcome(ABC):
    """What is predicted, apart from any rows. Each kind is a frozen dataclass in a file of its own."""

    # Its name, as the argument `task` and a model file give it.
    task: ClassVar[str]
    # A measure can judge it if it has any of these `tasks`.
    measured_as: ClassVar[frozenset[str]]
    # Whether targets are the numbers of classes, which have no order.
    is_categorical: ClassVar[bool]
    # Whether each fit learns its output about the center and scale of its own targets, and then undoes those.
    is_standardised: ClassVar[bool]
    # The names of the link, and of the loss that training minimises by default.
    link: ClassVar[str]
    loss: ClassVar[str]
    words: ClassVar[Wording]
    # The functions of `fastboot.plots` that a report shows it by.
    plots: ClassVar[tuple[str, ...]]
    # One of its "report" measures that tells a model from chance, and its value by chance.
    skill: ClassVar[tuple[str, float]]
    # Whether `tune` keeps its out-of-fold errors, for an interval about each prediction.
    has_prediction_intervals: ClassVar[bool] = False
    # Whether a linear model is taken alone if it is about as good as the blend, since it does not level off.
    prefers_linear: ClassVar[bool] = False
    # Whether a row tells so little that `tune` needs fewer members, and should not trust small leads among them.
    is_noisy: ClassVar[bool] = False
    # Whether `tune` scales the predictions to add up to the total of the targets.
    is_balanced: ClassVar[bool] = False

    # Costs and a threshold apply only where there is one.
    decision: Decision | None = None
    # Limits to which predictions are held, beyond any that the link sets.
    bounds: tuple[float, float] = (-np.inf, np.inf)

    # Reading y

    @classmethod
    @abstractmethod
    def read(cls, values: Array) -> tuple[Self, Array]:
        """Check the `y` of training, and return its outcome and its targets."""

    @abstractmethod
    def encode(self, y: VectorLike, n_rows: int, exposure: VectorLike | None = None) -> Array:
        """The targets of new rows. Only counts and amounts have an `exposure`."""

    def decode(self, targets: Array) -> Array:
        """Targets as the user wrote them."""
        return targets

    def warnings(self, targets: Array) -> Iterable[str]:
        """Of anything in the targets of training that looks like a slip."""
        return ()

    def is_informative(self, targets: Array) -> Flags | bool:
        """False for a row that can tell nothing, and so gets no weight."""
        return True

    def screened(self, targets: Array) -> Array:
        """(n_rows,) one number for each target, to relate to the columns: a class's, or one whose order counts."""
        return targets

    def parts(self, targets: Array) -> list[tuple[Array, bool]]:
        """Anything else in the targets that no column may give away, each with whether it is categorical."""
        return []

    def as_trained(self, targets: Array, weights: Doubles) -> tuple[Doubles, Doubles]:
        """The one number and the weight of each row that the kernels take."""
        return targets.astype(np.float64), weights

    # What results tell of it

    @property
    def class_decision(self) -> Decision | None:
        """Its `decision`, if the targets are those classes. Only then is there a class mix to train on."""
        return self.decision if self.is_categorical else None

    @property
    def classes(self) -> Array:
        """The labels that the targets stand for, in sorted order; none unless it `is_categorical`."""
        return self.decision.classes if self.decision and self.is_categorical else np.empty(0)

    @property
    def decided_classes(self) -> Array:
        """Those that a decision is between; none without one."""
        return self.decision.classes if self.decision else np.empty(0)

    @property
    def prediction_name(self) -> str:
        """That of one row's, where the words of its kind are not enough."""
        return self.words.prediction

    @property
    def headline_name(self) -> str:
        """That of `headline`."""
        return self.prediction_name

    @property
    def summary(self) -> str:
        """What is modelled, if the name of the task leaves that open."""
        return ""

    @property
    def positive_label(self) -> Any:
        """Of two classes, and otherwise None."""
        return self.decision.positive_label if self.decision and self.decision.is_binary else None

    def rows_by_class(self, targets: Array) -> dict[Any, int]:
        """{label: number of rows}, which is empty without classes."""
        return {}

    def require_classes(self, what: str) -> Decision:
        if self.decision is not None and not self.is_categorical:
            raise InputError(f"{what} needs classes, but the task is {self.task}")
        return self.require_decision(what)

    def require_decision(self, what: str) -> Decision:
        if self.decision is None:
            raise InputError(
                f"{what} needs classes, but the task is {self.task}; if y holds classes, give task='classification'"
            )
        return self.decision

    # Strata

    def strata(self, targets: Array) -> NDArray[np.int32]:
        """(n_rows,) the kinds of row whose numbers limit what can be learnt, such as the classes; or else 0 for all."""
        return np.zeros(len(targets), np.int32)

    @abstractmethod
    def group_strata(self, targets: Array, groups: Integers) -> Indices:
        """(n_groups,) the strata that a stratified scheme draws from. `groups` (n_rows,) are numbered from 0."""

    # The link

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def n_logits(self) -> int:
        """The numbers that a decision reads."""
        return self.n_outputs

    @property
    def effect_signs(self) -> NDArray[np.int8]:
        """(n_outputs,) how each output moves where the columns have one effect, as in a linear model.

        An output with 0 tells how an effect changes over time, and then only shapes the baseline.
        """
        return np.ones(self.n_outputs, np.int8)

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        """That of one row's."""
        return ()

    @abstractmethod
    def predictions(self, outputs: Array) -> Doubles:
        """The inverse of the link."""

    @abstractmethod
    def outputs(self, predictions: Doubles) -> Doubles:
        """The link."""

    def headline(self, predictions: Doubles) -> Doubles:
        """(n_rows,) the one number that sums up each row's prediction."""
        return predictions

    def reported(self, predictions: Doubles, targets: Array) -> Doubles:
        """As a user gets them for the rows with these `targets`."""
        return predictions

    def probabilities(self, predictions: Doubles) -> Doubles:
        """(..., n_classes) those of its decision's classes."""
        return predictions

    def logits(self, outputs: Array) -> Array:
        """(..., n_logits) those of its `probabilities`."""
        return outputs

    def observed(self, targets: Array) -> Array:
        """(n_rows,) what `headline` predicts, where there is a single output."""
        return targets

    @property
    def output_sign(self) -> int:
        """1 if `headline` rises with a single output, and -1 if it falls."""
        return 1

    # The loss, the null model and recalibration

    @abstractmethod
    def loss_inputs(self, predictions: Doubles, targets: Array) -> Doubles:
        """(n_rows,) all that each row's loss needs of its prediction. A blend's are the blend of its members'."""

    @abstractmethod
    def row_losses(self, loss_inputs: Doubles, targets: Array) -> Doubles:
        """Shaped as `loss_inputs` (..., n_rows). `tune` searches and blends by them, as they have the least noise."""

    @abstractmethod
    def null_prediction(self, targets: Array, weights: Doubles) -> Doubles:
        """The one prediction for all these rows that has the least loss."""

    def dispersion(self, targets: Array, weights: Doubles) -> float:
        """Where it `is_noisy`, about how many rows tell as much of the output as one event does."""
        return 1.0

    def null_models(self, targets: Array, weights: Doubles) -> list[Doubles]:
        """The predictions for all rows alike of which some measure prefers one."""
        return [self.null_prediction(targets, weights)]

    @abstractmethod
    def fit_recalibration(
        self,
        predictions: Doubles,
        targets: Array,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float = 0.0,
    ) -> CalibrationFit:
        """On out-of-fold predictions of rows that all count. `units` (n_rows,) numbers their groups."""

    @abstractmethod
    def recalibrated(self, predictions: Doubles, recalibration: Recalibration) -> Doubles: ...

    def widened(self, targets: Array) -> Self:
        """With limits on its predictions that also suit the `targets` of a new population."""
        return self

    def scaling(self, factor: float) -> Recalibration:
        """That which multiplies a quantity's predictions by `factor`."""
        return Recalibration(factor, np.zeros(1))

    # Measures and words

    @property
    @abstractmethod
    def default_measures(self) -> Mapping[MeasureUse, tuple[str, ...]]:
        """Their names, the foremost first. `measures.default_measures` reads them."""

    def describe_errors(self, predictions: Doubles, targets: Array, weights: Doubles) -> str:
        """A sentence or two for a summary. Where a decision follows, its calibration is told in their place."""
        return ""

    # Its part of a model file

    @abstractmethod
    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Fields of the file's description, and arrays."""

    @classmethod
    @abstractmethod
    def from_stored(cls, fields: Mapping[str, Any], arrays: Checked, version: int) -> Self:
        """Raise `InputError` for a damaged file, with a message that begins "it" or "its"."""
