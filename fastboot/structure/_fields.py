"""Local receptive fields (Khalid 2008, section 5.2): each unit sees only some of the columns."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import Flags
from fastboot._checks import listing, whole_number
from fastboot.exceptions import InputError, InputTypeError
from fastboot.network import ReceptiveFields

ColumnKey = str | int


def _assign_fields(fields: Flags, n_units: int, owner: ReceptiveFields) -> Flags:
    """Give the units the `fields` (n_sources, n_fields) in turn."""
    n_fields = fields.shape[1]
    if n_units < n_fields:
        raise InputError(
            f"{owner!r} makes {n_fields} fields, but its layer has only {n_units} units; "
            f"give hidden a size of {n_fields}, or a multiple of it"
        )
    return fields[:, np.arange(n_units) % n_fields]


@dataclass(frozen=True)
class Windows(ReceptiveFields):
    """A mask that lets each unit of a layer see only a window of neighbouring columns.

    Give it as an entry of ``Network(masks=...)``. In a later layer, the windows run over the units of the layer below.
    These are the local receptive fields of Khalid (2008, section 5.2).

    Parameters
    ----------
    width : int
        The number of columns in each window. A column stands for all its inputs, such as its levels and the mark of its
        missing cells.
    stride : int, default 1
        How far each window starts after the one before, at most `width`. If the last window would miss some columns,
        one more ends at the last column.

    Notes
    -----
    The units take the windows in turn, so the layer needs at least one unit for each. Unlike in a convolution, weights
    are not shared between windows.

    References
    ----------
    Khalid, F. (2008). Measure-based learning algorithms: an analysis of back-propagated neural networks.

    Examples
    --------
    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> network = fb.Network(hidden=(2,), masks=[fb.structure.Windows(4, stride=2)])
    >>> weights, biases = fb.fit(X, y, fb.Learner(network)).layers[0]
    >>> (weights[0].T != 0).astype(int).tolist()  # the columns that each unit sees
    [[1, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1]]
    """

    width: int
    stride: int = 1

    def __post_init__(self) -> None:
        whole_number("stride", self.stride, 1, whole_number("width", self.width, 1))

    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> Flags:
        last = n_sources - self.width
        if last < 0:
            sources = "units below" if names is None else "columns"
            raise InputError(f"width is {self.width}, but there are only {n_sources} {sources}")
        offsets = np.arange(n_sources)[:, None] - np.array([*range(0, last, self.stride), last])
        return _assign_fields((offsets >= 0) & (offsets < self.width), n_units, self)


@dataclass(frozen=True)
class ColumnGroups(ReceptiveFields):
    """A mask that lets each unit of the first layer see only one group of columns.

    Give it as the first entry of ``Network(masks=...)``. The units take the groups in turn, so the layer needs at least
    one unit for each.

    Parameters
    ----------
    groups : list of lists, or dict of lists
        Each group's columns, by name or position. A dict's keys are only for the reader. Groups may overlap, and a
        column in none of them is not used. A column stands for all its inputs, such as its levels and the mark of its
        missing cells.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> groups = fb.structure.ColumnGroups({"person": ["age", "income"], "loan": ["amount"]})
    >>> model = fb.fit(loans.X, loans.y, fb.Learner(fb.Network(hidden=(4,), masks=[groups])))
    >>> found = fb.structure.sizes(model)
    >>> [name for name, is_used in zip(found.input_names, found.uses[0]) if is_used]
    ['age', 'income', 'income is missing', 'amount']
    """

    groups: Sequence[Sequence[ColumnKey]] | Mapping[str, Sequence[ColumnKey]]

    def __post_init__(self) -> None:
        given = self.groups.values() if isinstance(self.groups, Mapping) else self.groups
        groups = tuple(tuple(map(_column, _items(group))) for group in _items(given))
        object.__setattr__(self, "groups", groups)

    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> Flags:
        if names is None:
            raise InputError("ColumnGroups names columns, so it can only be the first entry of masks")
        fields = np.zeros((n_sources, len(self.groups)), dtype=bool)
        for number, group in enumerate(self.groups):
            fields[[_position(column, names) for column in group], number] = True
        return _assign_fields(fields, n_units, self)


def _items(given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputTypeError(
            f"groups must be lists of columns, such as [['age', 'sex'], ['dose']], got {given!r}"
        )
    if not (items := list(given)):
        raise InputError(f"groups must not be empty, nor hold an empty group, got {given!r}")
    return items


def _column(column: Any) -> ColumnKey:
    if not isinstance(column, str | numbers.Integral):
        raise InputTypeError(f"each column in groups must be a name or a position, got {column!r}")
    return str(column) if isinstance(column, str) else whole_number("each position in groups", column)


def _position(column: ColumnKey, names: Sequence[str]) -> int:
    if column in names:
        return names.index(column)
    if isinstance(column, int) and column < len(names):
        return column
    raise InputError(f"groups holds {column!r}, but the {len(names)} columns of X are {listing(names)}")
