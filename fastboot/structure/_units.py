"""How many hidden units: chosen among separate fits, or grown one at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from fastboot._checks import whole_number
from fastboot._data import Weights
from fastboot.structure._connections import first_units
from fastboot.structure._search import Exploration, StructureSearch
from fastboot.trainers import random_population

# A new unit's outgoing weights start at this share of the usual, so that little of the fit is lost.
_NEWCOMER_VOICE = 0.1


def _widest(trainer: StructureSearch, search: Exploration) -> int:
    if not search.network.hidden:
        raise ValueError(f"{type(trainer).__name__} needs a network with hidden units, got hidden=()")
    return max(search.network.hidden)


@dataclass(frozen=True)
class UnitChoice(StructureSearch):
    """Choose the number of hidden units by validation (Dupret & Koda 2000, section 5).

    Each structure is trained on most of the drawn rows and judged on the others. The one chosen is then
    trained further on all of them. The learner's network is the largest; what is left out is exactly 0.

    measure, trainer: as in `trainers.EarlyStopping`.
    validation: the share of rows or groups to set aside; 0 judges on the training rows themselves.
    tol: the smallest structure is chosen whose merit is within this share of the best.
    units: the numbers to try, as a cap on each hidden layer. None is 1, 2, 3, 4, 6, 8, 12, 16, 24, ... and
        the network's own.
    """

    _: KW_ONLY
    units: Sequence[int] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.units is None:
            return
        if not isinstance(self.units, Iterable):
            raise TypeError(f"units must be a list of numbers, such as [2, 4, 8], got {self.units!r}")
        units = tuple(sorted({whole_number("each number in units", one, 1) for one in self.units}))
        if not units:
            raise ValueError(f"units must hold at least one number, got {self.units!r}")
        object.__setattr__(self, "units", units)

    def _explore(self, search: Exploration) -> None:
        widest = _widest(self, search)
        if self.units and self.units[-1] > widest:
            raise ValueError(
                f"units holds {self.units[-1]}, but the learner's network, which is the largest, has "
                f"hidden={search.network.hidden}"
            )
        ladder = {min(first << power, widest) for first in (1, 3) for power in range(widest.bit_length() + 1)}
        for n_units in self.units or sorted(ladder):
            mask = first_units(search.layout, search.allowed, n_units)
            search.enter(mask, search.train(mask))


@dataclass(frozen=True)
class Growing(StructureSearch):
    """Grow hidden units from one, after Ash (1989): whenever training ends, add one and train all weights on.

    The learner's network is the most that it may grow to, and several hidden layers grow together.

    patience: stop after so many additions that did not make a better choice.
    n_tries: random starts for each new unit; the one with the least training loss is kept.

    The other settings are those of `UnitChoice`.
    """

    _: KW_ONLY
    patience: int = 3
    n_tries: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("patience", self.patience, 1)
        whole_number("n_tries", self.n_tries, 1)

    def _explore(self, search: Exploration) -> None:
        rng = search.workspace.generator()
        mask = first_units(search.layout, search.allowed, 1)
        trained = search.train(mask)
        sound = search.enter(mask, trained)
        for n_units in range(2, _widest(self, search) + 1):
            if not sound or len(search.tried) - 1 - search.chosen(self.tol) >= self.patience:
                break
            smaller, mask = mask, first_units(search.layout, search.allowed, n_units)
            starts = trained.weights + self._newcomers(search, rng, n_units) * (mask - smaller)
            tries = [search.train(mask, start) for start in starts]
            trained = min(tries, key=lambda one: np.fmin(one.loss, np.inf))
            sound = search.enter(mask, trained)

    def _newcomers(self, search: Exploration, rng: np.random.Generator, n_units: int) -> Weights:
        weights = random_population(rng, search.layout, self.n_tries)
        for outgoing, _ in search.layout.layers(weights)[1:]:
            outgoing[:, n_units - 1 : n_units] *= _NEWCOMER_VOICE
        return weights
