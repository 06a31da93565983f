"""Validation rows: a part of a resample's own drawn rows, set aside to judge networks trained on the rest."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from fastboot._arrays import Counts, Doubles, Indices, Weights
from fastboot._backend import Workspace
from fastboot._checks import real_number
from fastboot._codes import Purpose
from fastboot._data import Rows
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputTypeError
from fastboot.measures import Measure, MeasureLike, Rule, default_measures, get_measure
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.resampling import Draws, unit_strata
from fastboot.trainers._evaluator import Evaluator
from fastboot.trainers._genetic import default_trainer
from fastboot.trainers._trainer import Trainer


@dataclass(frozen=True)
class ValidatedTrainer(Trainer):
    """A trainer that runs another on most of the drawn rows, and judges its networks on the others."""

    measure: MeasureLike | None = None
    trainer: Trainer | None = None
    _: KW_ONLY
    validation: float = 0.25

    def __post_init__(self) -> None:
        if self.measure is not None:
            object.__setattr__(self, "measure", get_measure(self.measure))
        if not isinstance(self.trainer, Trainer | None):
            raise InputTypeError(f"trainer must be a trainer, such as trainers.LBFGS(), got {self.trainer!r}")
        real_number("validation", self.validation, at_least=0, below=1)

    def _inner(self, objective: Objective) -> Trainer:
        return self.trainer or default_trainer(objective)

    def _judged_by(self, objective: Objective, outcome: Outcome) -> Measure:
        return get_measure(self.measure or objective._measure or _usual_measure(objective, outcome))

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        self._inner(objective)._validate(network, objective, outcome)
        self._judged_by(objective, outcome)._check_as_goal(outcome, objective._probabilistic)

    def _split(self, workspace: Workspace, network: Network, objective: Objective) -> "ValidationRows":
        measure = self._judged_by(objective, workspace.dataset.outcome)
        return ValidationRows(workspace, network, objective, measure, self.validation)


def _usual_measure(objective: Objective, outcome: Outcome) -> Measure:
    return default_measures(outcome, "loss", objective._probabilistic)[0]


def validation_rows(workspace: Workspace, share: float) -> Indices:
    """Return the drawn rows to set aside: whole rows with all their draws, or whole groups.

    Each stratum keeps a unit to train on, and gives one if it has two. Nothing about a row that was not
    drawn is read.
    """
    dataset = workspace.dataset
    drawn = np.flatnonzero((workspace.counts > 0) & (dataset.weights > 0))
    groups = None
    if dataset.rows.groups is not None:
        # Numbered by their first drawn row, since their numbers in the table depend on all rows.
        _, firsts, numbers = np.unique(dataset.rows.groups[drawn], return_index=True, return_inverse=True)
        groups = firsts.argsort().argsort()[numbers].astype(np.int32)
    strata = unit_strata(Rows(dataset.outcome, dataset.targets[drawn], groups), stratify=True)
    if np.bincount(strata).max() == 1:
        strata = np.zeros_like(strata)
    sizes = np.bincount(strata).astype(np.int32)
    wanted = np.minimum(np.maximum(np.rint(share * sizes), share > 0), np.maximum(sizes - 1, 0))
    draws = Draws.of(
        strata, wanted, replace=False, seed=workspace.backend.seed, groups=groups, purpose=Purpose.VALIDATION
    )
    return drawn[draws.counts(workspace.number, workspace.number + 1)[0] > 0]


class ValidationRows:
    """Splits a resample into the validation `rows`, and a workspace of the `part` to train on.

    Where no row can be set aside, or none is asked for, networks are judged on the rows that they saw.
    """

    def __init__(
        self, whole: Workspace, network: Network, objective: Objective, measure: Measure, share: float
    ) -> None:
        counts, factors, probabilistic = whole.counts, whole.factors, objective._probabilistic
        self.whole, self.rows = whole, validation_rows(whole, share)
        self._measures = measure, _usual_measure(objective, whole.dataset.outcome)
        kept = counts.copy()
        kept[self.rows] = 0
        # The part is weighted to the whole's mix, so that one correction of the prior serves both.
        self.part = whole.with_rows(kept, factors * _to_mix_of(whole, kept, counts))
        self._training = self._evaluator = Evaluator(self.part, network, probabilistic)
        if len(self.rows):
            self._evaluator = Evaluator(
                self.part, network, probabilistic, validation=(counts - kept, factors)
            )

    def merits(self, weights: Weights) -> tuple[float, float]:
        """One network's merit by the measure, and by the one that breaks ties; -inf where undefined."""
        measure, tie_breaker = self._measures
        predictions = self._evaluator.predictions(
            weights[None], self._rule(weights) if measure.uses_decisions else None
        )
        merits = {
            each: float(np.fmax(each.merit(predictions)[0], -np.inf)) for each in {measure, tie_breaker}
        }
        return merits[measure], merits[tie_breaker]

    def _rule(self, weights: Weights) -> Rule:
        """Decide as the fitted model will."""
        base = self._evaluator.rule
        rule = (self.whole.rule or Rule.of("auto", base.outcome, base.probabilistic)).corrected(base.offsets)
        return rule.shifted(self._training.best_shifts(rule.measure, weights[None])) if rule.measure else rule

    def for_part(self, weights: Weights) -> Weights:
        """The same network, under the transform of the rows to train on."""
        return self._carried(weights, self.whole, self.part)

    def for_whole(self, weights: Weights) -> Weights:
        """The same network, under the transform of all the drawn rows."""
        return self._carried(weights, self.part, self.whole)

    def _carried(self, weights: Weights, old: Workspace, new: Workspace) -> Weights:
        if old.transform.knots is not None:
            return weights  # The part has the whole's transform.
        moved = weights.astype(np.float64)
        old.transform.carry_over(self._training.layout.layers(moved), new.transform)
        return moved.astype(np.float32)


def _to_mix_of(workspace: Workspace, part: Counts, whole: Counts) -> Doubles:
    """(n_classes,) factors that give the classes of `part` their shares in `whole`."""
    dataset = workspace.dataset
    if not (decision := dataset.outcome.class_decision):
        return np.zeros(0)
    in_part, in_whole = (
        np.bincount(dataset.targets, counts * dataset.weights, decision.n_classes) for counts in (part, whole)
    )
    wanted = in_whole * (in_part.sum() / in_whole[in_part > 0].sum())
    return np.divide(wanted, in_part, out=np.ones(len(in_part)), where=in_part > 0)
