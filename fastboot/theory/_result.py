"""What `optimal_proportions` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Doubles
from fastboot._display import Block, Shown
from fastboot._faults import warn
from fastboot.exceptions import EstimateWarning

if TYPE_CHECKING:
    import pandas as pd

_LIMITS = {
    "interior": "The unconstrained optimum is within reach (Eq 37).",
    "eq33": "It is cheapest to leave out class {0!r} (Eq 33).",
    "eq34": "Class {0!r} runs out, and the other fills the budget (Eq 34).",
    "eq35": "It is cheapest to leave out class {1!r} (Eq 35).",
    "eq36": "Class {1!r} runs out, and the other fills the budget (Eq 36).",
    "ability": "At this mix the learner's ability removes one kind of mistake, so Eq 41 does not apply.",
}


@dataclass(frozen=True, eq=False)
class Multipliers:
    """The Lagrange multipliers of Dupret & Koda (2000), with the signs of Eq 67.

    The gradient of the total cost is `total + empty + size * full` (Eq 68).
    """

    total: float
    """lambda, for proportions that sum to 1 (Eq 64)."""
    empty: Doubles
    """mu >= 0, (n_classes,): the rise in cost per unit of proportion forced on an empty class (Eq 65)."""
    full: Doubles
    """nu <= 0, (n_classes,): the change in cost per row, were a full class allowed more (Eq 66)."""


@dataclass(frozen=True, eq=False, repr=False)
class OptimalProportions(Shown):
    """The best mix for a budget of distinct rows. Arrays are (n_classes,), in the order of `classes`."""

    classes: tuple[Any, ...]
    proportions: Doubles
    """Each class's share of the training rows."""
    counts: NDArray[np.int64]
    """`proportions` as whole rows, which sum to `size` and overdraw no class."""
    total_cost: float
    """The expected cost over the whole population, at `proportions`."""
    natural_cost: float
    """The same, at the mix of the rows at hand."""
    proved: bool
    """Whether this is known to be the global minimum, to within rounding."""
    convex: bool
    active: dict[Any, str]
    """The classes on a limit: "empty" (Eq 65) or "full" (Eq 66)."""
    multipliers: Multipliers | None
    """None when `ability` was given, as the Lagrangian has no such terms."""
    bounds: tuple[float, float] | None
    """For two classes, the range of the first one's proportion for better learners (Eqs 42-43)."""
    limit: str | None
    """For two classes, what binds: "interior", "eq33" to "eq36", or "ability"."""
    size: int
    available: NDArray[np.int64]
    """The rows at hand."""
    population: Doubles
    """The rows on which the cost is counted: those at hand, unless prevalence or population was given."""
    costs: Doubles
    """(n_classes, n_classes), true classes as rows."""
    ability: Doubles | None

    @property
    def sampling_strategy(self) -> dict[Any, int]:
        """`{label: count}`, as imbalanced-learn's under-samplers take it."""
        if absent := [label for label, count in zip(self.classes, self.counts, strict=True) if not count]:
            warn(
                f"the optimum takes no row of {absent}, so a model trained on it never gives that answer",
                EstimateWarning,
            )
        return dict(zip(self.classes, self.counts.tolist(), strict=True))

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns: dict[str, NDArray[Any]] = {
            "available": self.available,
            "prevalence": self.population / self.population.sum(),
            "proportion": self.proportions,
            "count": self.counts,
        }
        if self.bounds is not None:
            low, high = self.bounds
            columns |= {"low": np.array([low, 1 - high]), "high": np.array([high, 1 - low])}
        return columns

    def to_frame(self) -> pd.DataFrame:
        """Return one row per class."""
        import pandas as pd

        return pd.DataFrame(self._columns(), index=pd.Index(self.classes, name="class"))

    def to_dict(self) -> dict[str, Any]:
        """Return every field in plain Python types."""
        content = _listed(vars(self))
        content["multipliers"] = self.multipliers and _listed(vars(self.multipliers))
        return content

    def _verdict(self) -> str:
        if self.limit is not None:
            return (
                _LIMITS[self.limit].format(*self.classes)
                + "\nLow and high bound the best proportion for a learner that generalises (Eqs 42-43)."
            )
        shape = f"The problem is {'convex' if self.convex else 'not convex'}"
        if self.proved:
            return f"{shape}; this is proved to be the global minimum."
        return f"{shape}; this is the best mix found in the time allowed, and is NOT proved optimal."

    def _blocks(self) -> list[Block]:
        cells = {
            name: [f"{value:d}" if values.dtype.kind == "i" else f"{value:z.4g}" for value in values]
            for name, values in self._columns().items()
        }
        if self.active:
            cells["limit"] = [self.active.get(label, "") for label in self.classes]
        lines = [*map(list, zip(map(str, self.classes), *cells.values(), strict=True))]
        return [
            f"Optimal proportions for {self.size} of {self.available.sum()} rows",
            (["class", *cells], lines),
            f"Total cost {self.total_cost:.6g}, against {self.natural_cost:.6g} at the natural mix.\n{self._verdict()}",
        ]


def _listed(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in fields.items()
    }
