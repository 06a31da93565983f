"""Pass a file's columns through the screening that every table gets, and make a frame of those that it keeps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import FileSpellings, Numbers, Texts, level_warnings, number_warnings
from fastboot._data import (
    NUMBER,
    POOLED_PAST,
    TEXT,
    FileScreening,
    ScreeningOptions,
    Variable,
    parse_times,
    screen,
)
from fastboot._outcomes import OUTCOMES
from fastboot._text import flag
from fastboot.exceptions import InputError
from fastboot.tables._columns import categorical_of, check_finite, frame_of, spelling_of
from fastboot.tables._file_columns import FileColumns
from fastboot.tables._file_outcome import FileOutcome
from fastboot.tables._names import is_unnamed

if TYPE_CHECKING:
    import pandas as pd


def screened_inputs(
    file: FileColumns, outcome: FileOutcome, groups: NDArray[np.str_] | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the frame of inputs, and the reason for each column that is left out."""
    names, roles, missing = file.names, file.roles, file.form.missing
    left_out = {names[position]: "--drop" for position in sorted(roles.unused)}
    positions = {
        names[position]: position for position in file.columns if _is_candidate(file, position, left_out)
    }
    is_categorical = OUTCOMES[outcome.task].is_categorical
    options = ScreeningOptions(
        keep=[names[position] for position in sorted(roles.keep - {roles.target})],
        needed=[names[position] for position in sorted(roles.categorical)],
        groups=None if groups is None else np.unique(groups, return_inverse=True)[1].astype(np.int32),
        has_time=roles.time is not None,
        is_file=True,
        is_being_read=True,
        first_column=names[0],
        is_first_unnamed=is_unnamed(names[0]),
        target_name=names[roles.target],
        classes=outcome.classes,
    )
    screening = screen(
        [_variable(file, position) for position in positions.values()],
        outcome.screened,
        is_categorical,
        options,
    )
    left_out |= screening.left_out
    file.warnings += screening.warnings
    if not (inputs := screening.inputs):
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(left_out.items())[:5])
        advice = f"left out were {reasons}; --keep COL uses one" if left_out else "the others are empty"
        raise InputError(f"the table has no input column beside the target; {advice}")
    for variable in inputs:
        file.warnings += _cell_warnings(file, positions[variable.name], variable.kind)

    frame = frame_of({variable.name: _cells(variable) for variable in inputs})
    spellings = {variable.name: variable.spelling for variable in inputs}
    FileSpellings(spellings, missing.declared, missing.not_missing).attach(frame)
    FileScreening.of_screening(screening, options, keeps_target=roles.target in roles.keep).attach(frame)
    return frame, left_out


def _is_candidate(file: FileColumns, position: int, left_out: dict[str, str]) -> bool:
    """Not if the file itself says that it is no input, nor if it is empty and has not even a name."""
    name, role, roles = file.names[position], file.grid.metadata.get(position), file.roles
    if not roles.may_be_input(position):
        return False
    if not role or position in roles.keep or position in roles.categorical:
        return not is_unnamed(name) or bool(file.columns[position].filled.any())
    if role != "index" or not is_unnamed(name):
        left_out[name], use = role, flag("--weights" if role == "weights" else "--keep", name)
        file.warnings.append(f"column {name!r} holds the file's {role} and was left out; {use} uses it")
    return False


def _variable(file: FileColumns, position: int) -> Variable:
    column, name = file.columns[position], file.names[position]
    if isinstance(column, Numbers) and position in file.grid.durations:
        return Variable.of(name, column.values.astype(file.grid.durations[position]))
    if position not in file.roles.categorical:
        advice = f", or give {flag('--categorical', name)} to read the column as categories"
        is_kept = position in file.roles.keep
        if times := parse_times(file.where(position), column, file.form.missing, is_kept, advice):
            return times
    spelling = spelling_of(file.grid, position, column)
    return Variable.of(name, column.values if isinstance(column, Numbers) else column, spelling=spelling)


def _cell_warnings(file: FileColumns, position: int, kind: str) -> Iterable[str]:
    """For a column that screening kept, as this `kind`."""
    column, where = file.columns[position], file.where(position)
    if isinstance(column, Numbers) and kind == NUMBER:
        check_finite(where, column.values)
        return number_warnings(where, column)
    if isinstance(column, Texts) and kind == TEXT and position not in file.roles.categorical:
        return level_warnings(where, column, POOLED_PAST)
    return ()


def _cells(variable: Variable) -> Any:
    if variable.kind == TEXT:
        return categorical_of(variable.texts)
    return variable.values if variable.cells is None else variable.cells
