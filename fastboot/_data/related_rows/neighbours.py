"""The rows as points in the space of their continuous columns, in which to find nearest neighbours.

Related rows are first sought around a few random probes, which takes one pass over the table. Only if that finds
some is more work done.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Array, Doubles, Flags, Indices

_MANY_VALUES, _MOST_COLUMNS, _MOST_CLASSES = 20, 16, 12
FEWEST_ROWS, N_PROBES, N_NEIGHBOURS = 30, 40, 40
_DISTANCES_AT_ONCE = 2**19


def probes(rows: Indices, most: int = N_PROBES) -> Indices:
    return rows[np.random.default_rng(0).choice(len(rows), min(len(rows), most), replace=False)]


def largest_classes(rows: Indices, targets: Array) -> list[Indices]:
    """The `rows` of each of the largest classes, but for any that is too small to probe."""
    classes = targets[rows]
    counts = np.bincount(classes)
    largest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
    return [rows[classes == number] for number in largest if counts[number] >= FEWEST_ROWS]


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """`points` (n_rows, n_columns) are standardised measurements, some of which may be `whole` numbers."""

    points: Doubles
    whole: Flags

    @classmethod
    def of(cls, values: Doubles, is_measured: Flags, rows: Indices) -> FeatureSpace | None:
        """None if too few columns have, in these `rows`, the many values that would show a line or a cluster."""
        if len(rows) < 2 * FEWEST_ROWS:
            return None
        probed, columns = values[rows[:: 1 + len(rows) // 500]], list[int]()
        for column in np.flatnonzero(is_measured).tolist():
            counts = np.unique(probed[:, column], return_counts=True)[1]
            # A column that is mostly zeros, or gaps, puts rows on lines and in clusters by itself.
            if len(counts) > _MANY_VALUES and counts.max() < len(probed) / 4:
                columns.append(column)
            if len(columns) == _MOST_COLUMNS:
                break
        if len(columns) < 2:
            return None
        low, middle, high = np.nanquantile(probed := probed[:, columns], [0.1, 0.5, 0.9], axis=0)
        points = (values[:, columns] - middle) / (high - low)
        points[np.isnan(points)] = 0
        return cls(points, np.count_nonzero(probed > np.floor(probed), axis=0) == 0)

    def nearest(self, at: Indices, among: Indices) -> tuple[Indices, Doubles]:
        """The nearest other rows to each of `at`, in order, and the vectors to them."""
        others, n_nearest = self.points[among].T, min(N_NEIGHBOURS + 1, len(among))
        # One product gives the squared distances, but for each probe's own length.
        others = np.ascontiguousarray(np.vstack([others, np.einsum("cr,cr->r", others, others)]))
        factors = np.c_[-2 * self.points[at], np.ones(len(at))]
        step, parts = 1 + _DISTANCES_AT_ONCE // len(among), []
        for start in range(0, len(at), step):
            distances = factors[start : start + step] @ others
            parts.append(distances.argpartition(n_nearest - 1)[:, :n_nearest])
        nearest = among[np.concatenate(parts)]
        vectors = self.points[nearest] - self.points[at, None]
        distances = np.where(nearest == at[:, None], -1, (vectors**2).sum(axis=2))
        order = np.lexsort((nearest, distances))[:, 1:]
        return np.take_along_axis(nearest, order, 1), np.take_along_axis(vectors, order[..., None], 1)
