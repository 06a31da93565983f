"""Rows that their nearest neighbours show to be related: those that SMOTE made, and near copies.

Both are first sought around a few rows, which takes one pass over the table. Only a find leads to a search of all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data.arrays import Doubles, Flags, Places
from fastboot._data.screening.sample import ranks

_FINE_VALUES, _MOST_COLUMNS, _MOST_CLASSES = 20, 16, 12
_FEWEST_ROWS, _N_PROBES, _N_WITNESSES, _N_NEIGHBOURS = 30, 40, 400, 40
_DISTANCES_AT_ONCE = 2**22
# The sine of the angle by which a row may miss the line between two others: for full digits, then for rounded ones.
_BENDS = np.array([1e-6, 1e-4, 3e-3, 0.02, 0.06])
_INTERPOLATED = np.array([0.15, 0.15, 0.2, 0.3, 0.4])
_BY_CHANCE, _FEWEST_INTERPOLATED, _OVERSAMPLED = 0.03, 15, 1.5
# Near copies lie so many times nearer than the next row, around this share of the rows, and differ so much less.
_GAP, _WITH_COPIES, _DISAGREEMENT = 2, 0.3, 0.6
_LARGEST_GROUP, _CLEAR = 0.2, 4.5


def _probes(rows: Places, most: int = _N_PROBES) -> Places:
    return rows[np.random.default_rng(0).choice(len(rows), min(len(rows), most), replace=False)]


def _share_a_target(
    y: NDArray[Any], has_classes: bool, rows: Places, inside: Places, outside: Places
) -> bool:
    """Whether the `rows` agree far more with their nearest row `inside` a cluster than with the nearest `outside`."""
    within, beyond = (
        (y[rows] != y[other]) * 1.0 if has_classes else (y[rows] - y[other]) ** 2
        for other in (inside, outside)
    )
    gains = beyond - within
    return bool(
        within.mean() < _DISAGREEMENT * beyond.mean() and gains.sum() > _CLEAR * np.sqrt(gains @ gains)
    )


@dataclass(frozen=True, eq=False)
class Space:
    """`points` (n_rows, n_columns) are standardised measurements. Only the `rows` that differ in them are searched.

    `strata` (n_rows,) are class numbers, or 0 throughout.
    """

    points: Doubles
    rows: Places
    strata: NDArray[Any]

    @classmethod
    def of(cls, values: Doubles, is_measured: Flags, rows: Places, strata: NDArray[Any]) -> Space | None:
        """None if too few columns have the many values that would show a line or a cluster."""
        if len(rows) < 2 * _FEWEST_ROWS:
            return None
        probed, columns = rows[:: 1 + len(rows) // 500], list[int]()
        for column in np.flatnonzero(is_measured).tolist():
            cells = values[probed, column]
            counts = np.unique(cells, return_counts=True)[1]
            # A column that is mostly zeros, or gaps, puts rows on lines and in clusters by itself.
            if len(counts) > _FINE_VALUES and counts.max() < len(cells) / 4:
                columns.append(column)
            if len(columns) == _MOST_COLUMNS:
                break
        if len(columns) < 2:
            return None
        low, middle, high = np.nanquantile(values[probed][:, columns], [0.1, 0.5, 0.9], axis=0)
        points = (values[:, columns] - middle) / (high - low)
        points[np.isnan(points)] = 0
        return cls(points, rows, strata)

    def _nearest(self, at: Places, among: Places) -> tuple[Places, Doubles]:
        """The nearest other rows to each of `at`, in order, and the vectors to them."""
        others, n_neighbours = self.points[among], min(_N_NEIGHBOURS + 1, len(among))
        lengths, step = (others**2).sum(axis=1), 1 + _DISTANCES_AT_ONCE // len(among)
        parts = [
            (lengths - 2 * self.points[at[start : start + step]] @ others.T).argpartition(n_neighbours - 1)[
                :, :n_neighbours
            ]
            for start in range(0, len(at), step)
        ]
        nearest = among[np.concatenate(parts)]
        vectors = self.points[nearest] - self.points[at, None]
        distances = np.where(nearest == at[:, None], -1, (vectors**2).sum(axis=2))
        order = np.lexsort((nearest, distances))[:, 1:]
        return np.take_along_axis(nearest, order, 1), np.take_along_axis(vectors, order[..., None], 1)

    def _bends(self, at: Places, among: Places) -> Doubles:
        """How nearly each row lies between two of its neighbours, as the sine of an angle."""
        found = []
        for start in range(0, len(at), 2000):
            vectors = self._nearest(at[start : start + 2000], among)[1]
            lengths = np.sqrt((vectors**2).sum(axis=2, keepdims=True))
            # Rows of a grid line up along one column. An interpolated row moves in nearly all.
            is_slanted = np.count_nonzero(vectors, axis=2)[..., None] >= max(2, vectors.shape[2] / 2)
            directions = vectors * is_slanted / np.maximum(lengths, 1e-300)
            cosines = (directions @ directions.transpose(0, 2, 1)).min(axis=(1, 2))
            found.append(np.sqrt(1 - np.clip(cosines, -1, 0) ** 2))
        return np.concatenate(found)

    def _classes(self) -> list[Places]:
        """The rows of each of the largest classes, but for any that is too small to probe."""
        strata = self.strata[self.rows]
        counts = np.bincount(strata)
        largest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
        return [self.rows[strata == number] for number in largest if counts[number] >= _FEWEST_ROWS]

    def _shares_between(self, rows: Places, among: Places) -> Doubles:
        """For each of `_BENDS`, the share of some of the `rows` that lie so nearly between two of `among`."""
        return (self._bends(_probes(rows), among)[:, None] < _BENDS).mean(axis=0)

    def interpolated(self) -> Places:
        """The rows that lie on the line between two others of their class, as those of other classes do not."""
        classes = self._classes()
        sizes = [len(own) for own in classes]
        # Among few columns, some two of many neighbours are nearly in line by chance.
        is_telling = _N_NEIGHBOURS**2 / 6 * _BENDS ** (self.points.shape[1] - 1) <= _BY_CHANCE
        found = [self.rows[:0]]
        for number, own in enumerate(classes if len(classes) > 1 else ()):
            # No class is oversampled far beyond the largest other.
            if len(own) > _OVERSAMPLED * max(np.delete(sizes, number)):
                continue
            shares = self._shares_between(own, own) * is_telling
            if not (shares >= _INTERPOLATED).any():
                continue
            # Values on a grid, or on a curve, line up whatever their class.
            others = classes[:number] + classes[number + 1 :]
            by_chance = np.maximum(
                np.min([self._shares_between(other, other) for other in others], axis=0),
                self._shares_between(np.concatenate(others), own),
            )
            shares *= (by_chance <= _BY_CHANCE) & (shares * len(own) >= _FEWEST_INTERPOLATED)
            if (shares >= _INTERPOLATED).any():
                # A little looser than the strictest test that finds about all that any does.
                bend = 3 * _BENDS[np.argmax(shares >= 0.95 * shares.max())]
                found += self._between_others(own, min(bend, _BENDS[shares > 0].max()))
        return np.concatenate(found)

    def _between_others(self, rows: Places, bend: float) -> list[Places]:
        """Once some are gone, the ends of the others' lines come among their nearest neighbours."""
        found: list[Places] = []
        while len(rows) > 2 and (is_between := self._bends(rows, rows) < bend).any():
            found.append(rows[is_between])
            rows = rows[~is_between]
        return found

    def near_copies(self, y: NDArray[Any], has_classes: bool) -> NDArray[np.int32] | None:
        """Number the tight clusters of rows that share their target, as one subject's do; None if there are none."""
        if self.points.shape[1] < 3:
            return None
        classes = self._classes() if has_classes else []
        # Only one class may have been copied, with noise added.
        for probed in (self.rows, *classes[:2]):
            if self._gaps(_probes(probed)) and (gaps := self._gaps(_probes(probed, _N_WITNESSES))):
                radius, rows, inside, outside = gaps
                if _share_a_target(y if has_classes else ranks(y), has_classes, rows, inside, outside):
                    return self._clusters(radius)
        return None

    def _gaps(self, at: Places) -> tuple[float, Places, Places, Places] | None:
        """A radius that parts near copies from other rows, the rows that have some, and the nearest on each side."""
        nearest, vectors = self._nearest(at, self.rows)
        distances, each = np.sqrt((vectors**2).sum(axis=2)), np.arange(len(at))
        last = np.diff(distances).argmax(axis=1)
        inner, outer = distances[each, last], distances[each, last + 1]
        if (has_gap := outer > _GAP * inner).mean() < _WITH_COPIES:
            return None
        radius = float(np.sqrt(np.median(outer[has_gap]) * max(np.median(inner[has_gap]), 1e-3)))
        if (has_gap := has_gap & (inner <= radius) & (outer > radius)).mean() < _WITH_COPIES:
            return None
        return radius, at[has_gap], nearest[has_gap, 0], nearest[each, last + 1][has_gap]

    def _clusters(self, radius: float) -> NDArray[np.int32] | None:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components
        from scipy.spatial import KDTree

        points, point_of = np.unique(self.points, axis=0, return_inverse=True)
        n_points = len(points)
        nearest: Any = KDTree(points).query(points, min(8, n_points), distance_upper_bound=radius)[1]
        starts, places = np.nonzero(nearest < n_points)
        links = coo_array(
            (np.ones(len(starts)), (starts, nearest[starts, places])), shape=(n_points, n_points)
        )
        groups = connected_components(links, directed=False)[1].astype(np.int32)[point_of.ravel()]
        return groups if np.bincount(groups).max() <= _LARGEST_GROUP * len(groups) else None
