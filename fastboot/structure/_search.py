"""What every search for a structure shares: try structures, choose on validation rows, and train on all."""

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


class Structure(NamedTuple):
    mask: Weights
    trained: Trained
    merits: tuple[float, float]


class Exploration:
    """The structures of one search on one resample. `allowed` is the mask of the largest network."""

    def __init__(self, validation: ValidationRows, trainer: Trainer, assignment: Assignment) -> None:
        self.validation, self.workspace, self.trainer = validation, validation.part, trainer
        self.network, self.objective = assignment.network, assignment.objective
        self.layout = self.workspace.layout(self.network)
        self.allowed = live(self.layout, self.workspace.mask(self.network, assignment.mask))
        self.tried: list[Structure] = []

    def train(self, mask: Weights, start: Weights | None = None) -> Trained:
        start = None if start is None else start * mask
        return self.trainer._train(self.workspace, Assignment(self.network, self.objective, start, mask))

    def enter(self, mask: Weights, trained: Trained) -> bool:
        """Judge a structure. Return whether it is sound, so that a search can go on from its weights."""
        sound = trained.status != Status.DIVERGED
        merits = self.validation.merits(trained.weights) if sound else (-np.inf, -np.inf)
        self.tried.append(Structure(mask, trained, merits))
        return sound

    def chosen(self, tol: float) -> int:
        """The place of the smallest structure whose merit is within the share `tol` of the best.

        If the measure is undefined for all, the plain one decides, and failing that the largest is taken.
        """
        sizes = self.layout.n_connections(np.array([structure.mask for structure in self.tried]))
        for merits in np.array([structure.merits for structure in self.tried]).T:
            if np.isfinite(best := merits.max()):
                return int(np.lexsort((-merits, sizes, merits < best - tol * abs(best)))[0])
        return int(sizes.argmax())


@dataclass(frozen=True)
class StructureSearch(ValidatedTrainer):
    """A subclass enters its structures in `_explore`."""

    _: KW_ONLY
    tol: float = 0.005

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("tol", self.tol, at_least=0, below=1)

    @abstractmethod
    def _explore(self, search: Exploration) -> None: ...

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        """Its `start` is not used: it has seen the validation rows, which would then favour the largest network."""
        trainer = self._inner(assignment.objective)
        validation = self._split(workspace, assignment.network, assignment.objective)
        search = Exploration(validation, trainer, assignment)
        self._explore(search)
        mask, trained, _ = search.tried[search.chosen(self.tol)]
        if trained.status == Status.DIVERGED or not len(validation.rows):
            return trained
        return trainer._train(
            workspace, assignment._replace(start=validation.for_whole(trained.weights), mask=mask)
        )
