"""What `optimal_proportions` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing
from fastboot._display import Passage, Shown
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
    """The Lagrange multipliers of Dupret and Koda (2000), with the signs of Eq 67.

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
    """The best class mix for a budget of distinct rows.

    `optimal_proportions` makes it. Print it for a summary. Arrays are in the order of `classes`, and equations are
    those of Dupret and Koda (2000).

    Attributes
    ----------
    classes : tuple
        The labels, in sorted order.
    proportions : array of shape (n_classes,)
        Each class's share of the training rows.
    counts : array of shape (n_classes,)
        `proportions` as whole rows, which sum to `size` and overdraw no class. They are rounded by largest remainder,
        which for three classes or more need not give the cheapest whole-number mix.
    total_cost : float
        The expected cost over the whole population, at `proportions`.
    natural_cost : float
        The same, at the mix of the rows at hand.
    proved : bool
        Whether this is known to be the global minimum, to within rounding.
    convex : bool
        Whether the cost is a convex function of the mix, so that any local minimum is global.
    active : dict
        The classes on a limit: ``{label: "empty"}`` if none of its rows is taken (Eq 65), and ``{label: "full"}`` if
        all are (Eq 66).
    multipliers : object or None
        The Lagrange multipliers (Eqs 67-70), or None if `ability` was given. Its float `total` is lambda, for shares
        that sum to 1. Its array `empty` is mu >= 0, the rise in cost per unit of share forced on an empty class. Its
        array `full` is nu <= 0, the change in cost per row, were a full class allowed more. The gradient of the total
        cost is ``total + empty + size * full``.
    bounds : tuple of (float, float) or None
        The range of the first class's best share for learners that generalise with a constant ability (Eqs 42-43). It
        is None unless there are two classes, and correct decisions cost nothing.
    limit : str or None
        What holds the first class's share where it is: "eq33" if that class is best left out, "eq34" if it runs out,
        "eq35" and "eq36" likewise for the second class, "ability" if the learner's ability has removed one kind of
        mistake, and "interior" if nothing does (Eq 37). It is None where `bounds` is.
    size : int
        The budget of distinct rows.
    available : array of shape (n_classes,)
        The rows at hand.
    population : array of shape (n_classes,)
        The rows on which the cost is counted: those at hand, unless `prevalence` or `population` was given.
    costs : array of shape (n_classes, n_classes)
        The costs, with the true classes as rows.
    ability : array of shape (2,) or None
        Each class's learning ability, if any was given.
    """

    classes: tuple[Any, ...]
    proportions: Doubles
    counts: NDArray[np.int64]
    total_cost: float
    natural_cost: float
    proved: bool
    convex: bool
    active: dict[Any, str]
    multipliers: Multipliers | None
    bounds: tuple[float, float] | None
    limit: str | None
    size: int
    available: NDArray[np.int64]
    population: Doubles
    costs: Doubles
    ability: Doubles | None

    @property
    def sampling_strategy(self) -> dict[Any, int]:
        """The mix as ``{label: count}``, which an under-sampler of imbalanced-learn takes as `sampling_strategy`.

        It gives an `EstimateWarning` if a class has no row, since a model trained so never predicts that class.
        """
        if absent := [label for label, count in zip(self.classes, self.counts, strict=True) if not count]:
            message = f"the optimum takes no row of class {listing(absent)}, so a model of it never predicts that class"
            warn(message, EstimateWarning)
        return dict(zip(self.classes, self.counts.tolist(), strict=True))

    def _columns(self) -> dict[str, Array]:
        columns: dict[str, Array] = {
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
        """Return the mix as a table.

        Returns
        -------
        pandas.DataFrame
            One row for each class, with the columns `available`, `prevalence`, `proportion` and `count`. Where there
            are `bounds`, `low` and `high` give them for each class.
        """
        import pandas as pd

        return pd.DataFrame(self._columns(), index=pd.Index(self.classes, name="class"))

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes in plain Python types.

        Returns
        -------
        dict
            One key for each attribute, with lists for arrays and a dict for `multipliers`.
        """
        content = _listed(vars(self))
        content["multipliers"] = self.multipliers and _listed(vars(self.multipliers))
        return content

    def _verdict(self) -> str:
        if self.limit is not None:
            bounds = "Low and high bound the best proportion for a learner that generalises (Eqs 42-43)."
            return f"{_LIMITS[self.limit].format(*self.classes)}\n{bounds}"
        shape = f"The problem is {'convex' if self.convex else 'not convex'}"
        if self.proved:
            return f"{shape}; this is proved to be the global minimum."
        return f"{shape}; this is the best mix found in the time allowed, and is NOT proved optimal."

    def _passages(self) -> list[Passage]:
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
