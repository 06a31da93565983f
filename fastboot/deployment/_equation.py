"""Points for each column, whose sum is a logit or a prediction.

Every array of points ends in an axis of totals: one for each class where there are three or more, and otherwise one.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles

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


def interpolated(values: Doubles, knots: Doubles, points: Doubles) -> Doubles:
    return np.column_stack([np.interp(values, knots, total) for total in points.T])
