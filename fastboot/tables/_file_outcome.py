"""Read the outcome of a file to learn from: its target, with any exposure, or with the event and start of a time."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._cells import Numbers, Spelling, Texts
from fastboot._outcomes import AMOUNT, COUNT, OUTCOMES, SURVIVAL, read_events, read_targets
from fastboot.exceptions import InputError
from fastboot.tables._columns import spelling_of
from fastboot.tables._file_columns import FileColumns
from fastboot.tables._lines import naming_lines
from fastboot.tables._outcome_columns import checked_exposure, checked_follow_up
from fastboot.tables._target import target_values
from fastboot.tables._times import DAYS, read_times, time_unit

if TYPE_CHECKING:
    import pandas as pd


class FileOutcome(NamedTuple):
    """`screened` (n_rows,) are the class numbers or the values against which columns are screened.

    `spellings` has those of the "target", and of any "event" and "exposure".
    """

    y: Array
    task: str
    screened: Array
    spellings: dict[str, Spelling]
    exposure: Doubles | None = None
    classes: Array | tuple[()] = ()


def task_to_read(task: str, exposure: Any, event: Any, start: Any, positive: Any) -> str:
    """The task by which the target's cells are read. The arguments are those of `read_table`, and must agree."""
    if event is not None:
        if exposure is not None:
            raise InputError("--exposure is for a count or an amount, so it cannot go with --event")
        if task not in ("auto", SURVIVAL):
            raise InputError(
                f"--event makes the target a time to an event, so it cannot go with --task {task}"
            )
        return SURVIVAL
    needs_event = {f"--task {task}": task == SURVIVAL, "--start": start is not None}
    for flag, is_given in (needs_event | {"--positive": positive is not None}).items():
        if is_given:
            raise InputError(f"{flag} needs --event, the column that says whether each row had the event")
    if exposure is not None and task not in ("auto", COUNT, AMOUNT):
        raise InputError(f"--exposure is for a count or an amount, so it cannot go with --task {task}")
    return COUNT if exposure is not None and task == "auto" else task


def read_outcome(file: FileColumns, task: str, positive: Any) -> FileOutcome:
    """The rows without a target are gone already."""
    if file.roles.event is not None:
        return _survival(file, file.roles.event, positive)
    position = file.roles.target
    spellings = {"target": spelling_of(file.grid, position, file.columns[position])}
    y, settled = target_values(file.where(position), file.columns[position], file.task, file.warnings)
    if OUTCOMES[settled].is_categorical:
        column = file.columns[position]
        # Its words are in sorted order.
        classes = np.array(column.words) if isinstance(column, Texts) else np.unique(y)
        numbers = column.codes if isinstance(column, Texts) else classes.searchsorted(y)
        return FileOutcome(y, settled, numbers, spellings, classes=classes)
    exposure = None
    if file.roles.exposure is not None:
        exposure, spellings["exposure"] = _times(file, file.roles.exposure)
        exposure = _series(file, file.roles.exposure, checked_exposure(file.lines, exposure))
    if file.task in (COUNT, AMOUNT):
        with naming_lines(file.lines):
            settled = read_targets(_series(file, position, y), task=task, exposure=exposure)[0].task
    return FileOutcome(y, settled, y, spellings, None if exposure is None else exposure.to_numpy(copy=True))


def _series(file: FileColumns, position: int, values: Any) -> pd.Series:
    """With the column's name, for messages."""
    import pandas as pd

    return pd.Series(values, name=file.names[position])


def _times(file: FileColumns, position: int, day_first: bool | None = None) -> tuple[pd.Series, Spelling]:
    column, where = file.columns[position], file.where(position)
    values, spelling = read_times(file.grid, file.form, position, where, column, day_first)
    if isinstance(column, Numbers):
        file.warnings += column.assumptions(where)
    return _series(file, position, values), spelling


def _survival(file: FileColumns, event_position: int, positive: Any) -> FileOutcome:
    time, spelling = _times(file, file.roles.target)
    start = None
    if file.roles.start is not None:
        start, of_start = _times(file, file.roles.start, spelling.day_first)
        spelling = replace(spelling, day_first=of_start.day_first)
    event, event_spelling = _events(file, event_position, positive)
    y = checked_follow_up(file.lines, time, _series(file, event_position, event), start)
    # Cells such as "3 days" were read as numbers.
    y._in_days = time_unit(spelling.unit) == DAYS
    with naming_lines(file.lines):
        outcome, targets = read_targets(y, positive=positive)
    spellings = {"target": spelling, "event": event_spelling}
    return FileOutcome(y, SURVIVAL, outcome.screened(targets), spellings)


def _events(file: FileColumns, position: int, positive: Any) -> tuple[Array, Spelling]:
    column, where = file.columns[position], file.where(position)
    if isinstance(column, Numbers):
        if len(column.stray_rows):
            raise InputError(
                f"the event {where.name!r} has {column.strays(where)}; write them all in one way"
            )
        return column.values, Spelling()
    labels = {code: label for code, label in file.grid.labels.get(position, {}).items() if label}
    # Value labels come first, as "dead" may be 1 beside an "alive" of 2. Where they do not tell, their codes do.
    if labels and (str(positive) in labels or not _tell_the_event(column, positive)):
        codes = {label: code for code, label in labels.items()}
        return _cells(column.renamed([codes.get(word, word) for word in column.words])), Spelling()
    return _cells(column), spelling_of(file.grid, position, column)


def _cells(column: Texts) -> Array:
    return np.array([*column.words, None], object)[column.codes]


def _tell_the_event(labels: Texts, positive: Any) -> bool:
    with suppress(InputError):
        return bool(read_events("the event", np.array(labels.words), positive)[1])
    return positive is not None
