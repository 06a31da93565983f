"""What every search for a structure shares: train candidates, choose one on validation rows, and train on all."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Weights
from fastboot._backend import Workspace
from fastboot._checks import real_number
from fastboot._codes import Status
from fastboot.structure._connections import live
from fastboot.trainers import Assignment, Trained, Trainer, ValidatedTrainer, ValidationRows


class _Candidate(NamedTuple):
    mask: Weights
    trained: Trained
    merits: tuple[float, float]


class Candidates:
    """The networks that one search has tried on one resample. `allowed` is the mask of the largest network."""

    def __init__(self, validation: ValidationRows, trainer: Trainer, assignment: Assignment) -> None:
        self.validation, self.workspace, self.trainer = validation, validation.part, trainer
        self.network, self.objective = assignment.network, assignment.objective
        self.layout = self.workspace.layout(self.network)
        self.allowed = live(self.layout, self.workspace.mask(self.network, assignment.mask))
        self.tried: list[_Candidate] = []

    def train(self, mask: Weights, start: Weights | None = None) -> Trained:
        start = None if start is None else start * mask
        return self.trainer._train(self.workspace, Assignment(self.network, self.objective, start, mask))

    def add(self, mask: Weights, trained: Trained) -> bool:
        """Score a candidate. Return whether a search can go on from its weights, as it has not diverged."""
        is_usable = trained.status != Status.DIVERGED
        merits = self.validation.merits(trained.weights) if is_usable else (-np.inf, -np.inf)
        self.tried.append(_Candidate(mask, trained, merits))
        return is_usable

    def chosen(self, tol: float) -> int:
        """The index of the smallest candidate whose merit is within the share `tol` of the best.

        If the measure is undefined for all, the tie-breaking one decides, and failing that the largest is taken.
        """
        sizes = self.layout.n_connections(np.array([candidate.mask for candidate in self.tried]))
        for merits in np.array([candidate.merits for candidate in self.tried]).T:
            if np.isfinite(best := merits.max()):
                is_too_poor = merits < best - tol * abs(best)
                return int(np.lexsort((-merits, sizes, is_too_poor))[0])
        return int(sizes.argmax())


@dataclass(frozen=True)
class StructureSearch(ValidatedTrainer):
    """A search for a structure. A subclass trains and adds its candidates in `_explore`.

    Parameters
    ----------
    measure : str, callable or Measure, optional
        What judges a candidate on the validation rows, such as "auc" or "auc, size<=6". The default is the objective's
        measure, if it is one. Otherwise it is cross-entropy, squared error for a quantity, or AUC for scores that only
        rank the rows.
    trainer : Trainer, optional
        What trains each candidate. The default is ``LBFGS()``, or ``Genetic()`` for an objective with no gradient.
    validation : float, default 0.25
        The share of the distinct training rows, or of the groups, to set aside for validation. The split is stratified
        by class, or by quartile of a quantity. 0 judges the candidates on the training rows themselves.
    tol : float, default 0.005
        The smallest candidate whose score is within this share of the best is chosen.
    """

    _: KW_ONLY
    tol: float = 0.005

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("tol", self.tol, at_least=0, below=1)

    @abstractmethod
    def _explore(self, candidates: Candidates) -> None: ...

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        """Its `start` is not used: it has seen the validation rows, which would then favour the largest network."""
        trainer = self._inner(assignment.objective)
        validation = self._split(workspace, assignment.network, assignment.objective)
        candidates = Candidates(validation, trainer, assignment)
        self._explore(candidates)
        mask, trained, _ = candidates.tried[candidates.chosen(self.tol)]
        if trained.status == Status.DIVERGED or not len(validation.rows):
            return trained
        return trainer._train(
            workspace, assignment._replace(start=validation.for_whole(trained.weights), mask=mask)
        )
