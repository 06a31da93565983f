"""Hand a file's columns to the screening that every table gets, and make a frame of those that it keeps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import Notes, Numbers, Where, level_warnings, number_warnings
from fastboot._data import (
    NUMBER,
    POOLED_PAST,
    TEXT,
    ReaderNotes,
    Request,
    Variable,
    parse_times,
    screen,
    time_variable,
)
from fastboot._text import flag
from fastboot.exceptions import InputError
from fastboot.tables._columns import Column, categorical_of, check_finite, frame_of, spelling_of
from fastboot.tables._format import Format
from fastboot.tables._grid import Grid
from fastboot.tables._names import is_unnamed

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FileColumns:
    """The `columns` that may be inputs, by their places among the file's `names`. `lines` (n_rows,) are the rows'."""

    grid: Grid
    form: Format
    names: list[str]
    columns: dict[int, Column]
    lines: NDArray[np.int64]
    keep: set[int]
    categorical: set[int]

    def _variable(self, place: int) -> Variable:
        column, where = self.columns[place], Where(name := self.names[place], self.lines)
        if isinstance(column, Numbers) and place in self.grid.durations:
            return time_variable(name, column.values.astype(self.grid.durations[place]))
        also = f", or give {flag('--categorical', name)} to read the column as categories"
        if place not in self.categorical and (
            times := parse_times(where, column, self.form.missing, place in self.keep, also)
        ):
            return times
        spelling = spelling_of(self.grid, place, column)
        if isinstance(column, Numbers):
            return Variable(name, NUMBER, column.values, spelling=spelling)
        return Variable.of_texts(name, column, spelling=spelling)

    def _set_aside(self, left_out: dict[str, str], warnings: list[str]) -> set[int]:
        """Leave out what the file itself says is no input, and empty columns that have not even a name."""
        places = set()
        for place, column in self.columns.items():
            name, role = self.names[place], self.grid.aside.get(place)
            if role and place not in self.keep | self.categorical:
                places.add(place)
                if role != "index" or not is_unnamed(name):
                    use = flag("--weights" if role == "weights" else "--keep", name)
                    left_out[name] = role
                    warnings.append(
                        f"column {name!r} holds the file's {role} and was left out; {use} uses it"
                    )
            elif is_unnamed(name) and not column.filled.any():
                places.add(place)
        return places

    def _doubts(self, place: int, variable: Variable) -> list[str]:
        column, where = self.columns[place], Where(variable.name, self.lines)
        if isinstance(column, Numbers):
            if variable.kind == NUMBER:
                check_finite(where, column.values)
            return number_warnings(where, column) if variable.kind == NUMBER else []
        is_open = variable.kind == TEXT and place not in self.categorical
        return list(level_warnings(where, column, POOLED_PAST)) if is_open else []

    def screened(
        self,
        targets: NDArray[Any],
        is_categorical: bool,
        request: Request,
        keeps_target: bool,
        left_out: dict[str, str],
        warnings: list[str],
    ) -> pd.DataFrame:
        """Return the inputs, and add to `left_out` the reasons for the others."""
        aside = self._set_aside(left_out, warnings)
        places = {self.names[place]: place for place in self.columns if place not in aside}
        request = request._replace(
            keep=[self.names[place] for place in sorted(self.keep)],
            needed=[self.names[place] for place in sorted(self.categorical)],
            is_file=True,
            is_being_read=True,
            first_column=self.names[0],
            is_first_unnamed=is_unnamed(self.names[0]),
        )
        screening = screen(list(map(self._variable, places.values())), targets, is_categorical, request)
        left_out |= screening.left_out
        warnings += screening.warnings
        if not (inputs := screening.inputs):
            reasons = ", ".join(f"{name!r} ({why})" for name, why in list(left_out.items())[:5])
            advice = f"left out were {reasons}; --keep COL uses one" if left_out else "the others are empty"
            raise InputError(f"the table has no input column beside the target; {advice}")
        for variable in inputs:
            warnings += self._doubts(places[variable.name], variable)

        frame = frame_of({variable.name: _cells(variable) for variable in inputs})
        spellings, missing = {variable.name: variable.spelling for variable in inputs}, self.form.missing
        Notes(spellings, missing.declared, missing.not_missing).attach(frame)
        ReaderNotes.of_screening(screening, request, keeps_target).attach(frame)
        return frame


def _cells(variable: Variable) -> Any:
    if variable.kind == TEXT:
        return categorical_of(variable.texts)
    return variable.values if variable.cells is None else variable.cells
