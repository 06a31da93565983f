"""A column's name as `groups`, `sample_weight`, `time` or `exposure`, read as the commands read their flags."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot._cells import Texts, name_key
from fastboot._checks import listing, offers
from fastboot._data.frames.alignment import aligned
from fastboot._data.frames.columns import Columns, TableLike, by_position
from fastboot._data.screening.frames import frame_variables
from fastboot._data.screening.variables import TEXT
from fastboot.exceptions import InputError


class NamedColumns:
    """The `arguments` that have a value for each row of X, of which some may be the names of its columns.

    names: {argument: column}, for those that are. vectors: every argument's values, in the order of X's rows.
    """

    def __init__(self, X: TableLike, **arguments: Any) -> None:
        for argument in arguments.keys() & {"exposure", "model", "against"}:
            arguments[argument] = _column_of(X, arguments[argument]) or arguments[argument]
        self.names = {
            argument: given
            for argument, given in arguments.items()
            if argument in _READERS and isinstance(given, str)
        }
        self._X, self.vectors = X, aligned(X, **arguments)
        for argument, name in self.names.items():
            self.vectors[argument] = _READERS[argument](self._columns, self.position_of(argument, name))

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._X)

    def not_inputs(self, keep: Collection[str] = ()) -> list[str]:
        """The columns that no model may learn from. `keep` makes an input of any but the groups."""
        if (groups := self.names.get("groups")) in keep:
            raise InputError(
                f"column {groups!r} cannot be both groups and keep, as groups are never an input"
            )
        return [name for name in dict.fromkeys(self.names.values()) if name not in keep]

    def inputs(self, keep: Collection[str] = (), needed: Collection[str] = ()) -> Any:
        """X without the columns that are `not_inputs`, of which none may be `needed` by another argument."""
        if not (unused := self.not_inputs(keep)):
            return self._X
        for argument, name in self.names.items():
            if name in unused and name in needed:
                remedy = "" if argument == "groups" else f"give keep={name!r} to use it, or "
                raise InputError(
                    f"{argument} names the column {name!r}, which is then no input, but costs, monotone or the learner "
                    f"picks it by name or goes by position; {remedy}take it out of X and pass its values as {argument}"
                )
        if len(unused) == self._columns.n_columns:
            raise InputError(f"X has no column to learn from beside {listing(unused)}")
        return without_columns(self._columns, unused)

    def position_of(self, argument: str, name: str) -> int:
        if not self._columns.is_frame:
            raise InputError(
                f"{argument} names the column {name!r}, but X is an array, whose columns have no names; pass a data "
                f"frame, or a value for each row as {argument}"
            )
        if name not in self._columns.names:
            known = listing(self._columns.names, most=30)
            raise InputError(f"{argument} names {name!r}, which is not a column of X: {known}")
        return self._columns.names.index(name)


def _column_of(X: TableLike, values: Any) -> str | None:
    """Values given as X["years"] are that column, which is then no input, and which new rows will have too."""
    if not (offers(values, "name") and offers(X, "columns")):
        return None
    columns = Columns(X)
    if (name := str(values.name)) not in columns.names:
        return None
    return (
        name
        if np.array_equal(aligned(X, values=values)["values"], _series(columns, columns.names.index(name)))
        else None
    )


def without_columns(columns: Columns, names: Collection[str]) -> Any:
    """The frame, less those of the `names` that it has."""
    kept = [position for position, name in enumerate(columns.names) if name not in names]
    return by_position(columns.source)[:, kept]


def remembered_column(columns: Columns, name: str | None) -> Any:
    """The cells of the frame's column of that name, whatever its case and spacing, or None."""
    if name is None or not columns.is_frame:
        return None
    alike = [column for column in columns.names if name_key(column) == name_key(name)]
    if name not in alike and len(alike) != 1:
        return None
    return _series(columns, columns.names.index(name if name in alike else alike[0]))


def _series(columns: Columns, position: int) -> Any:
    """With its name, for messages."""
    return by_position(columns.source)[:, position]


def _groups(columns: Columns, position: int) -> Array:
    """As text, like a file's: the groups are numbered in sorted order, and the folds follow those numbers."""
    texts = columns.as_levels(position)
    if not texts.filled.all():
        where = f"{columns.describe(position)} is missing in row {texts.filled.argmin()} (counting from 0)"
        raise InputError(f"{where}; every row needs one of the groups")
    return np.array(texts.words)[texts.codes]


def _times(columns: Columns, position: int) -> Any:
    """Text that spells dates or numbers is read as such."""
    if not isinstance(columns.read(position), Texts):
        return columns.column(position)
    alone = Columns(by_position(columns.source)[:, [position]])
    [variable] = frame_variables(alone, keep=alone.names, warnings=[])
    return columns.column(position) if variable.kind == TEXT else variable.values


_READERS = {
    "groups": _groups,
    "sample_weight": Columns.column,
    "time": _times,
    "exposure": _series,
    "model": _series,
    "against": _series,
}
