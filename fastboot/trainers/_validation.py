"""Validation rows: a part of a resample's own drawn rows, set aside to judge networks trained on the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._checks import real_number
from fastboot._data import Counts, Doubles, Rows, Task
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.network import Layout, Network
from fastboot.objectives import Objective
from fastboot.resampling import unit_strata
from fastboot.trainers._default import default_trainer
from fastboot.trainers._judge import Judge, JudgeApart
from fastboot.trainers._trainer import Trainer
from fastboot.trainers._workspace import Weights, Workspace

# A center and a scale, (n_inputs + 1,) each, with the target's last.
Scaling = tuple[Doubles, Doubles]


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
            raise TypeError(f"trainer must be a trainer, such as trainers.LBFGS(), got {self.trainer!r}")
        real_number("validation", self.validation, at_least=0, below=1)

    def _inner(self, objective: Objective) -> Trainer:
        return self.trainer or default_trainer(objective)

    def _judged_by(self, objective: Objective, task: Task) -> Measure:
        return get_measure(self.measure or objective._measure or _plain_measure(objective, task))

    def _check(self, objective: Objective, task: Task) -> None:
        self._inner(objective)._check(objective, task)
        measure = self._judged_by(objective, task)
        measure.check(task.name, probabilistic=objective._probabilistic)
        if task.n_classes:
            measure.require_nontrivial(task.n_classes)

    @contextmanager
    def _split(self, workspace: Workspace, network: Network, objective: Objective) -> Iterator["Validation"]:
        """Within the block the workspace holds only the rows to train on; after it, the resample again."""
        resample = workspace.number, workspace.counts, workspace.factors
        measure = self._judged_by(objective, workspace.dataset.task)
        try:
            yield Validation(workspace, network, objective, measure, self.validation)
        finally:
            workspace.load(*resample)


def _plain_measure(objective: Objective, task: Task) -> Measure:
    if not task.n_classes:
        return get_measure("mse")
    return get_measure("cross_entropy" if objective._probabilistic else "auc")


def validation_rows(workspace: Workspace, share: float) -> NDArray[np.intp]:
    """Return the drawn rows to set aside: whole rows with all their copies, or whole groups.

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
    strata = unit_strata(Rows(dataset.task, dataset.targets[drawn], groups), stratify=True)
    if np.bincount(strata).max() == 1:
        strata = np.zeros_like(strata)
    sizes = np.bincount(strata).astype(np.int32)
    wanted = np.minimum(np.maximum(np.rint(share * sizes), share > 0), np.maximum(sizes - 1, 0))
    members = np.argsort(strata, kind="stable").astype(np.int32)
    chosen = np.empty((1, len(strata)), dtype=np.int32)
    kernel = _kernels.active.Strata(members, sizes, wanted.astype(np.int32), len(strata), False)
    kernel.counts(workspace.seed, _kernels.active.Purpose.VALIDATION, workspace.number, chosen)
    return drawn[chosen[0, slice(None) if groups is None else groups] > 0]


class Validation:
    """Splits the loaded resample, and leaves the rows to train on loaded. Made by `ValidatedTrainer._split`.

    Where no row can be set aside, or none is asked for, networks are judged on the rows that they saw.
    """

    def __init__(
        self, workspace: Workspace, network: Network, objective: Objective, measure: Measure, share: float
    ) -> None:
        dataset, counts, factors = workspace.dataset, workspace.counts, workspace.factors
        self.rows = validation_rows(workspace, share)
        self._measures = measure, _plain_measure(objective, dataset.task)
        self._rule = workspace.rule
        self._whole = workspace.center.copy(), workspace.scale.copy()

        kept = counts.copy()
        kept[self.rows] = 0
        # The part is weighted to the whole's mix, so that one correction of the prior serves both.
        workspace.load(workspace.number, kept, factors * _to_mix_of(workspace, kept, counts))
        self._part = workspace.center.copy(), workspace.scale.copy()
        self._training = Judge(workspace, network, objective._probabilistic)
        self._judge = self._training
        if len(self.rows):
            self._judge = JudgeApart(workspace, network, objective._probabilistic, counts - kept, factors)

    def merits(self, weights: Weights) -> tuple[float, float]:
        """One network's merit by the measure, and by a plain one that settles ties; -inf where undefined."""
        measure, plain = self._measures
        shifts = self._shifts(weights) if measure.uses_decisions else None
        predictions = self._judge.predictions(weights[None], shifts)
        if measure.uses_decisions and shifts is None:
            # Left to themselves, predictions decide by the least expected cost.
            predictions = predictions.replace(decisions=None)
        merits = {one: float(np.fmax(one.merit(predictions)[0], -np.inf)) for one in {measure, plain}}
        return merits[measure], merits[plain]

    def _shifts(self, weights: Weights) -> Doubles | None:
        """Decide as the engine will; None stands for the least expected cost."""
        rule = self._rule
        if rule is None or rule.name == "min_risk":
            return None
        if rule.measure is not None:
            return self._training.best_shifts(rule.measure, weights[None])
        return (-self._judge.offsets if rule.name == "uncorrected" else rule.shift)[None]

    def for_part(self, weights: Weights) -> Weights:
        """The same network, on inputs scaled by the rows to train on."""
        return rescaled(self._training.layout, weights, self._whole, self._part)

    def for_whole(self, weights: Weights) -> Weights:
        """The same network, on inputs scaled by all the drawn rows."""
        return rescaled(self._training.layout, weights, self._part, self._whole)


def _to_mix_of(workspace: Workspace, part: Counts, whole: Counts) -> Doubles:
    """(n_classes,) factors that give the classes of `part` their shares in `whole`."""
    dataset = workspace.dataset
    if not dataset.task.n_classes:
        return np.zeros(0)
    has, wants = (
        np.bincount(dataset.targets, counts * dataset.weights, dataset.task.n_classes)
        for counts in (part, whole)
    )
    return np.divide(wants * (has.sum() / wants[has > 0].sum()), has, out=np.ones(len(has)), where=has > 0)


def rescaled(layout: Layout, weights: Weights, old: Scaling, new: Scaling) -> Weights:
    """Return weights that give the same answers under the `new` scaling; a missing cell takes the new mean.

    An infinite scale marks a constant, which has no effect on a network and gets none from it.
    """
    (old_center, old_scale), (new_center, new_scale) = old, new
    old_spread, new_spread = (np.nan_to_num(scale, posinf=0) for scale in (old_scale, new_scale))
    moved = weights.astype(np.float64)
    layers = layout.layers(moved)
    first, biases = layers[0]
    biases += (first * ((new_center - old_center) / old_scale)[:-1, None]).sum(axis=0)
    first *= (new_spread / old_scale)[:-1, None]
    last, biases = layers[-1]
    last *= old_spread[-1] / new_scale[-1]
    biases[:] = (biases * old_spread[-1] + (old_center[-1] - new_center[-1])) / new_scale[-1]
    return moved.astype(np.float32)
