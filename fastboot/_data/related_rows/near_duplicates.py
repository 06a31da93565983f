"""Find tight clusters of rows that share their target: one subject's visits, or duplicates with noise added."""

from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Indices
from fastboot._data.related_rows.duplicates import Groups, connected_groups
from fastboot._data.related_rows.neighbours import FeatureSpace, largest_classes, probes
from fastboot._data.screening.sample import ranks

# The next row lies this many times further than a row's one near duplicate. The more it has, the less is needed.
_GAP, _LEAST_GAP = 2, 1.35
# That must hold around most rows, or a wide gap around some.
_MOST, _WIDE_GAP, _SOME = 0.7, 4, 0.3
# Their targets must differ so much less within the gap than beyond it, and by so many standard errors.
_DISAGREEMENT, _CLEAR_Z = 0.6, 4.5
_N_TESTED, _LARGEST_GROUP, _N_LINKS = 400, 0.2, 8


class _Gaps(NamedTuple):
    """A `radius` that encloses near duplicates, the `rows` that have some, and the nearest row on each side of it."""

    radius: float
    rows: Indices
    inside: Indices
    outside: Indices


def _gaps(space: FeatureSpace, at: Indices, among: Indices) -> _Gaps | None:
    nearest, vectors = space.nearest(at, among)
    distances, each = np.sqrt((vectors**2).sum(axis=2)), np.arange(len(at))
    last = np.diff(distances).argmax(axis=1)
    inner, outer = distances[each, last], distances[each, last + 1]
    has_gap = outer > np.maximum(_GAP ** (1 / np.sqrt(last + 1)), _LEAST_GAP) * inner
    is_wide = outer > _WIDE_GAP * inner
    if has_gap.mean() < _MOST:
        has_gap = is_wide
    if has_gap.mean() < _SOME:
        return None
    # Near the inner side, since rows are then linked in chains, which must not run from one cluster to the next.
    radius = float(np.median(outer[has_gap]) ** 0.3 * max(np.median(inner[has_gap]), 1e-3) ** 0.7)
    has_gap &= (distances[:, 0] <= radius) & (outer > radius)
    if has_gap.mean() < _SOME:
        return None
    # The furthest within the gap, which a smooth target would not tell from the nearest beyond it.
    return _Gaps(radius, at[has_gap], nearest[each, last][has_gap], nearest[each, last + 1][has_gap])


def _share_a_target(y: Array, is_categorical: bool, gaps: _Gaps) -> bool:
    scores = y if is_categorical else ranks(y)
    differences = scores[[gaps.inside, gaps.outside]] - scores[gaps.rows]
    within, beyond = (differences != 0).astype(np.float64) if is_categorical else differences**2
    gains = beyond - within
    is_significant = gains.sum() > _CLEAR_Z * np.sqrt(gains @ gains)
    return bool(is_significant and within.mean() < _DISAGREEMENT * beyond.mean())


def _clusters(space: FeatureSpace, radius: float) -> Groups:
    from scipy.spatial import KDTree

    points, point_of = np.unique(space.points, axis=0, return_inverse=True)
    n_points = len(points)
    nearest: Any = KDTree(points).query(points, min(_N_LINKS, n_points), distance_upper_bound=radius)[1]
    starts, indices = np.nonzero(nearest < n_points)
    groups = connected_groups(n_points, starts, nearest[starts, indices])[point_of.ravel()]
    return groups if np.bincount(groups).max() <= _LARGEST_GROUP * len(groups) else None


def near_duplicates(space: FeatureSpace, rows: Indices, y: Array, is_categorical: bool) -> Groups:
    """Number the clusters of all rows, if these `rows` show some."""
    if space.points.shape[1] < 3:
        return None
    # Only one class may have been duplicated.
    for probed in (rows, *(largest_classes(rows, y)[:2] if is_categorical else ())):
        gaps = _gaps(space, probes(probed), rows) and _gaps(space, probes(probed, _N_TESTED), rows)
        if gaps and _share_a_target(y, is_categorical, gaps):
            return _clusters(space, gaps.radius)
    return None
