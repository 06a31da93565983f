"""Points for each column, whose sum is a logit, a prediction, or the logarithm of a rate or a hazard ratio.

Every array of points ends in an axis of totals: one for each class where there are three or more, one for each
cause where events compete, and otherwise one.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Flags

Limits = tuple[float, float]


class Line(NamedTuple):
    """`per_unit` times the value, which is first held within any `limits`."""

    per_unit: Doubles
    limits: Limits | None
    missing: Doubles

    def at(self, values: Doubles) -> Doubles:
        held = values if self.limits is None else values.clip(*self.limits)
        return np.where(np.isnan(values)[:, None], self.missing, held[:, None] * self.per_unit)


class Curve(NamedTuple):
    """`points` at the `knots`, straight between them, and level beyond the ends."""

    knots: Doubles
    points: Doubles
    missing: Doubles

    def at(self, values: Doubles) -> Doubles:
        points = interpolated(values, self.knots, self.points)
        return np.where(np.isnan(values)[:, None], self.missing, points)


class LevelPoints(NamedTuple):
    """`points` for each of the column's levels, then for any other, and last for a missing cell."""

    points: Doubles

    @property
    def missing(self) -> Doubles:
        return self.points[-1]

    def at(self, values: Doubles) -> Doubles:
        return self.points[np.where(np.isnan(values), -1, np.where(values < 0, -2, values)).astype(np.intp)]


ColumnPoints = Line | Curve | LevelPoints


@dataclass(frozen=True, eq=False)
class Equation:
    """The total is held within any `limits`, as a model on robust inputs holds a predicted quantity."""

    intercept: Doubles
    columns: tuple[ColumnPoints, ...]
    limits: Limits | None

    def totals(self, values: Doubles) -> Doubles:
        """(n_rows, n_totals) from what `Coding.encode` gives."""
        points = (column.at(cells) for column, cells in zip(self.columns, values.T, strict=True))
        totals = sum(points, self.intercept)
        return totals if self.limits is None else totals.clip(*self.limits)

    @property
    def has_points(self) -> bool:
        """Whether any column moves any total."""
        return any(points.any() for column in self.columns for points in _points_of(column).values())

    @property
    def n_knots(self) -> int:
        return sum(len(column.knots) for column in self.columns if isinstance(column, Curve))

    def select(self, is_kept: Flags) -> Equation:
        """With only some of the totals."""
        columns = [
            column._replace(**{name: points[..., is_kept] for name, points in _points_of(column).items()})
            for column in self.columns
        ]
        return Equation(self.intercept[is_kept], tuple(columns), self.limits)


def _points_of(column: ColumnPoints) -> dict[str, Any]:
    return {name: getattr(column, name) for name in column._fields if name not in ("limits", "knots")}


def interpolated(values: Doubles, knots: Doubles, points: Doubles) -> Doubles:
    return np.column_stack([np.interp(values, knots, total) for total in points.T])
