"""Rows that their nearest neighbours show to be related: those that SMOTE made, and near copies.

Both are first sought around a few rows, which takes one pass over the table. Only a find leads to a search of all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data.arrays import Doubles, Flags, Places

_FINE_VALUES, _MOST_COLUMNS, _MOST_CLASSES = 20, 16, 12
_FEWEST_ROWS, _N_PROBES, _N_NEIGHBOURS = 30, 40, 40
_DISTANCES_AT_ONCE = 2**22
# The sine of the angle by which a row may miss the line between two others: for full digits, then for rounded ones.
_BENDS = (1e-4, 3e-3, 0.02, 0.06)
_INTERPOLATED, _BY_CHANCE = 0.15, 0.03
# Near copies lie so many times nearer than the next row, around this share of the rows, and differ so much less.
_GAP, _WITH_COPIES, _DISAGREEMENT = 2.5, 0.3, 0.4
_LARGEST_GROUP = 0.2


def _probes(rows: Places) -> Places:
    return rows[np.random.default_rng(0).choice(len(rows), min(len(rows), _N_PROBES), replace=False)]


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
        low, middle, high = np.nanquantile(values[np.ix_(probed, columns)], [0.1, 0.5, 0.9], axis=0)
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

    def interpolated(self) -> Places:
        """The rows that lie on the line between two others of their class, where those of some class do not."""
        if len(classes := self._classes()) < 2:
            return self.rows[:0]
        shares = np.array(
            [(self._bends(_probes(own), own)[:, None] < _BENDS).mean(axis=0) for own in classes]
        )
        is_telling = shares.min(axis=0) <= _BY_CHANCE
        # Lines that are off by rounding must be the commoner for it.
        excess = (shares - _INTERPOLATED * (1 + np.arange(len(_BENDS)) / 2)) * is_telling
        if excess.max() <= 0:
            return self.rows[:0]
        # The strictest test that finds about all that any does.
        n_found = (shares * is_telling).sum(axis=0)
        bend = min(3 * _BENDS[np.argmax(n_found >= 0.95 * n_found.max())], _BENDS[is_telling.sum() - 1])
        strata, found = self.strata[self.rows], []
        for number in np.unique(strata):
            own = self.rows[strata == number]
            if len(own) >= _FEWEST_ROWS and np.mean(self._bends(_probes(own), own) < bend) > 2 * _BY_CHANCE:
                found += self._between_others(own, bend)
        return np.concatenate([self.rows[:0], *found])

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
        # Only the rarest class may have been copied, with noise added.
        for probed in (self.rows, *classes[1:][-1:]):
            if (radius := self._radius(_probes(probed), y, has_classes)) is not None:
                return self._clusters(radius)
        return None

    def _radius(self, at: Places, y: NDArray[Any], has_classes: bool) -> float | None:
        """A distance that lies in the gap between a row's near copies and all other rows."""
        nearest, vectors = self._nearest(at, self.rows)
        distances = np.sqrt((vectors**2).sum(axis=2))
        # The last few are kept to compare with.
        last = np.diff(distances[:, :-3]).argmax(axis=1)
        inner, outer = (distances[np.arange(len(at)), last + step] for step in (0, 1))
        has_gap = outer > _GAP * inner
        if has_gap.mean() < _WITH_COPIES:
            return None
        radius = float(np.sqrt(np.median(outer[has_gap]) * max(np.median(inner[has_gap]), 1e-3)))
        is_copy = (distances <= radius) & has_gap[:, None]
        if is_copy.any(axis=1).mean() < _WITH_COPIES:
            return None
        differences = y[nearest] != y[at, None] if has_classes else np.abs(y[nearest] - y[at, None]) ** 2
        is_other = (distances > radius) & has_gap[:, None]
        within, beyond = differences[is_copy].mean(), differences[is_other].mean()
        is_enough = not has_classes or beyond * np.count_nonzero(has_gap) >= 4
        return radius if is_enough and within < _DISAGREEMENT * beyond else None

    def _clusters(self, radius: float) -> NDArray[np.int32] | None:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components
        from scipy.spatial import KDTree

        points, point_of = np.unique(self.points, axis=0, return_inverse=True)
        n_points = len(points)
        nearest = KDTree(points).query(points, min(8, n_points), distance_upper_bound=radius)[1]
        starts, places = np.nonzero(nearest < n_points)
        links = coo_array(
            (np.ones(len(starts)), (starts, nearest[starts, places])), shape=(n_points, n_points)
        )
        groups = connected_components(links, directed=False)[1].astype(np.int32)[point_of.ravel()]
        return groups if np.bincount(groups).max() <= _LARGEST_GROUP * len(groups) else None
