"""Local receptive fields (Khalid 2008, section 5.2): each unit sees only some of the columns."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing, whole_number
from fastboot.network import ReceptiveFields

ColumnKey = str | int


def _deal(fields: NDArray[np.bool_], n_units: int, owner: ReceptiveFields) -> NDArray[np.bool_]:
    """Give the units the `fields` (n_sources, n_fields) in turn."""
    n_fields = fields.shape[1]
    if n_units < n_fields:
        raise ValueError(
            f"{owner!r} makes {n_fields} fields, but its layer has only {n_units} units; "
            f"give hidden a size of {n_fields}, or a multiple of it"
        )
    return fields[:, np.arange(n_units) % n_fields]


@dataclass(frozen=True)
class Windows(ReceptiveFields):
    """Fields of `width` neighbouring columns, `stride` apart, for an entry of `Network.masks`.

    If the last window would miss some columns, one more ends at the last column. The units take the
    windows in turn. In a later layer the windows run over the units below.
    """

    width: int
    stride: int = 1

    def __post_init__(self) -> None:
        whole_number("stride", self.stride, 1, whole_number("width", self.width, 1))

    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> NDArray[np.bool_]:
        last = n_sources - self.width
        if last < 0:
            sources = "units below" if names is None else "columns"
            raise ValueError(f"width is {self.width}, but there are only {n_sources} {sources}")
        places = np.arange(n_sources)[:, None] - np.array([*range(0, last, self.stride), last])
        return _deal((places >= 0) & (places < self.width), n_units, self)


@dataclass(frozen=True)
class ColumnGroups(ReceptiveFields):
    """Fields that are groups of columns, for the first entry of `Network.masks`.

    groups: lists of column names or positions, or a dict of such lists. The units take the groups in
        turn. Groups may overlap, and a column in none of them is not used.
    """

    groups: Sequence[Sequence[ColumnKey]] | Mapping[str, Sequence[ColumnKey]]

    def __post_init__(self) -> None:
        given = self.groups.values() if isinstance(self.groups, Mapping) else self.groups
        groups = tuple(tuple(map(_column, _items(group))) for group in _items(given))
        object.__setattr__(self, "groups", groups)

    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> NDArray[np.bool_]:
        if names is None:
            raise ValueError("ColumnGroups names columns, so it can only be the first entry of masks")
        fields = np.zeros((n_sources, len(self.groups)), dtype=bool)
        for number, group in enumerate(self.groups):
            fields[[_position(column, names) for column in group], number] = True
        return _deal(fields, n_units, self)


def _items(given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"groups must be lists of columns, such as [['age', 'sex'], ['dose']], got {given!r}")
    if not (items := list(given)):
        raise ValueError(f"groups must not be empty, nor hold an empty group, got {given!r}")
    return items


def _column(column: Any) -> ColumnKey:
    if not isinstance(column, str | numbers.Integral):
        raise TypeError(f"each column in groups must be a name or a position, got {column!r}")
    return str(column) if isinstance(column, str) else whole_number("each position in groups", column)


def _position(column: ColumnKey, names: Sequence[str]) -> int:
    if column in names:
        return names.index(column)
    if isinstance(column, int) and column < len(names):
        return column
    raise ValueError(f"groups holds {column!r}, but the {len(names)} columns of X are {listing(names)}")
