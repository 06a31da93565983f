"""Column coding: from a user's columns to a network's inputs.

Coding only looks up levels. Means and scales come later, from each resample's own rows, so nothing leaks.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing
from fastboot._data.columns import Categories, Columns, TableLike
from fastboot._data.limits import MAX_INPUTS, MAX_VALUE
from fastboot._data.memory import require_memory
from fastboot._data.times import Times
from fastboot._faults import warn
from fastboot.exceptions import DataWarning

_TRUTH = {"false": 0.0, "true": 1.0}
# A column with more levels than the first keeps only its commonest: at most the second, each in so many rows.
POOLED_PAST, MOST_LEVELS, _FEWEST_ROWS = 1_000, 10_000, 10


@dataclass(frozen=True)
class ColumnCode:
    """How one column becomes inputs. `levels` is None for a numeric column.

    A column that had missing cells in training gets a last input that marks them.
    A `boolean` column is numeric, and a file may spell its cells True and False.
    A `pooled` column had too many levels to keep, and takes any other than its `levels` as one more.
    `time` is "date" for days since 1970 or "duration" for days, if that is what a numeric column was made from.
    """

    name: str
    levels: tuple[str, ...] | None
    marks_missing: bool
    boolean: bool = False
    pooled: bool = False
    time: str | None = None

    @property
    def dummies(self) -> tuple[str, ...]:
        """The levels that have an input: of two levels, one says it all."""
        levels = self.levels or ()
        return levels[1:] if len(levels) == 2 and not self.pooled else levels

    @property
    def n_inputs(self) -> int:
        return (1 if self.levels is None else len(self.dummies)) + self.marks_missing

    @property
    def input_names(self) -> list[str]:
        names = [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.dummies]
        return [*names, f"{self.name} is missing"] if self.marks_missing else names

    def values(self, column: NDArray[np.float64] | Categories) -> NDArray[np.float64]:
        """A level becomes its place in `levels`. Any other is one past the last if they are pooled, and else -1."""
        if not isinstance(column, Categories):
            return column
        place = {level: number for number, level in enumerate(self.levels or ())}
        other = len(place) if self.pooled else -1
        return np.array([*(place.get(level, other) for level in column.levels), np.nan])[column.numbers]

    def write(self, values: NDArray[np.float64], inputs: NDArray[np.float64]) -> None:
        """Fill this column's standard `inputs`. NaN stands for the training mean, as does a level never seen."""
        if self.levels is None:
            inputs[:, 0] = values
        else:
            dummies = inputs[:, : len(self.dummies)]
            dummies[...] = values[:, None] == np.arange(
                len(self.levels) - len(self.dummies), len(self.levels)
            )
            dummies[~(values >= 0)] = np.nan
        if self.marks_missing:
            inputs[:, -1] = np.isnan(values)


def _missing(column: NDArray[np.float64] | Categories) -> NDArray[np.bool_]:
    return column.numbers < 0 if isinstance(column, Categories) else np.isnan(column)


def _is_plain_matrix(columns: Columns) -> bool:
    """Whether X is numbers with nothing missing or too large, and so needs no coding."""
    source = columns.source
    if columns.is_frame or source.dtype.kind not in "biuf":
        return False
    return float(source.min()) >= -MAX_VALUE and float(source.max()) <= MAX_VALUE


def _learn_column(columns: Columns, position: int) -> ColumnCode:
    column = columns.read(position)
    if isinstance(column, Times):
        return ColumnCode(columns.names[position], None, bool(np.isnan(column.days).any()), time=column.kind)
    name, marks_missing = columns.names[position], bool(_missing(column).any())
    if not isinstance(column, Categories):
        return ColumnCode(name, None, marks_missing, columns.is_boolean(position))
    n_rows = Counter[str]()
    for level, count in zip(
        column.levels, np.bincount(column.numbers[column.numbers >= 0]).tolist(), strict=False
    ):
        n_rows[level] += count
    if len(n_rows := +n_rows) <= POOLED_PAST:
        return ColumnCode(name, tuple(sorted(n_rows)), marks_missing)
    common = sorted((-count, level) for level, count in n_rows.items() if count >= _FEWEST_ROWS)[:MOST_LEVELS]
    warn(
        f"{columns.describe(position)} has {len(n_rows):,} different levels, and all but the {len(common):,} "
        "commonest are taken as one; drop it if it is an identifier, or convert it if it holds numbers or dates",
        DataWarning,
    )
    return ColumnCode(name, tuple(sorted(level for _, level in common)), marks_missing, pooled=True)


@dataclass(frozen=True)
class Coding:
    """The codes of all columns. If `by_name`, a data frame's columns are matched by name, in any order.

    For a table that came from a file, `target` names its target column, and `missing` are the user's own
    spellings of a missing cell, such as "-999".
    """

    columns: tuple[ColumnCode, ...]
    by_name: bool
    target: str | None = None
    missing: tuple[str, ...] = ()

    @classmethod
    def learn(cls, X: TableLike) -> Coding:
        columns = Columns(X)
        if _is_plain_matrix(columns):
            return cls(tuple(ColumnCode(name, None, False) for name in columns.names), by_name=False)
        coding = cls(tuple(_learn_column(columns, i) for i in range(columns.n_columns)), columns.is_frame)
        if coding.n_inputs > MAX_INPUTS:
            raise ValueError(
                f"X's columns and levels make {coding.n_inputs:,} inputs; the limit is {MAX_INPUTS:,}"
            )
        return coding

    @property
    def input_names(self) -> list[str]:
        return [name for code in self.columns for name in code.input_names]

    @property
    def n_inputs(self) -> int:
        return sum(code.n_inputs for code in self.columns)

    @property
    def is_plain(self) -> bool:
        """Whether each column is one standard input."""
        return all(code.levels is None and not code.marks_missing for code in self.columns)

    def numeric(self, what: str, name: Any, *, times: bool = False) -> int:
        """The position of the column of numbers, or perhaps of `times`, that the argument `what` names."""
        names = [code.name for code in self.columns]
        if str(name) not in names:
            raise ValueError(f"{what} names {name!r}, which is not a column of X: {listing(names)}")
        code = self.columns[position := names.index(str(name))]
        if code.levels is not None or (code.time and not times):
            held = f"{code.time}s" if code.time else "categories"
            raise ValueError(f"{what} needs a column of numbers, but {code.name!r} holds {held}")
        return position

    def encode(self, X: TableLike) -> NDArray[np.float64]:
        """Return (n_rows, n_columns) float64 in C order, with NaN for missing and a number for each level."""
        columns = Columns(X)
        positions = self._positions(columns)
        has_times = any(code.time for code in self.columns)
        if self.is_plain and not self.missing and not has_times and _is_plain_matrix(columns):
            return np.require(columns.source, np.float64, ["C", "A", "E"])

        values = _room(columns.n_rows, len(self.columns), "columns")
        for place, (code, position) in enumerate(zip(self.columns, positions, strict=True)):
            if code.time:
                values[:, place] = columns.read_days(position, code.time, self.missing)
                continue
            column = columns.read(position, categorical=code.levels is not None)
            if isinstance(column, Times):
                if not np.isnan(column.days).all():
                    was = "numeric" if code.levels is None else "categorical"
                    raise ValueError(
                        f"{columns.describe(position)} was {was} in training, but holds {column.kind}s"
                    )
                column = column.days
            if self.missing:
                column = _without(self.missing, column)
            if isinstance(column, Categories):
                what = columns.describe(position)
                column = _numbers_in(column, what) if code.levels is None else _respelt(column, code, what)
            values[:, place] = code.values(column)
        return values

    def expand(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From what `encode` gives to (n_rows, n_inputs) standard inputs."""
        if self.is_plain:
            return values
        inputs, start = _room(len(values), self.n_inputs, "inputs"), 0
        for code, column in zip(self.columns, values.T, strict=True):
            code.write(column, inputs[:, start : start + code.n_inputs])
            start += code.n_inputs
        return inputs

    @property
    def owners(self) -> NDArray[np.int32]:
        """(n_inputs,) the column of each standard input."""
        return np.arange(len(self.columns), dtype=np.int32).repeat([code.n_inputs for code in self.columns])

    @property
    def marks(self) -> NDArray[np.intp]:
        """The standard inputs that mark a missing cell."""
        lasts = np.cumsum([code.n_inputs for code in self.columns]) - 1
        return lasts[[code.marks_missing for code in self.columns]]

    def arrange(self, X: TableLike) -> Any:
        """Return X uncoded, with the columns of training in their order."""
        columns = Columns(X)
        positions = self._positions(columns)
        if positions == list(range(columns.n_columns)):
            return columns.source
        frame = columns.source
        return (frame.iloc if hasattr(frame, "iloc") else frame)[:, positions]

    def _positions(self, columns: Columns) -> list[int]:
        if self.by_name and columns.is_frame:
            position = {name: i for i, name in enumerate(columns.names)}
            if absent := [code.name for code in self.columns if code.name not in position]:
                raise ValueError(f"X lacks columns that were used in training: {listing(absent, most=50)}")
            return [position[code.name] for code in self.columns]
        if columns.n_columns != len(self.columns):
            raise ValueError(f"X has {columns.n_columns} columns, but training had {len(self.columns)}")
        return list(range(columns.n_columns))


def _room(n_rows: int, width: int, what: str) -> NDArray[np.float64]:
    require_memory(8 * n_rows * width, f"{n_rows:,} rows of {width:,} {what}")
    return np.empty((n_rows, width))


def _value_of(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return _TRUTH.get(word.casefold())


def _without(
    words: tuple[str, ...], column: NDArray[np.float64] | Categories
) -> NDArray[np.float64] | Categories:
    """Make the cells that `words` spell missing."""
    if isinstance(column, Categories):
        gone = [number for number, level in enumerate(column.levels) if level in words]
        return replace(column, numbers=np.where(np.isin(column.numbers, gone), -1, column.numbers))
    codes = [
        value for word in words if word.casefold() not in _TRUTH and (value := _value_of(word)) is not None
    ]
    return np.where(np.isin(column, codes), np.nan, column)


def _respelt(column: Categories, code: ColumnCode, what: str) -> Categories:
    """Find the level "07" or "TRUE" for the 7 or True that a parser made of it. Warn of levels that are new."""
    known = code.levels or ()
    levels, exact = list(column.levels), set(known)
    by_value: dict[float | None, list[str]] = {}
    for level in known:
        by_value.setdefault(_value_of(level), []).append(level)
    by_value.pop(None, None)
    unseen = []
    for number in column.used:
        if (level := levels[number]) in exact:
            continue
        if level in column.parsed and len(spellings := by_value.get(_value_of(level), [])) == 1:
            levels[number] = spellings[0]
        else:
            unseen.append(level)
    if unseen and not code.pooled:
        message = (
            f"{what} has levels that training never saw, taken as its average: {listing(unseen, most=5)}"
        )
        warn(message, DataWarning)
    return replace(column, levels=levels)


def _numbers_in(column: Categories, what: str) -> NDArray[np.float64]:
    """Read a column that was numeric in training but arrives as text."""
    values = np.full(len(column.levels) + 1, np.nan)
    for number in column.used:
        value = _value_of(column.levels[number])
        if value is None or abs(value) > MAX_VALUE:
            raise ValueError(f"{what} was numeric in training, but holds {column.levels[number]!r}")
        values[number] = value
    return values[column.numbers]
