"""How many hidden units: chosen among separate fits, or grown one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from fastboot._arrays import Weights
from fastboot._checks import whole_number
from fastboot._docstrings import shared_parameters
from fastboot.exceptions import InputError, InputTypeError
from fastboot.structure._connections import first_units
from fastboot.structure._search import Candidates, StructureSearch
from fastboot.trainers import random_population

# A new unit's outgoing weights start at this share of the usual, so that little of the fit is lost.
_NEW_UNIT_SCALE = 0.1


def _widest(trainer: StructureSearch, candidates: Candidates) -> int:
    if not candidates.network.hidden:
        raise InputError(f"{type(trainer).__name__} needs a network with hidden units, got hidden=()")
    return max(candidates.network.hidden)


@shared_parameters(StructureSearch)
@dataclass(frozen=True)
class UnitChoice(StructureSearch):
    """A trainer that chooses the number of hidden units by validation.

    A fresh network is trained for each number of units, on most of the training rows, and judged on the others. The one
    chosen is then trained further on all of them. The learner's network is the largest, and the units that are left out
    have weights of exactly 0. The method follows section 5 of Dupret and Koda (2000).

    Parameters
    ----------
    measure, trainer, validation, tol
    units : list of int, optional
        The numbers of units to try, none of them above the widest layer of the learner's network. With several hidden
        layers, a number is a cap on each. The default is 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on, and the network's own.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> learner = fb.Learner(fb.Network(hidden=(8,)), fb.structure.UnitChoice(units=[2, 4]))
    >>> fb.structure.sizes(fb.fit(X, y, learner)).hidden.item() in (2, 4)
    True
    """

    _: KW_ONLY
    units: Sequence[int] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.units is None:
            return
        if not isinstance(self.units, Iterable):
            raise InputTypeError(f"units must be a list of numbers, such as [2, 4, 8], got {self.units!r}")
        units = tuple(sorted({whole_number("each number in units", size, 1) for size in self.units}))
        if not units:
            raise InputError(f"units must hold at least one number, got {self.units!r}")
        object.__setattr__(self, "units", units)

    def _explore(self, candidates: Candidates) -> None:
        widest = _widest(self, candidates)
        if self.units and self.units[-1] > widest:
            raise InputError(
                f"units holds {self.units[-1]}, but the learner's network, which is the largest, has "
                f"hidden={candidates.network.hidden}"
            )
        # 1, 2, 3, 4, 6, 8, 12 and so on.
        usual = {min(first << power, widest) for first in (1, 3) for power in range(widest.bit_length() + 1)}
        for n_units in self.units or sorted(usual):
            mask = first_units(candidates.layout, candidates.allowed, n_units)
            candidates.add(mask, candidates.train(mask))


@shared_parameters(StructureSearch)
@dataclass(frozen=True)
class Growing(StructureSearch):
    """A trainer that grows the hidden units from one, and chooses their number by validation.

    Whenever training ends, it adds a unit and goes on training all the weights, after Ash (1989). Each size is trained
    on most of the training rows and judged on the others, and the one chosen is then trained further on all of them.
    The learner's network is the most that it may grow to, and several hidden layers grow together.

    Keep some weight decay in the network, since saturated units hold a growing network in a poor minimum.

    Parameters
    ----------
    measure, trainer, validation, tol
    patience : int, default 3
        Stop after so many additions that did not change the choice.
    n_tries : int, default 3
        The random starts for each new unit. The one that ends with the least training loss is kept.

    References
    ----------
    Ash, T. (1989). Dynamic node creation in backpropagation networks.

    Examples
    --------
    A straight border between the classes needs few of the 16 units:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> learner = fb.Learner(fb.Network(hidden=(16,)), fb.structure.Growing("error"))
    >>> fb.structure.sizes(fb.fit(X, y, learner)).hidden.item() < 8
    True
    """

    _: KW_ONLY
    patience: int = 3
    n_tries: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("patience", self.patience, 1)
        whole_number("n_tries", self.n_tries, 1)

    def _explore(self, candidates: Candidates) -> None:
        rng = candidates.workspace.generator()
        mask = first_units(candidates.layout, candidates.allowed, 1)
        trained = candidates.train(mask)
        is_usable = candidates.add(mask, trained)
        for n_units in range(2, _widest(self, candidates) + 1):
            n_since_chosen = len(candidates.tried) - 1 - candidates.chosen(self.tol)
            if not is_usable or n_since_chosen >= self.patience:
                break
            smaller, mask = mask, first_units(candidates.layout, candidates.allowed, n_units)
            starts = trained.weights + self._new_unit_weights(candidates, rng, n_units) * (mask - smaller)
            tries = [candidates.train(mask, start) for start in starts]
            trained = min(tries, key=lambda attempt: np.fmin(attempt.loss, np.inf))
            is_usable = candidates.add(mask, trained)

    def _new_unit_weights(self, candidates: Candidates, rng: np.random.Generator, n_units: int) -> Weights:
        weights = random_population(rng, candidates.layout, self.n_tries)
        for outgoing, _ in candidates.layout.layers(weights)[1:]:
            outgoing[:, n_units - 1 : n_units] *= _NEW_UNIT_SCALE
        return weights
