"""What every search for a structure shares: try structures, choose on validation rows, and train on all."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from fastboot import _kernels
from fastboot._checks import real_number
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.structure._connections import live
from fastboot.trainers import Monitor, Trained, Trainer, ValidatedTrainer, Validation, Weights, Workspace


class Structure(NamedTuple):
    mask: Weights
    trained: Trained
    merits: tuple[float, float]


class Exploration:
    """The structures of one search on one resample. `allowed` is the mask of the largest network."""

    def __init__(
        self,
        workspace: Workspace,
        network: Network,
        objective: Objective,
        trainer: Trainer,
        validation: Validation,
        mask: Weights | None,
    ) -> None:
        self.workspace, self.network, self.objective = workspace, network, objective
        self.trainer, self.validation = trainer, validation
        self.layout = workspace.layout(network)
        self.allowed = live(self.layout, workspace.mask(network, mask))
        self.tried: list[Structure] = []

    def train(self, mask: Weights, start: Weights | None = None) -> Trained:
        start = None if start is None else start * mask
        return self.trainer._train(self.workspace, self.network, self.objective, start=start, mask=mask)

    def enter(self, mask: Weights, trained: Trained) -> bool:
        """Judge a structure. Return whether it is sound, so that a search can go on from its weights."""
        sound = trained.status != _kernels.active.Status.DIVERGED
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

    def _train(
        self,
        workspace: Workspace,
        network: Network,
        objective: Objective,
        *,
        start: Weights | None = None,
        mask: Weights | None = None,
        monitor: Monitor | None = None,
    ) -> Trained:
        """`start` is not used: it has seen the validation rows, which would then favour the largest network."""
        trainer = self._inner(objective)
        with self._split(workspace, network, objective) as validation:
            search = Exploration(workspace, network, objective, trainer, validation, mask)
            self._explore(search)
        mask, trained, _ = search.tried[search.chosen(self.tol)]
        if trained.status == _kernels.active.Status.DIVERGED or not len(validation.rows):
            return trained
        start = validation.for_whole(trained.weights)
        return trainer._train(workspace, network, objective, start=start, mask=mask, monitor=monitor)
