"""Dividing the rows by the values of a column, and scoring each subgroup."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from fastboot._arrays import Doubles, Indices, Integers
from fastboot._cells import Texts
from fastboot._checks import listing, plain
from fastboot._data import DATE, Columns
from fastboot._inference import Score, ScoredSample, Scores, Unscorable, score_sample
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure

MISSING, RARE = "(missing)", "(rare levels)"
_MOST_VALUES, _N_BINS, _MOST_SUBGROUPS = 12, 4, 100


class Subgroup(Scores):
    """A mapping from each measure to its `Score` on the rows of one subgroup.

    Look a measure up by any spelling of it, as in ``subgroup["auc"]``. One that is undefined on these rows has an
    `estimate` of NaN, and a `reason`.

    Attributes
    ----------
    n_rows : int
        The number of its rows, without any that have a weight of 0.
    classes : dict or None
        ``{label: number of those rows}``; None for a quantity.
    """

    def __init__(self, scores: Iterable[Score], n_rows: int, classes: dict[Any, int] | None) -> None:
        super().__init__(scores)
        self.n_rows, self.classes = n_rows, classes


def score_subgroups(
    sample: ScoredSample,
    split: Mapping[Any, Indices],
    measures: Mapping[str, Measure],
    seed: int,
    unscorable: Unscorable,
) -> dict[Any, Subgroup]:
    """`split` is what `split_rows` gives."""

    def subgroup(rows: Indices) -> Subgroup:
        part = sample.take(rows)
        scores = score_sample(part, measures, seed, unscorable, len(split)).model
        return Subgroup(
            scores.values(), len(rows), sample.outcome.rows_by_class(part.predictions._targets) or None
        )

    return {value: subgroup(rows) for value, rows in split.items()}


def column_positions(by: Any, columns: Columns) -> dict[Any, int]:
    """Return {name as it was given: position in X}."""
    if by is None:
        return {}
    names = list(by) if isinstance(by, list | tuple | set | frozenset) else [by]
    if not all(isinstance(name, str | int | np.integer) for name in names):
        raise InputTypeError(
            f"by must be the name of a column of X, or a list of names, got a {type(by).__name__}"
        )
    if unknown := [name for name in names if str(name) not in columns.names]:
        raise InputError(
            f"by names {listing(unknown, most=3)}, but the columns of X are {listing(columns.names, most=30)}"
        )
    return {plain(name): columns.names.index(str(name)) for name in names}


def plain_number(value: float) -> float:
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)


def _as_given(level: str) -> Any:
    """The number or boolean of which a categorical column's level is the spelling."""
    if level in ("False", "True"):
        return level == "True"
    return int(level) if level.lstrip("-").isdigit() else float(level)


def _edge_names(edges: Doubles, time: str | None) -> list[str]:
    """As few digits as tell the values apart."""
    if time == DATE:
        moments = np.round(edges * 86_400).astype("datetime64[s]")
        return np.datetime_as_string(moments, "s" if (edges % 1).any() else "D").tolist()
    texts = ([str(plain_number(float(f"{edge:.{digits}g}"))) for edge in edges] for digits in range(4, 18))
    distinct = next(names for names in texts if len(set(names)) == len(names))
    return [f"{name} days" for name in distinct] if time else distinct


def bin_names(edges: Doubles, time: str | None) -> list[str]:
    """One more than the `edges`, of which there must be some."""
    texts = _edge_names(edges, time)
    between = [f"over {low} to {high}" for low, high in pairwise(texts)]
    return [f"up to {texts[0]}", *between, f"over {texts[-1]}"]


def _by_number(values: Doubles, time: str | None) -> tuple[list[Any], Integers]:
    """The subgroups' names, and each row's index among them: a few values each alone, and more by quartile."""
    present = values[~np.isnan(values)]
    if len(edges := np.unique(present)) <= _MOST_VALUES:
        names: list[Any] = _edge_names(edges, time) if time else list(map(plain_number, edges))
    else:
        last = edges[-2]
        edges = np.quantile(present, np.arange(1, _N_BINS) / _N_BINS, method="inverted_cdf")
        edges = np.unique(np.minimum(edges, last))
        names = bin_names(edges, time)
    return names, np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def numbered_levels(column: Texts) -> tuple[list[Any], Integers]:
    """As `_by_number`, for a categorical column: numbers in their order, and then text in its own."""
    given = [_as_given(level) if level in column.parsed else level for level in column.words]
    names = sorted(set(given), key=lambda name: (isinstance(name, str), name))
    index = {name: at for at, name in enumerate(names)}
    return names, np.array([*(index[name] for name in given), -1])[column.codes]


def split_rows(columns: Columns, position: int, rows: Indices) -> dict[Any, Indices]:
    """For each subgroup of the `rows`, the indices among them of its own rows."""
    column = columns.read(position)
    if isinstance(column, np.ndarray):
        names, indices = _by_number(column[rows], None)
        names = list(map(bool, names)) if columns.is_boolean(position) else names
    elif isinstance(column, Texts):
        names, indices = numbered_levels(column)
        indices = indices[rows]
    else:
        names, indices = _by_number(column.days[rows], column.kind)
    return rows_by_name(columns.names[position], names, indices, isinstance(column, Texts), _MOST_SUBGROUPS)


def rows_by_name(
    by: str, names: list[Any], indices: Integers, is_text: bool, most: int
) -> dict[Any, Indices]:
    """`indices` (n_rows,) give each row's among the `names`, or -1 for a missing cell of the column `by`."""
    if len(used := np.unique(indices[indices >= 0]).tolist()) > most:
        raise InputError(
            f"by names {by!r}, which has {len(used):,} different values; the limit is {most}, so merge some"
        )
    found = {names[index]: np.flatnonzero(indices == index) for index in used}
    # The text of one or two rows may be a person's own, and a report must not keep it.
    texts = [name for name in found if is_text and isinstance(name, str)]
    if rare := [found.pop(name) for name in texts if len(found[name]) < 3 or name == RARE]:
        found[RARE] = np.sort(np.concatenate(rare))
    if (indices < 0).any():
        found[MISSING] = np.union1d(found.get(MISSING, np.empty(0, np.intp)), np.flatnonzero(indices < 0))
    return found
