"""The columns of a file to learn from, with the role that the user gave each."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags
from fastboot._cells import Numbers, Texts, Where, settled_levels, shown_codes
from fastboot._checks import listing
from fastboot._data import target_codes
from fastboot._outcomes import AMOUNT, COUNT, SURVIVAL
from fastboot._text import Serious, counted, flag
from fastboot.exceptions import InputError
from fastboot.tables._columns import check_finite, infer_columns, read_as_dates
from fastboot.tables._lines import refuse_rows
from fastboot.tables._names import Names
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import Grid
from fastboot.tables._target import asks_for_classes, asks_for_numbers, text_array
from fastboot.tables._times import with_durations_as_text


class Roles(NamedTuple):
    """The columns that the arguments of `read_table` name, by position."""

    target: int
    groups: int | None
    weights: int | None
    time: int | None
    exposure: int | None
    event: int | None
    start: int | None
    sites: int | None
    drop: set[int]
    keep: set[int]
    categorical: set[int]

    @classmethod
    def of(cls, names: Names, target: Any, singles: dict[str, Any], lists: dict[str, Any]) -> Roles:
        positions: dict[str, Any] = {"target": names.find("--target", "last" if target is None else target)}
        for option, given in singles.items():
            positions[option] = None if given is None else names.find(f"--{option}", given)
        for option, listed in lists.items():
            positions[option] = {names.find(f"--{option}", given) for given in listed}
        roles = cls(**positions)
        clashes: dict[str, set[Any]] = {
            f"--target and --{option}": {roles.target} & {positions[option]} for option in singles
        }
        clashes["--target and --drop"] = {roles.target} & roles.drop
        for option in ("groups", "weights", "time", "start"):
            clashes[f"--event and --{option}"] = ({roles.event} & {positions[option]}) - {None}
        clashes["--event and --keep"] = {roles.event} & roles.keep
        for option in ("exposure", "start"):
            clashes[f"--groups and --{option}"] = ({roles.groups} & {positions[option]}) - {None}
        for option in ("weights", "time", "exposure", "event", "start"):
            clashes[f"--sites and --{option}"] = ({roles.sites} & {positions[option]}) - {None}
        clashes["--sites and --keep"] = {roles.sites} & roles.keep
        clashes["--keep and --drop"] = roles.keep & roles.drop
        for flags, shared in clashes.items():
            for position in shared:
                raise InputError(f"column {names.names[position]!r} cannot be both {flags}")
        return roles

    @property
    def unused(self) -> set[int]:
        named = {self.groups, self.weights, self.time, self.exposure, self.event, self.start, self.sites}
        return self.drop - named

    def may_be_input(self, position: int) -> bool:
        if position in (self.target, self.groups, self.event, self.sites):
            return False
        return position in self.keep or position not in (self.weights, self.time, self.exposure, self.start)


class FileColumns:
    """Reads every column that is used, as numbers or as text. `lines` (n_rows,) are the rows' lines in the file."""

    def __init__(
        self, grid: Grid, form: Format, names: list[str], roles: Roles, task: str, warnings: list[str]
    ) -> None:
        self.grid, self.form, self.names, self.roles, self.warnings = grid, form, names, roles, warnings
        self.task = task
        # These are amounts, whatever value labels they have.
        numeric_target = roles.target if asks_for_numbers(task) else None
        amounts = {roles.weights, roles.time, roles.exposure, numeric_target} & {*grid.labels}
        grid.declared_text = [position for position in grid.declared_text if position not in amounts]
        used = set(range(len(names))) - roles.unused
        texts = used & {*roles.categorical, roles.groups, roles.sites}
        labels = None if asks_for_numbers(task) else roles.target
        self.lines, self.columns = infer_columns(grid, form, used, texts, labels)
        for position in used & {roles.exposure, None if roles.event is None else roles.target}:
            self.columns[position] = with_durations_as_text(grid, form, position, self.columns[position])
        declared = {*roles.categorical, *grid.declared_text}
        for position, column in self.columns.items():
            if isinstance(column, Texts):
                where, is_declared = Where(names[position]), position in declared
                self.columns[position] = settled_levels(where, column, form.missing, is_declared, warnings)

    def where(self, position: int) -> Where:
        return Where(self.names[position], self.lines)

    def drop_rows_without_target(self) -> int:
        """Return how many were dropped that are not simply empty."""
        name, target = self.names[self.roles.target], self.columns[self.roles.target]
        # As in Python, whoever names a count, an amount or a time has real ones, however large.
        is_as_written = self.roles.target in self.roles.keep or self.task in (COUNT, AMOUNT, SURVIVAL)
        if isinstance(target, Numbers) and not is_as_written:
            self._make_codes_missing(name, target)
        has_target = target.filled
        if self.roles.event is not None:
            has_target = has_target | self.columns[self.roles.event].filled
        if has_target.all():
            return 0
        if not has_target.any():
            raise InputError(f"the target {name!r} has no values")
        has_cells = has_target.copy()
        for position, column in self.columns.items():
            has_cells |= column.filled
            self.columns[position] = column.take(has_target)
        self.lines = self.lines[has_target]
        if n_dropped := int(has_cells.sum() - has_target.sum()):
            self.warnings.append(
                f"dropped {counted(n_dropped, 'row')} in which the target {name!r} is missing"
            )
        return n_dropped

    def _make_codes_missing(self, name: str, target: Numbers) -> None:
        if codes := target_codes(target.values[~np.isnan(target.values)], asks_for_classes(self.task)):
            target.values = np.where(np.isin(target.values, codes), np.nan, target.values)
            found = f"the target {name!r} holds {shown_codes(codes)}, apart from its other values"
            self.warnings.append(Serious(f"{found}, read as missing; {flag('--keep', name)} uses those rows"))

    def weights(self) -> Doubles | None:
        if (position := self.roles.weights) is None:
            return None
        weights = self._complete("--weights", position)
        self._refuse_rows("--weights", position, "negative", weights < 0)
        return weights

    def times(self) -> Array | None:
        return None if self.roles.time is None else self._complete("--time", self.roles.time)

    def groups(self) -> NDArray[np.str_] | None:
        if (position := self.roles.groups) is None:
            return None
        column = self.columns[position]
        assert isinstance(column, Texts)
        self._refuse_rows("--groups", position, "missing", ~column.filled, "; every row needs a group")
        return text_array(self.names[position], column)

    def sites(self) -> NDArray[np.str_] | None:
        """A missing one is empty."""
        if (position := self.roles.sites) is None:
            return None
        column = self.columns[position]
        assert isinstance(column, Texts)
        labels = Texts(np.where(column.filled, column.codes, len(column.words)), [*column.words, ""])
        return text_array(self.names[position], labels)

    def _complete(self, option: str, position: int) -> Array:
        """A column of numbers, or of dates for --time, of which no cell may be missing."""
        column, where = self.columns[position], self.where(position)
        if isinstance(column, Numbers):
            check_finite(where, values := column.values)
        elif option == "--time":
            values = read_as_dates(where, column, self.form)
        else:
            raise InputError(
                f"{option} {where.name!r} must hold numbers, but has {listing(column.words, most=3)}"
            )
        self._refuse_rows(option, position, "missing or unreadable", np.isnan(values))
        return values

    def _refuse_rows(self, option: str, position: int, fault: str, rows: Flags, why: str = "") -> None:
        refuse_rows(f"{option} {self.names[position]!r}", fault, self.lines, rows, why)
